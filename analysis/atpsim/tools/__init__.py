"""The commands beside running and plotting: fit, overhead, emulate, guest and bench."""
