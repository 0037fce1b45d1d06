"""Output that appears whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from atpsim.errors import InputError


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yield an empty folder. If the block ends well, its files move into the given one."""
    is_new = not folder.exists()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        stage = TemporaryDirectory(prefix=".partial-", dir=folder)
    except OSError as error:
        raise InputError(f"{folder}: --out needs a writable folder: {error.strerror}") from None
    try:
        with stage as name:
            yield Path(name)
            for file in Path(name).iterdir():
                file.replace(folder / file.name)
    finally:
        if is_new:
            with suppress(OSError):
                folder.rmdir()  # only if nothing came
