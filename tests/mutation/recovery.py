"""Runs the stepping tests under gcov, and checks that each branch which recovers from a fault ran.

A branch is named by a line that runs only then. Every part of that line must have run.
"""

import json
import sys
from pathlib import Path

from workbench import Workbench, must_run, stepping, workbench

BRANCHES = {
    "finishing another's commit": ("shm/commit.cpp", "cell.replace(before, after);"),
    "taking a dead process's journal": ("shm/commit.cpp", "alive(holder))) continue;"),
    "taking a dead process's seat": ("shm/seats.cpp", "if (take_from_dead(seat, me))"),
    "reaping a dead process's seat": ("engine/log/recycler.cpp", "SeatTable::leave(seat);"),
    "keeping a large record's blocks": ("engine/log/recycler.cpp", ".attach(tx, chain"),
    "giving a large record's blocks back": (
        "engine/log/recycler.cpp",
        "} else {\n        tx.edit(pool_root).hand_over",
    ),
    "wiping a block whose pins have gone": ("engine/log/recycler.cpp", "if (found) tx.edit"),
    "finishing another's roll-over": (
        "engine/log/publisher.cpp",
        "if (!seen.is_run()) {\n    give_up_segment();",
    ),
    "finding one's roll-over finished": ("engine/log/rollover.cpp", "!= number) return"),
    "finishing a removal": ("engine/api/opening.cpp", "if (fate == Fate::removed) finish_removal"),
    "clearing a remover's tomb": (
        "engine/region/region_file.cpp",
        "file) {\n      clear_tomb(tomb, file);",
    ),
    "finishing a group's destruction": ("engine/group/delivery.cpp", "if (!sweep_step("),
    "dismissing a dead member": ("engine/group/member_watch.cpp", "dismiss(session, member);"),
    "repeating a dead letter's move": ("engine/api/dead_letters.cpp", "letter = letters.range("),
    "deposing a checkpointer": ("engine/store/checkpointer.cpp", "if (alive) patience_"),
    "stepping down when deposed": (
        "engine/store/checkpointer.cpp",
        "Deposed&) {\n      tenure_.reset();",
    ),
}


def lines_run(bench: Workbench) -> set[tuple[Path, int]]:
    """The engine's lines of which every block ran."""
    (counts,) = (bench.build / "engine/CMakeFiles/shmstream.dir").rglob("*.gcda")
    report = json.loads(must_run("gcov", "--json-format", "--stdout", counts))
    return {
        ((bench.build / file["file"]).resolve(), line["line_number"])
        for file in report["files"]
        for line in file["lines"]
        if line["count"] != 0 and not line["unexecuted_block"]
    }


def main() -> int:
    flags = "-DCMAKE_CXX_FLAGS=--coverage -O1 -fno-early-inlining"
    with workbench("-DCMAKE_BUILD_TYPE=None", flags) as bench:
        places = {
            name: ((bench.root / path).resolve(), bench.find(path, text))
            for name, (path, text) in BRANCHES.items()
        }
        # A remover leaves its tomb at only a few points, so all of its points are tried.
        for check in (stepping("", 11), stepping("/remove")):
            if (done := bench.run(check)).returncode != 0:
                raise SystemExit(done.stdout)
        ran = lines_run(bench)
    for name, place in places.items():
        print(f"{'ran' if place in ran else 'DID NOT RUN'}: {name}")
    return 0 if ran.issuperset(places.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
