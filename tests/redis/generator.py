"""Seeded random commands whose replies depend neither on the clock nor on a listed difference."""

import random

DAY = 86_400_000
# With the top ID ahead of the clock, `*` means the next sequence number.
FUTURE = 9_000_000_000_000
# Old delivery times are multiples of this, so that one can be told from its idle time.
TICK = 1_000_000
POLICIES = [[], [], ["KEEPREF"], ["DELREF"], ["ACKED"]]


class Script:
    """The commands for one key. It guesses at the stream's state, and a wrong guess is harmless."""

    def __init__(self, key, rng, length):
        self.key, self.rng, self.length = key, rng, length
        self.ms = FUTURE
        self.seq = 0
        self.known = []
        self.old_times = 0
        self.fresh = True

    def maybe(self, chance, *words):
        return list(words) if self.rng.random() < chance else []

    def id(self):
        if not self.known or self.rng.random() < 0.08:
            return f"{self.ms + self.rng.randint(-9, 2)}-{self.rng.randrange(3)}"
        reach = min(len(self.known), self.rng.choice([3, 12, 40, self.length]))
        return self.known[-self.rng.randint(1, reach)]

    def ids(self):
        return [self.id() for _ in range(self.rng.choice([1, 1, 2, 3, 8]))]

    def counted_ids(self):
        ids = self.ids()
        return ["IDS", len(ids), *ids]

    def bound(self, extreme):
        id = self.id()
        return self.rng.choice([extreme, extreme, id, f"({id}", id.split("-")[0]])

    def count(self):
        return self.maybe(0.8 if self.length < 200 else 0.99, "COUNT", self.rng.randint(1, 12))

    def group(self):
        return self.rng.choice("ggggghhi")

    def consumer(self):
        return self.rng.choice(["a", "a", "b", "c", ""])

    def min_idle(self):
        return self.rng.choice([0, 0, DAY, FUTURE])

    def trim(self):
        if self.length < 200 and self.rng.random() < 0.3:
            strategy, threshold = "MINID", self.id()
        else:
            least = 0 if self.length < 200 else self.length // 2
            strategy, threshold = "MAXLEN", self.rng.randint(least, self.length)
        if self.rng.random() < 0.3:
            return [strategy, "~", threshold, *self.maybe(0.7, "LIMIT", self.rng.randrange(9))]
        return [strategy, *self.maybe(0.2, "="), threshold]

    def fields(self):
        size = self.rng.choice([0, 3, 8, 100, 254, 255, 256, 900, self.rng.randrange(6000)])
        value = (f"{self.rng.random()}\0\xff" * (size // 4))[:size]
        return self.rng.choice([["data", value], ["f", value], ["", "", "f", value, "f", "again"]])

    def note_id(self, step):
        self.ms, self.seq = (self.ms + step, 0) if step else (self.ms, self.seq + 1)
        self.known = self.known[-self.length :] + [f"{self.ms}-{self.seq}"]
        return self.known[-1]

    def xadd(self):
        words = ["XADD", self.key, *self.rng.choice(POLICIES)]
        words += self.maybe(0.1 if self.length < 200 else 0.001, *self.trim())
        kind = "new" if self.fresh else self.rng.choice(["new", "new", "*", "*", "ms-*", "old"])
        self.fresh = False
        if kind == "new":
            return [*words, self.note_id(self.rng.randint(1, 3)), *self.fields()]
        if kind == "old":
            return [*words, "NOMKSTREAM", self.known[0], *self.fields()]
        self.note_id(0)
        return [*words, "*" if kind == "*" else f"{self.ms}-*", *self.fields()]

    def xadd_once(self):
        if self.fresh:
            return self.xadd()
        self.note_id(0)
        producer, n = self.rng.choice("pq"), self.rng.randrange(8)
        if self.rng.random() < 0.5:
            return ["XADD", self.key, "IDMP", producer, n, "*", *self.fields()]
        fields = self.rng.choice([["a", n, "b", 1], ["b", 1, "a", n]])
        return ["XADD", self.key, "IDMPAUTO", producer, "*", *fields]

    def dedup(self):
        if self.rng.random() < 0.7:
            return ["XIDMPRECORD", self.key, "p", self.rng.randrange(8), self.id()]
        return ["XCFGSET", self.key, "IDMP-MAXSIZE", self.rng.choice([2, 5, 100])]

    def xtrim(self):
        return ["XTRIM", self.key, *self.trim(), *self.rng.choice(POLICIES)]

    def xdel(self):
        if self.rng.random() < 0.4:
            return ["XDEL", self.key, *self.ids()]
        return ["XDELEX", self.key, *self.rng.choice(POLICIES), *self.counted_ids()]

    def xsetid(self):
        words = ["XSETID", self.key, self.note_id(3)]
        words += self.maybe(0.3, "ENTRIESADDED", self.rng.randrange(3 * self.length))
        return words + self.maybe(0.3, "MAXDELETEDID", self.id())

    def xrange(self):
        if self.rng.random() < 0.5:
            return ["XRANGE", self.key, self.bound("-"), self.bound("+"), *self.count()]
        return ["XREVRANGE", self.key, self.bound("+"), self.bound("-"), *self.count()]

    def xread(self):
        after = self.rng.choice([self.id(), self.id(), "0", "$", "+"])
        return ["XREAD", *self.count(), "STREAMS", self.key, "none", after, "0"]

    def xgroup(self):
        start = self.rng.choice([self.id(), self.id(), "0", "$"])
        action, *words = self.rng.choice(
            3 * [["CREATE", start], ["CREATE", start, "MKSTREAM"], ["SETID", start]]
            + [["CREATECONSUMER", self.consumer()], ["DELCONSUMER", self.consumer()], ["DESTROY"]]
        )
        return ["XGROUP", action, self.key, self.group(), *words]

    def xreadgroup(self):
        words = ["XREADGROUP", "GROUP", self.group(), self.consumer(), *self.maybe(0.15, "NOACK")]
        # Rows that were delivered in this run may tie in idle time, so none is claimed by age.
        # A long key's entries, all pending, would pass the limit of its state memory.
        words += self.count() or (["COUNT", 200] if self.length >= 200 else [])
        words += self.maybe(0.25, "CLAIM", self.rng.choice([DAY, FUTURE]))
        return [*words, "STREAMS", self.key, self.rng.choice(4 * [">"] + ["0", self.id()])]

    def xack(self):
        if self.rng.random() < 0.7:
            return ["XACK", self.key, self.group(), *self.ids()]
        return ["XACKDEL", self.key, self.group(), *self.rng.choice(POLICIES), *self.counted_ids()]

    def xnack(self):
        words = ["XNACK", self.key, self.group(), self.rng.choice(["SILENT", "FAIL", "FATAL"])]
        words += self.counted_ids() + self.maybe(0.2, "RETRYCOUNT", self.rng.randrange(5))
        return words + self.maybe(0.2, "FORCE")

    def xpending(self):
        words = self.maybe(0.3, "IDLE", self.min_idle()) + [self.bound("-"), self.bound("+")]
        words += [self.rng.randrange(30), *self.maybe(0.3, self.consumer())]
        return ["XPENDING", self.key, self.group(), *self.maybe(0.7, *words)]

    def xclaim(self):
        words = ["XCLAIM", self.key, self.group(), self.consumer(), self.min_idle()]
        if self.rng.random() < 0.4:
            self.old_times += 1
            words += [self.id(), "TIME", (1 + self.old_times * 7919 % 1_000_003) * TICK]
        else:
            words += self.ids()
        words += self.maybe(0.2, "RETRYCOUNT", self.rng.randrange(5)) + self.maybe(0.2, "FORCE")
        return words + self.maybe(0.3, "JUSTID") + self.maybe(0.1, "LASTID", self.id())

    def xautoclaim(self):
        words = ["XAUTOCLAIM", self.key, self.group(), self.consumer(), self.min_idle()]
        return [*words, self.bound("-"), *self.count(), *self.maybe(0.3, "JUSTID")]

    def look(self):
        return self.rng.choice(
            [
                ["XLEN", self.key],
                ["TYPE", self.key],
                ["XINFO", "STREAM", self.key],
                ["XINFO", "STREAM", self.key, "FULL", *self.count()],
                ["XINFO", "GROUPS", self.key],
                ["XINFO", "CONSUMERS", self.key, self.group()],
            ]
        )

    def delete(self):
        self.fresh, self.known = True, []
        return ["DEL", self.key]

    WEIGHTS = {
        xadd: 24,
        xadd_once: 4,
        dedup: 0.7,
        xtrim: 1,
        xdel: 3,
        xsetid: 0.3,
        xrange: 6,
        xread: 3,
        xgroup: 3,
        xreadgroup: 16,
        xack: 9,
        xnack: 4,
        xpending: 6,
        xclaim: 6,
        xautoclaim: 4,
        look: 6,
        delete: 0.02,
    }

    def commands(self, count):
        weights = self.WEIGHTS if self.length < 200 else {**self.WEIGHTS, Script.delete: 0}
        return [make(self) for make in self.rng.choices(list(weights), weights.values(), k=count)]


def batches(seed, lengths):
    """Endless (key, commands) pairs, for one key of about each of these lengths."""
    rng = random.Random(seed)
    scripts = [Script(f"key/{n}", rng, length) for n, length in enumerate(lengths)]
    while True:
        script = rng.choice(scripts)
        yield script.key, script.commands(100)


STRAY_WORDS = [
    *["", "x", "-1", "0", "1", "2", "01", "+1", " 1", "1-", "1-1-1", "1-*", "(", "(1", "((1"],
    *["-", "+", "$", ">", "*", "=", "~", 2**63 - 1, 2**63, 2**64, "0-0", "(0-0", "none"],
    *["COUNT", "LIMIT", "MAXLEN", "MINID", "IDS", "IDLE", "TIME", "FORCE", "ACKED", "DELREF"],
    *["STREAMS", "GROUP", "CLAIM", "NOACK", "IDMP", "IDMPAUTO", "ENTRIESREAD", "MKSTREAM"],
    *["RETRYCOUNT", "LASTID", "FULL", "IDMP-DURATION", "ENTRIESADDED", "MAXDELETEDID"],
]


def mangled(seed):
    """Endless commands on the key `s`, each with a word or two dropped, added or changed."""
    rng = random.Random(seed)
    script = Script("s", rng, 20)
    while True:
        [words] = script.commands(1)
        words = [str(word)[:30] for word in words]
        for _ in range(rng.randint(1, 2)):
            at = rng.randint(1, len(words))
            strays = rng.sample(STRAY_WORDS, rng.randrange(3))
            words[at : at + rng.choice([0, 1, 1, 99])] = strays
        # Redis has the empty key, and shmstream has none.
        yield (
            words if "" not in words[1:3] and "STREAMS" not in words else [w or "e" for w in words]
        )
