"""Graphs, routes and labels: what a scenario makes of them, and what it refuses."""

import subprocess

import atpsim
import pytest
from atpsim import InputError
from support import ceiling_mbps, command, require

RING = """
[links]
a = { ends = ["a", "s1"] }
b = { ends = ["b", "s3"] }
north = { ends = ["s1", "s2"] }
east = { ends = ["s2", "s3"] }
direct = { ends = ["s1", "s3"] }
spare = { ends = ["s3", "s1"], type = "ds3" }

[flow]
protocol = "aal5"
bytes = 1000
from = "a"
to = "b"
"""
CYCLE = """
[links]
a = { ends = ["a", "s1"] }
b = { ends = ["b", "s2"] }
c = { ends = ["c", "s3"] }
x = { ends = ["s1", "s2"] }
y = { ends = ["s2", "s3"] }
z = { ends = ["s3", "s1"] }

[flow]
protocol = "aal5"
bytes = 20_000

[flows]
one = { from = "a", to = "c", route = ["s1", "s2", "s3"] }
two = { from = "b", to = "a", route = ["s2", "s3", "s1"] }
three = { from = "c", to = "b", route = ["s3", "s1", "s2"] }
"""
SLOW = {"flow.service": "cbr", "flow.pcr": "2 cells/s", "link.delay": "100 us"}


@pytest.fixture
def write(tmp_path):
    def write_scenario(text):
        (tmp_path / "net.toml").write_text(text)
        return tmp_path / "net.toml"

    return write_scenario


@pytest.mark.parametrize(
    ("route", "links"),
    [
        ("", ["direct", "b"]),
        ('route = ["s1", "s2", "s3"]', ["north", "east", "b"]),
        ('route = "a -> s1 -> s2 -> s3 -> b"', ["north", "east", "b"]),
        ('route = ["a", "north", "east", "b"]', ["north", "east", "b"]),
        ('route = ["s1", "spare"]', ["spare", "b"]),
    ],
)
def test_cells_take_the_shortest_route_or_the_one_given(write, route, links):
    ports = atpsim.run(write(RING + route), table="ports")
    used = ports.query("cells_sent > 0")
    assert (set(used["link"]), set(used["cells_sent"])) == (set(links), {21})


def test_labels_given_by_hand_are_on_the_wire_and_others_avoid_them(write, tmp_path):
    require("tshark")
    flows = "[flows]\nfree = {}\nfirst.vci = 32\nmine = { vpi = 5, vci = [100, 101, 65535] }"
    atpsim.run(write(RING + flows), out=tmp_path / "out", pcap=True)

    def read_labels(host):
        fields = ["-T", "fields", "-e", "atm.vpi", "-e", "atm.vci"]
        capture = tmp_path / "out" / f"point1-run1-{host}.pcap"
        return subprocess.check_output(["tshark", "-r", capture, *fields], text=True).splitlines()

    assert read_labels("a") == ["0\t33", "0\t32", "5\t100"]
    assert read_labels("b") == ["0\t33", "0\t32", "5\t65535"]


@pytest.mark.parametrize("protocol", ["tcp", "udp", "atp-1999"])
def test_a_host_with_two_links_uses_both_at_once(write, tmp_path, protocol):
    text = """
        duration = "300 ms"
        links = { left.ends = ["hub", "s"], b.ends = ["s", "b"], right.ends = ["c", "hub"] }
        flow = { from = "hub", window = 8 }
        flows = { one.to = "b", two.to = "c" }
    """
    table = atpsim.run(write(text), protocol=protocol, out=tmp_path / "out", pcap=True)
    assert list(table["goodput_mbps"]) == pytest.approx([ceiling_mbps(protocol, 9180)] * 2, 0.01)
    assert len(list(tmp_path.glob("out/*-hub.[12].pcap"))) == 2


def test_a_named_link_or_switch_overrides_the_defaults():
    keys = {"topology": "dumbbell", "links.trunk.type": "ds3", "switches.left.buffer": 100}
    ports = atpsim.run(protocol="aal5", bytes="1 MB", set=keys, table="ports").query(
        "cells_sent > 0"
    )
    assert list(ports["peak_occupancy"]) == pytest.approx([100, 0], abs=1)
    assert list(ports["utilization"]) == pytest.approx([1, 96_000 / 353_208], rel=0.01)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (RING + "[hosts.lonely]", ["hosts.lonely", "disconnected"]),
        (RING.replace('"b", "s3"', '"b", "s4"') + "[switches.s4]", ["a and b are disconnected"]),
        (RING.replace('to = "b"', 'to = "B"'), ["flow.to", "did you mean b"]),
        (RING.replace('"s1", "s2"', '"s11", "s2"'), ["links.north.ends", "unknown name s11"]),
        (RING + 'route = ["s1", "s9"]', ["flow.route", "unknown name s9"]),
        (RING + "vci = 40\ncount = 2", ["flow.vci", "duplicate on link a", "flow-1 and flow-2"]),
        (RING + "vci = 65536", ["flow.vci", "32 to 65535"]),
        (RING + "vpi = 256", ["flow.vpi", "0 to 255"]),
        ('[flows.v]\nservice = "vbr"\npcr = "1 Mb/s"\nscr = "2 Mb/s"', ["flows.v.scr", "pcr"]),
    ],
)
@pytest.mark.slow
def test_a_wrong_network_exits_with_2_and_names_the_place(write, text, words):
    result = command("run", write(text))
    assert (result.returncode, result.stdout) == (2, "")
    assert [word for word in ["net.toml", *words] if word not in result.stderr] == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (RING + "vci = 5", "flow.vci.*reserved"),
        (RING + "vci = [40, 41]", "flow.vci.*a, direct, b"),
        (RING + 'route = ["s2"]', "no link leads from a to s2"),
        (RING + 'route = ["s1", "s2", "s1", "s3"]', "passes s1 twice"),
        (RING + "[switches.a]", "flow.from.*this is a switch"),
        (RING + "[links.loose]\ntype = 'ds3'", "links.loose.*needs ends"),
        (RING + "[links.loop]\nends = ['s1', 's1']", "links.loop.ends.*two different"),
        (RING + "[hosts.s1]", "disconnected"),
        ("links.trunk.type = 'ds3'", "links.trunk.*the star has no such link"),
        ("topology = 'dumbbell'\nswitches.lef.buffer = 5", "did you mean left"),
        ("switch = { buffer = 100, threshold = 101 }", "switch.threshold.*100 cells"),
        ("flow = { service = 'vbr', pcr = '1 Mb/s' }", "flow.scr.*sustainable"),
        ("flow = { service = 'abr', pcr = '1 Mb/s', mcr = '2 Mb/s' }", "flow.mcr.*pcr"),
        ("flow = { service = 'abr', icr = '1 Mb/s', mcr = '2 Mb/s' }", "flow.mcr.*icr"),
        ("flow = { traffic = 'on-off', rate = '1 b/s' }", "flow.on_time.*too many periods"),
        ("arp_server = 'nobody'\n" + RING, "arp_server.*no link ends"),
    ],
)
def test_other_refusals(write, text, message):
    with pytest.raises(InputError, match=message):
        atpsim.run(write(text))


@pytest.mark.parametrize("keys", [{"flow.start": "1000 s"}, SLOW])
def test_a_ring_that_is_long_idle_does_not_pull_round_without_end(write, keys):
    assert list(atpsim.run(write(CYCLE), set=keys)["bytes_delivered"]) == [20_000] * 3
