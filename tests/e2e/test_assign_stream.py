"""AssignBuckets: recovery from a crash, the order of steps, and the room that an index takes."""

import contextlib
import json
import random
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pyarrow as pa
import pytest
import raw
from harness import PATIENCE_SECONDS, free_port, socket_directory, start_server
from partitiond import AssignerLostError, Client, LimitExceededError, PaimonSpec
from partitiond.v1 import error_pb2
from partitiond.v1 import partition_service_pb2 as api

ASSIGN = "/partitiond.v1.PartitionService/AssignBuckets"
INDEX_MEMORY = "partitiond_index_memory_bytes"
SCRATCH_BYTES = "partitiond_scratch_bytes"
SMALL_INDEX = ("--max-index-memory", str(raw.MIB))


def schema(primary_keys, **options):
    fields = [{"id": 0, "name": "id", "type": "BIGINT"}, {"id": 1, "name": "pt", "type": "INT"}]
    options = {f"dynamic-bucket.{k.replace('_', '-')}": str(v) for k, v in options.items()}
    keys = {"partitionKeys": ["pt"], "primaryKeys": primary_keys}
    return json.dumps({"version": 3, "id": 0, "fields": fields, "options": options, **keys})


BY_HASH = schema(["id", "pt"])
BY_KEY = schema(["id"])


def rows(count, pt=0):
    return pa.table({"id": np.arange(count), "pt": np.full(count, pt, np.int32)})


class Writer:
    """A table and its one writer, which commits after every third batch."""

    def __init__(self, table_schema, batches):
        self.spec = PaimonSpec(table_schema)
        self.batches = batches
        self.written = []
        self.files = {}

    def resume(self, client, before_step=lambda: None):
        with client.assigner(self.spec) as assigner:
            self._load(assigner, client.describe(self.spec).bucket_mode)
            while len(self.written) < len(self.batches):
                pending = []
                for batch in self.batches[len(self.written) :][:3]:
                    before_step()
                    pending.append(self._placed(assigner.assign(batch), batch))
                before_step()
                checkpoint = assigner.checkpoint()
                self.written += pending
                self.files |= {(f.partition["pt"], f.bucket): f.content for f in checkpoint.files}
                before_step()
                assigner.confirm(checkpoint)

    def hashes(self):
        return {place: sorted(np.frombuffer(file, ">i4")) for place, file in self.files.items()}

    def _load(self, assigner, mode):
        for (pt, bucket), content in self.files.items():
            assigner.load_hashes({"pt": pt}, bucket, content)
        if mode == "KEY_DYNAMIC":
            live = {key: (pt, bucket) for batch in self.written for _, key, pt, bucket, _ in batch}
            for pt, bucket in set(live.values()):
                keys = [key for key, place in live.items() if place == (pt, bucket)]
                assigner.load_keys({"pt": pt}, bucket, pa.table({"id": keys}))
        assigner.complete_table()

    @staticmethod
    def _placed(result, batch):
        written = result.rows_to_write(batch).to_pylist()
        return sorted(
            (i, written[i]["id"], written[i]["pt"], group.bucket, written[i].get("_row_kind"))
            for group in result
            for i in group.rows.tolist()
        )


@pytest.mark.parametrize(
    "table_schema",
    [
        schema(["id", "pt"], target_row_num=9),
        schema(["id", "pt"], target_row_num=5, assigner_parallelism=4, initial_buckets=2),
        schema(["id", "pt"], target_row_num=5, max_buckets=3),
        schema(["id"], target_row_num=9),
    ],
    ids=["hash", "several assigners", "max-buckets", "key"],
)
def test_a_replay_after_a_crash_gives_the_buckets_of_an_unbroken_run(bin_dir, client, table_schema):
    chance = random.Random(table_schema)
    batches = [
        pa.table({"id": chance.choices(range(200), k=40), "pt": chance.choices(range(3), k=40)})
        for _ in range(30)
    ]
    unbroken, broken = Writer(table_schema, batches), Writer(table_schema, batches)
    unbroken.resume(client)
    assert len({bucket for batch in unbroken.written for *_, bucket, _ in batch}) >= 3

    for during_step in (False, True, False, True):
        with start_server(bin_dir) as server, Client(server.address) as doomed:
            steps = iter(range(chance.randrange(5, 9), -99, -1))

            def crash_when_due(steps=steps, process=server.process, during_step=during_step):
                due = next(steps)
                if due == 0 and during_step:
                    # The kill races with the step, which takes about this long.
                    threading.Timer(chance.uniform(0, 0.001), process.kill).start()
                elif due == 0:
                    process.kill()
                if due < 0 or (due == 0 and not during_step):
                    process.wait()

            with pytest.raises(AssignerLostError, match="replay"):
                broken.resume(doomed, crash_when_due)
    assert 0 < len(broken.written) < len(batches)
    broken.resume(client)
    assert broken.written == unbroken.written
    assert broken.hashes() == unbroken.hashes()


OPEN = {"open": {"spec": {"paimon_schema": {"json": BY_HASH}}, "base_snapshot_id": 0}}
EMPTY = {"load": {"complete_table": True}}
GOOD = {"assign": {"json_lines": b'{"id": 1, "pt": 0}'}}
BAD = {"assign": {"json_lines": b'{"id": 2, "pt": 0}\n{"id": "x", "pt": 0}'}}
CHECKPOINT = {"checkpoint": {}}
AFTER = {"after_refusal": True}


def converse(server, *steps):
    """Sends all steps ahead. Gives the responses, and the status that the stream ends with."""
    requests = [api.AssignBucketsRequest(**step).SerializeToString() for step in steps]
    responses = []
    with raw.connect(server.address) as channel:
        call = channel.stream_stream(ASSIGN)(iter(requests), timeout=PATIENCE_SECONDS)
        with contextlib.suppress(grpc.RpcError):
            for response in call:
                responses.append(api.AssignBucketsResponse.FromString(response))
        return responses, call.code()


@pytest.mark.parametrize(
    ("steps", "outcomes", "ends_well"),
    [
        ([GOOD], [], False),
        ([OPEN, OPEN], [None, "refusal"], True),
        ([OPEN, {}], [None, "refusal"], True),
        ([OPEN, GOOD, EMPTY, GOOD], [None, "missing", None, "result"], True),
        ([OPEN, {"route": GOOD["assign"]}], [None, "assigners"], True),
        ([OPEN, {"confirm": {"checkpoint_id": 1}}], [None, "refusal"], True),
        ([OPEN, EMPTY, BAD, CHECKPOINT], [None, None, "refusal"], False),
        ([OPEN, EMPTY, BAD, GOOD | AFTER, GOOD], [None, None, "refusal", "result", "result"], True),
        (
            [OPEN, {"load": {"parts": [{"partition_json": '{"pt":0}', "hashes": b"odd"}]}}, EMPTY],
            [None],
            False,
        ),
    ],
)
def test_the_order_of_steps(server, steps, outcomes, ends_well):
    responses, code = converse(server, *steps)
    assert [response.WhichOneof("outcome") for response in responses] == outcomes
    assert code == (grpc.StatusCode.OK if ends_well else grpc.StatusCode.INVALID_ARGUMENT)


def test_a_refused_batch_changes_nothing(server):
    (*_, refused, after), _ = converse(server, OPEN, EMPTY, BAD, CHECKPOINT | AFTER)
    info = error_pb2.ErrorInfo.FromString(refused.refusal.details[0].value)
    assert (info.reason, info.metadata["row"]) == ("BAD_ROW", "1")
    assert (after.checkpoint.checkpoint_id, len(after.checkpoint.parts)) == (1, 0)


def test_checkpoints_echo_the_snapshot_and_repeat_until_confirmed(server):
    confirm = {"confirm": {"checkpoint_id": 2, "snapshot_id": 9}}
    responses, _ = converse(server, OPEN, EMPTY, GOOD, CHECKPOINT, CHECKPOINT, confirm, CHECKPOINT)
    chunks = [response.checkpoint for response in responses if response.HasField("checkpoint")]
    assert all(chunk.HasField("base_snapshot_id") for chunk in chunks)
    said = [(chunk.checkpoint_id, chunk.base_snapshot_id, len(chunk.parts)) for chunk in chunks]
    assert said == [(1, 0, 1), (2, 0, 1), (3, 9, 0)]


def test_a_large_checkpoint_comes_in_chunks(server, client):
    hashes = np.arange(600_000, dtype=">i4")
    load = {"load": {"parts": [{"partition_json": '{"pt":0}', "hashes": hashes.tobytes()}]}}
    steps = [OPEN, load, EMPTY, GOOD, CHECKPOINT, GOOD, CHECKPOINT | AFTER]
    (*_, first, interloper, last), _ = converse(server, *steps)
    assert (first.checkpoint.more, last.checkpoint.more) == (True, False)
    assert interloper.HasField("refusal")
    joined = b"".join(part.hashes for r in (first, last) for part in r.checkpoint.parts)
    assert len(joined) == 4 * 600_001
    assert np.isin(hashes, np.frombuffer(joined, ">i4")).all()

    with client.assigner(PaimonSpec(BY_HASH), loader=lambda _: {0: hashes.tobytes()}) as assigner:
        assigner.assign(GOOD["assign"]["json_lines"])
        (file,) = assigner.checkpoint().files
    assert np.array_equal(*(np.sort(np.frombuffer(b, ">i4")) for b in (file.content, joined)))


def test_a_chunk_counts_the_names_of_its_partitions(bin_dir):
    spec = PaimonSpec(BY_HASH.replace('"INT"', '"STRING"'))
    names = [f"{number:01000}" for number in range(400)]
    with (
        start_server(bin_dir, "--max-reply-bytes", "256KiB") as server,
        Client(server.address) as client,
        client.assigner(spec) as assigner,
    ):
        assigner.complete_table()
        for first in range(0, len(names), 20):
            assigner.assign(pa.table({"id": range(20), "pt": names[first : first + 20]}))
        assert sorted(file.partition["pt"] for file in assigner.checkpoint().files) == names


def test_the_client_retries_an_overloaded_refusal():
    info = error_pb2.ErrorInfo(reason="OVERLOADED").SerializeToString()
    busy = {"details": [{"type_url": "type.googleapis.com/google.rpc.ErrorInfo", "value": info}]}
    seen = []

    def assign(requests, _):
        for request in requests:
            seen.append(api.AssignBucketsRequest.FromString(request))
            yield api.AssignBucketsResponse(refusal=busy if len(seen) == 2 else None)

    described = api.DescribeResponse(description={"partition_type_json": "{}"})
    write = {"response_serializer": lambda message: message.SerializeToString()}
    methods = {
        "Describe": grpc.unary_unary_rpc_method_handler(lambda *_: described, **write),
        "AssignBuckets": grpc.stream_stream_rpc_method_handler(assign, **write),
    }
    service = grpc.method_handlers_generic_handler("partitiond.v1.PartitionService", methods)
    with socket_directory() as directory, ThreadPoolExecutor(2) as pool:
        mock = grpc.server(pool, [service])
        mock.add_insecure_port(address := f"unix:{directory}/api.sock")
        mock.start()
        with Client(address) as client, client.assigner(PaimonSpec(BY_HASH)) as assigner:
            assigner.complete_table()
            assigner.complete_table()
        mock.stop(None).wait()
    assert [request.after_refusal for request in seen] == [False, False, True, False]


@contextlib.contextmanager
def empty_table(server, table_schema):
    # Moving a full index to disk is one step, and a slow one on a busy machine.
    with (
        Client(server.address, timeout=600) as client,
        client.assigner(PaimonSpec(table_schema)) as assigner,
    ):
        assigner.complete_table()
        yield assigner


def fill(assigner):
    """Assigns ever more keys until the server refuses. Gives how many fitted, and the refusal."""
    with pytest.raises(LimitExceededError) as refusal:
        for count in range(5000, 400_000, 5000):
            assigner.assign(rows(count).slice(count - 5000))
    return count - 5000, refusal.value


@pytest.mark.parametrize("table_schema", [BY_HASH, BY_KEY], ids=["hash", "key"])
def test_streams_share_the_index_memory(bin_dir, table_schema):
    with start_server(bin_dir, *SMALL_INDEX) as server:
        with empty_table(server, table_schema) as second:
            with empty_table(server, table_schema) as first:
                fitted, refusal = fill(first)
                assert refusal.limit == "max-index-memory"
                assert ("--scratch-dir" in str(refusal)) == (table_schema == BY_KEY)
                assert raw.MIB / 4 < raw.metric(server, INDEX_MEMORY) <= raw.MIB
                assert first.assign(rows(10)).row_count == 10
                assert fill(second)[0] < fitted
            raw.wait_until(lambda: raw.metric(server, INDEX_MEMORY) < raw.MIB / 2)
        raw.wait_until(lambda: raw.metric(server, INDEX_MEMORY) == 0)
        with empty_table(server, table_schema) as third:
            # Each index has its own seed, so it fills at a slightly different count.
            assert fill(third)[0] == pytest.approx(fitted, abs=10_000)


@contextlib.contextmanager
def spilled(bin_dir, scratch):
    """A server, an assigner whose keys are on disk, and their folder."""
    with (
        start_server(bin_dir, *SMALL_INDEX, "--scratch-dir", scratch) as server,
        empty_table(server, BY_KEY) as assigner,
    ):
        before = set(scratch.iterdir())
        assigner.assign(rows(1000))
        assert set(scratch.iterdir()) == before
        assigner.assign(rows(60_000))
        (folder,) = set(scratch.iterdir()) - before
        yield server, assigner, folder


def remembers_its_keys(assigner):
    moved = assigner.assign(rows(60_000, pt=1)[::100])
    return moved.kinds.to_pylist() == ["-D", "+I"] * 600


def test_a_key_index_spills_and_cleans_up(bin_dir, tmp_path):
    with spilled(bin_dir, tmp_path) as (server, assigner, folder):
        assert raw.metric(server, SCRATCH_BYTES) > 60_000 * 8
        assert remembers_its_keys(assigner)
        assigner.close()
        raw.wait_until(lambda: not folder.exists())
        raw.wait_until(
            lambda: raw.metric(server, SCRATCH_BYTES) + raw.metric(server, INDEX_MEMORY) == 0
        )


def test_a_key_index_has_room_to_spill_under_the_default_limits(bin_dir, tmp_path):
    with (
        start_server(bin_dir, "--scratch-dir", tmp_path) as server,
        empty_table(server, BY_KEY) as assigner,
    ):
        batch, first = rows(200_000), 0
        while not any(tmp_path.iterdir()):
            assigner.assign(batch.set_column(0, "id", pa.array(np.arange(len(batch)) + first)))
            first += len(batch)
        assert remembers_its_keys(assigner)


def test_the_next_start_deletes_only_abandoned_folders(bin_dir, tmp_path):
    unrelated = [tmp_path / "notes.txt", tmp_path / "other" / "000001.log"]
    for path in unrelated:
        path.parent.mkdir(exist_ok=True)
        path.write_text("kept")
    with spilled(bin_dir, tmp_path) as (_, survivor, live):
        with spilled(bin_dir, tmp_path) as (doomed, _, abandoned):
            doomed.process.kill()
            doomed.process.wait()
        assert abandoned.exists()
        files = set(live.iterdir())
        with start_server(bin_dir, "--scratch-dir", tmp_path):
            assert set(tmp_path.iterdir()) == {live, unrelated[0], unrelated[1].parent}
        assert set(live.iterdir()) == files
        assert remembers_its_keys(survivor)
    assert [path.read_text() for path in unrelated] == ["kept", "kept"]


def test_scratch_space_has_a_limit(bin_dir, tmp_path):
    flags = ["--scratch-dir", tmp_path, "--max-scratch-bytes", str(2 * raw.MIB)]
    with (
        start_server(bin_dir, *SMALL_INDEX, *flags) as server,
        empty_table(server, BY_KEY) as assigner,
    ):
        assert fill(assigner)[1].limit == "max-scratch-bytes"
        assert raw.MIB < raw.metric(server, SCRATCH_BYTES) <= 2 * raw.MIB
        assert remembers_its_keys(assigner)


@pytest.mark.parametrize("name", ["absent", "file"])
def test_an_unusable_scratch_directory_stops_start_up(bin_dir, tmp_path, name):
    (tmp_path / "file").touch()
    ports = ["--listen", f"127.0.0.1:{free_port()}", "--metrics-listen", f"127.0.0.1:{free_port()}"]
    command = [bin_dir / "partitiond", *ports, "--scratch-dir", tmp_path / name]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert ended.returncode > 0
    assert "--scratch-dir" in ended.stderr
