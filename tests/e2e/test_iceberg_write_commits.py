"""Overwrites, registered files, and commits that meet another writer or fail."""

import math

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from iceberg_tables import create_table, data_files, files_on_disk, ids, reload
from partitiond.iceberg import (
    CommitError,
    CommitUnknownError,
    WriteRefusedError,
    add_files,
    append,
    overwrite_partitions,
)
from pyiceberg.exceptions import CommitFailedException, ForbiddenError
from pyiceberg.transforms import BucketTransform
from pyiceberg.types import LongType, NestedField, StringType, StructType


def rows(**ids_by_city):
    pairs = [(n, city) for city, numbers in ids_by_city.items() for n in numbers]
    return pa.table(list(zip(*pairs, strict=True)), names=["id", "city"])


@pytest.fixture(params=["1", "2"], ids=["format1", "format2"])
def table(request, client, tmp_path):
    columns, properties = {"id": "long", "city": "string"}, {"format-version": request.param}
    created = create_table(tmp_path, columns, ["identity city"], properties=properties)
    append(client, created, rows(oslo=[1, 2], lima=[3]))
    return created


def add_bucket_field(table):
    with table.update_spec() as update:
        update.add_field("id", BucketTransform(4), "shard")


def add_column(table):
    with table.update_schema() as update:
        update.add_column("note", StringType())


def test_overwrite_replaces_only_the_partitions_in_the_data(client, table):
    append(client, table, rows(oslo=[4]))
    overwrite_partitions(client, table, rows(oslo=[5], pune=[6]))
    assert ids(table) == [3, 5, 6]
    assert len(table.snapshots()) == 3
    summary = table.current_snapshot().summary
    counts = ("deleted-records", "total-records", "changed-partition-count")
    assert [summary[name] for name in counts] == ["3", "3", "2"]


def test_overwrite_tells_typed_tuples_apart(client, tmp_path):
    table = create_table(tmp_path, {"id": "long", "v": "float"}, ["identity v"])
    append(client, table, pa.table({"id": [0, 1, 2, 3], "v": [0.0, -0.0, math.nan, None]}))
    overwrite_partitions(client, table, pa.table({"id": [4, 5], "v": [-0.0, math.nan]}))
    assert ids(table) == [0, 3, 4, 5]
    overwrite_partitions(client, table, pa.table({"id": [6], "v": [None]}))
    assert ids(table) == [0, 4, 5, 6]


def test_overwrite_refuses_only_the_older_files_that_it_would_split(client, table):
    add_bucket_field(table)
    before = files_on_disk(table)
    with pytest.raises(WriteRefusedError, match="files of partition spec 0"):
        overwrite_partitions(client, table, rows(oslo=[1]))
    assert files_on_disk(table) == before
    overwrite_partitions(client, table, rows(pune=[4]))
    assert ids(table) == [1, 2, 3, 4]


def test_overwrite_replaces_older_files_of_a_finer_spec(client, table):
    add_bucket_field(table)
    append(client, table, rows(oslo=[4, 5, 6], lima=[7]))
    with table.update_spec() as update:
        update.remove_field("shard")
    overwrite_partitions(client, table, rows(oslo=[8]))
    assert ids(table) == [3, 7, 8]


def test_writes_after_a_required_source_is_retired_and_merges_manifests(client, tmp_path):
    columns = {"id": {"field_type": "long", "required": True}, "city": "string"}
    properties = {
        "commit.manifest-merge.enabled": "true",
        "commit.manifest.min-count-to-merge": "2",
    }
    table = create_table(tmp_path, columns, ["void id", "identity city"], None, properties)
    append(client, table, rows(oslo=[1], lima=[2]))
    append(client, table, rows(oslo=[3]))
    overwrite_partitions(client, table, rows(oslo=[4]))
    assert ids(table) == [2, 4]
    assert len(table.current_snapshot().manifests(table.io)) == 1


def test_writes_go_ahead_after_commits_that_do_not_conflict(client, table):
    append(client, reload(table), rows(lima=[4]))
    overwrite_partitions(client, table, rows(oslo=[5]))
    append(client, reload(table), rows(oslo=[6]))
    append(client, table, rows(oslo=[7]))
    assert ids(table) == [3, 4, 5, 6, 7]


@pytest.mark.parametrize(
    ("write", "interfere", "reason"),
    [
        (append, lambda _, t: add_bucket_field(t), "partition spec changed from 0 to 1"),
        (append, lambda _, t: add_column(t), "schema changed from 0 to 1"),
        (overwrite_partitions, lambda _, t: add_bucket_field(t), "partition spec changed"),
        (overwrite_partitions, lambda c, t: append(c, t, rows(oslo=[4])), "another commit"),
        (overwrite_partitions, lambda c, t: append(c, t, rows(pune=[4])), "another commit"),
    ],
)
def test_a_conflict_leaves_the_table_as_it_was(client, table, write, interfere, reason):
    other = reload(table)
    interfere(client, other)
    before = files_on_disk(table)
    with pytest.raises(CommitError, match=reason):
        write(client, table, rows(oslo=[5], pune=[6]))
    assert reload(table).metadata_location == other.metadata_location
    assert files_on_disk(table) == before


def test_notices_a_change_of_spec_through_the_same_handle(client, table):
    def batches():
        add_bucket_field(table)
        yield from rows(oslo=[4]).to_batches()

    reader = pa.RecordBatchReader.from_batches(rows(oslo=[4]).schema, batches())
    with pytest.raises(CommitError, match="partition spec changed"):
        append(client, table, reader)
    assert ids(table) == [1, 2, 3]


@pytest.mark.parametrize("error", [CommitFailedException("too busy"), ForbiddenError("read-only")])
def test_a_refused_commit_deletes_its_files(client, table, monkeypatch, error):
    def refuse(*_):
        raise error

    before = files_on_disk(table)
    monkeypatch.setattr(table.catalog, "commit_table", refuse)
    with pytest.raises(CommitError, match=str(error)):
        append(client, table, rows(oslo=[4]))
    assert files_on_disk(table) == before


def test_a_commit_whose_answer_is_lost_keeps_its_files(client, table, monkeypatch):
    commit_table = table.catalog.commit_table

    def lose_answer(*arguments):
        commit_table(*arguments)
        raise TimeoutError

    monkeypatch.setattr(table.catalog, "commit_table", lose_answer)
    with pytest.raises(CommitUnknownError) as failure:
        append(client, table, rows(oslo=[4]))
    assert ids(table) == [1, 2, 3, 4]
    assert str(reload(table).current_snapshot().snapshot_id) in str(failure.value)


def test_a_file_that_cannot_be_written_takes_the_others_with_it(client, table):
    before = files_on_disk(table)
    data_folder = next(path for path in before if path.suffix == ".parquet").parent.parent
    (data_folder / "p0=pune").touch()
    with pytest.raises(OSError, match="pune"):
        append(client, table, rows(oslo=[4], lima=[5], pune=[6]))
    assert files_on_disk(table) == before


@pytest.fixture
def bucketed(tmp_path):
    columns = {"id": {"field_type": "long", "required": True}, "at": "timestamp"}
    return create_table(tmp_path, columns, ["bucket[16] id"])


def save(path, **columns):
    pq.write_table(pa.table(columns), path)
    return path


def test_add_files_registers_a_file_in_its_bucket(client, bucketed, tmp_path):
    path = save(tmp_path / "a%20é.parquet", id=pa.array([34, 34], pa.int32()))
    add_files(client, bucketed, [path])
    # The specification hashes 34 to 2017239379.
    assert [file.partition[0] for file in data_files(bucketed)] == [2017239379 % 16]
    assert bucketed.scan("id = 34").to_arrow().to_pylist() == [{"id": 34, "at": None}] * 2

    for spelling in (path, f"file://{path}", f"{tmp_path}/./{path.name}"):
        with pytest.raises(WriteRefusedError, match="already in the table"):
            add_files(client, bucketed, [spelling])


@pytest.mark.parametrize("by", [[], ["void geo.n"], ["identity geo.n"]])
def test_add_files_reads_nested_sources_or_none(client, tmp_path, by):
    geo = StructType(NestedField(10, "city", StringType()), NestedField(11, "n", LongType()))
    table = create_table(tmp_path, {"id": "long", "geo": geo}, by)
    add_files(client, table, [save(tmp_path / "a.parquet", id=[1], geo=[{"n": 5, "city": "x"}])])
    expected = tuple(5 if "identity" in field else None for field in by)
    assert [tuple(file.partition) for file in data_files(table)] == [expected]


@pytest.mark.parametrize(
    ("columns", "reason"),
    [
        ({"id": range(100)}, "span more than one partition"),
        ({"id": [34] * 2**18 + [35]}, "span more than one partition"),
        ({"id": pa.array([], pa.int64())}, "no rows"),
        ({"id": [1], "at": pa.array([-1], pa.timestamp("ns"))}, "stored as nanoseconds"),
        ({"id": pa.array([1], pa.uint64())}, "stored as unsigned"),
        ({"id": ["1"]}, "no column like 'id'"),
        ({"ID": [1]}, "not the table's"),
        ({"id": [1, None]}, "may hold nulls"),
        ({"at": pa.array([1], pa.timestamp("us"))}, "lacks the required column 'id'"),
    ],
)
def test_add_files_refuses_all_for_one_bad_file(client, bucketed, tmp_path, columns, reason):
    paths = [save(tmp_path / "good.parquet", id=[1]), save(tmp_path / "bad.parquet", **columns)]
    with pytest.raises(WriteRefusedError, match=f"bad.parquet.*{reason}"):
        add_files(client, bucketed, paths)
    assert reload(bucketed).current_snapshot() is None


def test_add_files_adds_a_file_once_and_never_deletes_it(client, bucketed, tmp_path):
    path = save(tmp_path / "a.parquet", id=[1])
    with pytest.raises(WriteRefusedError, match="listed twice"):
        add_files(client, bucketed, [path, f"file://{path}"])
    add_files(client, reload(bucketed), [path])
    with pytest.raises(CommitError, match="already in the table"):
        add_files(client, bucketed, [path])
    assert ids(bucketed) == [1]
