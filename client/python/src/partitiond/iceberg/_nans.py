"""Counts NaNs, which Parquet's statistics leave out.

Without the counts, an engine takes a file's bounds to cover all of its values, so deleting the rows
with `v < 10` would drop a file that holds only 1.0 and NaN.
"""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
from pyiceberg.schema import Schema
from pyiceberg.types import DoubleType, FloatType, StructType


class NanCounter:
    """The NaNs of one file, by field id, in each column that a filter can name."""

    def __init__(self, file_schema: Schema) -> None:
        self.paths = dict(_float_paths(file_schema.as_struct(), ()))
        self.counts = dict.fromkeys(self.paths, 0)

    def add(self, rows: pa.RecordBatch) -> None:
        for field_id, (top, *below) in self.paths.items():
            values = rows.column(top)
            for name in below:
                values = values.flatten()[values.type.get_field_index(name)]
            self.counts[field_id] += pc.is_nan(values).true_count


def _float_paths(
    struct: StructType, parent: tuple[str, ...]
) -> Iterator[tuple[int, tuple[str, ...]]]:
    for field in struct.fields:
        path = (*parent, field.name)
        if isinstance(field.field_type, StructType):
            yield from _float_paths(field.field_type, path)
        elif isinstance(field.field_type, FloatType | DoubleType):
            yield field.field_id, path
