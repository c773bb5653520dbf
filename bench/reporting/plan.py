"""What the comparison runs, and the target that each row of the table is held to."""

from dataclasses import dataclass
from enum import Enum

KIB = 1024
RATE = "msgs_per_s"
AERONS = ("aeron", "aeron-exclusive")
QUEUES = ("iceoryx", "boost-mq", "zeromq")
EVERY_PEER = (*AERONS, *QUEUES, "redis", "floor")
SLEEPERS = ("aeron", *QUEUES, "redis")


@dataclass(frozen=True)
class Case:
    """One shmbench command, run once for each size. shmstream always takes part."""

    workload: str
    peers: tuple[str, ...]
    options: str = ""
    sizes: tuple[int, ...] = (64,)


BRIEF = "--runs 3 --duration 0.1"
SWEEP = (16, 64, 256, KIB, 4 * KIB, 64 * KIB, KIB * KIB)
SMALL = (32, 64, 256)
LARGE = (KIB, 8 * KIB, 64 * KIB)

CASES = {
    "batch": Case("batch", (*AERONS, "aeron-block"), "--duration 0.1", (32, 64)),
    "single": Case("single", AERONS, "--duration 0.1", SMALL + LARGE),
    "group": Case("group", ("redis",)),
    "contended": Case("contended", ("aeron",)),
    "rtt-spin": Case("rtt-spin", ("aeron", "iceoryx", "boost-mq", "floor"), "--duration 0.1"),
    "rtt-sleep": Case("rtt-sleep", (*SLEEPERS, "floor"), "--runs 3"),
    "rtt-adaptive": Case("rtt-adaptive", SLEEPERS, BRIEF),
    "paced": Case("paced", ("aeron", "iceoryx", "boost-mq", "floor"), "--runs 9 --duration 0.3"),
    "paced-durable": Case("paced", (), "--runs 9 --duration 0.3 --storage durable"),
    "durable": Case("durable", ("redis", "floor"), "--runs 9"),
    # A shared disk's rate can double from one run to the next, and so can the kernel's pauses.
    "durable-bulk": Case("durable", ("floor",), "--runs 41", (KIB,)),
    "append-sync": Case("append-sync", ("redis", "floor")),
    "replay": Case("replay", ("floor",), "--runs 3", (64, KIB)),
    "seek": Case("seek", ("redis",)),
    "reopen": Case("reopen", ("redis",), "--runs 3"),
    "memory": Case("memory", ("redis",), "--runs 1"),
    "memory-singly": Case("memory", ("redis",), "--runs 1 --entries 50000 --read-max 1"),
    "sizes": Case("single", EVERY_PEER, "--runs 3 --duration 0.05 --warmup 0.02", SWEEP),
    "1-field": Case("group", ("redis",), f"{BRIEF} --fields 1"),
    "5-fields": Case("group", ("redis",), f"{BRIEF} --fields 5"),
    "20-fields": Case("group", ("redis",), f"{BRIEF} --fields 20", (256,)),
    "8-producers": Case("group", ("redis",), f"{BRIEF} --producers 8"),
    "8-members": Case("group", ("redis",), f"{BRIEF} --members 8"),
    "16-groups": Case("group", ("redis",), f"{BRIEF} --groups 16"),
    "group-durable": Case("group", ("redis",), f"{BRIEF} --storage durable"),
    "first-lap": Case("single", ("aeron",), "--runs 3 --first-lap"),
}


class Scale(Enum):
    """What a row's figure is."""

    SPEEDUP = "how many times quicker shmstream is than the best of the peers"
    COST = "how many times as long it takes as the best of them"
    BYTES = "its own bytes"


@dataclass(frozen=True)
class Row:
    title: str
    case: str
    against: tuple[str, ...]
    target: float | None = None
    scale: Scale = Scale.SPEEDUP
    metric: str = RATE
    size: int = 64


def size_text(size: int) -> str:
    for unit, name in ((KIB * KIB, "MiB"), (KIB, "KiB")):
        if size >= unit:
            return f"{size // unit} {name}"
    return f"{size} B"


def sized(
    case: str, sizes: tuple[int, ...], against: tuple[str, ...], target: float | None, how: str = ""
) -> list[Row]:
    return [Row(f"`{case}`, {size_text(s)}{how}", case, against, target, size=s) for s in sizes]


REDIS = ("redis",)
FLOOR = ("floor",)
SHARED = ("aeron",)

TARGETS = [
    *sized("batch", (32, 64), (*AERONS, "aeron-block"), 2),
    *sized("single", SMALL, SHARED, 1),
    *sized("single", LARGE, AERONS, 1),
    *sized("group", (64,), REDIS, 100),
    *sized("contended", (64,), SHARED, 2),
    Row("`rtt-spin` p50", "rtt-spin", SHARED, 1, Scale.COST, "p50_ns"),
    Row("`rtt-spin` p99", "rtt-spin", SHARED, 1, Scale.COST, "p99_ns"),
    Row("`rtt-sleep` p50", "rtt-sleep", FLOOR, 1.1, Scale.COST, "p50_ns"),
    Row("`rtt-adaptive` p50", "rtt-adaptive", SLEEPERS, 10, metric="p50_ns"),
    *sized("durable", (64,), REDIS, 10),
    Row("`durable`, 1 KiB", "durable-bulk", FLOOR, 0.8, size=KIB),
    Row("`append-sync` p50", "append-sync", FLOOR, 1.5, Scale.COST, "p50_ns"),
    Row("`seek` among 10 million, p50", "seek", REDIS, 50, metric="p50_ns"),
    Row("`reopen` 10 million", "reopen", REDIS, 20, metric="open_ns"),
    Row("Memory over an entry's payload", "memory", REDIS, 16, Scale.BYTES, "entry_overhead_bytes"),
    Row("Memory per pending row", "memory", REDIS, 32, Scale.BYTES, "pending_row_bytes"),
    Row("The same, read one by one", "memory-singly", REDIS, 32, Scale.BYTES, "pending_row_bytes"),
    Row("Memory per idle stream", "memory", REDIS, 256 * KIB, Scale.BYTES, "idle_stream_bytes"),
]

OTHERS = [
    *sized("batch", (32, 64), AERONS, None, ", Aeron without blocks"),
    Row("`paced` p99.9", "paced", FLOOR, None, Scale.COST, "p999_ns"),
    Row("`paced` maximum", "paced", FLOOR, None, Scale.COST, "max_ns"),
    Row("`paced` p99.9, durable", "paced-durable", (), metric="p999_ns"),
    Row("`paced` maximum, durable", "paced-durable", (), metric="max_ns"),
    *sized("replay", (64, KIB), FLOOR, None),
    Row("`group`, 64 B in 1 field", "1-field", REDIS),
    Row("`group`, 64 B in 5 fields", "5-fields", REDIS),
    Row("`group`, 256 B in 20 fields", "20-fields", REDIS, size=256),
    Row("`group`, 8 producers", "8-producers", REDIS),
    Row("`group`, 8 members", "8-members", REDIS),
    Row("`group`, each of 16 groups", "16-groups", REDIS),
    Row("`group`, durable", "group-durable", REDIS),
    Row("`single`, first lap", "first-lap", SHARED),
]
