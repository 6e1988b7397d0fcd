"""Filters on rows, turned into filters on partitions."""

import datetime
import json
import math
import uuid
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from partitiond import BadRowError, Client, IcebergSpec, InvalidFilterError, MissingColumnError

SPEC = IcebergSpec.from_text("n long", "truncate(10, n) as tens")
FROM_25 = {"type": "gt-eq", "term": "n", "value": 25}


@pytest.mark.parametrize("spell", [dict, json.dumps, lambda f: json.dumps(f).encode()])
def test_a_filter_is_projected_both_ways(client, spell):
    projection = client.project(SPEC, spell(FROM_25))
    assert projection.inclusive == {"type": "gt-eq", "term": "tens", "value": 20}
    assert projection.strict == {"type": "gt", "term": "tens", "value": 20}
    assert projection.may_match is projection.match_wholly is None


@pytest.mark.parametrize("max_rows", [1000, 3])
@pytest.mark.parametrize(
    "form",
    [lambda r: r, lambda r: r.partitions, lambda r: (group.partition for group in r)],
    ids=["result", "table", "dicts"],
)
def test_tuples_match_as_their_rows_do(server, form, max_rows):
    values = [n * 37 % 200 - 100 for n in range(200)]
    with Client(server.address, max_batch_rows=max_rows) as client:
        result = client.partition(SPEC, pa.table({"n": values}))
        projection = client.project(SPEC, FROM_25, form(result))
    matches = [[values[row] >= 25 for row in group.rows] for group in result]
    assert projection.may_match == [index for index, rows in enumerate(matches) if any(rows)]
    assert projection.match_wholly == [index for index, rows in enumerate(matches) if all(rows)]


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("boolean", [True, False]),
        ("double", [0.1, -math.inf, 1e300]),
        ("float", pa.array([0.1, 3e38], pa.float32())),
        ("decimal(38, 10)", [Decimal("1234567890123456789012345678.0123456789"), Decimal("1e-10")]),
        ("string", ["a\nb", "é", ""]),
        ("binary", [b"\0\xff", b""]),
        ("uuid", pa.array([uuid.UUID(int=n).bytes for n in (1, 2**127)], pa.uuid())),
        ("time", [datetime.time(0), datetime.time(23, 59, 59, 1)]),
        ("date", pa.array([-1, 3_000_000, -719_200, -720_000, -5_000_000], pa.date32())),
        ("timestamptz", pa.array([-1, 2**60, -(2**60)], pa.timestamp("us", "UTC"))),
        ("timestamp_ns", pa.array([-1, 1000, 1001], pa.timestamp("ns"))),
    ],
)
def test_a_groups_own_values_serve_as_literals_and_tuples(client, kind, values):
    spec = IcebergSpec.from_text(f"v {kind}", "v")
    tuples = [group.partition for group in client.partition(spec, pa.table({"v": values}))]
    assert len(tuples) == len(values)
    for index, each in enumerate(tuples):
        equal = {"type": "eq", "term": "v", "value": each["v"]}
        assert client.project(spec, equal, [*tuples, {"v": None}]).match_wholly == [index]


@pytest.mark.parametrize(
    ("kind", "values", "literals"),
    [
        ("long", np.array([2**62 + 1, -3]), [2**62 + 1, -3]),
        ("string", np.array(["ab", "é"]), ["ab", "é"]),
        ("date", np.array(["2025-03-01", "1969-12-31"], "M8[D]"), ["2025-03-01", "1969-12-31"]),
    ],
)
def test_a_numpy_array_serves_as_a_set_of_literals(client, kind, values, literals):
    spec = IcebergSpec.from_text(f"v {kind}", "v")
    projected = client.project(spec, {"type": "in", "term": "v", "values": values}).inclusive
    assert sorted(projected["values"]) == sorted(literals)


def test_the_one_partition_of_an_unpartitioned_table_may_match(client):
    spec = IcebergSpec.from_text("n long")
    for tuples in (client.partition(spec, pa.table({"n": [1]})), [{}]):
        projection = client.project(spec, FROM_25, tuples)
        assert (projection.inclusive, projection.strict) == (True, False)
        assert (projection.may_match, projection.match_wholly) == ([0], [])


def test_no_tuples_match_nothing(client):
    assert client.project(SPEC, FROM_25, []).may_match == []


@pytest.mark.parametrize("wrong", ["{", "", FROM_25 | {"term": "m"}, FROM_25 | {"value": "x"}])
def test_a_wrong_filter_is_refused(client, wrong):
    with pytest.raises(InvalidFilterError):
        client.project(SPEC, wrong)


def test_a_wrong_tuple_is_named(server):
    good = [{"tens": 10}] * 7
    with Client(server.address, max_batch_rows=2) as client:
        with pytest.raises(MissingColumnError, match="tuple 7 lacks 'tens'"):
            client.project(SPEC, FROM_25, [*good, {"ten": 10}])
        with pytest.raises(BadRowError) as caught:
            client.project(SPEC, FROM_25, [*good, {"tens": "x"}])
    assert caught.value.row == 7


def test_a_result_of_another_spec_is_refused(client):
    schema = {
        "type": "struct",
        "fields": [{"id": 1, "name": "n", "type": "long", "required": True}],
    }
    field = {"source-id": 1, "field-id": 1000, "name": "tens", "transform": "bucket[10]"}
    result = client.partition(IcebergSpec(schema, {"spec-id": 3, "fields": [field]}), b'{"n": 1}')
    with pytest.raises(ValueError, match="under spec 3, not 0"):
        client.project(SPEC, FROM_25, result)
