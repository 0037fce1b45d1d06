"""Where the package's programs and scenarios are: inside it, or in the checkout around it."""

import os
import subprocess
import sysconfig
from pathlib import Path

from atpsim.errors import RunError

_PACKAGE = Path(__file__).resolve().parent
_FROM_WHEEL = (_PACKAGE / "scenarios").is_dir()

CHECKOUT: Path | None = None if _FROM_WHEEL else _PACKAGE.parents[1]
SCRIPTS: Path = Path(sysconfig.get_path("scripts"))
SCENARIOS: Path = (CHECKOUT or _PACKAGE) / "scenarios"
_OWN_ENGINE = (SCRIPTS if CHECKOUT else _PACKAGE / "native") / "atpsim-engine"
ENGINE: Path = Path(os.environ.get("ATPSIM_ENGINE") or _OWN_ENGINE).absolute()


def find_engine() -> Path:
    if not ENGINE.exists():
        raise RunError(f"the simulator is not built: there is no {ENGINE}; run ./waf build")
    return ENGINE


def ask_engine(*arguments: str | Path) -> tuple[int, str]:
    """Run one of the engine's own commands, and return its exit status and what it said."""
    result = subprocess.run(
        [find_engine(), *arguments], capture_output=True, text=True, errors="replace", check=False
    )
    return result.returncode, (result.stdout + result.stderr).strip()
