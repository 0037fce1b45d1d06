"""Each trace, declared once. The engine's half is in traces.cc."""

from typing import NamedTuple


class Trace(NamedTuple):
    columns: list[str]  # the last is plotted; for one in ms, the engine writes nanoseconds
    label: str
    meaning: str
    is_of_ports: bool = False  # otherwise, of flows


TRACES = {
    "window": Trace(
        ["window_packets"],
        "Window (packets)",
        "each change of a flow's congestion window, in packets or full segments",
    ),
    "queue": Trace(
        ["cells"],
        "Queue (cells)",
        "each sample at which the cells in a switch port have changed",
        is_of_ports=True,
    ),
    "rtt": Trace(
        ["rtt_ms"],
        "Round trip (ms)",
        "each change of the latest round trip that an ATP or TCP sender has measured",
    ),
    "delay": Trace(
        ["message", "delay_ms"],
        "Message delay (ms)",
        "each message that is read. A gap in their numbers is a loss",
    ),
}
