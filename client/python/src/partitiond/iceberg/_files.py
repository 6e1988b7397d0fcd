"""Writes each group's Parquet files."""

import hashlib
import itertools
import logging
import re
import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.io.pyarrow import (
    compute_statistics_plan,
    parquet_path_to_id_mapping,
    schema_to_pyarrow,
)
from pyiceberg.manifest import DataFile
from pyiceberg.partitioning import PartitionFieldValue, PartitionKey
from pyiceberg.schema import Schema, sanitize_column_names
from pyiceberg.table import TableProperties as Names
from pyiceberg.typedef import Properties, Record
from pyiceberg.types import UUIDType

from partitiond._result import Indexes, Partitioning
from partitiond.iceberg._data_file import describe_file
from partitiond.iceberg._errors import WriteRefusedError
from partitiond.iceberg._nans import NanCounter
from partitiond.iceberg._target import Target

_MAX_THREADS = 8
# A local name holds 255 bytes, and a whole S3 key 1,024.
_MAX_NAME_BYTES = 200
_MAX_PATH_BYTES = 600
_DIGEST_LENGTH = 8
# A file is measured between row groups, so it needs a few to end near its target size.
_MIN_ROW_GROUPS_PER_FULL_FILE = 4

_logger = logging.getLogger("partitiond.iceberg")


class FileWriter:
    """Writes the files of one commit, and can delete them again."""

    def __init__(self, target: Target, columns: Sequence[pa.Array]) -> None:
        self._target = target
        properties = target.metadata.properties
        # Readers go by field id. Like Iceberg's own writers, store only names that Avro allows.
        self._file_schema = sanitize_column_names(target.schema)
        stored = schema_to_pyarrow(self._file_schema)
        renamed = [column.view(field.type) for column, field in zip(columns, stored, strict=True)]
        self._rows = pa.RecordBatch.from_arrays(renamed, schema=stored)
        self._metrics = list(compute_statistics_plan(target.schema, properties).values())
        self._options = _parquet_options(properties, self._file_schema)
        self._file_bytes = _size(properties, "WRITE_TARGET_FILE_SIZE_BYTES")
        row_group_bytes = min(
            _size(properties, "PARQUET_ROW_GROUP_SIZE_BYTES"),
            self._file_bytes // _MIN_ROW_GROUPS_PER_FULL_FILE,
        )
        fitting = row_group_bytes * len(self._rows) // max(1, self._rows.nbytes)
        self._row_group_rows = max(1, min(fitting, _size(properties, "PARQUET_ROW_GROUP_LIMIT")))
        self._write_id = uuid.uuid4()
        self._numbers = itertools.count()
        self._created: list[str] = []

    def write(self, groups: Partitioning, tuples: Sequence[Record]) -> list[DataFile]:
        # Each file is a run of one group's rows, so it is wholly in the group's order.
        order_id = groups.sort_order_id or None
        pool = ThreadPoolExecutor(min(_MAX_THREADS, pa.cpu_count()))
        try:
            tasks = [
                pool.submit(self._write_group, group.rows, group.path, partition, order_id)
                for group, partition in zip(groups, tuples, strict=True)
            ]
            return [file for task in tasks for file in task.result()]
        finally:
            pool.shutdown(cancel_futures=True)

    def delete_all(self) -> None:
        for location in self._created:
            try:
                self._target.io.delete(location)
            except FileNotFoundError:
                pass
            except OSError as error:
                # The error that ended the write matters more. A path would show row values.
                name = location.rpartition("/")[2]
                _logger.warning("Left the unused file %s behind: %s", name, type(error).__name__)

    def _write_group(
        self, rows: Indexes, path: str, partition: Record, order_id: int | None
    ) -> list[DataFile]:
        files = []
        while len(rows):
            location = self._new_location(path, partition)
            nans = NanCounter(self._file_schema)
            footer, size = self._write_file(location, rows, nans)
            files.append(
                describe_file(
                    location, size, footer, self._metrics, nans.counts, partition, order_id
                )
            )
            rows = rows[footer.num_rows :]
        return files

    def _write_file(
        self, location: str, rows: Indexes, nans: NanCounter
    ) -> tuple[pq.FileMetaData, int]:
        """Writes leading rows until one more row group would pass the target size."""
        footers: list[pq.FileMetaData] = []
        self._created.append(location)
        with self._target.io.new_output(location).create(overwrite=True) as stream:
            sink = stream if isinstance(stream, pa.NativeFile) else pa.PythonFile(stream, "w")
            schema, step = self._rows.schema, self._row_group_rows
            with pq.ParquetWriter(sink, schema, metadata_collector=footers, **self._options) as out:
                for written, start in enumerate(range(0, len(rows), step), 1):
                    row_group = self._rows.take(rows[start : start + step])
                    nans.add(row_group)
                    out.write_batch(row_group, step)
                    if sink.tell() * (written + 1) > self._file_bytes * written:
                        break
            return footers[0], sink.tell()

    def _new_location(self, path: str, partition: Record) -> str:
        spec, name = self._target.spec, f"{next(self._numbers):05}-{self._write_id}.parquet"
        values = [PartitionFieldValue(field, partition[at]) for at, field in enumerate(spec.fields)]
        key = _Directory(values, spec, self._target.schema, _shorten(path)) if path else None
        return self._target.locations.new_data_location(name, key)


@dataclass(frozen=True)
class _Directory(PartitionKey):
    """Shows a location provider the server's path in place of PyIceberg's."""

    path: str

    def to_path(self) -> str:
        return self.path


def _shorten(path: str) -> str:
    """Cuts long names in an escaped path. Readers take the tuple from the manifest."""
    names = path.split("/")
    limit = min(_MAX_NAME_BYTES, max(_MAX_PATH_BYTES // len(names), 2 * _DIGEST_LENGTH))

    def cut(name: str) -> str:
        # A cut within an escape would leave a location that is not a valid URI.
        kept = re.sub("%.?$", "", name[: limit - _DIGEST_LENGTH - 1])
        return f"{kept}-{hashlib.sha256(name.encode()).hexdigest()[:_DIGEST_LENGTH]}"

    return "/".join(name if len(name) <= limit else cut(name) for name in names)


def _size(properties: Properties, constant: str) -> int:
    """The value of the property that PyIceberg's `TableProperties` calls `constant`."""
    name = getattr(Names, constant)
    text = str(properties.get(name, getattr(Names, f"{constant}_DEFAULT"))).strip()
    if not text.isdecimal() or int(text) == 0:
        raise WriteRefusedError(f"the table's {name} is {text!r}, not a positive whole number")
    return int(text)


def _compression_level(properties: Properties) -> int | None:
    name = Names.PARQUET_COMPRESSION_LEVEL
    text = properties.get(name)
    try:
        return int(text) if text else None
    except ValueError:
        raise WriteRefusedError(f"the table's {name} is {text!r}, not a whole number") from None


def _parquet_options(properties: Properties, schema: Schema) -> dict[str, object]:
    codec = properties.get(Names.PARQUET_COMPRESSION, Names.PARQUET_COMPRESSION_DEFAULT)
    codec = codec.strip().lower()
    has_levels = codec in ("zstd", "gzip", "brotli")
    return {
        "compression": "none" if codec == "uncompressed" else codec,
        "compression_level": _compression_level(properties) if has_levels else None,
        "data_page_size": _size(properties, "PARQUET_PAGE_SIZE_BYTES"),
        "dictionary_pagesize_limit": _size(properties, "PARQUET_DICT_SIZE_BYTES"),
        "write_batch_size": _size(properties, "PARQUET_PAGE_ROW_LIMIT"),
        "store_decimal_as_integer": True,
        # Iceberg Java misreads a row group's UUID bounds as signed, and skips rows that match.
        "write_statistics": [
            path
            for path, field_id in parquet_path_to_id_mapping(schema).items()
            if not isinstance(schema.find_type(field_id), UUIDType)
        ],
    }
