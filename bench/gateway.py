"""Measures the gateway beside Redis, and shmctl's verbs.

Usage: python3 bench/gateway.py [PATTERN]. With a pattern, only the rows that it matches run.

It runs $SHMCTL (default: build/bin/shmctl), and $SHMSTREAM_REDIS_SERVER with persistence off and
the redis-benchmark and redis-cli beside it. Durable streams have the default settings and live
under $TMPDIR; memory streams hold the whole run. Each figure is the median of interleaved rounds,
each on a fresh server.
"""

import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

ROUNDS = 5
SHMCTL = Path(os.environ.get("SHMCTL", "build/bin/shmctl")).absolute()
REDIS = Path(shutil.which(os.environ.get("SHMSTREAM_REDIS_SERVER", "redis-server")) or "missing")
SERVERS = {
    "redis": f"{REDIS.name} --port 0 --save '' --unixsocket socket",
    "durable": "shmctl serve --socket socket",
    "memory": "shmctl serve --socket socket --storage memory --memory 1G",
}
CLI = "redis-cli -s socket"
XADD = f"XADD s '*' data {64 * 'x'}"
ECHO = f"ECHO {100 * 'x'}"
READ = "XREADGROUP GROUP g {} COUNT {} STREAMS s '>'"

# The command, the pipeline's length, the requests, and the entries that each of them reads.
RATES = {
    "XADD": (XADD, 100, 1_000_000, 0),
    "XADD `MAXLEN ~`": (XADD.replace("'*'", "MAXLEN '~' 1000 '*'"), 100, 1_000_000, 0),
    "XADD, pipelines of 16": (XADD, 16, 800_000, 0),
    "XADD, no pipeline": (XADD, 1, 80_000, 0),
    "XREADGROUP COUNT 1": (READ.format("c", 1), 100, 240_000, 1),
    "XREADGROUP COUNT 10": (READ.format("c", 10), 100, 40_000, 10),
    "XREADGROUP COUNT 1, pipelines of 16": (READ.format("c", 1), 16, 240_000, 1),
    "XREADGROUP COUNT 1, 8 names taking turns": (READ.format("__rand_int__", 1), 100, 240_000, 1),
    "ECHO": (ECHO, 100, 1_000_000, 0),
    "ECHO, pipelines of 16": (ECHO, 16, 800_000, 0),
    "ECHO, no pipeline": (ECHO, 1, 80_000, 0),
}

ROWS = 1_000_000
# How many commands, and one of them from its number and a function that gives a row's ID.
Commands = tuple[int, Callable[[int, Callable[[int], str]], str]]
PENDING: dict[str, Commands] = {
    "XAUTOCLAIM of 100": (500, lambda n, row: f"XAUTOCLAIM s g other 0 {row(100 * n)}"),
    "XPENDING, summary": (50_000, lambda n, row: "XPENDING s g"),
    "XPENDING, 10 rows": (20_000, lambda n, row: f"XPENDING s g {row(n * 7919 % ROWS)} + 10"),
    "XPENDING IDLE, scanning all": (3, lambda n, row: "XPENDING s g IDLE 86400000 - + 10"),
    "XACK of one at random": (50_000, lambda n, row: f"XACK s g {row(random.randrange(ROWS))}"),
    "XACK of 100 in order": (
        2000,
        lambda n, row: "XACK s g " + " ".join(row(100 * n + k) for k in range(100)),
    ),
}

LINES = "seq 1000000000000001 1000000010000000 >in"
FILLED = f"{LINES}; shmctl produce s <in"
OBJECTS = """seq 2000000 | sed 's/.*/{"order":&,"type":"created","sku":"A-&","price":9.5}/' >in"""
SHORT_ENTRIES = f"yes {64 * 'x'} | head -1000000 | shmctl produce s"
HUNDRED_TIMES = "for n in $(seq 100); do {}; done"
# What prepares a row, the command that is timed, and how many entries that moves.
VERBS = {
    "`produce`": (LINES, "shmctl produce s <in", 10**7),
    "`produce --sync --print-ids`": (LINES, "cat in | shmctl produce s --sync --print-ids", 10**7),
    "`tail`": (FILLED, "shmctl tail s --from 0 | cat", 10**7),
    "`tail --json`": (FILLED, "shmctl tail s --from 0 --json | cat", 10**7),
    "`consume`": (FILLED, "shmctl consume s -g g --count 10000000 | cat", 10**7),
    "`consume --json`": (FILLED, "shmctl consume s -g g --count 10000000 --json | cat", 10**7),
    "`import`": (OBJECTS, "shmctl import s in", 2 * 10**6),
    "`export`": (f"{OBJECTS}; shmctl import s in", "shmctl export s | cat", 2 * 10**6),
    "`bridge --to`": (SHORT_ENTRIES, "shmctl bridge s --to ./socket --once", 10**6),
    "`bridge --from`": (
        f"redis-benchmark -s socket -n 1000000 -P 100 {XADD}",
        "shmctl bridge s --from ./socket --once",
        10**6,
    ),
    "`shmctl XADD`": (f"shmctl {XADD}", HUNDRED_TIMES.format(f"shmctl {XADD}"), 100),
    "`redis-cli XADD`": ("", HUNDRED_TIMES.format(f"{CLI} {XADD}"), 100),
}


class Stage:
    """A scratch folder, with streams of its own and one server on the socket in it."""

    def __init__(self, folder: str, regions: str) -> None:
        self.folder = Path(folder)
        path = f"{SHMCTL.parent}:{REDIS.parent}:{os.environ['PATH']}"
        self.env = {"PATH": path, "SHMSTREAM_DIR": regions, "SHMSTREAM_DATA_DIR": f"{folder}/data"}

    def start(self, script: str, output: int) -> "subprocess.Popen[str]":
        command = ["bash", "-ec", script]
        return subprocess.Popen(
            command, cwd=self.folder, env=self.env, text=True, stdout=output, stderr=subprocess.PIPE
        )

    def run(self, script: str, output: int = subprocess.PIPE) -> str:
        process = self.start(script, output)
        printed, messages = process.communicate()
        if process.returncode:
            raise SystemExit(f"{script}: {messages}")
        return printed

    def seconds(self, script: str) -> float:
        started = time.perf_counter()
        self.run(script, subprocess.DEVNULL)
        return time.perf_counter() - started

    def benchmark(self, command: str, pipeline: int, requests: int) -> float:
        options = f"-s socket -c 8 -r 8 -P {pipeline} -n {requests} --csv"
        return float(self.run(f"redis-benchmark {options} {command}").split('","')[-7])

    def pipe(self, commands: list[str]) -> float:
        """Seconds for them all."""
        (self.folder / "commands").write_text("".join(f"{line}\r\n" for line in commands))
        return self.seconds(f"{CLI} --pipe <commands")


@contextmanager
def serving(server: str) -> Iterator[Stage]:
    with (
        tempfile.TemporaryDirectory() as folder,
        tempfile.TemporaryDirectory(dir="/dev/shm") as regions,
    ):
        stage = Stage(folder, regions)
        with stage.start(f"exec {SERVERS[server]}", subprocess.DEVNULL) as process:
            try:
                while "PONG" not in stage.run(f"{CLI} PING || sleep 0.01"):
                    if process.poll() is not None:
                        raise SystemExit(f"{server}: {process.communicate()[1]}")
                yield stage
            finally:
                process.kill()


def rate(server: str, command: str, pipeline: int, requests: int, entries_each: int) -> float:
    with serving(server) as stage:
        if entries_each:
            stage.benchmark(XADD, 100, requests * entries_each)
            stage.run(f"{CLI} XGROUP CREATE s g 0")
        return stage.benchmark(command, pipeline, requests)


def pending_microseconds(server: str, dense: bool, works: list[Commands]) -> list[float]:
    """Dense rows have consecutive IDs, and each scattered one has its own millisecond."""
    row = "1-{}".format if dense else "{}-1".format
    with serving(server) as stage:
        stage.pipe([f"XADD s {row(n)} f v" for n in range(ROWS)] + ["XGROUP CREATE s g 0"])
        stage.pipe(ROWS // 1000 * ["XREADGROUP GROUP g c COUNT 1000 STREAMS s >"])
        idle = stage.pipe(["PING"])
        return [
            (stage.pipe([command(n, row) for n in range(count)]) - idle) / count * 1e6
            for count, command in works
        ]


def verb_rate(prepare: str, command: str, entries: int) -> float:
    with serving("redis") as stage:
        stage.run(prepare)
        return entries / stage.seconds(command)


def medians(*measures: Callable[[], float]) -> list[float]:
    rounds = [[measure() for measure in measures] for _ in range(ROUNDS)]
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def show(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    wanted = re.compile(sys.argv[1] if len(sys.argv) > 1 else "").search
    show("Work", "Redis, a second", "Durable stream", "Memory stream")
    for name in filter(wanted, RATES):
        redis, *ours = medians(*(partial(rate, server, *RATES[name]) for server in SERVERS))
        show(name, f"{redis / 1e3:,.0f} k", *(f"{own / redis:.2f}x" for own in ours))

    show("Microseconds a command, one round", "Dense", "Redis", "Scattered", "Redis")
    if names := list(filter(wanted, PENDING)):
        columns = [
            pending_microseconds(server, dense, [PENDING[name] for name in names])
            for dense in (True, False)
            for server in ("memory", "redis")
        ]
        for name, *times in zip(names, *columns, strict=True):
            show(name, *(f"{each:,.1f}" for each in times))

    show("Command", "Entries a second")
    for name in filter(wanted, VERBS):
        show(name, f"{medians(partial(verb_rate, *VERBS[name]))[0]:,.0f}")


if __name__ == "__main__":
    main()
