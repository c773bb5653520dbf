"""Plants each bug in a copy of the engine, and sees that a test catches it.

Arguments name the bugs to plant. The default is all of them.
"""

import sys
from collections.abc import Mapping
from dataclasses import dataclass

from workbench import Check, Workbench, stepping, workbench

CHAOS = Check("chaos_soak", ("--seed", "4", "--rounds", "2", "1h"))
POWER_LOSS = Check("durability_test", ("--gtest_filter=PowerLoss.DuringEverydayWork",))


@dataclass(frozen=True)
class Bug:
    path: str
    edits: Mapping[str, str]
    catcher: Check


BUGS = {
    "publish-before-payload": Bug(
        "engine/log/appender.h",
        {
            "      write(body);\n": "",
            "        return id;\n": "        return write(body), id;\n",
        },
        stepping("append_first"),
    ),
    "publish-before-payload-when-busy": Bug(
        "engine/log/publisher.h",
        {
            "    if (!write(view_.at(offset))) return false;\n": "",
            "advance(next, run.bytes, run.header);": (
                "write(view_.at(offset)); advance(next, run.bytes, run.header);"
            ),
        },
        stepping("append_when_busy"),
    ),
    "skipped-anchor": Bug(
        "engine/log/publisher.cpp",
        {"session_.seat().keep(Session::anchor_pin, view_.segment().block.index);": ""},
        stepping("append_when_busy"),
    ),
    "dropped-wake": Bug(
        "engine/log/publisher.h", {"appended_.notify();": ""}, stepping("read_asleep")
    ),
    "skipped-pin": Bug(
        "engine/log/session.h", {"seat_->pin(segment.block.index);": ""}, stepping("/append")
    ),
    "mark-before-sync": Bug(
        "engine/store/disk.cpp",
        # Each write is synced only when the next one starts, after its mark was raised.
        {
            "if (write.then != Then::write_more) sync_data(*write.file);": "",
            "void Disk::start(const Write& write) {": (
                "void Disk::start(const Write& write) { sync_data(*write.file);"
            ),
        },
        POWER_LOSS,
    ),
    "unsynced-write-vouched-for": Bug(
        "engine/store/log_writer.cpp",
        {"shm::page : 1, count == 1);": "shm::page : 1, true);"},
        Check("durability_test", ("--gtest_filter=PowerLoss.WhileABacklog*",)),
    ),
    "half-helped-commit": Bug(
        "shm/commit.cpp",
        {"if (before != after) cell.replace": "if (i != 0) cell.replace"},
        stepping("/nack"),
    ),
    "late-helper": Bug(
        "shm/commit.cpp",
        {"later one's.\n    if (!still_open()) return;": "later one's."},
        stepping("help_a_dead_committer"),
    ),
    "published-blocks-freed": Bug(
        "engine/log/recycler.cpp",
        {"if (published) {": "if (published && &seat == &session.seat()) {"},
        stepping("reap_a_dead_writer", 50),
    ),
    "unchecked-key": Bug(
        "engine/log/appender.cpp",
        {"return !key_check || key_check->absent(": "return true || key_check->absent("},
        stepping("/append_once"),
    ),
    "doubled-dead-letter": Bug(
        "engine/api/dead_letters.cpp",
        {
            "!repeated || !index.has_letter(": "!repeated || index.has_letter(",
            "!letter.duplicate || !letters.range(": "!letter.duplicate || letters.range(",
        },
        stepping("dead_letter", 10),
    ),
    "unlike-run-marked-alike": Bug(
        "engine/log/publisher.h",
        {".marked(run.header == last_header_);": ".marked(true);"},
        Check("stream_test", ("--gtest_filter=*Series*",)),
    ),
    "miscounted-gap": Bug(
        "engine/log/cursor.cpp",
        {"loan.missed += trimmed_to - position_;": "loan.missed += (trimmed_to - position_) / 2;"},
        CHAOS,
    ),
    "living-member-dismissed": Bug(
        "engine/group/member_watch.cpp",
        {"&& !idle_too) || alive(member)) continue;": "&& !idle_too)) continue;"},
        CHAOS,
    ),
}


def is_caught(bench: Workbench, name: str, bug: Bug) -> bool:
    with bench.edited(bug.path, bug.edits):
        done = bench.run(bug.catcher)
    caught = done.returncode != 0
    print(f"{name}: {'caught' if caught else 'NOT CAUGHT'} by {bug.catcher.program}")
    for line in [line for line in done.stdout.splitlines() if line][-8:]:
        print("    " + line[:200], flush=True)
    return caught


def main(names: list[str]) -> int:
    if not set(names) <= set(BUGS):
        raise SystemExit(f"The bugs are: {', '.join(BUGS)}")
    bugs = {name: BUGS[name] for name in names or BUGS}
    with workbench() as bench:
        for catcher in dict.fromkeys(bug.catcher for bug in bugs.values()):
            if (done := bench.run(catcher)).returncode != 0:
                raise SystemExit(f"{done.stdout}\n{catcher.program} fails with no bug planted")
        caught = sum(is_caught(bench, name, bug) for name, bug in bugs.items())
    print(f"{caught} of {len(bugs)} planted bugs were caught")
    return 0 if caught == len(bugs) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
