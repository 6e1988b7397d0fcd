"""What the scripts say of themselves."""

import subprocess

import pytest
from harness import PATIENCE_SECONDS, REPOSITORY

NAMES = sorted(path.name for path in (REPOSITORY / "scripts").iterdir() if path.is_file())


@pytest.mark.parametrize("script", [".ci/run", *(f"scripts/{name}" for name in NAMES)])
@pytest.mark.parametrize(("word", "status"), [("--help", 0), ("--unknown", 2)])
def test_a_script_prints_its_usage_and_does_nothing_else(script, word, status):
    path = REPOSITORY / script
    done = subprocess.run(
        [f"./{path.name}", word],
        cwd=path.parent,
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
    )
    assert (done.returncode, done.stderr) == (status, "")
    assert done.stdout.startswith(f"Usage: {script}")
