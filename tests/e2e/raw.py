"""Calls the server with bytes and plain gRPC, free of the client library's checks and retries."""

import queue
import re
import time
from pathlib import Path

import grpc
from harness import PATIENCE_SECONDS
from partitiond.v1 import partition_service_pb2 as api

MIB = 1 << 20
PARTITION = "/partitiond.v1.PartitionService/Partition"
STREAM = "/partitiond.v1.PartitionService/PartitionStream"
DESCRIBE = "/partitiond.v1.PartitionService/Describe"
CHECK = "/grpc.health.v1.Health/Check"
WATCH = "/grpc.health.v1.Health/Watch"
REFLECT = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"
SERVING, NOT_SERVING = b"\x08\x01", b"\x08\x02"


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
