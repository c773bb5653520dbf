"""What streams, producers, readers and consumers share."""

import math
import sys
from abc import ABC, abstractmethod
from typing import TypeVar

_Self = TypeVar("_Self", bound="Handle")

Name = str | bytes


class Handle(ABC):
    """Closes at the end of a `with` block, or else when it is collected."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[object, ...]:
        raise TypeError(
            f"a {type(self).__name__} belongs to its process: "
            "send the Stream or the Group, and open one there"
        )


def seconds(timeout: float | None) -> float:
    """A timeout as the native module takes it."""
    return math.inf if timeout is None else timeout


def at_most(count: int | None) -> int:
    """A count as the native module takes it."""
    if count is not None and count < 0:
        raise ValueError(f"a count cannot be negative: {count}")
    return sys.maxsize if count is None else min(count, sys.maxsize)
