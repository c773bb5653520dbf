"""report.py turns shmbench's lines into verdicts and charts. A script stands in for shmbench."""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

REPORT = Path(__file__).parents[2] / "bench" / "report.py"


@pytest.fixture
def report(tmp_path):
    """Runs a case on the given (system, placement, metric, value)s, and returns the page."""
    program = tmp_path / "bin" / "shmbench"
    program.parent.mkdir()

    def run(case, figures, build="one"):
        keys = ("system", "placement", "metric", "value")
        lines = [json.dumps(dict(zip(keys, figure, strict=True))) for figure in figures]
        (tmp_path / "bin" / "shmbench.lines").write_text("\n".join(lines))
        program.write_text(f'#!/bin/sh\ncat "$0.lines" # {build}\n')
        program.chmod(0o700)
        command = [sys.executable, "-B", REPORT, "--build", tmp_path, "--docs", tmp_path, case]
        subprocess.run(command, check=True, capture_output=True)
        return (tmp_path / "performance.md").read_text(encoding="utf-8")

    return run


def row(page, title):
    return next(line for line in page.splitlines() if line.startswith(f"| {title} |"))


def rates(placement, **values):
    return [(system, placement, "msgs_per_s", value) for system, value in values.items()]


def test_placements_add_up_until_the_build_changes(report):
    report("group", rates("near", shmstream=150e6, redis=1e6))
    page = report("group", rates("far", shmstream=50e6, redis=1e6))
    assert row(page, "`group`, 64 B").endswith(
        "| **150x**: 150 M/s; redis 1 M/s | **50x**: 50 M/s; redis 1 M/s | near: yes, far: no |"
    )
    page = report("group", rates("far", shmstream=200e6, redis=1e6), build="two")
    assert row(page, "`group`, 64 B").endswith("| - | **200x**: 200 M/s; redis 1 M/s | far: yes |")


def test_no_ratio_is_made_across_placements_or_without_the_peer(report):
    page = report("group", rates("near", shmstream=150e6) + rates("far", redis=1e6))
    assert row(page, "`group`, 64 B").endswith("| - | - | not measured |")
    page = report("contended", rates("near", shmstream=5e6))
    assert row(page, "`contended`, 64 B").endswith("| 5 M/s | - | not measured |")


def test_times_are_compared_with_the_quickest_peer(report):
    times = {"shmstream": 2000, "redis": 90000, "iceoryx": 15000}
    page = report("rtt-adaptive", [(name, "near", "p50_ns", t) for name, t in times.items()])
    assert "**7.5x**: 2 µs; iceoryx 15 µs | - | near: no |" in row(page, "`rtt-adaptive` p50")


def test_the_page_keeps_its_own_text_and_gets_a_chart(report, tmp_path):
    page = tmp_path / "performance.md"
    page.write_text("Before.\n")
    page.write_text(report("group", rates("near", shmstream=1, redis=1)) + "After.\n")
    text = report("sizes", rates("near", shmstream=9e7, redis=1e6))
    assert text.startswith("Before.\n") and text.endswith("After.\n")
    assert text.count("| Work | Target |") == 1
    words = set(ElementTree.parse(tmp_path / "throughput.svg").getroot().itertext())
    assert {"shmstream", "redis", "1 MiB", "100 M/s"} <= words
