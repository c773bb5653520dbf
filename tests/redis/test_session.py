"""The commands around streams: keys, transactions and the connection."""

from resp import Error, record


def test_keys_are_streams(r):
    names = ["../up", "a/b", "a b", "orders:eu", "订单".encode().decode("latin-1")]
    for name in names:
        r.fill(1, name)
    assert sorted(r("KEYS *")) == sorted(names)
    assert sorted(r("KEYS a[^x]?")) == ["a b", "a/b"]
    assert r("SCAN 0 MATCH o* COUNT 1000 TYPE stream") == ["0", ["orders:eu"]]
    assert r("SCAN 0 TYPE hash") == ["0", []]
    assert (r("TYPE a/b"), r("TYPE none"), r("EXISTS a/b none a/b")) == ("stream", "none", 2)
    assert r("DEL a/b none a/b") == r("UNLINK ../up") == 1
    assert r("DBSIZE") == 3
    assert r("FLUSHALL") == "OK"
    assert r("KEYS *") == []


def test_a_transaction_runs_on_past_a_failure(r):
    lines = ["MULTI", "XADD s 1 f v", "XADD s 1 f v", "XLEN s"]
    assert [r(line) for line in lines] == ["OK"] + 3 * ["QUEUED"]
    assert r("MULTI") == "ERR MULTI calls can not be nested"
    first, second, length = r("EXEC")
    assert (first, type(second), length) == ("1-0", Error, 1)
    assert r("EXEC") == "ERR EXEC without MULTI"


def test_a_refused_or_discarded_transaction_runs_nothing(r):
    for line in ("MULTI", "XADD s 1 f v", "XLEN", "XADD s 2 f v"):
        r(line)
    assert r("EXEC").startswith("EXECABORT")
    assert [r(line) for line in ("MULTI", "XADD s 1 f v", "DISCARD")] == ["OK", "QUEUED", "OK"]
    assert r("EXISTS s") == 0


def test_connection_commands(r):
    assert (r("ping"), r("PiNg hi"), r("ECHO hi"), r("SELECT 0")) == ("PONG", "hi", "hi", "OK")
    assert r("HELLO 4") == "NOPROTO unsupported protocol version"
    hello = r("HELLO 3 SETNAME worker")
    assert (hello["id"], r("CLIENT GETNAME")) == (r("CLIENT ID"), "worker")
    assert r("CLIENT SETINFO LIB-NAME test") == "OK"
    assert "cannot contain spaces" in r("CLIENT SETNAME 'a b'")
    assert r("RESET") == "RESET"
    assert (r("CLIENT GETNAME"), record(r("HELLO"))["proto"]) == (None, 2)
    assert r("COMMAND INFO xlen none")[0][:2] == ["xlen", 2]
    assert len(r("COMMAND")) == r("COMMAND COUNT")
    assert r("QUIT") == "OK"
    assert r.was_closed()


def test_errors_are_named_and_counted(r):
    assert r("NOPE a b") == "ERR unknown command 'NOPE', with args beginning with: 'a' 'b' "
    assert r("xgroup nope") == "ERR unknown subcommand 'nope'. Try XGROUP HELP."
    assert r("XINFO GROUPS") == "ERR wrong number of arguments for 'xinfo|groups' command"
    assert r("XPENDING s", "g\r\n+OK") == "NOGROUP No such key 's' or consumer group 'g  +OK'"
    assert (r.info("total_error_replies"), r.info("errorstat_NOGROUP")) == ("4", "count=1")
    assert r.info("cmdstat_xpending").endswith("rejected_calls=0,failed_calls=1")
    assert r("CONFIG RESETSTAT") == "OK"
    assert r.info("total_error_replies") == "0"


def test_config_applies_to_new_streams(r):
    r.fill(1, "old")
    assert r("CONFIG SET stream-idmp-maxsize 7") == "OK"
    assert "must be between 1 and 10000" in r("CONFIG SET stream-idmp-maxsize 0")
    assert r("CONFIG GET *-idmp-max*") == ["stream-idmp-maxsize", "7"]
    r.fill(1, "new")
    assert [record(r("XINFO STREAM", key))["idmp-maxsize"] for key in ("old", "new")] == [100, 7]
