"""The stand-in card has the LE155's limits. A busy host slows it, so rates have no floor."""

import json

import pytest
from guest_support import ONE_GUEST_AT_A_TIME, open_shell
from support import CELLS_PER_SECOND, cells_for

pytestmark = ONE_GUEST_AT_A_TIME

LINE = CELLS_PER_SECOND["oc3"]
STEP = LINE / 2340

# Opens circuits through libatm, and prints the value of the expression given.
PROBE = """
    import ctypes, errno, json, socket, sys, time

    libatm = ctypes.CDLL("libatm.so.1")
    libc = ctypes.CDLL(None, use_errno=True)
    PF_ATMPVC, SOL_ATM, SO_ATMQOS, T2A_PVC = 8, 264, 0x42020054, 1

    def connect(address, qos, aal=5):
        qos_bytes, address_bytes = ctypes.create_string_buffer(84), ctypes.create_string_buffer(12)
        assert libatm.text2qos(qos.encode(), qos_bytes, 0) >= 0
        assert libatm.text2atm(address.encode(), address_bytes, 12, T2A_PVC) >= 0
        qos_bytes[80] = aal  # of struct atm_qos
        circuit = socket.socket(PF_ATMPVC, socket.SOCK_DGRAM)
        circuit.setsockopt(SOL_ATM, SO_ATMQOS, qos_bytes.raw)
        if libc.connect(circuit.fileno(), address_bytes, 12) != 0:
            raise OSError(ctypes.get_errno(), address)
        return circuit

    def open_all(*requests):
        circuits, answers = [], []
        for request in requests:
            try:
                circuits.append(connect(*request))
                answers.append("ok")
            except OSError as error:
                answers.append(errno.errorcode[error.errno])
        return answers

    def time_frames(qos, count, size, aal=5):
        with connect("0.0.100", qos, aal) as sender, connect("1.0.100", qos, aal) as receiver:
            frame = (100 << 4).to_bytes(4, sys.byteorder).ljust(size, b"x")  # AAL0's header
            start = time.monotonic()
            for _ in range(count):
                sender.send(frame)
            for _ in range(count):
                assert receiver.recv(65535) == frame
            return time.monotonic() - start

    print(json.dumps(eval(open("expression").read())))
"""


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    with open_shell(tmp_path_factory) as shell:
        yield lambda expression: json.loads(
            shell.run("python -S probe", probe=PROBE, expression=expression).stdout
        )


def check_answers(ask, expected):
    answers = ask(f"open_all(*{list(expected)})")
    assert dict(zip(expected, answers, strict=True)) == expected


def test_it_has_the_le155s_circuits_and_adaptation_layers(ask):
    expected = {
        ("0.3.1023", "ubr"): "ok",
        ("0.4.100", "ubr"): "EINVAL",
        ("0.0.1024", "ubr"): "EINVAL",
        ("0.0.100", "ubr", 13): "ok",  # AAL0
        ("0.0.101", "ubr", 3): "EINVAL",  # AAL3/4
    }
    check_answers(ask, expected)


def test_cbr_is_admitted_in_steps_up_to_a_total_for_each_interface(ask):
    expected = {
        ("0.0.100", "cbr:max_pcr=150"): "EINVAL",
        ("0.0.101", "cbr:max_pcr=302038"): "EINVAL",  # 2,001 steps
        ("0.0.102", "cbr:max_pcr=301886"): "ok",  # rounded down to 1,999
        ("0.0.103", "cbr:min_pcr=151"): "EINVAL",  # rounded up to 2
        ("0.0.104", "cbr:max_pcr=301"): "ok",
        ("0.0.105", "cbr:max_pcr=151"): "EINVAL",
        ("0.0.106", "ubr"): "ok",
        ("1.0.100", "cbr:max_pcr=301887"): "ok",
    }
    check_answers(ask, expected)
    check_answers(ask, {("0.0.100", "cbr:max_pcr=301887"): "ok"})  # closing gave them back


def test_frames_never_beat_the_line_or_a_cbr_rate_rounded_down_to_a_step(ask):
    line, cbr, aal0 = ask(
        "[min(time_frames('ubr:sdu=60000', 3, 60000) for _ in range(20)),"
        " time_frames('cbr:max_pcr=450,sdu=9180', 1, 9180),"
        " time_frames('cbr:max_pcr=151,sdu=52', 10, 52, aal=13)]"
    )
    assert line >= 3 * cells_for(60000) / LINE
    assert cbr >= cells_for(9180) / (2 * STEP)
    assert aal0 >= 10 / STEP


def test_abr_is_accepted_but_not_shaped(ask):
    shaped_seconds = 10 * cells_for(9180)
    assert ask("time_frames('abr:max_pcr=1,sdu=9180', 10, 9180)") < shaped_seconds / 10
