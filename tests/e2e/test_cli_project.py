"""partitionctl project."""

import json

from cli_output import assert_fails, printed

PROJECT = ("project", "--columns", "id long, ts timestamptz", "--by", "day(ts), bucket(16, id)")
LATE = {"type": "gt-eq", "term": "ts", "value": "2025-03-01T09:30:00Z"}
TUPLES = "\ufeff" + "\r\n\r\n".join(
    json.dumps({"ts_day": day, "id_bucket": 3})
    for day in ("2025-02-28", "2025-03-01", "2025-03-02")
)


def project(ctl, row_filter, *words, **options):
    return ctl(*PROJECT, "--filter", json.dumps(row_filter), *words, **options)


def test_both_projections_are_printed(ctl):
    assert printed(project(ctl, LATE, "--output", "json")) == [
        {
            "inclusive": {"type": "gt-eq", "term": "ts_day", "value": "2025-03-01"},
            "strict": {"type": "gt", "term": "ts_day", "value": "2025-03-01"},
        }
    ]


def test_tuples_are_tested(ctl):
    words = ("--tuples", "-", "--output", "json")
    (answer,) = printed(project(ctl, LATE, *words, rows=TUPLES))
    assert (answer["may_match"], answer["match_wholly"]) == ([1, 2], [2])
    (answer,) = printed(project(ctl, LATE, *words, rows=""))
    assert (answer["may_match"], answer["match_wholly"]) == ([], [])


def test_the_table_is_readable(ctl):
    ids = {
        "type": "or",
        "left": {"type": "eq", "term": "id", "value": 34},
        "right": {"type": "is-null", "term": "id"},
    }
    done = project(ctl, {"type": "and", "left": LATE, "right": ids}, "--tuples", "-", rows=TUPLES)
    # The Iceberg specification gives 2017239379 as the hash of 34, which is 3 modulo 16.
    assert done.stdout.splitlines() == [
        'Inclusive     ts_day >= "2025-03-01" and (id_bucket = 3 or id_bucket is-null)',
        'Strict        ts_day > "2025-03-01" and id_bucket is-null',
        "May match     2 of 3 tuples, on lines 3, 5",
        "Match wholly  0 of 3 tuples",
    ]
    assert project(ctl, True).stdout.split() == ["Inclusive", "true", "Strict", "true"]


def test_a_bad_filter_is_refused(ctl):
    assert_fails(project(ctl, {**LATE, "term": "when"}), 1, '"when"')
    assert_fails(ctl(*PROJECT, "--filter", "ts > 3"), 1, "JSON")


def test_a_bad_tuple_is_named_by_its_line(ctl):
    done = project(ctl, LATE, "--tuples", "-", rows=TUPLES.replace("03-02", "03-32"))
    assert_fails(done, 1, 'line 5, column "ts_day"')


def test_tuples_without_a_field_are_refused(ctl):
    done = project(ctl, LATE, "--tuples", "-", rows='{"ts": "2025-03-01", "id_bucket": 3}')
    assert_fails(done, 1, 'column "ts_day": no tuple has it')


def test_a_projection_deeper_than_any_filter_is_printed(ctl):
    row_filter = test = '{"type":"in","term":"k","values":[1,2]}'
    for level in range(1021):
        row_filter = f'{{"type":"{("or", "and")[level % 2]}","left":{row_filter},"right":{test}}}'
    table = ("--columns", "k int", "--by", "k, bucket(4, k), truncate(2, k)")
    done = ctl("project", *table, "--filter", row_filter)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines()[0].count("k in [1,2]") == 1022
