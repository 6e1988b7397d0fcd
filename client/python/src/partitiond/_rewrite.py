"""Makes the rows to write from the caller's."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from partitiond import _compact
from partitiond._columns import position_of
from partitiond._errors import TypeMismatchError, column_error


def decoded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The same values without dictionaries, runs or views, on which pyarrow can do little."""
    if len(column) and _compact.is_encoded(column.type):
        indexes, values = _compact.indexes_and_values(column)
        return decoded(pa.chunked_array([values])).take(indexes)
    return _compact.resolve_views(column) if _compact.is_view(column.type) else column


def take_rows(table: pa.Table, rows: pa.Array) -> pa.Table:
    if len(rows) == 0:
        return table.slice(0, 0)
    columns = [_compact.resolve_views(decoded(column)).take(rows) for column in table.columns]
    return pa.table(columns, table.column_names)


def with_column(
    table: pa.Table, path: tuple[str, ...], values: pa.ChunkedArray, has_twin: Sequence[bool] = ()
) -> pa.Table:
    """Replaces or adds the column at `path`, which runs down through structs.

    A name that `has_twin` stands for no other spelling, which would be another column's.
    """
    position = position_of(path[:1], table.column_names, any(has_twin[:1]))
    if len(path) > 1:
        struct = pa.chunked_array([pa.nulls(len(values), pa.struct([]))])
        if position is not None and not pa.types.is_null(table.field(position).type):
            struct = decoded(table.column(position))
        if not pa.types.is_struct(struct.type):
            cause = f"{struct.type} is not a struct, so it cannot take the member {path[1]!r}"
            raise column_error(TypeMismatchError, path[:1], cause)
        names = [field.name for field in struct.type]
        members = with_column(pa.table(struct.flatten(), names), path[1:], values, has_twin[1:])
        arrays = [column.combine_chunks() for column in members.columns]
        # A derived member makes its struct present.
        mask = pc.and_(struct.is_null(), values.is_null()).combine_chunks()
        values = pa.StructArray.from_arrays(arrays, members.column_names, mask=mask)
    if position is None:
        # A table with no columns has no length to append to.
        return (
            table.append_column(path[0], values) if table.columns else pa.table([values], path[:1])
        )
    return table.set_column(position, table.column_names[position], values)
