"""Real Redis servers on loopback. $SHMSTREAM_REDIS_SERVER may name another build, or Valkey."""

import contextlib
import random
import socket
import subprocess

import redis
from driver import PATIENCE, eventually

HOST = "127.0.0.1"
KEEPS_ALL = ("--appendonly", "yes", "--appendfsync", "no")
# Below the ports that the kernel gives to clients, so that one stays free over a restart.
PORTS = iter(random.sample(range(20_000, 30_000), 1000))


def free_port():
    for port in PORTS:
        with contextlib.suppress(OSError), socket.create_server((HOST, port)):
            return port
    raise AssertionError("no free port")


class Node:
    def __init__(self, program, folder, *options):
        self.port = free_port()
        self.url = f"redis://{HOST}:{self.port}"
        self.folder = folder / str(self.port)
        self.folder.mkdir()
        self.command = [program, "--bind", HOST, "--port", str(self.port), "--save", "", *options]
        self.start()

    def start(self):
        self.process = subprocess.Popen(self.command, cwd=self.folder, stdout=subprocess.DEVNULL)
        self.client = redis.Redis(HOST, self.port, socket_timeout=PATIENCE)
        self.client.response_callbacks.clear()
        eventually(self._ready)

    def _ready(self):
        assert self.process.poll() is None
        try:
            return self("PING")
        except redis.ConnectionError:
            return False

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __call__(self, *words):
        return self.client.execute_command(*words)

    def fill(self, count, key="s"):
        script = "for n = 1, ARGV[1] do redis.call('XADD', KEYS[1], '*', 'n', n, 'of', ARGV[1]) end"
        self("EVAL", script, 1, key, count)

    def dump(self, key="s"):
        """Every entry, as redis-cli and shmctl both print them."""
        command = ["redis-cli", "-h", HOST, "-p", str(self.port), "XRANGE", key, "-", "+"]
        return subprocess.check_output(command).decode(errors="surrogateescape")


class Cluster:
    """Three masters. The key `s` is on the last."""

    def __init__(self, start):
        self.start = start
        self.nodes = [self.add_node() for _ in range(3)]
        shares = [(10_000, 16_383), (5000, 9999), (0, 4999)]
        for node, slots in zip(self.nodes, shares, strict=True):
            node("CLUSTER", "ADDSLOTSRANGE", *slots)
        for epoch, node in enumerate(self.nodes, 1):
            node("CLUSTER", "SET-CONFIG-EPOCH", epoch)
        self.owner = self.nodes[-1]
        self.slot = self.owner("CLUSTER", "KEYSLOT", "s")
        self.join()

    def add_node(self):
        bus = free_port()
        node = self.start(
            *KEEPS_ALL,
            *("--cluster-enabled", "yes", "--cluster-port", str(bus)),
            *("--repl-diskless-sync-delay", "0"),
        )
        node.bus = bus
        return node

    def join(self):
        for index, node in enumerate(self.nodes):
            for other in self.nodes[:index]:
                node("CLUSTER", "MEET", HOST, other.port, other.bus)
        eventually(lambda: all(self._settled(node) for node in self.nodes))

    def _settled(self, node):
        known = node("CLUSTER", "NODES")
        return (
            b"cluster_state:ok" in node("CLUSTER", "INFO")
            and known.count(b"\n") == len(self.nodes)
            and b"handshake" not in known
        )

    def move_slot(self):
        """Reshards the key's slot to the next master."""
        old = self.owner
        new = self.nodes[(self.nodes.index(old) + 1) % 3]
        new("CLUSTER", "SETSLOT", self.slot, "IMPORTING", old("CLUSTER", "MYID"))
        old("CLUSTER", "SETSLOT", self.slot, "MIGRATING", new("CLUSTER", "MYID"))
        keys = old("CLUSTER", "GETKEYSINSLOT", self.slot, 10)
        old("MIGRATE", HOST, new.port, "", 0, PATIENCE * 1000, "KEYS", *keys)
        for node in (new, *self.nodes):
            node("CLUSTER", "SETSLOT", self.slot, "NODE", new("CLUSTER", "MYID"))
        self.owner = new

    def restart_owner(self):
        self.owner.kill()
        self.owner.start()
        eventually(lambda: self._settled(self.owner))

    def add_replica(self):
        replica = self.add_node()
        self.nodes.append(replica)
        self.join()
        replica("CLUSTER", "REPLICATE", self.owner("CLUSTER", "MYID"))
        eventually(lambda: b"master_link_status:up" in replica("INFO", "replication"))
        return replica

    def fail_over(self, replica):
        """Kills the key's master for good."""
        self.owner.kill()
        replica("CLUSTER", "FAILOVER", "TAKEOVER")
        self.owner = replica
        eventually(lambda: self._settled(replica))
