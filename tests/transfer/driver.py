"""Runs shmctl as a user would, for the tests of export, import and bridge."""

import json
import os
import subprocess
import time

import pytest

PATIENCE = 120


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never came to pass"
        time.sleep(0.01)


def jsonl(objects):
    return "".join(json.dumps(each) + "\n" for each in objects)


def numbered(first, last):
    """An export of the entries `first`-0 to `last`-0."""
    return "".join(f'{{"id":"{n}-0","fields":{{"n":"{n}"}}}}\n' for n in range(first, last + 1))


class Driver:
    def __init__(self, program, env, folder):
        self.program, self.env, self.folder = program, env, folder
        self.children = []

    def __call__(self, *words, input=b"", status=0):
        """Returns the standard output or, for a `status` other than 0, the standard error."""
        done = subprocess.run(
            self._command(words),
            input=input.encode() if isinstance(input, str) else input,
            env=self.env,
            cwd=self.folder,
            capture_output=True,
            timeout=PATIENCE,
        )
        assert done.returncode == status, done.stderr
        return (done.stderr if status else done.stdout).decode(errors="surrogateescape")

    def json(self, *words, **options):
        return json.loads(self(*words, "--json", **options))

    def start(self, *words, **streams):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE) | streams
        self.children.append(
            subprocess.Popen(
                self._command(words), env=self.env, cwd=self.folder, text=True, **pipes
            )
        )
        return self.children[-1]

    def length(self, stream="s"):
        return int(self("XLEN", stream))

    def fields(self, stream="s"):
        return [json.loads(line)["fields"] for line in self("export", stream).splitlines()]

    def reboot(self):
        """Loses every region. No process may have one open."""
        for entry in os.scandir(self.env["SHMSTREAM_DIR"]):
            os.unlink(entry.path)

    def _command(self, words):
        return [self.program, *(word if isinstance(word, bytes) else str(word) for word in words)]


@pytest.fixture
def ctl(shmctl, env, tmp_path):
    driver = Driver(shmctl, env, tmp_path)
    yield driver
    for child in driver.children:
        child.kill()
        child.wait()
