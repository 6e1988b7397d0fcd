"""Each Iceberg transform in the core, beside Iceberg Java, iceberg-rust and memcpy."""

import statistics
import subprocess

import numpy as np
import pyarrow as pa
from bench.arrow_files import words_of, write_array
from bench.contenders import InProcess
from bench.data import USUAL, decimals_of, make_data
from bench.race import fastest, take_turns
from bench.setting import Setting
from pyiceberg_core import transform

JAVA, RUST, MEMCPY = "Iceberg Java", "pyiceberg-core", "memcpy"
ROUNDS, WARM_UP_SECONDS, JAVA_WARM_UP_SECONDS = 5, 0.05, 1
DECIMAL = "decimal(18,2)"
CASES = [
    *[("bucket", [16], kind) for kind in ("int", "long", DECIMAL, "string", "uuid")],
    *[("truncate", [1000], kind) for kind in ("int", "long", DECIMAL)],
    ("truncate", [4], "string"),
    *[(period, [], "timestamptz") for period in ("year", "month", "day", "hour")],
]


def run(setting: Setting) -> None:
    rows, rng = make_data(setting, USUAL), np.random.default_rng(0)
    columns = {
        "int": pa.array(rng.integers(-(10**9), 10**9, USUAL, np.int32)),
        "long": rows["id"],
        DECIMAL: decimals_of(rng.integers(-(10**12), 10**12, USUAL)),
        "string": rows["text"],
        "uuid": pa.array([rng.bytes(16) for _ in range(USUAL)], pa.binary(16)),
        "timestamptz": rows["ts"],
    }
    best = subprocess.check_output([setting.program, "--simd-target"], text=True)
    targets = [best, "AVX2"] if best == "AVX3" else [best]
    print(f"\n### Transforms, {USUAL:,} rows, in ns a row\n")
    print(
        f"| Transform | Of | Kernels | Wall | CPU | {JAVA} | {RUST} | {MEMCPY} "
        "| Speed against the faster peer | Time against memcpy | 5x, or within 2x |"
    )
    print("|---|---|---|--:|--:|--:|--:|--:|--:|--:|---|")
    for name, arguments, kind in CASES:
        if setting.wants(f"{name} {kind}"):
            _race(setting, targets, name, arguments, kind, columns[kind])


def _race(
    setting: Setting,
    targets: list[str],
    name: str,
    arguments: list[int],
    kind: str,
    values: pa.Array,
) -> None:
    spelling = f"{name}{arguments or ''}"
    (setting.data / "transform").write_text(spelling)
    write_array(setting.data, "values", values)
    java = setting.java(JAVA, "TransformBench", kind)
    rust = InProcess(RUST, lambda: getattr(transform, name)(values, *arguments), words_of)
    ours = [setting.cpp(target, f"transform-{target}") for target in targets]
    copy = setting.cpp(MEMCPY, "transform-memcpy")
    java.warm_up_seconds = JAVA_WARM_UP_SECONDS
    for contender in (rust, copy, *ours):
        contender.warm_up_seconds = WARM_UP_SECONDS
    timings = take_turns(len(values), [java, rust, copy, *ours], ROUNDS)
    copy.finish()
    wanted = java.finish()
    for contender in (rust, *ours):
        if not np.array_equal(contender.finish(), wanted):
            raise RuntimeError(f"{contender.name} and {JAVA} differ on {spelling} of {kind}")

    wall = {name: statistics.median(timing.wall) for name, timing in timings.items()}
    for target in targets:
        speed = wall[fastest(timings, JAVA, RUST)] / wall[target]
        copies = wall[target] / wall[MEMCPY]
        verdict = "met" if speed >= 5 or copies <= 2 else "**missed**"
        cpu = statistics.median(timings[target].cpu)
        times = (wall[target], cpu, wall[JAVA], wall[RUST], wall[MEMCPY])
        print(
            f"| `{spelling}` | {kind} | {target} | {' | '.join(f'{ns:.2f}' for ns in times)} "
            f"| {speed:.1f}x | {copies:.1f}x | {verdict} |",
            flush=True,
        )
