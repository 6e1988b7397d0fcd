"""Puts derived columns into a writer's data."""

from typing import Any

import pyarrow as pa
from pyiceberg.schema import Schema

from partitiond import Client, Derivation, IcebergSpec
from partitiond._columns import match_names
from partitiond._context import Metadata, Now
from partitiond._derivation import declared_for
from partitiond.iceberg._conform import all_columns


def derive(
    client: Client,
    schema: Schema,
    data: Any,
    derivation: Derivation | None,
    zone: str | None,
    now: Now | None,
    metadata: Metadata | None,
) -> Any:
    """The rows to write, without the columns that expressions read and the table lacks."""
    if derivation is None:
        return data
    derivation, data = declared_for(derivation, data)
    columns, _ = all_columns(data)
    given = pa.table([c.values for c in columns], [c.name for c in columns])
    # With no partition field, the server reads only what the expressions do.
    spec = IcebergSpec(schema.model_dump_json(), {"spec-id": 0, "fields": []})
    spec = spec.with_derivation(derivation)
    result = client.partition(spec, given, zone=zone, now=now, metadata=metadata)
    rows = result.rows_to_write(given)
    read = match_names(rows.column_names, [c.path for c in client.describe(spec).input_columns])
    stored = match_names(rows.column_names, [(field.name,) for field in schema.fields])
    return rows.select([at for at in range(rows.num_columns) if at in stored or at not in read])
