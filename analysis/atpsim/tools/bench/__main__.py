"""Runs the benchmarks, one at a time, and writes their page."""

import os
import re
import sys
from pathlib import Path

from atpsim.output.pages import write_page
from atpsim.tools.bench import campaigns, live, simulator

PAGE = Path("results") / "benchmark.md"


def main(yardsticks: Path) -> None:
    PAGE.parent.mkdir(exist_ok=True)
    write_page(
        Path(__file__).with_name("page.md.j2"),
        PAGE,
        times=simulator.compare_with_peers(yardsticks),
        growth=simulator.measure_growth(),
        campaigns=campaigns.measure(),
        loopback=live.measure_loopback(),
        emulated=[live.measure_emulator(link, size) for link, size in live.EMULATED.items()],
        live_repeats=live.REPEATS,
        processor=re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0],
        cores=os.cpu_count(),
    )
    print(PAGE.read_text(encoding="utf-8"))


main(Path(sys.argv[1]))
