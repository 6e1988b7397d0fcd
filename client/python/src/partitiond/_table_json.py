"""Cuts a table's JSON documents down to what partitioning needs.

Table JSON can hold credentials anywhere, so only listed keys are kept. Whether what is left is
valid is for the server to say.
"""

import json
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from partitiond._errors import InvalidSpecError

Document = str | bytes | Mapping[str, Any] | list[Any]

# A shape maps each key that is kept to the shape of its value, or of its elements if it is an
# array. None keeps the value whole.
Shape = dict[str, "Shape | None"]


def _scalars(*keys: str) -> Shape:
    return {key: {} for key in keys}


SCHEMA = _scalars("schema-id", "id", "name", "required")
SCHEMA |= _scalars("element-id", "element-required", "key-id", "value-id", "value-required")
SCHEMA |= dict.fromkeys(("type", "fields", "element", "key", "value"), SCHEMA)
SCHEMA["write-default"] = None

_SOURCE = _scalars("source-id", "source-ids", "transform")
_PARTITION_FIELD = _SOURCE | _scalars("field-id", "name")
# Format 1 has a bare array of fields in place of the object.
SPEC: Shape = _PARTITION_FIELD | {"spec-id": {}, "fields": _PARTITION_FIELD}
SORT_ORDER: Shape = {"order-id": {}, "fields": _SOURCE | _scalars("direction", "null-order")}

METADATA = _scalars("format-version", "current-schema-id", "default-spec-id")
METADATA |= {"schema": SCHEMA, "schemas": SCHEMA, "partition-spec": SPEC, "partition-specs": SPEC}
METADATA |= {"default-sort-order-id": {}, "sort-orders": SORT_ORDER}

# A nested type is never a key, so its name is enough.
_PAIMON_FIELD = _scalars("id", "name", "defaultValue") | {"type": _scalars("type")}
PAIMON_SCHEMA = _scalars("version", "id", "partitionKeys", "primaryKeys")
PAIMON_SCHEMA["fields"] = _PAIMON_FIELD
PAIMON_SCHEMA["options"] = _scalars(
    "bucket",
    "bucket-key",
    "bucket-function.type",
    "data-file.path-directory",
    "dynamic-bucket.assigner-parallelism",
    "dynamic-bucket.initial-buckets",
    "dynamic-bucket.max-buckets",
    "dynamic-bucket.target-row-num",
    "merge-engine",
    "partition.default-name",
    "partition.legacy-name",
)


def strip(document: Document, shape: Shape, what: str) -> str:
    """The JSON text of the parts of `document` that `shape` lists."""
    return _write_within_depth(_parse(document, what), shape, what)


def strip_metadata(document: Document) -> str:
    """Like `strip`, for table metadata or a REST catalog's load-table reply."""
    what = "the table metadata"
    table = _parse(document, what)
    if isinstance(table, Mapping):
        table = table.get("metadata", table)
    if not isinstance(table, Mapping):
        raise InvalidSpecError(f"{what} is not a JSON object")
    return _write_within_depth(_without_old_schemas(table), METADATA, what)


def _without_old_schemas(table: Mapping[str, Any]) -> Mapping[str, Any]:
    schemas, wanted = table.get("schemas"), table.get("current-schema-id")
    if not isinstance(schemas, list) or wanted is None:
        return table
    current = [s for s in schemas if isinstance(s, Mapping) and s.get("schema-id") == wanted]
    return {**table, "schemas": current or schemas}


def _parse(document: Document, what: str) -> Any:
    if isinstance(document, Mapping | list):
        return document
    if isinstance(document, str):
        document = document.removeprefix("\ufeff")
    try:
        return json.loads(document, parse_float=Decimal)
    except json.JSONDecodeError as error:
        problem = f"{error.msg} (line {error.lineno}, column {error.colno})"
    except (ValueError, ArithmeticError, RecursionError):
        problem = "it is not UTF-8, has a number that is too long, or is nested too deeply"
    # Raised out here because the parser's exception holds the whole document.
    raise InvalidSpecError(f"{what} is not valid JSON: {problem}")


def _write_within_depth(value: Any, shape: Shape, what: str) -> str:
    try:
        return _write(value, shape)
    except RecursionError:
        raise InvalidSpecError(f"{what} is nested too deeply") from None


def _write(value: Any, shape: Shape | None) -> str:
    if isinstance(value, Mapping):
        kept = dict.fromkeys(value) if shape is None else shape
        members = (f"{json.dumps(k)}:{_write(v, kept[k])}" for k, v in value.items() if k in kept)
        return "{" + ",".join(members) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(_write(element, shape) for element in value) + "]"
    # A default value keeps all of its digits, which a float would not.
    return str(value) if isinstance(value, Decimal) else json.dumps(value)
