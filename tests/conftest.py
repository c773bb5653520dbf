"""Fixtures that every end-to-end suite shares."""

import os
import tempfile

import pytest


@pytest.fixture(scope="session")
def shmctl():
    """The program under test."""
    return os.environ["SHMCTL"]


@pytest.fixture
def env(tmp_path):
    """An environment whose streams are this test's own."""
    with tempfile.TemporaryDirectory(prefix="shmstream-test-", dir="/dev/shm") as regions:
        yield {**os.environ, "SHMSTREAM_DIR": regions, "SHMSTREAM_DATA_DIR": str(tmp_path / "data")}
