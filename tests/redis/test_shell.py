"""Redis's commands through shmctl itself: as arguments, on standard input and at the prompt."""

import json
import os
import pty
import select
import signal
import subprocess
import tty

import pytest
from resp import PATIENCE, eventually
from servers import lose_regions

SCRIPT = """
xadd s 1 name "two words" bytes "\\x01\\n\\"\\\\"
XADD s 1 f v
XADD s 2 a 1 b 2 c 3 d 4 e 5 f ''
XGROUP CREATE s g 0
XPENDING s g
XREADGROUP GROUP g a STREAMS s >
XPENDING s g
XINFO GROUPS s
XRANGE s 9 +
XREAD STREAMS s $
XLEN s
MULTI
XLEN s
XADD s 1 f v
EXEC
"""


def at_a_terminal(command, **options):
    """What a command prints when its output is a terminal."""
    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    subprocess.run(command, stdout=theirs, timeout=PATIENCE, **options)
    os.write(theirs, b"\0")
    output = b""
    while not output.endswith(b"\0"):
        output += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    return output[:-1].decode()


def test_the_output_is_that_of_redis_cli(run, shmctl, env, real_redis, redis_tool):
    cli = [redis_tool("redis-cli"), "-s", real_redis.path]
    assert run(input=SCRIPT, status=1).stdout == subprocess.check_output(
        cli, input=SCRIPT, text=True
    )
    script = ("DEL s\n" + SCRIPT).encode()
    assert at_a_terminal([shmctl], input=script, env=env) == at_a_terminal(cli, input=script)


def test_one_command(run, shmctl, env):
    assert run("xAdd", "s", "1", "--help", "-1", "", "\x1b[2J").stdout == "1-0\n"
    assert run("XRANGE", "s", "-", "+").stdout == "1-0\n--help\n-1\n\n\x1b[2J\n"
    assert at_a_terminal([shmctl, "XRANGE", "s", "-", "+"], env=env).splitlines() == [
        '1) 1) "1-0"',
        '   2) 1) "--help"',
        '      2) "-1"',
        '      3) ""',
        '      4) "\\x1b[2J"',
    ]


def test_failures_go_to_standard_error(run):
    failed = run("XPENDING", "s", "\x1b", status=1)
    assert failed.stdout == ""
    assert failed.stderr.lower() == "nogroup no such key 's' or consumer group '\\x1b'\n"
    assert "usage: shmctl XLEN key" in run("XLEN", status=2).stderr


def test_json(run):
    script = 'XADD s 1 f "\\xff"\nXREAD STREAMS s 0\nXREAD STREAMS s 1\nXLEN s\nXLEN\n'
    assert list(map(json.loads, run("--json", input=script, status=1).stdout.splitlines())) == [
        "1-0",
        {"s": [["1-0", ["f", {"base64": "/w=="}]]]},
        None,
        1,
        {"error": "ERR wrong number of arguments for 'xlen' command"},
    ]
    assert json.loads(run("--json", "XINFO", "STREAM", "s").stdout)["length"] == 1


def test_a_script_as_an_editor_saves_it(run):
    assert (
        run(input="\ufeffXADD s 1 f v\r\n\r\n\t xlen\ts \r\nQUIT\r\nXLEN s").stdout
        == "1-0\n1\nOK\n"
    )
    assert "unbalanced quotes" in run(input='XADD s 2 f "v\n', status=1).stdout
    assert "bare CR" in run(input="XADD s 2 f v\rXLEN s\r", status=1).stdout
    assert "inside MULTI" in run(input="MULTI\nXADD s 3 f v\n", status=1).stderr
    assert run("XLEN", "s").stdout == "1\n"


def test_a_command_is_on_disk_when_it_returns(run, env):
    for line in ("XADD s 1 f v", "XGROUP CREATE s g 0", "XREADGROUP GROUP g a STREAMS s >"):
        run(*line.split())
        lose_regions(env)
    assert run("XPENDING", "s", "g").stdout.split() == ["1", "1-0", "1-0", "a", "1"]


@pytest.mark.parametrize("exists", [False, True])
def test_a_blocked_read_ends_with_an_entry_or_a_signal(run, shmctl, env, exists):
    if exists:
        run("create", "s")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([shmctl], env=env, text=True, **pipes) as shell:
        try:
            shell.stdin.write("PING\nXREAD BLOCK 0 STREAMS s 0\nXREAD BLOCK 0 STREAMS s $\n")
            shell.stdin.flush()
            assert shell.stdout.readline() == "PONG\n"
            run("XADD", "s", "1", "f", "v")
            assert [shell.stdout.readline() for _ in range(4)] == ["s\n", "1-0\n", "f\n", "v\n"]
            shell.send_signal(signal.SIGTERM)
            assert shell.wait(PATIENCE) != 0
        finally:
            shell.kill()
    assert run("XREAD", "BLOCK", "1", "STREAMS", "s", "$").stdout == "\n"


class Prompt:
    def __init__(self, shmctl, env):
        self.terminal, theirs = pty.openpty()
        self.process = subprocess.Popen([shmctl], env=env, stdin=theirs, stdout=theirs)
        self.theirs = theirs
        self.type("")

    def type(self, keys):
        """Returns what appears up to the next prompt."""
        os.write(self.terminal, keys.encode())
        seen = b""
        while not seen.endswith(b"shmstream> "):
            assert select.select([self.terminal], [], [], PATIENCE)[0], seen
            seen += os.read(self.terminal, 4096)
        eventually(lambda: not tty.tcgetattr(self.theirs)[tty.LFLAG] & tty.ICANON)
        return seen.decode()

    def leave(self):
        os.write(self.terminal, b"exit\n")
        assert self.process.wait(PATIENCE) == 0
        os.close(self.terminal)
        os.close(self.theirs)


def test_the_prompt_completes_and_remembers(run, shmctl, env, tmp_path):
    env = {**env, "HOME": str(tmp_path), "TERM": "xterm"}
    prompt = Prompt(shmctl, env)
    assert '"1-0"' in prompt.type("xadd orders 1 städte v\n")
    assert "XGROUP DESTROY key group" in prompt.type("help xgroup\n")
    assert "OK" in prompt.type("xgr\tcreate ord\tg 0 mks\t\n")
    prompt.type("AUTH hush\n")
    assert "(integer) 1" in prompt.type("xle\tord\t\n")
    prompt.leave()
    assert "städte" in run("XRANGE", "orders", "-", "+").stdout
    history = tmp_path / ".shmctl_history"
    assert "hush" not in history.read_text() and history.stat().st_mode & 0o077 == 0

    prompt = Prompt(shmctl, env)
    assert "(integer) 1" in prompt.type("\x1b[A\n")
    prompt.leave()
