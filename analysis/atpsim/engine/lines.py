"""The text of a plan's lines, and the numbers by which they refer to one another."""

from collections.abc import Mapping

from atpsim.resolve.points import Point
from atpsim.resolve.routes import Route
from atpsim.scenario.units import Duration

Values = dict[str, object]  # those that are None are left out
Line = tuple[str, Values]


class Numbers:
    def __init__(self, point: Point) -> None:
        network = point.network
        self.nodes = {name: index for index, name in enumerate([*network.switches, *point.hosts])}
        self.links = {name: index for index, name in enumerate(network.links)}

    def describe_route(self, route: Route) -> Values:
        return {
            "from": self.nodes[route.source],
            "links": ",".join(str(self.links[step.link]) for step in route.steps),
            "vpis": ",".join(str(vpi) for vpi, _ in route.labels),
            "vcis": ",".join(str(vci) for _, vci in route.labels),
        }


def format_line(kind: str, values: Mapping[str, object]) -> str:
    def show(value: object) -> str:
        if isinstance(value, Duration):
            return f"{value.ns}ns"
        return str(value).lower() if isinstance(value, bool) else str(value)

    words = [f"{key}={show(value)}" for key, value in values.items() if value is not None]
    return " ".join([kind, *words]) + "\n"


def split_attributes(attributes: Values, owner: str) -> tuple[Values, Values]:
    """Those of one type, and the rest."""
    own = {name: value for name, value in attributes.items() if name.startswith(f"{owner}::")}
    return own, {name: value for name, value in attributes.items() if name not in own}
