"""Picks the needed columns out of whatever a writer holds."""

import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from partitiond._errors import TypeMismatchError, column_error

# Each path names a column, from the level at hand down through structs.
Paths = Sequence[tuple[str, ...]]


class Column(NamedTuple):
    name: str
    values: pa.ChunkedArray
    needed_below: Paths


def match_names(names: Sequence[object], needed: Paths) -> dict[int, Paths]:
    """The positions of the names that the server may want, each with the paths needed below it.

    An exact match shuts out the other spellings. Without one, all are sent for the server to judge.
    """
    folded: dict[str, list[int]] = {}
    for position, name in enumerate(names):
        if isinstance(name, str):
            folded.setdefault(name.casefold(), []).append(position)
    matches: dict[int, list[tuple[str, ...]]] = {}
    for path in filter(None, needed):
        alike = folded.get(path[0].casefold(), [])
        for position in [p for p in alike if names[p] == path[0]] or alike:
            matches.setdefault(position, []).append(path[1:])
    return dict(matches)


def position_of(path: tuple[str, ...], names: Sequence[str], has_twin: bool) -> int | None:
    """Which name, if any, stands for the last in `path`. With a twin, only its own spelling can."""
    found = [at for at in match_names(names, [path[-1:]]) if names[at] == path[-1] or not has_twin]
    if len(found) > 1:
        cause = "several of the data's columns match it equally well"
        raise column_error(TypeMismatchError, path, cause)
    return found[0] if found else None


def select(data: Any, needed: Paths) -> tuple[list[Column], int]:
    """The needed columns and the row count. Other columns are never converted."""
    if isinstance(data, pa.RecordBatch):
        data = pa.Table.from_batches([data])
    if isinstance(data, pa.Table):
        matches = _arrow_matches(tuple(data.schema.names), tuple(needed))
        return [Column(name, data.column(at), below) for at, name, below in matches], data.num_rows
    if is_frame(data, "pandas"):
        return _from_pandas(data, needed), len(data)
    if is_frame(data, "polars"):
        return _convert(data.columns, needed, lambda i: _from_polars(data.to_series(i))), len(data)
    if hasattr(data, "__arrow_c_stream__"):
        return _from_stream(data, needed)
    if hasattr(data, "__arrow_c_array__"):
        return select(pa.record_batch(data), needed)
    raise TypeError(
        f"cannot partition a {type(data).__name__}: "
        "give Arrow data, a pandas or Polars DataFrame, a DuckDB relation, or JSON Lines as bytes"
    )


@functools.lru_cache(maxsize=64)
def _arrow_matches(names: tuple[str, ...], needed: Paths) -> list[tuple[int, str, Paths]]:
    return [(at, names[at], below) for at, below in match_names(names, needed).items()]


def is_frame(data: object, library: str) -> bool:
    # A library that was never imported made no frame, so it need not be installed.
    return isinstance(data, getattr(sys.modules.get(library), "DataFrame", ()))


def index_columns(frame: Any) -> list[Any]:
    """For each level of a pandas index, its name if it counts as a column, or else None."""
    return [None if name in list(frame.columns) else name for name in frame.index.names]


def to_table(data: Any) -> pa.Table:
    """All of the data's columns."""
    if isinstance(data, pa.RecordBatchReader):
        # Exporting it again would hide the exceptions that it raises.
        return data.read_all()
    names = index_columns(data) if is_frame(data, "pandas") else []
    others = [level for level, name in enumerate(names) if name is None]
    if len(others) == len(names):
        return pa.table(data)
    # By default pyarrow leaves out an index that is a range, even one with a name.
    return pa.Table.from_pandas(data.droplevel(others), preserve_index=True)


def _convert(
    names: Sequence[object], needed: Paths, column_at: Callable[[int], pa.ChunkedArray]
) -> list[Column]:
    columns = []
    for position, below in match_names(names, needed).items():
        name = str(names[position])
        try:
            columns.append(Column(name, column_at(position), below))
        except (ValueError, TypeError, OverflowError, NotImplementedError) as error:
            cause = "its values do not convert to one Arrow type"
            raise column_error(TypeMismatchError, (name,), cause) from error
    return columns


def _from_pandas(frame: Any, needed: Paths) -> list[Column]:
    # As in pyarrow's own conversion, named index levels count as columns and NaN as null.
    names, width = [*frame.columns, *index_columns(frame)], len(frame.columns)

    def column_at(i: int) -> pa.ChunkedArray:
        series = frame.iloc[:, i] if i < width else frame.index.get_level_values(i - width)
        values = pa.array(series, from_pandas=True)
        return values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])

    return _convert(names, needed, column_at)


def _from_polars(series: Any) -> pa.ChunkedArray:
    if series.dtype.is_object():
        raise TypeError("Polars exports the addresses of Python objects, not their values")
    return pa.chunked_array(series)


def _from_stream(data: Any, needed: Paths) -> tuple[list[Column], int]:
    # Exporting a pyarrow reader again would hide the exceptions that it raises.
    is_reader = isinstance(data, pa.RecordBatchReader)
    reader = data if is_reader else pa.RecordBatchReader.from_stream(data)
    positions = list(match_names(reader.schema.names, needed))
    schema = pa.schema([reader.schema.field(position) for position in positions])
    batches = [batch.select(positions) for batch in reader]
    return select(pa.Table.from_batches(batches, schema), needed)
