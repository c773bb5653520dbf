"""Redis's edge behaviours in pending lists, lag and blocking."""

import time

import pytest
from driver import eventually
from resp import NIL_ARRAY, ids, record

DAY = 86_400_000
SATURATED = 2**63 - 1


@pytest.fixture
def g(r):
    """A client whose stream `s` has the entries 1 to 5 and the group `g` at its start."""
    r.fill(5)
    r("XGROUP CREATE s g 0")
    return r


def read(r, options="", consumer="a", id=">"):
    reply = r(f"XREADGROUP GROUP g '{consumer}' {options} STREAMS s {id}")
    return [] if reply == NIL_ARRAY else reply[0][1]


def rows(r):
    """Each pending row as ID, owner and count, such as "1a1"."""
    pending = r("XPENDING s g - + 100")
    return " ".join(f"{ids([row])}{row[1] or '_'}{row[3]}" for row in pending)


def idle(r, id):
    return r(f"XPENDING s g {id} {id} 1")[0][2]


def age(r, id, days=2, consumer="a"):
    r(f"XCLAIM s g {consumer} 0 {id} IDLE {days * DAY} JUSTID")


def consumers(r):
    return {info["name"]: info for info in map(record, r("XINFO CONSUMERS s g"))}


def group(r):
    return record(r("XINFO GROUPS s")[0])


def test_a_history_read_is_a_delivery(g):
    read(g, "COUNT 2")
    age(g, 1)
    assert ids(read(g, "NOACK", id="0")) == "1 2"
    assert rows(g) == "1a2 2a2"
    assert idle(g, 1) < DAY
    assert g("XREADGROUP GROUP g a BLOCK 0 STREAMS s 2") == [["s", []]]


def test_rows_outlive_their_data(g):
    read(g, "COUNT 1")
    age(g, 1)
    g("XDEL s 1")
    assert read(g, id="0") == [["1-0", NIL_ARRAY]]
    assert rows(g) == "1a1"
    assert idle(g, 1) > DAY
    assert g("XACK s g 1") == 1


def test_who_purges_a_row_without_data(g):
    read(g)
    g("XDEL s 1 2")
    assert ids(read(g, "CLAIM 0", "b")) == "3 4 5"
    assert rows(g) == "1a1 2a1 3b2 4b2 5b2"
    assert g(f"XCLAIM s g b {DAY} 1") == []
    assert g(f"XAUTOCLAIM s g b {DAY} 0") == ["0-0", [], ["2-0"]]
    assert rows(g) == "3b2 4b2 5b2"


def test_setid_leaves_the_rows_alone(g):
    read(g, "COUNT 3")
    read(g, id="0")
    g("XACK s g 1")
    g("XGROUP SETID s g 0")
    assert rows(g) == "2a2 3a2"
    assert ids(read(g, "COUNT 2", "b")) == "1 2"
    assert ids(read(g, "COUNT 1 NOACK", "b")) == "3"
    assert rows(g) == "1b1 2b1 3a2"
    g("XGROUP SETID s g 7")
    g("XADD s 6 f v")
    g("XADD s 8 f v")
    assert ids(read(g)) == "8"


def test_consumers_come_and_go(g):
    read(g, "COUNT 2")
    assert g("XGROUP DELCONSUMER s g a") == 2
    assert rows(g) == ""
    assert g("XREADGROUP GROUP g x STREAMS s none > >").startswith("NOGROUP")
    assert ids(read(g, consumer="")) == "3 4 5"
    read(g, consumer="b")
    g("XCLAIM s g c 0 99")
    g(f"XAUTOCLAIM s g d {DAY} 0")
    assert list(consumers(g)) == ["", "b", "c", "d"]


def test_xclaim_and_its_options(g):
    read(g)
    assert ids(g("XCLAIM s g b -5 2 1 2")) == "2 1 2"
    age(g, 3)
    assert g(f"XCLAIM s g b {DAY} 3 4 JUSTID") == ["3-0"]
    assert idle(g, 3) < DAY
    g("XCLAIM s g b 0 4 RETRYCOUNT 7 TIME 1000")
    assert idle(g, 4) > 365 * DAY
    g(f"XCLAIM s g b 0 5 TIME {2**60}")
    assert 0 <= idle(g, 5) < DAY
    assert rows(g) == "1b2 2b3 3b1 4b7 5b2"


def test_force_makes_a_row(g):
    assert ids(g(f"XCLAIM s g b {DAY} 1 99 FORCE")) == "1"
    g("XCLAIM s g b 0 2 FORCE JUSTID")
    assert rows(g) == "1b2 2b1"
    assert ids(read(g, "COUNT 1")) == "1"
    assert rows(g) == "1a1 2b1"


def test_lastid_only_raises_the_cursor(g):
    assert g("XCLAIM s g a 0 99 LASTID 3") == g("XCLAIM s g a 0 99 LASTID 1") == []
    assert group(g)["last-delivered-id"] == "3-0"
    assert ids(read(g)) == "4 5"


def test_xautoclaim_looks_at_ten_times_its_count(r):
    r.fill(15)
    r("XGROUP CREATE s g 0")
    read(r)
    age(r, 12)
    assert r(f"XAUTOCLAIM s g b {DAY} 0 COUNT 1") == ["11-0", [], []]
    assert r(f"XAUTOCLAIM s g b {DAY} 11 COUNT 1 JUSTID") == ["13-0", ["12-0"], []]
    r("XDEL s 13")
    assert r("XAUTOCLAIM s g b 0 13 COUNT 2 JUSTID") == ["15-0", ["14-0"], ["13-0"]]
    assert r("XAUTOCLAIM s g b 0 15 JUSTID") == ["0-0", ["15-0"], []]


def test_xreadgroup_claim_takes_the_longest_idle_first(g):
    read(g, "COUNT 3")
    age(g, 1, days=2, consumer="b")
    age(g, 3, days=3)
    assert read(g, f"CLAIM {DAY}", id="2") == [["3-0", ["f", "v"]]]
    age(g, 3, days=3)
    reply = read(g, f"COUNT 3 CLAIM {DAY} NOACK")
    summary = [(id, idle // DAY, count) for id, _, idle, count in reply]
    assert summary == [("3-0", 3, 2), ("1-0", 2, 1), ("4-0", 0, 0)]
    assert rows(g) == "1a2 2a1 3a3"


def test_a_nacked_row_waits_for_a_claim(g):
    read(g)
    for mode, id in (("FAIL", 3), ("SILENT", 1), ("FATAL", 2), ("FAIL RETRYCOUNT 9", 4)):
        assert g(f"XNACK s g {mode} IDS 1 {id}") == 1
    assert rows(g) == f"1_0 2_{SATURATED} 3_1 4_9 5a1"
    assert idle(g, 1) == -1
    assert g("XPENDING s g") == [5, "1-0", "5-0", [["a", "1"]]]
    assert read(g, consumer="b") == []
    claimed = read(g, f"COUNT 3 CLAIM {DAY}", "b")
    assert ids(claimed) == "3 1 2"
    assert claimed[0][2] > 365 * DAY
    assert ids(g(f"XCLAIM s g b {DAY} 4")) == "4"
    g("XACK s g 5")
    assert g("XNACK s g FAIL IDS 2 5 99 FORCE") == 1
    assert ids(g(f"XAUTOCLAIM s g b {DAY} 0")[1]) == "5"
    assert rows(g) == f"1b1 2b{SATURATED} 3b2 4b10 5b1"


def test_rows_read_one_by_one_stay_distinct(r):
    """They share records when their IDs are consecutive, up to the last sequence number."""
    entries = [f"1-{seq}" for seq in range(2**64 - 200, 2**64)]
    r.pipeline([["XADD", "s", id, "f", "v"] for id in entries])
    r("XGROUP CREATE s g 0")
    r("XCLAIM s g c 0", entries[90], "FORCE", "JUSTID")
    owners = 40 * "a" + 3 * "b" + 157 * "a"
    r.pipeline([f"XREADGROUP GROUP g {owner} COUNT 1 STREAMS s >".split() for owner in owners])
    assert r("XACK s g", *entries[::3]) == 67
    left = [(id, owners[n], 1) for n, id in enumerate(entries) if n % 3]
    assert [(id, owner, count) for id, owner, _, count in r("XPENDING s g - + 999")] == left


def test_seen_time_and_active_time(g):
    def moves(line):
        """Whether the command moves the seen time, and the active time."""

        def times():
            full = record(record(g("XINFO STREAM s FULL"))["groups"][0])
            consumer = record(full["consumers"][0])
            return consumer["seen-time"], consumer["active-time"]

        before = times()
        time.sleep(0.003)
        g(line)
        return [now > then for now, then in zip(times(), before, strict=True)]

    g("XGROUP CREATECONSUMER s g a")
    assert moves("XREADGROUP GROUP g a COUNT 1 NOACK STREAMS s >") == [True, False]
    assert consumers(g)["a"]["inactive"] == -1
    assert moves("XREADGROUP GROUP g a STREAMS s >") == [True, True]
    assert moves("XREADGROUP GROUP g a STREAMS s >") == [True, False]
    assert moves("XREADGROUP GROUP g a STREAMS s 0") == [True, False]
    assert moves("XCLAIM s g a 0 99") == [True, False]
    assert moves("XCLAIM s g a 0 2") == [True, True]
    assert moves("XACK s g 2") == [False, False]


def test_a_blocked_consumer_grows_idle(g, server):
    read(g)
    server.block("XREADGROUP GROUP g a BLOCK 0 STREAMS s >")
    eventually(lambda: consumers(g)["a"]["idle"] > 150)


def test_unlike_in_redis_lag_is_always_exact(gateway):
    r = gateway.connect()

    def progress():
        return group(r)["entries-read"], group(r)["lag"]

    r.fill(1)
    r("XGROUP CREATE s g $ ENTRIESREAD 0")
    for id in range(2, 7):
        r(f"XADD s {id} f v")
    assert progress() == (1, 5)
    read(r, "COUNT 1")
    r("XDEL s 2 4 6")
    assert progress() == (2, 2)
    r("XCLAIM s g a 0 99 LASTID 3")
    assert progress() == (3, 1)
    read(r)
    assert progress() == (6, 0)


def test_an_append_wakes_every_reader_and_one_member(g, server):
    read(g)
    readers = [server.block("XREAD COUNT 9 BLOCK 0 STREAMS none s $ $") for _ in range(2)]
    members = [server.block(f"XREADGROUP GROUP g {c} COUNT 9 BLOCK 0 STREAMS s >") for c in "cb"]
    g.pipeline([["XADD", "s", id, "f", "v"] for id in (6, 7)])
    assert [ids(client.read()[0][1]) for client in readers + members] == ["6", "6", "6", "7"]


def test_a_group_that_has_run_dry_holds_up_no_other(g, server):
    read(g)
    g("XGROUP CREATE s h $")
    line = "XREADGROUP GROUP {} {} COUNT 1 BLOCK 0 STREAMS s >"
    members = [server.block(line.format(*names)) for names in ("ga", "gb", "gc", "ha")]
    g("XADD s 6 f v")
    assert [ids(members[n].read()[0][1]) for n in (0, 3)] == ["6", "6"]
    g.pipeline([["MULTI"], ["XADD", "s", 7, "f", "v"], ["XADD", "s", 8, "f", "v"], ["EXEC"]])
    assert [ids(members[n].read()[0][1]) for n in (1, 2)] == ["7", "8"]


@pytest.mark.parametrize("line", ["DEL s", "FLUSHALL", "XGROUP DESTROY s g"])
def test_a_blocked_member_hears_that_its_group_is_gone(g, server, line):
    read(g)
    member = server.block("XREADGROUP GROUP g a BLOCK 0 STREAMS s >")
    g(line)
    assert member.read().startswith("NOGROUP")


def test_a_blocked_reader_sleeps_through_del(g, server):
    reader = server.block("XREAD BLOCK 0 STREAMS s $")
    g("DEL s")
    g.fill(6)
    assert ids(reader.read()[0][1]) == "6"


def test_what_does_not_release_a_member(g, server):
    read(g)
    member = server.block("XREADGROUP GROUP g b BLOCK 0 STREAMS s >")
    g.pipeline([["MULTI"], ["XADD", "s", 6, "f", "v"], ["XDEL", "s", 6], ["EXEC"]])
    g("XADD s MAXLEN 0 7 f v")
    g("XADD s 8 f v")
    assert ids(member.read()[0][1]) == "8"

    member = server.block("XREADGROUP GROUP g b BLOCK 0 STREAMS s >")
    for line in ("XGROUP SETID s g 0", "XGROUP DELCONSUMER s g b", "XTRIM s MAXLEN 1"):
        g(line)
    g("XADD s 9 f v")
    assert ids(member.read()[0][1]) == "8 9"
    assert "b" in consumers(g)


def test_nothing_blocks_inside_multi(g):
    commands = [["MULTI"], ["XREAD", "BLOCK", 0, "STREAMS", "s", "$"], ["EXEC"]]
    assert g.pipeline(commands) == ["OK", "QUEUED", [NIL_ARRAY]]


def test_a_claiming_member_wakes_without_an_append(g, server):
    read(g)
    member = server.block(f"XREADGROUP GROUP g b BLOCK 0 CLAIM {DAY} STREAMS s >")
    g("XNACK s g FAIL IDS 1 2")
    assert ids(member.read()[0][1]) == "2"
    g("XACK s g 2 3 4 5")
    g("XCLAIM s g a 0 1")
    [(id, _, idle_for, _)] = read(g, "BLOCK 0 CLAIM 50", "b")
    assert id == "1-0" and idle_for >= 50
