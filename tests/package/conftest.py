import os
import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def checkout():
    return Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def build():
    return Path(os.environ["SHMSTREAM_BUILD"])


@pytest.fixture(scope="session")
def run():
    """Runs a command that must succeed, and returns what it printed."""

    def run(*command, **options):
        done = subprocess.run(command, capture_output=True, text=True, timeout=800, **options)
        assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
        return done.stdout

    return run


@pytest.fixture(scope="session")
def prefix(build, run, tmp_path_factory):
    """This build, installed and then moved."""
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", build, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="session")
def pkg_config(prefix, run):
    """The compiler's flags for the installed shared library."""
    (found,) = prefix.rglob("shmstream.pc")
    flags = run("pkg-config", "--cflags", "--libs", found).split()
    return [*flags, f"-Wl,-rpath,{found.parents[1]}"]


@pytest.fixture
def git_url(checkout, run, tmp_path):
    """A repository of the sources as they are now, committed or not."""
    copy = tmp_path / "repository"
    builds = [cache.parent.name for cache in checkout.glob("*/CMakeCache.txt")]
    shutil.copytree(
        checkout, copy, ignore=shutil.ignore_patterns(".*", "build", "build-*", *builds)
    )
    git = ["git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run(*git, "init", "--initial-branch=main")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--message=Sources")
    return copy.as_uri()


@pytest.fixture
def build_app(run, tmp_path):
    """Builds a copy of project/ with these CMake options, and returns its program."""

    def build_app(*options):
        source = shutil.copytree(Path(__file__).with_name("project"), tmp_path / "app")
        run("cmake", "-S", source, "-B", source / "build", "-GNinja", *options)
        run("cmake", "--build", source / "build")
        return source / "build" / "main_job"

    return build_app


@pytest.fixture
def main_job(env, run):
    """Passes orders from one process to another through a group."""

    def main_job(program):
        with subprocess.Popen([program, "produce", "50000"], env=env) as producer:
            assert int(run(program, "consume", "50000", env=env)) == sum(range(50001))
        assert producer.returncode == 0

    return main_job


@pytest.fixture
def telemetry(build, checkout, env, run, tmp_path):
    """The telemetry example: the C++ producer feeds workers that run under a given Python."""

    def telemetry(python, **variables):
        workers = shutil.copy(checkout / "tools/examples/telemetry/workers.py", tmp_path)
        count = 600_000  # Several times the region.
        with subprocess.Popen([build / "examples/sensors", str(count)], env=env) as sensors:
            # The workers leave after a silence, which a stalled machine must not pass for.
            report = run(python, "-B", workers, "15", env={**env, **variables}, cwd=tmp_path)
        assert sensors.returncode == 0
        assert report.splitlines() == [
            f"{name}: {count // 3} readings, mean 49.5" for name in ("boiler", "intake", "turbine")
        ]

    return telemetry
