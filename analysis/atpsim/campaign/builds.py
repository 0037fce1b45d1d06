"""Which build of the simulator made a result."""

import hashlib
import re
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from atpsim.installation import ask_engine, find_engine

PACKAGE = Path(__file__).parents[1]
SIMULATING = (".", "scenario", "resolve", "engine", "results", "output")

Versions = dict[str, str]


def _digest(paths: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:12]


def identify_engine() -> Versions:
    library = Path(ask_engine("ns3")[1]).name  # libns3.44-core.so, or libns3-core.so.37
    minor = re.search(r"\d\d", library)
    return {"ns3": f"3.{minor[0]}" if minor else "unknown", "engine": _digest([find_engine()])}


def identify_build() -> Versions:
    """The Python that writes plans and reads results counts too; plots and commands do not."""
    versions = {"atpsim": metadata.version("atpsim"), **identify_engine()}
    versions["python"] = _digest(
        sorted(path for part in SIMULATING for path in PACKAGE.glob(f"{part}/*.py"))
    )
    return versions | {"build": hashlib.sha256(str(versions).encode()).hexdigest()[:12]}
