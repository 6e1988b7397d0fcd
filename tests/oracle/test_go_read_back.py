"""Iceberg Java reads the table that the Go example writes, before and after its change of spec."""

import subprocess
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from harness import REPOSITORY
from java_reader import scan

pytestmark = pytest.mark.toolchain

CITIES = ("Oslo", "São Paulo", "null", None)
EPOCH = "1970-01-01T00:00:00+00:00"


def where(operation, column, *value):
    return {"type": operation, "term": column} | ({"value": value[0]} if value else {})


# These repeat the example's sampleOrders. Each time is just before the whole hour.
def hour(id_):
    return id_ % 47 - 23


def cents(id_):
    return id_ % 301 - 150


# Each filter, with the same test in Python, and whether the first spec can prune by it.
FILTERS = [
    *((where("eq", "id", n), n.__eq__, True) for n in range(34, 2000, 331)),
    (where("lt", "ts", EPOCH), lambda i: hour(i) <= 0, True),
    (where("gt-eq", "ts", EPOCH), lambda i: hour(i) > 0, True),
    (where("eq", "ts", "1969-12-31T23:59:59.999999+00:00"), lambda i: hour(i) == 0, True),
    *((where("eq", "city", c), lambda i, c=c: CITIES[i % 4] == c, False) for c in CITIES[:3]),
    (where("is-null", "city"), lambda i: i % 4 == 3, False),
    (where("eq", "price", "-1.28"), lambda i: cents(i) == -128, False),
    (where("gt-eq", "price", "0.00"), lambda i: cents(i) >= 0, False),
]


@pytest.fixture(scope="module")
def locations(server, tmp_path_factory):
    warehouse = tmp_path_factory.mktemp("warehouse")
    command = ["go", "run", ".", "-server", server.address, "-warehouse", warehouse]
    example = REPOSITORY / "client" / "examples" / "go"
    return subprocess.check_output(command, cwd=example, text=True).splitlines()


@pytest.mark.parametrize("appends", [1, 2])
def test_java_finds_every_row_and_prunes(locations, appends):
    ids = range(1000 * appends)
    filters = [where("not-null", "id"), *(f for f, _, _ in FILTERS)]
    (everything, all_files), *answers = scan(locations[appends - 1], filters, "id")
    assert everything == list(ids)
    for (filter_, matches, always_prunes), (found, files) in zip(FILTERS, answers, strict=True):
        assert found == [i for i in ids if matches(i)], filter_
        if always_prunes or appends == 2:
            assert files < all_files, filter_


def test_a_bucket_prunes_to_one_file_a_day(locations):
    # Every file's bounds span this id, so only the tuples can rule files out.
    [(_, all_files), (found, files)] = scan(
        locations[0], [where("not-null", "id"), where("eq", "id", 500)], "id"
    )
    assert (found, files, all_files) == ([500], 2, 8)


def test_files_are_in_the_sort_order(locations):
    paths = list((Path(locations[0]).parents[1] / "data").iterdir())
    assert paths
    for path in paths:
        ids = pq.read_table(path)["id"].to_pylist()
        assert ids == sorted(ids, reverse=True)
