import os

import pytest
from driver import ctl
from link import Link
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


@pytest.fixture(params=["--to", "--from"])
def link(request, ctl, server):
    return Link(ctl, server, request.param)
