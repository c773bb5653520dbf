"""The gateway and a real Redis, each on a socket of its own."""

import os
import signal
import subprocess
import tempfile

from resp import PATIENCE, Client, eventually


class Server:
    def __init__(self):
        self.folder = tempfile.TemporaryDirectory(prefix="shmstream-")
        self.path = self.address = f"{self.folder.name}/socket"
        self.clients = []

    def connect(self, address=None):
        self.clients.append(Client(address or self.address))
        return self.clients[-1]

    def block(self, line):
        """A new client that is blocked in the command `line`."""
        observer, client = self.connect(), self.connect()
        before = int(observer.info("blocked_clients"))
        client.send(line)
        eventually(lambda: int(observer.info("blocked_clients")) > before)
        return client

    def stop(self, how=signal.SIGTERM):
        """Returns the exit status."""
        self.process.send_signal(how)
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            for client in self.clients:
                client.close()
            self.folder.cleanup()


class Gateway(Server):
    def __init__(self, shmctl, env, *options):
        super().__init__()
        command = [shmctl, "serve", "--socket", self.path, *map(str, options)]
        self.process = subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True)
        assert self.process.stderr.readline() == f"listening on {self.path}\n"
        if "--port" in options:
            host, port = self.process.stderr.readline().split()[-1].split(":")
            self.tcp = (host, int(port))


class Redis(Server):
    def __init__(self, program):
        super().__init__()
        command = [program, "--port", "0", "--unixsocket", self.path, "--save", ""]
        self.process = subprocess.Popen(command, cwd=self.folder.name, stdout=subprocess.DEVNULL)
        eventually(self.listens)

    def listens(self):
        try:
            return self.connect()("PING") == "PONG"
        except (FileNotFoundError, ConnectionRefusedError):
            return False


def lose_regions(env):
    """What a reboot does."""
    for entry in os.scandir(env["SHMSTREAM_DIR"]):
        os.unlink(entry.path)
