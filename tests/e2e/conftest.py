import os
from pathlib import Path

import pytest
from harness import REPOSITORY, start_server


@pytest.fixture(scope="session")
def bin_dir():
    """The directory that holds the built programs."""
    return Path(os.environ.get("PARTITIOND_BIN", REPOSITORY / "build" / "bin")).resolve()


@pytest.fixture(scope="session")
def server(bin_dir):
    """A server with default settings, shared by all tests."""
    with start_server(bin_dir) as running:
        yield running
