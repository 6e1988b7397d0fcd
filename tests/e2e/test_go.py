"""Runs the Go modules' own tests, which start the server themselves."""

import os
import subprocess

import pytest
from harness import REPOSITORY

pytestmark = pytest.mark.toolchain


@pytest.mark.parametrize("module", ["client/go", "client/examples/go"])
def test_go_module(bin_dir, module):
    # Go's cache of results cannot see that the server changed, and scripts/lint runs vet.
    run = subprocess.run(
        ["go", "test", "-count=1", "-vet=off", "./..."],
        cwd=REPOSITORY / module,
        env=os.environ | {"PARTITIOND_BIN": str(bin_dir)},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr
