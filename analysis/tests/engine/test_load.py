"""Loaded networks against theory: sources, measures, discard and service classes."""

import math

import atpsim
import pytest
from support import CELLS_PER_SECOND, ROOT, ceiling_mbps, cells_for, one_row

OC3 = CELLS_PER_SECOND["oc3"]
CELL_MS = 1e3 / OC3
EXAMPLES = ROOT / "scenarios" / "examples"


def flow(name=None, **keys):
    return {f"flows.{name}.{key}" if name else f"flow.{key}": keys[key] for key in keys}


def run(keys, path=None):
    """Both tables, with the ports that sent nothing left out."""
    outcome = atpsim.run_scenario(path, set=keys)
    outcome.raise_failures()
    return outcome.table, outcome.ports.query("cells_sent > 0")


def test_poisson_counts_have_the_mean_and_variance_of_theory():
    keys = flow(protocol="aal5", traffic="poisson", rate="80 kb/s", message=100, count=400)
    counts = atpsim.run(set=keys | {"duration": "500 ms"})["frames_sent"]
    assert counts.mean() == pytest.approx(50, abs=4 * math.sqrt(50 / 400))
    assert counts.var() == pytest.approx(50, abs=4 * 50 * math.sqrt(2 / 400))


@pytest.mark.parametrize(("periods", "tolerance"), [("constant", 0.001), ("exponential", 0.06)])
def test_an_on_off_source_sends_for_its_share_of_the_time(periods, tolerance):
    keys = flow(traffic="on-off", rate="8 Mb/s", message=1000, on_time="2 ms", off_time="6 ms")
    row = one_row(keys | {"flow.periods": periods, "duration": "40 s"}, protocol="aal5")
    assert row.goodput_mbps == pytest.approx(2, rel=tolerance)


def test_every_point_of_a_sweep_meets_the_same_load():
    keys = flow("first", protocol=["atp-1999", "tcp"], **{"tcp.congestion": "bbr"})
    keys |= flow("load", protocol="aal5", traffic="poisson", rate="20 Mb/s")
    load = atpsim.run(set=keys | {"duration": "200 ms", "runs": 2}).query("flow == 'load'")
    first, second, *again = load["bytes_sent"]
    assert [first, second] == again
    assert first != second


def test_poisson_cells_wait_as_in_m_d_1():
    inputs, load = 128, 0.6
    rate = f"{load * OC3 * 320 / inputs:.0f} b/s"
    keys = flow(protocol="aal5", traffic="poisson", rate=rate, message=40, count=inputs)
    _, ports = run(keys | {"duration": "2 s"})
    (port,) = ports.itertuples()
    assert port.utilization == pytest.approx(load, rel=0.01)
    assert port.mean_occupancy / port.utilization == pytest.approx(load / (2 - 2 * load), rel=0.03)


def test_latency_is_the_frames_own_time_and_the_path():
    keys = flow(protocol="aal5", traffic="periodic", rate="1 Mb/s", bytes=91_800)
    row = one_row(keys | {"link.delay": "1 ms"})
    assert 2 + 2 * CELL_MS < row.cell_delay_ms < 2 + 3 * CELL_MS
    assert row.frame_latency_ms == pytest.approx(row.cell_delay_ms + 191 * CELL_MS, abs=1e-5)
    assert (row.cdv_ms, row.frame_loss_ratio, row.max_burst_frames) == (0, 0, 1)


def test_the_largest_burst_is_what_the_buffer_can_absorb():
    keys = {"links.receiver.type": "ds3", "switch.buffer": 5000, "switch.discard": "ppd"}
    row = one_row(keys, protocol="aal5", bytes="1 MB")
    assert row.max_burst_frames == 5000 / (1 - 96_000 / OC3) // 192


def test_loss_ratios_follow_from_the_cell_loss():
    row = one_row(protocol="aal5", mtu=472, loss=0.01, bytes="10 MB")
    assert row.frame_loss_ratio == pytest.approx(1 - row.frames_delivered / row.frames_sent, 1e-5)
    assert row.cell_loss_ratio == pytest.approx(0.01, rel=0.1)


def test_fairness_is_jains_index():
    keys = flow(protocol="aal5", traffic="periodic", message=1000) | {"duration": "1 s"}
    table = atpsim.run(set=keys | flow("a", rate="1 Mb/s") | flow("b", rate="3 Mb/s"))
    assert list(table["fairness"]) == pytest.approx([16 / 20] * 2)


@pytest.mark.parametrize(
    ("sources", "mtu", "window"), [(5, 552, 128), (15, 9180, 7), (3, 1500, 40)]
)
def test_a_buffer_as_large_as_the_tcp_windows_loses_nothing(sources, mtu, window):
    cells = sources * window * cells_for(mtu + 8)
    keys = flow(protocol="tcp", count=sources, mtu=mtu, window=window) | {"duration": "150 ms"}
    keys["flow.tcp.congestion"] = "newreno"  # whose slow start goes on until the window is full
    keys["flow.tcp.rack"] = False  # a probe is a second copy, beyond the window
    table = atpsim.run(set=keys | {"switch.buffer": [cells, cells * 3 // 4]})
    enough, less = table.groupby("switch.buffer", sort=False)["cells_dropped"].sum()
    assert enough == 0
    assert less > 0


def test_epd_damages_no_frame_and_wastes_no_cell():
    table, ports = run({}, EXAMPLES / "discard.toml")
    damaged = table.groupby("switch.discard")["crc_errors"].sum()
    ports = ports.set_index("switch.discard")
    assert (damaged["epd"], ports["cells_wasted"]["epd"]) == (0, 0)
    assert ports["dropped_early_packet"]["epd"] == ports["cells_dropped"]["epd"] > 0
    assert ports["cells_wasted"]["tail"] > ports["cells_wasted"]["ppd"] > 0
    assert ports["cells_dropped"].sum() == table["cells_dropped"].sum()


def test_round_robin_follows_the_weights():
    goodputs = atpsim.run(EXAMPLES / "round-robin.toml")["goodput_mbps"] / ceiling_mbps("tcp", 9180)
    assert list(goodputs) == pytest.approx([0.5, 0.5, 0.75, 0.25], abs=0.02)


def test_policing_cuts_an_unshaped_circuit_to_its_contract_and_spares_a_shaped_one():
    keys = flow(protocol="aal5", message=40, service="vbr", pcr="100 Mb/s", scr="20000 cells/s")
    keys |= flow("honest", mbs=50) | flow("greedy", mbs=50, shaping=False)
    table = atpsim.run(set=keys | {"duration": "500 ms", "switch.policing": "drop"})
    assert list(table["cells_delivered"]) == pytest.approx([10_000] * 2, rel=0.01)
    assert list(table["cells_dropped"] > 0) == [False, True]


def test_cbr_keeps_its_cells_and_its_delay_under_any_ubr_overload():
    keys = flow("voice", protocol="aal5", service="cbr", pcr="20 Mb/s", message=1000)
    keys |= flow("load", protocol="aal5", count=[1, 4, 40])
    table = atpsim.run(set=keys | {"topology": "dumbbell", "duration": "100 ms"})
    voice = table.query("flow == 'voice'")
    assert list(voice["cells_dropped"]) == [0] * 3
    # Each link takes its delay and a cell time, and each switch a wait for the next slot.
    assert voice["max_cell_delay_ms"].max() <= 3 * 0.005 + 5 * CELL_MS
    assert table["cells_dropped"].sum() > 10**6


def test_abr_finds_the_max_min_shares_on_a_parking_lot():
    table, _ = run({"switch.abr_feedback": "erica"}, EXAMPLES / "abr-parking-lot.toml")
    trunk = ceiling_mbps("aal5", 9180) * 31 / 32  # the rest are RM cells
    assert list(table["goodput_mbps"] / trunk) == pytest.approx([1 / 3] * 3 + [2 / 3], rel=0.05)
    assert table["cells_dropped"].sum() == 0


@pytest.mark.parametrize("protocol", ["atp", "atp-1999"])
@pytest.mark.parametrize(
    ("contract", "cells_per_second"),
    [
        ({"service": "ubr", "pcr": "50000 cells/s"}, 50_000),
        ({"service": "cbr", "pcr": "50000 cells/s"}, 50_000),
        ({"service": "vbr", "pcr": "200000 cells/s", "scr": "50000 cells/s"}, 50_000),
        ({"service": "abr"}, OC3 * 31 / 32),
    ],
)
def test_atp_fills_each_class_of_circuit(protocol, contract, cells_per_second):
    row = one_row(flow(**contract) | {"duration": "2 s"}, protocol=protocol)
    assert row.goodput_mbps == pytest.approx(ceiling_mbps(protocol, 9180, cells_per_second), 0.03)
    assert row.retransmissions == 0


def test_a_fast_cbr_circuit_keeps_its_rate_beside_many_slow_ones_at_its_adapter():
    keys = {"duration": "1 s", "flow.from": "a", "flow.service": "cbr"}
    keys |= {"flows.fast.pcr": "100 Mb/s", "flows.slow.count": 200, "flows.slow.pcr": "200 kb/s"}
    cells = atpsim.run(set=keys, protocol="aal5")["cells_sent"]
    assert list(cells) == pytest.approx([100e6 / 424] + [200e3 / 424] * 200, rel=0.005)
