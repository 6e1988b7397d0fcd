"""The build to install, and one small job that every installation must answer alike."""

import os
import subprocess
from pathlib import Path

from harness import REPOSITORY

BUILD = Path(os.environ.get("PARTITIOND_BUILD_DIR", REPOSITORY / "build")).resolve()

COLUMNS = "id long, ts timestamptz"
PARTITION_BY = "bucket(16, id), day(ts)"
ROWS = '{"id": 34, "ts": "2025-03-01T00:30:00+01:00"}\n{"id": 34, "ts": "2025-03-01T00:30:00Z"}'
# Iceberg's specification hashes 34 to 2017239379, which leaves 3 when divided by 16.
PATHS = ["id_bucket=3/ts_day=2025-02-28", "id_bucket=3/ts_day=2025-03-01"]


def run(*command, **options) -> str:
    """What a command prints. It runs outside the checkout, and must succeed."""
    options.setdefault("cwd", "/")
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
