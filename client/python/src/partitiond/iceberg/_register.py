"""Registers Parquet files that already exist."""

import json
import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from urllib.parse import urlsplit

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.exceptions import ValidationException
from pyiceberg.io.pyarrow import (
    StatisticsCollector,
    UnsupportedPyArrowTypeException,
    compute_statistics_plan,
    pyarrow_to_schema,
)
from pyiceberg.manifest import DataFile
from pyiceberg.schema import Schema, index_by_id
from pyiceberg.table import Table, TableProperties
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.table.snapshots import Operation
from pyiceberg.typedef import EMPTY_DICT
from pyiceberg.types import DecimalType, IcebergType, StructType

from partitiond import Client, Group, InputColumn
from partitiond.iceberg._commit import commit
from partitiond.iceberg._data_file import describe_file
from partitiond.iceberg._errors import WriteRefusedError
from partitiond.iceberg._nans import NanCounter
from partitiond.iceberg._snapshot import Change, Removals
from partitiond.iceberg._target import Target, live_entries, tuple_key

_BATCH_ROWS = 1 << 18
_PROMOTIONS = {("int", "long"), ("float", "double")}


def add_files(
    client: Client,
    table: Table,
    paths: Iterable[str | os.PathLike[str]],
    *,
    snapshot_properties: Mapping[str, str] = EMPTY_DICT,
) -> None:
    """Adds Parquet files to a table in one commit, without copying, changing or deleting them.

    Raises:
        WriteRefusedError: A file spans partitions, is in the table already, or does not store
            its values as the table's types.
    """
    if isinstance(paths, str | bytes | os.PathLike):
        raise TypeError("paths must be a list of paths, not one path")
    target = Target(table)
    locations: dict[str, str] = {}
    for path in (os.fspath(each) for each in paths):
        if _identity(path) in locations:
            raise WriteRefusedError(f"{path!r} is listed twice")
        locations[_identity(path)] = path if urlsplit(path).scheme else os.path.abspath(path)
    if not locations:
        return

    def refuse_known(metadata: TableMetadata, error: type[Exception]) -> None:
        for _, entries in live_entries(metadata.current_snapshot(), target.io):
            for entry in entries:
                if known := locations.get(_identity(entry.data_file.file_path)):
                    raise error(f"{known!r} is already in the table")

    def plan(metadata: TableMetadata) -> Removals:
        if metadata.current_snapshot_id != target.metadata.current_snapshot_id:
            refuse_known(metadata, ValidationException)
        return {}

    refuse_known(target.metadata, WriteRefusedError)
    inputs = client.describe(target.definition).input_columns
    files = []
    directories: dict[Hashable, str] = {}
    for location in locations.values():
        try:
            file, directory = _inspect(client, target, inputs, location)
        except (WriteRefusedError, pa.ArrowInvalid) as error:
            raise WriteRefusedError(f"cannot add {location!r}: {error}", cause=str(error)) from None
        files.append(file)
        directories[tuple_key(file.partition)] = directory

    # Readers find the columns of a file without field ids through the table's name mapping.
    mapping = {TableProperties.DEFAULT_NAME_MAPPING: target.schema.name_mapping.model_dump_json()}
    change = Change(Operation.APPEND, files, directories, plan, snapshot_properties)
    commit(target, change, {} if target.metadata.name_mapping() else mapping)


def _identity(location: str) -> str:
    """The same for each spelling of a file's location."""
    scheme = urlsplit(location).scheme
    rest = location[len(scheme) + 1 :] if scheme else location
    return os.path.realpath(rest) if scheme in ("", "file") else rest


def _inspect(
    client: Client, target: Target, inputs: Sequence[InputColumn], location: str
) -> tuple[DataFile, str]:
    source = target.io.new_input(location)
    with source.open() as stream:
        file = pq.ParquetFile(stream)
        if not file.metadata.num_rows:
            raise WriteRefusedError("it has no rows")
        stored = _stored_schema(file, target)
        columns = _check_columns(file.metadata, stored, target)
        names = [".".join(column.path) for column in inputs]
        for column, name in zip(inputs, names, strict=True):
            if stored.find_column_name(column.field_id) != name:
                raise WriteRefusedError(f"it lacks the partition source {name!r} under that name")
        group = _only_group(client, target, file.iter_batches(_BATCH_ROWS, columns=names))
        nans = NanCounter(stored)
        floats = [".".join(path) for path in nans.paths.values()]
        for batch in file.iter_batches(_BATCH_ROWS, columns=floats):
            nans.add(batch)
    partition = target.tuple_of(group)
    entry = describe_file(location, len(source), file.metadata, columns, nans.counts, partition)
    return entry, group.path


def _only_group(client: Client, target: Target, batches: Iterable[pa.RecordBatch]) -> Group:
    found: dict[bytes, Group] = {}
    for batch in batches:
        groups = client.partition(target.definition, batch)
        for path in groups.changed_columns:
            raise WriteRefusedError(f"the table would hold other values in {'.'.join(path)!r}")
        found |= {group.key: group for group in groups[:2]}
        if len(found) > 1:
            raise WriteRefusedError("its rows span more than one partition")
    return next(iter(found.values()))


def _stored_schema(file: pq.ParquetFile, target: Target) -> Schema:
    """The file's columns, with the field ids that readers will give them."""
    for column in file.schema:
        logical = json.loads(column.logical_type.to_json())
        is_unsigned = logical.get("isSigned") is False and logical["bitWidth"] >= 32
        unit = "nanoseconds" if column.physical_type == "INT96" else logical.get("timeUnit")
        if is_unsigned or unit not in (None, "microseconds"):
            raise WriteRefusedError(
                f"column {column.path!r} is stored as {unit or 'unsigned integers'}, "
                "so its values would have to change; append its rows instead"
            )
    mapping = target.metadata.name_mapping() or target.schema.name_mapping
    try:
        return pyarrow_to_schema(file.schema_arrow, mapping)
    except (ValueError, TypeError, UnsupportedPyArrowTypeException) as error:
        raise WriteRefusedError(f"its columns are not the table's: {error}") from None


def _check_columns(
    footer: pq.FileMetaData, stored: Schema, target: Target
) -> list[StatisticsCollector]:
    """Checks that readers can take the file's columns as they are, and plans their metrics."""
    wanted, present = index_by_id(target.schema), index_by_id(stored)
    for field_id, field in present.items():
        name, match = stored.find_column_name(field_id), wanted.get(field_id)
        if match is None or not _reads_as(field.field_type, match.field_type):
            raise WriteRefusedError(f"the table has no column like {name!r} ({field.field_type})")
    for struct in (target.schema.as_struct(), *(wanted[each].field_type for each in present)):
        for field in struct.fields if isinstance(struct, StructType) else ():
            if field.required and field.field_id not in present:
                raise WriteRefusedError(f"it lacks the required column {field.name!r}")

    plan = compute_statistics_plan(target.schema, target.metadata.properties)
    columns = [plan[field_id] for field_id in compute_statistics_plan(stored, {})]
    for position, column in enumerate(columns):
        if wanted[column.field_id].required and not present[column.field_id].required:
            for number in range(footer.num_row_groups):
                counts = footer.row_group(number).column(position).statistics
                if counts is None or not counts.has_null_count or counts.null_count:
                    name = column.column_name
                    raise WriteRefusedError(f"the required column {name!r} may hold nulls")
    return columns


def _reads_as(stored: IcebergType, wanted: IcebergType) -> bool:
    if isinstance(stored, DecimalType) and isinstance(wanted, DecimalType):
        return stored.scale == wanted.scale and stored.precision <= wanted.precision
    if not stored.is_primitive:
        return type(stored) is type(wanted)
    return stored == wanted or (str(stored), str(wanted)) in _PROMOTIONS
