"""shmbench runs, checks its own counts, and prints what it promises. No speed is asserted."""

import json
import os
import subprocess

import pytest

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="shmbench needs two cores")

KEYS = ["system", "workload", "size", "placement", "metric", "value"]
RATE = {"msgs_per_s"}
LATENCY = {"p50_ns", "p99_ns", "p999_ns"}
MEMORY = {"entry_overhead_bytes", "pending_row_bytes", "idle_stream_bytes"}
BRIEFLY = ["--runs", "1", "--duration", "0.005", "--warmup", "0.001"]


@pytest.fixture
def shmbench(tmp_path):
    # Everything counts as near by default, so that no run is dropped on a busy machine.
    def run(words, far_above=10**12, **variables):
        command = [os.environ["SHMBENCH"], *BRIEFLY, "--data-dir", tmp_path, *words.split()]
        command += ["--far-above", str(far_above)]
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)
        assert list(tmp_path.iterdir()) == []
        return done

    return run


def lines_of(done):
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.mark.parametrize(
    ("words", "metrics"),
    [
        ("single", RATE),
        ("single --first-lap --region 4M", RATE),
        ("batch", RATE),
        ("group --fields 5 --producers 2 --members 2 --groups 2", RATE),
        ("group --storage durable", RATE),
        ("contended", RATE),
        ("rtt-spin", LATENCY),
        ("rtt-sleep", LATENCY),
        ("rtt-adaptive", LATENCY),
        ("paced --rate 10000", LATENCY | {"max_ns"}),
        ("durable", RATE),
        ("append-sync", LATENCY),
        ("replay --entries 5000", RATE),
        ("seek --entries 5000", LATENCY),
        ("reopen --entries 5000", {"open_ns"}),
        ("memory --entries 5000", MEMORY),
    ],
)
def test_each_workload_reports_its_metrics(shmbench, words, metrics):
    done = shmbench(f"--workload {words} --size 100 --systems shmstream,redis,floor --json")
    lines = lines_of(done)
    for line in lines:
        assert list(line) == KEYS
        assert (line["workload"], line["size"]) == (words.split()[0], 100)
        assert line["placement"] == "near"
        assert line["value"] > 0 or metrics == MEMORY
    ran = ["shmstream"] + [
        name for name in ("redis", "floor") if f"skipped {name}" not in done.stderr
    ]
    assert {(line["system"], line["metric"]) for line in lines} == {
        (system, metric) for system in ran for metric in metrics
    }


@pytest.mark.parametrize("peer", ["aeron", "aeron-block", "iceoryx", "boost-mq", "zeromq"])
def test_a_peer_carries_small_and_large_entries(shmbench, peer):
    done = shmbench(f"--workload batch --size 17,64K --systems {peer} --json")
    if "skipped" in done.stderr:
        pytest.skip(done.stderr.splitlines()[0])
    assert [(line["system"], line["size"]) for line in lines_of(done)] == [
        (peer, 17),
        (peer, 65536),
    ]


def test_the_probe_sets_the_placement(shmbench):
    lines = lines_of(shmbench("--workload single --systems floor --json", far_above=0))
    assert [line["placement"] for line in lines] == ["far"]


def test_a_missing_peer_is_skipped_and_said_to_be(shmbench, tmp_path):
    absent = str(tmp_path / "absent")
    done = shmbench("--workload single --systems redis,floor --json", SHMSTREAM_REDIS_SERVER=absent)
    assert [line["system"] for line in lines_of(done)] == ["floor"]
    assert f"skipped redis: cannot run {absent}" in done.stderr


def test_a_server_that_fails_is_an_error(shmbench):
    done = shmbench("--workload single --systems redis --json", SHMSTREAM_REDIS_SERVER="false")
    assert (done.returncode, done.stdout) == (1, "")
    assert "redis: false ended at once" in done.stderr


@pytest.mark.parametrize(
    ("words", "culprit"),
    [
        ("--workload nonesuch", "nonesuch"),
        ("--workload single --systems kafka", "kafka"),
        ("--workload single --size 0", "--size"),
        ("--workload single --size 2M", "--size"),
        ("--workload single --producers 9", "--producers"),
        ("--workload rtt-spin --producers 2", "--producers"),
    ],
)
def test_bad_usage_names_its_cause(shmbench, words, culprit):
    done = shmbench(words)
    assert (done.returncode, done.stdout) == (2, "")
    assert culprit in done.stderr
