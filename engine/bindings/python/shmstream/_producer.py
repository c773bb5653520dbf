"""Appending."""

import time
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from shmstream import _native
from shmstream._handle import Handle, Name, seconds
from shmstream._id import Id, IdLike

Bytes = bytes | bytearray | memoryview | str
Value = Bytes | int | float
Payload = (
    Bytes
    | Mapping[str, Value]
    | Mapping[bytes, Value]
    | Sequence[tuple[Name, Value]]
    | _native.Entry
)
"""Bytes, which read back as the field `data`, or fields. Text is stored as UTF-8."""


class Appended(NamedTuple):
    id: Id
    duplicate: bool
    """True when the key was known: nothing was appended, and `id` is the earlier entry's."""


class Producer(Handle):
    """Appends to a stream. With no room, a call waits for the timeout, then raises FullError."""

    def __init__(self, stream: _native.Stream, timeout: float | None) -> None:
        self._native = _native.Producer(stream)
        self._timeout = seconds(timeout)

    def close(self) -> None:
        self._native.close()

    def append(self, payload: Payload, id: IdLike | None = None) -> Id:
        """Appends one entry, under a generated ID unless `id` is given."""
        return self._native.append(payload, id, self._timeout)

    def try_append(self, payload: Payload, id: IdLike | None = None) -> Id | None:
        """The same without waiting: None if the stream is full."""
        return self._native.try_append(payload, id)

    async def append_async(self, payload: Payload, id: IdLike | None = None) -> Id:
        """The same as append(), but other tasks run while it waits. Cancelled, it adds nothing."""
        import asyncio  # Slow to import, and loaded already if this runs.

        deadline = time.monotonic() + self._timeout
        pause = 0.001
        while (left := deadline - time.monotonic()) > 0:
            if (appended := self.try_append(payload, id)) is not None:
                return appended
            await asyncio.sleep(min(pause, left))
            pause = min(2 * pause, 0.02)
        return self._native.append(payload, id, 0)

    def append_batch(self, payloads: Iterable[Payload]) -> Id:
        """Appends in order, and returns the last ID, or 0-0 for no entries."""
        if isinstance(payloads, str | bytes | Mapping):
            raise TypeError("append_batch takes several entries: use append for one")
        return self._native.append_batch(payloads, self._timeout)

    def append_once(self, payload: Payload, *, producer: Name, key: Name | None = None) -> Appended:
        """Appends unless `key` is known for the name `producer`, so a retry lands only once.

        Left out, the key is derived from the entry's fields.
        """
        return Appended(*self._native.append_once(payload, producer, key, self._timeout))
