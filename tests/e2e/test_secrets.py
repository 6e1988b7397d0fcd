"""A secret in a REST catalog's reply leaves no client, and the server repeats it nowhere."""

import json
import subprocess
import traceback

import grpc
import pyarrow as pa
import pytest
from harness import start_server
from partitiond import Client, IcebergSpec, InvalidSpecError
from partitiond.v1 import partition_service_pb2 as api

CANARY = "canary7f3a9c"
COLUMN = {"id": 1, "name": "customer", "type": "long", "required": False, "doc": CANARY}
FIELD = {"source-id": 1, "field-id": 1000, "name": "tens", "transform": "truncate[10]"}
SCHEMA = {"type": "struct", "schema-id": 0, "fields": [COLUMN], "comment": CANARY}
SPEC = {"spec-id": 0, "fields": [{**FIELD, "comment": CANARY}], "comment": CANARY}
METADATA = {
    "format-version": 2,
    "location": f"s3://user:{CANARY}@bucket/table",
    "properties": {"password": CANARY, CANARY: "a key"},
    "current-schema-id": 0,
    "schemas": [SCHEMA],
    "default-spec-id": 0,
    "partition-specs": [SPEC],
    "default-sort-order-id": 0,
    "sort-orders": [{"order-id": 0, "fields": [], "comment": CANARY}],
    "snapshots": [{"snapshot-id": 1, "summary": {"token": CANARY}}],
    "encryption-keys": [{"key-id": "1", "encrypted-key-metadata": CANARY}],
}
REPLY = json.dumps(
    {
        "config": {"s3.secret-access-key": CANARY},
        "metadata-location": f"s3://bucket/v1.metadata.json?signature={CANARY}",
        "metadata": METADATA,
        "storage-credentials": [{"prefix": "s3://bucket", "config": {"token": CANARY}}],
    }
)
ROW = b'{"customer": 34}\n'

# Parsers like to quote the text around a fault, so each fault is next to a secret.
NOT_JSON = [
    REPLY[: REPLY.index(CANARY) + len(CANARY)],
    REPLY[: REPLY.rindex(CANARY) + len(CANARY) + 1],
    REPLY.replace(f'"{CANARY}"', CANARY),
    REPLY.replace(f'"{CANARY}"', f'"{CANARY}\\x"'),
    REPLY.replace(f'"{CANARY}"', f'"{CANARY}\n"'),
    REPLY + CANARY,
    CANARY,
]
NOT_A_TABLE = [
    json.dumps(CANARY),
    json.dumps({"config": {"token": CANARY}}),
    json.dumps({"metadata": CANARY}),
    json.dumps({**METADATA, "schemas": {"id": 0, "comment": CANARY}}),
    REPLY.replace("truncate[10]", "day"),
    REPLY.replace('"default-spec-id": 0', '"default-spec-id": 5'),
]


def assert_sent_without_the_secret(relay):
    sent = b"".join(message for _, message in relay.messages) + repr(relay.headers).encode()
    assert b"truncate[10]" in sent
    assert CANARY.encode() not in sent


@pytest.mark.parametrize(
    "spec",
    [IcebergSpec.from_metadata(REPLY), IcebergSpec(SCHEMA, SPEC, METADATA["sort-orders"][0])],
    ids=["reply", "parts"],
)
def test_the_python_client_keeps_it(relay, spec):
    with Client(relay.address) as client:
        (group,) = client.partition(spec, pa.table({"customer": [34]}))
    assert group.path == "tens=30"
    assert_sent_without_the_secret(relay)
    assert "customer" in repr(spec)
    assert CANARY not in repr(spec)


@pytest.mark.parametrize("text", NOT_JSON + NOT_A_TABLE, ids=lambda _: "")
def test_the_python_client_keeps_it_when_the_reply_is_broken(relay, text):
    with Client(relay.address) as client, pytest.raises(InvalidSpecError) as caught:
        client.describe(IcebergSpec.from_metadata(text))
    shown = traceback.format_exception(caught.value)
    assert CANARY not in repr(
        (shown, relay.messages, vars(caught.value.__context__ or caught.value))
    )


@pytest.fixture
def partitionctl(bin_dir, relay, tmp_path):
    def run(command, text):
        path = tmp_path / "table.json"
        path.write_text(text)
        flags = ["--server", relay.address, "--output", "json", "--iceberg-metadata", path]
        return subprocess.run(
            [bin_dir / "partitionctl", command, *flags], input=ROW, capture_output=True, timeout=30
        )

    return run


@pytest.mark.parametrize("command", ["describe", "partition"])
def test_partitionctl_keeps_it(partitionctl, relay, command):
    done = partitionctl(command, REPLY)
    assert done.returncode == 0, done.stderr
    assert b"tens" in done.stdout
    assert CANARY.encode() not in done.stdout + done.stderr
    assert_sent_without_the_secret(relay)


@pytest.mark.parametrize("text", NOT_JSON + NOT_A_TABLE, ids=lambda _: "")
def test_partitionctl_keeps_it_when_the_reply_is_broken(partitionctl, relay, text):
    done = partitionctl("describe", text)
    assert done.returncode in (1, 2), done.stderr
    assert CANARY not in repr((done.stdout, done.stderr, relay.messages))


def call_raw(channel, method, request):
    """The status code, and all that the server said."""
    call = channel.stream_stream(f"/partitiond.v1.PartitionService/{method}")(iter([request]))
    try:
        replies = list(call)
    except grpc.RpcError:
        replies = []
    return call.code(), repr((replies, call.details(), call.trailing_metadata()))


def test_the_server_repeats_it_nowhere(bin_dir):
    with (
        start_server(bin_dir, "--log-level=debug") as server,
        grpc.insecure_channel(server.address) as channel,
    ):
        for text in [REPLY, *NOT_JSON, *NOT_A_TABLE]:
            spec, batch = {"iceberg_table": {"json": text}}, {"json_lines": ROW}
            requests = {
                "Describe": api.DescribeRequest(spec=spec),
                "Partition": api.PartitionRequest(spec=spec, batch=batch),
                "PartitionStream": api.PartitionStreamRequest(spec=spec, batch=batch),
            }
            expected = grpc.StatusCode.OK if text == REPLY else grpc.StatusCode.INVALID_ARGUMENT
            for method, request in requests.items():
                wire = request.SerializeToString()
                code, said = call_raw(channel, method, wire)
                assert (code, CANARY in said) == (expected, False), said
                # Protobuf logs about a string that is not UTF-8.
                garbled = wire.replace(CANARY.encode(), CANARY[:-1].encode() + b"\xff", 1)
                code, said = call_raw(channel, method, garbled)
                assert (code, CANARY[:-1] in said) == (grpc.StatusCode.INVALID_ARGUMENT, False)

        metrics = server.metrics()
        server.process.terminate()
        server.process.wait()
        assert "Describe" in metrics
        assert server.log()
        assert CANARY[:-1] not in metrics + server.log()
