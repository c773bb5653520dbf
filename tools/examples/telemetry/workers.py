"""Two Python processes share the readings that sensors.cpp sends, and sum them up.

Usage: python3 workers.py [SECONDS]. They stop once nothing has come for that long.
"""

import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import shmstream

WORKERS = 2


def work(group: shmstream.Group, name: str, idle: float) -> tuple[Counter[str], Counter[str]]:
    readings: Counter[str] = Counter()
    degrees: Counter[str] = Counter()
    with group.consumer(name) as consumer:
        for batch in consumer.batches(1000, timeout=idle):
            for entry in batch:
                sensor = entry.text("sensor")
                readings[sensor] += 1
                degrees[sensor] += int(entry["celsius"])
            batch.ack()
    return readings, degrees


def main() -> None:
    idle = float(sys.argv[1]) if len(sys.argv) > 1 else 2.0
    with (
        shmstream.open("telemetry", storage="memory", retain="consumed", memory=4 << 20) as stream,
        ProcessPoolExecutor(WORKERS) as pool,
    ):
        group = stream.group("statistics")  # Pickled, it opens again in each worker.
        jobs = [pool.submit(work, group, f"worker-{i}", idle) for i in range(WORKERS)]
        readings: Counter[str] = Counter()
        degrees: Counter[str] = Counter()
        for job in jobs:
            more_readings, more_degrees = job.result()
            readings.update(more_readings)
            degrees.update(more_degrees)

    for sensor, count in sorted(readings.items()):
        print(f"{sensor}: {count} readings, mean {degrees[sensor] / count:.1f}")


if __name__ == "__main__":
    main()
