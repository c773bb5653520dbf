"""A small Redis client that shows what stock clients hide: error texts and the two nils."""

import io
import shlex
import socket

from driver import PATIENCE

NIL_ARRAY = "(nil array)"


class Error(str):
    """An error reply."""

    def __repr__(self):
        return f"Error({super().__repr__()})"


def encode(words):
    """Text is Latin-1 here, so that a string can hold any bytes."""
    parts = "".join(f"${len(word)}\r\n{word}\r\n" for word in map(str, words))
    return f"*{len(words)}\r\n{parts}".encode("latin-1")


def read_reply(file):
    line = file.readline().decode("latin-1")
    if not line:
        raise EOFError("the server closed the connection")
    kind, text = line[0], line[1:-2]
    if kind in "+-":
        return Error(text) if kind == "-" else text
    if kind == "_":
        return None
    size = int(text)
    if kind == ":":
        return size
    if kind in "$=":
        return None if size < 0 else file.read(size + 2)[:-2].decode("latin-1")
    if kind == "%":
        return {read_reply(file): read_reply(file) for _ in range(size)}
    assert kind == "*", line
    return NIL_ARRAY if size < 0 else [read_reply(file) for _ in range(size)]


def decode(raw):
    return read_reply(io.BytesIO(raw))


def record(reply):
    """A map, from either protocol."""
    return reply if isinstance(reply, dict) else dict(zip(reply[::2], reply[1::2], strict=True))


def ids(entries):
    """The IDs of entries or pending rows, as one string without the "-0"s."""
    return " ".join(entry[0].removesuffix("-0") for entry in entries)


class Client:
    def __init__(self, address):
        self.socket = socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET)
        self.socket.settimeout(PATIENCE)
        try:
            self.socket.connect(address)
        except OSError:
            self.socket.close()
            raise
        self.file = self.socket.makefile("rb")

    def send(self, line, *words):
        """Sends `line`, split as a shell would, and then `words` as they are."""
        self.socket.sendall(encode([*shlex.split(line), *words]))

    def read(self):
        return read_reply(self.file)

    def __call__(self, line, *words):
        self.send(line, *words)
        return self.read()

    def pipeline(self, commands):
        self.socket.sendall(b"".join(map(encode, commands)))
        return [self.read() for _ in commands]

    def was_closed(self):
        """Whether the server closes the connection with nothing more to say."""
        try:
            return self.file.read() == b""
        except ConnectionResetError:
            return True

    def close(self):
        self.file.close()
        self.socket.close()

    def info(self, name):
        lines = self("INFO all").splitlines()
        return dict(line.split(":", 1) for line in lines if ":" in line)[name]

    def fill(self, count, key="s"):
        """Adds the IDs 1-0 to count-0."""
        replies = self.pipeline([["XADD", key, n, "f", "v"] for n in range(1, count + 1)])
        assert replies[-1] == f"{count}-0"
