"""Simulated results against closed forms."""

import math
from collections import deque
from fractions import Fraction

import atpsim
import pytest
from support import (
    CELLS_PER_SECOND,
    HEADER,
    ROOT,
    ceiling_mbps,
    cells_for,
    one_row,
)

FIXED_WINDOW = {"flow.atp.congestion": "fixed", "flow.window": 64}


@pytest.mark.parametrize("mtu", [41, 68, 88, 89, 576, 1500, 4352, 9180, 30001, 65527])
@pytest.mark.parametrize("protocol", HEADER)
def test_goodput_is_the_wires_at_any_mtu(protocol, mtu):
    payload = mtu - HEADER[protocol]
    keys = {"flow.message": 50 * payload} if protocol.startswith("atp") else {}
    keys |= FIXED_WINDOW if protocol == "atp-1999" else {}
    row = one_row(keys, protocol=protocol, mtu=mtu, bytes=payload * min(2**24 // mtu, 4000))
    assert (row.status, row.intact) == ("complete", True)
    assert row.goodput_mbps == pytest.approx(ceiling_mbps(protocol, mtu), rel=0.005)


@pytest.mark.parametrize("link", CELLS_PER_SECOND)
def test_each_link_type_has_its_rate(link):
    row = one_row({"link.type": link}, protocol="aal5", bytes=9180 * 4000)
    expected = ceiling_mbps("aal5", 9180, CELLS_PER_SECOND[link])
    assert row.goodput_mbps == pytest.approx(expected, rel=1e-4)


def test_atp_pays_for_the_short_last_packet_of_each_message():
    row = one_row(FIXED_WINDOW | {"flow.message": 10_000}, bytes=10_000 * 1000)
    cells = cells_for(9180) + cells_for(10_000 - 9176 + 4)
    assert row.goodput_mbps == pytest.approx(0.08 * CELLS_PER_SECOND["oc3"] / cells, rel=1e-4)


@pytest.mark.parametrize("protocol", ["atp", "atp-1999", "tcp"])
@pytest.mark.parametrize("window", [1, 4, 15])
def test_a_window_gives_its_packets_in_each_round_trip(protocol, window):
    keys = {"flow.atp.congestion": "fixed", "flow.message": 917_600, "link.delay": "5 ms"}
    row = one_row(keys | {"duration": "20 s"}, protocol=protocol, window=window)
    round_trip = 0.02 + 192 / CELLS_PER_SECOND["oc3"]
    expected = window * (9180 - HEADER[protocol]) * 8e-6 / round_trip
    assert row.goodput_mbps == pytest.approx(expected, rel=0.005)


def card_utilization(knee):
    """CARD on each ACK, over one queue of whole packets. `knee` is the path's length in packets."""
    window = old_window = 10
    now = free = old_delay = 0
    in_flight = deque()
    for _ in range(20_000):
        while len(in_flight) + 1 <= window:
            free = max(free, now) + 1
            in_flight.append((now, free + knee - 1))
        sent, now = in_flight.popleft()
        shrink = (window - old_window) * (now - sent - old_delay) > 0
        old_window, old_delay = window, now - sent
        window = max(2, window * 7 / 8) if shrink else window + 1
    return 20_000 / now


@pytest.mark.parametrize("delay_us", [5, 2000, 7500])
def test_card_uses_as_much_of_a_path_as_in_a_model_without_cells(delay_us):
    keys = {"link.delay": f"{delay_us} us", "flow.message": 917_600, "duration": "30 s"}
    knee = 1 + Fraction(4e-6 * delay_us * CELLS_PER_SECOND["oc3"] / 192)
    expected = card_utilization(knee) * ceiling_mbps("atp-1999", 9180)
    assert one_row(keys, protocol="atp-1999").goodput_mbps == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize("pcr", [4717, 50_000, 123_457, 340_000])
@pytest.mark.parametrize("shared_sender", [False, True])
def test_cbr_keeps_its_contract_while_ubr_overloads_the_port(pcr, shared_sender):
    keys = {"flows.video.pcr": f"{pcr} cells/s", "switch.buffer": 500, "duration": "2 s"}
    if shared_sender:
        keys["flows.video.from"] = "background-sender-1"
    table = atpsim.run(ROOT / "scenarios/examples/cbr-under-overload.toml", set=keys)
    video, *background = table.itertuples()
    assert video.goodput_mbps == pytest.approx(ceiling_mbps("aal5", 1000, pcr), rel=0.005)
    assert video.cells_dropped == 0
    assert all(flow.cells_dropped > 0 for flow in background)


@pytest.mark.parametrize("protocol", ["atp-1999", "tcp"])
def test_a_transport_fills_a_cbr_circuit_whose_rate_counts_whole_cells(protocol):
    keys = {"flow.service": "cbr", "flow.pcr": "10 Mb/s", "duration": "10 s"}
    row = one_row(keys, protocol=protocol, mtu=1500)
    assert row.goodput_mbps == pytest.approx(ceiling_mbps(protocol, 1500, 1e7 / 424), rel=0.005)


def test_tcp_fills_a_circuit_so_slow_that_a_segment_takes_a_second():
    keys = {"flow.service": "cbr", "flow.pcr": "64 kb/s"}
    row = one_row(keys, protocol="tcp", bytes=914_000)
    assert row.goodput_mbps == pytest.approx(ceiling_mbps("tcp", 9180, 64e3 / 424), rel=0.005)


def test_two_packets_in_flight_keep_the_1999_receiver_busy():
    keys = {"host.profile": "pc-1999"}
    two, many = atpsim.run(set=keys, protocol="atp-1999", window=[2, 16])["goodput_mbps"]
    assert two == pytest.approx(many, rel=0.001)


def test_a_contract_that_does_not_fit_is_rejected():
    table = atpsim.run(set={"flow.service": "cbr", "flow.pcr": "60 Mb/s", "flow.count": 3})
    assert list(table["status"]) == ["complete", "complete", "rejected"]


@pytest.mark.parametrize(("mtu", "loss"), [(40, 0.1), (88, 0.05), (472, 1e-2), (9180, 1e-3)])
def test_frame_loss_counts_the_frames_merged_by_a_lost_last_cell(mtu, loss):
    frames = 200_000 if mtu < 1000 else 40_000
    row = one_row(protocol="aal5", mtu=mtu, loss=loss, bytes=mtu * frames)
    cells = cells_for(mtu)
    # A frame is also spoilt if the one before lost its last cell, unless it lost them all.
    survives = (1 - loss) ** cells * (1 - loss) / (1 - loss**cells)

    def expect(count, trials, chance):
        sigma = math.sqrt(trials * chance * (1 - chance))
        assert count == pytest.approx(trials * chance, abs=5 * sigma)

    expect(row.frames_delivered, frames, survives)
    expect(row.frames_delivered + row.crc_errors, frames, 1 - loss)
    expect(row.cells_dropped, row.cells_sent, loss)
    assert row.intact


def test_bit_errors_spoil_frames_and_no_bad_byte_gets_through():
    rate, frames = 2e-6, 20_000
    row = one_row({"link.bit_error_rate": rate}, protocol="aal5", bytes=9180 * frames)
    survives = (1 - rate) ** (2 * 192 * 384)
    assert row.frames_delivered / frames == pytest.approx(survives, abs=0.015)
    assert row.intact


@pytest.mark.parametrize("protocol", HEADER)
def test_an_echo_takes_twice_the_wire_time(protocol):
    keys = {"flow.traffic": "echo", "flow.message": 4000, "link.delay": "1 ms"}
    row = one_row(keys, protocol=protocol, bytes=400_000)
    wire_ms = 1e3 * 85 / CELLS_PER_SECOND["oc3"]
    assert row.rtt_ms == pytest.approx(2 * (2 + wire_ms), abs=0.03)  # slots, and an ACK ahead
    assert row.bytes_delivered == 400_000


@pytest.mark.parametrize("protocol", HEADER)
def test_periodic_traffic_keeps_its_rate(protocol):
    keys = {"flow.traffic": "periodic", "flow.rate": "3 Mb/s", "flow.message": 700}
    row = one_row(keys | {"duration": "2 s", "flow.start": "0.5 s"}, protocol=protocol)
    assert row.seconds == pytest.approx(1.5, abs=1e-3)
    assert row.goodput_mbps == pytest.approx(3, rel=0.002)


@pytest.mark.parametrize("end", ["send", "receive"])
@pytest.mark.parametrize(("protocol", "stack"), [("atp-1999", "atp"), ("tcp", "ip")])
def test_a_slow_host_sets_the_rate(protocol, stack, end):
    host = {"send": "sender", "receive": "receiver"}[end]
    costs = {"per_packet": "900 us", "per_byte": "20 ns"}
    keys = {f"hosts.{host}.{stack}.{end}_{name}": cost for name, cost in costs.items()}
    row = one_row(keys | {"flow.message": 917_600}, protocol=protocol, window=16)
    expected = (9180 - HEADER[protocol]) * 8 / (900 + 9180 * 0.02)
    assert row.goodput_mbps == pytest.approx(expected, rel=0.005)


def test_a_host_too_slow_for_raw_frames_drops_them():
    keys = {"host.aal5.receive_per_packet": "2 ms", "host.receive_buffer": "64 KiB"}
    row = one_row(keys, protocol="aal5")
    assert row.goodput_mbps == pytest.approx(9180 * 8 / 2000, rel=0.01)
    assert row.host_drops == row.frames_sent - row.frames_delivered > 0
