"""Expressions and derived columns through partitionctl."""

import json

import pyarrow as pa
import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.duration_pb2 import Duration
from partitiond import Derivation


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


def test_inputs_can_be_declared_by_a_schema_file(ctl, tmp_path):
    schema = tmp_path / "inputs.json"
    field = {"id": 1, "name": "s", "type": "string", "required": False}
    schema.write_text(json.dumps({"type": "struct", "fields": [field]}))
    words = ["partition", "--columns", "d date", "--by", "d", "--derive", "DATE($s) AS d"]
    run = ctl(*words, "--input-schema", schema, "--output", "json", rows=lines({"s": "2024/02/29"}))
    assert [group["path"] for group in values(run)] == ["d=2024-02-29"]


def test_descriptors_come_from_a_file_or_from_python(ctl, client, tmp_path):
    descriptors = FileDescriptorSet()
    Duration.DESCRIPTOR.file.CopyToProto(descriptors.file.add())
    path = tmp_path / "duration.binpb"
    path.write_bytes(descriptors.SerializeToString())
    expression = "decode_proto($b, 'google.protobuf.Duration').seconds"
    payload = Duration(seconds=-5).SerializeToString()

    words = ["eval", expression, "--columns", "b binary", "--descriptor-set", path]
    assert values(ctl(*words, rows=lines({"b": payload.hex()}))) == [-5]
    derivation = Derivation(expression, descriptors=path.read_bytes())
    evaluation = client.evaluate(derivation, pa.table({"b": [payload, b"\xff"]}))
    assert evaluation.table.column(0).to_pylist() == [-5, None]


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
