"""Runs the comparison, then writes its tables into performance.md and its charts beside it.

Readings are kept, so the cases can be run a few at a time. The machine chooses the placement:
to fill a table's gaps, run again with --missing.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

from reporting import charts
from reporting.plan import CASES
from reporting.readings import PLACEMENTS, Logbook, build_of, take_readings
from reporting.table import tables

ROOT = Path(__file__).resolve().parent.parent
BEGIN = "<!-- Written by bench/report.py: begin -->\n"
END = "<!-- Written by bench/report.py: end -->\n"
ATTEMPTS = 3


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Cases: {' '.join(CASES)}")
    add = parser.add_argument
    add("cases", nargs="*", metavar="CASE", help="default: all, which takes a few minutes")
    add("--missing", action="store_true", help="skip what this build has in both placements")
    add("--no-run", action="store_true", help="only write, from the readings that are kept")
    add("--build", type=Path, default=ROOT / "build", help="the build folder")
    add("--readings", type=Path, help="where they are kept; default: BUILD/bench-readings.json")
    add("--docs", type=Path, default=ROOT / "docs", help="the folder to write to")
    add("--data-dir", help="a folder on the disk to measure")
    add("--cores", help="the two cores to use, such as 2,3")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.cases if name not in CASES]:
        parser.error(f"no case is called {unknown[0]}; choose from {', '.join(CASES)}")
    return arguments


def measure(arguments: argparse.Namespace, logbook: Logbook) -> None:
    shmbench = arguments.build / "bin" / "shmbench"
    build = build_of(shmbench)
    passed_on = {"--data-dir": arguments.data_dir, "--cores": arguments.cores}
    options = [f"{name}={value}" for name, value in passed_on.items() if value]
    for name in arguments.cases or CASES:
        for size in CASES[name].sizes:
            if arguments.missing and logbook.placements(name, size, build) == len(PLACEMENTS):
                continue
            start = time.monotonic()
            for _ in range(ATTEMPTS):
                if readings := take_readings(shmbench, name, size, options):
                    break
            logbook.add(name, size, build, readings)
            seen = " and ".join(readings) or "no steady placement"
            print(f"{name}, {size} B: {seen} ({time.monotonic() - start:.0f} s)", file=sys.stderr)


def write(docs: Path, logbook: Logbook) -> None:
    """The page's own text, outside the two marks, stays as it is."""
    docs.mkdir(parents=True, exist_ok=True)
    page = docs / "performance.md"
    old = page.read_text(encoding="utf-8") if page.exists() else "# Performance\n\n"
    before, _, rest = old.partition(BEGIN)
    if rest and END not in rest:
        raise ValueError(f"{page} lacks the line {END.strip()}")
    text = tables(logbook)
    page.write_text(f"{before}{BEGIN}\n{text}\n{END}{rest.partition(END)[2]}", encoding="utf-8")
    for name, draw in (("throughput", charts.throughput), ("latency", charts.latency)):
        if picture := draw(logbook):
            (docs / f"{name}.svg").write_text(picture, encoding="utf-8")
    print(text, end="")


def main() -> None:
    arguments = parse_arguments()
    try:
        logbook = Logbook(arguments.readings or arguments.build / "bench-readings.json")
        if not arguments.no_run:
            measure(arguments, logbook)
        write(arguments.docs, logbook)
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        sys.exit(f"report.py: {error}")


if __name__ == "__main__":
    main()
