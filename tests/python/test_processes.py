"""multiprocessing, fork and death."""

import multiprocessing
import pickle
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import shmstream

PATIENCE = 60  # Only a failure waits this long.


def in_fork(function):
    child = multiprocessing.get_context("fork").Process(target=function)
    child.start()
    child.join(PATIENCE)
    child.kill()
    assert child.exitcode == 0


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_workers_share_a_group(stream, method):
    program = Path(__file__).with_name("pipeline.py")
    subprocess.run([sys.executable, "-B", program, method], check=True, timeout=PATIENCE)
    with shmstream.open("done") as done:
        handled = sorted((entry.text("from"), int(entry["n"])) for entry in done.range())
    assert handled == [(name, number) for name in ("p0", "p1") for number in range(5000)]
    assert stream.group("workers").info().pending == 0


def test_a_producer_works_on_both_sides_of_a_fork(stream):
    producer = stream.producer()
    producer.append("before")
    in_fork(lambda: producer.append_batch(["child"] * 3))
    producer.append("after")
    assert stream.range().data() == [b"before", b"child", b"child", b"child", b"after"]


def test_a_child_cannot_read_or_release_its_parents_batch(small):
    with small("latest") as stream:
        producer, consumer = stream.producer(), stream.group("g").consumer("c")
        producer.append("mine")
        held = [consumer.read()]

        def child():
            with pytest.raises(ValueError, match="before the fork"):
                held[0][0].text()
            held.clear()
            stream.close()

        in_fork(child)
        assert [(c.alive, c.pending) for c in stream.group("g").consumers()] == [(True, 1)]
        producer.append_batch([b"x" * 1024] * 5000)
        assert held[0].data() == [b"mine"]


def test_a_fork_beside_a_waiting_thread_does_not_hang(stream):
    reader = stream.reader()
    waiting = threading.Thread(target=reader.read)
    waiting.start()
    time.sleep(0.02)

    def child():
        stream.producer().append("wake up")
        stream.close()

    in_fork(child)
    waiting.join(PATIENCE)
    assert not waiting.is_alive()


def test_a_killed_workers_entries_go_to_another(stream, script):
    stream.producer().append("job")
    worker = script("""
        import time, shmstream
        consumer = shmstream.open("orders").group("g").consumer("doomed")
        print(len(consumer.read()))
        time.sleep(600)
        """)
    assert worker.stdout.readline() == "1\n"
    survivor = stream.group("g").consumer("survivor")
    assert not survivor.read(timeout=0.05)
    worker.kill()
    assert [(e.data, e.deliveries) for e in survivor.read(timeout=PATIENCE)] == [(b"job", 2)]


def test_handles_refuse_to_be_pickled(stream):
    with pytest.raises(TypeError, match="send the Stream"):
        pickle.dumps(stream.producer())
