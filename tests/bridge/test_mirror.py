"""What a bridge copies, and what it refuses to."""

import json

import pytest
from driver import eventually
from samples import numbered


def add(side, *numbers, value="same"):
    for number in numbers:
        side("XADD", "s", f"{number}-0", "n", value)


def test_it_keeps_ids_order_repeats_and_bytes(link):
    link.source("XADD", "s", "0-1", "z", "", "", "a", "z", b"\xff\r\n*1\r\n$4\r\nPING\r\n")
    link.source("XADD", "s", f"1-{2**64 - 1}", "large", "x" * 100_000)
    link.fill(5000)
    assert link.once() == 5002
    link.assert_equal()
    assert link.once() == 0
    link.source("XADD", "s", f"{2**64 - 1}-{2**64 - 1}", "the", "last")
    assert link.once() == 1
    assert link.once() == 0
    link.assert_equal()


def test_entries_larger_than_a_chunk(ctl, server):
    for n in range(1, 8):
        server("XADD", "s", n, "data", bytes([n, 0]) * (1 << 20))
    ctl("bridge", "s", "--from", server.url, "--once")
    ctl("bridge", "s", "--to", server.url, "--key", "back {a}\n", "--once")
    assert server("XRANGE", "back {a}\n", "-", "+") == server("XRANGE", "s", "-", "+")


def test_it_follows_until_it_is_stopped(link):
    link.fill(10)
    link.follow()
    for _ in range(3):
        link.catch_up()
        link.fill(10)
    link.catch_up()
    link.bridge.terminate()
    assert link.bridge.wait() == 0
    assert json.load(link.bridge.stdout)["entries"] == 40
    link.assert_equal()


def test_a_source_that_is_not_there(ctl, server):
    assert '"s"' in ctl.error("bridge", "s", "--to", server.url)
    assert "does not exist" in ctl.error("bridge", "s", "--from", server.url, "--once")
    bridge = ctl.start("bridge", "s", "--from", server.url, text=True)
    assert "does not exist yet" in bridge.stderr.readline()
    server.fill(3)
    eventually(lambda: ctl.length() == 3)


def test_a_key_of_another_type(link):
    link.ctl("create", "s")
    link.node("SET", "s", "text")
    assert "WRONGTYPE" in link.refused()
    assert link.node("GET", "s") == b"text"


@pytest.mark.parametrize(
    ("source", "target", "cause"),
    [
        ([1, 2], [1, 2, 3], "ahead"),
        ([1, 2, 4], [1, 2, 3], "the source never had entry 3-0"),
        ([1, 3, 4], [1, 2, 3], "the source never had entry 2-0"),
        ([1, 2, 3, 4], [1, 3], "it never had entry 2-0"),
        ([1, 2, 3], [2], "it never had entry 1-0"),
        ([5, 6], [1, 2], "more entries than the source ever had"),
    ],
)
def test_a_diverged_target_is_left_alone(link, source, target, cause):
    add(link.source, *source)
    add(link.target, *target)
    error = link.refused()
    assert "diverged" in error and cause in error
    assert link.copied() == len(target)


def test_other_fields_under_one_id(link):
    add(link.source, 1, 2, 3, 4)
    add(link.target, 1, value="other")
    add(link.target, 2, 3)
    assert "entry 1-0 differs" in link.refused()


def test_another_writer_ends_a_running_bridge(link):
    add(link.source, 1)
    link.follow()
    link.catch_up()
    add(link.target, 2)
    add(link.source, 3)
    assert link.bridge.wait() == 1
    assert "diverged" in link.bridge.stderr.read()
    assert link.copied() == 2


def test_trims_and_deletions_on_either_side_are_no_divergence(link):
    add(link.source, 1, 2, 3, 4, 5, 6, 7)
    link.source("XTRIM", "s", "MAXLEN", 6)
    link.source("XDEL", "s", "3-0")
    assert link.once() == 5
    link.source("XDEL", "s", "7-0")
    link.target("XDEL", "s", "5-0")
    add(link.source, 8)
    assert link.once() == 1
    for side in (link.source, link.target):
        side("XTRIM", "s", "MAXLEN", 0)
    add(link.source, 9)
    assert link.once() == 1
    link.assert_equal()


def test_a_gap_is_an_error_unless_it_is_allowed(link):
    add(link.source, 1, 2)
    link.once()
    add(link.source, 3, 4, 5, 6)
    link.source("XTRIM", "s", "MAXLEN", 1)
    error = link.refused()
    assert "3 entries after 2-0" in error and "--skip-gaps" in error
    assert link.copied() == 2
    assert link.once("--skip-gaps") == 1
    add(link.source, 7)
    link.source("XTRIM", "s", "MAXLEN", 1)
    assert link.once() == 1


def test_a_consumed_stream_waits_for_the_bridge(ctl, server):
    ctl("create", "s", "--storage", "memory", "--retain", "consumed", "--memory", "1M")
    ctl.start("bridge", "s", "--to", server.url)
    eventually(lambda: "bridge:" in ctl("XINFO", "GROUPS", "s"))
    server.kill()
    ctl("import", "s", stdin=numbered(1, 15_000))
    ctl("consume", "s", "--group", "quick", "--count", 15_000)
    server.start()
    ctl("XGROUP", "DESTROY", "s", "quick")
    ctl("import", "s", "--timeout", "forever", stdin=numbered(15_001, 60_000))
    eventually(lambda: server("XLEN", "s") == 60_000)
    assert ctl.length() < 60_000


def test_a_full_stream_makes_the_bridge_wait(ctl, server):
    server.fill(100_000)
    ctl("create", "s", "--storage", "memory", "--retain", "consumed", "--memory", "1M")
    bridge = ctl.start("bridge", "s", "--from", server.url, "--once", text=True)
    eventually(lambda: ctl.length() > 10_000)
    taken = ctl("consume", "s", "--group", "g", "--count", 100_000, "--json").splitlines()
    assert bridge.wait() == 0
    assert len(set(taken)) == 100_000
