"""Splitting a table into partitions, and a whole append, beside PyIceberg."""

from collections.abc import Iterable

import numpy as np
import numpy.typing as npt
import partitiond.iceberg
import pyarrow as pa
import pyarrow.parquet as pq
from bench.contenders import InProcess
from bench.data import LARGE, make_data
from bench.race import race, report
from bench.setting import Setting
from partitiond import Client, IcebergSpec
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.io.pyarrow import _determine_partitions
from pyiceberg.table import Table
from pyiceberg.transforms import BucketTransform

OURS, PEER = "partitiond, Python client", "PyIceberg"
PARTITIONS = 1_000
ROUNDS = 3  # PyIceberg takes seconds for each.

Piece = tuple[int, pa.Table]  # A bucket and its rows.


def run(setting: Setting) -> None:
    data = pa.table(make_data(setting, LARGE)).append_column("row", pa.array(np.arange(LARGE)))
    catalog = SqlCatalog("bench", uri="sqlite:///:memory:", warehouse=setting.data.as_uri())
    catalog.create_namespace("bench")
    ours, theirs = (catalog.create_table(f"bench.{name}", data.schema) for name in "ab")
    for table in (ours, theirs):
        with table.update_spec() as update:
            update.add_field("id", BucketTransform(PARTITIONS), "bucket")

    size = f"{LARGE:,} rows into {PARTITIONS:,} partitions"
    server_pid = setting.server.process.pid
    with Client(setting.server.address) as client:
        contenders = [
            InProcess(OURS, lambda: split(client, ours, data), flatten, server_pid),
            InProcess(PEER, lambda: split_with_pyiceberg(theirs, data), flatten),
        ]
        report(f"Split {size}", race(LARGE, contenders, ROUNDS), PEER, {OURS: 10})

        contenders = [
            InProcess(
                OURS,
                lambda: partitiond.iceberg.append(client, ours, data),
                lambda _: flatten(last_files(ours)),
                server_pid,
            ),
            InProcess(PEER, lambda: theirs.append(data), lambda _: flatten(last_files(theirs))),
        ]
        report(f"Append {size}", race(LARGE, contenders, ROUNDS), PEER)


def split(client: Client, table: Table, data: pa.Table) -> list[Piece]:
    groups = client.partition(IcebergSpec.from_table(table), data)
    return [(group.partition["bucket"], data.take(group.rows)) for group in groups]


def split_with_pyiceberg(table: Table, data: pa.Table) -> list[Piece]:
    pieces = _determine_partitions(table.spec(), table.schema(), data)
    return [(piece.partition_key.partition[0], piece.arrow_table_partition) for piece in pieces]


def last_files(table: Table) -> Iterable[Piece]:
    """The files that the last commit added, read back."""
    snapshot = table.current_snapshot()
    for manifest in snapshot.manifests(table.io):
        if manifest.added_snapshot_id == snapshot.snapshot_id:
            for entry in manifest.fetch_manifest_entry(table.io):
                with table.io.new_input(entry.data_file.file_path).open() as file:
                    yield entry.data_file.partition[0], pq.ParquetFile(file).read(["row"])


def flatten(pieces: Iterable[Piece]) -> npt.ArrayLike:
    """Each piece's bucket, size and rows, by bucket."""
    parts = [np.concatenate([[bucket, len(rows)], rows["row"]]) for bucket, rows in pieces]
    return np.concatenate(sorted(parts, key=lambda part: part[0]))
