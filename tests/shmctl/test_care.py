"""config, rm, verify, checkpoint and demo."""

import json
import pathlib
import signal

import pytest


def test_config_changes_a_running_stream(ctl):
    producer = ctl.start("produce", "s", "--print-ids")
    producer.stdin.write(b"first\n")
    ctl.line_from(producer.stdout)
    assert "max-len         3\nmax-age         7d\n" in ctl(
        "config", "s", "--max-len", 3, "--max-age", "1w"
    )
    producer.stdin.write(ctl.numbers(10).encode())
    ctl.finish(producer)
    assert ctl("tail", "s") == ctl.numbers(3, first=7)
    ctl.reboot()
    assert ctl.json("config", "s")["max_len"] == 3
    assert ctl.json("config", "s", "--max-len", 0)["max_len"] == 0


def test_config_changes_a_group(ctl):
    ctl("consume", "s", "-g", "workers", "--count", 0, "--max-deliveries", 4)
    changed = ctl.json("config", "s", "-g", "workers", "--redeliver-after", "1.5s")
    assert changed == {"redeliver_after_ms": 1500, "max_deliveries": 4}
    assert "did you mean 'workers'?" in ctl.error("config", "s", "-g", "worker")
    assert "need --group" in ctl.error("config", "s", "--max-deliveries", 1, status=2)


def test_config_takes_the_words_that_it_prints(ctl):
    limits = ["--max-len", 5, "--max-age", "1h", "--max-bytes", "9M", "--redeliver-after", "1s"]
    ctl("consume", "s", "-g", "g", "--count", 0, *limits)
    shown = ctl("config", "s", "--max-len", "none", "--max-age", "none", "--max-bytes", "none")
    assert shown.count("none") == 3
    shown = ctl("config", "s", "-g", "g", "--redeliver-after", "never", "--max-deliveries", "none")
    assert shown.split() == ["redeliver-after", "never", "max-deliveries", "none"]


def test_config_asks_before_it_drops_entries(ctl):
    ctl(stdin="XADD s 1-1 data old\nXADD s * data new\n")
    assert "drop the oldest 1 entry" in ctl.error("config", "s", "--max-len", 1, status=2)
    assert "older than 1h" in ctl.error("config", "s", "--max-age", "1h", status=2)
    assert ctl("tail", "s") == "old\nnew\n"
    ctl("config", "s", "--max-len", 1, "--force")
    assert ctl("tail", "s") == "new\n"


@pytest.mark.parametrize(
    ("answer", "status", "left"), [("y", 0, []), (" Yes ", 0, []), ("", 1, ["s"])]
)
def test_rm_asks_at_a_terminal(ctl, answer, status, left):
    ctl("produce", "s", stdin="a\nb\n")
    terminal = ctl.terminal("rm", "s")
    assert "remove 's' (2 entries) for good" in terminal.expect("[y/N]")
    terminal.type(answer + "\n")
    terminal.finish(status)
    assert ctl.json("ls", "--names") == left


def test_rm_removes_all_that_it_is_given_or_nothing(ctl):
    data = pathlib.Path(ctl.json("create", "a")["durability"]["path"])
    ctl("create", "b")
    assert "add --force" in ctl.error("rm", "a", stdin="y\n", status=2)
    assert "no stream 'c'" in ctl.error("rm", "a", "c", "--force")
    assert [row["stream"] for row in ctl.json_lines("rm", "a", "b", "-f")] == ["a", "b"]
    assert ctl.json("ls") == [] and not data.exists()


def test_rm_of_a_consumer_hands_its_entries_back(ctl):
    ctl(stdin="XADD s * data a\nXGROUP CREATE s g 0\nXREADGROUP GROUP g gone STREAMS s >\n")
    assert "no consumer 'other'" in ctl.error("rm", "s", "-g", "g", "-c", "other")
    assert ctl.json("rm", "s", "-g", "g", "-c", "gone")["released"] == 1
    assert ctl("consume", "s", "-g", "g", "--count", 1) == "a\n"
    assert "add --force" in ctl.error("rm", "s", "-g", "g", status=2)
    ctl("rm", "s", "-g", "g", "--force")
    info = ctl.json("info", "s")
    assert (info["groups"], info["length"]) == ([], 1)


def test_verify_finds_a_flipped_bit_and_repair_keeps_the_rest(ctl):
    total, marked = 300_000, b"the line to damage"
    start = ctl.numbers(100_000)
    lines = f"{start}{marked.decode()}\n{ctl.numbers(199_999, first=100_001)}"
    ctl("produce", "s", "--memory", "1M", "--timeout", "forever", stdin=lines)
    assert ctl("verify") == "s: ok, 300,000 entries checked\n"
    data = pathlib.Path(ctl.json("info", "s")["durability"]["path"])
    ctl.reboot()
    victim = next(f for f in data.iterdir() if f.is_file() and marked in f.read_bytes())
    content = bytearray(victim.read_bytes())
    content[content.index(marked)] ^= 1
    victim.write_bytes(content)

    (problem,) = ctl.json("verify", "s", status=1)["problems"]
    assert problem["file"] == str(victim) and 0 < problem["entries"] < total
    before = ctl("tail", "s", "--from", 0, status=1)
    assert before and start.startswith(before)
    assert "add --force" in ctl.error("verify", "s", "--repair", status=2)
    repaired = ctl.json("verify", "s", "--repair", "--force")
    assert repaired["ok"] and len(repaired["set_aside"]) == 1
    assert [f.read_bytes() for f in data.glob("damaged-*")] == [content]
    rest = ctl("tail", "s", "--from", 0)
    assert "line to damage" not in rest
    left = list(map(int, rest.split()))
    assert len(left) == total - problem["entries"]
    assert left == sorted(set(left))


def test_checkpoint_serves_streams_as_they_come_and_go(ctl):
    ctl("create", "volatile", "--storage", "memory")
    service = ctl.start("checkpoint", "--all", "--json")
    for line in ("first life\n", "second life\n"):
        ctl("rm", "s", "--force", status=int(line.startswith("first")))
        ctl("produce", "s", "--no-checkpoint", "--sync", stdin=line)
    output, _ = ctl.finish(service, signal.SIGTERM)
    assert json.loads(output.splitlines()[-1]) == {"stream": "s", "state": "flushed"}
    assert b"volatile" not in output
    ctl.reboot()
    assert ctl("tail", "s") == "second life\n"


def test_checkpoint_refuses_what_it_cannot_serve(ctl):
    ctl("create", "volatile", "--storage", "memory")
    assert "needs a durable stream" in ctl.error("checkpoint", "volatile", status=2)
    assert "no stream 'absent'" in ctl.error("checkpoint", "absent", "--once")


def test_the_demo_kills_a_consumer_and_loses_nothing(ctl):
    result = ctl.json("demo", "--entries", 100_000)
    assert (result["handled_once"], result["handled_again"], result["lost"]) == (100_000, 0, 0)
    assert result["held_when_killed"] > 0 and result["takeover_ns"] > 0
    assert 0 < result["latency_median_ns"] <= result["latency_p99_ns"]
    assert ctl.json("ls") == []


def test_an_interrupted_demo_leaves_nothing(ctl):
    demo = ctl.start("demo", "--entries", 300_000_000)
    assert ctl.line_from(demo.stdout).startswith("Stream 'demo-")
    ctl.finish(demo, signal.SIGINT, status=1)
    assert ctl.json("ls") == []
