"""Waiting beside threads, signals and asyncio."""

import asyncio
import select
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import shmstream

PATIENCE = 60  # Only a failure waits this long.
KILOBYTE = b"x" * 1024


def test_a_blocked_reader_and_a_blocked_producer_let_each_other_run(small):
    with small("consumed") as stream, ThreadPoolExecutor() as pool:
        consumer = stream.group("g").consumer("c")
        sent = [b"%1024d" % number for number in range(5000)]  # Five times the region.
        producing = pool.submit(stream.producer(timeout=PATIENCE).append_batch, sent)
        received = []
        while len(received) < len(sent) and (batch := consumer.read(timeout=PATIENCE)):
            received += batch.data()
            batch.ack()
        producing.result()
        assert received == sent


def test_threads_share_a_producer_and_ack_while_the_consumer_waits(stream):
    producer, group = stream.producer(), stream.group("g")
    consumer = group.consumer("c")
    seen = []

    def handle(batch):
        seen.extend(int(entry.data) for entry in batch)
        return batch.ack()

    with ThreadPoolExecutor(4) as pool:
        for number in range(2000):
            pool.submit(producer.append, str(number))
        jobs = []
        while len(seen) < 2000:
            if batch := consumer.read(10, timeout=0.01):
                jobs.append(pool.submit(handle, batch))
        assert sum(job.result() for job in jobs) == 2000
    assert (sorted(seen), group.info().pending) == (list(range(2000)), 0)


def test_closing_ends_a_read_in_another_thread(stream):
    reader = stream.reader()
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(reader.read)
        time.sleep(0.02)
        reader.close()
        with pytest.raises(ValueError, match="closed"):
            reading.result(PATIENCE)


def test_a_minimum_is_gathered_over_a_long_wait(stream):
    producer, consumer = stream.producer(), stream.group("g").consumer("c")
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(consumer.read, 3, min_count=3)
        for text in "abcd":
            producer.append(text)
            time.sleep(0.07)
        batch = reading.result(PATIENCE)
    assert (batch.data(), batch[2].data, batch.ack()) == ([b"a", b"b", b"c"], b"c", 3)
    assert [entry.data for entry in batch] == batch.data()


@pytest.mark.parametrize(
    "call",
    [
        "stream.reader().read(1 << 30, min_count=1 << 30)",
        "stream.group('g').consumer('c', wait='spin').read()",
        "stream.producer(timeout=None).append_batch([b'x' * 1024] * 2000)",
        "stream.wait_durable(stream.producer().append('a'))",
        "stream.producer().append('a'), stream.sync(None)",
    ],
)
def test_ctrl_c_ends_a_wait(script, call):
    process = script(f"""
        import os, signal, shmstream
        signal.signal(signal.SIGINT, signal.default_int_handler)
        stream = shmstream.open("orders", memory=1 << 20, checkpoint=False)
        try:
            print("waiting")
            {call}
        except KeyboardInterrupt:
            os._exit(42)
        """)
    assert process.stdout.readline() == "waiting\n"
    time.sleep(0.1)
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE) == 42


def test_a_daemon_thread_in_a_read_does_not_spoil_the_exit(script):
    process = script("""
        import threading, time, shmstream

        class SlowExit:
            def __del__(self, sleep=time.sleep):
                sleep(0.2)

        threading.Thread(target=shmstream.open("orders").reader().read, daemon=True).start()
        time.sleep(0.02)
        slow = SlowExit()
        """)
    assert (process.communicate(timeout=PATIENCE), process.returncode) == (("", ""), 0)


def test_select_finds_the_reader_that_has_entries(stream):
    reader = stream.reader()
    reader.fileno()
    assert not reader.read(timeout=0)
    stream.producer().append("a")
    assert select.select([reader], [], [], PATIENCE)[0] == [reader]
    assert reader.read(timeout=0).data() == [b"a"]


def run(coroutine):
    return asyncio.run(asyncio.wait_for(coroutine, PATIENCE))


def test_tasks_produce_and_consume_in_one_loop(small):
    async def produce(producer):
        for number in range(3000):  # Three times the region, so it must wait for the consumer.
            await producer.append_async(b"%1024d" % number)

    async def consume(consumer):
        numbers = []
        async for batch in consumer:
            numbers += map(int, batch.data())
            batch.ack()
            if len(numbers) == 3000:
                break
        return numbers

    async def main(stream):
        consumer = stream.group("g").consumer("c")
        return await asyncio.gather(consume(consumer), produce(stream.producer(timeout=PATIENCE)))

    with small("consumed") as stream:
        assert run(main(stream))[0] == list(range(3000))


def test_an_async_read_times_out_or_is_cancelled_and_takes_nothing(stream):
    async def main():
        consumer = stream.group("g").consumer("c")
        assert not await consumer.read_async(timeout=0.01)
        waiting = asyncio.create_task(consumer.read_async())
        await asyncio.sleep(0.01)
        stream.producer().append("a")
        waiting.cancel()
        with pytest.raises(asyncio.CancelledError):
            await waiting
        assert [(e.data, e.deliveries) for e in await consumer.read_async()] == [(b"a", 1)]

    run(main())


def test_closing_ends_an_async_read(stream):
    async def main():
        reader = stream.reader()
        waiting = asyncio.create_task(reader.read_async())
        await asyncio.sleep(0.01)
        reader.close()
        with pytest.raises(ValueError, match="closed"):
            await waiting

    run(main())


def test_an_async_append_reports_a_full_stream(small):
    async def fill(producer):
        while True:
            await producer.append_async(KILOBYTE)

    with small("all") as stream, pytest.raises(shmstream.FullError):
        run(fill(stream.producer(timeout=0.01)))
