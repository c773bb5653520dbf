import subprocess
import sys
import textwrap

import pytest

import shmstream


@pytest.fixture(autouse=True)
def private_streams(env, monkeypatch):
    for name in ("SHMSTREAM_DIR", "SHMSTREAM_DATA_DIR"):
        monkeypatch.setenv(name, env[name])


@pytest.fixture
def stream(private_streams):
    with shmstream.open("orders") as opened:
        yield opened


@pytest.fixture
def small(private_streams):
    """Opens the smallest memory stream."""
    return lambda retain: shmstream.open("small", storage="memory", retain=retain, memory=1 << 20)


@pytest.fixture
def script(private_streams):
    """Starts a program in a Python of its own."""
    started = []

    def start(code):
        command = [sys.executable, "-B", "-u", "-c", textwrap.dedent(code)]
        pipe = subprocess.PIPE
        started.append(subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()
