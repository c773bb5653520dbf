from driver import eventually


class Link:
    """A stream and the key of its name, as a source and a target that take Redis commands."""

    def __init__(self, driver, node, flag, name="s"):
        self.ctl, self.node, self.outbound = driver, node, flag == "--to"
        self.name = name
        self.words = ["bridge", name, flag, node.url]
        ends = (driver, lambda *words: self.node(*words))
        self.source, self.target = ends if self.outbound else ends[::-1]

    def fill(self, count):
        if self.outbound:
            self.ctl("produce", self.name, stdin="".join(f"{n}\n" for n in range(count)))
        else:
            self.node.fill(count, self.name)

    def once(self, *options):
        return self.ctl.json(*self.words, "--once", *options)["entries"]

    def refused(self):
        return self.ctl.error(*self.words, "--once")

    def follow(self):
        self.bridge = self.ctl.start(*self.words, "--json", text=True)

    def copied(self):
        return int(self.target("XLEN", self.name))

    def wait_for(self, count):
        def reached():
            assert self.bridge.poll() is None, self.bridge.stderr.read()
            return self.copied() >= count

        eventually(reached)

    def catch_up(self):
        self.wait_for(int(self.source("XLEN", self.name)))

    def assert_equal(self):
        same = self.ctl("XRANGE", self.name, "-", "+") == self.node.dump(self.name)
        assert same and self.copied() > 0
