"""What goes in, what comes out, and how long it stays valid."""

import array
import ctypes
import gc
from collections import OrderedDict
from datetime import datetime, timezone

import pytest

import shmstream
from shmstream import Id


class Point(ctypes.Structure):
    _fields_ = [("x", ctypes.c_uint8), ("y", ctypes.c_uint8)]


@pytest.mark.parametrize(
    ("payload", "items"),
    [
        (b"\0\xff", [("data", b"\0\xff")]),
        (b"", [("data", b"")]),
        ("订单", [("data", "订单".encode())]),
        (bytearray(b"abc"), [("data", b"abc")]),
        (memoryview(b"abcdef")[::2], [("data", b"ace")]),
        (array.array("H", [0x0101, 0x0202]), [("data", b"\1\1\2\2")]),
        (Point(1, 2), [("data", b"\1\2")]),
        ({"n": 7, b"x": 0.5, "big": 2**70}, [("n", b"7"), ("x", b"0.5"), ("big", b"%d" % 2**70)]),
        ({"least": -(2**63), "zero": 0}, [("least", b"%d" % -(2**63)), ("zero", b"0")]),
        ({str(n): n for n in range(200)}, [(str(n), b"%d" % n) for n in range(200)]),
        (OrderedDict(b="1", a="2"), [("b", b"1"), ("a", b"2")]),
        ([("a", "1"), ("a", "2")], [("a", b"1"), ("a", b"2")]),
        ({b"\xff": b"v" * 70_000}, [("\udcff", b"v" * 70_000)]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_payloads_come_back_alone_in_batches_and_forwarded(stream, payload, items):
    producer = stream.producer()
    producer.append(payload)
    producer.append_batch(iter([payload, payload]))
    producer.append(stream.range()[0])
    assert [entry.items() for entry in stream.range()] == [items] * 4


@pytest.mark.parametrize(
    "payload", [None, 5, {"a": None}, {"a": True}, {1: "a"}, ["ab", "cd"], [("a", "b", "c")]]
)
def test_a_payload_of_the_wrong_type_appends_nothing(stream, payload):
    with pytest.raises(TypeError, match=", not "):
        stream.producer().append_batch([b"fine", payload])
    assert stream.length == 0


@pytest.mark.parametrize("payload", ["abc", b"abc", {"a": "b"}])
def test_one_entry_is_not_taken_for_a_batch(stream, payload):
    with pytest.raises(TypeError, match="use append"):
        stream.producer().append_batch(payload)


def test_a_value_is_right_whether_earlier_ones_were_kept_or_dropped(stream):
    values = [bytes([n % 251]) * (n // 5 % 70) for n in range(1000)]
    stream.producer().append_batch({"a": value, "b": b"7"} for value in values)
    kept = {}
    for n, entry in enumerate(stream.range()):
        value = entry.fields["a"]
        assert (value, hash(value)) == (values[n], hash(values[n]))
        assert ctypes.c_char_p(value).value == values[n].split(b"\0")[0]
        if n % 7 == 0:
            kept[n] = value
    assert list(kept.values()) == values[::7]


def test_an_entry_reads_like_a_mapping(stream):
    appended = stream.producer().append([("a", "é"), ("b", b"\xff"), ("a", "again")])
    (entry,) = stream.range()
    assert (entry.id, entry.deleted, entry.deliveries, entry.data) == (appended, False, 1, b"")
    assert entry["a"] == entry[b"a"] == entry.get("a") == entry.view("a") == "é".encode()
    assert entry.text("a") == entry.text(name="a") == "é"
    assert entry.fields == dict(entry) == {"a": "é".encode(), "b": b"\xff"}
    assert (len(entry), list(entry)) == (3, ["a", "b", "a"])
    assert ("b" in entry, "c" in entry, entry.get("c", 1)) == (True, False, 1)
    assert (entry.get("c"), entry.get(name="c", default=2)) == (None, 2)
    assert getattr(entry, "".join("id")) == appended
    assert str(appended) in repr(entry)
    with pytest.raises(KeyError, match="c"):
        entry["c"]
    with pytest.raises(UnicodeDecodeError):
        entry.text("b")
    with pytest.raises(TypeError):
        shmstream.Entry()


def test_each_entry_has_its_own_names(stream):
    names = ["a", "a", "b", "ab", "é", "\udce9", "", "a" * 100, "a"]
    for size in (4, 7, 8, 9, 16, 17, 47, 48, 49):  # Neighbours differ in one byte, at each place.
        for place in range(size):
            names += ["a" * size, "a" * place + "b" + "a" * (size - place - 1)]
    stream.producer().append_batch({name: "x"} for name in names)
    assert [entry.fields for entry in stream.range()] == [{name: b"x"} for name in names]


def test_a_batch_reads_like_a_sequence(stream):
    last = stream.producer().append_batch([b"a", b"b", b"c"])
    batch = stream.reader().read()
    assert (len(batch), batch.data(), batch.ids()[-1]) == (3, [b"a", b"b", b"c"], last)
    assert [batch[0].data, batch[-1].data] == [entry.data for entry in batch[::2]] == [b"a", b"c"]
    for index in (3, -4):
        with pytest.raises(IndexError):
            batch[index]


def test_entries_and_ids_that_are_kept_do_not_change(stream):
    producer = stream.producer()
    for ms in range(1, 101):
        producer.append(str(ms), Id(ms, 1000 + ms))
    rest = iter(stream.range())
    kept = [(entry, entry.id) for entry in rest if hash(entry.id) and entry.id.ms % 3 == 0]
    assert [(int(entry.data), id) for entry, id in kept] == [
        (ms, (ms, 1000 + ms)) for ms in range(3, 101, 3)
    ]
    assert all(entry.id in {Id(*id)} for entry, id in kept)
    assert list(rest) == []


def test_ids():
    assert Id.parse("5-1") == Id(5, 1) > Id.parse(b"5") == Id(5)
    assert Id.parse("5-1") in {Id(5, 1)}
    assert f"{Id(5, 1)}" == "5-1"
    moment = datetime(2024, 2, 29, 12, 0, 0, 7000, timezone.utc)
    assert Id.at(moment).time == moment
    with pytest.raises(ValueError, match="5-x"):
        Id.parse("5-x")


def test_views_outlive_their_batch_reader_and_stream(small):
    with small("latest") as stream:
        reader = stream.reader()
        stream.producer().append_batch([b"first" * 100, {"name": "second"}])
        batch = reader.read()
        view, entry = batch[0].view()[5:], batch[1]
        del batch
    del stream, reader
    gc.collect()

    with small("latest") as stream:
        producer = stream.producer()
        for _ in range(10):  # Ten laps of the region.
            producer.append_batch([b"x" * 1024] * 1024)
        assert stream.info().first_id > entry.id
    assert view == b"first" * 99
    assert entry["name"] == b"second"
    with pytest.raises(TypeError, match="read-only"):
        view[0] = 0


def test_keeping_every_batch_does_not_fill_the_stream(small):
    with small("consumed") as stream:
        producer, consumer = stream.producer(timeout=0), stream.group("g").consumer("c")
        kept = []
        for number in range(3000):
            producer.append(b"%1024d" % number)
            batch = consumer.read()
            kept.append(batch[0].view())
            batch.ack()
        assert [int(view) for view in kept] == list(range(3000))
