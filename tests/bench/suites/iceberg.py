"""Iceberg's bucket transform, and the whole job, beside Iceberg Java and iceberg-rust."""

import datetime
import json
from collections.abc import Iterable
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa
from bench.contenders import InProcess
from bench.data import LARGE, SMALL, USUAL, make_data
from bench.race import fastest, race, report
from bench.setting import Setting
from partitiond import Client, IcebergSpec
from pyiceberg_core import transform

BUCKETS = 16
EPOCH = datetime.date(1970, 1, 1)

JAVA, RUST = "Iceberg Java", "pyiceberg-core"
CORE, CPP, PYTHON = "partitiond core", "partitiond, C++ client", "partitiond, Python client"

COLUMNS = [
    {"id": 1, "name": "id", "required": True, "type": "long"},
    {"id": 2, "name": "ts", "required": True, "type": "timestamptz"},
]
FIELDS = [
    {"source-id": 2, "field-id": 1000, "name": "ts_day", "transform": "day"},
    {"source-id": 1, "field-id": 1001, "name": "id_bucket", "transform": f"bucket[{BUCKETS}]"},
]


def run(setting: Setting) -> None:
    table = make_data(setting, USUAL)
    race_bucket(setting, "Bucket of a long", "bucket-longs", table["id"])
    race_bucket(setting, "Bucket of a string of 8 to 40 bytes", "bucket-strings", table["text"])
    for rows in (USUAL, SMALL, LARGE):
        race_whole_job(setting, make_data(setting, rows).select(["id", "ts"]))


def race_bucket(setting: Setting, title: str, job: str, values: pa.Array) -> None:
    timings = race(
        len(values),
        [
            setting.cpp(CORE, f"iceberg-{job}"),
            setting.java(JAVA, "IcebergBench", job),
            InProcess(RUST, lambda: transform.bucket(values, BUCKETS), np.asarray),
        ],
    )
    report(f"{title}, {len(values):,} rows", timings, fastest(timings, JAVA, RUST), {CORE: 5})


def race_whole_job(setting: Setting, batch: pa.RecordBatch) -> None:
    spec = IcebergSpec(
        json.dumps({"type": "struct", "fields": COLUMNS}),
        json.dumps({"spec-id": 0, "fields": FIELDS}),
    )
    row_indexes = pa.array(np.arange(len(batch), dtype=np.uint32))

    def with_pyarrow() -> pa.Table:
        keys = {"day": transform.day(batch["ts"]), "bucket": transform.bucket(batch["id"], BUCKETS)}
        table = pa.table({**keys, "row": row_indexes})
        return table.group_by(list(keys), use_threads=False).aggregate([("row", "list")])

    with Client(setting.server.address) as client:
        timings = race(
            len(batch),
            [
                setting.cpp(CORE, "iceberg-partition"),
                setting.cpp(CPP, "iceberg-partition-grpc", calls_server=True),
                InProcess(
                    PYTHON,
                    lambda: client.partition(spec, batch),
                    lambda groups: flatten((*g.partition.values(), g.rows) for g in groups),
                    setting.server.process.pid,
                ),
                setting.java(JAVA, "IcebergBench", "partition"),
                InProcess(
                    f"{RUST} and pyarrow",
                    with_pyarrow,
                    lambda table: flatten(zip(*table.to_pydict().values(), strict=True)),
                ),
            ],
        )
    title = f"`day(ts), bucket({BUCKETS}, id)`, {len(batch):,} rows"
    report(title, timings, JAVA, {CORE: 20, CPP: 4} if len(batch) == USUAL else None)


def flatten(groups: Iterable[tuple[Any, ...]]) -> npt.ArrayLike:
    """Each group's day, bucket, size and rows, in order of first appearance."""
    parts = [
        np.concatenate([[(day - EPOCH).days, bucket, len(rows)], np.asarray(rows)])
        for day, bucket, rows in groups
    ]
    return np.concatenate(sorted(parts, key=lambda part: part[3]))
