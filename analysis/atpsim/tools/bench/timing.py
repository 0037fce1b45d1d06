"""Timing whole processes, in turns."""

import re
import statistics
import subprocess
import time
from collections.abc import Mapping
from dataclasses import dataclass

from atpsim.errors import RunError
from atpsim.tools.bench.memory import watch_megabytes


@dataclass(frozen=True)
class Program:
    command: list[str]
    plan: str = ""
    least_bytes: int = 1  # that it must say it delivered
    repeats: int = 5
    measures_memory: bool = False


@dataclass(frozen=True)
class Timing:
    median: float
    least: float
    most: float
    repeats: int
    cell_hops: int
    unfinished: int  # flows
    megabytes: float | None

    @property
    def ns_per_cell_hop(self) -> float:
        return self.median * 1e9 / self.cell_hops


def time_in_turns(programs: Mapping[str, Program]) -> dict[str, Timing]:
    """Taking turns spreads any drift in the machine's speed over all of them."""
    runs: dict[str, list[tuple[float, int, int]]] = {name: [] for name in programs}
    for turn in range(max(program.repeats for program in programs.values())):
        for name, program in programs.items():
            if turn < program.repeats:
                runs[name].append(_run(name, program))
    timings = {}
    for name, program in programs.items():
        seconds, cell_hops, unfinished = zip(*runs[name], strict=True)
        spread = statistics.median(seconds), min(seconds), max(seconds)
        megabytes = _measure_megabytes(program) if program.measures_memory else None
        timings[name] = Timing(*spread, program.repeats, cell_hops[0], unfinished[0], megabytes)
    return timings


def _run(name: str, program: Program) -> tuple[float, int, int]:
    """The seconds, the cells that hosts and ports sent, and the flows that gave up."""
    start = time.perf_counter()
    output = subprocess.check_output(program.command, input=program.plan, text=True)
    seconds = time.perf_counter() - start

    def add_up(field: str) -> int:
        return sum(map(int, re.findall(rf"\b{field}=(\d+)", output)))

    if add_up("bytes_delivered") < program.least_bytes or "intact=0" in output:
        raise RunError(f"{name} did not deliver its bytes: {output[:1000]}")
    return seconds, add_up("cells_sent"), output.count("status=incomplete")


def _measure_megabytes(program: Program) -> float:
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(program.command, stdin=pipe, stdout=nowhere, text=True) as process:
        assert process.stdin
        process.stdin.write(program.plan)
        process.stdin.close()
        return watch_megabytes(process)
