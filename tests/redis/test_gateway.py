"""The gateway as a server: its sockets, native neighbours, and clients that behave badly."""

import os
import resource
import signal
import socket
import stat

import pytest
from driver import eventually
from resp import NIL_ARRAY, Error, encode, ids, record

KIB = 1 << 10


def test_the_socket_is_private_and_removed_at_the_end(ctl, gateway):
    assert stat.S_IMODE(os.stat(gateway.path).st_mode) == 0o600
    assert "in use" in ctl.error("serve", "--socket", gateway.path)
    assert gateway.connect()("PING") == "PONG"
    gateway.process.send_signal(signal.SIGINT)
    assert gateway.process.wait() == 0
    assert not os.path.exists(gateway.path)


def test_json_names_the_address(ctl):
    server = ctl.start("serve", "--socket", "streams.sock", "--json")
    assert ctl.line_from(server.stdout) == '{"listening":"streams.sock"}\n'


def test_only_a_dead_socket_is_replaced(ctl, gateway):
    file = gateway.path + ".txt"
    with open(file, "w") as out:
        out.write("precious")
    ctl("serve", "--socket", file, status=1)
    assert os.path.getsize(file) == 8

    gateway.process.kill()
    gateway.process.wait()
    successor = ctl.start("serve", "--socket", gateway.path)
    assert "listening" in ctl.line_from(successor.stderr)
    assert gateway.connect()("PING") == "PONG"


def test_tcp_needs_a_password(ctl, serve, tmp_path):
    assert "--no-password" in ctl.error("serve", "--port", "0", status=2)
    (tmp_path / "password").write_bytes(b"\xef\xbb\xbfopen sesame \r\n")
    gateway = serve("--port", 0, "--password-file", tmp_path / "password")
    assert gateway.tcp[0] == "127.0.0.1"
    r = gateway.connect(gateway.tcp)
    for line in ("XADD s * f v", "HELLO 3", "MULTI"):
        assert r(line).startswith("NOAUTH")
    for guess in ("", "open", "open sesameopen sesame"):
        assert r("AUTH", guess).startswith("WRONGPASS")
    assert r("AUTH 'open sesame'") == "OK"
    assert r("XLEN s") == 0
    r("RESET")
    assert r("XLEN s").startswith("NOAUTH")
    assert r("HELLO 3 AUTH default 'open sesame'")["proto"] == 3
    assert gateway.connect()("XLEN s") == 0

    stranger = gateway.connect(gateway.tcp)
    stranger.socket.sendall(b"*2\r\n$4\r\nAUTH\r\n$20000\r\n")
    assert "limit of 16384 bytes" in stranger.read()


def test_a_password_file_in_utf16_is_named(ctl, tmp_path):
    (tmp_path / "password").write_text("secret\r\n", encoding="utf-16")
    message = ctl.error("serve", "--port", "0", "--password-file", tmp_path / "password")
    assert "holds no password: the input is UTF-16" in message


def test_the_password_can_come_from_the_environment_or_be_waived(serve, ctl):
    gateway = serve("--port", 0, "--no-password")
    assert gateway.connect(gateway.tcp)("XLEN s") == 0
    ctl.env["SHMSTREAM_PASSWORD"] = "secret"
    gateway = serve("--port", 0)
    r = gateway.connect(gateway.tcp)
    assert (r("XLEN s")[:6], r("AUTH secret"), r("XLEN s")) == ("NOAUTH", "OK", 0)


def test_settings_apply_only_to_the_streams_that_it_creates(ctl, serve):
    ctl("create", "native", "--memory", "4M")
    r = serve("--storage", "memory", "--memory", "2M").connect()
    r.fill(1, "native")
    r.fill(1, "made")
    found = [ctl.json("info", name) for name in ("native", "made")]
    assert [info["storage"] for info in found] == ["durable", "memory"]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP])
def test_a_stop_makes_everything_durable(serve, ctl, stop):
    gateway = serve("--flush-interval", "10s")
    r = gateway.connect()
    r.fill(3)
    for line in ("XGROUP CREATE s g 0", "XREADGROUP GROUP g a STREAMS s >", "XACK s g 2"):
        r(line)
    once = r("XADD s IDMP p i * f v")
    assert gateway.stop(stop) == 0
    ctl.reboot()
    r = serve().connect()
    assert ids(r("XPENDING s g - + 9")) == "1 3"
    assert r("XADD s IDMP p i * f v") == once


def test_native_processes_wake_blocked_clients(ctl, gateway):
    r = gateway.connect()
    reader = gateway.block("XREAD BLOCK 0 STREAMS s $")
    ctl("produce", "s", stdin="created\n")
    assert reader.read()[0][1][0][1] == ["data", "created"]

    r("XGROUP CREATE s g $")
    for round in "123":
        member = gateway.block("XREADGROUP GROUP g a BLOCK 0 STREAMS s >")
        ctl("produce", "s", stdin=round)
        assert member.read()[0][1][0][1] == ["data", round]

    member = gateway.block("XREADGROUP GROUP g a BLOCK 0 STREAMS s >")
    ctl("XGROUP", "DESTROY", "s", "g")
    assert member.read().startswith("NOGROUP")


def test_a_stream_that_another_process_replaced_is_opened_anew(ctl, gateway):
    r = gateway.connect()
    r.fill(3)
    reader = gateway.block("XREAD BLOCK 0 STREAMS s $")
    ctl("DEL", "s")
    assert r("EXISTS s") == 0
    ctl("XADD", "s", "2", "f", "v")
    assert r("XADD s 3 f v") == "3-0"
    ctl("XADD", "s", "4", "f", "v")
    assert ids(reader.read()[0][1]) == "4"


def test_a_group_that_another_process_replaced_is_found_anew(ctl, gateway):
    r = gateway.connect()
    r.fill(2)
    for _ in range(2):
        ctl(stdin="XGROUP DESTROY s g\nXGROUP CREATE s g 0\n")
        assert ids(r("XREADGROUP GROUP g a COUNT 1 STREAMS s >")[0][1]) == "1"
    ctl("XGROUP", "DESTROY", "s", "g")
    assert r("XREADGROUP GROUP g a STREAMS s >").startswith("NOGROUP No such key 's'")


def test_commands_behind_a_blocked_one_wait_their_turn(gateway):
    client = gateway.block("XREAD BLOCK 0 STREAMS s $")
    client.send("XADD t 1 f v")
    r = gateway.connect()
    assert r("XLEN t") == 0
    r("XADD s 1 f v")
    assert (ids(client.read()[0][1]), client.read()) == ("1", "1-0")


@pytest.mark.parametrize("options", ["", "NOACK"])
def test_a_client_that_leaves_while_blocked_takes_no_entry(ctl, gateway, options):
    r = gateway.connect()
    r("XGROUP CREATE s g $ MKSTREAM")
    leaver = gateway.block(f"XREADGROUP GROUP g a BLOCK 0 {options} STREAMS s >")
    # Stopped, the gateway finds the append before it finds that the client has left.
    ctl.freeze(gateway.process)
    r.send("XADD s 1 f v")
    leaver.close()
    gateway.process.send_signal(signal.SIGCONT)
    assert r.read() == "1-0"
    assert ids(r("XREADGROUP GROUP g b STREAMS s >")[0][1]) == "1"

    gateway.block("XREAD BLOCK 0 STREAMS s $").close()
    eventually(lambda: r.info("blocked_clients") == "0")


def test_a_full_stream_parks_only_its_own_clients(serve):
    gateway = serve("--storage", "memory", "--memory", "1M", "--timeout", "1h")
    writer, r = gateway.connect(), gateway.connect()
    appends = [["XADD", "s", n, "f", "x" * KIB] for n in range(1, 1001)]
    writer.socket.sendall(b"".join(map(encode, [["MULTI"], *appends, ["EXEC"]])))
    eventually(lambda: r.info("blocked_clients") == "1")
    assert 0 < r("XLEN s") < 1000
    assert r("XADD other 1 f v") == "1-0"
    eventually(lambda: r("XTRIM s MAXLEN 1") >= 0 and r("XRANGE s 1000 +"))
    assert [writer.read() for _ in range(1002)][-1] == [f"{n}-0" for n in range(1, 1001)]


def test_xsetid_waits_for_room_like_an_append(serve):
    gateway = serve("--storage", "memory", "--memory", "1M", "--timeout", "1h")
    writer, r = gateway.connect(), gateway.connect()
    writer.socket.sendall(b"MULTI\n" + 800 * encode(["XADD", "s", "*", "f", "x" * KIB]) + b"EXEC\n")
    eventually(lambda: r.info("blocked_clients") == "1")
    setter = gateway.block("XSETID s 99999999999999")
    r("XTRIM s MAXLEN 0")
    assert setter.read() == "OK"


def test_a_stream_that_stays_full_refuses_and_loses_nothing(serve):
    r = serve("--storage", "memory", "--memory", "1M", "--timeout", "50ms").connect()
    r.fill(1)
    replies = [r("XADD s * f", "x" * 4 * KIB) for _ in range(300)]
    refusals = [reply for reply in replies if isinstance(reply, Error)]
    assert refusals and refusals[0].startswith("OOM stream 's' is full: ")
    assert r("XLEN s") == 1 + len(replies) - len(refusals)
    assert not isinstance(r("XADD s MAXLEN ~ 5 * f", "x" * 4 * KIB), Error)


def test_more_streams_than_it_can_keep_open(ctl):
    def few_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    lines = [f"XADD k{n % 40} * f v" for n in range(80)] + [f"XLEN k{n}" for n in range(40)]
    output = ctl(stdin="\n".join(lines), preexec_fn=few_descriptors)
    assert output.split()[80:] == 40 * ["2"]


def test_requests_may_come_in_any_pieces(gateway):
    client, r = gateway.connect(), gateway.connect()
    inline = b"\r\n*0\r\nxadd  s 2 'a b' \"\\x00\\n\"\nXRANGE s - +\r\n"
    for byte in encode(["XADD", "s", 1, "f", "v\r\n"]) + inline:
        client.socket.sendall(bytes([byte]))
        r("PING")
    replies = [client.read() for _ in range(3)]
    assert replies == ["1-0", "2-0", [["1-0", ["f", "v\r\n"]], ["2-0", ["a b", "\0\n"]]]]


def test_a_half_closed_client_gets_every_reply(gateway):
    client = gateway.connect()
    client.socket.sendall(5000 * encode(["XADD", "s", "*", "f", "v"]) + b"XLEN s\r\n*2\r\n$4")
    client.socket.shutdown(socket.SHUT_WR)
    assert [client.read() for _ in range(5001)][-1] == 5000
    assert client.was_closed()


@pytest.mark.parametrize(
    ("request_bytes", "cause"),
    [
        (b"*x\r\n", "invalid multibulk length"),
        (b"*9999999999\r\n", "invalid multibulk length"),
        (b"*" + 30 * b"0", "invalid multibulk length"),
        (b"*1\r\n*1\r\n", "expected '$', got '*'"),
        (b"*1\r\n$-1\r\n", "invalid bulk length"),
        (b"*1\r\n$3\r\nPING\r\n", "longer than its stated length"),
        (b"*1\r\n$9223372036854775807\r\n", "limit of 536870912 bytes"),
        (b'ECHO "a\r\n', "unbalanced quotes"),
        (64 * KIB * b"a", "too big inline request"),
        (b"POST / HTTP/1.1\r\n\r\nFLUSHALL\r\n", "not an HTTP server"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_malformed_request_ends_only_its_connection(gateway, request_bytes, cause):
    client = gateway.connect()
    client.socket.sendall(b"XADD s 1 f v\r\n" + request_bytes)
    assert client.read() == "1-0"
    error = client.read()
    assert error.startswith("ERR Protocol error: ") and cause in error
    assert client.was_closed()
    assert gateway.connect()("XLEN s") == 1


def test_a_client_that_reads_nothing_is_paused_alone(gateway):
    slow, r = gateway.connect(), gateway.connect()
    r("XADD s 1 f", "x" * 256 * KIB)
    slow.socket.sendall(200 * b"XRANGE s - +\r\n" + 100_000 * b"PING\r\n" + b"XADD s 2 f v\r\n")
    assert r("XLEN s") == 1
    assert int(r.info("total_commands_processed")) < 30
    assert slow.file.read(200 * (256 * KIB + 39) + 100_000 * 7).endswith(b"+PONG\r\n")
    assert slow.read() == "2-0"


def test_the_request_limit(serve):
    gateway = serve("--max-request", "64K")
    r = gateway.connect()
    assert r("XADD s 1 f", "x" * 63 * KIB) == "1-0"
    r("MULTI")
    assert r("XADD s 2 f", "x" * 40 * KIB) == "QUEUED"
    assert "limit of 65536 bytes" in r("XADD s 3 f", "x" * 40 * KIB)
    assert r("EXEC").startswith("EXECABORT")

    flooder = gateway.block("XREAD BLOCK 0 STREAMS s $")
    flooder.socket.sendall(11_000 * b"PING\r\n")
    assert flooder.was_closed()
    assert r("XLEN s") == 1


def test_the_reply_limit_loses_no_entry(serve):
    r = serve("--max-reply", "64K").connect()
    r.pipeline([["XADD", "s", n, "f", "x" * KIB] for n in range(1, 501)])
    assert "limit of 65536 bytes" in r("XRANGE s - +")
    assert len(r("XRANGE s - + COUNT 50")) == 50
    r("XGROUP CREATE s g 0")
    batches = list(iter(lambda: r("XREADGROUP GROUP g a NOACK STREAMS s >"), NIL_ARRAY))
    assert len(batches) > 1
    assert " ".join(ids(batch[0][1]) for batch in batches) == " ".join(map(str, range(1, 501)))


def test_the_client_limit(serve):
    gateway = serve("--max-clients", 2)
    first, second = gateway.connect(), gateway.connect()
    assert gateway.connect().read() == "ERR max number of clients reached"
    first.close()
    eventually(lambda: second.info("connected_clients") == "1")
    assert gateway.connect()("PING") == "PONG"


def test_the_engine_limits_give_errors(gateway):
    r = gateway.connect()
    assert "240" in r("XADD", "k" * 300, "*", "f", "v")
    assert "1024" in r("XGROUP CREATE s", "g" * 2000, "$", "MKSTREAM")
    value = "x" * 8 * KIB * KIB
    r("XADD s 1 f", value)
    assert isinstance(r("XADD s 2 f", 5 * value), Error)
    assert record(r("XINFO STREAM s"))["last-entry"] == ["1-0", ["f", value]]
