"""Admission control, switched circuits and ATMARP."""

import subprocess

import atpsim
import pytest
from support import CELLS_PER_SECOND, ROOT, command, one_row, require

CELL_MS = 1e3 / CELLS_PER_SECOND["oc3"]
DUMBBELL = {"topology": "dumbbell", "flow.bytes": "100 kB"}
SWITCHED = DUMBBELL | {"flow.circuit": "switched"}


@pytest.mark.parametrize("circuit", ["permanent", "switched"])
@pytest.mark.parametrize(
    ("contract", "admitted"),
    [
        ({"service": "cbr", "pcr": "32000 cells/s"}, 3),
        ({"service": "cbr", "pcr": "32001 cells/s"}, 2),
        ({"service": "vbr", "pcr": "90000 cells/s", "scr": "24000 cells/s"}, 4),
        ({"service": "abr", "mcr": "50000 cells/s"}, 1),
        ({"service": "abr", "mcr": "96001 cells/s"}, 0),
        ({"service": "ubr", "pcr": "90000 cells/s"}, 5),
    ],
)
def test_a_link_admits_the_reserved_rates_that_fit(circuit, contract, admitted):
    keys = {f"flow.{key}": value for key, value in (contract | {"circuit": circuit}).items()}
    table = atpsim.run(set=DUMBBELL | keys | {"links.trunk.type": "ds3", "flow.count": 5})
    assert list(table["status"]) == ["complete"] * admitted + ["rejected"] * (5 - admitted)
    assert list(table["rejected_at"].dropna()) == ["trunk"] * (5 - admitted)


def test_a_rejection_is_a_result_whose_message_names_the_link():
    result = command("run", ROOT / "scenarios/examples/admission.toml")
    assert result.returncode == 0
    assert "flow third is rejected" in result.stderr
    assert "link trunk, from left to right" in result.stderr
    assert result.stdout.count("complete") == 3


def test_a_smaller_rate_for_the_way_back_leaves_room_for_others():
    keys = {"flow.service": "cbr", "flow.pcr": "100 Mb/s", "flow.bytes": "100 kB"}
    keys |= {"flows.out.from": "a", "flows.out.to": "b", "flows.in.from": "b", "flows.in.to": "a"}
    table = atpsim.run(set=keys | {"flow.reverse_pcr": ["100 Mb/s", "5 Mb/s"]})
    assert list(table["status"]) == ["complete", "rejected", "complete", "complete"]


@pytest.mark.parametrize("traffic", ["bulk", "echo"])
@pytest.mark.parametrize("protocol", ["atp", "atp-1999", "tcp", "udp", "aal5"])
def test_set_up_and_release_add_up_the_links_and_nodes(protocol, traffic):
    keys = {"link.delay": "3 ms", "switch.call_processing": "7 ms", "host.call_processing": "2 ms"}
    row = one_row(SWITCHED | keys | {"flow.traffic": traffic}, protocol=protocol)
    assert row.setup_ms == pytest.approx(2 * (3 * 3 + 2 * 7) + 3 * 2 + 12 * CELL_MS, abs=1e-4)
    assert row.release_ms == pytest.approx(3 * 3 + 2 * 7 + 2 * 2 + 3 * CELL_MS, abs=1e-4)
    assert (row.status, row.bytes_delivered) == ("complete", 100_000)


def test_nothing_is_sent_until_the_call_is_through():
    row = one_row(SWITCHED | {"switch.call_processing": "30 ms", "duration": "100 ms"})
    assert (row.status, row.cells_sent) == ("incomplete", 0)


@pytest.mark.parametrize("server", ["server", "sender", "receiver"])
def test_any_host_can_be_the_arp_server(server):
    keys = {"arp_server": server, "flow.start": "1 s", "link.delay": "1 ms"}
    row = one_row(SWITCHED | keys, protocol="tcp")
    assert row.status == "complete"
    # A client has the server's own address from its registration.
    assert row.arp_ms == pytest.approx(4 if server == "server" else 0, abs=0.03)


def test_arp_outlasts_loss_but_not_a_dead_network():
    keys = SWITCHED | {"arp_server": "server", "flow.start": "1 s"}
    lossy = atpsim.run(set=keys, protocol="udp", loss=0.2, runs=8)
    assert set(lossy["status"]) == {"complete"}
    assert lossy["arp_ms"].max() > 100
    assert one_row(keys, protocol="udp", loss=1).status == "incomplete"


def test_tshark_reads_the_arp_exchange(tmp_path):
    require("tshark")
    keys = {"arp_server": "server", "links.trunk.delay": "10 ms"}
    keys |= {"hosts.sender.address": "10.1.1.1", "hosts.receiver.address": "10.1.1.2"}
    atpsim.run(set=SWITCHED | keys, protocol="udp", out=tmp_path, pcap=True)
    fields = ["-e", "arp.opcode", "-e", "arp.src.proto_ipv4", "-e", "arp.dst.proto_ipv4"]
    capture = tmp_path / "point1-run1-sender.pcap"
    arguments = ["tshark", "-r", capture, "-Y", "arp.hw.type == 19", "-T", "fields", *fields]
    lines = [line.split() for line in subprocess.check_output(arguments, text=True).splitlines()]
    # InATMARP; a request before the far host has registered, and its NAK; then the answer.
    assert [line[0] for line in lines] == ["8", "9", "1", "10", "1", "2"]
    assert lines[-2:] == [["1", "10.1.1.1", "10.1.1.2"], ["2", "10.1.1.2", "10.1.1.1"]]
