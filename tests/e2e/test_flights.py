"""Every flight that left New York in 2013, under a table that PyIceberg made."""

import datetime as dt
import json
from pathlib import Path

import grpc
import pyarrow as pa
import pyarrow.csv
import pytest
from flights import read_flights
from grouping import group_by, groups_of
from partitiond import IcebergSpec
from partitiond.v1 import partition_service_pb2 as api
from partitiond.v1.batch_pb2 import TIME_UNIT_MICROSECONDS
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.transforms import BucketTransform, DayTransform, TruncateTransform
from pyiceberg.typedef import Record

EPOCH = dt.date(1970, 1, 1)


@pytest.fixture(scope="module")
def flights():
    rows = read_flights()
    assert (rows.num_rows, rows["tailnum"].null_count) == (336_776, 2_512)
    return rows


@pytest.fixture(scope="module")
def table(flights, tmp_path_factory):
    warehouse = tmp_path_factory.mktemp("warehouse")
    catalog = SqlCatalog("test", uri="sqlite:///:memory:", warehouse=warehouse.as_uri())
    catalog.create_namespace("nyc")
    created = catalog.create_table("nyc.flights", flights.schema)
    with created.update_spec() as update:
        update.add_field("time_hour", DayTransform())
        update.add_field("tailnum", BucketTransform(16))
        update.add_field("dest", TruncateTransform(1))
    return created


@pytest.fixture(scope="module")
def metadata(table):
    return Path(table.metadata_location.removeprefix("file://")).read_text()


@pytest.fixture(scope="module")
def expected(flights, table):
    """The groups by PyIceberg's transforms of one value at a time. Days are counted from 1970."""
    columns = []
    for field in table.spec().fields:
        source = table.schema().find_field(field.source_id)
        transform = field.transform.transform(source.field_type)
        columns.append(map(transform, flights[source.name].to_pylist()))
    return group_by(zip(*columns, strict=True))


@pytest.fixture(scope="module")
def paths(table, expected):
    spec = table.spec()
    schema = table.schema()
    return [spec.partition_to_path(Record(*values), schema) for values, _ in expected]


def check(result, table, expected, paths):
    in_days = [(((day - EPOCH).days, *rest), rows) for (day, *rest), rows in groups_of(result)]
    assert in_days == expected
    assert [group.path for group in result] == paths
    assert result.spec_id == table.spec().spec_id == 1


def test_arrow(client, flights, table, expected, paths):
    check(client.partition(IcebergSpec.from_table(table), flights), table, expected, paths)


def test_json_lines(client, flights, table, metadata, expected, paths):
    rows = flights.select(["carrier", "dest", "tailnum", "time_hour"]).to_pylist()
    lines = "\n".join(map(json.JSONEncoder(default=str).encode, rows)).encode()
    check(client.partition(IcebergSpec.from_metadata(metadata), lines), table, expected, paths)


def test_typed_lists(server, client, flights, metadata, expected, paths):
    request = api.PartitionRequest(spec={"iceberg_table": {"json": metadata}})
    columns = request.batch.columns.columns
    micros = flights["time_hour"].cast(pa.int64()).to_pylist()
    timestamps = {"values": micros, "unit": TIME_UNIT_MICROSECONDS, "with_zone": True}
    columns.add(name="time_hour", list={"timestamps": timestamps})
    for name in "tailnum", "dest":
        values = flights[name].to_pylist()
        nulls = [row for row, value in enumerate(values) if value is None]
        strings = {"values": [value or "" for value in values]}
        columns.add(name=name, list={"strings": strings, "null_rows": nulls})

    with grpc.insecure_channel(
        server.address, [("grpc.max_receive_message_length", -1)]
    ) as channel:
        call = channel.unary_unary("/partitiond.v1.PartitionService/Partition")
        groups = api.PartitionResponse.FromString(call(request.SerializeToString())).result.groups

    def plain(value):
        return getattr(value, kind) if (kind := value.WhichOneof("value")) else None

    assert [(tuple(map(plain, group.partition)), list(group.rows)) for group in groups] == expected
    assert [group.path for group in groups] == paths
    from_arrow = client.partition(IcebergSpec.from_metadata(metadata), flights)
    assert [group.key for group in groups] == [group.key for group in from_arrow]
