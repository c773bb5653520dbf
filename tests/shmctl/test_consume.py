"""consume, and requeue for its dead letters."""

import signal
import time

from driver import eventually

DRAIN = ["--idle-exit", "0"]
FAIL_FAST = ["--max-deliveries", 2, "--retry-delay", "0", "--idle-exit", "50ms"]


def test_three_producers_and_two_consumers_move_a_million_lines(ctl):
    counts = {"a": 333_334, "b": 333_333, "c": 333_333}
    ctl("create", "s", "--memory", "4M", "--retain", "consumed", "--storage", "memory")
    consumers, producers = {}, []
    for name in ("c1", "c2"):
        with (ctl.folder / name).open("w") as output:
            consumers[name] = ctl.start(
                "consume", "s", "--group", "g", "--consumer", name, "--print-ids", stdout=output
            )
    eventually(lambda: (group := ctl.group("s", "g")) and len(group["consumers"]) == 2)
    for name, count in counts.items():
        (ctl.folder / name).write_text("".join(f"{name}{n}\n" for n in range(count)))
    for name in counts:
        with (ctl.folder / name).open() as lines:
            producers.append(ctl.start("produce", "s", "--timeout", "forever", stdin=lines))
    for producer in producers:
        ctl.finish(producer)
    eventually(lambda: (group := ctl.group("s", "g")) and group["lag"] + group["pending"] == 0)

    by_id = {}
    for name, consumer in consumers.items():
        assert ctl.finish(consumer, signal.SIGTERM)[1] == ""
        words = (ctl.folder / name).read_text().replace("-", " ").split()
        ids = [int(ms) << 64 | int(seq) for ms, seq in zip(words[::3], words[1::3], strict=True)]
        assert ids == sorted(ids)
        by_id.update(zip(ids, words[2::3], strict=True))
        counts[name] = len(ids)
    assert counts["c1"] + counts["c2"] == len(by_id) == 1_000_000
    in_order = [by_id[key] for key in sorted(by_id)]
    for name in "abc":
        sent = (ctl.folder / name).read_text().split()
        assert [line for line in in_order if line[0] == name] == sent


def test_each_group_goes_on_where_it_stopped_even_after_a_reboot(ctl):
    ctl("produce", "s", stdin=ctl.numbers(10))
    assert ctl("consume", "s", "-g", "a", "--count", 3) == ctl.numbers(3)
    ctl.reboot()
    assert ctl("consume", "s", "-g", "a", *DRAIN) == ctl.numbers(7, first=3)
    assert ctl("consume", "s", "-g", "b", "--no-ack", *DRAIN) == ctl.numbers(10)
    assert ctl("consume", "s", "-g", "late", "--from", "end", *DRAIN) == ""
    assert [(g["lag"], g["pending"]) for g in ctl.json("info", "s")["groups"]] == [(0, 0)] * 3


def test_json_gives_the_delivery_count(ctl):
    ctl("XADD", "s", "1-1", "data", "x")
    entry = ctl.json("consume", "s", "-g", "g", "--count", 1)
    assert entry == {"id": "1-1", "fields": {"data": "x"}, "deliveries": 1}


def test_what_cannot_be_written_is_not_acknowledged(ctl):
    ctl("produce", "s", stdin=ctl.numbers(5))
    with open("/dev/full", "w") as full:
        assert b"No space left" in ctl.run("consume", "s", "-g", "g", stdout=full, status=1).stderr
    entries = ctl.json_lines("consume", "s", "-g", "g", *DRAIN)
    assert [(e["fields"]["data"], e["deliveries"]) for e in entries] == [(n, 1) for n in "01234"]


def test_closed_descriptors_lose_nothing(ctl):
    ctl("produce", "s", stdin="1234567\n")
    assert "Bad file descriptor" in ctl.shell("! shmctl consume s -g g --count 1 <&- >&-")
    assert ctl("consume", "s", "-g", "g", *DRAIN) == "1234567\n"


def test_a_closed_pipe_ends_it_quietly(ctl):
    ctl("produce", "s", stdin="a\n")
    assert ctl.shell("set -o pipefail; shmctl consume s -g g | head -1") == "a\n"


def test_a_killed_members_entry_goes_to_the_living(ctl):
    ctl("produce", "s", stdin="a\n")
    holder = ctl.hold("s", "g", "holder")
    assert "holder" in ctl.error("consume", "s", "-g", "g", "-c", "holder")
    assert ctl("consume", "s", "-g", "g", "--idle-exit", "50ms") == ""
    holder.kill()
    assert ctl.json("consume", "s", "-g", "g", "--count", 1)["deliveries"] == 2


def test_a_hung_members_entry_comes_again_after_its_lease(ctl):
    ctl("produce", "s", stdin="a\n")
    ctl.hold("s", "g", "holder")
    assert ctl("consume", "s", "-g", "g", "--redeliver-after", "30ms", "--count", 1) == "a\n"


def test_exec_gets_the_entry_as_data_and_not_as_code(ctl):
    ctl("XADD", "s", "1-1", "data", "$(touch x)")
    command = 'echo "$SHMSTREAM_ID $SHMSTREAM_DELIVERIES"; cat'
    assert ctl("consume", "s", "-g", "g", "--exec", command, *DRAIN) == "1-1 1\n$(touch x)\n"
    assert ctl.group("s", "g")["pending"] == 0
    assert not (ctl.folder / "x").exists()


def test_exec_need_not_read_a_large_entry(ctl):
    ctl("produce", "s", stdin="x" * 1_000_000)
    assert ctl("consume", "s", "-g", "g", "--exec", "echo done", *DRAIN) == "done\n"


def test_a_failure_is_retried_after_the_delay_which_is_not_idle_time(ctl):
    ctl("produce", "s", stdin="a\n")
    command = '[ "$SHMSTREAM_DELIVERIES" = 2 ] && cat'
    started = time.monotonic()
    done = ctl.run("consume", "s", "-g", "g", "--exec", command, "--retry-delay", "200ms", *DRAIN)
    assert time.monotonic() - started >= 0.2
    assert done.stdout == b"a\n" and b"failed with exit status 1" in done.stderr


def test_a_mistyped_command_makes_no_dead_letters(ctl):
    ctl("produce", "s", stdin="a\n")
    message = ctl.error("consume", "s", "-g", "g", "--exec", "./typo", "--max-deliveries", 1)
    assert "could not be started" in message
    assert ctl("consume", "s", "-g", "g", *DRAIN) == "a\n"


def test_a_signal_lets_the_running_command_finish(ctl):
    ctl("produce", "s", stdin="a\nb\n")
    assert ctl("consume", "s", "-g", "g", "--exec", "kill -TERM $PPID; cat") == "a\n"
    assert ctl("consume", "s", "-g", "g", *DRAIN) == "b\n"


def test_only_a_later_second_signal_is_fatal(ctl):
    ctl("produce", "s", stdin="a\n")
    holder = ctl.hold("s", "g", "holder")
    started = time.monotonic()
    eventually(lambda: holder.terminate() or holder.poll())
    assert holder.returncode == -signal.SIGTERM and time.monotonic() - started > 1


def poison(ctl, group):
    """Has the group fail on the line `bad` until it is a dead letter."""
    return ctl("consume", "s", "-g", group, "--exec", "grep -v bad", *FAIL_FAST)


def test_a_dead_letter_goes_back_to_its_own_group_only(ctl):
    ids = ctl("produce", "s", "--print-ids", stdin="a\nbad\nb\n").split()
    ctl("consume", "s", "-g", "other", *DRAIN)
    assert poison(ctl, "g") == "a\nb\n"
    assert ctl.json("tail", "s:dead")["fields"] == {
        "origin-stream": "s",
        "origin-group": "g",
        "origin-id": ids[1],
        "deliveries": "2",
        "data": "bad",
    }
    assert "Would put back 1 entry" in ctl("requeue", "s", "--dry-run")
    assert ctl.json("requeue", "s", "--group", "other")["redelivered"] == 0
    assert ctl.json("requeue", "s")["redelivered"] == 1
    ctl.reboot()
    again = ctl.json("consume", "s", "-g", "g", *DRAIN)
    assert (again["id"], again["deliveries"]) == (ids[1], 1)
    assert ctl("consume", "s", "-g", "other", *DRAIN) == ""
    assert ctl("tail", "s:dead") == ""


def test_a_trimmed_dead_letter_is_appended_again_once(ctl):
    ctl("produce", "s", stdin="bad\n")
    poison(ctl, "g")
    poison(ctl, "h")
    ctl("XTRIM", "s", "MAXLEN", 0)
    assert ctl.json("requeue", "s")["appended"] == 2
    assert ctl("tail", "s") == "bad\n"
    assert [ctl("consume", "s", "-g", group, *DRAIN) for group in "gh"] == ["bad\n"] * 2
    assert ctl("tail", "s:dead") == ""


def test_requeue_leaves_what_it_cannot_put_back(ctl):
    ctl("produce", "s", stdin="bad\n")
    poison(ctl, "g")
    ctl("rm", "s", "--group", "g", "--force")
    ctl("produce", "s:dead", stdin="a stranger\n")
    messages = ctl.run("requeue", "s", status=1).stderr.decode()
    assert "group 'g' is gone" in messages and "not a dead letter" in messages
    assert ctl.json("info", "s")["dead_letters"] == 2
