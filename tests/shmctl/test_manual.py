"""Runs the shell commands in the manual, as written."""

import os
import re
import shutil

import pytest


def script(ctl, page, heading=""):
    text = (ctl.root / "docs" / page).read_text()
    if heading:
        text = text.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    blocks = re.findall(r"```sh\n(.*?)```", text, re.DOTALL)
    assert blocks
    return "".join(blocks)


def test_the_reference(ctl):
    output = ctl.shell(script(ctl, "shmctl.md"))
    assert "Put back 1 entry: 1 for their own group" in output


def test_a_stuck_pipeline(ctl):
    output = ctl.shell(script(ctl, "operations.md", "A stuck pipeline"))
    assert "the producer gave up" in output
    assert re.search(r"problem: 'orders': full: .*audit", output)
    assert (ctl.folder / "saved.txt").read_text() == (ctl.folder / "billed.txt").read_text()


def test_containers(ctl):
    output = ctl.shell(script(ctl, "operations.md", "Containers"))
    # The producer declined the disk work, so its ID comes only once the service has done it.
    assert re.search(r"^\d+-0$", output, re.MULTILINE) and "Problems: 0" in output


def test_a_backup(ctl):
    output = ctl.shell(script(ctl, "operations.md", "A backup"))
    assert "restored: ok, 1,000 entries checked" in output


def test_a_move_from_redis(ctl):
    server = os.environ.get("SHMSTREAM_REDIS_SERVER") or shutil.which("redis-server")
    if not server or not shutil.which("redis-cli"):
        pytest.skip("redis-server or redis-cli is missing")
    old_server = f"""
        export REDIS_SOCKET=./old.sock
        '{server}' --port 0 --unixsocket old.sock --save '' >/dev/null &
        until redis-cli -s old.sock PING; do sleep 0.02; done
        redis-cli -s old.sock >/dev/null <<END
            XADD events 1-1 mail sent
            XADD events 2-1 mail unsent
            XGROUP CREATE events mailer 1-1
            XGROUP CREATE events other 0\nEND
    """
    output = ctl.shell(old_server + script(ctl, "operations.md", "A move from Redis"))
    assert output.endswith("events\n2-1\nmail\nunsent\n")


def test_monitoring(ctl):
    ctl("create", "s")
    ctl.shell(script(ctl, "operations.md", "Monitoring"))
    assert 'shmstream_up{stream="s"} 1' in (ctl.folder / "streams.prom").read_text()


def test_every_check_of_doctor_is_explained(ctl):
    source = "".join(path.read_text() for path in ctl.root.glob("tools/shmctl/status/diagnose*"))
    checks = set(re.findall(r'(?:problem|warning|note),\s+"([a-z-]+)",', source))
    manual = (ctl.root / "docs/operations.md").read_text()
    assert len(checks) > 10 and [check for check in checks if f"`{check}`" not in manual] == []
