"""Peak memory, as the kernel counts it. getrusage would count the parent's as well."""

import re
import subprocess
import time
from contextlib import suppress
from pathlib import Path


def watch_megabytes(*processes: subprocess.Popen[str]) -> float:
    """Wait for the processes to end, and return the largest one's peak resident size."""
    peak_kib = 0
    while running := [process for process in processes if process.poll() is None]:
        for process in running:
            with suppress(OSError):
                status = Path(f"/proc/{process.pid}/status").read_text()
                peak_kib = max([peak_kib, *map(int, re.findall(r"VmHWM:\s*(\d+)", status))])
        time.sleep(0.005)
    return peak_kib * 1024 / 1e6
