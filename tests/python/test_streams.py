"""Streams, producers, readers and groups, in one thread."""

import pickle

import pytest

import shmstream
from shmstream import Id


def test_settings_are_stored_and_checked(tmp_path, env):
    where = {"dir": env["SHMSTREAM_DIR"] + "/other", "data_dir": tmp_path / "other"}
    with shmstream.open("a/订单", retain="latest", max_age=1.5, **where) as stream:
        stream.configure(max_len=10)
        info = stream.info()
    assert (info.storage, info.retain, info.max_age, info.max_len) == ("durable", "latest", 1.5, 10)
    assert (shmstream.list_streams(**where), shmstream.list_streams()) == (["a/订单"], [])

    with pytest.raises(shmstream.Error, match="latest") as caught:
        shmstream.open("a/订单", retain="all", **where)
    assert caught.value.code == "mismatch"
    with pytest.raises(shmstream.ExistsError):
        shmstream.open("a/订单", create="exclusive", **where)
    assert shmstream.remove("a/订单", **where)
    with pytest.raises(shmstream.NotFoundError):
        shmstream.open("a/订单", create="never", **where)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"storage": "disk"}, "storage must be 'durable' or 'memory', not 'disk'"),
        ({"memory": "32M"}, "memory must be a whole number"),
        ({"max_len": -1}, "max_len must be a whole number"),
        ({"max_age": float("nan")}, "a duration is"),
        ({"memory": 5}, "memory"),
    ],
)
def test_a_bad_option_is_named(option, message):
    with pytest.raises(shmstream.InvalidArgumentError, match=message):
        shmstream.open("orders", **option)
    assert shmstream.list_streams() == []


def test_ranges_trims_and_deletions(stream):
    producer = stream.producer()
    for id in ("1-1", Id(2, 0), "2-1", b"3-0", "4"):
        producer.append(b"x", id)
    with pytest.raises(shmstream.Error) as caught:
        producer.append(b"x", "4-0")
    assert caught.value.code == "id_too_small"
    with pytest.raises(ValueError, match="each part"):
        producer.append(b"x", Id(-1))

    assert stream.range("2", "2").ids() == [(2, 0), (2, 1)]
    assert stream.range(count=2, reverse=True).ids() == [(4, 0), (3, 0)]
    assert stream.erase(["4-0", "9-0"]) == 1
    assert (stream.trim(min_id="2"), stream.trim(max_len=1)) == (1, 2)
    assert (stream.length, stream.top_id) == (1, (4, 0))


def test_a_reader_starts_and_seeks_where_it_is_told(stream):
    producer = stream.producer()
    first = producer.append("a")
    producer.append("b")
    reader = stream.reader(shmstream.END)
    assert not reader.read(timeout=0.01)
    reader.seek(first)
    assert [batch.data() for batch in reader.batches(timeout=0)] == [[b"b"]]
    reader.seek(shmstream.START)
    assert next(iter(reader)).data() == [b"a", b"b"]
    assert reader.read(min_count=5, timeout=0).data() == []


def test_append_once(stream):
    producer = stream.producer()
    first = producer.append_once({"n": 1}, producer="p", key="k")
    assert not first.duplicate
    assert producer.append_once({"n": 2}, producer="p", key="k") == (first.id, True)
    by_content = [producer.append_once({"n": n}, producer="p").duplicate for n in (3, 4, 3)]
    assert by_content == [False, False, True]


def test_a_full_stream_says_what_landed(small):
    with small("all") as stream:
        producer = stream.producer(timeout=0.01)
        with pytest.raises(shmstream.FullError, match="retains all") as caught:
            producer.append_batch([b"x" * 1024] * 2000)
        assert 0 < pickle.loads(pickle.dumps(caught.value)).appended == stream.length
        while producer.try_append(b"x" * 1024):
            pass
        with pytest.raises(shmstream.FullError):
            producer.append(b"x" * 1024)


def test_a_gap_is_raised_or_reported(small):
    with small("latest") as stream:
        producer = stream.producer()
        producer.append(b"start")
        raising = stream.reader(shmstream.END)
        reporting = stream.reader(shmstream.END, on_gap="report")
        producer.append_batch([b"x" * 1024] * 3000)
        with pytest.raises(shmstream.GapError) as caught:
            raising.read()
        assert caught.value.missed + sum(map(len, raising.batches(timeout=0))) == 3000
        assert reporting.read().missed == caught.value.missed


def test_pending_entries_are_acked_nacked_and_dead_lettered(stream):
    group = stream.create_group("g", max_deliveries=2, redeliver_after=600)
    stream.producer().append_batch(["good", "bad"])
    consumer = group.consumer("c")
    batch = consumer.read()
    good, bad = batch.ids()
    rows = group.pending(consumer="c")
    assert [(row.id, row.consumer, row.deliveries) for row in rows] == [
        (good, "c", 1),
        (bad, "c", 1),
    ]
    assert [(c.name, c.pending, c.alive) for c in group.consumers()] == [("c", 2, True)]
    assert (batch.extend(), consumer.extend(bad), consumer.nack(bad)) == (2, True, True)
    assert (batch.ack(), consumer.ack(good)) == (1, False)

    again = consumer.read()
    assert [(entry.id, entry.deliveries) for entry in again] == [(bad, 2)]
    assert again.nack() == 1
    assert not consumer.read(timeout=0)
    with shmstream.open(stream.dead_letter_name) as dead:
        assert [(e.text("origin-id"), e.text()) for e in dead.range()] == [(str(bad), "bad")]
    info = group.info()
    assert (info.pending, info.lag, info.dead_lettered, info.redeliver_after) == (0, 0, 1, 600)


def test_a_group_is_managed_from_outside(stream):
    ids = [stream.producer().append(text) for text in "abc"]
    group = stream.create_group("g", shmstream.END)
    group.configure(max_deliveries=0)
    group.seek(shmstream.START)
    consumer = group.consumer("c")
    with pytest.raises(shmstream.BusyError):
        group.consumer("c")
    assert consumer.read().ids() == ids
    assert (group.ack(ids[:1]), group.nack(ids[1:2]), group.remove_consumer("c")) == (1, 1, 1)
    assert [(g.name, g.info().max_deliveries) for g in stream.groups()] == [("g", 0)]
    assert stream.destroy_group("g")
    with pytest.raises(shmstream.NotFoundError):
        group.info()


def test_a_closed_consumer_hands_back_a_batch_that_is_still_referenced(stream):
    stream.producer().append("a")
    with stream.group("g").consumer("c") as consumer:
        batch = consumer.read()
    with stream.group("g").consumer("c") as successor:
        assert successor.read(timeout=60).data() == batch.data()


def test_durability_is_awaited(stream):
    producer = stream.producer()
    assert stream.wait_durable(producer.append("a"))
    last = producer.append("b")
    stream.sync()
    assert stream.info().durable_id == last
    assert stream.reader(durable_only=True).read().data() == [b"a", b"b"]


def test_closing_flushes_and_closes_all_that_was_made(stream):
    stream.configure(flush_interval=60)
    producer, group, reader = stream.producer(), stream.group("g"), stream.reader()
    consumer = group.consumer("c")
    last = producer.append("a")
    batch = consumer.read()
    stream.close()
    for call in (lambda: producer.append("b"), group.info, reader.read, consumer.read, stream.info):
        with pytest.raises(ValueError, match="closed"):
            call()
    with shmstream.open("orders", checkpoint=False) as again:
        assert again.info().durable_id == last == batch[0].id
