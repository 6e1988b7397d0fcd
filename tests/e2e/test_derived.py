"""Derived columns that feed tables, through the Python client."""

import datetime as dt
import json

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from iceberg_tables import create_table, data_files, stored_rows
from partitiond import (
    BadRowError,
    Client,
    Derivation,
    IcebergSpec,
    InvalidSpecError,
    PaimonSpec,
    TypeMismatchError,
)
from partitiond.iceberg import append, overwrite_partitions
from pyiceberg.transforms import BucketTransform
from pyiceberg.types import LongType, NestedField, StringType, StructType, TimestamptzType

SEEN = "TO_TIMESTAMP($seen, 'DD.MM.YYYY HH:MI:SS')"
DOMAIN = "extract_domain(normalize_url($url))"
VISITS = pa.table(
    {
        "id": [1, 2, 3],
        "seen": ["01.03.2025 09:30:00", "02.03.2025 10:00:00", "01.03.2025 11:15:00"],
        "url": ["HTTP://Example.com/a", "https://example.org/", "http://example.com:80/b"],
    }
)
DOMAINS = ["example.com", "example.org", "example.com"]
UTC = dt.timezone.utc


@pytest.fixture(params=[1000, 1], ids=["whole", "split"])
def client(request, server):
    with Client(server.address, max_batch_rows=request.param) as connected:
        yield connected


def paimon(primary_keys, bucket):
    fields = [
        {"id": 0, "name": "id", "type": "BIGINT NOT NULL"},
        {"id": 1, "name": "pt", "type": "STRING NOT NULL"},
    ]
    keys = {"partitionKeys": ["pt"], "primaryKeys": primary_keys}
    return PaimonSpec(
        {"version": 3, "id": 0, "fields": fields, **keys, "options": {"bucket": bucket}}
    )


def places(result):
    return [(group.path, group.bucket, group.rows.tolist()) for group in result]


def visit_groups():
    bucket = BucketTransform(64).transform(StringType())
    return [
        ([dt.date(2025, 3, 1), bucket("example.com")], [0, 2]),
        ([dt.date(2025, 3, 2), bucket("example.org")], [1]),
    ]


def test_the_short_form_partitions_by_expressions(client):
    spec = IcebergSpec.from_text("seen string, url string", f"day({SEEN}), bucket(64, {DOMAIN})")
    result = client.partition(spec, VISITS)
    assert [(list(g.partition.values()), g.rows.tolist()) for g in result] == visit_groups()
    assert result.rows_to_write(VISITS)["derived_2"].to_pylist() == DOMAINS


def test_a_stream_partitions_by_expressions(ctl):
    table = ["--columns", "seen string, url string", "--by", f"day({SEEN}), bucket(64, {DOMAIN})"]
    rows = "\n".join(map(json.dumps, VISITS.to_pylist()))
    run = ctl("partition", *table, "--output", "json", "--batch-bytes", "1", rows=rows)
    groups = map(json.loads, run.stdout.splitlines())
    assert [(list(g["partition"].values()), g["rows"]) for g in groups] == [
        ([day.isoformat(), bucket], rows) for (day, bucket), rows in visit_groups()
    ]


def test_a_real_table_stores_what_was_partitioned(client, tmp_path):
    columns = {"id": LongType(), "ts": TimestamptzType(), "domain": StringType()}
    table = create_table(tmp_path, columns, ["day ts", "bucket[64] domain"])
    derivation = Derivation([f"{SEEN} AS ts", f"{DOMAIN} AS domain"])
    spec = IcebergSpec.from_table(table).with_derivation(derivation.with_inputs(VISITS.schema))
    result = client.partition(spec, VISITS)
    assert [(list(g.partition.values()), g.rows.tolist()) for g in result] == visit_groups()

    append(client, table, VISITS, derivation=derivation)
    stored = stored_rows(table)
    assert stored["domain"].to_pylist() == DOMAINS
    assert stored["ts"][1].as_py() == dt.datetime(2025, 3, 2, 10, tzinfo=UTC)
    found = table.scan("domain = 'example.com' and ts < '2025-03-02T00:00:00+00:00'").to_arrow()
    assert sorted(found["id"].to_pylist()) == [1, 3]
    overwrite_partitions(client, table, VISITS.slice(0, 1), derivation=derivation)
    assert stored_rows(table)["id"].to_pylist() == [1, 2]


def test_any_column_can_be_derived(client, tmp_path):
    columns = {
        "id": {"field_type": LongType(), "required": True},
        "rank": LongType(),
        "note": StringType(),
        "geo": StructType(NestedField(9, "city", StringType())),
    }
    table = create_table(tmp_path, columns, ["identity geo.city"], descending="rank")
    derivation = Derivation(
        [
            "BIGINT(EXPLODE_OUTER($ids)) AS ID",
            "$n * 2 AS rank",
            "METADATA('topic') AS note",
            'UPPER($town) AS "geo.city"',
        ]
    )
    data = pa.table({"ids": [["1", "2"], ["3"]], "n": [1, 5], "town": ["oslo", "Oslo"]})
    append(client, table, data, derivation=derivation, metadata={"topic": pa.array(["a", "b"])})
    assert [file.partition[0] for file in data_files(table)] == ["OSLO"]
    oslo = {"city": "OSLO"}
    assert table.scan().to_arrow().to_pylist() == [
        {"id": 3, "rank": 10, "note": "b", "geo": oslo},
        {"id": 1, "rank": 2, "note": "a", "geo": oslo},
        {"id": 2, "rank": 2, "note": "a", "geo": oslo},
    ]
    with pytest.raises(BadRowError, match=r"row 1.*required"):
        append(client, table, data.set_column(0, "ids", [[["1"], []]]), derivation=derivation)


def test_a_derived_struct_member_and_sort_column_come_back(client):
    spec = IcebergSpec.from_text("geo struct<city string>, rank long", "geo.city", "rank desc")
    derivation = Derivation(['LOWER($t) AS "geo.city"', "-$n AS rank"], inputs="t string, n int")
    data = pa.table({"t": ["A", "a"], "n": [2, 1]})
    result = client.partition(spec.with_derivation(derivation), data, sort=True)
    assert places(result) == [("geo.city=a", None, [1, 0])]
    rows = result.rows_to_write(data).to_pylist()
    assert rows[0] == {"t": "A", "n": 2, "geo": {"city": "a"}, "rank": -2}


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("$raw AS ptt", 'no column.*"pt"'),
        ("$rwa AS pt", "raw"),
        ("DATE($raw) AS id", "cannot hold"),
        ("LOWR($raw) AS pt", "LOWER"),
    ],
)
def test_wrong_names_and_types_are_refused(client, expression, message):
    spec = paimon(["id", "pt"], "4").with_derivation(Derivation(expression, inputs="raw string"))
    with pytest.raises(InvalidSpecError, match=message):
        client.describe(spec)


EXPLODING = Derivation(
    ["BIGINT(EXPLODE_OUTER($ids)) AS id", "LOWER($town) AS pt"],
    inputs="ids list<string>, town string",
)
# The second row has a good element before its bad one.
RAW = pa.table({"ids": [["1", "2"], ["3", "x"], ["4"]], "town": ["A", "B", "C"]})
GOOD = pa.table({"id": [1, 2, 4], "pt": ["a", "a", "c"]})


def written(result, data):
    rows = result.rows_to_write(data)
    return [(g.path, g.bucket, rows["id"].take(g.rows).to_pylist()) for g in result]


def test_fixed_buckets_are_those_of_the_derived_values(client):
    plain = paimon(["id", "pt"], "4")
    result = client.partition(plain.with_derivation(EXPLODING), RAW, bad_rows="report")
    assert result.bad_rows.tolist() == [1]
    assert written(result, RAW) == written(client.partition(plain, GOOD), GOOD)


@pytest.mark.parametrize("keys", [["id", "pt"], ["id"]], ids=["by hash", "by key"])
def test_an_index_takes_no_part_of_a_bad_row(client, keys):
    def assign(spec, *batches):
        with client.assigner(spec, bad_rows="report") as assigner:
            assigner.complete_table()
            results = [written(assigner.assign(data), data) for data in batches]
            return results, {
                (json.dumps(f.partition), len(f.content)) for f in assigner.checkpoint().files
            }

    # Had the index kept key 3, this would also retract it from its first partition.
    later = pa.table({"ids": [["3"]], "town": ["D"]}), pa.table({"id": [3], "pt": ["d"]})
    plain = paimon(keys, "-1")
    assert assign(plain.with_derivation(EXPLODING), RAW, later[0]) == assign(plain, GOOD, later[1])


def test_a_derived_key_moves_a_stored_one(client):
    with client.assigner(paimon(["id"], "-1").with_derivation(EXPLODING)) as assigner:
        assigner.load_keys({"pt": "old"}, 0, pa.table({"id": [2]}))
        assigner.complete_table()
        data = RAW.slice(0, 1)
        rows = assigner.assign(data).rows_to_write(data).select(["_row_kind", "id", "pt"])
    assert [tuple(row.values()) for row in rows.to_pylist()] == [
        ("+I", 1, "a"),
        ("-D", 2, "old"),
        ("+I", 2, "a"),
    ]


def test_a_polars_list_of_strings_is_exploded_into_a_table(client, tmp_path):
    table = create_table(tmp_path, {"id": "long", "tag": "string"}, ["identity tag"])
    data = pl.DataFrame({"id": [1, 2], "tags": [["a", "b"], ["a"]]})
    append(client, table, data, derivation=Derivation("EXPLODE_OUTER($tags) AS tag"))
    stored = sorted(tuple(row.values()) for row in stored_rows(table).to_pylist())
    assert stored == [(1, "a"), (1, "b"), (2, "a")]


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        (pa.list_(pa.struct({"s": pa.string_view()})), [{"s": "x"}]),
        (pa.list_(pa.binary_view(), 1), [b"x"]),
        (pa.map_(pa.string_view(), pa.string_view()), [("k", "x")]),
    ],
    ids=["structs", "fixed size", "map"],
)
def test_exploding_repeats_columns_that_hold_views(client, kind, value):
    data = RAW.append_column("other", pa.array([value, None, None], kind))[:1]
    result = client.partition(paimon(["id", "pt"], "4").with_derivation(EXPLODING), data)
    assert result.rows_to_write(data)["other"].to_pylist() == [value, value]


@pytest.mark.parametrize("options", [{}, {"drop": False}, {"append": True}], ids=str)
def test_a_named_pandas_index_is_one_column(client, tmp_path, options):
    data = pd.DataFrame({"id": range(3), "s": pd.array(["a", "b", "c"], "string")})
    data = data.set_index("id", **options)
    result = client.partition(IcebergSpec.from_text("id long", "id"), data)
    assert result.rows_to_write(data).to_pydict() == {"id": [0, 1, 2], "s": ["a", "b", "c"]}
    table = create_table(tmp_path, {"id": "long", "s": "string"})
    append(client, table, data, derivation=Derivation("UPPER($s) AS s"))
    assert stored_rows(table).to_pydict() == {"id": [0, 1, 2], "s": ["A", "B", "C"]}


def test_a_derived_column_spares_one_that_differs_only_in_case(client, tmp_path):
    table = create_table(tmp_path, {"id": "long", "x": "string", "X": "string"})
    data = pa.table({"id": [1], "X": ["a"]})
    append(client, table, data, derivation=Derivation("UPPER($X) AS x"))
    assert stored_rows(table).to_pylist() == [{"id": 1, "x": "A", "X": "a"}]


def test_a_derived_member_needs_a_struct_to_go_in(client):
    derivation = Derivation('UPPER($geo) AS "geo.city"', inputs="geo string")
    spec = IcebergSpec.from_text("geo struct<city string>", "geo.city").with_derivation(derivation)
    data = pa.table({"geo": ["a"]})
    with pytest.raises(TypeMismatchError, match="'geo': string is not a struct"):
        client.partition(spec, data).rows_to_write(data)
