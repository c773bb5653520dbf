"""tail."""

import json
import signal
import subprocess
import time

import pytest
from driver import PATIENCE, eventually

NOON = 1772366400000  # 2026-03-01T12:00:00Z


def test_the_last_ten_by_default(ctl):
    ctl("produce", "s", stdin=ctl.numbers(3000))
    assert ctl("tail", "s") == ctl.numbers(10, first=2990)
    assert ctl("tail", "s", "-n", 2500) == ctl.numbers(2500, first=500)
    assert ctl("tail", "s", "-n", 9999, "--count", 3) == ctl.numbers(3)
    assert ctl("tail", "s", "-n", 0) == ""


@pytest.mark.parametrize(
    ("options", "lines"),
    [
        (["--from", "0"], "abcd"),
        (["--from", f"{NOON}-1"], "cd"),
        (["--from", NOON, "--to", NOON], "bc"),
        (["--to", f"{NOON}-0", "-n", 1], "b"),
        (["--from", "2026-03-01T12:00:00Z"], "bcd"),
        (["--from", "2026-03-01T13:00:00.001+01:00"], "d"),
        (["--from", "2026-03-01T13:00:00,001000000+01:00"], "d"),
        (["--from", "-", "--to", "+"], "abcd"),
        (["--from", "2026-03-01 21:00"], "bcd"),
        (["--from", "2026-03-02"], ""),
        (["--from", "end"], ""),
    ],
)
def test_from_and_to(ctl, options, lines):
    ids = [f"{NOON - 1}-0", f"{NOON}-0", f"{NOON}-1", f"{NOON + 1}-0"]
    ctl(stdin="".join(f"XADD s {i} data {line}\n" for i, line in zip(ids, "abcd", strict=True)))
    assert ctl("tail", "s", *options, env={**ctl.env, "TZ": "JST-9"}).split() == list(lines)


def test_from_a_time_ago(ctl):
    now = int(time.time() * 1000)
    ctl(stdin=f"XADD s {now - 7_200_000} data old\nXADD s {now - 60_000} data new\n")
    assert ctl("tail", "s", "--from", "1h") == "new\n"


def test_an_entry_with_fields_is_json_in_a_pipe(ctl):
    ctl("XADD", "s", "1-1", "type", "created", "id", "7")
    assert json.loads(ctl("tail", "s")) == {"id": "1-1", "fields": {"type": "created", "id": "7"}}


def test_a_terminal_gets_ids_and_no_control_characters(ctl):
    ctl("XADD", "s", "1-1", "data", b"\x1b[2J\xff\xc2\x9b\\ " + "订\u202e".encode())
    ctl("XADD", "s", "1-2", "a b", 'say "hi"\n', "n", "1")
    assert ctl.terminal("tail", "s").finish().splitlines() == [
        r"1-1  \x1b[2J\xff\xc2\x9b\\ 订\xe2\x80\xae",
        r'1-2  "a b"="say \"hi\"\n" n=1',
    ]


def test_a_lone_line_passes_at_once(ctl):
    ctl("create", "s")
    follower = ctl.start("tail", "s", "--from", 0, "--follow")
    consumer = ctl.start("consume", "s", "-g", "g")
    producer = ctl.start("produce", "s")
    for line in ("one\n", "two\n"):
        producer.stdin.write(line.encode())
        assert ctl.line_from(follower.stdout) == line
        assert ctl.line_from(consumer.stdout) == line
    assert ctl.finish(follower, signal.SIGINT) == (b"", "")
    assert ctl.finish(consumer, signal.SIGTERM) == (b"", "")
    assert ctl.group("s", "g")["pending"] == 0


def test_following_ends_quietly_when_the_pipe_closes(ctl):
    ctl("produce", "s", stdin="a\n")
    assert ctl.shell("set -o pipefail; shmctl tail s --follow | head -1") == "a\n"


def test_following_a_removed_stream_fails(ctl):
    ctl("produce", "s", stdin="a\n")
    follower = ctl.start("tail", "s", "--follow")
    ctl.line_from(follower.stdout)
    ctl("rm", "s", "--force")
    assert "removed" in ctl.finish(follower, status=1)[1]


def test_an_overtaken_follower_says_exactly_what_it_missed(ctl):
    ctl("produce", "s", "--storage", "memory", stdin="first\n")
    follower = ctl.start("tail", "s", "--follow", "--count", 6)
    ctl.line_from(follower.stdout)
    ctl.freeze(follower)
    ctl("produce", "s", stdin=ctl.numbers(100))
    ctl("XTRIM", "s", "MAXLEN", 5)
    follower.send_signal(signal.SIGCONT)
    output, message = ctl.finish(follower)
    assert output.decode() == ctl.numbers(5, first=95)
    assert "missed 95 entries" in message


def test_a_blocked_tail_pins_nothing_and_still_stops(ctl):
    ctl("produce", "s", stdin=ctl.numbers(500_000))
    blocked = ctl.start("tail", "s", "--from", 0)
    ctl.line_from(blocked.stdout)
    eventually(lambda: [p["pins"] for p in ctl.json("info", "s")["processes"]] == [0])
    assert ctl.finish(blocked, signal.SIGTERM)[1] == ""


def test_a_stop_just_before_a_write_that_blocks_is_not_lost(ctl):
    shim = ctl.folder / "shim.so"
    source = ctl.root / "tests/shmctl/stop_before_write.c"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", shim, source], check=True)
    ctl("produce", "s", stdin="x" * 2_000_000)
    blocked = ctl.start("tail", "s", env=ctl.env | {"LD_PRELOAD": str(shim)})
    assert blocked.wait(PATIENCE) == 0


def test_a_missing_stream_is_not_created(ctl):
    ctl("create", "orders")
    assert "did you mean 'orders'?" in ctl.error("tail", "oders")
    assert ctl("ls", "--names") == "orders\n"
