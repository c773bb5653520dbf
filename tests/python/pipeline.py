"""Two producers and two workers, started by the multiprocessing method in argv[1]."""

import multiprocessing
import sys

import shmstream

COUNT = 5000


def produce(stream, name):
    producer = stream.producer()
    for number in range(COUNT):
        producer.append({"from": name, "n": number})


def work(group, done, name):
    results = done.producer()
    with group.consumer(name) as consumer:
        while done.length < 2 * COUNT:
            batch = consumer.read(100, timeout=0.01)
            results.append_batch(batch)
            batch.ack()


if __name__ == "__main__":
    context = multiprocessing.get_context(sys.argv[1])
    with shmstream.open("orders") as orders, shmstream.open("done") as done:
        group = orders.group("workers")
        children = [context.Process(target=produce, args=(orders, f"p{i}")) for i in range(2)]
        children += [context.Process(target=work, args=(group, done, f"w{i}")) for i in range(2)]
        for child in children:
            child.start()
        for child in children:
            child.join()
    sys.exit(any(child.exitcode for child in children))
