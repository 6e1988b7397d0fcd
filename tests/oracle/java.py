"""Builds this folder's Maven project, and says how to run its programs."""

import functools
import subprocess
from pathlib import Path

PROJECT = Path(__file__).resolve().parent


def java_command(main_class: str, *arguments: str) -> list[str]:
    return ["java", "-cp", _classpath(), f"dev.partitiond.oracle.{main_class}", *arguments]


@functools.cache
def _classpath() -> str:
    build = subprocess.run(
        ["mvn", "--batch-mode", "--quiet", "compile"], cwd=PROJECT, capture_output=True, text=True
    )
    if build.returncode != 0:
        raise RuntimeError(f"Maven failed:\n{build.stdout}{build.stderr}")
    target = PROJECT / "target"
    return f"{target / 'classes'}:{(target / 'classpath').read_text()}"
