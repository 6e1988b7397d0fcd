"""The seeded rows that the timed suites share."""

from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa
from bench.setting import Setting

SMALL, USUAL, LARGE, HUGE = 1_000, 65_536, 1_048_576, 10_000_000
DAYS, KINDS = 30, 16
MICROS_PER_DAY = 86_400 * 10**6


def make_data(setting: Setting, rows: int) -> pa.RecordBatch:
    """Rows in no order. Also writes their buffers to files, for the workers."""
    rng = np.random.default_rng(rows)
    offsets = np.cumsum([0, *rng.integers(8, 40, rows, endpoint=True)], dtype=np.int32)
    buffers: dict[str, npt.NDArray[Any]] = {
        "id": rng.integers(0, 2**63, rows),
        "ts": 20_000 * MICROS_PER_DAY + rng.integers(0, DAYS * MICROS_PER_DAY, rows),
        "offsets": offsets,
        "text": rng.integers(ord("a"), ord("z"), offsets[-1], np.uint8, endpoint=True),
        "kind": rng.integers(0, KINDS, rows, np.int32),
    }
    for name, values in buffers.items():
        values.tofile(setting.data / name)
    text = pa.StringArray.from_buffers(rows, pa.py_buffer(offsets), pa.py_buffer(buffers["text"]))
    timestamps = pa.array(buffers["ts"], pa.timestamp("us", "UTC"))
    return pa.record_batch(
        {"id": buffers["id"], "ts": timestamps, "kind": buffers["kind"], "text": text}
    )


def decimals_of(unscaled: npt.NDArray[np.int64]) -> pa.Array:
    words = pa.py_buffer(np.column_stack([unscaled, unscaled >> 63]))
    return pa.Array.from_buffers(pa.decimal128(18, 2), len(unscaled), [None, words])
