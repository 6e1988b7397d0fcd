"""What the server says a spec means."""

import json
from dataclasses import dataclass
from typing import Any

from partitiond import _wire
from partitiond._spec import IcebergSpec
from partitiond.v1.partition_service_pb2 import DescribeRequest, DescribeResponse


@dataclass(frozen=True)
class PartitionField:
    """One position of the partition tuple. Transforms and types are spelled as Iceberg does."""

    field_id: int
    name: str
    transform: str
    source: str
    type: str


@dataclass(frozen=True)
class InputColumn:
    """A table column that the server reads. `path` runs from the top level down through structs."""

    path: tuple[str, ...]
    field_id: int
    type: str
    required: bool


@dataclass(frozen=True)
class Description:
    """A spec's partition fields, the columns it needs, and whether rows can be placed under it."""

    spec_id: int
    writable: bool
    unwritable_reason: str
    fields: tuple[PartitionField, ...]
    input_columns: tuple[InputColumn, ...]
    partition_type: dict[str, Any]
    spec_json: str


def describe_request(spec: IcebergSpec) -> bytes:
    return _wire.Message().add_bytes(DescribeRequest.SPEC_FIELD_NUMBER, bytes(spec)).join()


def read_description(reply: bytes) -> Description:
    said = DescribeResponse.FromString(reply).description
    return Description(
        spec_id=said.spec_id,
        writable=said.writable,
        unwritable_reason=said.unwritable_reason,
        fields=tuple(
            PartitionField(f.field_id, f.name, f.transform, f.source, f.type) for f in said.fields
        ),
        input_columns=tuple(
            InputColumn(tuple(c.path), c.field_id, c.type, c.required) for c in said.input_columns
        ),
        partition_type=json.loads(said.partition_type_json),
        spec_json=said.spec_json,
    )
