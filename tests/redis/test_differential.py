"""The same random commands go to the gateway and to Redis 8.8, and the replies must agree.

SHMSTREAM_DIFF_COMMANDS sets the length of each run, and SHMSTREAM_DIFF_SEED the seed.
"""

import itertools
import os
import time

import pytest
from driver import PATIENCE
from generator import DAY, TICK, batches, mangled
from resp import Error, decode, encode, record

COMMANDS = int(os.environ.get("SHMSTREAM_DIFF_COMMANDS", 30_000))
SEED = int(os.environ.get("SHMSTREAM_DIFF_SEED", 1))
REOPEN_EVERY = 3000
SEPARATOR = b"+PONG\r\n"
LISTED_DIFFERENCES = {"radix-tree-keys", "radix-tree-nodes", "entries-read", "lag"}


def exchange(clients, commands):
    """Each client's raw replies, so that only those that differ need decoding."""
    request = b"".join(encode(words) + b"PING\r\n" for words in commands) + b"ECHO done\r\n"
    for client in clients:
        client.socket.sendall(request)
    answers = []
    for client in clients:
        raw = bytearray()
        while not raw.endswith(SEPARATOR + b"$4\r\ndone\r\n"):
            part = client.file.read1(1 << 20)
            assert part, "the server closed the connection"
            raw += part
        answers.append(raw.split(SEPARATOR)[:-1])
    return zip(commands, *answers, strict=True)


def moment(ms):
    """A time in this run is "lately", and -1 is never."""
    if ms == -1:
        return None
    return "lately" if ms > time.time() * 1000 - DAY else round(ms / TICK)


def since(idle):
    return None if idle == -1 else moment(time.time() * 1000 - idle)


def deliveries(count):
    """Saturated counts, and those near them, differ."""
    return count if 0 <= count < 2**31 else "very many"


def plain_record(reply):
    result = {k: v for k, v in record(reply).items() if k not in LISTED_DIFFERENCES}
    for name, value in result.items():
        if name in ("idle", "inactive"):
            result[name] = since(value)
        elif name in ("seen-time", "active-time"):
            result[name] = moment(value)
        elif name in ("groups", "consumers") and isinstance(value, list):
            result[name] = list(map(plain_record, value))
        elif name == "pending" and isinstance(value, list):
            result[name] = [[*row[:-2], moment(row[-2]), deliveries(row[-1])] for row in value]
    return result


def plain_row(row):
    return row if len(row) == 2 else [*row[:2], since(row[2]), deliveries(row[3])]


def comparable(words, raw):
    """A reply without what the clock decides, and without the listed differences."""
    reply = decode(raw)
    if not isinstance(reply, list | dict):
        return reply
    if words[0] == "XINFO":
        return plain_record(reply) if words[1] == "STREAM" else list(map(plain_record, reply))
    if words[0] == "XPENDING" and len(words) > 3:
        return list(map(plain_row, reply))
    if words[0] == "XREADGROUP":
        pairs = reply.items() if isinstance(reply, dict) else reply
        return [[key, list(map(plain_row, entries))] for key, entries in pairs]
    return reply


def brief(value):
    if isinstance(value, dict):
        return {key: brief(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(brief, value))
    return value[:100] if isinstance(value, Error) else str(value)[:20]


def check_same(words, got, wanted, where):
    if got != wanted and (ours := comparable(words, got)) != (theirs := comparable(words, wanted)):
        pytest.fail(
            f"seed {SEED}, {where}: {brief(words)}\nours:  {brief(ours)}\nRedis: {brief(theirs)}"
        )


def check_lag(client, key):
    groups = client("XINFO GROUPS", key)
    for group in map(record, [] if isinstance(groups, Error) else groups):
        unread = client("XRANGE", key, "(" + group["last-delivered-id"], "+")
        assert group["lag"] == len(unread), group


def prepare(server, protocol):
    client = server.connect()
    client("HELLO", protocol)
    # Where Redis ends a `~` or an ACKED trim depends on its nodes, unless each holds one entry.
    assert client("CONFIG SET stream-idmp-duration 86400 stream-node-max-entries 1") == "OK"
    return client


@pytest.mark.parametrize(
    ("storage", "lengths"), [("memory", [6, 25, 120]), ("durable", [6, 25, 120, 3000])]
)
def test_random_commands_get_the_replies_of_redis(serve, real_redis, ctl, storage, lengths):
    # The least region has the smallest segments, and the longest key does not fit in it.
    script = batches(SEED, lengths)
    sent = 0
    for protocol in itertools.cycle([2, 3]):
        gateway = serve("--storage", storage, "--memory", "1M", "--timeout", f"{PATIENCE}s")
        ours, theirs = prepare(gateway, protocol), prepare(real_redis, protocol)
        keys = set()
        for key, commands in itertools.islice(script, REOPEN_EVERY // 100):
            keys.add(key)
            for words, got, wanted in exchange([ours, theirs], commands):
                sent += 1
                check_same(words, got, wanted, f"command {sent}")
        everything = [["XINFO", "STREAM", key, "FULL", "COUNT", 0] for key in sorted(keys)]
        for words, got, wanted in exchange([ours, theirs], everything):
            check_same(words, got, wanted, f"after command {sent}")
            check_lag(ours, words[2])
        theirs.close()
        assert gateway.stop() == 0
        if sent >= COMMANDS:
            break
        if storage == "durable":
            ctl.reboot()


def test_malformed_commands_get_the_errors_of_redis(serve, real_redis):
    clients = [serve("--storage", "memory", "--memory", "1M").connect(), real_redis.connect()]
    # The highest entry is live, so that neither side lets XSETID lower the top ID.
    reset = ["FLUSHALL", "XADD s 1 f v", "XGROUP CREATE s g 0", "XREADGROUP GROUP g a STREAMS s >"]
    reset = [line.split() for line in reset]
    errors = set()
    changed = True
    for words in itertools.islice(mangled(SEED), COMMANDS // 8):
        *_, (_, got, wanted) = exchange(clients, [*(reset if changed else []), words])
        changed = not (got.startswith(b"-") or wanted.startswith(b"-"))
        if not changed:
            assert got == wanted, words
            errors.add(bytes(wanted[:30]))
    assert len(errors) > 30
