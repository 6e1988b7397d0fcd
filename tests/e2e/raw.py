"""Calls the server with bytes and plain gRPC, free of the client library's checks and retries."""

import queue
import re
import time
from pathlib import Path

import grpc
import pyarrow as pa
from harness import PATIENCE_SECONDS
from partitiond.v1 import partition_service_pb2 as api

MIB = 1 << 20
PARTITION = "/partitiond.v1.PartitionService/Partition"
STREAM = "/partitiond.v1.PartitionService/PartitionStream"
DESCRIBE = "/partitiond.v1.PartitionService/Describe"
EVALUATE = "/partitiond.v1.PartitionService/Evaluate"
CHECK = "/grpc.health.v1.Health/Check"
WATCH = "/grpc.health.v1.Health/Watch"
REFLECT = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"
SERVING, NOT_SERVING = b"\x08\x01", b"\x08\x02"

# For each Arrow type, its format and the table's type that holds it.
_SPELLINGS = {
    pa.bool_(): ("b", "boolean"),
    pa.int32(): ("i", "int"),
    pa.int64(): ("l", "long"),
    pa.float64(): ("g", "double"),
    pa.decimal128(12, 2): ("d:12,2", "decimal(12, 2)"),
    pa.date32(): ("tdD", "date"),
    pa.timestamp("us"): ("tsu:", "timestamp"),
    pa.string(): ("u", "string"),
    pa.binary(): ("z", "binary"),
    pa.list_(pa.int64()): ("+l", "list<long>"),
}


def connect(address, credentials=None):
    """A connection of its own, whose window stays small until a reply is asked for."""
    options = [
        ("grpc.max_receive_message_length", -1),
        ("grpc.use_local_subchannel_pool", 1),
        ("grpc.enable_http_proxy", 0),
        ("grpc.enable_retries", 0),
        ("grpc.http2.bdp_probe", 0),
    ]
    if credentials:
        return grpc.secure_channel(address, credentials, options)
    return grpc.insecure_channel(address, options)


def call(channel, method, message, **options):
    """The reply, or the error."""
    try:
        return channel.unary_unary(method)(message, **{"timeout": PATIENCE_SECONDS, **options})
    except grpc.RpcError as error:
        return error


def open_stream(channel, *messages, method=STREAM):
    """Sends the messages, then stays open, and reads only when iterated."""
    outbox = queue.SimpleQueue()
    for message in messages:
        outbox.put(message)
    stream = channel.stream_stream(method)(iter(outbox.get, None), timeout=4 * PATIENCE_SECONDS)
    stream.add_done_callback(lambda _: outbox.put(None))
    return stream


def request(columns="id long", by="bucket(16, id)", **fields):
    spec = {"short_form": {"columns": columns, "partition_by": by}}
    return api.PartitionRequest(spec=spec, **fields).SerializeToString()


def evaluate_request(expression, batch, read=None, **derivation):
    """For one expression over an Arrow batch that is not a slice."""

    def column(name, array):
        own = array.buffers()[: array.type.num_buffers]
        arrow = {
            "format": _SPELLINGS[array.type][0],
            "length": len(array),
            "buffers": [{"data": buffer.to_pybytes() if buffer else b""} for buffer in own],
            "children": [column("item", array.values)] if pa.types.is_list(array.type) else [],
        }
        return {"name": name, "arrow": arrow}

    inputs = ", ".join(f"{field.name} {_SPELLINGS[field.type][1]}" for field in batch.schema)
    return api.EvaluateRequest(
        derivation={"input_columns": inputs, "columns": [{"expression": expression}], **derivation},
        options={"packed": True, "read": read},
        batch={"columns": {"columns": map(column, batch.schema.names, batch.columns)}},
    ).SerializeToString()


def blank_rows(count):
    """A tiny request, whose reply has four bytes a row."""
    return request(by="", batch={"columns": {"row_count": count}}, options={"packed": True})


def result_of(reply):
    assert isinstance(reply, bytes), reply
    return api.PartitionResponse.FromString(reply).result


def answers_rightly(channel):
    # Iceberg's specification hashes 34 to 2017239379, which is 3 modulo 16.
    result = result_of(call(channel, PARTITION, request(batch={"json_lines": b'{"id": 34}'})))
    return [group.path for group in result.groups] == ["id_bucket=3"]


def metric(server, name):
    samples = re.findall(rf"^{name}(?:{{.*}})? (\S+)$", server.metrics(), re.MULTILINE)
    assert samples, name
    return sum(map(float, samples))


def peak_mib(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) // 1024


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
