"""Each side is killed while entries flow, alone and in a cluster."""

import signal

from driver import eventually
from link import Link
from redis_nodes import Cluster

BURST = 15_000


def start_burst(*links, when=lambda: True):
    """Returns as the bridges begin to copy a backlog."""
    for link in links:
        link.catch_up()
        link.ctl.freeze(link.bridge)
        link.fill(BURST)
    eventually(when)
    for link in links:
        before = link.copied()
        link.bridge.send_signal(signal.SIGCONT)
        link.wait_for(before + 1)


def finish(link):
    link.fill(1)
    link.catch_up()
    link.assert_equal()


def in_mid_run(link, fault):
    link.fill(1)
    link.follow()
    for _ in range(2):
        start_burst(link)
        fault()
    finish(link)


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
    ctl("produce", "s", stdin="a\nb\nc\n")
    ctl.start("bridge", "s", "--to", server.url)
    eventually(lambda: server("XLEN", "s") == 3)
    server.kill()
    server.start()
    eventually(lambda: server("XLEN", "s") == 3)
    assert server.dump() == ctl("XRANGE", "s", "-", "+")


def test_a_source_that_forgot_its_entries_is_an_error(ctl, start_redis):
    server = start_redis()
    server.fill(3)
    bridge = ctl.start("bridge", "s", "--from", server.url, text=True)
    eventually(lambda: ctl.length() == 3)
    server.kill()
    server.start()
    assert bridge.wait() == 1
    assert "diverged" in bridge.stderr.read()
    assert ctl.length() == 3


def test_redis_runs_out_of_memory_and_no_hole_is_left(ctl, start_redis):
    server = start_redis("--maxmemory", "4M")
    ctl("produce", "s", stdin="".join(f"{n:0300}\n" for n in range(BURST)))
    bridge = ctl.start("bridge", "s", "--to", server.url, "--once", text=True)
    assert "OOM" in bridge.stderr.readline()
    server("CONFIG", "SET", "maxmemory", 0)
    assert bridge.wait() == 0
    same = server.dump() == ctl("XRANGE", "s", "-", "+")
    assert same


def test_a_cluster_that_restarts_reshards_and_fails_over(ctl, start_redis):
    cluster = Cluster(start_redis)
    # Both keys are in one slot, and both bridges are given a node that does not have it.
    links = [Link(ctl, cluster.nodes[0], *each) for each in [("--from", "s"), ("--to", "{s}out")]]

    def find_owner():
        for link in links:
            link.node = cluster.owner

    find_owner()
    for link in links:
        link.fill(1)
        link.follow()
    for fault in (cluster.restart_owner, cluster.move_slot):
        start_burst(*links)
        fault()
        find_owner()
    replica = cluster.add_replica()
    # A replica that lagged behind the inbound bridge would be a source that lost entries.
    replica("READONLY")
    start_burst(*links, when=lambda: replica("XLEN", "s") == cluster.owner("XLEN", "s"))
    cluster.fail_over(replica)
    find_owner()
    for link in links:
        finish(link)
