"""How many files a range filter on two columns must read, under each order of real rows."""

import json
from collections.abc import Iterator

import numpy as np
import numpy.typing as npt
import pyarrow as pa
from bench.setting import Setting
from flights import read_flights
from partitiond import Client, Clustering, IcebergSpec

FILES, FILTERS = 256, 1_000
SHARE = 0.1  # Of a column's rows, within a filter's range on it.
PAIRS = [("dep_time", "distance"), ("time_hour", "dep_delay")]
PLAIN = "Plain sort"

Longs = npt.NDArray[np.int64]


def run(setting: Setting) -> None:
    flights = read_flights()
    with Client(setting.server.address) as client:
        for pair in PAIRS:
            compare(client, flights.select(pair).drop_null())


def compare(client: Client, data: pa.Table) -> None:
    points = np.column_stack([column.cast(pa.int64()) for column in data.columns])
    filters = make_filters(points)
    matches = [count_within(points, *box) for box in filters]
    files_read = {
        name: np.mean(count_files(points[rows], filters, matches))
        for name, rows in orders(client, data)
    }
    first, second = data.column_names
    print(f"\n### Files read by a filter on `{first}` and `{second}`, {len(data):,} flights\n")
    print(f"| Order | Files read, of {FILES} | Times fewer than a plain sort |\n|---|--:|--:|")
    for name, count in files_read.items():
        print(f"| {name} | {count:.1f} | {files_read[PLAIN] / count:.2f}x |", flush=True)


def orders(client: Client, data: pa.Table) -> Iterator[tuple[str, npt.ArrayLike]]:
    spec, names = sorted_spec(data.schema), data.column_names
    ranges = {name: (min(values), max(values)) for name, values in data.to_pydict().items()}
    yield "As given", np.arange(len(data))
    yield PLAIN, client.partition(spec, data, sort=True)[0].rows
    for curve in ("z-order", "hilbert"):
        for note, given in (("no ranges", {}), ("with ranges", ranges)):
            groups = client.partition(spec, data, cluster=Clustering(names, curve, given))
            yield f"{curve.capitalize()}, {note}", groups[0].rows


def sorted_spec(schema: pa.Schema) -> IcebergSpec:
    """An unpartitioned table, sorted by each column in turn."""
    columns = [
        {
            "id": number,
            "name": field.name,
            "required": False,
            "type": "timestamptz" if pa.types.is_timestamp(field.type) else "long",
        }
        for number, field in enumerate(schema, 1)
    ]
    ascending = {"transform": "identity", "direction": "asc", "null-order": "nulls-first"}
    order = [{"source-id": column["id"], **ascending} for column in columns]
    return IcebergSpec(
        json.dumps({"type": "struct", "fields": columns}),
        json.dumps({"spec-id": 0, "fields": []}),
        json.dumps({"order-id": 1, "fields": order}),
    )


def make_filters(points: Longs) -> list[tuple[Longs, Longs]]:
    """The least and greatest corner of each."""
    ascending, span = np.sort(points, axis=0), int(SHARE * len(points))
    starts = np.random.default_rng(2013).integers(0, len(points) - span, (FILTERS, 2))
    return [(ascending[start, [0, 1]], ascending[start + span, [0, 1]]) for start in starts]


def count_within(points: Longs, low: Longs, high: Longs) -> int:
    x, y = points.T
    return np.count_nonzero((low[0] <= x) & (x <= high[0]) & (low[1] <= y) & (y <= high[1]))


def count_files(points: Longs, filters: list[tuple[Longs, Longs]], matches: list[int]) -> list[int]:
    """For each filter, the files whose statistics overlap it. They must hold all of its matches."""
    files = np.array_split(points, FILES)
    least = np.array([file.min(axis=0) for file in files])
    greatest = np.array([file.max(axis=0) for file in files])
    counts = []
    for (low, high), expected in zip(filters, matches, strict=True):
        read = np.flatnonzero(((least <= high) & (greatest >= low)).all(axis=1))
        if sum(count_within(files[file], low, high) for file in read) != expected:
            raise RuntimeError("the files read do not hold the rows that match")
        counts.append(len(read))
    return counts
