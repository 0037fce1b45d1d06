"""atptest with peers that are absent, killed or slow, and through a relay that spoils packets."""

import os
import random
import select
import signal
import struct
import time

import pytest
from atptest_support import (
    ACCEPT,
    CONTROL,
    IMPATIENT,
    OPEN,
    PATIENCE,
    address_of,
    begin_transfer,
    bound_socket,
    free_address,
    host_and_port,
    is_data,
    leftovers,
    relay,
    sanitized,
    sha256,
    wait_until,
)

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("mode", ["udp", "atmtcp", "udp --raw"])
def test_a_listener_with_no_peer_gives_up(start, copy, mode):
    carrier, *raw = mode.split()
    options = raw or ["-o", copy]
    receiver = start("-r", *options, "--wait", "200ms", "--json", free_address(carrier)).finish(1)
    assert "--wait" in receiver.errors
    assert receiver.result["status"] == "incomplete"
    assert not leftovers(copy)


def test_a_caller_with_no_peer_gives_up(start):
    with bound_socket() as deaf:
        sender = start("-t", "--wait", "500ms", address_of(deaf)).finish(1)
    assert "no peer answered within 0.5 s" in sender.errors


def test_the_caller_may_start_first_and_outwait_its_timeout(start, address):
    sender = start("-t", "-n", 1, "--wait", PATIENCE, *IMPATIENT, address)
    time.sleep(2.5)
    start("-r", address).finish()
    sender.finish()


@sanitized
@pytest.mark.parametrize("carrier", ["udp", "atmtcp"])
def test_a_killed_sender_leaves_the_old_file(start, carrier, copy):
    copy.write_text("old")
    receiver, sender = begin_transfer(start, free_address(carrier), copy, *IMPATIENT, "--json")
    sender.kill()
    assert receiver.finish(1).result["status"] == "incomplete"
    assert leftovers(copy) == [copy]
    assert copy.read_text() == "old"


@sanitized
def test_a_killed_receiver_stops_a_sender_that_waits_for_input(start, address, copy):
    receiver, sender = begin_transfer(start, address, copy, *IMPATIENT)
    receiver.kill()
    sender.wait(PATIENCE)
    assert "silent" in sender.finish(1).errors
    assert not copy.exists()


def test_a_killed_receiver_stops_a_busy_sender(start, address):
    receiver = start("-r", "-o", "-", address)
    sender = start("-t", "-n", "1TB", *IMPATIENT, address)
    assert receiver.stdout.read(1)
    receiver.kill()
    assert "silent" in sender.finish(1).errors


def test_a_killed_sender_stops_a_receiver_whose_output_is_stalled(start, address):
    receiver = start("-r", "-o", "-", *IMPATIENT, address)
    sender = start("-t", "-n", "1TB", "-m", "2MB", address)
    assert receiver.stdout.read(1)
    sender.kill()
    assert receiver.wait(PATIENCE) == 1


def test_a_restarted_receiver_resets_the_sender(start, address, copy):
    receiver, sender = begin_transfer(start, address, copy)
    receiver.kill()
    receiver.wait()
    restarted = start("-r", "-o", copy, "--wait", PATIENCE, address)
    sender.feed(b"the second part")
    assert "restarted" in sender.finish(1).errors
    assert not copy.exists()

    start("-t", "-n", 5, address).finish()
    restarted.finish()
    assert copy.stat().st_size == 5


def test_a_restarted_sender_resets_the_receiver(start, address, copy):
    # The relay gives both senders one address, as a permanent circuit would.
    with relay(address) as via:
        receiver, sender = begin_transfer(start, address, copy, via=via)
        sender.kill()
        sender.wait()
        restarted = start("-t", "-n", 5, "--wait", "2s", via)
        assert "restarted" in receiver.finish(1).errors
        restarted.finish(1)
    assert not leftovers(copy)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("victim", ["receiver", "sender"])
def test_a_signal_aborts_both_ends_and_leaves_no_file(start, address, copy, victim, number):
    receiver, sender = begin_transfer(start, address, copy)
    signalled, other = (receiver, sender) if victim == "receiver" else (sender, receiver)
    signalled.send_signal(number)
    signalled.finish(-number)  # this ends a sender's input too, as Ctrl-C on a pipeline does
    other.wait(PATIENCE)
    assert "aborted" in other.finish(1).errors
    assert not leftovers(copy)


def test_a_signal_before_any_peer_leaves_no_file(start, address, copy):
    receiver = start("-r", "-o", copy, address)
    receiver.terminate()
    receiver.finish(-signal.SIGTERM)
    assert not leftovers(copy)


@sanitized
def test_a_receiver_that_cannot_write_fails_the_sender(start, address):
    receiver = start("-r", "-o", "/dev/full", address)
    assert "aborted" in start("-t", "-n", "1GB", address).finish(1).errors
    assert "No space left" in receiver.finish(1).errors


def test_a_closed_output_pipe_is_an_error_and_not_a_signal(start, address):
    receiver = start("-r", "-o", "-", address)
    receiver.stdout.close()
    start("-t", "-n", "1GB", address).finish(1)
    assert receiver.wait(PATIENCE) == 1


def test_a_stalled_reader_stops_the_sender(start, address, original):
    passed = set()

    def note(packet):
        if is_data(packet):
            passed.add(packet)
        return [packet]

    with relay(address, note) as via:
        receiver = start("-r", "-o", "-", "--buffer", "100kB", address)
        sender = start("-t", "-i", original, via)
        wait_until(lambda: passed)
        time.sleep(1.5)
        assert sender.poll() is None
        # The buffer, the message being written, and what the pipe holds.
        assert sum(map(len, passed.copy())) < 400_000
        assert receiver.finish().out == original.read_bytes()
        sender.finish()


def shift_sequence(packet):
    return bytes([packet[0] ^ 0x20]) + packet[1:]


JUNK = {
    "garbage": lambda packet: b"\xff" * 50,
    "truncated": lambda packet: packet[:3],
    "truncated-control": lambda packet: CONTROL + b"\x05\x01\x00",
    "duplicated": lambda packet: packet,
    "stale-data": shift_sequence,
    "stale-reset": lambda packet: CONTROL + struct.pack("!4B2I", 5, 1, 0, 3, 7, 9),
}


@sanitized
@pytest.mark.parametrize("kind", JUNK)
def test_junk_is_counted_and_dropped(start, address, original, copy, kind):
    added = []

    def add_junk(packet):
        if not is_data(packet) or len(added) == 20:
            return [packet]
        added.append(JUNK[kind](packet))
        return [packet, added[-1]]

    os.truncate(original, 100_000)
    with relay(address, add_junk) as via:
        receiver = start("-r", "-o", copy, "--json", address)
        start("-t", "-i", original, "--mtu", 1000, "--window", 8, via).finish()
        assert receiver.finish().result["discarded"] >= 20
    assert sha256(copy) == sha256(original)


@sanitized
def test_lost_packets_are_sent_again(start, address, original, copy):
    chance = random.Random(2)

    def lose_some(packet):
        return [] if is_data(packet) and chance.random() < 0.1 else [packet]

    with relay(address, lose_some) as via:
        receiver = start("-r", "-o", copy, address)
        sender = start("-t", "-i", original, "--rto", "50ms", "--json", via).finish()
        receiver.finish()
    assert sender.result["retransmissions"] > 0
    assert sha256(copy) == sha256(original)


def make_open():
    return CONTROL + struct.pack("!4B4IHB", OPEN, 1, 1, 0, 77, 0, 5, 65536, 9180, 0)


@sanitized
def test_garbage_and_a_failed_handshake_do_not_spoil_a_listener(start, address, original, copy):
    receiver = start("-r", "-o", copy, "--json", address)
    with bound_socket() as stranger:
        for packet in b"?", b"\xff" * 2000, make_open():
            stranger.sendto(packet, host_and_port(address))
        assert stranger.recv(100)[4] == ACCEPT
        start("-t", "-i", original, address).finish()
    assert receiver.finish().result["discarded"] >= 2
    assert sha256(copy) == sha256(original)


def test_a_stranger_is_ignored_once_there_is_a_peer(start, address, copy):
    receiver, sender = begin_transfer(start, address, copy, "--json")
    with bound_socket() as stranger:
        for packet in b"hello", make_open():
            stranger.sendto(packet, host_and_port(address))
        sender.feed(b", and the rest")
        sender.finish()
        assert receiver.finish().result["strays"] == 2
        assert not select.select([stranger], [], [], 0)[0]
    assert copy.read_text() == "the first part, and the rest"
