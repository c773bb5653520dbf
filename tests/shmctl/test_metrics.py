"""metrics, and the sample alert rules."""

import http.client
import json
import re
import shutil
import signal
import subprocess

import pytest


@pytest.fixture
def busy(ctl):
    ctl("produce", "s", stdin=ctl.numbers(5))
    ctl("consume", "s", "-g", "g", "--count", 2)
    ctl("XREADGROUP", "GROUP", "g", "c", "COUNT", 1, "STREAMS", "s", ">")


def promtool(*arguments, stdin=""):
    if not shutil.which("promtool"):
        pytest.skip("promtool is missing: it comes with Debian's prometheus package")
    done = subprocess.run(["promtool", *arguments], input=stdin, text=True, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_figures(ctl, busy):
    assert {
        'shmstream_up{stream="s"} 1',
        'shmstream_entries{stream="s"} 5',
        'shmstream_unsynced_entries{stream="s"} 0',
        'shmstream_group_lag_entries{stream="s",group="g"} 2',
        'shmstream_group_pending_entries{stream="s",group="g"} 1',
    } <= set(ctl("metrics").splitlines())


def test_promtool_accepts_any_names(ctl, busy):
    for name in ('a"} 1\nevil{x="', b"\xff", r"\xff", "订单"):
        ctl("consume", name, "-g", name, "--count", 0, "--storage", "memory")
    text = ctl("metrics")
    assert len(set(re.findall(r"^shmstream_up.*", text, re.MULTILINE))) == 5
    assert "\nevil" not in text
    promtool("check", "metrics", stdin=text)


def test_the_alert_rules_and_the_manual_name_real_metrics(ctl, busy):
    exported = set(re.findall(r"# TYPE (\w+)", ctl("metrics")))
    for path in ("packaging/alerts.yml", "docs/operations.md"):
        named = set(re.findall(r"shmstream_\w+", (ctl.root / path).read_text()))
        assert named and named <= exported


@pytest.mark.parametrize(
    ("series", "alert"),
    [
        ({"group_lag_entries": "20000+10x20"}, "ShmstreamLagGrowing"),
        ({"group_lag_entries": "90000-1000x20"}, None),
        ({"group_oldest_pending_seconds": "0+60x20"}, "ShmstreamPendingTooLong"),
        (
            {"unsynced_entries": "5x20", "durable_entries_total": "9x20"},
            "ShmstreamDurableMarkStuck",
        ),
        ({"unsynced_entries": "5x20", "durable_entries_total": "0+9x20"}, None),
    ],
)
def test_the_alert_rules_fire_when_they_should(ctl, series, alert):
    firing = [{"labels": f'{{alertname="{alert}"}}', "value": 1}] if alert else []
    query = 'count by (alertname) (ALERTS{alertstate="firing"})'
    case = {
        "interval": "1m",
        "input_series": [{"series": f"shmstream_{k}", "values": v} for k, v in series.items()],
        "promql_expr_test": [{"expr": query, "eval_time": "15m", "exp_samples": firing}],
    }
    suite = ctl.folder / "rules.yml"
    rules = str(ctl.root / "packaging/alerts.yml")
    suite.write_text(json.dumps({"rule_files": [rules], "tests": [case]}))
    promtool("test", "rules", suite)


def test_serving(ctl):
    server = ctl.start("metrics", "--port", 0)
    port = int(re.search(r"http://127\.0\.0\.1:(\d+)/metrics", ctl.line_from(server.stderr))[1])

    def get(path):
        connection = http.client.HTTPConnection("127.0.0.1", port)
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode()

    stalled = http.client.HTTPConnection("127.0.0.1", port)
    stalled.send(b"GET /met")
    assert get("/metrics") == (200, "")
    ctl("produce", "later", stdin="a\n")
    assert 'shmstream_entries{stream="later"} 1\n' in get("/metrics")[1]
    assert get("/other")[0] == 404
    assert "Address already in use" in ctl.error("metrics", "--port", port)
    ctl.finish(server, signal.SIGTERM)
    stalled.close()
