"""export --groups, and the restore."""

import itertools
import json

import pytest
from driver import eventually
from samples import numbered


def backup(ctl, stream):
    """A backup's lines, without the stream's name."""
    return ctl("export", stream, "--groups").replace(f'"stream":"{stream}"', "", 1)


def sections(text, name):
    return [json.loads(line)[name] for line in text.splitlines() if line.startswith(f'{{"{name}"')]


def values_of(name, reply):
    return [value for word, value in itertools.pairwise(reply.split()) if word == name]


def lags(ctl, stream):
    return values_of("lag", ctl("XINFO", "GROUPS", stream))


@pytest.fixture
def saved(ctl):
    """The backup of a stream that has some of everything."""
    ctl("create", "s", "--memory", "2M", "--max-len", 500, "--dedup-keys", 7)
    ctl("import", "s", stdin=numbered(1, 20))
    script = r"""
        XGROUP CREATE s billing 0
        XREADGROUP GROUP billing ann COUNT 6 STREAMS s >
        XREADGROUP GROUP billing "\xff\n" COUNT 2 STREAMS s >
        XREADGROUP GROUP billing "" COUNT 1 STREAMS s >
        XGROUP CREATECONSUMER s billing idle
        XACK s billing 3-0
        XCLAIM s billing bob 0 4-0 RETRYCOUNT 5 TIME 1000
        XNACK s billing FAIL IDS 1 5-0
        XGROUP CREATE s rewound 0
        XREADGROUP GROUP rewound ann COUNT 12 STREAMS s >
        XGROUP SETID s rewound 10-0
        XGROUP CREATE s unread 0
        XGROUP CREATE s ahead 99-0
        XTRIM s MINID 2-0
        XDEL s 6-0 20-0
        XSETID s 30-0
    """
    ctl(stdin=script)
    ctl("config", "s", "--group", "billing", "--max-deliveries", 3, "--redeliver-after", "90s")
    return ctl("export", "s", "--groups")


def test_a_backup_restores_whole(ctl, saved):
    done = ctl.json("import", "copy", stdin=saved)
    assert (done["entries"], done["groups"], done["pending"]) == (17, 4, 20)
    ctl.reboot()
    assert backup(ctl, "copy") == backup(ctl, "s")
    assert lags(ctl, "copy") == lags(ctl, "s") == ["0", "10", "9", "17"]
    assert ctl("XPENDING", "copy", "billing") == ctl("XPENDING", "s", "billing")
    for read in (["ann", "STREAMS", "{}", "0"], ["new", "STREAMS", "{}", ">"]):
        ours, theirs = (
            ctl("XREADGROUP", "GROUP", "billing", *(word.format(name) for word in read))
            for name in ("copy", "s")
        )
        assert ours.split()[1:] == theirs.split()[1:] != []


def test_what_a_backup_holds(ctl, saved):
    [header] = sections(saved, "shmstream_backup")
    assert (header["memory"], header["max_len"], header["dedup_keys"]) == (2 << 20, 500, 7)
    assert ctl.json("config", "s").items() <= header.items()
    assert sections(saved, "counters") == [
        {"top_id": "30-0", "entries_added": 20, "max_deleted_id": "20-0"}
    ]
    assert {
        "name": "billing",
        "last_delivered_id": "9-0",
        "redeliver_after_ms": 90_000,
        "max_deliveries": 3,
    } in sections(saved, "group")
    assert {"group": "billing", "name": "idle"} in sections(saved, "consumer")
    rows = {row["id"]: row for row in sections(saved, "pending") if row["group"] == "billing"}
    assert list(rows) == [f"{n}-0" for n in (1, 2, 4, 5, 6, 7, 8, 9)]
    assert [rows["4-0"][key] for key in ("consumer", "deliveries", "delivered_ms")] == [
        "bob",
        5,
        1000,
    ]
    assert "consumer" not in rows["5-0"]
    assert rows["7-0"]["consumer"] == {"base64": "/wo="}
    assert rows["9-0"]["consumer"] == ""


def test_a_restore_resumes_from_any_line(ctl, saved):
    lines = saved.splitlines(keepends=True)
    for cut in range(1, len(lines), 3):
        error = ctl.error("import", "copy", "--resume", stdin="".join(lines[:cut]))
        assert "cut short" in error
    ctl("import", "copy", "--resume", stdin=saved)
    assert backup(ctl, "copy") == backup(ctl, "s")


def test_a_stream_in_use_is_not_overwritten(ctl, saved):
    ctl("import", "copy", stdin=saved)
    ctl("XACK", "copy", "billing", "2-0")
    ctl("XADD", "copy", "31-0", "after", "restore")
    before = backup(ctl, "copy")
    assert "not new" in ctl.error("import", "copy", stdin=saved)
    ctl("import", "copy", "--resume", stdin=saved)
    assert backup(ctl, "copy") == before


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (numbered(9, 9), "", "lines were lost or added"),
        ('"format":1', '"format":2', "format 2"),
        ('"deliveries":5', '"deliveries":-5', "`deliveries` cannot be `-5`"),
        ('"retain":"all",', "", "lacks `retain`"),
        ('{"group":{"name":"billing"', '{"group":{"name":"other"', "names billing"),
    ],
)
def test_a_damaged_backup_is_an_error(ctl, saved, old, new, cause):
    assert cause in ctl.error("import", "copy", stdin=saved.replace(old, new))


def test_named_settings_override_the_backup(ctl, saved):
    ctl("import", "copy", "--storage", "memory", "--memory", "1M", stdin=saved)
    [header] = sections(ctl("export", "copy", "--groups"), "shmstream_backup")
    assert (header["storage"], header["memory"], header["max_len"]) == ("memory", 1 << 20, 500)


def test_an_empty_stream(ctl):
    ctl("XGROUP", "CREATE", "s", "g", "$", "MKSTREAM")
    ctl("import", "copy", stdin=ctl("export", "s", "--groups"))
    assert backup(ctl, "copy") == backup(ctl, "s")
    ctl("import", "bare", stdin=ctl("export", "s"))
    assert ctl("EXISTS", "bare") == "1\n"


def test_many_pending_rows_in_a_consumed_stream(ctl):
    ctl("import", "s", "--retain", "consumed", "--memory", "16M", stdin=numbered(1, 30_000))
    ctl("XGROUP", "CREATE", "s", "slow", "0")
    ctl("XREADGROUP", "GROUP", "slow", "c", "COUNT", 10_000, "STREAMS", "s", ">")
    ctl("XGROUP", "CREATE", "s", "done", "$")
    assert ctl.json("import", "copy", stdin=ctl("export", "s", "--groups"))["pending"] == 10_000
    assert backup(ctl, "copy") == backup(ctl, "s")


def test_a_backup_of_a_live_stream_owes_every_entry_not_yet_handled(ctl, tmp_path):
    ctl("create", "s", "--retain", "consumed")
    with open(tmp_path / "handled", "w") as handled:
        ctl.start("consume", "s", "--group", "g", "--batch", 7, stdout=handled)
    producer = ctl.start("produce", "s", text=True)
    eventually(lambda: "g" in ctl("XINFO", "GROUPS", "s").split())
    for turn in range(3):
        producer.stdin.writelines(f"{n}\n" for n in range(turn * 50_000, (turn + 1) * 50_000))
        producer.stdin.flush()
        saved = ctl("export", "s", "--groups")
        # A consumer prints before it acks, so this covers all that the backup has as acked.
        done = (tmp_path / "handled").read_text().count("\n")
        ctl("import", f"copy{turn}", stdin=saved)
        owed = values_of("data", ctl("XAUTOCLAIM", f"copy{turn}", "g", "new", 0, 0))
        owed += values_of(
            "data", ctl("XREADGROUP", "GROUP", "g", "new", "STREAMS", f"copy{turn}", ">")
        )
        total = sections(saved, "counters")[0]["entries_added"]
        assert len(set(owed)) == len(owed)
        assert set(map(int, owed)) >= set(range(done, total))
