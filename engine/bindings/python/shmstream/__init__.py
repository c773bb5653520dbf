"""Redis Streams in shared memory, for processes on one Linux host.

    import shmstream

    with shmstream.open("orders") as orders:
        orders.producer().append({"type": "created", "id": 1001})
        consumer = orders.group("billing").consumer("c1")
        for batch in consumer.batches(100, timeout=2):
            for entry in batch:
                print(entry.id, entry.text("id"))
            batch.ack()

Durations are in seconds. A timeout of None waits for ever.
"""

from shmstream import _native
from shmstream._errors import (
    BusyError,
    Error,
    ExistsError,
    FullError,
    GapError,
    InvalidArgumentError,
    NotFoundError,
)
from shmstream._group import Group
from shmstream._id import END, START, Id
from shmstream._info import ConsumerInfo, GroupInfo, PendingRow, StreamInfo
from shmstream._native import Batch, Entry
from shmstream._producer import Appended, Payload, Producer
from shmstream._source import Consumer, Reader
from shmstream._stream import Stream, list_streams, open, remove

__version__ = _native.version()

__all__ = [
    "END",
    "START",
    "Appended",
    "Batch",
    "BusyError",
    "Consumer",
    "ConsumerInfo",
    "Entry",
    "Error",
    "ExistsError",
    "FullError",
    "GapError",
    "Group",
    "GroupInfo",
    "Id",
    "InvalidArgumentError",
    "NotFoundError",
    "Payload",
    "PendingRow",
    "Producer",
    "Reader",
    "Stream",
    "StreamInfo",
    "list_streams",
    "open",
    "remove",
]
