"""Opening a stream, and the calls on it as a whole."""

import os
from collections.abc import Iterable
from functools import partial
from typing import Literal, TypeVar
from weakref import WeakSet

from shmstream import _native
from shmstream._group import Group
from shmstream._handle import Handle, Name, at_most, seconds
from shmstream._id import START, Id, IdLike
from shmstream._info import Retain, Storage, StreamInfo
from shmstream._native import Batch
from shmstream._producer import Producer
from shmstream._source import OnGap, Reader, Wait

Path = str | bytes | os.PathLike[str]
_Child = TypeVar("_Child", bound=Handle | Group)


def _location(dir: Path | None, data_dir: Path | None) -> dict[str, bytes]:
    regions, data = _native.resolve(
        dir=os.fsencode(dir or ""), data_dir=os.fsencode(data_dir or "")
    )
    return {"dir": regions, "data_dir": data}


def open(
    name: Name,
    *,
    storage: Storage | None = None,
    retain: Retain | None = None,
    memory: int | None = None,
    state_memory: int | None = None,
    max_len: int | None = None,
    max_age: float | None = None,
    max_bytes: int | None = None,
    mode: int | None = None,
    owner_group: str | None = None,
    dir: Path | None = None,
    data_dir: Path | None = None,
    create: Literal["if_missing", "never", "exclusive"] = "if_missing",
    prefault: bool = False,
    checkpoint: bool = True,
) -> "Stream":
    """Opens a stream, creating it on first use and recovering it after a reboot.

    The settings from `storage` to `max_bytes` are stored with the stream: one that is given and
    disagrees with it is an error. By default it is durable, retains all, and may take 32 MiB.
    """
    this_open: dict[str, object] = {"prefault": prefault, "checkpoint": checkpoint}
    this_open.update(_location(dir, data_dir))
    native = _native.Stream.open(
        name,
        storage=storage,
        retain=retain,
        memory=memory,
        state_memory=state_memory,
        max_len=max_len,
        max_age=max_age,
        max_bytes=max_bytes,
        mode=mode,
        owner_group=owner_group,
        create=create,
        **this_open,
    )
    return Stream(native, this_open)


def list_streams(*, dir: Path | None = None, data_dir: Path | None = None) -> list[str]:
    """The names of all streams. It opens none."""
    return _native.list_streams(**_location(dir, data_dir))


def remove(name: Name, *, dir: Path | None = None, data_dir: Path | None = None) -> bool:
    """Deletes a stream and its data. False if there was none."""
    return _native.remove(name, **_location(dir, data_dir))


class Stream(Handle):
    """An open stream: see open(). Unpickled in another process, it opens the same stream there."""

    def __init__(self, native: _native.Stream, this_open: dict[str, object]) -> None:
        self.name = native.name()
        self.dead_letter_name = native.dead_letter_name()
        self._open: _native.Stream | None = native
        self._this_open = this_open
        self._children: WeakSet[Handle | Group] = WeakSet()

    def __repr__(self) -> str:
        return f"<Stream {self.name!r}>"

    def __reduce__(self) -> tuple[object, ...]:
        return partial(open, create="never", **self._this_open), (self.name,)

    def close(self) -> None:
        """Closes all that was made from it, and flushes what this process changed."""
        native, self._open = self._open, None
        while self._children:
            self._children.pop().close()
        if native is not None:
            native.flush()  # A batch that is still referenced keeps the engine's stream open.

    @property
    def _native(self) -> _native.Stream:
        if (native := self._open) is None:
            raise ValueError("the stream is closed")
        return native

    def _adopt(self, child: _Child) -> _Child:
        self._children.add(child)
        return child

    def producer(self, *, timeout: float | None = 5) -> Producer:
        """A producer whose appends wait up to `timeout` for room."""
        return self._adopt(Producer(self._native, timeout))

    def reader(
        self,
        after: IdLike = START,
        *,
        wait: Wait = "adaptive",
        on_gap: OnGap = "raise",
        durable_only: bool = False,
    ) -> Reader:
        """A reader that starts after an ID, or from START or END."""
        source = _native.Source.reader(
            self._native, after, wait=wait, on_gap=on_gap, durable_only=durable_only
        )
        return self._adopt(Reader(source))

    def group(self, name: Name) -> Group:
        """The group of this name. A new one starts at the first entry."""
        return self._adopt(Group(self, _native.Group.open(self._native, name)))

    def create_group(
        self,
        name: Name,
        after: IdLike = START,
        *,
        redeliver_after: float | None = None,
        max_deliveries: int | None = None,
    ) -> Group:
        """A new group, or ExistsError."""
        native = _native.Group.create(
            self._native,
            name,
            after,
            redeliver_after=redeliver_after,
            max_deliveries=max_deliveries,
        )
        return self._adopt(Group(self, native))

    def destroy_group(self, name: Name) -> bool:
        """Deletes a group and its pending list. False if there was none."""
        return _native.Group.destroy(self._native, name)

    def groups(self) -> list[Group]:
        return [self._adopt(Group(self, native)) for native in _native.Group.all(self._native)]

    @property
    def length(self) -> int:
        return self._native.length()

    @property
    def top_id(self) -> Id:
        """The highest ID ever used, or 0-0."""
        return self._native.top_id()

    def range(
        self,
        first: IdLike | None = None,
        last: IdLike | None = None,
        count: int | None = None,
        *,
        reverse: bool = False,
    ) -> Batch:
        """Up to `count` entries from `first` to `last`, both included; reversed, the newest."""
        return self._native.range(first, last, at_most(count), reverse)

    def trim(self, *, max_len: int | None = None, min_id: IdLike | None = None) -> int:
        """Removes the oldest entries past `max_len`, or below `min_id`. Returns how many."""
        return self._native.trim(min_id, max_len=max_len)

    def erase(self, ids: Iterable[IdLike]) -> int:
        """Deletes entries, and returns how many were there."""
        return self._native.erase(ids)

    def configure(
        self,
        *,
        max_len: int | None = None,
        max_age: float | None = None,
        max_bytes: int | None = None,
        flush_interval: float | None = None,
        dedup_window: float | None = None,
        dedup_keys: int | None = None,
    ) -> None:
        """Changes the limits that are given. For the `max_` ones, zero means no limit."""
        self._native.configure(
            max_len=max_len,
            max_age=max_age,
            max_bytes=max_bytes,
            flush_interval=flush_interval,
            dedup_window=dedup_window,
            dedup_keys=dedup_keys,
        )

    def wait_durable(self, id: IdLike, timeout: float | None = None) -> bool:
        """Waits until every entry up to `id` survives power loss. False after the timeout."""
        return self._native.wait_durable(id, seconds(timeout))

    def sync(self, timeout: float | None = 30) -> None:
        """Makes every append, ack, deletion, trim and group change so far durable, or raises."""
        self._native.sync(seconds(timeout))

    def info(self) -> StreamInfo:
        return StreamInfo(**self._native.info())
