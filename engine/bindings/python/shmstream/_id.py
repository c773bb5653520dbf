"""Entry IDs and positions."""

from datetime import datetime, timedelta, timezone
from typing import Final, NamedTuple

_EPOCH = datetime.fromtimestamp(0, timezone.utc)
_MILLISECOND = timedelta(milliseconds=1)


class Id(NamedTuple):
    """An entry's ID, `ms-seq`. IDs rise strictly along a stream, and compare as tuples."""

    ms: int
    seq: int = 0

    def __str__(self) -> str:
        return f"{self.ms}-{self.seq}"

    @staticmethod
    def parse(text: str | bytes) -> "Id":
        """Reads "ms-seq" or "ms"."""
        from shmstream._native import parse_id  # It imports this module.

        return parse_id(text)

    @staticmethod
    def at(time: datetime) -> "Id":
        """The lowest ID that an entry appended at `time` can have."""
        return Id(max((time.astimezone(timezone.utc) - _EPOCH) // _MILLISECOND, 0))

    @property
    def time(self) -> datetime:
        """When an entry with a generated ID was appended, in UTC."""
        return _EPOCH + self.ms * _MILLISECOND


IdLike = Id | str | bytes

START: Final = "0"
"""As `after`: from the first entry that the stream holds."""
END: Final = "$"
"""As `after`: from the next entry to be appended."""
