"""Runs clang-tidy on each of the project's C++ files, unless the same input has already passed.

Usage: tidy.py BUILD_DIR JOBS, from the root of the checkout.
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

TIDY = "clang-tidy-19"
# Outside the checkout, like ccache's, so that a fresh clone finds it.
STAMPS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "partitiond" / "tidy"


def fingerprint(build: Path, entry: dict[str, str]) -> str:
    """Hashes all that the verdict depends on, but not where the checkout is."""
    arguments = shlex.split(entry["command"])
    output = arguments.index("-o")
    del arguments[output : output + 2]
    probes = [
        [TIDY, "--version"],
        [TIDY, "-p", str(build), "--dump-config", entry["file"]],
        # Comments and macro definitions are kept, since checks and NOLINT read them.
        [*arguments, "-E", "-C", "-dD"],
    ]
    text = entry["command"].encode()
    for probe in probes:
        text += subprocess.check_output(probe, cwd=entry["directory"])
    text = text.replace(bytes(build), b"BUILD").replace(bytes(Path.cwd()), b"ROOT")
    return hashlib.sha256(text).hexdigest()


def passes(build: Path, entry: dict[str, str]) -> bool:
    stamp = STAMPS / fingerprint(build, entry)
    if stamp.exists():
        return True
    result = subprocess.run(
        [TIDY, "-p", build, "--quiet", entry["file"]], capture_output=True, text=True
    )
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
        return False
    stamp.touch()
    print(f"clean: {os.path.relpath(entry['file'])}", flush=True)
    return True


def main() -> int:
    build, jobs = Path(sys.argv[1]), int(sys.argv[2])
    entries = json.loads((build / "compile_commands.json").read_text())
    handwritten = [entry for entry in entries if not Path(entry["file"]).is_relative_to(build)]
    STAMPS.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(jobs) as pool:
        verdicts = list(pool.map(partial(passes, build), handwritten))
    print(f"clang-tidy: {sum(verdicts)} of {len(verdicts)} files are clean")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
