"""The gateway and a real Redis, each on a socket of its own."""

import signal
import subprocess
import tempfile

from driver import PATIENCE, eventually
from resp import Client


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
    def __init__(self, ctl, *options):
        super().__init__()
        self.process = ctl.start("serve", "--socket", self.path, *options, text=True)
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
