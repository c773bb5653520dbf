import os

import pytest
from driver import ctl, eventually
from redis_nodes import KEEPS_ALL, Node

__all__ = ["ctl"]


@pytest.fixture
def start_redis(tmp_path):
    program = os.environ.get("SHMSTREAM_REDIS_SERVER", "redis-server")
    nodes = []

    def start(*options):
        nodes.append(Node(program, tmp_path, *options))
        return nodes[-1]

    yield start
    for node in nodes:
        node.kill()


@pytest.fixture
def server(start_redis):
    """It loses nothing to a kill."""
    return start_redis(*KEEPS_ALL)


class Link:
    """The stream `s` and the key `s`, as a source and a target that take Redis commands."""

    def __init__(self, driver, node, flag):
        self.ctl, self.node, self.outbound = driver, node, flag == "--to"
        self.words = ["bridge", "s", flag, node.url]
        ends = (driver, lambda *words: self.node(*words))
        self.source, self.target = ends if self.outbound else ends[::-1]

    def fill(self, count):
        if self.outbound:
            self.ctl("produce", "s", input="".join(f"{n}\n" for n in range(count)))
        else:
            self.node.fill(count)

    def once(self, *options):
        return self.ctl.json(*self.words, "--once", *options)["entries"]

    def refused(self):
        return self.ctl(*self.words, "--once", status=1)

    def follow(self):
        self.bridge = self.ctl.start(*self.words)

    def copied(self):
        return int(self.target("XLEN", "s"))

    def wait_for(self, count):
        def reached():
            assert self.bridge.poll() is None, self.bridge.stderr.read()
            return self.copied() >= count

        eventually(reached)

    def catch_up(self):
        self.wait_for(int(self.source("XLEN", "s")))

    def assert_equal(self):
        same = self.ctl("XRANGE", "s", "-", "+") == self.node.dump()
        assert same and self.copied() > 0


@pytest.fixture(params=["--to", "--from"])
def connect(request, ctl):
    """Makes a link to a node, in each direction in turn."""
    return lambda node: Link(ctl, node, request.param)


@pytest.fixture
def link(connect, server):
    return connect(server)
