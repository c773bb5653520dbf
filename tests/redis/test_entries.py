"""Redis's edge behaviours in IDs, ranges, trimming, deletion and idempotent appends."""

import pytest
from resp import NIL_ARRAY, Error, ids, record

MAX = 2**64 - 1
FUTURE = 9_000_000_000_000
TOO_SMALL = "ERR The ID specified in XADD is equal or smaller than the target stream top item"
BAD_ID = "ERR Invalid stream ID specified as stream command argument"


def live(r):
    return ids(r("XRANGE s - +"))


def stream_info(r):
    return record(r("XINFO STREAM s"))


def test_an_id_must_pass_every_earlier_one(r):
    assert r("XADD s 0-0 f v") == "ERR The ID specified in XADD must be greater than 0-0"
    assert r("EXISTS s") == 0
    assert r("XADD s 0-* f v") == "0-1"
    assert r("XADD s 5 f v") == "5-0"
    assert r("XDEL s 5") == 1
    assert r("XADD s 5 f v") == TOO_SMALL
    assert [r("XADD s", id, "f", "v") for id in ("+8", "009-01", " 10")] == ["8-0", "9-1", "10-0"]
    assert r(f"XADD s {MAX + 1} f v") == BAD_ID


def test_generated_ids_go_on_from_a_top_in_the_future(r):
    r(f"XADD s {FUTURE}-{MAX - 1} f v")
    assert r("XADD s * f v") == f"{FUTURE}-{MAX}"
    assert r(f"XADD s {FUTURE}-* f v") == TOO_SMALL
    assert r("XADD s * f v") == f"{FUTURE + 1}-0"
    assert r(f"XADD s {MAX}-{MAX} f v") == f"{MAX}-{MAX}"
    for id in ("*", "7", f"{MAX}-*"):
        assert "exhausted the last possible ID" in r(f"XADD s {id} f v")


def test_fields_are_a_list_and_an_emptied_stream_stays(r):
    fields = ["a", "1", "a", "2", "", "", "\0\xff", "\r\n"]
    r("XADD s 1", *fields)
    assert r("XRANGE s - +") == [["1-0", fields]]
    r("XGROUP CREATE s g 0")
    assert r("XTRIM s MAXLEN 0") == 1
    info = stream_info(r)
    assert (info["last-generated-id"], info["entries-added"], info["groups"]) == ("1-0", 1, 1)
    assert (info["length"], info["first-entry"]) == (0, None)


def test_a_missing_sequence_is_filled_before_exclusion(r):
    for id in ("1-0", "1-1", "2-0", "2-1", "3-0"):
        r(f"XADD s {id} f v")
    r("XGROUP CREATE s g 0")
    r("XREADGROUP GROUP g a STREAMS s >")
    assert ids(r("XRANGE s (1 (2")) == ids(r("XPENDING s g (1 (2 10")) == "1-1 2 2-1"
    assert ids(r("XREVRANGE s (2 (1")) == "2-1 2 1-1"
    assert r("XRANGE s (- +") == r("XRANGE s - (+") == BAD_ID
    assert r("XRANGE s - (0-0") == "ERR invalid end ID for the interval"
    assert r(f"XRANGE s ({MAX}-{MAX} +") == "ERR invalid start ID for the interval"


def test_count_zero_means_four_things(r):
    assert r("XRANGE s - + COUNT 0") == []
    r.fill(3)
    assert r("XRANGE s - + COUNT 0") == r("XRANGE s - + COUNT -1") == NIL_ARRAY
    assert ids(r("XREAD COUNT 0 STREAMS s 0")[0][1]) == "1 2 3"
    r("XGROUP CREATE s g 0")
    r("XREADGROUP GROUP g a STREAMS s >")
    assert r("XPENDING s g - + 0") == []
    assert r("XAUTOCLAIM s g a 0 0 COUNT 0") == "ERR COUNT must be > 0"


def test_xread_goes_key_by_key(r):
    r.fill(3)
    r.fill(3, "t")
    reply = r("XREAD COUNT 2 STREAMS s none t 0 0 0")
    assert [(key, ids(entries)) for key, entries in reply] == [("s", "1 2"), ("t", "1 2")]
    assert r("XREAD STREAMS s t 3 $") == NIL_ARRAY
    r("XDEL s 3")
    assert ids(r("XREAD COUNT 5 STREAMS s +")[0][1]) == "2"
    assert r("XREAD STREAMS s -") == r("XREAD STREAMS s (1") == BAD_ID
    r("XGROUP CREATE s g 0")
    for id in "$+":
        assert f"The {id} ID is meaningless" in r(f"XREADGROUP GROUP g a STREAMS s {id}")


def test_long_ranges_come_whole(r):
    r.fill(5000)
    r("XGROUP CREATE s g 0")
    everything = " ".join(map(str, range(1, 5001)))
    assert live(r) == ids(r("XREVRANGE s + -")[::-1]) == everything
    for id in (">", "0"):
        assert ids(r(f"XREADGROUP GROUP g a STREAMS s {id}")[0][1]) == everything
    assert len(r("XREAD COUNT 129 STREAMS s 0")[0][1]) == 129
    assert len(r("XRANGE s 1 128")) == len(r("XREVRANGE s 128 1")) == 128


def test_ids_are_checked_first_and_counted_once(r):
    r.fill(2)
    r("XGROUP CREATE s g 0")
    r("XREADGROUP GROUP g a STREAMS s >")
    assert r("XDEL s 1 x") == r("XACK s g 1 x") == BAD_ID
    assert r("XDEL s 1 1") == r("XACK s g 1 1") == 1


def test_each_command_has_its_answer_for_a_missing_key(r):
    assert r("XDEL s 1") == r("XTRIM s MAXLEN 0") == r("XACK s g 1") == r("XLEN s") == 0
    assert r("XDELEX s IDS 2 1 2") == r("XACKDEL s g IDS 2 1 2") == [-1, -1]
    for line in (
        "XPENDING s g",
        "XCLAIM s g a 0 1",
        "XREADGROUP GROUP g a STREAMS s >",
        "XNACK s g FAIL IDS 1 1",
    ):
        assert r(line).startswith("NOGROUP No such key 's' or consumer group 'g'")
    assert r("XINFO STREAM s") == r("XSETID s 1") == "ERR no such key"
    assert r("XGROUP CREATE s g 0").startswith("ERR The XGROUP subcommand requires the key")
    assert r("EXISTS s") == 0


def test_xsetid_raises_the_top_and_sets_the_counters(r):
    r.fill(3)
    assert "smaller than the target stream top item" in r("XSETID s 2")
    assert r("XSETID s 9 ENTRIESADDED 20 MAXDELETEDID 7") == "OK"
    assert r("XADD s 9-* f v") == "9-1"
    info = stream_info(r)
    assert (info["entries-added"], info["max-deleted-entry-id"]) == (21, "7-0")


def test_unlike_in_redis_the_top_never_falls(gateway):
    r = gateway.connect()
    r.fill(3)
    r("XTRIM s MAXLEN 0")
    assert "smaller than the target stream top item" in r("XSETID s 1")
    assert r("XADD s 2 f v") == TOO_SMALL


def test_approximate_trims_go_in_steps(r):
    r.fill(250)
    assert r("XTRIM s MAXLEN ~ 200") == r("XTRIM s MAXLEN ~ 0 LIMIT 99") == 0
    assert r("XTRIM s MAXLEN ~ 140") == 100
    assert "LIMIT cannot be used without the special ~" in r("XTRIM s MAXLEN 0 LIMIT 5")
    assert r("XADD s MAXLEN 0 251 f v") == "251-0"
    assert r("XLEN s") == 0
    r.fill(21_000, "t")
    assert r("XTRIM t MAXLEN ~ 0") == 10_000
    assert r("XTRIM t MINID ~ 30000 LIMIT 0") == 11_000


def test_an_approximate_xadd_counts_the_appends_of_other_processes(gateway, ctl):
    r = gateway.connect()
    capped = ["XADD", "s", "MAXLEN", "~", 10, "*", "f", "v"]
    r(f"XADD s {FUTURE} f v")
    lengths = r.pipeline(250 * [capped, ["XLEN", "s"]])[1::2]
    assert lengths == [*range(2, 110), *range(10, 110), *range(10, 52)]
    ctl("produce", "s", stdin=500 * "native\n")
    assert r.pipeline([capped, ["XLEN", "s"]])[1] == 52


def test_only_deleting_raises_max_deleted_entry_id(r):
    r.fill(6)
    r("XGROUP CREATE s g 0")
    r("XREADGROUP GROUP g a COUNT 3 STREAMS s >")
    r("XACK s g 3")
    assert r("XTRIM s MAXLEN 5") == r("XTRIM s MAXLEN 0 ACKED") == 1
    assert stream_info(r)["max-deleted-entry-id"] == "0-0"
    r("XDEL s 4")
    assert stream_info(r)["max-deleted-entry-id"] == "4-0"
    r("XDELEX s IDS 1 5")
    assert stream_info(r)["max-deleted-entry-id"] == "5-0"


def test_an_overtaken_group_goes_on_at_the_first_survivor(r):
    r.fill(6)
    r("XGROUP CREATE s g 0")
    r("XREADGROUP GROUP g a COUNT 1 STREAMS s >")
    r("XTRIM s MAXLEN 2")
    assert ids(r("XREADGROUP GROUP g a COUNT 1 STREAMS s >")[0][1]) == "5"
    assert record(r("XINFO GROUPS s")[0])["entries-read"] == 5


def test_acked_trims_step_over_what_is_held(r):
    r.fill(6)
    r("XGROUP CREATE s g 0")
    r("XREADGROUP GROUP g a COUNT 4 STREAMS s >")
    r("XACK s g 2 4")
    assert r("XADD s ACKED MAXLEN 0 7 f v") == "7-0"
    assert live(r) == "1 3 5 6 7"
    r("XGROUP DESTROY s g")
    assert r("XTRIM s MAXLEN 3 ACKED") == 2
    r("XGROUP CREATE s late $")
    assert r("XTRIM s MAXLEN 0 ACKED") == 3


def test_reference_policies_in_xdelex_and_xtrim(r):
    r.fill(4)
    r("XGROUP CREATE s g 0")
    r("XREADGROUP GROUP g a STREAMS s >")
    assert r("XDELEX s ACKED IDS 2 99 1") == [2, 2]
    r("XDEL s 1 2")
    assert r("XDELEX s DELREF IDS 1 1") == [-1]
    assert r("XTRIM s MAXLEN 1 DELREF") == 1
    assert ids(r("XPENDING s g - + 10")) == "2 4"


def test_xackdel_acts_only_on_pending_ids(r):
    r.fill(3)
    for group in "gh":
        r(f"XGROUP CREATE s {group} 0")
        r(f"XREADGROUP GROUP {group} a COUNT 2 STREAMS s >")
    assert r("XACKDEL s g ACKED IDS 3 1 1 3") == [2, -1, -1]
    r("XDEL s 2")
    assert r("XACKDEL s g IDS 1 2") == r("XACKDEL s h ACKED IDS 1 1") == [1]
    assert live(r) == "3"


def test_idempotent_appends(r):
    assert "only with auto-generated IDs" in r("XADD s IDMP p i 1 f v")
    first = r("XADD s IDMP p i * f v")
    assert r("XADD s IDMP p i MAXLEN 0 * other payload") == first
    assert r("XTRIM s MAXLEN 0") == 1
    assert r("XADD s IDMP p i * f v") == first != r("XADD s IDMP q i * f v")
    derived = r("XADD s IDMPAUTO p * a 1 b 2")
    assert r("XADD s IDMPAUTO p * b 2 a 1") == derived != r("XADD s IDMPAUTO p * a 2 b 1")

    assert r("XCFGSET s IDMP-MAXSIZE 100") == "OK"
    assert r("XADD s IDMP p i * f v") == first
    assert r("XCFGSET s IDMP-MAXSIZE 2") == "OK"
    again = [r(f"XADD s IDMP p {iid} * f v") for iid in "ijk"]
    assert again[0] != first
    assert r("XADD s IDMP p j * f v") == again[1]
    assert r("XADD s IDMP p i * f v") not in again

    assert r("XIDMPRECORD s z i", derived) == "OK"
    assert r("XADD s IDMP z i * f v") == derived
    assert r("XIDMPRECORD s z j 1") == "ERR No such message in stream"


def test_the_two_protocols(r):
    r.fill(1)
    for group in ("b", "a", "B"):
        r(f"XGROUP CREATE s {group} 0")
    assert r("XADD none NOMKSTREAM * f v") is None
    assert r("XREAD BLOCK 1 STREAMS s $") == NIL_ARRAY
    assert r("HELLO 3")["proto"] == 3
    assert r("XREAD STREAMS s 0") == {"s": [["1-0", ["f", "v"]]]}
    assert r("XREAD STREAMS s $") is None
    assert [group["name"] for group in r("XINFO GROUPS s")] == ["B", "a", "b"]
    assert (len(r("XINFO STREAM s")), len(r("XINFO STREAM s FULL"))) == (16, 15)


@pytest.mark.parametrize("command", ["XGROUP", "XINFO"])
def test_help_lists_the_subcommands(gateway, command):
    r = gateway.connect()
    lines = r(f"{command} HELP")
    assert f"{command} HELP" in lines and len(lines) > 3
    assert isinstance(r(f"{command} HELP me"), Error)
