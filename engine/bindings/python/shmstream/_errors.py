"""What the engine raises."""


class Error(Exception):
    """Any failure of a stream. The message names the cause and the remedy."""

    code: str
    """The name of the C++ `Errc`, such as "gone" or "id_too_small"."""


class InvalidArgumentError(Error, ValueError):
    """A bad ID, name, size or option."""


class NotFoundError(Error):
    """No such stream, group or entry."""


class ExistsError(Error):
    """The stream or group is already there."""


class BusyError(Error):
    """A live process holds the consumer's name or the data directory."""


class FullError(Error):
    """There was no room within the timeout."""

    appended: int
    """How many of a batch's first entries did land."""


class GapError(Error):
    """Entries were dropped before they were read. The next read goes on after them."""

    missed: int


_CLASSES: dict[str, type[Error]] = {
    "invalid_argument": InvalidArgumentError,
    "not_found": NotFoundError,
    "no_group": NotFoundError,
    "exists": ExistsError,
    "busy": BusyError,
    "full": FullError,
    "gap": GapError,
}


def make_error(code: str, message: str, count: int) -> Error:
    """Called by the native module. Attributes, unlike a constructor's arguments, pickle as is."""
    error = _CLASSES.get(code, Error)(message)
    error.code = code
    if isinstance(error, FullError):
        error.appended = count
    elif isinstance(error, GapError):
        error.missed = count
    return error
