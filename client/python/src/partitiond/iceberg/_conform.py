"""Gives a writer's data the table's columns: their names, order, defaults and types."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from pyiceberg.io.pyarrow import schema_to_pyarrow
from pyiceberg.schema import Schema
from pyiceberg.types import ListType, MapType, NestedField, StructType, UUIDType

from partitiond import _columns, _compact
from partitiond._errors import BadRowError, MissingColumnError, TypeMismatchError, column_error
from partitiond.iceberg._cast import cast_exactly, decode
from partitiond.iceberg._zone import Zone

Path = tuple[str, ...]


def prepare(
    data: Any, schema: Schema, zone: Zone | None, server_reads: Collection[Path]
) -> pa.Table:
    """Conforms all but the types of the columns that the server reads, which it converts itself.

    Absent columns are filled in here, so the server partitions exactly what will be stored.
    """
    given, row_count = all_columns(data)
    conformer = _Conformer(zone, server_reads, {})
    positions = _match([column.name for column in given], schema.fields, ())
    columns = {}
    for field, position in zip(schema.fields, positions, strict=True):
        path = (field.name,)
        if position is None:
            chunks = [_default(field, row_count, path)]
        else:
            values = given[position].values
            chunks = values.chunks or [pa.nulls(0)]
        chunks = [conformer.conform(chunk, field, path) for chunk in chunks]
        # Arrow would join the chunks again for every group that it gathers.
        columns[field.name] = chunks[0] if len(chunks) == 1 else pa.concat_arrays(chunks)
    return pa.table(columns)


def finish(
    prepared: pa.Table, schema: Schema, returned: Mapping[Path, pa.ChunkedArray]
) -> list[pa.Array]:
    """The columns to store, with those that the server returned in their places."""
    conformer = _Conformer(None, (), returned)
    return [
        conformer.conform(column.chunk(0), field, (field.name,))
        for field, column in zip(schema.fields, prepared.columns, strict=True)
    ]


def all_columns(data: Any) -> tuple[list[_columns.Column], int]:
    if _columns.is_frame(data, "pandas"):
        names = [*data.columns, *(name for name in data.index.names if name is not None)]
    elif _columns.is_frame(data, "polars"):
        names = data.columns
    elif hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__"):
        data = _columns.to_table(data)
        names = data.column_names
    else:
        raise TypeError(
            f"cannot write a {type(data).__name__}: "
            "give Arrow data, a pandas or Polars DataFrame, or a DuckDB relation"
        )
    if not all(isinstance(name, str) for name in names):
        raise TypeError("every column's name must be a string")
    return _columns.select(data, [(name,) for name in names])


def _match(names: Sequence[str], fields: Sequence[NestedField], parent: Path) -> list[int | None]:
    """Each field's position among the names. A name left over is refused, not dropped."""
    folded = [field.name.casefold() for field in fields]
    positions = [
        _columns.position_of((*parent, field.name), names, folded.count(spelling) > 1)
        for field, spelling in zip(fields, folded, strict=True)
    ]
    if unknown := set(range(len(names))).difference(positions):
        cause = "the table has no such column; add it to the table or drop it from the data"
        raise column_error(TypeMismatchError, (*parent, names[min(unknown)]), cause)
    return positions


def _default(field: NestedField, count: int, path: Path) -> pa.Array:
    default = field.write_default
    if default is None:
        if field.required:
            raise column_error(MissingColumnError, path, "it is required, and the data lacks it")
        return pa.nulls(count)
    if isinstance(field.field_type, UUIDType):
        return pa.repeat(pa.scalar(default.bytes, pa.binary(16)), count)
    return pa.repeat(pa.scalar(default, schema_to_pyarrow(field.field_type)), count)


@dataclass(frozen=True)
class _Conformer:
    zone: Zone | None
    left_alone: Collection[Path]
    replacements: Mapping[Path, pa.ChunkedArray]

    def conform(
        self, values: pa.Array, field: NestedField, path: Path, hidden: pa.Array | None = None
    ) -> pa.Array:
        """`hidden` marks the rows in which a struct around the values is null."""
        if path in self.replacements:
            values = pa.concat_arrays([decode(chunk) for chunk in self.replacements[path].chunks])
        kind = field.field_type
        target = schema_to_pyarrow(kind)
        values = decode(values)
        if pa.types.is_null(values.type):
            values = pa.nulls(len(values), target)
        if field.required and values.null_count > (hidden.true_count if hidden else 0):
            raise column_error(BadRowError, path, "it is required, but a value is null")
        # Parquet's writer refuses a null in a required field even where a null struct hides it.
        mask = values.is_null() if values.null_count and field.optional else None

        if isinstance(kind, StructType):
            return self._struct(values, kind, path, mask)
        if isinstance(kind, ListType):
            offsets, elements = _split_lists(values, path)
            elements = self.conform(elements, kind.element_field, (*path, "element"))
            return pa.LargeListArray.from_arrays(offsets, elements, type=target, mask=mask)
        if isinstance(kind, MapType):
            return self._map(values, kind, path, mask)
        if path not in self.left_alone:
            values = cast_exactly(values, target, self.zone, path)
        if values.null_count and field.required:
            buffers = [None, *values.buffers()[1:]]
            return pa.Array.from_buffers(values.type, len(values), buffers, offset=values.offset)
        return values

    def _struct(
        self, values: pa.Array, kind: StructType, path: Path, mask: pa.Array | None
    ) -> pa.Array:
        if not pa.types.is_struct(values.type):
            raise column_error(TypeMismatchError, path, f"{values.type} is not a struct")
        given, hidden = values.flatten(), values.is_null()
        children, fields = [], []
        positions = _match(values.type.names, kind.fields, path)
        for field, stored, at in zip(kind.fields, schema_to_pyarrow(kind), positions, strict=True):
            below = (*path, field.name)
            child = _default(field, len(values), below) if at is None else given[at]
            children.append(self.conform(child, field, below, hidden))
            fields.append(stored.with_type(children[-1].type))
        return pa.StructArray.from_arrays(children, fields=fields, mask=mask)

    def _map(self, values: pa.Array, kind: MapType, path: Path, mask: pa.Array | None) -> pa.Array:
        offsets, entries = _split_lists(values, path)
        entries = self._struct(entries, StructType(kind.key_field, kind.value_field), path, None)
        return pa.MapArray.from_arrays(
            offsets.cast(pa.int32()), *entries.flatten(), type=schema_to_pyarrow(kind), mask=mask
        )


def _split_lists(values: pa.Array, path: Path) -> tuple[pa.Array, pa.Array]:
    """The offsets and elements of any kind of list array."""
    if not _compact.is_list(values.type):
        raise column_error(TypeMismatchError, path, f"{values.type} is not a list or a map")
    lengths, elements = _compact.lengths_and_elements(values)
    return _compact.offsets_of(lengths), elements
