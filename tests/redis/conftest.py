import os
import shutil
import subprocess

import pytest
from driver import ctl
from servers import Gateway, Redis

__all__ = ["ctl"]


@pytest.fixture(scope="session")
def redis_server():
    program = shutil.which(os.environ.get("SHMSTREAM_REDIS_SERVER", "redis-server"))
    if not program or " v=8.8." not in subprocess.check_output([program, "--version"], text=True):
        pytest.skip("no Redis 8.8 to compare with: set SHMSTREAM_REDIS_SERVER to its redis-server")
    return program


@pytest.fixture(scope="session")
def redis_tool():
    """Finds redis-cli or redis-benchmark, beside the chosen server if they are there."""

    def find(name):
        beside = os.path.dirname(os.environ.get("SHMSTREAM_REDIS_SERVER", ""))
        return shutil.which(name, path=beside) or shutil.which(name) or pytest.skip(f"no {name}")

    return find


@pytest.fixture
def real_redis(redis_server):
    server = Redis(redis_server)
    yield server
    server.stop()


@pytest.fixture
def serve(ctl):
    """Starts a gateway with some options. At the end it must stop cleanly."""
    started = []

    def start(*options):
        started.append(Gateway(ctl, *options))
        return started[-1]

    yield start
    statuses = [gateway.stop() for gateway in started if gateway.process.returncode is None]
    assert not any(statuses)


@pytest.fixture
def gateway(serve):
    return serve()


@pytest.fixture(params=["memory", "durable", "redis"])
def server(request, serve):
    """The gateway with each kind of storage, and Redis to show that the test expects its ways."""
    if request.param == "redis":
        return request.getfixturevalue("real_redis")
    return serve("--storage", request.param)


@pytest.fixture
def r(server):
    return server.connect()
