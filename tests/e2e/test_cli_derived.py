"""Expressions and derived columns through partitionctl."""

import json

import pytest


def values(run, status=0):
    assert run.returncode == status, run.stderr
    return [json.loads(line) for line in run.stdout.splitlines()]


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def test_with_no_columns_an_expression_is_computed_once(ctl):
    assert values(ctl("eval", "--", "-6 * 7", rows="not read")) == [-42]
    assert values(ctl("eval", "NULL")) == [None]
    assert values(ctl("eval", "NOW()", "--now", "2025-03-01 10:30:00+01:00"))[0].startswith(
        "2025-03-01T09:30:00"
    )


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["LOWR('a')"], 1, "LOWER"),
        (["INT('x')"], 1, "partitionctl: "),
        (["$b", "--columns", "b int"], 1, "no row has it"),
        (["1", "rows.jsonl"], 2, "--columns"),
        (["1", "--now", "noon"], 2, "--now"),
    ],
)
def test_refusals(ctl, words, status, message):
    run = ctl("eval", *words, rows=lines({"a": 1}))
    assert values(run, status) == []
    assert message in run.stderr


def test_batches_share_one_now(ctl):
    run = ctl("eval", "NOW()", "--columns", "a int", "--batch-bytes", "1", rows="{}\n" * 5)
    assert values(run) == values(run)[:1] * 5


def test_a_bad_row_is_named_by_its_line(ctl):
    words = ["eval", "INT(EXPLODE_OUTER($a))", "--columns", "a list<string>", "--batch-bytes", "1"]
    run = ctl(*words, "--bad-rows", "report", rows=lines({"a": ["1", "2"]}, {"a": ["x"]}, {}))
    assert values(run, 1) == [1, 2, None, None]
    assert "line 2" in run.stderr


def test_a_derivation_file_has_lookups_functions_and_defaults(ctl, tmp_path):
    expression = "CONCAT(COALESCE(name_of($n), DEFAULT), METADATA('topic'))"
    body = "LOOKUP('names', n, 'n', 'name')"
    derivation = {
        "input_columns": "n int",
        "columns": [{"expression": expression, "default_expression": "'?'"}],
        "functions": [
            {"name": "name_of", "parameters": "n INT", "return_type": "CHAR", "body": body}
        ],
        "lookups": [
            {"name": "names", "columns": "n int, name string", "rows": [{"n": 1, "name": "é"}]}
        ],
    }
    path = tmp_path / "derivation.json"
    path.write_text(json.dumps(derivation, indent=2))
    words = ["eval", expression, "--derivation", path, "--metadata", '{"topic": "!"}']
    assert values(ctl(*words, rows=lines({"n": 1}, {"n": 2}))) == ["é!", "?!"]
    path.write_text('{"lookup": []}')
    assert "lookup" in ctl(*words).stderr


def test_functions_are_listed(ctl):
    listed = values(ctl("functions", "--output", "json"))
    lower = next(function for function in listed if "LOWER" in function["names"])
    assert lower["signature"] in ctl("functions").stdout


def test_groups_list_input_rows_and_their_derived_values(ctl):
    table = ["--columns", "ts timestamptz, n double", "--by", "day(ts)", "--output", "json"]
    table += ["--input-columns", "a list<string>", "--derive", "TIMESTAMP(EXPLODE_OUTER($a)) AS TS"]
    table += ["--derive", "2 AS n"]
    days = ["0001-01-02T00:00:00.5+00:00", "2025-03-01T09:30:00+00:00"]
    run = ctl("partition", *table, "--batch-bytes", "1", rows=lines({"a": days}, {"a": days[1:]}))
    first, second = ({"ts": day, "n": 2.0} for day in days)
    assert [(g["path"], g["rows"], g["derived"]) for g in values(run)] == [
        ("ts_day=0001-01-02", [0], [first]),
        ("ts_day=2025-03-01", [0, 1], [second, second]),
    ]
    [described] = values(ctl("describe", *table))
    assert described["derived_columns"][0] == {"name": "ts", "type": "TIMESTAMP"}
    assert described["explodes"]


def test_assign_gives_each_row_to_write_its_values(ctl, tmp_path):
    fields = [{"id": 0, "name": "id", "type": "BIGINT NOT NULL"}]
    schema = {"version": 3, "id": 0, "fields": fields, "partitionKeys": [], "primaryKeys": ["id"]}
    path = tmp_path / "schema-0"
    path.write_text(json.dumps(schema | {"options": {"bucket": "-1"}}))
    run = ctl(
        *["assign", "--paimon-schema", path, "--index", "/dev/null", "--output", "json"],
        *["--input-columns", "a list<string>", "--derive", "BIGINT(EXPLODE_OUTER($a)) AS id"],
        *["--bad-rows", "report"],
        rows=lines({"a": ["1", "2"]}, {"a": ["3", "x"]}),
    )
    good, bad = values(run, 1)
    assert [action["derived"] for action in good] == [{"id": 1}, {"id": 2}]
    assert bad is None
