"""Paimon tables through the Python client."""

import asyncio
import json
import os
import pickle
import signal
import struct

import pyarrow as pa
import pytest
from harness import REPOSITORY, start_server
from partitiond import (
    AssignerLostError,
    AsyncClient,
    BadRowError,
    Client,
    InvalidRequestError,
    MissingPartitionsError,
    PaimonSpec,
    UnavailableError,
    UnwritableSpecError,
)

CANARY = "canary-7f3a"
ARROW_TYPES = {"TINYINT": pa.int8(), "SMALLINT": pa.int16(), "INT": pa.int32()}
ARROW_TYPES |= {"BIGINT": pa.int64(), "STRING": pa.string(), "BOOLEAN": pa.bool_()}


def vectors(name):
    """Each case as JSON, and as Arrow too if its columns have the same values in both."""
    with (REPOSITORY / f"tests/vectors/paimon-{name}.jsonl").open(encoding="utf-8") as lines:
        cases = [json.loads(line) for line in lines]
    params = []
    # Those of a single assigner give it other assigners' rows too, which the server refuses.
    for case in (case for case in cases if "assigner_id" not in case):
        params.append(pytest.param(case, json_lines, id=f"{case['name']}-json"))
        types = {f["name"]: ARROW_TYPES.get(f["type"].split()[0]) for f in case["schema"]["fields"]}
        if None not in types.values():
            schema = pa.schema(types | {"op": pa.string()})

            def arrow(rows, schema=schema):
                return pa.Table.from_pylist(rows, schema)

            params.append(pytest.param(case, arrow, id=f"{case['name']}-arrow"))
    return pytest.mark.parametrize(("case", "form"), params)


def json_lines(rows):
    return "\n".join(map(json.dumps, rows)).encode()


def table_spec(primary_keys, options=None, **partition_field):
    fields = [
        {"id": 0, "name": "id", "type": "BIGINT NOT NULL", "description": CANARY},
        {"id": 1, "name": "pt", "type": "STRING", **partition_field},
        {"id": 2, "name": "r", "type": {"type": "ROW", "fields": [{"description": CANARY}]}},
    ]
    schema = {"version": 3, "id": 0, "fields": fields, "comment": CANARY, "partitionKeys": ["pt"]}
    options = {"s3.secret-key": CANARY, **(options or {})}
    return PaimonSpec(json.dumps(schema | {"primaryKeys": primary_keys, "options": options}))


FIXED = table_spec(["id", "pt"], {"bucket": "4", "bucket-function.type": "mod"}, defaultValue="z")
BY_HASH = table_spec(["id", "pt"])
BY_KEY = table_spec(["id"])


def groups_by_row(result):
    return [g for _, g in sorted((row, g) for g in result for row in g.rows.tolist())]


def buckets(result):
    return [group.bucket for group in groups_by_row(result)]


@pytest.fixture(scope="module")
def splitting(server):
    with Client(server.address, max_batch_rows=8, max_batch_bytes=400) as connected:
        yield connected


@pytest.fixture(scope="module")
def row_by_row(server):
    with Client(server.address, max_batch_rows=1, max_batch_bytes=6) as connected:
        yield connected


@vectors("fixed")
def test_fixed_vectors(splitting, case, form):
    spec = PaimonSpec(case["schema"])
    assert splitting.describe(spec).bucket_mode == case["mode"]
    writer_count = case.get("num_writers")
    result = splitting.partition(spec, form(case["rows"]), writer_count=writer_count, zone="UTC")
    assert buckets(result) == case["buckets"]
    assert [group.path for group in groups_by_row(result)] == case["paths"]
    assert (result.writers and result.writers.to_pylist()) == case.get("writers")


@vectors("dynamic")
def test_hash_dynamic_vectors(splitting, case, form):
    def by_place(files):
        return {(*f["partition"].values(), f["bucket"]): sorted(f["hashes"]) for f in files}

    def loader(partition):
        files = [file for file in case.get("index", []) if file["partition"] == partition]
        return {f["bucket"]: struct.pack(f">{len(f['hashes'])}i", *f["hashes"]) for f in files}

    with splitting.assigner(PaimonSpec(case["schema"]), loader=loader) as assigner:
        batches = [form(rows) for rows in case["batches"]]
        assert [buckets(assigner.assign(batch)) for batch in batches] == case["buckets"]
        if "channels" in case:
            assert [assigner.route(batch).to_pylist() for batch in batches] == case["channels"]
        checkpoint = assigner.checkpoint()
        changed = [
            vars(file) | {"hashes": [value for (value,) in struct.iter_unpack(">i", file.content)]}
            for file in checkpoint.files
        ]
        assert by_place(case.get("index", []) + changed) == by_place(case["final_index"])
        assigner.confirm(checkpoint, 8)
        later = assigner.checkpoint()
        assert (later.id, later.base_snapshot_id, later.files) == (2, 8, ())


@vectors("cross-partition")
def test_key_dynamic_vectors(splitting, case, form):
    with splitting.assigner(
        PaimonSpec(case["schema"]),
        kind_column="op" if "kinds" in case else None,
    ) as assigner:
        for entry in case.get("index", []):
            assigner.load_keys(entry["partition"], entry["bucket"], form([entry["key"]]))
        assigner.complete_table()
        for number, rows in enumerate(case["batches"]):
            if "kinds" in case:
                rows = [r | {"op": k} for r, k in zip(rows, case["kinds"][number], strict=True)]
            result = assigner.assign(form(rows))
            outputs = [[] for _ in rows]
            placed = (result.source_rows, result.kinds.to_pylist(), groups_by_row(result))
            for source, kind, group in zip(*placed, strict=True):
                partition = json.loads(json.dumps(group.partition, default=str))
                outputs[source].append(
                    {"kind": kind, "partition": partition, "bucket": group.bucket}
                )
            assert outputs == case["outputs"][number]


@pytest.mark.parametrize(
    "encode",
    [
        lambda values: values,
        lambda values: values.dictionary_encode(),
        lambda values: values.cast(pa.string_view()),
    ],
)
def test_rows_to_write_hold_old_partitions(client, row_by_row, encode):
    data = pa.table(
        {"id": [1, None, 2, 1], "PT": encode(pa.array(["a", "a", None, "b"])), "v": [5, 6, 7, 8]}
    )
    for connected in (client, row_by_row):
        with connected.assigner(BY_KEY, bad_rows="report") as assigner:
            assigner.complete_table()
            result = assigner.assign(data)
        assert result.bad_rows.tolist() == [1]
        assert [group.rows.tolist() for group in result] == [[0, 2], [1], [3]]
        assert result.rows_to_write(data).to_pydict() == {
            "id": [1, 2, 1, 1],
            "PT": ["a", None, "a", "b"],
            "v": [5, 7, 8, 8],
            "_row_kind": ["+I", "+I", "-D", "+I"],
        }


def test_an_assigner_takes_only_its_own_rows(client):
    data = pa.table({"id": range(40), "pt": ["a"] * 40})
    with client.assigner(BY_KEY, assigner_count=4, assigner_id=3, bad_rows="report") as assigner:
        assigner.complete_table()
        own = [row for row, owner in enumerate(assigner.route(data).to_pylist()) if owner == 3]
        result = assigner.assign(data)
    assert 0 < len(own) == 40 - len(result.bad_rows) < 40
    assert result.source_rows.tolist() == own
    assert set(buckets(result)) == {3}


def test_a_default_in_one_message_returns_the_whole_column(row_by_row):
    data = pa.table({"id": [1, 2], "pt": ["a", None]})
    assert row_by_row.partition(FIXED, data).rows_to_write(data)["pt"].to_pylist() == ["a", "z"]


def test_bucket_counts_and_projection(client, server):
    data = pa.table({"id": [7, 7], "pt": ["a", "b"]})
    counts = [({"pt": "b"}, 5)]
    seven = {"type": "eq", "term": "id", "value": 7}
    assert buckets(client.partition(FIXED, data, bucket_counts=counts)) == [3, 2]
    assert client.project(FIXED, seven).buckets == [3]
    assert client.project(FIXED, seven | {"type": "gt"}).buckets is None
    assert client.project(FIXED, False).buckets == []

    async def ask():
        async with AsyncClient(server.address) as connected:
            result = await connected.partition(FIXED, data, bucket_counts=counts)
            projection = await connected.project(FIXED, seven, bucket_count=5)
            return buckets(result), projection.buckets

    assert asyncio.run(ask()) == ([3, 2], [2])


def test_secrets_never_reach_the_wire(relay):
    with Client(relay.address) as client:
        client.partition(FIXED, pa.table({"id": [1], "pt": ["a"], "other": [CANARY]}))
        client.project(FIXED, True)
        with client.assigner(BY_KEY) as assigner:
            assigner.complete_table()
            assigner.assign(pa.table({"id": [1], "pt": ["a"], "other": [CANARY]}))
    assert b"primaryKeys" in relay.sent_to("AssignBuckets")[0]
    sent = [message for _, message in relay.messages]
    assert CANARY.encode() not in b"".join([*sent, pickle.dumps(FIXED), repr(FIXED).encode()])


def test_a_call_that_applied_nothing_leaves_the_assigner_usable(row_by_row):
    good = json_lines([{"id": 1, "pt": "a"}])
    with row_by_row.assigner(BY_HASH) as assigner:
        with pytest.raises(MissingPartitionsError) as missing:
            assigner.assign(good)
        assert missing.value.partitions == [{"pt": "a"}]
        assigner.load_hashes({"pt": "a"}, 6, struct.pack(">3i", 1, 2, 3))
        assigner.complete_partitions(*missing.value.partitions)
        with pytest.raises(BadRowError):
            assigner.assign(b'{"id": "x", "pt": "a"}\n' + good)
        assert assigner.checkpoint().files == ()
        assert buckets(assigner.assign(good)) == [6]
        assert [len(file.content) for file in assigner.checkpoint().files] == [16]


@pytest.mark.parametrize("second", [{"id": "x", "pt": "a"}, {"id": 2, "pt": "not loaded"}])
def test_a_half_applied_call_closes_the_assigner(row_by_row, second):
    with row_by_row.assigner(BY_HASH) as assigner:
        assigner.complete_partitions({"pt": "a"})
        with pytest.raises(AssignerLostError, match="after some rows were assigned"):
            assigner.assign(json_lines([{"id": 1, "pt": "a"}, second]))
        with pytest.raises(AssignerLostError, match="replay"):
            assigner.checkpoint()


def test_a_failed_load_closes_the_assigner(client):
    with client.assigner(BY_KEY) as assigner:
        with pytest.raises(AssignerLostError, match="loaded before") as lost:
            assigner.load_keys({"pt": "a"}, 0, pa.table({"id": [1, 1]}))
        assert not isinstance(lost.value, UnavailableError)
        with pytest.raises(AssignerLostError):
            assigner.complete_table()


def test_each_mode_has_its_own_call(client):
    with pytest.raises(UnwritableSpecError):
        client.partition(BY_HASH, b'{"id": 1, "pt": "a"}')
    with pytest.raises(InvalidRequestError, match="call Partition"):
        client.assigner(FIXED)


def test_a_silent_server_loses_the_assigner(bin_dir):
    with (
        start_server(bin_dir) as server,
        Client(server.address, timeout=1) as client,
        client.assigner(BY_HASH) as assigner,
    ):
        server.process.send_signal(signal.SIGSTOP)
        os.waitpid(server.process.pid, os.WUNTRACED)
        try:
            with pytest.raises(AssignerLostError, match="timeout"):
                assigner.complete_table()
        finally:
            server.process.kill()
