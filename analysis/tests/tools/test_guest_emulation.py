"""ns-3's emulated device on the real linux-atm stack. Python is slow there, so runs are few."""

import json

import pytest
from guest_support import ONE_GUEST_AT_A_TIME, open_shell, random_bytes

pytestmark = ONE_GUEST_AT_A_TIME

FILE = random_bytes(500_003)
PATIENT = "--wait 100s --timeout 100s"


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    with open_shell(tmp_path_factory) as shell:
        yield shell


def emulate(shell, scenario, before, during, **files):
    """Run `before`, then the emulator, and `during` once it is ready. Returns its rows too."""
    script = f"""
        {before}
        atpsim emulate scenario.toml --format json >rows 2>log &
        emulator=$!
        trap 'cat log >&2' EXIT
        until grep -qs ready log; do kill -0 $emulator; sleep 0.2; done
        {during}
        wait $emulator
    """
    outcome = shell.run(script, **{"scenario.toml": scenario}, **files)
    return outcome, {row["flow"]: row for row in json.loads(outcome.read("rows"))}


def test_atp_moves_a_file_to_atptest_and_from_it(shell):
    scenario = """
        live_timeout = "100 s"
        flow.atp.peer_timeout = "100 s"
        flows.out = { from = "a", to = "live-receiver", input = "file" }
        flows.in = { from = "live-sender", to = "b", output = "from-atptest" }
        hosts.live-receiver.live = "0.0.100"
        hosts.live-sender.live = "0.0.101"
    """
    before = "atptest -r -o to-atptest --wait 200s --timeout 100s 1.0.100 & receiver=$!"
    during = f"atptest -t -i file {PATIENT} 1.0.101; wait $receiver"
    outcome, rows = emulate(shell, scenario, before, during, file=FILE)
    assert outcome.sha256("to-atptest") == outcome.sha256("file")
    assert outcome.sha256("from-atptest") == outcome.sha256("file")
    assert [row["bytes_delivered"] for row in rows.values()] == [len(FILE)] * 2


def test_ns3s_tcp_moves_a_file_to_linuxs_and_from_it(shell):
    scenario = """
        live_timeout = "100 s"
        flow.protocol = "tcp"
        flows.out = { from = "a", to = "live-receiver", input = "file", port = 5001 }
        flows.in = { from = "live-sender", to = "b", output = "from-linux", port = 5002 }
        hosts.a.address = "10.0.0.1"
        hosts.live-receiver = { live = "0.0.200", address = "10.0.0.2" }
        hosts.live-sender = { live = "1.0.201", address = "10.0.1.1" }
        hosts.b.address = "10.0.1.2"
    """
    before = """
        classical-ip 1.0.200 10.0.0.2 10.0.0.1
        classical-ip 0.0.201 10.0.1.1 10.0.1.2
        python -S receive >to-linux & receiver=$!
        await-port 5001
    """
    # ttcp_atm -r would mix its report with the data.
    receive = """
        import socket, sys
        connection, _ = socket.create_server(("10.0.0.2", 5001)).accept()
        sys.stdout.buffer.write(connection.makefile("rb").read())
    """
    during = "ttcp_atm -t -p 5002 10.0.1.2 <file; wait $receiver"
    outcome, rows = emulate(shell, scenario, before, during, file=FILE, receive=receive)
    assert (rows["out"]["mss"], rows["in"]["mss"]) == (9140, 9140)
    assert rows["in"]["frames_delivered"] < len(FILE) / 536 / 4
    assert outcome.sha256("to-linux") == outcome.sha256("file")
    assert outcome.sha256("from-linux") == outcome.sha256("file")


def test_raw_frames_go_to_aread_and_come_from_awrite(shell):
    scenario = """
        live_timeout = "15 s" # nothing else ends a raw flow from outside
        flow.protocol = "aal5"
        flows.out = { from = "a", to = "live-receiver", input = "file", message = 6 }
        flows.in = { from = "live-sender", to = "b", output = "from-awrite" }
        hosts.live-receiver.live = "0.0.100"
        hosts.live-sender.live = "0.0.101"
    """
    before = "stdbuf -oL aread -c 1.0.100 >to-aread & await-circuit 1.0.100"
    during = "awrite 1.0.101 from-; awrite 1.0.101 linux"
    outcome, rows = emulate(shell, scenario, before, during, file="first.second")
    assert outcome.read("to-aread").replace(" ", "").split() == ["6:first.", "6:second"]
    assert outcome.read("from-awrite") == "from-linux"
    assert rows["in"]["frames_delivered"] == 2
