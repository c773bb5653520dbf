"""Each side is killed while entries flow, alone and in a cluster."""

import signal

import redis
from driver import eventually
from redis_nodes import Cluster

BURST = 20_000


def in_mid_run(link, fault, times=3):
    """Lets the bridge start on a burst, strikes, and at the end compares the two sides."""
    link.fill(1)
    link.follow()
    for _ in range(times):
        link.catch_up()
        before = link.copied()
        link.bridge.send_signal(signal.SIGSTOP)
        link.fill(BURST)
        link.bridge.send_signal(signal.SIGCONT)
        link.wait_for(before + 1)
        fault()
    link.fill(1)
    link.catch_up()
    link.assert_equal()


def test_the_bridge_is_killed(link):
    def fault():
        link.bridge.kill()
        link.bridge.wait()
        link.follow()

    in_mid_run(link, fault)


def test_the_host_loses_power(link):
    def fault():
        link.bridge.kill()
        link.bridge.wait()
        link.ctl.reboot()
        link.follow()

    in_mid_run(link, fault)


def test_redis_is_killed(link):
    def fault():
        link.node.kill()
        link.node.start()

    in_mid_run(link, fault)


def test_an_idle_bridge_refills_a_redis_that_kept_nothing(ctl, start_redis):
    server = start_redis()
    ctl("produce", "s", input="a\nb\nc\n")
    ctl.start("bridge", "s", "--to", server.url)
    eventually(lambda: server("XLEN", "s") == 3)
    server.kill()
    server.start()
    eventually(lambda: server("XLEN", "s") == 3)
    assert server.dump() == ctl("XRANGE", "s", "-", "+")


def test_a_source_that_forgot_its_entries_is_an_error(ctl, start_redis):
    server = start_redis()
    server.fill(3)
    bridge = ctl.start("bridge", "s", "--from", server.url)
    eventually(lambda: ctl.length() == 3)
    server.kill()
    server.start()
    assert bridge.wait() == 1
    assert "diverged" in bridge.stderr.read()
    assert ctl.length() == 3


def test_redis_runs_out_of_memory_and_no_hole_is_left(ctl, start_redis):
    server = start_redis("--maxmemory", "4M")
    ctl("produce", "s", input="".join(f"{n:0300}\n" for n in range(BURST)))
    bridge = ctl.start("bridge", "s", "--to", server.url, "--once")
    assert "OOM" in bridge.stderr.readline()
    server("CONFIG", "SET", "maxmemory", 0)
    assert bridge.wait() == 0
    same = server.dump() == ctl("XRANGE", "s", "-", "+")
    assert same


def test_a_cluster_that_reshards_restarts_and_fails_over(connect, start_redis):
    cluster = Cluster(start_redis)
    link = connect(cluster.nodes[0])
    link.node = cluster.owner

    def reshard():
        cluster.move_key()
        link.node = cluster.owner

    def restart():
        cluster.owner.kill()
        cluster.owner.start()
        eventually(serves)

    def fail_over():
        cluster.owner.kill()
        replica("CLUSTER", "FAILOVER", "TAKEOVER")
        link.node = replica
        eventually(serves)

    def serves():
        try:
            return link.node("XLEN", "s") >= 0
        except redis.ResponseError:
            return False

    def next_fault():
        nonlocal replica
        fault = faults.pop(0)
        if fault is fail_over and not link.outbound:
            # A replica that lags would be a source that lost entries.
            eventually(lambda: in_step(replica))
        fault()
        if fault is reshard:
            replica = cluster.add_replica()

    def in_step(node):
        node("READONLY")
        return node("XLEN", "s") == cluster.owner("XLEN", "s")

    replica = None
    faults = [restart, reshard, fail_over]
    in_mid_run(link, next_fault)
