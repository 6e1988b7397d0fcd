"""Both clients against servers that restart, shed load or answer in part."""

import contextlib
import itertools
import json
import signal
import socket
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor

import grpc
import partitiond
import pyarrow as pa
import pytest
from harness import PATIENCE_SECONDS, free_port, socket_directory
from partitiond import Client, IcebergSpec
from partitiond.v1.partition_service_pb2 import PartitionResponse

Code = grpc.StatusCode

TABLE = ("id long", "truncate(100, id)")
SPEC = IcebergSpec.from_text(*TABLE)
IDS = [n * 37 % 1000 for n in range(3000)]
ROWS = "".join(f'{{"id": {n}}}\n' for n in IDS)
EXPECTED = [
    (f"id_trunc={low}", [row for row, n in enumerate(IDS) if n - n % 100 == low])
    for low in dict.fromkeys(n - n % 100 for n in IDS)
]


class GaveUpError(Exception):
    pass


@pytest.fixture(params=["python", "cli"])
def place(request, bin_dir):
    """Has one of the clients send ROWS in more than ten batches, and returns the groups."""

    def python(address, retry_for=PATIENCE_SECONDS):
        with Client(address, retry_for=retry_for, max_batch_rows=256) as client:
            try:
                return [(g.path, g.rows.tolist()) for g in client.partition(SPEC, ROWS.encode())]
            except partitiond.PartitiondError as error:
                raise GaveUpError(error) from error

    def cli(address, retry_for=PATIENCE_SECONDS):
        command = [bin_dir / "partitionctl", "partition", "--columns", TABLE[0], "--by", TABLE[1]]
        command += ["--server", address, "--output", "json", "--batch-bytes", "2500"]
        command += ["--retry-for", str(retry_for)]
        done = subprocess.run(command, input=ROWS, capture_output=True, text=True, check=False)
        if done.returncode:
            assert done.stdout == ""
            raise GaveUpError(done.stderr)
        return [(g["path"], g["rows"]) for g in map(json.loads, done.stdout.splitlines())]

    return {"python": python, "cli": cli}[request.param]


class Front(grpc.GenericRpcHandler):
    """Passes messages to a real server. `meddle(number, result, context)` sees each answer to a
    batch, and may change it, abort the call, or return True to end the call OK without it."""

    def __init__(self, upstream, meddle):
        self.answers = 0
        self._numbers = itertools.count()
        self._upstream = upstream
        self._meddle = meddle

    def service(self, call):
        def forward(requests, context):
            for reply in self._upstream.stream_stream(call.method)(requests):
                if "Service/Partition" not in call.method:
                    yield reply
                    continue
                response = PartitionResponse.FromString(reply)
                if self._meddle(next(self._numbers), response.result, context):
                    return
                self.answers += 1
                yield response.SerializeToString()

        return grpc.stream_stream_rpc_method_handler(forward)


@pytest.fixture
def front(server):
    with contextlib.ExitStack() as stack:
        upstream = stack.enter_context(grpc.insecure_channel(server.address))

        def start(meddle, address=None):
            handler = Front(upstream, meddle)
            handler.address = address or f"unix:{stack.enter_context(socket_directory())}/api.sock"
            running = grpc.server(stack.enter_context(ThreadPoolExecutor(4)), [handler])
            running.add_insecure_port(handler.address)
            running.start()
            stack.callback(running.stop, None)
            return handler

        yield start


class Restartable:
    """A real server that keeps its address."""

    def __init__(self, bin_dir, address):
        self.address = address
        self._command = [bin_dir / "partitiond", "--listen", address, "--metrics-listen", "off"]
        self.start()

    def start(self):
        self.process = subprocess.Popen(self._command, stderr=subprocess.DEVNULL)

    def stop(self, how=signal.SIGKILL):
        self.process.send_signal(how)
        self.process.wait(PATIENCE_SECONDS)


@pytest.fixture(params=["unix", "tcp"])
def restartable(request, bin_dir):
    with socket_directory() as directory:
        addresses = {"unix": f"unix:{directory}/api.sock", "tcp": f"127.0.0.1:{free_port()}"}
        server = Restartable(bin_dir, addresses[request.param])
        try:
            with Client(server.address) as client:
                client.describe(SPEC)
            yield server
        finally:
            server.stop()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_restart_in_the_middle_of_a_table(restartable, how, monkeypatch):
    table = pa.table({"id": IDS})
    with Client(restartable.address, max_batch_rows=256) as client:
        call, numbers = client._connection._send, itertools.count()

        def interrupted(*arguments):
            if next(numbers) in (3, 7):
                restartable.stop(how)
                restartable.start()
            return call(*arguments)

        monkeypatch.setattr(client._connection, "_send", interrupted)
        assert [(g.path, g.rows.tolist()) for g in client.partition(SPEC, table)] == EXPECTED
        assert next(numbers) > 7


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_restart_in_the_middle_of_a_stream(bin_dir, restartable, how):
    command = [bin_dir / "partitionctl", "partition", "--columns", TABLE[0], "--by", TABLE[1]]
    command += ["--server", restartable.address, "--output", "json", "--batch-bytes", "20000"]
    part = (ROWS * 10).encode()  # more than a pipe holds, so writing it waits for the stream
    unbroken = subprocess.run(command, input=part * 2, capture_output=True, check=True)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(part)
        restartable.stop(how)
        with ThreadPoolExecutor(1) as pool:
            pool.submit(restartable.start)
            output, _ = process.communicate(part, timeout=PATIENCE_SECONDS)
    assert (process.returncode, output) == (0, unbroken.stdout)


@pytest.mark.parametrize("code", [Code.UNAVAILABLE, Code.RESOURCE_EXHAUSTED, Code.CANCELLED])
def test_only_unanswered_batches_are_sent_again(place, front, code):
    calm = front(lambda *_: False)
    rough = front(lambda n, _, call: n % 4 == 2 and call.abort(code, "Buffers full"))
    assert place(calm.address) == place(rough.address) == EXPECTED
    assert rough.answers == calm.answers


@pytest.mark.parametrize("place", ["cli"], indirect=True)
def test_a_stream_that_ends_ok_too_soon_is_not_success(place, front):
    assert place(front(lambda n, *_: n % 3 == 2).address) == EXPECTED
    with pytest.raises(GaveUpError, match="unanswered"):
        place(front(lambda n, *_: n >= 2).address, retry_for=0.1)


@pytest.mark.parametrize(
    ("code", "message", "retry_for"),
    [
        (Code.INVALID_ARGUMENT, "no such thing", PATIENCE_SECONDS),
        (Code.INTERNAL, "a bug", PATIENCE_SECONDS),
        (Code.UNAVAILABLE, "away", 0),
    ],
)
def test_failures_that_are_not_retried(place, front, code, message, retry_for):
    once = front(lambda n, _, call: n == 2 and call.abort(code, message))
    with pytest.raises(GaveUpError, match=message):
        place(once.address, retry_for)


def test_retries_run_out(place, front):
    lost = front(lambda n, _, call: n >= 2 and call.abort(Code.UNAVAILABLE, "away"))
    with pytest.raises(GaveUpError, match="away"):
        place(lost.address, retry_for=0.2)


def lose_a_row(result):
    if result.groups:
        result.groups[0].rows.pop()
    else:
        result.packed_groups.rows = result.packed_groups.rows[:-4]


def lose_a_row_and_its_count(result):
    lose_a_row(result)
    result.row_count -= 1


@pytest.mark.parametrize("spoil", [lose_a_row, lose_a_row_and_its_count, lambda r: r.Clear()])
def test_a_reply_that_does_not_add_up_is_an_error(place, front, spoil):
    with pytest.raises(GaveUpError, match="does not add up"):
        place(front(lambda n, result, _: n == 2 and spoil(result)).address)


def test_the_timeout_bounds_retries():
    with (
        socket_directory() as directory,
        Client(f"unix:{directory}/none", timeout=0.2, retry_for=float("inf")) as client,
        pytest.raises((partitiond.UnavailableError, partitiond.DeadlineExceededError)),
    ):
        client.describe(SPEC)


def test_partitionctl_does_not_wait_for_a_server_that_never_was(bin_dir):
    with socket_directory() as directory:
        command = [bin_dir / "partitionctl", "describe", "--columns", "id long", "--by", "id"]
        command += ["--server", f"unix:{directory}/none", "--retry-for", "999", "--timeout", "999"]
        assert subprocess.run(command, timeout=PATIENCE_SECONDS, check=False).returncode == 3


def test_a_proxy_in_the_environment_is_ignored(place, front, monkeypatch):
    address = front(lambda *_: False, f"127.0.0.1:{free_port()}").address
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        for name in ("grpc_proxy", "https_proxy", "http_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{refusing.getsockname()[1]}")
        for name in ("no_grpc_proxy", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        assert place(address, retry_for=0) == EXPECTED


@contextlib.contextmanager
def name_server(hosts):
    """Answers every question for IPv4 addresses with `hosts` (RFC 1035, section 4.1)."""

    def serve():
        while (received := listener.recvfrom(512))[0]:
            query, asker = received
            question = query[12 : query.index(b"\0", 12) + 5]
            found = hosts if question.endswith(b"\0\1\0\1") else []
            header = query[:2] + struct.pack("!5H", 0x8580, 1, len(found), 0, 0)
            record = struct.pack("!HHHIH", 0xC00C, 1, 1, 60, 4)
            records = b"".join(record + socket.inet_aton(host) for host in found)
            listener.sendto(header + question + records, asker)

    with socket.socket(type=socket.SOCK_DGRAM) as listener, ThreadPoolExecutor(1) as pool:
        listener.bind(("127.0.0.1", 0))
        pool.submit(serve)
        try:
            yield f"127.0.0.1:{listener.getsockname()[1]}"
        finally:
            listener.sendto(b"", listener.getsockname())


def test_a_dns_address_takes_turns_among_replicas(place, front):
    def shed_some(number, _, call):
        if number % 3 == 2:  # a stream would otherwise stay with one replica
            call.abort(Code.UNAVAILABLE, "busy")

    hosts, port = ["127.0.0.1", "127.0.0.2"], free_port()
    replicas = [front(shed_some, f"{host}:{port}") for host in hosts]
    with name_server(hosts) as authority:
        assert place(f"dns://{authority}/replicas.test:{port}") == EXPECTED
    assert min(replica.answers for replica in replicas) >= 2
