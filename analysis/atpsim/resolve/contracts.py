"""A flow's traffic contract: its checks, and the rate that it allows."""

from atpsim.resolve.flows import Flow
from atpsim.scenario import schema
from atpsim.scenario.keys import applies

_REQUIRED = {"cbr": ("pcr",), "vbr": ("pcr", "scr")}
_MEANINGS = {"pcr": "a peak rate", "scr": "a sustainable rate"}


def check_contract(flow: Flow) -> None:
    keys = flow.keys
    for key in _REQUIRED.get(keys.service, ()):
        if not getattr(keys, key):
            reason = f'a {keys.service} circuit needs {_MEANINGS[key]}, such as "4717 cells/s"'
            raise flow.table.refuse(key, reason)
    for key, ceiling in (("scr", "pcr"), ("mcr", "pcr"), ("icr", "pcr"), ("mcr", "icr")):
        low, high = getattr(keys, key), getattr(keys, ceiling)
        if not (low and high and low.cells_per_second > high.cells_per_second):
            continue
        # A default for the flows of another service says nothing of this flow.
        tables = {flow.table.settings[name,].key[:-1] for name in (key, ceiling)}
        if applies(keys, key) or len(tables) == 1:
            raise flow.table.refuse(key, f"must not be above the flow's {ceiling}, {high}")


def find_slowest_rate(keys: schema.Flow) -> float | None:
    """The cells per second that the contract holds a busy sender to, if any."""
    rate = keys.scr if keys.service == "vbr" else keys.pcr
    return rate.cells_per_second if rate else None
