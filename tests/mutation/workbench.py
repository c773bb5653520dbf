"""A temporary copy of the sources, in which the engine can be changed, built and tested."""

import os
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Check:
    """One run of a test program."""

    program: str
    arguments: tuple[str, ...] = ()
    environment: Mapping[str, str] = field(default_factory=dict, hash=False)


def stepping(operation: str, stride: int = 1) -> Check:
    arguments = (f"--gtest_filter=*{operation}", "--gtest_brief=1")
    return Check("stepping_test", arguments, {"SHMSTREAM_STEP_STRIDE": str(stride)})


class Workbench:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.build = root / "build"

    def find(self, path: str, text: str) -> int:
        """The number of the line on which `text` ends. The file must hold it exactly once."""
        source = (self.root / path).read_text()
        if source.count(text) != 1:
            raise SystemExit(
                f"{path} holds {text!r} {source.count(text)} times, not once: "
                "bring tests/mutation up to date with it"
            )
        return source.count("\n", 0, source.index(text) + len(text)) + 1

    @contextmanager
    def edited(self, path: str, edits: Mapping[str, str]) -> Iterator[None]:
        file = self.root / path
        original = file.read_text()
        for old, new in edits.items():
            self.find(path, old)
            file.write_text(file.read_text().replace(old, new))
        yield
        file.write_text(original)

    def run(self, check: Check) -> subprocess.CompletedProcess[str]:
        """Builds the check's program, which must succeed, and runs it."""
        must_run("cmake", "--build", self.build, "--target", check.program)
        return capture(self.build / "bin" / check.program, *check.arguments, **check.environment)


def capture(*command: str | Path, **environment: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )


def must_run(*command: str | Path) -> str:
    done = capture(*command)
    if done.returncode != 0:
        raise SystemExit(done.stdout)
    return done.stdout


@contextmanager
def workbench(*cmake_options: str) -> Iterator[Workbench]:
    with TemporaryDirectory(prefix="shmstream-") as folder:
        bench = Workbench(Path(folder))
        ignore = shutil.ignore_patterns(".git", "build", "build-*")
        shutil.copytree(ROOT, bench.root, ignore=ignore, dirs_exist_ok=True)
        lean = ("-DSHMSTREAM_BENCH=OFF", "-DSHMSTREAM_PYTHON_MODULE=OFF", "-DCMAKE_UNITY_BUILD=ON")
        must_run("cmake", "-S", bench.root, "-B", bench.build, *lean, *cmake_options)
        yield bench
