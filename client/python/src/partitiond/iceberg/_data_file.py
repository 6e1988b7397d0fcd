"""A Parquet file's entry in a manifest.

PyIceberg's own statistics fail on years past 9999, and give bounds that leave out a row group for
which Parquet recorded none, so that readers prune rows that match.
"""

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow.parquet as pq
from pyiceberg.io.pyarrow import MetricModeTypes, StatisticsCollector, StatsAggregator
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.typedef import Record
from pyiceberg.types import DecimalType, StringType, UUIDType
from pyiceberg.utils.decimal import unscaled_to_decimal


def describe_file(
    location: str,
    size: int,
    footer: pq.FileMetaData,
    columns: Sequence[StatisticsCollector],
    nan_counts: Mapping[int, int],
    partition: Record,
    sort_order_id: int | None = None,
) -> DataFile:
    """`columns` says what to record for each of the file's leaf columns, in the file's order."""
    row_groups = [footer.row_group(number) for number in range(footer.num_row_groups)]
    sizes, counts, nulls, lower, upper = {}, {}, {}, {}, {}
    for position, column in enumerate(columns):
        chunks = [row_group.column(position) for row_group in row_groups]
        sizes[column.field_id] = sum(chunk.total_compressed_size for chunk in chunks)
        if column.mode.type == MetricModeTypes.NONE:
            continue
        counts[column.field_id] = sum(chunk.num_values for chunk in chunks)
        statistics = [chunk.statistics for chunk in chunks]
        if not all(each is not None and each.has_null_count for each in statistics):
            continue
        nulls[column.field_id] = sum(each.null_count for each in statistics)
        if column.mode.type == MetricModeTypes.COUNTS:
            continue
        least, greatest = _bounds(column, [each for each in statistics if each.num_values])
        if least is not None:
            lower[column.field_id] = least
        if greatest is not None:
            upper[column.field_id] = greatest
    return DataFile.from_args(
        content=DataFileContent.DATA,
        file_path=location,
        file_format=FileFormat.PARQUET,
        partition=partition,
        record_count=footer.num_rows,
        file_size_in_bytes=size,
        column_sizes=sizes,
        value_counts=counts,
        null_value_counts=nulls,
        nan_value_counts={key: count for key, count in nan_counts.items() if key in counts},
        lower_bounds=lower,
        upper_bounds=upper,
        split_offsets=sorted(_start(row_group.column(0)) for row_group in row_groups),
        sort_order_id=sort_order_id,
    )


def _start(chunk: pq.ColumnChunkMetaData) -> int:
    return int(min(chunk.dictionary_page_offset or chunk.data_page_offset, chunk.data_page_offset))


def _bounds(
    column: StatisticsCollector, statistics: list[pq.Statistics]
) -> tuple[bytes | None, bytes | None]:
    kind = column.iceberg_type
    # Iceberg Java compares UUIDs as signed numbers and others do not, so no bounds suit all.
    if isinstance(kind, UUIDType) or not statistics or not all(s.has_min_max for s in statistics):
        return None, None
    # PyIceberg would refuse a decimal stored as an integer once its column has been widened.
    is_decimal = isinstance(kind, DecimalType)
    physical_type = "FIXED_LEN_BYTE_ARRAY" if is_decimal else statistics[0].physical_type
    # Text that a writer cut in mid-character, or that ends just below the surrogates, has no bound.
    with contextlib.suppress(UnicodeError):
        bounds = StatsAggregator(kind, physical_type, column.mode.length)
        for each in statistics:
            bounds.update_min(_value(kind, each.min_raw))
            bounds.update_max(_value(kind, each.max_raw))
        return bounds.min_as_bytes(), bounds.max_as_bytes()
    return None, None


def _value(kind: object, raw: Any) -> Any:
    if isinstance(kind, DecimalType):
        unscaled = raw if isinstance(raw, int) else int.from_bytes(raw, "big", signed=True)
        return unscaled_to_decimal(unscaled, kind.scale)
    return raw.decode() if isinstance(kind, StringType) else raw
