"""The whole job through the Python client, beside pyarrow and Polars over pyiceberg-core."""

import numpy as np
import numpy.typing as npt
import polars as pl
import pyarrow as pa
from bench.client_race import EXCHANGE, PLAIN, race_client
from bench.contenders import InProcess
from bench.setting import Setting
from bench.suites.iceberg import BUCKETS, flatten
from partitiond import Client, IcebergSpec, Partitioning
from pyiceberg_core import transform


def run(setting: Setting) -> None:
    server = setting.server
    with (
        Client(server.address) as plain,
        Client(server.address, exchange_dir=setting.exchange_dir) as exchange,
    ):

        def entrants(batch: pa.RecordBatch, key: str) -> list[InProcess]:
            return [
                through(PLAIN, plain, server.process.pid, batch, key),
                through(EXCHANGE, exchange, server.process.pid, batch, key),
                *in_process(batch, key),
            ]

        race_client(setting, "Python", entrants, {PLAIN: 1, EXCHANGE: 2})


def through(name: str, client: Client, pid: int, batch: pa.RecordBatch, key: str) -> InProcess:
    columns = "id long, ts timestamptz, text string"
    spec = IcebergSpec.from_text(columns, f"day(ts), bucket({BUCKETS}, {key})")

    def job() -> tuple[pa.Table, Partitioning]:
        groups = client.partition(spec, batch)
        # Tuples are decoded when first read, which must be timed too.
        return groups.partitions, groups

    def answer(result: tuple[pa.Table, Partitioning]) -> npt.ArrayLike:
        tuples, groups = result
        return flatten(zip(*tuples.to_pydict().values(), (g.rows for g in groups), strict=True))

    return InProcess(name, job, answer, pid)


def in_process(batch: pa.RecordBatch, key: str) -> list[InProcess]:
    row_indexes = pa.array(np.arange(len(batch), dtype=np.uint32))

    def transformed() -> pa.Table:
        days, buckets = transform.day(batch["ts"]), transform.bucket(batch[key], BUCKETS)
        return pa.table({"day": days, "bucket": buckets, "row": row_indexes})

    def with_pyarrow() -> pa.Table:
        grouped = transformed().group_by(["day", "bucket"], use_threads=False)
        return grouped.aggregate([("row", "list")])

    def with_polars() -> pl.DataFrame:
        return pl.DataFrame(transformed()).group_by("day", "bucket").agg("row")

    def answer(groups: pa.Table | pl.DataFrame) -> npt.ArrayLike:
        days, buckets, lists = pa.table(groups).columns
        rows = (each.values for each in lists)
        return flatten(zip(days.to_pylist(), buckets.to_pylist(), rows, strict=True))

    return [InProcess("pyarrow", with_pyarrow, answer), InProcess("Polars", with_polars, answer)]
