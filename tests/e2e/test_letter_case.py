"""Columns whose names differ only in letter case, in the rows to write."""

import pyarrow as pa
import pytest
from partitiond import (
    Derivation,
    IcebergSpec,
    InvalidRequestError,
    MissingColumnError,
    PaimonSpec,
    TypeMismatchError,
)


def paimon(others, derivation=None):
    """A table whose keys can move, so that its results have row kinds."""
    columns = {"id": "BIGINT NOT NULL", "pt": "STRING"} | others
    fields = [{"id": at, "name": name, "type": columns[name]} for at, name in enumerate(columns)]
    keys = {"partitionKeys": ["pt"], "primaryKeys": ["id"]}
    spec = PaimonSpec({"version": 3, "id": 0, "fields": fields, **keys, "options": {}})
    return spec.with_derivation(derivation) if derivation else spec


def assigned(client, spec, row, **options):
    data = pa.Table.from_pylist([{"id": 1, "pt": "a"} | row])
    with client.assigner(spec, **options) as assigner:
        assigner.complete_table()
        rows = assigner.assign(data).rows_to_write(data)
    return rows.drop_columns(["id", "pt"]).to_pylist()


def derived(client, columns, target, row):
    derivation = Derivation(f"'new' AS \"{target}\"", inputs="")
    data = pa.Table.from_pylist([row])
    result = client.partition(IcebergSpec.from_text(columns, "").with_derivation(derivation), data)
    return result.rows_to_write(data).to_pylist()


@pytest.mark.parametrize(
    ("columns", "target", "given", "written"),
    [
        ("x string, X string", "x", {"X": "old"}, {"X": "old", "x": "new"}),
        ("x string", "x", {"X": "old"}, {"X": "new"}),
        (
            "s struct<x string, X string>",
            "s.x",
            {"S": {"X": "old"}},
            {"S": {"X": "old", "x": "new"}},
        ),
        (
            "s struct<x string>, S struct<x string>",
            "s.x",
            {"S": {"x": "old"}},
            {"S": {"x": "old"}, "s": {"x": "new"}},
        ),
    ],
    ids=["twins", "no twin", "twin members", "twin structs"],
)
def test_another_spelling_is_replaced_only_if_it_is_no_other_column(
    client, columns, target, given, written
):
    assert derived(client, columns, target, given) == [written]


def test_two_equally_good_spellings_are_refused(client):
    with pytest.raises(TypeMismatchError, match="equally well"):
        derived(client, "city string", "city", {"City": "a", "CITY": "b"})


@pytest.mark.parametrize(
    ("kind", "expression", "value"),
    [("STRING", "'new'", "new"), ({"type": "ARRAY", "element": "STRING"}, "ARRAY['new']", ["new"])],
    ids=["text", "array"],
)
def test_a_paimon_twin_is_spared(client, kind, expression, value):
    spec = paimon({"x": kind, "X": "STRING"}, Derivation(f"{expression} AS x", inputs=""))
    assert assigned(client, spec, {"X": "old"}) == [{"X": "old", "x": value, "_row_kind": "+I"}]


def test_the_new_column_of_kinds_replaces_none(client):
    written = assigned(client, paimon({}), {"_ROW_KIND": "old"})
    assert written == [{"_ROW_KIND": "old", "_row_kind": "+I"}]
    with pytest.raises(InvalidRequestError, match="name it as kind_column"):
        assigned(client, paimon({}), {"_row_kind": "-D"})
    assert assigned(client, paimon({}), {"_row_kind": "+U"}, kind_column="_row_kind") == [
        {"_row_kind": "+U"}
    ]


def test_kinds_in_another_case_do_not_bypass_their_expression(client):
    spec = paimon({"op": "STRING"}, Derivation("'+U' AS op", inputs=""))
    assert assigned(client, spec, {"op": "+I"}, kind_column="op") == [{"op": "+U"}]
    with pytest.raises(InvalidRequestError, match="spell it as the table does"):
        assigned(client, spec, {"op": "+I"}, kind_column="OP")


def test_kinds_are_not_read_from_a_twin(client):
    with pytest.raises(MissingColumnError):
        assigned(client, paimon({"op": "STRING", "OP": "STRING"}), {"OP": "+I"}, kind_column="op")
