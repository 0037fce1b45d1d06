"""Scenarios drawn from a seed, for the tests of TCP and of explanations.

The tests try a few seeds. ATPSIM_SEEDS=3000 has them try so many.
"""

import os
import random

from atpsim import description

LINKS = ["atm25", "ds3", "taxi100", "oc3", "oc12"]


def list_seeds(usual):
    return range(int(os.environ.get("ATPSIM_SEEDS", usual)))


def draw_tcp_scenario(seed):
    """Every congestion control and option, on networks from kind to hostile."""
    draw = random.Random(seed)
    pick = draw.choice
    mtu = pick([68, 296, 576, 1500, 4352, 9180, 30_000, 65_527])
    keys = {
        "flow.protocol": "tcp",
        "flow.mtu": mtu,
        "flow.bytes": draw.randint(1, mtu * pick([1, 5, 40, 200])),
        "flow.count": pick([1, 1, 1, 2, 5, 24]),
        "flow.tcp.congestion": pick([*description.ask()["tcp-congestion"], *["bbr", "cubic"] * 4]),
        "link.type": pick(LINKS),
        "link.delay": pick(["0 s", "5 us", "1 ms", "20 ms", "400 ms"]),
        "switch.buffer": mtu // 48 * pick([2, 5, 30, 300]) + 8,
        "switch.discard": pick(["tail", "ppd", "epd", "selective"]),
        "switch.cell_loss": pick([0, 0, 0.002, 0.02, 0.1]) * 48 / mtu,
    }
    if keys["flow.count"] > 2:
        keys["flow.bytes"] = keys["flow.bytes"] // 4 + 1
        keys["flow.stagger"] = pick(["0 s", "3.7 ms", "37 ms"])
    for option in ("sack", "timestamps", "nagle", "delayed_ack", "fast_retransmit", "rack"):
        if draw.random() < 0.5:
            keys[f"flow.tcp.{option}"] = pick([True, False])
    sometimes = {
        "flow.tcp.min_rto": ["100 us", "1 ms", "1 s"],
        "flow.tcp.clock": ["1 us", "100 ms", "500 ms"],
        "flow.tcp.initial_window": [1, 2, 1000],
        "flow.window": [1, 2, 3, 17],
        "flow.buffer": [mtu, 3 * mtu // 2, 10 * mtu, "64 MiB"],
        "flow.message": [max(mtu // 7, 30), mtu + 1, 100_000],
        "flow.traffic": ["echo", "periodic", "on-off"],
        "flow.pcr": ["64 kb/s", "2 Mb/s"],
        "flow.reverse_pcr": ["32 kb/s", "1 Mb/s"],
        "flow.service": ["abr"],
        "flow.circuit": ["switched"],
        "host.profile": ["sba100", "pc-1999", "pentium-133"],
        "host.receive_buffer": [2 * mtu],
        "topology": ["dumbbell"],
    }
    keys |= {key: pick(values) for key, values in sometimes.items() if draw.random() < 0.15}
    if keys.get("flow.traffic") in ("periodic", "on-off"):
        keys["flow.rate"] = pick(["1 Mb/s", "30 Mb/s"])
    return keys


def draw_ordinary_scenario(seed):
    """Any protocol, with a few of the things that may hold it back."""
    draw = random.Random(seed)
    pick = draw.choice
    protocol = pick(["atp", "atp", "tcp", "tcp", "atp-1999", "udp", "aal5"])
    mtu = pick([1500, 4352, 9180])
    keys = {
        "flow.protocol": protocol,
        "flow.mtu": mtu,
        "flow.bytes": mtu * pick([30, 300, 1000]),
        "flow.count": pick([1, 1, 1, 2, 4]),
        "link.type": pick(LINKS),
        "link.delay": pick(["5 us", "5 us", "200 us", "2 ms", "10 ms"]),
    }
    sometimes = {
        "topology": ["dumbbell"],
        "switch.cell_loss": [1e-5, 1e-4, 1e-3],
        "link.bit_error_rate": [1e-8, 1e-6],
        "switch.buffer": [500, 2000],
        "switch.discard": ["epd"],
        "host.profile": ["sba100", "sba200", "hp755", "pentium-133"],
        "flow.pcr": ["2 Mb/s", "20 Mb/s"],
        "flow.traffic": ["echo", "periodic", "poisson"],
    }
    if protocol not in ("udp", "aal5"):
        sometimes |= {"flow.window": [1, 4, 16], "flow.buffer": ["16 KiB", "64 KiB", "256 KiB"]}
        sometimes |= {"flow.reverse_pcr": ["64 kb/s", "1 Mb/s"]}
    if protocol == "tcp":
        sometimes |= {"flow.tcp.delayed_ack": [True], "flow.tcp.congestion": ["bbr", "newreno"]}
    keys |= {key: pick(values) for key, values in sometimes.items() if draw.random() < 0.2}
    if keys.get("flow.traffic") in ("periodic", "poisson"):
        keys["flow.rate"] = pick(["1 Mb/s", "10 Mb/s", "100 Mb/s"])
    return keys
