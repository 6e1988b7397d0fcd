"""The Python client, installed as its users install it."""

import json
import os
import shutil
import sys

import pytest
from harness import REPOSITORY, start_server
from installing import BUILD, COLUMNS, PARTITION_BY, PATHS, ROWS, run

pytestmark = pytest.mark.toolchain

PIP = [sys.executable, "-m", "pip"]
PROGRAM = """
import json, sys, partitiond
address, columns, by, rows = sys.argv[1:]
with partitiond.Client(address) as client:
    groups = client.partition(partitiond.IcebergSpec.from_text(columns, by), rows.encode())
print(json.dumps([partitiond.__file__, [group.path for group in groups]]))
"""


@pytest.fixture
def repository(tmp_path):
    """A git repository with the client as it is now, committed or not."""
    folder = tmp_path / "repository"
    litter = shutil.ignore_patterns("build", "*.egg-info", "__pycache__", ".*_cache")
    shutil.copytree(REPOSITORY / "client/python", folder / "client/python", ignore=litter)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email="]
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "--message", "Add the client")
    return folder


def files_in(package):
    return {path.relative_to(package) for path in package.rglob("*.*") if path.suffix != ".pyc"}


def check_installs(requirement, target):
    # The client's dependencies are already here, and are too large to install again.
    run(*PIP, "install", "--no-deps", "--target", target, requirement)
    assert files_in(target / "partitiond") == files_in(REPOSITORY / "client/python/src/partitiond")

    with start_server(BUILD / "bin") as server:
        command = [sys.executable, "-c", PROGRAM, server.address, COLUMNS, PARTITION_BY, ROWS]
        printed = run(*command, env=os.environ | {"PYTHONPATH": str(target)})
    assert json.loads(printed) == [str(target / "partitiond" / "__init__.py"), PATHS]


def test_from_a_wheel(repository, tmp_path):
    run(*PIP, "wheel", "--no-deps", "--wheel-dir", tmp_path, repository / "client/python")
    (wheel,) = tmp_path.glob("partitiond-*-py3-none-any.whl")
    check_installs(wheel, tmp_path / "site")


def test_from_a_git_url(repository, tmp_path):
    url = f"git+{repository.as_uri()}#subdirectory=client/python"
    check_installs(url, tmp_path / "site")
