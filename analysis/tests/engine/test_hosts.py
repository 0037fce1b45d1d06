"""Each cost of a host, and the measures of messages, against closed forms."""

import atpsim
import pandas as pd
import pytest
from atpsim.errors import InputError
from support import CELLS_PER_SECOND, cells_for, one_row

CELL_US = 1e6 / CELLS_PER_SECOND["oc3"]
STEADY = {"duration": "2 s"}
PACED = STEADY | {"flow.protocol": "aal5", "flow.traffic": "periodic", "flow.message": 1000}


def microseconds_per_message(keys, protocol, message):
    row = one_row(STEADY | keys | {"flow.message": message}, protocol=protocol)
    return message * 8 / row.goodput_mbps


@pytest.mark.parametrize(
    ("protocol", "expected"),
    [
        ("aal5", 40 + 3000 * (0.1 + 0.02)),
        ("udp", 40 + 3000 * 0.1 + 3036 * (0.02 + 0.05) + 3 * 15),
        ("atp", 2 * 40 + (3000 + 3004) * 0.1 + 3004 * 0.02),
    ],
)
def test_a_writer_pays_for_its_calls_copies_checksums_and_buffers(protocol, expected):
    costs = {
        "per_call": "40 us",
        "copy_per_byte": "100 ns",
        "driver_per_byte": "20 ns",
        "checksum_per_byte": "50 ns",
        "per_buffer": "15 us",
        "buffer_size": 1024,
    }
    keys = {f"hosts.sender.{key}": value for key, value in costs.items()} | {"flow.buffer": 30_000}
    assert microseconds_per_message(keys, protocol, 3000) == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize(
    ("message", "buffers"),
    [(112, 1), (113, 2), (511, 5), (512, 1), (1024, 1), (1025, 2), (1536, 2)],
)
def test_a_short_remainder_goes_in_small_buffers(message, buffers):
    keys = {"host.per_buffer": "200 us", "host.buffer_size": 1024, "host.small_buffer_size": 112}
    assert microseconds_per_message(keys, "udp", message) == pytest.approx(200 * buffers, rel=0.01)


@pytest.mark.parametrize("offered", [500, 1000, 1500, 1900, 2500])
def test_the_reader_gets_only_the_time_that_the_kernel_leaves(offered):
    costs = {"aal5.receive_per_packet": "500 us", "per_call": "1 ms"}
    keys = PACED | {f"hosts.receiver.{key}": value for key, value in costs.items()}
    row = one_row(keys | {"flow.rate": f"{offered * 8} kb/s", "flow.buffer": 8000})
    read = min(offered, max(1 - offered * 500e-6, 0) / 1e-3)
    assert row.messages_delivered / 2 == pytest.approx(read, abs=3)
    assert row.receiver_cpu_percent == pytest.approx(min(offered * 0.15, 100), abs=0.2)
    assert (row.socket_drops > 0) == (read < offered)


def test_a_full_socket_buffer_delays_each_message_by_its_contents():
    keys = {"duration": "20 s", "flow.rate": "1 Mb/s", "flow.read_time": "10 ms"}
    row = one_row(PACED | keys | {"flow.buffer": 10_000})
    assert row.message_loss_percent == pytest.approx(20, abs=0.7)
    assert row.max_delay_ms == pytest.approx(110, abs=2)


@pytest.mark.parametrize(("frame_cells", "loses"), [(55, False), (65, True)])
def test_a_fifo_overflows_once_a_burst_has_gained_its_size(frame_cells, loses):
    keys = {"host.fifo": 20, "host.fifo_per_cell": f"{1.5 * CELL_US:.3f} us", "flow.rate": "5 Mb/s"}
    row = one_row(PACED | keys | {"flow.message": frame_cells * 48 - 8})
    assert (row.cells_dropped > 0, row.frames_delivered == 0) == (loses, loses)


def test_a_flooded_fifo_passes_cells_at_the_rate_of_its_bus():
    row = one_row(STEADY | {"host.fifo_per_cell": "4 us"}, protocol="aal5")
    assert row.cells_delivered == pytest.approx(2 / 4e-6, rel=0.001)


def test_a_timer_tick_bunches_messages(tmp_path):
    keys = PACED | {"flow.rate": "4 Mb/s", "flow.tick": "4 ms"}
    row = one_row(keys, out=tmp_path, trace="delay")
    frame_ms = cells_for(1000) * CELL_US / 1000
    assert row.spacing_ms == pytest.approx(2, rel=0.01)
    assert row.spacing_sd_ms == pytest.approx(2 - frame_ms, rel=0.01)

    trace = pd.read_csv(tmp_path / "point1-run1-delay.csv")
    assert list(trace["message"]) == list(range(1, row.messages_delivered + 1))
    assert trace["delay_ms"].mean() == pytest.approx(row.delay_ms, abs=1e-5)
    assert trace["delay_ms"].std(ddof=0) == pytest.approx(row.delay_sd_ms, abs=1e-5)
    assert trace["delay_ms"].min() == pytest.approx(frame_ms + 0.01 + CELL_US / 1000, abs=0.003)


def test_a_writer_that_does_not_wait_loses_what_its_circuit_cannot_carry():
    circuit = {"flow.pcr": "2100 cells/s", "host.transmit_buffer": 2000, "duration": "20 s"}
    row = one_row(PACED | circuit | {"flow.rate": "1 Mb/s", "flow.when_full": "drop"})
    assert row.message_loss_percent == pytest.approx(20, abs=0.3)
    assert row.messages_skipped == pytest.approx(500, abs=5)
    assert row.cells_dropped == 0


def test_a_loopback_does_not_wait_for_its_echoes():
    row = one_row(PACED | {"flow.rate": "8 Mb/s", "flow.loopback": True, "link.delay": "5 ms"})
    assert row.messages_sent == pytest.approx(2000, abs=1)
    assert row.rtt_ms == pytest.approx(20 + 2 * 22 * CELL_US / 1000, abs=0.01)


def test_a_switched_loopback_hangs_up_only_after_its_last_echo():
    keys = {"flow.circuit": "switched", "flow.loopback": True, "flow.read_time": "5 ms"}
    row = one_row(keys | {"flow.message": 4000}, protocol="aal5", bytes="400 kB")
    assert (row.messages_delivered, row.release_ms > 0) == (100, True)


def test_datagrams_on_their_way_are_not_lost_and_those_long_overdue_are():
    cut_off = {"flow.rate": "100 Mb/s", "duration": "0.1 s", "link.delay": "20 ms"}
    row = one_row(PACED | cut_off, bytes="1 MB")
    assert (row.messages_delivered < 800, row.message_loss_percent) == (True, 0)

    flood = {"flows.flood.rate": "100 Mb/s", "flows.flood.start": "0.5 s"}
    host = {"host.aal5.receive_per_packet": "500 us", "host.per_call": "10 us"}
    table = atpsim.run(set=PACED | {"flows.calm.rate": "1 Mb/s"} | flood | host)
    assert table["message_loss_percent"][0] == pytest.approx(75, abs=1)


def test_sizes_vary_evenly():
    row = one_row(PACED | {"flow.rate": "20 Mb/s", "flow.smallest_message": 200})
    assert row.intact
    assert row.bytes_delivered / row.messages_delivered == pytest.approx(600, rel=0.02)


def test_flows_that_share_a_circuit_share_its_contract():
    keys = STEADY | {"flow.protocol": "udp", "flow.from": "a", "flow.message": 436}
    keys |= {"flows.one.pcr": "10000 cells/s", "flows.two.shares": "one"}
    table = atpsim.run(set=keys)
    assert table["intact"].all()
    assert table["messages_delivered"].sum() == pytest.approx(2000, rel=0.01)
    assert table["messages_delivered"].min() > 800


@pytest.mark.parametrize("message", [1, 36, 37, 1000, 9180])
def test_aal34_carries_44_bytes_in_a_cell(message):
    cells = -(-(message + -message % 4 + 8) // 44)
    keys = {"duration": "0.2 s"}
    expected = pytest.approx(cells * CELL_US, rel=0.005)
    assert microseconds_per_message(keys, "aal34", message) == expected


def test_aal34_loses_only_the_frames_that_lose_a_cell():
    row = one_row({"flow.message": 80}, protocol="aal34", loss=0.1, bytes="2 MB")
    assert row.intact
    assert row.message_loss_percent == pytest.approx(100 * (1 - 0.9**2), abs=1)


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"flow.protocol": "tcp", "flow.read_time": "1 ms"}, "always read at once"),
        ({"flow.loopback": True}, "only for udp, aal5, aal34"),
        ({"flow.protocol": "aal34", "flow.message": 9181}, "aal34 does not fragment"),
        ({"flow.protocol": "udp", "flow.smallest_message": 10}, "only with a duration"),
        ({"flow.protocol": "udp", "flows.a.shares": "b"}, "must name an earlier flow"),
        ({"flows.a.protocol": "aal5", "flows.b.shares": "a"}, "only tcp and udp"),
    ],
)
def test_keys_that_do_not_go_together_are_refused(keys, complaint):
    with pytest.raises(InputError, match=complaint):
        atpsim.run(set=keys)


@pytest.mark.parametrize("protocol", ["aal5", "tcp", "atp"])
def test_a_cpu_of_twice_the_speed_is_one_of_half_the_costs(protocol):
    costs = {
        "per_call": 200,
        "call_processing": 900,
        "ip.send_per_packet": 3000,
        "atp.startup": 700,
    }
    keys = {"flow.circuit": "switched", "flow.message": 2000}
    slow, half = ({f"host.{key}": f"{cost // n} us" for key, cost in costs.items()} for n in (1, 2))
    rows = [
        one_row(keys | host, protocol=protocol, bytes="1 MB")
        for host in (slow, slow | {"host.cpu_speed": 2}, half)
    ]
    assert (rows[1].seconds, rows[1].setup_ms) == (rows[2].seconds, rows[2].setup_ms)
    assert rows[1].seconds < 0.8 * rows[0].seconds
