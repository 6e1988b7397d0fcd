"""Arrow types as the short form spells them."""

from collections.abc import Iterable

import pyarrow as pa

from partitiond import _compact

_NAMES: dict[str, tuple[pa.DataType, ...]] = {
    "boolean": (pa.bool_(), pa.bool8()),
    "int": (pa.int8(), pa.int16(), pa.int32(), pa.uint8(), pa.uint16()),
    "long": (pa.int64(), pa.uint32()),
    "decimal(20, 0)": (pa.uint64(),),
    "float": (pa.float16(), pa.float32()),
    "double": (pa.float64(),),
    "date": (pa.date32(), pa.date64()),
    "time": (pa.time32("s"), pa.time32("ms"), pa.time64("us"), pa.time64("ns")),
    "string": (pa.string(), pa.large_string(), pa.string_view()),
    "binary": (pa.binary(), pa.large_binary(), pa.binary_view()),
    "uuid": (pa.uuid(),),
}

_MAX_PRECISION = 38


def columns_text(fields: Iterable[pa.Field]) -> str:
    """A type that no table has is `unknown`, which keeps its place and takes only nulls."""
    return ", ".join('"{}" {}'.format(f.name.replace('"', '""'), _name(f.type)) for f in fields)


def _name(kind: pa.DataType) -> str:
    for name, kinds in _NAMES.items():
        if kind in kinds:
            return name
    if pa.types.is_timestamp(kind):
        return ("timestamptz" if kind.tz else "timestamp") + ("_ns" if kind.unit == "ns" else "")
    if pa.types.is_decimal(kind) and 0 <= kind.scale <= min(kind.precision, _MAX_PRECISION):
        return f"decimal({min(kind.precision, _MAX_PRECISION)}, {kind.scale})"
    if pa.types.is_fixed_size_binary(kind) and kind.byte_width:
        return f"fixed[{kind.byte_width}]"
    return _name_by_parts(kind)


def _name_by_parts(kind: pa.DataType) -> str:
    if isinstance(kind, pa.BaseExtensionType):
        return _name(kind.storage_type)
    if _compact.is_encoded(kind):
        return _name(kind.value_type)
    if pa.types.is_map(kind):
        return f"map<{_name(kind.key_type)}, {_name(kind.item_type)}>"
    if _compact.is_list(kind):
        return f"list<{_name(kind.value_type)}>"
    has_members = pa.types.is_struct(kind) and kind.num_fields
    return f"struct<{columns_text(kind)}>" if has_members else "unknown"
