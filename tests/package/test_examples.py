"""The order gateway. The telemetry pipeline runs in test_wheel.py."""

import os
import signal
import subprocess
import sys

READ_VERDICTS = """
import shmstream
for entry in shmstream.open("verdicts").range():
    print(entry.text("order"), entry.text("verdict"))
"""


def test_each_order_gets_one_verdict_despite_crashes(build, env, run):
    assert run(build / "examples/order_gateway", "20000", env=env) == "20000 orders are durable\n"
    risk_check = build / "examples/risk_check"
    for crash_at in ("100", "12345"):
        assert subprocess.run([risk_check, crash_at], env=env).returncode == -signal.SIGKILL
    decided, _, _, repeats, *_ = run(risk_check, env=env).split()
    assert int(decided) == 20000 - 12345
    assert int(repeats) > 0

    python = {**env, "PYTHONPATH": os.fspath(build / "python")}
    assert run(sys.executable, "-B", "-c", READ_VERDICTS, env=python).splitlines() == [
        f"{n} {'accepted' if n % 1000 <= 800 else 'rejected'}" for n in range(1, 20001)
    ]
