"""Consumer groups."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from shmstream import _native
from shmstream._handle import Name, at_most
from shmstream._id import START, IdLike
from shmstream._info import ConsumerInfo, GroupInfo, PendingRow
from shmstream._source import Consumer, OnGap, Wait

if TYPE_CHECKING:
    from shmstream._stream import Stream


class Group:
    """Hands each entry to one of its consumers. It can be pickled, and closes with its stream."""

    def __init__(self, stream: "Stream", native: _native.Group) -> None:
        self.stream = stream
        self.name = native.name()
        self._open: _native.Group | None = native

    def __repr__(self) -> str:
        return f"<Group {self.name!r} of {self.stream.name!r}>"

    def __reduce__(self) -> tuple[object, ...]:
        return self.stream.group, (self.name,)

    def close(self) -> None:
        """Lets go of this object. The group and its consumers go on."""
        self._open = None

    @property
    def _native(self) -> _native.Group:
        if (native := self._open) is None:
            raise ValueError("the group is closed")
        return native

    def consumer(
        self,
        name: Name,
        *,
        no_ack: bool = False,
        wait: Wait = "adaptive",
        on_gap: OnGap = "raise",
        durable_only: bool = False,
    ) -> Consumer:
        """Joins the group. A name that a live consumer holds raises BusyError."""
        source = _native.Source.consumer(
            self._native, name, no_ack=no_ack, wait=wait, on_gap=on_gap, durable_only=durable_only
        )
        return self.stream._adopt(Consumer(source))

    def configure(
        self, *, redeliver_after: float | None = None, max_deliveries: int | None = None
    ) -> None:
        """Changes the settings that are given. Zero means never."""
        self._native.configure(redeliver_after=redeliver_after, max_deliveries=max_deliveries)

    def seek(self, after: IdLike) -> None:
        """Delivers from after this ID, or from START or END. Pending entries stay."""
        self._native.seek(after)

    def info(self) -> GroupInfo:
        return GroupInfo(**self._native.info())

    def consumers(self) -> list[ConsumerInfo]:
        return [ConsumerInfo(*row) for row in self._native.consumers()]

    def pending(
        self,
        first: IdLike = START,
        count: int | None = None,
        *,
        consumer: Name | None = None,
        min_idle: float = 0,
    ) -> list[PendingRow]:
        """The entries that were delivered and not acknowledged, in ID order."""
        rows = self._native.pending(first, at_most(count), consumer, min_idle)
        return [PendingRow(*row) for row in rows]

    def ack(self, ids: Iterable[IdLike]) -> int:
        """Acknowledges entries, whoever holds them. Returns how many were pending."""
        return self._native.ack(ids)

    def nack(self, ids: Iterable[IdLike]) -> int:
        """Takes entries from whoever holds them, for the next read. Returns how many."""
        return self._native.nack(ids)

    def remove_consumer(self, name: Name) -> int:
        """Hands a consumer's pending entries back to the group. Returns how many."""
        return self._native.remove_consumer(name)
