"""The scenarios that are timed, as dotted keys."""

from itertools import pairwise

Keys = dict[str, object]

BYTES = 800 * 2**20
ATP: Keys = {"flow.bytes": BYTES}
LOSSY = ATP | {"switch.cell_loss": 1e-4}
TCP = ATP | {"flow.protocol": "tcp"}


def overload(protocol: str) -> Keys:
    keys: Keys = {"flow.protocol": protocol, "flow.count": 15, "duration": "10 s"}
    return keys | {"switch.discard": "epd", "switch.buffer": 3000}


def crowd(flows: int, protocol: str) -> Keys:
    """Each flow has its own sender, and all meet at one port, which has room for their windows."""
    keys: Keys = {"flow.protocol": protocol, "flow.count": flows, "flow.bytes": "1 MiB"}
    return keys | {"flow.buffer": "64 KiB", "switch.buffer": 1500 * flows}


def crush(flows: int, protocol: str) -> Keys:
    """The same in the default buffer, which so many flows overflow all the time."""
    keys = crowd(flows, protocol) | {"switch.buffer": 8192, "switch.discard": "epd"}
    return keys | {"flow.stagger": "1 ms"}  # or TCP's timers would keep step


def voices(flows: int) -> Keys:
    """Slow CBR circuits, with a short frame now and then."""
    keys: Keys = {"flow.protocol": "aal5", "flow.count": flows, "duration": "10 s", "flow.mtu": 160}
    return keys | {
        "flow.service": "cbr",
        "flow.pcr": "200 cells/s",
        "flow.buffer": "64 KiB",
        "flow.stagger": "17 us",
        "host.transmit_buffer": "1 KiB",
    }


def chain(switches: int) -> Keys:
    nodes = ["sender", *(f"s{number}" for number in range(switches)), "receiver"]
    links = {f"links.l{number}.ends": pair for number, pair in enumerate(pairwise(nodes))}
    return ATP | links
