"""create and produce."""

import os
import random
import signal
import subprocess

import pytest
from driver import eventually

SMALL = ["--storage", "memory", "--memory", "1M"]


def test_create_stores_its_settings(ctl):
    settings = "--retain latest --memory 1.5GiB --max-len 7 --max-age 1h30m --max-bytes 64k"
    ctl("create", "s", "--storage", "memory", "--mode", "0640", *settings.split())
    info = ctl.json("info", "s")
    assert (info["storage"], info["retain"], info["memory"]) == ("memory", "latest", 3 << 29)
    limits = info["limits"]
    assert (limits["max_len"], limits["max_age_ms"], limits["max_bytes"]) == (7, 5_400_000, 65536)
    assert ctl.region("s").stat().st_mode & 0o777 == 0o640


def test_create_refuses_a_stream_that_exists_or_disagrees(ctl):
    assert ctl.json("create", "s")["storage"] == "durable"
    assert "exists" in ctl.error("create", "s")
    ctl("create", "s", "--if-missing", "--retain", "all")
    message = ctl.error("produce", "s", "--retain", "latest", stdin="lost?\n")
    assert "all" in message and "latest" in message
    assert ctl.json("info", "s")["length"] == 0


@pytest.mark.parametrize("name", ["orders:eu", "a/b", "../x", "订单", "[a,b]", "-x", "a b", "ls"])
def test_any_key_is_a_name(ctl, name):
    ctl("produce", "--", name, stdin="one\n")
    assert ctl("tail", "--", name) == "one\n"
    assert ctl.json("ls", "--names") == [name]
    ctl("rm", "--force", "--", name)
    assert ctl.json("ls") == []


def test_tail_gives_the_input_back_even_after_a_reboot(ctl):
    noise = random.Random(1).randbytes(300_000)
    text = b"first\n\n\r\n" + noise + b"\n" + b"x" * 1_000_000 + b"\nlast\n"
    assert ctl.json("produce", "s", stdin=text)["appended"] == text.count(b"\n")
    ctl.reboot()
    assert ctl.run("tail", "s", "--from", 0).stdout == text


def test_the_last_line_needs_no_newline(ctl):
    ctl("produce", "s", stdin="a\nb")
    assert ctl("tail", "s") == "a\nb\n"


def test_windows_text_is_named_or_cleaned(ctl):
    assert b"CR LF" in ctl.run("produce", "kept", stdin=b"a\r\nb\r\n").stderr
    assert b"byte order mark" in ctl.run("produce", "kept", stdin="\ufeffa\n").stderr
    assert ctl.run("produce", "s", "--text", stdin="\ufeffa\r\nb\r\n").stderr == b""
    assert ctl("tail", "s") == "a\nb\n"
    assert "UTF-16" in ctl.error("produce", "s", stdin="c\n".encode("utf-16"))
    assert ctl.json("info", "s")["length"] == 2


def test_printed_ids_are_the_entries_own(ctl):
    printed = ctl("produce", "s", "--print-ids", stdin=ctl.numbers(3000)).split()
    printed += [row["id"] for row in ctl.json_lines("produce", "s", "--print-ids", stdin="x\n")]
    assert printed == [entry["id"] for entry in ctl.json_lines("tail", "s", "--from", 0)]


@pytest.mark.parametrize("io", ["io_uring", "pwrite"])
def test_a_synced_id_survives_a_kill_and_a_reboot(ctl, io):
    producer = ctl.start(
        "produce", "s", "--sync", "--print-ids", "--io", io, "--flush-interval", "30s"
    )
    producer.stdin.write(b"precious\n")
    printed = ctl.line_from(producer.stdout).strip()
    ctl.finish(producer, signal.SIGKILL, status=-signal.SIGKILL)
    ctl.reboot()
    assert ctl("tail", "s", "--print-ids") == f"{printed}\tprecious\n"


def test_declining_the_checkpointers_role_says_what_is_at_risk(ctl):
    done = ctl.run("produce", "s", "--no-checkpoint", stdin="a\n")
    assert b"1 entry not yet on disk, and no checkpointer" in done.stderr


def test_sync_is_refused_where_it_would_mean_nothing(ctl):
    ctl("create", "s", *SMALL)
    assert "needs a durable stream" in ctl.error("produce", "s", "--sync", stdin="a\n", status=2)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_flushes(ctl, stop):
    producer = ctl.start("produce", "s", "--print-ids", "--flush-interval", "30s")
    producer.stdin.write(b"a\n")
    ctl.line_from(producer.stdout)
    ctl.finish(producer, stop)
    ctl.reboot()
    assert ctl("tail", "s") == "a\n"


def test_a_stop_that_leaves_input_unread_fails(ctl):
    producer = ctl.start("produce", "s", "--print-ids")
    producer.stdin.write(b"whole\nhalf a li")
    ctl.line_from(producer.stdout)
    _, message = ctl.finish(producer, signal.SIGTERM, status=1)
    assert "stopped before the end of the input (lines appended: 1)" in message


def test_a_closed_pipe_fails_and_flushes(ctl):
    reading, writing = os.pipe()
    os.close(reading)
    done = ctl.run("produce", "s", "--print-ids", stdin="a\n", stdout=writing, status=1)
    os.close(writing)
    assert b"output was closed (lines appended: 1)" in done.stderr
    ctl.reboot()
    assert ctl("tail", "s") == "a\n"


def test_progress_shows_at_a_terminal_and_is_wiped(ctl):
    terminal = ctl.terminal("produce", "s", stdin=subprocess.PIPE)

    def shown():
        terminal.process.stdin.write(b"line\n")
        terminal.take(0.02)
        return b"/s" in terminal.seen

    eventually(shown)
    terminal.process.stdin.close()
    assert "\r\x1b[KAppended " in terminal.finish()


def test_a_full_stream_names_the_group_and_keeps_what_it_took(ctl):
    ctl("consume", "s", "-g", "sluggard", "--count", 0, "--retain", "consumed", *SMALL)
    message = ctl.error("produce", "s", "--timeout", "20ms", stdin=ctl.numbers(200_000))
    length = ctl.json("info", "s")["length"]
    assert "full" in message and "sluggard" in message and f"(lines appended: {length})" in message
    assert ctl("tail", "s", "--from", 0) == ctl.numbers(length)


def test_a_signal_ends_the_wait_for_room(ctl):
    ctl("create", "s", *SMALL)
    (ctl.folder / "lines").write_text(ctl.numbers(200_000))
    with (ctl.folder / "lines").open() as lines:
        producer = ctl.start("produce", "s", "--timeout", "forever", stdin=lines)
    eventually(lambda: ctl.json("info", "s")["state"] == "full")
    assert "stopped" in ctl.finish(producer, signal.SIGTERM, status=1)[1]


def test_a_line_past_the_limit_is_named_by_its_number(ctl):
    most = ctl.json("create", "s", *SMALL)["max_entry_size"]
    message = ctl.error("produce", "s", stdin=f"a\nb\n{'x' * (most + 1)}\nc\n")
    assert "line 3 is longer than the limit" in message and "(lines appended: 2)" in message


def test_a_line_at_the_limit_is_taken(ctl):
    line = "x" * ctl.json("create", "s", *SMALL)["max_entry_size"] + "\n"
    ctl("produce", "s", stdin=line)
    assert ctl("tail", "s") == line


@pytest.mark.parametrize(
    "spoil",
    [lambda _: b"somebody else's file\n" * 1000, lambda whole: whole[:8192]],
    ids=["foreign", "truncated"],
)
def test_a_bad_region_file_is_named_and_left_alone(ctl, spoil):
    ctl("produce", "s", *SMALL, stdin="a\n")
    region = ctl.region("s")
    spoilt = spoil(region.read_bytes())
    region.write_bytes(spoilt)
    for line in (["produce", "s"], ["tail", "s"], ["info", "s"], ["consume", "s", "-g", "g"]):
        assert str(region) in ctl.error(*line, stdin="b\n")
    assert str(region) in ctl("verify", "s", status=1)
    assert ctl.json("ls")[0]["state"] == "unreadable"
    assert ctl.json("doctor", status=1)["findings"][0]["check"] == "damaged"
    assert region.read_bytes() == spoilt
    ctl("rm", "s", "--force")
    assert not region.exists()
