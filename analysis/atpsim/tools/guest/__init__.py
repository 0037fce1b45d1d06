"""The test bed: Debian's kernel in QEMU, with a stand-in for two Fore LE155 cards."""
