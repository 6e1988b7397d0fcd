"""Runs clang-tidy on the project's C++ files, unless the same input has already passed.

Usage: tidy.py BUILD_DIR JOBS, from the root of the checkout.

Most of clang-tidy's time goes to library headers, so the files of a folder are checked as
one. If they do not compile so, because two of them use one private name, each is checked alone.
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

TIDY = "clang-tidy-19"
CONFIG = Path(".clang-tidy").resolve()
# Outside the checkout, like ccache's, so that a fresh clone finds it.
STAMPS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "partitiond" / "tidy"

# Joined files shadow each other's names, and libstdc++ 12 uses its own deprecated functions.
QUIETER = ["-Wno-shadow", "-Wno-deprecated-declarations"]

Command = tuple[str, ...]


def units(build: Path) -> list[tuple[Command, list[Path]]]:
    """The compiler and its flags, and the files that can be checked together with them."""
    groups: dict[tuple[Command, Path], list[Path]] = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        if file.is_relative_to(build):
            continue
        arguments = shlex.split(entry["command"])
        # Highway includes such a file once for each target.
        stands_alone = "HWY_TARGET_INCLUDE" in file.read_text()
        command = tuple(arguments[: arguments.index("-o")])
        groups[command, file if stands_alone else file.parent].append(file)
    found = [(command, files) for (command, _), files in groups.items()]
    return sorted(found, key=lambda unit: -len(unit[1]))


def fingerprint(build: Path, command: Command, file: Path) -> str:
    """Hashes all that the verdict depends on, but not where the checkout is."""
    text = shlex.join(command).encode() + CONFIG.read_bytes()
    # Comments and macro definitions are kept, since checks and NOLINT read them.
    for probe in [TIDY, "--version"], [*command, "-E", "-C", "-dD", str(file)]:
        text += subprocess.check_output(probe, cwd=build)
    text = text.replace(bytes(build), b"BUILD").replace(bytes(Path.cwd()), b"ROOT")
    return hashlib.sha256(text).hexdigest()


def complaints(build: Path, command: Command, file: Path) -> str:
    stamp = STAMPS / fingerprint(build, command, file)
    if stamp.exists():
        return ""
    tidy = [TIDY, "--quiet", f"--config-file={CONFIG}", str(file), "--"]
    result = subprocess.run(
        [*tidy, *command[1:], *QUIETER], cwd=build, capture_output=True, text=True
    )
    if result.returncode != 0:
        return result.stdout + result.stderr
    stamp.touch()
    return ""


def passes(build: Path, unit: tuple[Command, list[Path]]) -> bool:
    command, files = unit
    name = os.path.relpath(files[0])
    if len(files) > 1:
        joined = build / "tidy" / name.replace("/", "-")
        joined.write_text("".join(f'#include "{file}"\n' for file in files))
        text = complaints(build, command, joined)
        if "clang-diagnostic-error" not in text:
            print(text or f"clean: {name} and {len(files) - 1} more", flush=True)
            return not text
        print("checking apart, since", next(s for s in text.splitlines() if "-error]" in s))
    text = "".join(complaints(build, command, file) for file in files)
    print(text or f"clean: {name}", flush=True)
    return not text


def main() -> int:
    build, jobs = Path(sys.argv[1]), int(sys.argv[2])
    STAMPS.mkdir(parents=True, exist_ok=True)
    (build / "tidy").mkdir(exist_ok=True)
    with ThreadPoolExecutor(jobs) as pool:
        verdicts = list(pool.map(partial(passes, build), units(build)))
    print(f"clang-tidy: {sum(verdicts)} of {len(verdicts)} units are clean")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
