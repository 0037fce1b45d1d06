"""The rows of the ports table: one for each output port of each switch, and each run."""

from collections.abc import Sequence

from atpsim.description import Fields
from atpsim.resolve.points import Point
from atpsim.results.columns import PORTS
from atpsim.results.tables import Row


def make_rows(point: Point, run: int, records: Sequence[Fields]) -> list[Row]:
    network = point.network
    ports = [(switch, *step) for switch in network.switches for step in network.ports[switch]]
    return [
        point.swept | dict(zip(PORTS.naming, (run, *port), strict=True)) | PORTS.take(record)
        for port, record in zip(ports, records, strict=True)
    ]
