"""partitionctl's row orders."""

import itertools
import json
import random

import pytest
from cli_output import assert_fails, printed, rows_by_path

JSON = ("--output", "json")
GRID = ("partition", "--columns", "x int, y int", "--by", "", *JSON)


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize("batch_bytes", ["1", "700", "1048576"])
def test_a_sort_is_stable_across_batches(ctl, batch_bytes):
    rng = random.Random(4)
    names = [None, "", "a", "a\0", "ab", "é", "\uffff", "😀"]
    rows = [
        {"p": rng.randrange(3), "name": rng.choice(names), "n": rng.randrange(-2, 3)}
        for _ in range(400)
    ]
    order = sorted(
        range(len(rows)),
        key=lambda i: (-rows[i]["n"], rows[i]["name"] is None, rows[i]["name"] or ""),
    )
    table = ("--columns", "p int, name string, n int", "--by", "p")
    words = (*table, "--sort-by", "n desc, name nulls last", "--batch-bytes", batch_bytes)
    assert rows_by_path(ctl("partition", *words, *JSON, rows=lines(rows))) == {
        f"p={p}": [i for i in order if rows[i]["p"] == p] for p in range(3)
    }


def test_bad_rows_do_not_disturb_a_sort(ctl):
    rows = lines({"x": x} for x in [3, "bad", 1, "bad", 2])
    done = ctl(*GRID, "--sort-by", "x", "--bad-rows", "report", "--batch-bytes", "1", rows=rows)
    assert rows_by_path(done, status=1) == {"": [2, 4, 0]}


def test_a_table_without_a_sort_order_says_so(ctl):
    done = ctl(*GRID, "--sort", rows=lines([{"x": 2}, {"x": 1}]))
    assert rows_by_path(done) == {"": [0, 1]}
    assert "has no sort order" in done.stderr


def walk(ctl, curve):
    """The cells of an 8 by 8 grid, in the curve's order."""
    cells = list(itertools.product(range(8), repeat=2))
    random.Random(8).shuffle(cells)
    # At the middle of each cell, with axes of different spread.
    rows = lines({"x": 2 * x - 7, "y": 2000 * y + 1000} for x, y in cells)
    done = ctl(*GRID, curve, "x=-8..8", curve, "y=0..16000", "--batch-bytes", "99", "-", rows=rows)
    return [cells[row] for row in rows_by_path(done)[""]]


def test_hilbert_order_steps_between_neighbours(ctl):
    steps = itertools.pairwise(walk(ctl, "--hilbert"))
    assert [abs(x - u) + abs(y - v) for (x, y), (u, v) in steps] == [1] * 63


def test_z_order_interleaves_bits(ctl):
    places = [2 * int(f"{x:b}", 4) + int(f"{y:b}", 4) for x, y in walk(ctl, "--z-order")]
    assert places == list(range(64))


def test_an_unknown_axis_is_refused(ctl):
    assert_fails(ctl(*GRID, "--hilbert", "z"), 1, '"z"')


def test_describe_shows_the_order_and_what_each_field_allows(ctl):
    table = ("--columns", "a long, b date, c int", "--by", "bucket(4, a), year(b), void(a)")
    (described,) = printed(ctl("describe", *table, "--sort-by", "c desc", *JSON))
    assert [(f["type"], f["preserves_order"], f["can_project"]) for f in described["fields"]] == [
        ("int", False, True),
        ("int", True, True),
        ("long", False, False),
    ]
    assert described["sort_order"]["fields"] == [
        {"source-id": 3, "transform": "identity", "direction": "desc", "null-order": "nulls-last"}
    ]
    assert ["c"] in [column["path"] for column in described["input_columns"]]
