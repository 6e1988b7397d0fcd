"""Every form in which writers hold a column gives the groups of the plain values."""

import datetime as dt
import io
import struct
from decimal import Decimal
from uuid import UUID

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from grouping import group_by, groups_of
from partitiond import Client, EpochValue, IcebergSpec

UTC = dt.timezone.utc
WALL_CLOCK = [dt.datetime(2017, 11, 16, 22, 31, 8), dt.datetime(1969, 12, 31, 23, 59, 59)]
INSTANTS = [value.replace(tzinfo=UTC) for value in WALL_CLOCK]
UUIDS = [UUID("f79c3e09-677c-4bbd-a479-3f349cb785e7"), UUID(int=1)]
UNITS = ("s", "ms", "us", "ns")
SIGNED = [pa.int8(), pa.int16(), pa.int32(), pa.int64()]
UNSIGNED = [pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64()]

# For each Iceberg type: some values, and the Arrow types that writers hold them in.
TYPES = {
    "boolean": ([True, False], [pa.bool_()]),
    "int": ([0, 127, 34], SIGNED + UNSIGNED),
    "long": ([0, 127, 34], [*SIGNED, *UNSIGNED, pa.float64()]),
    "float": ([1.5, -2.25], [pa.float32(), pa.float64()]),
    "double": ([1.5, -2.25], [pa.float32(), pa.float64()]),
    "decimal(9, 2)": (
        [Decimal("14.20"), Decimal("-1.30")],
        [
            pa.decimal32(5, 1),
            pa.decimal64(12, 4),
            pa.decimal128(9, 2),
            pa.decimal128(38, 10),
            pa.decimal256(40, 3),
        ],
    ),
    "date": ([dt.date(2017, 11, 16), dt.date(1969, 12, 31)], [pa.date32(), pa.date64()]),
    "time": (
        [dt.time(22, 31, 8), dt.time(0)],
        [pa.time32("s"), pa.time32("ms"), pa.time64("us"), pa.time64("ns")],
    ),
    "timestamp": (WALL_CLOCK, [pa.timestamp(unit) for unit in UNITS]),
    "timestamp_ns": (WALL_CLOCK, [pa.timestamp("s"), pa.timestamp("ns")]),
    "timestamptz": (
        INSTANTS,
        list(map(pa.timestamp, UNITS, ("UTC", "Etc/UTC", "Asia/Kolkata", "-08:00"))),
    ),
    "string": (
        ["iceberg", "", "null", "longer than a view holds: 冰山"],
        [pa.string(), pa.large_string(), pa.string_view()],
    ),
    "binary": (
        [b"\x00\xff", b"", b"\x80" * 13],
        [pa.binary(), pa.large_binary(), pa.binary_view()],
    ),
    "fixed[2]": ([b"\x00\xff", b"ab"], [pa.binary(2), pa.binary()]),
}


def columns():
    """The Iceberg type, distinct values ending in null, and an array of those values."""
    for name, (values, kinds) in TYPES.items():
        for kind in kinds:
            yield name, [*values, None], pa.array([*values, None], kind)
    raw = [*(value.bytes for value in UUIDS), None]
    yield "uuid", [*UUIDS, None], pa.array(raw, pa.uuid())
    yield "uuid", [*UUIDS, None], pa.array(raw, pa.binary(16))
    yield "uuid", [*UUIDS, None], pa.array([*map(str, UUIDS), None])
    yield "boolean", [True, False, None], pa.bool8().wrap_array(pa.array([2, 0, None], pa.int8()))
    yield "long", [None], pa.nulls(1)


def plain(values, picks):
    return pa.concat_arrays([values.slice(pick, 1) for pick in picks])


def sliced(values, picks):
    return plain(values, [0, 0, 0, *picks, 0]).slice(3, len(picks))


def chunked(values, picks):
    whole = plain(values, picks)
    return pa.chunked_array([whole[:1], whole[:0], whole[1:12], whole[12:]])


def dictionary(values, picks):
    return pa.DictionaryArray.from_arrays(pa.array([0, *picks], pa.int8()), values).slice(1)


def large_dictionary_and_null_indexes(values, picks):
    null = len(values) - 1
    indexes = pa.array([None if pick == null else pick for pick in picks], pa.uint32())
    padded = pa.concat_arrays([values] * 200).slice(len(values))
    return pa.DictionaryArray.from_arrays(indexes, padded)


def a_dictionary_for_each_chunk(values, picks):
    backwards = range(len(values))[::-1]
    second = dictionary(plain(values, backwards), [backwards[pick] for pick in picks[9:]])
    return pa.chunked_array([dictionary(values, picks[:4]), dictionary(values, picks[4:9]), second])


def run_end_encoded(values, picks):
    runs = pc.run_end_encode(pa.array([picks[0], *picks, 0], pa.int64()))
    encoded = pa.RunEndEncodedArray.from_arrays(runs.run_ends, plain(values, runs.values.tolist()))
    return encoded.slice(1, len(picks))


LAYOUTS = [
    plain,
    sliced,
    chunked,
    dictionary,
    large_dictionary_and_null_indexes,
    a_dictionary_for_each_chunk,
    run_end_encoded,
]
COLUMNS = [pytest.param(*column, id=f"{column[0]} as {column[2].type}") for column in columns()]


@pytest.fixture(scope="module")
def splitting_client(server):
    with Client(server.address, max_batch_rows=11) as client:
        yield client


@pytest.mark.parametrize(("iceberg_type", "values", "array"), COLUMNS)
def test_every_layout_of_every_type(client, splitting_client, iceberg_type, values, array):
    picks = np.random.default_rng(1).integers(len(values), size=29).tolist()
    expected = group_by((values[pick],) for pick in picks)
    flat = IcebergSpec.from_text(f"c {iceberg_type}", "c")
    nested = IcebergSpec.from_text(f"s struct<c {iceberg_type}>", "s.c")
    for layout in LAYOUTS:
        table = pa.table({"c": layout(array, picks)})
        assert groups_of(client.partition(flat, table)) == expected, layout
        assert groups_of(splitting_client.partition(flat, table)) == expected, layout
        in_struct = pa.table({"s": table.to_struct_array()})
        assert groups_of(splitting_client.partition(nested, in_struct)) == expected, layout
        assert groups_of(client.partition(flat, table.slice(0, 0))) == [], layout


def test_a_null_struct_hides_its_values(client):
    cities = pa.array(["skipped", "Oslo", "hidden", None, "Oslo"])
    inner = pa.StructArray.from_arrays([cities, pa.array([[1]] * 5)], ["City", "tags"])
    hidden = pa.array([False, False, True, False, False])
    outer = pa.StructArray.from_arrays([inner], ["geo"], mask=hidden).slice(1)
    spec = IcebergSpec.from_text("at struct<geo struct<city string>>", "at.geo.city")
    result = client.partition(spec, pa.table({"AT": outer}))
    assert groups_of(result) == [(("Oslo",), [0, 3]), ((None,), [1, 2])]


# The hashes of 34 and "iceberg" are those in Appendix B of Iceberg's specification.
SPEC = IcebergSpec.from_text(
    "id long, name string, ts timestamptz, other string",
    "bucket(1000, id), bucket(1000, name), day(ts)",
)
ROWS = {"id": [34, None, 34], "name": ["iceberg", None, "iceberg"], "ts": [*INSTANTS, INSTANTS[0]]}
EXPECTED = [
    ((2017239379 % 1000, 1210000089 % 1000, dt.date(2017, 11, 16)), [0, 2]),
    ((None, None, dt.date(1969, 12, 31)), [1]),
]


class OnlyAnArray:
    def __arrow_c_array__(self, requested_schema=None):
        return pa.record_batch(ROWS).__arrow_c_array__(requested_schema)


def from_duckdb(*settings):
    connection = duckdb.connect()
    for setting in settings:
        connection.execute(f"SET {setting}")
    return connection.from_arrow(pa.table(ROWS)).select("*, [1, 2] AS other")


def json_lines(newline="\n"):
    text = io.StringIO()
    pl.DataFrame(ROWS).write_ndjson(text)
    return text.getvalue().replace("\n", newline).encode()


SOURCES = {
    "table": lambda: pa.table(ROWS),
    "batch": lambda: pa.record_batch(ROWS),
    "reader": lambda: pa.table(ROWS).to_reader(max_chunksize=1),
    "structs": lambda: pa.table(ROWS).to_struct_array(),
    "array capsule": OnlyAnArray,
    "other letter case": lambda: pa.table({name.upper(): ROWS[name] for name in ROWS}),
    "exact name wins": lambda: pa.table({"ID": [[1], [2], [3]], **ROWS}),
    "pandas": lambda: pd.DataFrame(ROWS),
    "pandas extension types": lambda: pd.DataFrame(ROWS).convert_dtypes(),
    "pandas categories": lambda: pd.DataFrame(ROWS).astype("category"),
    "pandas named index": lambda: pd.DataFrame(ROWS).set_index("ts"),
    "pandas unconvertible extras": lambda: pd.DataFrame(
        {**ROWS, "other": [1, "a", object()], 7: [1j] * 3}, index=[object(), 1, "x"]
    ),
    "polars": lambda: pl.DataFrame(ROWS),
    "polars categories": lambda: pl.DataFrame(ROWS, schema_overrides={"name": pl.Categorical}),
    "polars enum": lambda: pl.DataFrame(ROWS, schema_overrides={"name": pl.Enum(["x", "iceberg"])}),
    "polars unconvertible extras": lambda: pl.DataFrame(ROWS).with_columns(
        other=pl.lit(1, pl.Int128)
    ),
    "duckdb": from_duckdb,
    "duckdb views": lambda: from_duckdb(
        "arrow_output_version = '1.5'", "produce_arrow_string_view = true"
    ),
    "json": json_lines,
    "json with a BOM, CRLF and blank lines": lambda: b"\xef\xbb\xbf" + json_lines("\r\n\r\n"),
}


@pytest.mark.parametrize("source", SOURCES)
def test_every_source(client, source):
    assert groups_of(client.partition(SPEC, SOURCES[source]())) == EXPECTED


@pytest.mark.parametrize("lossless", ["false", "true"])
def test_duckdb_uuids_and_booleans(client, lossless):
    connection = duckdb.connect(config={"arrow_lossless_conversion": lossless})
    rows = connection.sql(f"SELECT '{UUIDS[0]}'::UUID AS u, true AS b")
    result = client.partition(IcebergSpec.from_text("u uuid, b boolean", "u, b"), rows)
    assert groups_of(result) == [((UUIDS[0], True), [0])]


def test_rows_serve_every_library(client):
    table = pa.table({**ROWS, "n": [10, 11, 12]})
    rows = client.partition(SPEC, table)[0].rows
    assert table.take(rows)["n"].to_pylist() == [10, 12]
    assert table.to_pandas().iloc[rows]["n"].tolist() == [10, 12]
    assert pl.DataFrame(table)[rows]["n"].to_list() == [10, 12]


def test_what_a_group_tells(client):
    result = client.partition(SPEC, pa.table(ROWS))
    first, last = result[0], result[-1]
    assert first.path == "id_bucket=379/name_bucket=89/ts_day=2017-11-16"
    assert list(first.partition) == result.partitions.column_names
    assert first.manifest_bytes == tuple(struct.pack("<i", n) for n in (379, 89, 17486))
    assert last.manifest_bytes == (None, None, struct.pack("<i", -1))
    assert [group.key for group in client.partition(SPEC, pa.table(ROWS)[1:])] == [
        last.key,
        first.key,
    ]
    assert result.paths.to_pylist() == [group.path for group in result[:]]
    assert result.sizes.tolist() == [2, 1]
    with pytest.raises(IndexError):
        result[2]


@pytest.mark.parametrize(
    ("iceberg_type", "kind", "count", "expected"),
    [
        ("date", pa.date32(), 2932896, dt.date(9999, 12, 31)),
        ("date", pa.date32(), 2932897, EpochValue(2932897, "D")),
        ("date", pa.date32(), -(2**31), EpochValue(-(2**31), "D")),
        ("timestamp", pa.timestamp("us"), -(2**63), EpochValue(-(2**63), "us")),
        ("timestamptz", pa.timestamp("us", "UTC"), 2**62, EpochValue(2**62, "us", True)),
        ("timestamp_ns", pa.timestamp("ns"), -1, EpochValue(-1, "ns")),
        ("timestamp_ns", pa.timestamp("ns"), 1000, dt.datetime(1970, 1, 1, microsecond=1)),
    ],
)
def test_values_beyond_datetime_are_kept(client, iceberg_type, kind, count, expected):
    spec = IcebergSpec.from_text(f"c {iceberg_type}", "c")
    (group,) = client.partition(spec, pa.table({"c": pa.array([count], kind)}))
    assert group.partition == {"c": expected}
