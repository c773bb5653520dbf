"""Reading, alone or in a group."""

import time
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Literal

from shmstream import _native
from shmstream._handle import Handle, at_most, seconds
from shmstream._id import IdLike
from shmstream._native import Batch

Wait = Literal["adaptive", "spin", "sleep"]
OnGap = Literal["raise", "report"]

_BATCH = 1024


class Source(Handle):
    """What Reader and Consumer share. Iterating it gives batches for ever."""

    def __init__(self, native: _native.Source) -> None:
        self._native = native
        self._end_async_wait: Callable[[], None] | None = None

    def close(self) -> None:
        if self._end_async_wait is not None:
            self._end_async_wait()  # The event loop must let go of the descriptor first.
        self._native.close()

    def read(self, count: int = _BATCH, timeout: float | None = None, min_count: int = 1) -> Batch:
        """Up to `count` entries, once there are `min_count`, or else what came within `timeout`.

        The batch is false if nothing came.
        """
        return self._native.read(at_most(count), at_most(min_count), seconds(timeout))

    def batches(self, count: int = _BATCH, timeout: float | None = None) -> Iterator[Batch]:
        """Reads until nothing has come for `timeout`."""
        while batch := self.read(count, timeout):
            yield batch

    def __iter__(self) -> Iterator[Batch]:
        return self.batches()

    def fileno(self) -> int:
        """For select or epoll. When it is readable, read with `timeout=0` until a false batch."""
        return self._native.fd()

    async def read_async(self, count: int = _BATCH, timeout: float | None = None) -> Batch:
        """The same as read(), but other tasks run meanwhile. Cancelled, it takes no entry."""
        import asyncio  # Slow to import, and loaded already if this runs.

        deadline = time.monotonic() + seconds(timeout)
        self.fileno()  # From here on, an empty read arms the descriptor.
        await asyncio.sleep(0)  # A busy stream must not starve the other tasks.
        while not (batch := self.read(count, 0)) and (left := deadline - time.monotonic()) > 0:
            await self._until_readable(left)
        return batch

    async def batches_async(
        self, count: int = _BATCH, timeout: float | None = None
    ) -> AsyncIterator[Batch]:
        """Reads until nothing has come for `timeout`."""
        while batch := await self.read_async(count, timeout):
            yield batch

    def __aiter__(self) -> AsyncIterator[Batch]:
        return self.batches_async()

    async def _until_readable(self, timeout: float) -> None:
        import asyncio

        if self._end_async_wait is not None:
            raise RuntimeError("another task is already waiting on this reader or consumer")
        loop = asyncio.get_running_loop()
        descriptor = self.fileno()
        ended: asyncio.Future[None] = loop.create_future()

        def end() -> None:
            if self._end_async_wait is end:
                self._end_async_wait = None
                loop.remove_reader(descriptor)
                timer.cancel()
            if not ended.done():
                ended.set_result(None)

        self._end_async_wait = end
        loop.add_reader(descriptor, end)
        timer = loop.call_later(min(timeout, 3600), end)
        try:
            await ended
        finally:
            end()


class Reader(Source):
    """Follows a stream in order. It holds nothing back from trims or reuse."""

    def seek(self, after: IdLike) -> None:
        """Goes on after this ID, or from START or END."""
        self._native.seek(after)


class Consumer(Source):
    """A member of a group. When it closes or its process dies, the others get what it held."""

    def ack(self, id: IdLike) -> bool:
        """Acknowledges one entry. False if it was not pending."""
        return self._native.ack(id)

    def nack(self, id: IdLike, delay: float = 0) -> bool:
        """Hands one entry back, to come again after `delay`. False if it is no longer ours."""
        return self._native.nack(id, delay)

    def extend(self, id: IdLike) -> bool:
        """Restarts one entry's `redeliver_after` lease. False if it is no longer ours."""
        return self._native.extend(id)
