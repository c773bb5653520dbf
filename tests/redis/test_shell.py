"""Redis's commands through shmctl itself: as arguments, on standard input and at the prompt."""

import json
import os
import pty
import select
import signal
import subprocess
import tty

import pytest
from driver import PATIENCE, eventually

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


def test_the_output_is_that_of_redis_cli(ctl, shmctl, env, real_redis, redis_tool):
    cli = [redis_tool("redis-cli"), "-s", real_redis.path]
    assert ctl(stdin=SCRIPT, status=1) == subprocess.check_output(cli, input=SCRIPT, text=True)
    script = ("DEL s\n" + SCRIPT).encode()
    assert at_a_terminal([shmctl], input=script, env=env) == at_a_terminal(cli, input=script)


def test_one_command(ctl, shmctl, env):
    assert ctl("xAdd", "s", "1", "--help", "-1", "", "\x1b[2J") == "1-0\n"
    assert ctl("XRANGE", "s", "-", "+") == "1-0\n--help\n-1\n\n\x1b[2J\n"
    assert at_a_terminal([shmctl, "XRANGE", "s", "-", "+"], env=env).splitlines() == [
        '1) 1) "1-0"',
        '   2) 1) "--help"',
        '      2) "-1"',
        '      3) ""',
        '      4) "\\x1b[2J"',
    ]


def test_failures_go_to_standard_error(ctl):
    message = ctl.error("XPENDING", "s", "\x1b")
    assert message.lower() == "nogroup no such key 's' or consumer group '\\x1b'\n"
    assert "usage: shmctl XLEN key" in ctl.error("XLEN", status=2)


def test_json(ctl):
    script = 'XADD s 1 f "\\xff"\nXREAD STREAMS s 0\nXREAD STREAMS s 1\nXLEN s\nXLEN\n'
    assert list(map(json.loads, ctl("--json", stdin=script, status=1).splitlines())) == [
        "1-0",
        {"s": [["1-0", ["f", {"base64": "/w=="}]]]},
        None,
        1,
        {"error": "ERR wrong number of arguments for 'xlen' command"},
    ]
    assert json.loads(ctl("--json", "XINFO", "STREAM", "s"))["length"] == 1


def test_a_script_as_an_editor_saves_it(ctl):
    assert ctl(stdin="\ufeffXADD s 1 f v\r\n\r\n\t xlen\ts \r\nQUIT\r\nXLEN s") == "1-0\n1\nOK\n"
    assert "unbalanced quotes" in ctl(stdin='XADD s 2 f "v\n', status=1)
    assert "bare CR" in ctl(stdin="XADD s 2 f v\rXLEN s\r", status=1)
    assert b"inside MULTI" in ctl.run(stdin="MULTI\nXADD s 3 f v\n", status=1).stderr
    assert ctl("XLEN", "s") == "1\n"


def test_a_command_is_on_disk_when_it_returns(ctl):
    for line in ("XADD s 1 f v", "XGROUP CREATE s g 0", "XREADGROUP GROUP g a STREAMS s >"):
        ctl(*line.split())
        ctl.reboot()
    assert ctl("XPENDING", "s", "g").split() == ["1", "1-0", "1-0", "a", "1"]


@pytest.mark.parametrize("exists", [False, True])
def test_a_blocked_read_ends_with_an_entry_or_a_signal(ctl, exists):
    if exists:
        ctl("create", "s")
    shell = ctl.start()
    shell.stdin.write(b"PING\nXREAD BLOCK 0 STREAMS s 0\nXREAD BLOCK 0 STREAMS s $\n")
    assert ctl.line_from(shell.stdout) == "PONG\n"
    ctl("XADD", "s", "1", "f", "v")
    assert [ctl.line_from(shell.stdout) for _ in range(4)] == ["s\n", "1-0\n", "f\n", "v\n"]
    ctl.finish(shell, signal.SIGTERM, status=1)
    assert ctl("XREAD", "BLOCK", "1", "STREAMS", "s", "$") == "\n"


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


def test_the_prompt_completes_and_remembers(ctl, shmctl, env, tmp_path):
    env = {**env, "HOME": str(tmp_path), "TERM": "xterm"}
    prompt = Prompt(shmctl, env)
    assert '"1-0"' in prompt.type("xadd orders 1 städte v\n")
    assert "XGROUP DESTROY key group" in prompt.type("help xgroup\n")
    assert "OK" in prompt.type("xgr\tcreate ord\tg 0 mks\t\n")
    prompt.type("AUTH hush\n")
    assert "(integer) 1" in prompt.type("xle\tord\t\n")
    prompt.leave()
    assert "städte" in ctl("XRANGE", "orders", "-", "+")
    history = tmp_path / ".shmctl_history"
    assert "hush" not in history.read_text() and history.stat().st_mode & 0o077 == 0

    prompt = Prompt(shmctl, env)
    assert "(integer) 1" in prompt.type("\x1b[A\n")
    prompt.leave()
