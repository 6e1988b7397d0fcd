"""Seeded columns of many shapes, and the same rows as JSON Lines."""

import json
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from bench.data import DAYS, MICROS_PER_DAY, decimals_of

TYPES = {"ts": "timestamptz", "id": "long", "text": "string", "price": "decimal(18, 2)"}

Random = np.random.Generator
Make = Callable[[Random, int], pa.Array]


def strings(shortest: int, longest: int, alphabet: str = "abcdefghijklmnopqrstuvwxyz") -> Make:
    """The alphabet's letters all take as many bytes, and the sizes count letters."""
    letters = np.array([letter.encode() for letter in alphabet])

    def make(rng: Random, rows: int) -> pa.Array:
        ends = np.cumsum(np.r_[0, rng.integers(shortest, longest, rows, endpoint=True)])
        text = letters[rng.integers(0, len(letters), ends[-1], np.uint8)].tobytes()
        offsets = (ends * letters.itemsize).astype(np.int32)
        return pa.StringArray.from_buffers(rows, pa.py_buffer(offsets), pa.py_buffer(text))

    return make


def longs(count: int) -> Make:
    return lambda rng, rows: pa.array(rng.integers(0, count, rows))


def drawn(count: int, make: Make) -> Make:
    return lambda rng, rows: make(rng, count).take(rng.integers(0, count, rows))


def skewed(make: Make) -> Make:
    return lambda rng, rows: make(rng, 10_000).take(rng.zipf(1.5, rows) % 10_000)


def encoded(make: Make) -> Make:
    return lambda rng, rows: make(rng, rows).dictionary_encode()


def with_nulls(make: Make) -> Make:
    return lambda rng, rows: pc.if_else(rng.random(rows) < 0.1, None, make(rng, rows))


def mostly_short(rng: Random, rows: int) -> pa.Array:
    mixed = pa.concat_arrays([TEXT(rng, rows), strings(2_000, 8_000)(rng, rows // 100)])
    return mixed.take(rng.permutation(len(mixed))[:rows])


def timestamps(rng: Random, rows: int) -> pa.Array:
    micros = 20_000 * MICROS_PER_DAY + rng.integers(0, DAYS * MICROS_PER_DAY, rows)
    return pa.array(micros, pa.timestamp("us", "UTC"))


def prices(rng: Random, rows: int) -> pa.Array:
    return decimals_of(rng.integers(0, 10**7, rows))


ID, TEXT = longs(2**63), strings(8, 40)
CYRILLIC = strings(4, 20, "абвгдежз")
COLUMNS = ", ".join(map(" ".join, TYPES.items()))
GAPS = {"ts": with_nulls(timestamps), "id": with_nulls(ID)}
BY_ID, BY_TEXT = "day(ts), bucket(16, id)", "day(ts), bucket(16, text)"


def make_batch(columns: dict[str, Make], rows: int) -> pa.RecordBatch:
    rng = np.random.default_rng(rows)
    return pa.record_batch({name: make(rng, rows) for name, make in columns.items()})


def json_lines(table: pa.RecordBatch, *, omits_nulls: bool = False, escapes: bool = False) -> bytes:
    """With no spaces. Timestamps are in ISO 8601, and decimals are strings."""
    members = []
    for name, values in zip(table.column_names, table.columns, strict=True):
        text = _json_values(values, escapes)
        members.append(_joined(f',"{name}":', text if omits_nulls else text.fill_null("null")))
    rows = pc.utf8_slice_codeunits(_joined(*(member.fill_null("") for member in members)), 1)
    lines = _joined("{", rows, "}\n")
    return bytes(lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()])


def _json_values(values: pa.Array, escapes: bool) -> pa.Array:
    if escapes:
        return pa.array(map(json.dumps, values.to_pylist()))
    if pa.types.is_timestamp(values.type):
        wall_clock = values.cast(pa.timestamp("us")).cast(pa.string())
        return _joined('"', pc.replace_substring(wall_clock, " ", "T"), '+00:00"')
    text = values.cast(pa.string())
    return text if pa.types.is_integer(values.type) else _joined('"', text, '"')


def _joined(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")
