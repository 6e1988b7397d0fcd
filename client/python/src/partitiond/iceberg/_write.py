"""Appends and overwrites."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pyiceberg.table import Table
from pyiceberg.table.snapshots import Operation
from pyiceberg.typedef import EMPTY_DICT

from partitiond import Client, Clustering, Derivation
from partitiond._context import Metadata, Now
from partitiond.iceberg import _conform
from partitiond.iceberg._commit import commit
from partitiond.iceberg._derive import derive
from partitiond.iceberg._errors import CommitError
from partitiond.iceberg._files import FileWriter
from partitiond.iceberg._replace import Replacement
from partitiond.iceberg._snapshot import Change
from partitiond.iceberg._target import Target, tuple_key
from partitiond.iceberg._zone import Zone


def append(
    client: Client,
    table: Table,
    data: Any,
    *,
    cluster: Clustering | None = None,
    zone: str | None = None,
    derivation: Derivation | None = None,
    now: Now | None = None,
    metadata: Metadata | None = None,
    snapshot_properties: Mapping[str, str] = EMPTY_DICT,
) -> None:
    """Adds rows to a table in one commit. Data without rows commits nothing.

    Args:
        client: The connection to partitiond.
        table: A PyIceberg table. It shows the new snapshot afterwards.
        data: Arrow data, a pandas or Polars DataFrame, or a DuckDB relation.
        cluster: Orders each partition's rows along a curve, in place of the table's sort order.
        derivation: Computes some of the table's columns from the data's.
        zone, now, metadata: As in `Client.partition`.
        snapshot_properties: Entries for the snapshot's summary.

    Raises:
        CommitUnknownError: The catalog's answer was lost. After any other error the table is as
            it was.
    """
    target = Target(table)
    data = derive(client, target.schema, data, derivation, zone, now, metadata)
    _write(client, target, data, Operation.APPEND, cluster, zone, snapshot_properties)


def overwrite_partitions(
    client: Client,
    table: Table,
    data: Any,
    *,
    cluster: Clustering | None = None,
    zone: str | None = None,
    derivation: Derivation | None = None,
    now: Now | None = None,
    metadata: Metadata | None = None,
    snapshot_properties: Mapping[str, str] = EMPTY_DICT,
) -> None:
    """Like `append`, but also removes the earlier rows of each partition that the data is in.

    Raises:
        WriteRefusedError: A file of an older spec may lie partly in those partitions.
        CommitError: Another commit has changed those partitions since `table` was loaded.
    """
    target = Target(table)
    data = derive(client, target.schema, data, derivation, zone, now, metadata)
    _write(client, target, data, Operation.OVERWRITE, cluster, zone, snapshot_properties)


def _write(
    client: Client,
    target: Target,
    data: Any,
    operation: Operation,
    cluster: Clustering | None,
    zone: str | None,
    properties: Mapping[str, str],
) -> None:
    sort = cluster is None and target.metadata.default_sort_order_id != 0
    inputs = client.describe(target.definition, sort=sort, cluster=cluster).input_columns
    named_zone = Zone(client, zone) if zone else None
    prepared = _conform.prepare(data, target.schema, named_zone, {column.path for column in inputs})
    if not prepared.num_rows:
        return
    groups = client.partition(
        target.definition,
        prepared,
        zone=zone,
        sort=sort,
        cluster=cluster,
        return_converted_columns=True,
    )
    tuples = [target.tuple_of(group) for group in groups]
    paths = dict(zip(map(tuple_key, tuples), groups.paths.to_pylist(), strict=True))
    change = Change(operation, [], paths, properties=properties)
    if operation == Operation.OVERWRITE:
        marked = {**properties, "replace-partitions": "true"}
        change = replace(change, plan=Replacement(target, tuples).plan, properties=marked)

    writer = FileWriter(target, _conform.finish(prepared, target.schema, groups.changed_columns))
    try:
        change = replace(change, added=writer.write(groups, tuples))
    except BaseException:
        writer.delete_all()
        raise
    try:
        commit(target, change)
    except CommitError:
        writer.delete_all()
        raise
