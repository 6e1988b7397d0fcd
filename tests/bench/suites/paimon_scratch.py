"""A cross-partition index that outgrows its memory and moves to the scratch directory."""

import time

import numpy as np
from bench.setting import Setting
from bench.suites.paimon import CORE, KEYS, resident_growth, write_schema

BUDGET_MIB = 256
PARTITIONS = 4
MOVES = 200_000
TARGET_ROWS = 2_000_000  # Paimon's default
PLACES_PER_PARTITION = 32_768


def run(setting: Setting) -> None:
    """After the keys are in, some move to a new partition, which shows that they were kept."""
    rng = np.random.default_rng(KEYS)
    # An odd factor keeps the keys distinct, and leaves them in no order.
    ids = np.arange(KEYS, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    rows = np.arange(KEYS, dtype=np.int32)
    moved = rng.choice(KEYS, MOVES, replace=False)
    np.concatenate([ids, ids[moved]]).tofile(setting.data / "id")
    partitions = [rows % PARTITIONS, np.full(MOVES, PARTITIONS, np.int32)]
    np.concatenate(partitions).tofile(setting.data / "kind")
    write_schema(setting, ["kind"], ["id"], -1)

    worker = setting.cpp(CORE, f"paimon-assign-in-{BUDGET_MIB}-mib")
    worker.run(0)
    cpu, wall = worker.cpu_ns(), time.perf_counter_ns()
    resident = resident_growth(worker)
    cpu, wall = worker.cpu_ns() - cpu, time.perf_counter_ns() - wall

    places = rows % PARTITIONS * PLACES_PER_PARTITION + rows // PARTITIONS // TARGET_ROWS
    moves = np.column_stack([places[moved], np.full(MOVES, PARTITIONS * PLACES_PER_PARTITION)])
    if not np.array_equal(worker.finish(), np.concatenate([places, moves.ravel()])):
        raise RuntimeError(f"{CORE} puts rows in the wrong places")

    print(f"\n### Paimon cross-partition index, {KEYS:,} keys under a budget of {BUDGET_MIB} MiB\n")
    print("| | Wall, ns/row | CPU, ns/row | Peak resident memory, MiB |")
    print("|---|--:|--:|--:|")
    count = KEYS + MOVES
    print(f"| {CORE} | {wall / count:.0f} | {cpu / count:.0f} | {resident / 2**20:.0f} |")
