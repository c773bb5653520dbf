"""Export, and the import of what it writes."""

import base64
import itertools
import json
import random
import signal
import socket

import pytest
from driver import eventually
from samples import jsonl, numbered


def encoded(data):
    return {"base64": base64.b64encode(data).decode()}


def decoded(value):
    return value.encode() if isinstance(value, str) else base64.b64decode(value["base64"])


def test_the_format(ctl):
    ctl("XADD", "s", "1-1", "z", "1", "a", 'say "hi"\\\n', "", "")
    ctl("XADD", "s", "1-2", "tag", "x", "tag", "y")
    ctl("XADD", "s", "2-0", "data", b"\xff\xfe")
    ctl("XADD", "s", "3-0", b"\xc0", "名前 🙂")
    ctl("XADD", "s", "4-0", "shown", "\x1b[2J\x7f\x9b\u202e")
    assert ctl("export", "s").splitlines() == [
        r'{"id":"1-1","fields":{"z":"1","a":"say \"hi\"\\\n","":""}}',
        '{"id":"1-2","fields":[["tag","x"],["tag","y"]]}',
        '{"id":"2-0","fields":{"data":{"base64":"//4="}}}',
        '{"id":"3-0","fields":[[{"base64":"wA=="},"名前 🙂"]]}',
        r'{"id":"4-0","fields":{"shown":"\u001b[2J\u007f\u009b\u202e"}}',
    ]


def test_any_bytes_survive_a_round_trip(ctl):
    chance = random.Random(7)
    pieces = [b"a", b"b", b"\0", b'"', b"\\", b"\n", b"\xed\xa0\x80", b"\xf4\x90", "é🙂".encode()]

    def some_bytes():
        if chance.random() < 0.2:
            return chance.randbytes(chance.randrange(400))
        return b"".join(chance.choices(pieces, k=chance.randrange(4)))

    entries = [
        [(some_bytes(), some_bytes()) for _ in range(chance.choice([1, 2, 3, 40]))]
        for _ in range(500)
    ]
    entries.append([(b"large", chance.randbytes(2 << 20)), (b"text", b"\x01" * (1 << 18))])
    lines = [
        {"id": f"{n}-{2**64 - n}", "fields": [[encoded(k), encoded(v)] for k, v in fields]}
        for n, fields in enumerate(entries, 1)
    ]
    ctl("import", "s", stdin=jsonl(lines))
    first = ctl("export", "s")
    got = [json.loads(line) for line in first.split("\n")[:-1]]
    assert [line["id"] for line in got] == [line["id"] for line in lines]
    for line, fields in zip(got, entries, strict=True):
        pairs = line["fields"].items() if isinstance(line["fields"], dict) else line["fields"]
        assert [(decoded(name), decoded(value)) for name, value in pairs] == fields
    ctl("import", "copy", stdin=first)
    assert ctl("export", "copy") == first


def test_each_special_byte_is_found_at_each_place(ctl):
    bytes_and_places = itertools.product(range(256), range(17))
    values = [
        place * b"a" + bytes([byte]) + (16 - place) * b"~" for byte, place in bytes_and_places
    ]
    lines = [{"id": f"{n}-0", "fields": {"v": encoded(v)}} for n, v in enumerate(values, 1)]
    ctl("import", "s", stdin=jsonl(lines))
    assert ctl("export", "s").replace("\n", "").isprintable()
    assert [decoded(fields["v"]) for fields in ctl.fields()] == values


def test_a_backlog_on_disk_and_a_part_of_it(ctl):
    ctl("import", "s", "--memory", "1M", "--timeout", "forever", stdin=numbered(1, 100_000))
    ctl.reboot()
    assert ctl("export", "s") == numbered(1, 100_000)
    assert ctl("export", "s", "--from", "500-0", "--to", "3000-0") == numbered(500, 3000)


def test_the_json_of_tail_imports(ctl):
    ctl("import", "s", stdin=numbered(1, 3))
    ctl("import", "copy", stdin=ctl("tail", "s", "--from", "0", "--json"))
    assert ctl("export", "copy") == numbered(1, 3)


def test_a_file_is_private_and_is_not_replaced_unasked(ctl, tmp_path):
    ctl("import", "s", stdin=numbered(1, 3))
    out = tmp_path / "out.jsonl"
    assert ctl.json("export", "s", out)["entries"] == 3
    assert out.stat().st_mode & 0o777 == 0o600
    ctl("import", "s", stdin=numbered(4, 4))
    assert "--force" in ctl.error("export", "s", out)
    assert "missing" in ctl.error("export", "missing", out, "--force")
    assert out.read_text() == numbered(1, 3)
    ctl("export", "s", out, "--force")
    assert out.read_text() == numbered(1, 4)
    assert not list(tmp_path.glob("*.part"))


def test_files_that_cannot_be_used(ctl):
    assert "No such file" in ctl.error("import", "s", "absent.jsonl")
    assert "Is a directory" in ctl.error("import", "s", ".")
    assert ctl("EXISTS", "s") == "0\n"
    ctl("import", "s", stdin=numbered(1, 3))
    assert "No space left" in ctl.error("export", "s", "/dev/full")
    assert "No such file" in ctl.error("export", "s", "absent/out.jsonl")


def test_a_stalled_export_holds_nothing_back_and_owns_up_to_a_gap(ctl):
    ctl("create", "s", "--storage", "memory", "--retain", "latest", "--memory", "1M")
    ctl("import", "s", stdin=numbered(1, 15_000))
    ours, theirs = socket.socketpair()
    with ours, theirs:
        # Its first write is larger than this, so it stands still until that is read.
        theirs.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
        export = ctl.start("export", "s", stdout=theirs, text=True)
        theirs.close()
        ours.recv(1, socket.MSG_PEEK)
        ctl("import", "s", stdin=numbered(15_001, 100_000))
        lines = list(ours.makefile())
    assert export.wait() == 0
    assert "before the export reached them" in export.stderr.read()
    start = int(json.loads(lines[0])["fields"]["n"])
    assert "".join(lines) == numbered(start, start + len(lines) - 1)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"id":"x","fields":{"a":"1"}}', "`x` is not an ID"),
        ('{"id":"2-0","fields":{"a":"1"}}', "not above 2-0"),
        ('{"id":"3-0","fields":{}}', "one field or more"),
        ('{"id":"3-0","fields":null}', "one field or more"),
        ('{"fields":{"a":"1"}}', "began as an export"),
        ('{"a":"1"}', "began as an export"),
        ('{"id":"3-0","fields":[["a"]]}', "[name, value]"),
        ('{"id":"3-0","fields":[["a","b","c"]]}', "[name, value]"),
        ('{"id":"3-0","fields":{"a":{"base64":"@@@@"}}}', "not base64"),
        ('{"id":"3-0","fields":{"a":{"base64":"abc"}}}', "not base64"),
        ('{"id":"3-0","fields":{"a":{"hex":"00"}}}', "base64"),
        ('{"id":"3-0","fields":{"a":"1"}', "JSON"),
        ('{"end":{"entries":2}}', "no header"),
    ],
)
def test_a_bad_line_is_named_and_the_import_resumes(ctl, line, cause):
    error = ctl.error("import", "s", stdin=numbered(1, 2) + line + "\n" + numbered(4, 5))
    assert "line 3:" in error and cause in error and "--resume" in error
    assert ctl("export", "s") == numbered(1, 2)
    done = ctl.json("import", "s", "--resume", stdin=numbered(1, 5))
    assert (done["skipped"], done["entries"]) == (2, 3)
    assert ctl("export", "s") == numbered(1, 5)


@pytest.mark.parametrize("end", [signal.SIGKILL, signal.SIGINT])
def test_an_import_that_was_ended_resumes(ctl, end):
    first = ctl.start("import", "s", text=True)
    first.stdin.write(numbered(1, 5000) + '{"id":"5001-0","fie')
    first.stdin.flush()
    eventually(lambda: ctl.length() == 5000)
    first.send_signal(end)
    assert first.wait() != 0
    assert "--resume" in ctl.error("import", "s", stdin=numbered(1, 9000))
    ctl("XTRIM", "s", "MAXLEN", "4000")
    ctl("XDEL", "s", "2000-0")
    ctl("import", "s", "--resume", stdin=numbered(1, 9000))
    assert ctl("export", "s") == numbered(1001, 1999) + numbered(2001, 9000)


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ('{"id":"1-0","fields":{"n":"other"}}\n', "other fields under ID 1-0"),
        (numbered(9, 9), "never had ID 1-0"),
        (numbered(1, 1) + numbered(3, 3), "never had ID 2-0"),
    ],
)
def test_resuming_into_another_stream_is_refused(ctl, other, cause):
    ctl("import", "s", stdin=other)
    assert cause in ctl.error("import", "s", "--resume", stdin=numbered(1, 10))
    assert ctl("export", "s") == other


def test_an_export_past_the_limit_on_file_sizes_fails_and_leaves_nothing(ctl):
    ctl("produce", "s", stdin=ctl.numbers(10_000))
    output = ctl.shell("ulimit -f 8; shmctl export s out.jsonl || echo status $?")
    assert output.endswith("File too large\nstatus 1\n")
    assert list(ctl.folder.glob("out.jsonl*")) == []
