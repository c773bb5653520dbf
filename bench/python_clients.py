"""Compares the Python package with redis-py, each at its best, in one interleaved run.

Usage: PYTHONPATH=build/python /usr/bin/python3 bench/python_clients.py

redis-py uses hiredis, a unix socket and pipelines, against $SHMSTREAM_REDIS_SERVER with persistence
off. shmstream uses a durable, prefaulted stream that holds the whole run in memory. Each reader
takes every entry's ID and values as Python objects, then acks.
"""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import redis  # type: ignore[import]

import shmstream

BATCH = 1000
ROUNDS = 5
SHAPES: dict[str, dict[str, bytes]] = {
    "64 bytes": {"data": b"x" * 64},
    "5 fields": {f"field{i}": b"x" * 12 for i in range(5)},
    "1 KiB": {"data": b"x" * 1024},
}


@contextmanager
def redis_client(folder: str) -> Iterator[Any]:
    if not redis.utils.HIREDIS_AVAILABLE:
        raise SystemExit("redis-py is not at its best without python3-hiredis")
    socket = f"{folder}/redis.sock"
    server = os.environ.get("SHMSTREAM_REDIS_SERVER", "redis-server")
    command = [server, "--port", "0", "--unixsocket", socket, "--save", "", "--dir", folder]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            while not os.path.exists(socket) and process.poll() is None:
                time.sleep(0.01)
            yield redis.Redis(unix_socket_path=socket)
        finally:
            process.terminate()


def rate(batches: int, step: Callable[[], int]) -> float:
    """Entries a second. `step` handles one batch and returns its size."""
    start = time.perf_counter()
    handled = sum(step() for _ in range(batches))
    if handled != batches * BATCH:
        raise SystemExit(f"{handled} entries were handled, not {batches * BATCH}")
    return handled / (time.perf_counter() - start)


def measure_redis(client: Any, fields: dict[str, bytes]) -> tuple[float, float]:
    def append() -> int:
        pipeline = client.pipeline(transaction=False)
        for _ in range(BATCH):
            pipeline.xadd("bench", fields)
        return len(pipeline.execute())

    def consume() -> int:
        ((_, entries),) = client.xreadgroup("group", "consumer", {"bench": ">"}, count=BATCH)
        return int(client.xack("bench", "group", *[id for id, _ in entries]))

    client.delete("bench")
    client.xgroup_create("bench", "group", mkstream=True)
    return rate(20, append), rate(20, consume)


def measure_shmstream(regions: str, data: str, fields: dict[str, bytes]) -> tuple[float, float]:
    shmstream.remove("bench", dir=regions, data_dir=data)
    with shmstream.open(
        "bench", memory=256 << 20, prefault=True, dir=regions, data_dir=data
    ) as stream:
        producer, consumer = stream.producer(), stream.group("group").consumer("consumer")
        plain = fields.keys() == {"data"}
        payloads: list[shmstream.Payload] = [fields["data"] if plain else fields] * BATCH

        def append() -> int:
            producer.append_batch(payloads)
            return BATCH

        def consume() -> int:
            acked = 0
            while acked < BATCH and (batch := consumer.read(BATCH - acked, timeout=0)):
                for entry in batch:
                    _ = entry.id, entry.data if plain else entry.fields
                acked += batch.ack()
            return acked

        return rate(100, append), rate(100, consume)


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as data,
        tempfile.TemporaryDirectory(dir="/dev/shm") as regions,
        redis_client(data) as client,
    ):
        print(f"Million entries a second in batches of {BATCH}, medians of {ROUNDS} rounds.")
        print(f"Redis {client.info()['redis_version']}, redis-py {redis.__version__}.\n")
        print("| Entry | Work | shmstream | redis-py | Ratio |\n|---|---|---|---|---|")
        for shape, fields in SHAPES.items():
            rounds = [
                (measure_shmstream(regions, data, fields), measure_redis(client, fields))
                for _ in range(ROUNDS)
            ]
            for step, work in enumerate(("append", "group read and ack")):
                ours = statistics.median(own[step] for own, _ in rounds) / 1e6
                theirs = statistics.median(peer[step] for _, peer in rounds) / 1e6
                print(f"| {shape} | {work} | {ours:.2f} | {theirs:.3f} | {ours / theirs:.0f}x |")


if __name__ == "__main__":
    main()
