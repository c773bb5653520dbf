"""Unchanged Redis clients, with native producers and consumers on the other side."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from driver import PATIENCE, eventually

LINES = [f"line {n}" for n in range(300)]
TEXT = "".join(line + "\n" for line in LINES)


def output_of(command, **options):
    return subprocess.check_output(command, text=True, timeout=PATIENCE, **options)


def consume(ctl, stream, count):
    words = ["consume", stream, "--group", "native", "--consumer", "n", "--count", str(count)]
    return ctl(*words)


@pytest.mark.parametrize("protocol", [[], ["-3"]])
def test_redis_cli(ctl, gateway, redis_tool, protocol):
    cli = [redis_tool("redis-cli"), *protocol, "-s", gateway.path]
    commands = "".join(f'XADD out * data "{line}"\n' for line in LINES)
    assert "errors: 0, replies: 300" in output_of([*cli, "--pipe"], input=commands)
    assert consume(ctl, "out", 300) == TEXT
    ctl("produce", "in", stdin=TEXT)
    assert output_of([*cli, "XRANGE", "in", "-", "+"]).splitlines()[2::3] == LINES
    assert output_of([*cli, "--scan"]).split() == ["in", "out"]


def test_redis_benchmark(ctl, serve, redis_tool):
    gateway = serve("--port", 0, "--no-password")
    host, port = gateway.tcp
    benchmark = [redis_tool("redis-benchmark"), "-q", "-h", host, "-p", str(port)]
    benchmark += ["-n", "8000", "-c", "10", "-P", "16"]
    report = output_of([*benchmark, "XADD", "s", "*", "data", "x"], stderr=subprocess.STDOUT)
    assert "requests per second" in report and "WARNING" not in report
    r = gateway.connect()
    length = r("XLEN s")
    assert length >= 8000
    assert consume(ctl, "s", length) == length * "x\n"
    r("XGROUP CREATE s g 0")
    output_of([*benchmark, *["XREADGROUP", "GROUP", "g", "a", "COUNT", "2", "STREAMS", "s", ">"]])
    assert r("XPENDING s g")[0] == length


def test_redis_py(ctl, gateway):
    redis = pytest.importorskip("redis")
    r = redis.Redis(unix_socket_path=gateway.path, decode_responses=True, client_name="py")
    r.xgroup_create("in", "g", "0", mkstream=True)
    ctl.start("produce", "in").stdin.write(TEXT.encode())
    while r.xlen("out") < len(LINES):
        [(_, entries)] = r.xreadgroup("g", "py", {"in": ">"}, count=70, block=0)
        with r.pipeline() as transaction:
            for id, fields in entries:
                transaction.xadd("out", fields, maxlen=1000).xack("in", "g", id)
            assert transaction.execute()[1::2] == len(entries) * [1]
    assert consume(ctl, "out", 300) == TEXT
    assert r.xpending("in", "g")["pending"] == r.xinfo_groups("in")[0]["lag"] == 0
    assert r.xinfo_stream("out")["last-entry"][1] == {"data": LINES[-1]}
    assert r.xautoclaim("in", "g", "other", 0)[1] == []
    assert r.info()["redis_mode"] == "standalone"
    with pytest.raises(redis.ResponseError, match="BUSYGROUP"):
        r.xgroup_create("in", "g")


def test_node_redis(ctl, gateway):
    here = Path(__file__).parent
    probe = ["node", "-e", "require('redis')"]
    if not shutil.which("node") or subprocess.run(probe, cwd=here, capture_output=True).returncode:
        pytest.skip("no node-redis: install Node.js and put npm's `redis` on NODE_PATH")
    command = ["node", here / "relay.cjs", gateway.path, str(len(LINES))]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as relay:
        try:
            r = gateway.connect()
            eventually(lambda: r.info("blocked_clients") == "1")
            ctl("produce", "in", stdin=TEXT)
            summary = json.loads(relay.communicate(timeout=PATIENCE)[0])
        finally:
            relay.kill()
    assert summary == {"pending": 0, "lag": 0, "length": 300}
    assert consume(ctl, "out", 300) == TEXT
