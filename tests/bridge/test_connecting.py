"""URLs, passwords and servers that do not answer."""

import signal
import socket
import tempfile

import pytest
from redis_nodes import HOST

SECRET = "pass word:#@"


@pytest.fixture
def push(ctl):
    ctl("XADD", "s", "1-0", "a", "b")

    def run(url, *more, status=0):
        return ctl.run("bridge", "s", "--to", url, "--once", *more, status=status).stderr.decode()

    return run


def test_forms_of_url(push, start_redis):
    with tempfile.TemporaryDirectory(prefix="shmstream-") as folder:
        server = start_redis("--unixsocket", f"{folder}/socket")
        urls = [f"{HOST}:{server.port}", f"{server.url}/", f"valkey://{HOST}:{server.port}/0"]
        for key, url in enumerate([*urls, f"{folder}/socket", f"unix://{folder}/socket"]):
            push(url, "--key", key)
            assert server("XLEN", key) == 1
    push(f"{server.url}/3")
    assert b"db3:keys=1" in server("INFO", "keyspace")


def test_a_sockets_path_may_be_relative(push, start_redis):
    server = start_redis("--unixsocket", "socket")
    push(f"{server.folder.name}/socket")
    assert server("XLEN", "s") == 1


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("", "no host"),
        ("redis://", "no host"),
        ("redis://:{port}", "no host"),
        ("redis://{host}:0", "port"),
        ("redis://{host}:{port}0000", "port"),
        ("redis://{host}:{port}/orders", "database"),
        ("http://{host}:{port}", "scheme"),
        ("rediss://{host}:{port}", "TLS"),
        ("redis://:hunter2@{host}:{port}", "--password-file"),
    ],
)
def test_a_bad_url(push, server, url, cause):
    error = push(url.format(host=HOST, port=server.port), status=2)
    assert cause in error and "hunter2" not in error
    assert server("DBSIZE") == 0


def test_passwords(ctl, push, server, tmp_path):
    server("ACL", "SETUSER", "mirror", "on", ">other", "~s", "+@stream", "+multi", "+exec")
    server("CONFIG", "SET", "requirepass", SECRET)
    assert "$SHMSTREAM_REDIS_PASSWORD" in push(server.url, status=1)
    ctl.env["SHMSTREAM_REDIS_PASSWORD"] = "hunter2"
    error = push(server.url, status=1)
    assert "WRONGPASS" in error and "hunter2" not in error

    file = tmp_path / "password"
    assert "No such file" in push(server.url, "--password-file", file, status=1)
    file.write_text("\n")
    assert "holds no password" in push(server.url, "--password-file", file, status=1)
    file.write_bytes(f"\ufeff{SECRET}\r\n".encode())
    push(server.url, "--password-file", file, "--key", "by file")
    ctl.env["SHMSTREAM_REDIS_PASSWORD"] = SECRET
    push(server.url, "--key", "by variable")
    ctl.env["SHMSTREAM_REDIS_PASSWORD"] = "other"
    as_user = server.url.replace("//", "//mirror@")
    push(as_user)
    assert "NOPERM" in push(as_user, "--key", "forbidden", status=1)
    assert sorted(server("KEYS", "*")) == [b"by file", b"by variable", b"s"]


def test_it_gives_up_on_a_server_that_is_frozen_or_down(push, server):
    server.process.send_signal(signal.SIGSTOP)
    assert "no answer in time: gave up" in push(server.url, "--give-up", "0", status=1)
    server.kill()
    assert "refused: gave up after 100ms" in push(server.url, "--give-up", "100ms", status=1)


def test_a_server_that_is_not_redis(ctl):
    with socket.create_server((HOST, 0)) as listener:
        bridge = ctl.start(
            "bridge", "s", "--from", f"{HOST}:{listener.getsockname()[1]}", text=True
        )
        with listener.accept()[0] as peer:
            peer.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")
            assert bridge.wait() == 1
    assert "is not Redis" in bridge.stderr.read()
