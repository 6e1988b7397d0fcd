"""Casts that keep every value, for the columns that the server does not read."""

import pyarrow as pa
import pyarrow.compute as pc

from partitiond._errors import BadRowError, TypeMismatchError, column_error
from partitiond.iceberg._zone import Zone, has_zone

_LARGE_TYPES = {
    pa.string(): pa.large_string(),
    pa.string_view(): pa.large_string(),
    pa.binary(): pa.large_binary(),
    pa.binary_view(): pa.large_binary(),
}
_UUID = "^[0-9a-fA-F]{8}(-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12}$"
_SIGNIFICAND_BITS = {16: 11, 32: 24, 64: 53}

# Arrow casts between many more types, such as numbers and timestamps, but only by guessing.
_FAMILIES = (
    (pa.types.is_integer, pa.types.is_floating),
    (pa.types.is_integer, pa.types.is_decimal),
    (pa.types.is_date, pa.types.is_timestamp),
    (pa.types.is_time,),
    (pa.types.is_large_string, pa.types.is_large_binary, pa.types.is_fixed_size_binary),
)


def decode(values: pa.Array) -> pa.Array:
    """The same values without encodings, and with offsets that hold more than 2 GiB."""
    kind = values.type
    if pa.types.is_dictionary(kind):
        return decode(values.dictionary).take(values.indices)
    if pa.types.is_run_end_encoded(kind):
        return decode(pc.run_end_decode(values))
    if isinstance(kind, pa.Bool8Type):
        return pc.not_equal(values.storage, 0)
    if isinstance(kind, pa.JsonType):
        return decode(values.storage)
    if isinstance(kind, pa.BaseExtensionType) or kind not in _LARGE_TYPES:
        return values
    return values.cast(_LARGE_TYPES[kind])


def cast_exactly(
    values: pa.Array, target: pa.DataType, zone: Zone | None, path: tuple[str, ...]
) -> pa.Array:
    """Casts decoded values, or raises if that would change one."""
    try:
        return _cast(values, target, zone)
    except (TypeError, pa.ArrowNotImplementedError):
        cause = f"{values.type} does not convert to {target}"
        if has_zone(values.type) != has_zone(target) and pa.types.is_timestamp(values.type):
            cause += " unless a zone is named"
        raise column_error(TypeMismatchError, path, cause) from None
    except ValueError:
        # Arrow's own message quotes the value.
        cause = f"a value of type {values.type} has no exact equal in {target}"
        if zone and has_zone(values.type) != has_zone(target):
            cause += f", or the zone {zone.name!r} skips or repeats that time"
        raise column_error(BadRowError, path, cause) from None


def _cast(values: pa.Array, target: pa.DataType, zone: Zone | None) -> pa.Array:
    if values.type == target:
        return values
    if isinstance(target, pa.UuidType):
        is_text = pa.types.is_large_string(values.type)
        storage = _parse_uuids(values) if is_text else _cast(values, target.storage_type, zone)
        return pa.ExtensionArray.from_storage(target, storage)
    if isinstance(values.type, pa.UuidType) and not pa.types.is_large_string(target):
        return _cast(values.storage, target, zone)

    source = values.type
    if not any(
        all(any(test(t) for test in family) for t in (source, target)) for family in _FAMILIES
    ):
        raise TypeError
    if pa.types.is_large_string(source):
        raise TypeError  # Text for a binary column could mean its UTF-8 or hex digits.
    if has_zone(source) != has_zone(target):
        if zone is None:
            raise TypeError
        return _cast(zone.convert(values), target, zone)
    if pa.types.is_integer(source) and pa.types.is_decimal(target):
        # Arrow wants room for the type's greatest integer, not for the greatest present.
        values = values.cast(pa.decimal256(76, target.scale))
    if pa.types.is_floating(source) and pa.types.is_integer(target):
        # So large a float stands for several integers.
        limit = 2.0 ** _SIGNIFICAND_BITS[source.bit_width]
        _require(pc.less(pc.abs(values.cast(pa.float64())), limit))

    result = values.cast(target)
    # These two casts round without complaint.
    if pa.types.is_floating(source) and pa.types.is_float32(target):
        wide = values.cast(pa.float64())
        _require(pc.or_(pc.equal(result.cast(pa.float64()), wide), pc.is_nan(wide)))
    if pa.types.is_timestamp(source) and pa.types.is_date(target):
        _require(pc.equal(result.cast(source), values))
    return result


def _require(holds: pa.Array) -> None:
    if holds.false_count:
        raise ValueError


def _parse_uuids(text: pa.Array) -> pa.Array:
    _require(pc.match_substring_regex(text, _UUID))
    digits = pc.replace_substring(text, "-", "").fill_null("0" * 32)
    data = pa.py_buffer(bytes.fromhex("".join(digits.to_pylist())))
    parsed = pa.Array.from_buffers(pa.binary(16), len(text), [None, data])
    return pc.if_else(text.is_valid(), parsed, None)
