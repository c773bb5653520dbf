"""Snapshots of a stream and its groups. Times are seconds since the epoch."""

from dataclasses import dataclass
from typing import Literal

from shmstream._id import Id

Storage = Literal["durable", "memory"]
Retain = Literal["all", "consumed", "latest"]


@dataclass(frozen=True, slots=True)
class StreamInfo:
    name: str
    storage: Storage
    retain: Retain
    length: int
    entries_added: int
    first_id: Id
    top_id: Id
    groups: int
    max_len: int
    max_age: float
    max_bytes: int
    memory: int
    memory_reserved: int
    max_entry_size: int
    full_because: str
    """Why the stream cannot grow, with the remedy. Empty while it can."""
    durable_id: Id | None
    """Every entry up to this ID survives power loss. None for a memory stream."""
    disk_bytes: int
    disk_error: str


@dataclass(frozen=True, slots=True)
class GroupInfo:
    name: str
    consumers: int
    pending: int
    lag: int
    """The exact number of entries not yet delivered."""
    last_delivered_id: Id
    missed: int
    redelivered: int
    dead_lettered: int
    redeliver_after: float
    max_deliveries: int


@dataclass(frozen=True, slots=True)
class ConsumerInfo:
    name: str
    pending: int
    alive: bool
    """Whether a live process has this consumer open."""
    seen: float


@dataclass(frozen=True, slots=True)
class PendingRow:
    id: Id
    consumer: str | None
    """None for a nacked entry."""
    delivered: float
    deliveries: int
