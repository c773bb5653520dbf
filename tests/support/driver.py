"""Runs shmctl as a user's shell would, and ends whatever a test leaves running."""

import contextlib
import fcntl
import json
import os
import pathlib
import pty
import select
import signal
import struct
import subprocess
import termios
import time

import pytest

# Only a hang reaches this.
PATIENCE = 120


def eventually(condition):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return result


class Terminal:
    """A pseudo-terminal with one shmctl on it."""

    def __init__(self, ctl, arguments, rows, stdin):
        self.fd, self.slave = pty.openpty()
        self.resize(80, rows)
        self.process = ctl.start(
            *arguments, stdin=stdin or self.slave, stdout=self.slave, stderr=self.slave
        )
        self.seen = b""

    def resize(self, columns, rows):
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def take(self, timeout):
        ready = select.select([self.fd], [], [], timeout)[0]
        if ready:
            self.seen += os.read(self.fd, 65536)
        return bool(ready)

    def expect(self, text):
        """Returns the output up to the end of `text`, and goes on from there."""
        deadline = time.monotonic() + PATIENCE
        while text.encode() not in self.seen:
            assert time.monotonic() < deadline, f"no {text!r} in {self.seen[-2000:]!r}"
            self.take(1)
        before, found, self.seen = self.seen.partition(text.encode())
        return (before + found).decode()

    def type(self, keys):
        os.write(self.fd, keys.encode())

    def finish(self, status=0):
        """Returns the rest of the output."""
        eventually(lambda: not self.take(0.01) and self.process.poll() is not None)
        while self.take(0):
            pass
        assert self.process.returncode == status, self.seen
        return self.seen.decode().replace("\r\n", "\n")


class Ctl:
    root = pathlib.Path(__file__).parents[2]

    def __init__(self, program, env, folder, cleanup):
        self.program = program
        self.env = env | {"PATH": f"{pathlib.Path(program).parent}:{env['PATH']}"}
        self.folder = folder
        self.cleanup = cleanup

    def _line(self, arguments):
        return [self.program, *(a if isinstance(a, bytes) else str(a) for a in arguments)]

    def run(self, *arguments, stdin=b"", status=0, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "env": self.env, **options}
        data = stdin.encode() if isinstance(stdin, str) else stdin
        done = subprocess.run(
            self._line(arguments), input=data, cwd=self.folder, timeout=PATIENCE, **options
        )
        assert done.returncode == status, done.stderr
        return done

    def __call__(self, *arguments, **options):
        """Returns standard output."""
        return self.run(*arguments, **options).stdout.decode(errors="surrogateescape")

    def error(self, *arguments, status=1, **options):
        """Returns the message of a run that fails and prints no data."""
        done = self.run(*arguments, status=status, **options)
        assert done.stdout == b""
        return done.stderr.decode()

    def json(self, *arguments, **options):
        return json.loads(self("--json", *arguments, **options))

    def json_lines(self, *arguments, **options):
        return [json.loads(line) for line in self("--json", *arguments, **options).splitlines()]

    def length(self, stream="s"):
        return int(self("XLEN", stream))

    def fields(self, stream="s"):
        return [entry["fields"] for entry in self.json_lines("export", stream)]

    def group(self, stream, name):
        return next((g for g in self.json("info", stream)["groups"] if g["name"] == name), None)

    def _spawn(self, line, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        # Bytes go unbuffered, for line_from(). Text is buffered, so that no write is cut short.
        buffering = -1 if options.get("text") else 0
        options = {**pipes, "env": self.env, "cwd": self.folder, "bufsize": buffering, **options}
        process = subprocess.Popen(line, start_new_session=True, **options)
        self.cleanup.enter_context(process)
        self.cleanup.callback(self._end_group, process)
        return process

    @staticmethod
    def _end_group(process):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)

    def start(self, *arguments, **options):
        return self._spawn(self._line(arguments), **options)

    def terminal(self, *arguments, rows=24, stdin=None):
        terminal = Terminal(self, arguments, rows, stdin)
        self.cleanup.callback(os.close, terminal.fd)
        self.cleanup.callback(os.close, terminal.slave)
        return terminal

    def shell(self, script):
        """Runs a bash script with shmctl on PATH, and returns its output and its messages."""
        log = self.folder / "shell.log"
        with log.open("wb") as output:
            process = self._spawn(
                ["bash", "-ec", script], stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        assert process.wait(PATIENCE) == 0, log.read_text()
        return log.read_text()

    def hold(self, stream, group, consumer):
        """Starts a consumer that takes one entry and sits on it."""
        sign = self.folder / f"{consumer}.holds"
        command = f"touch {sign.name}; exec sleep infinity"
        process = self.start("consume", stream, "-g", group, "-c", consumer, "--exec", command)
        eventually(sign.exists)
        return process

    @staticmethod
    def freeze(process):
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)

    @staticmethod
    def line_from(pipe):
        assert select.select([pipe], [], [], PATIENCE)[0]
        return pipe.readline().decode()

    @staticmethod
    def finish(process, stop=None, status=0):
        """Returns the rest of standard output, and the messages."""
        if stop:
            process.send_signal(stop)
            process.wait(PATIENCE)
        output, messages = process.communicate(timeout=PATIENCE)
        assert process.returncode == status, messages
        return output, messages.decode()

    @staticmethod
    def numbers(count, first=0):
        return "".join(f"{n}\n" for n in range(first, first + count))

    def region(self, stream):
        return pathlib.Path(self.json("info", stream)["path"])

    def reboot(self):
        """Loses what a reboot loses: every region."""
        for path in pathlib.Path(self.env["SHMSTREAM_DIR"]).iterdir():
            path.unlink()


@pytest.fixture
def ctl(shmctl, env, tmp_path):
    with contextlib.ExitStack() as cleanup:
        yield Ctl(shmctl, env, tmp_path, cleanup)
