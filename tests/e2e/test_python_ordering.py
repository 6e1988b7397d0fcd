"""Sort orders, clustering, summaries and locations, for whole tables and split ones."""

import datetime
import itertools
import json
import math
import random
import re
import struct
from decimal import Decimal

import pyarrow as pa
import pytest
from grouping import group_by, groups_of
from partitiond import Client, Clustering, FieldSummary, IcebergSpec, ObjectStorageLayout
from partitiond.v1.partition_service_pb2 import PartitionRequest
from pyiceberg.table.locations import ObjectStoreLocationProvider

COLUMNS = "p int, n long, m long, s string, x double"

chance = random.Random(4)
ROWS = [
    {
        "p": chance.choice([None, -300, -1, 0, 2, 256]),
        "n": chance.randrange(-20, 20) * 2**40,
        "m": chance.choice([None, *range(-300, 300, 50)]),
        "s": chance.choice([None, "", "a", "a\0", "a\0b", "ab", "\uffff", "😀", "z" * 40]),
        "x": chance.uniform(-1, 1),
    }
    for _ in range(1500)
]
FORMS = {"arrow": pa.Table.from_pylist(ROWS), "json": "\n".join(map(json.dumps, ROWS)).encode()}
TABLE = FORMS["arrow"]


@pytest.fixture(params=[10_000, 100], ids=["whole", "split"])
def any_client(request, server):
    with Client(server.address, max_batch_rows=request.param) as connected:
        yield connected


@pytest.fixture
def splitting_client(server):
    with Client(server.address, max_batch_rows=100) as connected:
        yield connected


# Each order, with the same as a key for Python's stable sort.
ORDERS = {
    "": lambda row: 0,
    "n": lambda row: row["n"],
    "n desc, x": lambda row: (-row["n"], row["x"]),
    "m desc nulls first": lambda row: (row["m"] is not None, -(row["m"] or 0)),
    "s nulls last, n desc": lambda row: (row["s"] is None, row["s"] or "", -row["n"]),
    "truncate(1, s)": lambda row: (row["s"] is not None, (row["s"] or "")[:1]),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("order", ORDERS)
def test_groups_are_sorted_stably(any_client, order, form):
    result = any_client.partition(
        IcebergSpec.from_text(COLUMNS, "p", order), FORMS[form], sort=True
    )
    assert groups_of(result) == [
        (values, sorted(rows, key=lambda row: ORDERS[order](ROWS[row])))
        for values, rows in group_by((row["p"],) for row in ROWS)
    ]
    assert result.sort_order_id == (1 if order else 0)
    assert result.sort_keys is None
    assert not result[0].rows.flags.writeable


def test_nothing_extra_comes_unasked(any_client):
    result = any_client.partition(IcebergSpec.from_text(COLUMNS, "p", "n"), TABLE)
    assert groups_of(result) == group_by((row["p"],) for row in ROWS)
    assert result.sort_order_id is result.summaries is result[0].location is None


def test_sort_keys_compare_as_the_rows_do(any_client):
    order = "s nulls last, n desc"
    spec = IcebergSpec.from_text(COLUMNS, "p", order)
    keys = any_client.partition(spec, TABLE, sort=True, sort_keys=True).sort_keys.to_pylist()
    rows = range(len(ROWS))
    assert sorted(rows, key=keys.__getitem__) == sorted(rows, key=lambda r: ORDERS[order](ROWS[r]))


@pytest.mark.parametrize(
    ("order", "max_rows", "asked"), [("n", 10_000, False), ("n", 100, True), ("", 100, False)]
)
def test_keys_are_fetched_only_to_merge(relay, order, max_rows, asked):
    with Client(relay.address, max_batch_rows=max_rows) as client:
        client.partition(IcebergSpec.from_text(COLUMNS, "p", order), TABLE, sort=True)
    requests = map(PartitionRequest.FromString, relay.sent_to("Partition"))
    assert {request.options.sort_keys for request in requests} == {asked}


@pytest.mark.parametrize("values", [[None if n % 3 else -n for n in range(500)], [None] * 500, []])
def test_bad_rows_stay_out_of_the_order(any_client, values):
    spec = IcebergSpec.from_text("n long not null", "", "n")
    table = pa.table({"n": pa.array(values, pa.int64())})
    result = any_client.partition(spec, table, sort=True, sort_keys=True, bad_rows="report")
    good = [row for row, n in enumerate(values) if n is not None]
    assert [row for group in result for row in group.rows] == good[::-1]
    assert result.sort_keys.is_valid().to_pylist() == [n is not None for n in values]


@pytest.mark.parametrize("curve", ["hilbert", "z-order"])
@pytest.mark.parametrize("columns", [["m", "x"], ["m", "s", "n"]])
def test_clustering_a_split_table_equals_the_whole(client, splitting_client, curve, columns):
    spec = IcebergSpec.from_text(COLUMNS, "p")
    cluster = Clustering(columns, curve, ranges={"m": (-300, 300)})
    whole = client.partition(spec, TABLE, cluster=cluster)
    assert groups_of(splitting_client.partition(spec, TABLE, cluster=cluster)) == groups_of(whole)
    assert groups_of(whole) != groups_of(client.partition(spec, TABLE))
    assert whole.sort_order_id is None


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("long", lambda step: step * 1000),
        ("double", lambda step: step / 8),
        ("decimal(9, 2)", lambda step: Decimal(step).scaleb(-2)),
        ("date", lambda step: datetime.date(1969, 12, 28) + datetime.timedelta(step)),
        ("timestamptz", lambda step: datetime.datetime(2025, 1, 1, step, tzinfo=datetime.UTC)),
    ],
)
def test_a_hilbert_curve_over_ranges_steps_between_neighbours(any_client, kind, value):
    # Each point is in the middle of its cell of an 8 by 8 grid.
    cells = [(a, b) for a in range(8) for b in range(8)] * 2
    table = pa.Table.from_pylist([{"a": value(2 * a + 1), "b": 2 * b + 1} for a, b in cells])
    cluster = Clustering(["a", "b"], ranges={"a": (value(0), value(16)), "b": (0, 16)})
    spec = IcebergSpec.from_text(f"a {kind}, b int")
    (group,) = any_client.partition(spec, table, cluster=cluster)
    walk = [cells[row] for row in group.rows[::2]]
    assert [math.dist(*step) for step in itertools.pairwise(walk)] == [1] * 63


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"curve": "peano"}, "curve must be"),
        ({"ranges": {"m": (0, 1)}}, "not among the columns"),
        ({"ranges": {"n": (0, None)}}, "a least and a greatest"),
    ],
)
def test_a_wrong_clustering_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        Clustering(["n"], **arguments)


def test_sorting_and_clustering_exclude_each_other(client):
    with pytest.raises(ValueError, match="not both"):
        client.partition(IcebergSpec.from_text(COLUMNS), TABLE, sort=True, cluster=Clustering("n"))


def test_describe_lists_what_an_order_needs(client):
    spec = IcebergSpec.from_text(COLUMNS, "bucket(4, p), truncate(2, s), void(m)", "n desc")
    plain, ordered = client.describe(spec), client.describe(spec, sort=True)
    clustered = client.describe(spec, cluster=Clustering(["x"]))
    traits = [(field.preserves_order, field.can_project) for field in plain.fields]
    assert traits == [(False, True), (True, True), (False, False)]
    assert plain.sort_order is None
    assert [field["direction"] for field in ordered.sort_order["fields"]] == ["desc"]
    assert [c.path for c in ordered.input_columns if c not in plain.input_columns] == [("n",)]
    assert [c.path for c in clustered.input_columns if c not in plain.input_columns] == [("x",)]


def test_summaries_compare_values_and_not_their_bytes(any_client):
    # Whole batches have only NaN, or only null, and so no bounds.
    doubles = [math.nan] * 200 + [0.0, -2.5, 1.0, 256.0] * 50 + [-0.0, 3.0] * 100
    ints = [256, -1] * 100 + [None] * 200 + [2, -300] * 100
    table = pa.table({"x": doubles, "p": ints, "s": pa.nulls(600, pa.string())})
    spec = IcebergSpec.from_text(COLUMNS, "x, p, s")
    assert any_client.partition(spec, table, summaries=True).summaries == (
        FieldSummary(False, True, struct.pack("<d", -2.5), struct.pack("<d", 256)),
        FieldSummary(True, False, struct.pack("<i", -300), struct.pack("<i", 256)),
        FieldSummary(True, False, None, None),
    )


def test_locations_are_pyicebergs_and_never_repeat(any_client):
    layout = ObjectStorageLayout(
        "s3://b/t", "w-{n}.parquet", omit_partition_paths=True, first_number=7
    )
    spec = IcebergSpec.from_text(COLUMNS, "n, m")
    result = any_client.partition(spec, TABLE, locations=layout)
    numbers = [int(re.search(r"w-(\d+)", group.location)[1]) for group in result]
    assert len(set(numbers)) == len(result) > 100
    assert min(numbers) == 7 and max(numbers) < 7 + len(ROWS)
    properties = {"write.object-storage.partitioned-paths": "false"}
    provider = ObjectStoreLocationProvider("s3://b/t", properties)
    expected = [provider.new_data_location(f"w-{number}.parquet") for number in numbers]
    assert [group.location for group in result] == expected


def test_batches_that_are_sent_again_keep_their_numbers_and_order(splitting_client):
    # Only the last batch is rounded, so the others are sent again for their converted column.
    nanos = [-1000 * row for row in range(399)] + [-398_999]
    table = pa.table(
        {"id": [row // 2 for row in range(400)], "ts": pa.array(nanos, "timestamp[ns]")}
    )
    spec = IcebergSpec.from_text("id long, ts timestamp", "id", "ts")
    layout = ObjectStorageLayout("s3://b/t", "{n}")
    result = splitting_client.partition(spec, table, sort=True, locations=layout)
    assert len({group.location.rpartition("/")[2] for group in result}) == 200
    assert groups_of(result) == [((n,), [2 * n + 1, 2 * n]) for n in range(200)]
    assert len(result.changed_columns["ts",]) == 400


def test_converted_columns_come_on_request(any_client):
    spec = IcebergSpec.from_text("n long", "bucket(4, n)")
    table = pa.table({"n": [str(n) for n in range(300)]})
    assert any_client.partition(spec, table).changed_columns == {}
    result = any_client.partition(spec, table, return_converted_columns=True)
    assert result.changed_columns["n",].to_pylist() == list(range(300))
