"""ls, info, top and doctor."""

import ctypes
import errno
import re
import shutil
import struct
import subprocess
import termios

import pytest
from driver import eventually


@pytest.fixture
def frozen(ctl):
    """A stream of five entries, one of them held by a stopped consumer."""
    ctl("produce", "orders", stdin=ctl.numbers(5))
    holder = ctl.hold("orders", "billing", "c1")
    ctl.freeze(holder)
    return holder


def row(text, first_word):
    return next(line.split() for line in text.splitlines() if line.startswith(first_word + " "))


def finding(ctl, check, **options):
    (found,) = [f for f in ctl.json("doctor", **options)["findings"] if f["check"] == check]
    return found


def checks(ctl):
    return [f["check"] for f in ctl.json("doctor")["findings"] if f["stream"] is not None]


def test_ls_and_info_work_while_a_process_is_frozen(ctl, frozen):
    assert row(ctl("ls"), "orders")[:7] == ["orders", "ok", "durable", "5", "1", "4", "1"]
    text = ctl("info", "orders")
    assert row(text, "billing")[:4] == ["billing", "1", "4", "1"]
    assert row(text, "c1")[:5] == ["c1", "billing", "stopped", str(frozen.pid), "1"]
    assert row(text, str(frozen.pid))[1:3] == ["shmctl", "stopped"]

    info = ctl.json("info", "orders")
    assert [process["pid"] for process in info["processes"]] == [frozen.pid]
    assert info["durability"]["mark"] == info["top_id"]
    assert info["groups"][0]["first_pending_id"] == info["first_id"]
    assert ctl.json("ls")[0].keys() == info.keys()


def test_the_creator_of_a_stream_is_recognised(ctl):
    producer = ctl.start("produce", "s", "--print-ids", "--storage", "memory")
    producer.stdin.write(b"a\n")
    ctl.line_from(producer.stdout)
    assert row(ctl("info", "s"), str(producer.pid))[1:] == ["shmctl", "alive", "0", "producer"]


def test_names_stay_text_and_tables_fit_the_terminal(ctl):
    for name in ("\x1b[2J", "订单" * 30, b"\xff"):
        ctl("consume", name, "-g", name, "--count", 0, "--storage", "memory")
    text = ctl.terminal("ls").finish()
    assert "\x1b" not in text and r"\x1b[2J" in text and "…" in text
    assert max(len(line) + line.count("订") + line.count("单") for line in text.splitlines()) <= 80
    assert "\x1b" not in ctl("info", "\x1b[2J") + ctl("top", "--interval", "1ms")
    assert ctl.json("ls", "--names") == ["\x1b[2J", "订单" * 30, {"base64": "/w=="}]


def test_long_names_keep_both_ends_and_an_empty_one_shows(ctl):
    for group in ("audit", "billing"):
        ctl("XGROUP", "CREATE", "orders:" + "europe:" * 9, group, 0, "MKSTREAM")
    text = ctl.terminal("top", "--count", 1, "--interval", "1ms").finish()
    assert re.findall(r"^orders\S*…\S*/(\w+) ", text, re.MULTILINE) == ["audit", "billing"]
    ctl("create", "")
    assert row(ctl("ls"), '""')[1] == "ok"


def test_top_prints_a_frame_into_a_pipe(ctl, frozen):
    text = ctl("top", "--interval", "10ms")
    assert "consumer 'c1' of group 'billing' is stopped" in text
    assert row(text, "orders")[1:4] == ["0", "_", "5"]
    assert row(text, "orders/billing")[1:5] == ["0", "_", "4", "1"]
    assert len(ctl.json_lines("top", "--count", 2, "--interval", "10ms")) == 2


def test_top_shows_a_rate_scrolls_and_restores_the_terminal(ctl):
    ctl(stdin="".join(f"XGROUP CREATE s g{n:02} 0 MKSTREAM\n" for n in range(20)))
    terminal = ctl.terminal("top", "--interval", "20ms", rows=12)
    terminal.expect("j/k scroll")
    assert "s/g19" not in terminal.expect("____")
    ctl("produce", "s", stdin=ctl.numbers(1000))
    terminal.expect("▇")
    terminal.type("   ")
    terminal.expect("s/g19")
    terminal.resize(100, 50)
    terminal.expect("\x1b[50;1H")
    terminal.type("q")
    assert terminal.finish().endswith("\x1b[?1049l")
    assert termios.tcgetattr(terminal.slave)[3] & termios.ECHO


def test_doctor_finds_nothing_in_a_healthy_stream(ctl):
    ctl("produce", "s", stdin="a\n")
    ctl("consume", "s", "-g", "g", "--count", 1)
    assert checks(ctl) == []
    assert "Streams checked: 1. Problems: 0." in ctl("doctor")


@pytest.mark.parametrize("name", ["s", "-it's $(touch x)\n"])
def test_doctors_command_frees_a_full_stream(ctl, name):
    small = ["--storage", "memory", "--memory", "1M", "--retain", "consumed"]
    ctl("consume", "-g", "slow one", "--count", 0, *small, "--", name)
    ctl.error("produce", "--timeout", "0", "--", name, stdin=ctl.numbers(200_000))
    ctl("consume", "-g", "quick", "--idle-exit", "0", "--", name)
    found = finding(ctl, "stream-full", status=1)
    assert "slow one" in found["cause"]
    held = ctl.json("ls")[0]["length"]
    ctl.shell(found["fixes"][0]["command"])
    assert (ctl.folder / "saved.jsonl").read_text().count("\n") == held
    assert checks(ctl) == [] and not (ctl.folder / "x").exists()
    ctl("produce", "--timeout", "0", "--", name, stdin="room again\n")


def test_doctors_command_resumes_a_stopped_consumer(ctl, frozen):
    ctl.shell(finding(ctl, "consumer-stopped", status=1)["fixes"][0]["command"])
    eventually(lambda: ctl.group("orders", "billing")["consumers"][0]["state"] == "alive")
    assert checks(ctl) == []


@pytest.mark.parametrize("check", ["no-checkpointer", "checkpointer-stalled"])
def test_doctors_command_gets_entries_to_disk(ctl, check):
    ctl("create", "s")
    if check == "checkpointer-stalled":
        service = ctl.start("checkpoint", "s")
        eventually(lambda: ctl.json("info", "s")["durability"]["checkpointer"])
        ctl.freeze(service)
    producer = ctl.start("produce", "s", "--no-checkpoint", "--print-ids")
    producer.stdin.write(b"exposed\n")
    ctl.line_from(producer.stdout)
    found = finding(ctl, check, status=1)
    assert "1 entry not yet on disk" in found["cause"]
    ctl.shell(found["fixes"][0]["command"])
    assert ctl.json("info", "s")["durability"]["behind"] == 0
    assert checks(ctl) == []


@pytest.mark.parametrize("name", ["s", 240 * "n"], ids=["short", "too long for the suffix"])
def test_doctor_warns_of_an_unserved_group_and_of_dead_letters(ctl, name):
    ctl("produce", name, stdin="poison\n")
    ctl("consume", name, "-g", "idle", "--count", 0)
    failing = ["--exec", "false", "--max-deliveries", 1, "--retry-delay", "0"]
    ctl("consume", name, "-g", "failing", *failing, "--idle-exit", "50ms")
    assert checks(ctl) == ["group-unserved", "dead-letters"]
    assert "poison" in ctl.shell(finding(ctl, "dead-letters")["fixes"][0]["command"])


def test_doctor_finds_a_data_directory_that_does_not_match(ctl):
    ctl("create", "s")
    (ctl.folder / "data").rename(ctl.folder / "moved")
    assert str(ctl.folder / "data") in finding(ctl, "data-dir-mismatch", status=1)["cause"]


def in_namespace(ctl, options, script):
    """Runs a script as this user in a user namespace of its own."""
    if not shutil.which("unshare") or subprocess.run(["unshare", *options, "true"]).returncode:
        pytest.skip("this machine does not allow user namespaces")
    (ctl.folder / "script").write_text(script)
    return ctl.shell(f"unshare {' '.join(options)} bash -e script")


def test_doctor_finds_wrong_permissions(ctl):
    ctl("create", "s")
    ctl.region("s").chmod(0)
    # In a bare user namespace not even root passes a file's mode.
    text = in_namespace(ctl, ["--user"], "! shmctl doctor")
    assert re.search(r"problem: 's': .*[Pp]ermission", text)


def test_a_small_dev_shm_is_refused_and_diagnosed(ctl):
    script = """
        mount -t tmpfs -o size=8M tmpfs "$SHMSTREAM_DIR"
        shmctl doctor
        shmctl create s --memory 128M || echo "status $?"
        echo "left: [$(shmctl ls --names)]"
    """
    text = in_namespace(ctl, ["--map-root-user", "--mount"], script)
    assert "has 8 MiB free of 8 MiB" in text and "--shm-size=" in text
    assert re.search(r"shmctl: .*128 MiB.*\nstatus 1\nleft: \[\]", text)


def test_containers_need_share_only_the_region_directory(ctl):
    ctl("create", "s")
    service = ctl.start("checkpoint", "--all")
    script = """
        mount -t tmpfs tmpfs "$SHMSTREAM_DATA_DIR"
        seq 3 | shmctl produce s --sync
        ! shmctl doctor
    """
    text = in_namespace(ctl, ["--map-root-user", "--mount", "--pid", "--fork"], script)
    assert "which this process cannot find" in text
    service.kill()
    service.wait()
    ctl.reboot()
    assert ctl("tail", "s") == "1\n2\n3\n"


def test_doctor_finds_a_full_disk(ctl):
    script = """
        mkdir data && mount -t tmpfs -o size=4M tmpfs data
        # A slow disk makes the producer give up too, so it comes back until the disk is full.
        while shmctl doctor >/dev/null; do
            seq 2000000 | shmctl produce s --memory 1M --timeout 50ms || true
        done
        ! shmctl doctor
    """
    text = in_namespace(ctl, ["--map-root-user", "--mount"], script)
    assert re.search(r"problem: 's': .*(disk|space)", text)
    assert "will not survive a reboot" in text and "has only" in text


def deny_io_uring():
    """Fails io_uring_setup with EPERM in this process, as Docker's default profile does."""
    load_number, jump_if_equal, give = 0x20, 0x15, 0x06
    io_uring_setup, fail, allow = 425, 0x50000 | errno.EPERM, 0x7FFF0000
    steps = [(load_number, 0, 0, 0), (jump_if_equal, 0, 1, io_uring_setup)]
    steps += [(give, 0, 0, fail), (give, 0, 0, allow)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    no_new_privileges, set_seccomp, filter_mode = 38, 22, 2
    prctl = ctypes.CDLL(None).prctl
    assert prctl(no_new_privileges, *map(ctypes.c_ulong, (1, 0, 0, 0))) == 0
    assert prctl(set_seccomp, ctypes.c_ulong(filter_mode), program) == 0


def test_denied_io_uring_is_only_a_note(ctl):
    ctl("produce", "s", stdin="a\n", preexec_fn=deny_io_uring)
    assert "through pwrite" in ctl("info", "s")
    assert finding(ctl, "io-uring-denied", preexec_fn=deny_io_uring)["level"] == "note"


def test_a_dev_shm_that_fills_up_is_named(ctl):
    script = """
        mount -t tmpfs -o size=8M tmpfs "$SHMSTREAM_DIR"
        shmctl create s --storage memory --memory 4M
        head -c 7M /dev/zero >"$SHMSTREAM_DIR/other"
        seq 1000000 | shmctl produce s --timeout 20ms || shmctl doctor || true
    """
    text = in_namespace(ctl, ["--map-root-user", "--mount"], script)
    assert re.search(r"shmctl: .*full.*free.*lines appended", text)
    assert re.search(r"problem: .* free of 8 MiB", text)


def test_doctor_saves_a_durable_stream_whose_region_is_damaged(ctl):
    ctl("produce", "s", stdin=ctl.numbers(100))
    region = ctl.region("s")
    region.write_bytes(b"junk")
    remedy = finding(ctl, "damaged", status=1)["fixes"][0]["purpose"]
    assert f"in {region.parent}, move the file away" in remedy
    region.rename(region.with_suffix(".aside"))
    assert ctl.length() == 100
