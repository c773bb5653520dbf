"""Compiles and runs the code in the manual."""

import os
import re
import sys
import tempfile
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
COMPILERS = {"cpp": ["g++", "-std=c++20"], "c": ["gcc", "-std=c99"]}


def blocks():
    """The blocks that are whole programs."""
    for page in sorted([*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md")]):
        name, text = str(page.relative_to(CHECKOUT)), page.read_text()
        for block in re.finditer(r"^```(cpp|c|python)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
            if "import shmstream" in block[2] or "main(" in block[2]:
                line = text.count("\n", 0, block.start()) + 1
                yield pytest.param(block[1], block[2], id=f"{name}:{line}")


def test_the_readme_shows_code():
    assert any(block.id.startswith("README.md") for block in blocks())


@pytest.fixture(scope="module")
def streams():
    """The programs share their streams, as they do for a reader who tries one after another."""
    with tempfile.TemporaryDirectory(prefix="shmstream-test-", dir="/dev/shm") as folder:
        yield {"SHMSTREAM_DIR": f"{folder}/regions", "SHMSTREAM_DATA_DIR": f"{folder}/data"}


@pytest.mark.parametrize(("language", "code"), blocks())
def test_block(build, streams, pkg_config, run, tmp_path, language, code):
    if language == "python":
        (tmp_path / "block.py").write_text(code)
        command = [sys.executable, "-B", "-Werror", "block.py"]
    else:
        source = tmp_path / f"block.{language}"
        source.write_text(code)
        run(*COMPILERS[language], "-Wall", "-Werror", source, *pkg_config, cwd=tmp_path)
        command = ["./a.out"]
    variables = {**os.environ, **streams, "PYTHONPATH": os.fspath(build / "python")}
    run("timeout", "60", *command, cwd=tmp_path, env=variables)
