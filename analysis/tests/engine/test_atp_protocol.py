"""How the protocol `atp` performs on simulated cells, against closed forms."""

import math

import atpsim
import pandas as pd
import pytest
from atpsim.results.statistics import jain_index
from atpsim.studies.atp_vs_tcp import tables
from support import CELLS_PER_SECOND, ceiling_mbps, cells_for, one_row

LAN, LONG = "5 us", "7.5 ms"


@pytest.mark.parametrize(("delay", "share"), [(LAN, 0.95), (LONG, 0.9)])
@pytest.mark.parametrize(
    ("link", "mtu", "loss"),
    [
        ("oc3", 9180, 0),
        ("oc3", 9180, 1e-3),
        ("oc3", 1500, 1e-4),
        ("ds3", 576, 1e-3),
        ("atm25", 4352, 3e-4),
        ("taxi100", 20_000, 3e-5),
    ],
)
def test_one_flow_nears_the_selective_repeat_bound(link, mtu, loss, delay, share):
    row = one_row({"link.type": link, "link.delay": delay, "duration": "5 s"}, mtu=mtu, loss=loss)
    bound = ceiling_mbps("atp", mtu, CELLS_PER_SECOND[link]) * (1 - loss) ** cells_for(mtu)
    assert (row.protocol, row.status, row.intact) == ("atp", "complete", True)
    assert share * bound < row.goodput_mbps < 1.03 * bound


@pytest.mark.parametrize("mtu", [576, 1500, 9180])
def test_the_fifth_round_trip_is_full(mtu):
    keys = {"link.delay": LONG, "duration": ["150 ms", "180 ms"]}  # the open takes 30 ms
    fourth, fifth = atpsim.run(set=keys, mtu=mtu)["bytes_delivered"]
    assert (fifth - fourth) * 8e-6 / 0.03 > 0.9 * ceiling_mbps("atp", mtu)


def test_a_cbr_circuit_is_full_from_the_first_packet():
    keys = {"link.delay": "25 ms", "flow.service": "cbr", "flow.pcr": "100000 cells/s"}
    row = one_row(keys, mtu=1500, bytes=1_000_000)
    on_the_wire = 8 / ceiling_mbps("atp", 1500, 100_000)
    assert row.seconds == pytest.approx(0.05 + on_the_wire, rel=0.02)


@pytest.mark.parametrize("pcr", ["64 kb/s", "2 Mb/s"])
def test_a_slow_circuit_is_used_whole_with_nothing_sent_twice(pcr):
    row = one_row({"flow.service": "cbr", "flow.pcr": pcr}, bytes=1_000_000)
    assert (row.status, row.retransmissions, row.timeouts) == ("complete", 0, 0)
    assert row.cells_sent < 1.02 * 1_000_000 / 48


@pytest.mark.parametrize("stagger", ["0 s", "30 ms"])
@pytest.mark.parametrize("count", [5, 15])
def test_flows_share_a_small_buffer(count, stagger):
    keys = {"flow.count": count, "flow.stagger": stagger, "switch.buffer": 3000, "duration": "5 s"}
    table = atpsim.run(set=keys, mtu=1500)
    assert table["bytes_delivered"].sum() * 8e-6 / 5 > 0.9 * ceiling_mbps("atp", 1500)
    assert jain_index(table["goodput_mbps"]) > 0.95


def test_late_flows_get_no_more_than_their_share_of_a_buffer_that_never_overflows():
    keys = {"flow.count": 5, "flow.stagger": "250 ms", "switch.buffer": 65_536}
    table = atpsim.run(set=keys | {"duration": ["2 s", "4 s"]}, mtu=1500)
    early, late = table["bytes_delivered"].to_numpy().reshape(2, 5)
    assert table["cells_dropped"].sum() == 0
    assert jain_index(late - early) > 0.9


@pytest.mark.parametrize("count", [4, 100])
def test_flows_in_lock_step_fall_out_of_it(count):
    table = atpsim.run(set={"flow.count": count, "switch.buffer": 300}, bytes=9000)
    assert set(table["status"]) == {"complete"}


@pytest.mark.parametrize("delay", [LAN, LONG])
def test_atp_and_cubic_both_get_a_share(delay):
    flows = {"flows.a.protocol": "atp", "flows.b.protocol": "tcp"}
    table = atpsim.run(set=flows | {"link.delay": delay, "switch.buffer": 3000, "duration": "5 s"})
    assert table["goodput_mbps"].min() > 0.15 * ceiling_mbps("atp", 9180)


@pytest.mark.parametrize("mtu", [576, 1500, 9180])
def test_acks_are_a_quarter_of_the_reports_at_most(mtu):
    new, old = atpsim.run(protocol=["atp", "atp-1999"], mtu=mtu)["reverse_frames"]
    assert new <= old / 4


def test_an_echo_waits_for_no_ack():
    keys = {"flow.traffic": "echo", "flow.message": 20_000}
    new, old = atpsim.run(set=keys, protocol=["atp", "atp-1999"], bytes="1 MB")["rtt_ms"]
    assert new == pytest.approx(old, rel=0.01)


def test_with_every_mechanism_off_it_is_the_reports_protocol():
    names = "cumulative_ack", "adaptive_timer", "ordered_recovery", "quick_start", "pacing"
    keys = {f"flow.atp.{name}": False for name in names} | {"flow.atp.congestion": "card"}
    table = atpsim.run(set=keys, protocol=["atp", "atp-1999"], loss=3e-4)
    new, old = table.drop(columns=["flow.protocol", "protocol"]).itertuples(index=False)
    assert old.timeouts > 0
    assert repr(new) == repr(old)


def test_the_studys_lead_is_paired_against_the_best_tcp():
    goodput = {"atp": [110, 132], "Cubic": [100, 120], "BBR": [125, 50]}
    runs = pd.DataFrame(
        {"contender": name, "run": run, "goodput_mbps": value}
        for name, values in goodput.items()
        for run, value in enumerate(values)
    ).assign(path="LAN", mtu=1500, cell_loss=0)
    (lead,) = tables.lead_over_best_tcp(runs).itertuples()
    assert (lead.contender, lead.mean) == ("Cubic", pytest.approx(10))
    # Student's t with one degree of freedom is Cauchy's distribution.
    assert lead.ci95 == pytest.approx(math.tan(0.475 * math.pi) * 100 / 110)


@pytest.mark.parametrize("delay", ["5 us", "1 ms"])
def test_flows_share_evenly_under_early_packet_discard(delay):
    keys = {"duration": "5 s", "flow.count": 15, "switch.buffer": 3000, "switch.discard": "epd"}
    table = atpsim.run(set=keys | {"link.delay": delay}, mtu=1500)
    assert jain_index(table["goodput_mbps"]) > 0.97


def test_the_window_follows_an_abr_circuit_up_from_its_initial_rate():
    keys = {"link.type": "oc12", "link.delay": "7.5 ms", "flow.buffer": "16 MiB"}
    table = atpsim.run(set=keys | {"flow.service": "abr", "duration": ["0.5 s", "0.6 s"]})
    mbps = table["bytes_delivered"].diff().iloc[1] * 8e-6 / 0.1
    assert mbps > 0.9 * 4 * 135


def test_random_loss_does_not_slow_a_flow_that_its_receiver_limits():
    keys = {"duration": "5 s", "host.profile": "pc-1999", "link.delay": "7.5 ms"}
    lossless, lossy = atpsim.run(set=keys, loss=[0, 1e-4])["goodput_mbps"]
    assert lossy > 0.95 * lossless
