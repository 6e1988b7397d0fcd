"""The server's side of the exchange directory, called with raw messages."""

import contextlib
import os
import threading

import grpc
import numpy as np
import pytest
import raw
from harness import free_port, start_server
from partitiond.v1 import error_pb2
from partitiond.v1 import partition_service_pb2 as api
from test_assign_stream import ASSIGN, BY_HASH

# Iceberg's specification hashes 34 to 2017239379, which is 3 modulo 16.
ID, ID_PATH = np.int64(34).tobytes(), "id_bucket=3"


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("exchange")


@pytest.fixture(scope="module")
def tcp_address():
    return f"127.0.0.1:{free_port()}"


@pytest.fixture(scope="module")
def channel(bin_dir, directory, tcp_address):
    flags = ("--exchange-dir", str(directory), "--listen", tcp_address)
    with start_server(bin_dir, *flags) as server, raw.connect(server.address) as connected:
        yield connected
        assert raw.answers_rightly(connected)


@pytest.fixture
def file(directory):
    path = directory / "rows"
    path.write_bytes(ID)
    yield path
    for entry in directory.iterdir():
        entry.rmdir() if entry.is_dir() else entry.unlink()


def longs(name="rows", offset=0, size=8):
    buffers = [{}, {"in_file": {"offset": offset, "size": size}}]
    column = {"name": "id", "arrow": {"format": "l", "length": size // 8, "buffers": buffers}}
    return {"exchange_file": name, "columns": {"columns": [column]}}


def lines(file, text):
    file.write_bytes(text)
    return {"exchange_file": file.name, "json_lines_in_file": {"size": len(text)}}


def partition(channel, batch, **fields):
    return raw.call(channel, raw.PARTITION, raw.request(batch=batch, **fields))


def paths(reply):
    return [group.path for group in raw.result_of(reply).groups]


def reason_in(status):
    return error_pb2.ErrorInfo.FromString(status.details[0].value).reason


def reason_of(error):
    details = dict(error.trailing_metadata())["grpc-status-details-bin"]
    return reason_in(error_pb2.RichStatus.FromString(details))


def assert_refused(error, words, reason="EXCHANGE_FAILED"):
    assert isinstance(error, grpc.RpcError), error
    assert words in error.details()
    assert reason_of(error) == reason


def test_ranges_are_read_from_any_offset(channel, file):
    file.write_bytes(b"abc" + ID + b"d")
    assert paths(partition(channel, longs(offset=3))) == [ID_PATH]
    assert paths(partition(channel, lines(file, b'{"id": 34}'))) == [ID_PATH]


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda path, file: None, "not in the server's --exchange-dir"),
        (lambda path, file: path.symlink_to(file), "it is a link"),
        (lambda path, file: path.hardlink_to(file), "it is a link"),
        (lambda path, file: os.mkfifo(path), "not a regular file"),
        (lambda path, file: path.mkdir(), "not a regular file"),
    ],
    ids=["missing", "symbolic link", "hard link", "pipe", "directory"],
)
def test_only_a_regular_file_with_one_name_is_read(channel, file, make, words):
    make(file.with_name("other"), file)
    assert_refused(partition(channel, longs("other")), words)


def test_a_name_cannot_leave_the_directory(channel, file):
    for name in "", "./rows", f"../{file.parent.name}/rows", str(file), "rows\0":
        assert_refused(partition(channel, longs(name)), "plain name", "INVALID_REQUEST")
    for name in ".", "..":
        assert_refused(partition(channel, longs(name)), "not a regular file")
    assert_refused(partition(channel, longs("n" * 5000)), "too long")


@pytest.mark.parametrize(
    ("offset", "size", "words", "reason"),
    [
        (1, 8, "ends before", "EXCHANGE_FAILED"),
        (0, 8 * raw.MIB, "ends before", "EXCHANGE_FAILED"),
        (2**63 - 1, 8, "ends before", "EXCHANGE_FAILED"),
        (2**64 - 1, 8, "offset", "INVALID_REQUEST"),
        (0, 64 * raw.MIB, "max-message-bytes", "LIMIT_EXCEEDED"),
        (0, 2**64 - 1, "max-message-bytes", "LIMIT_EXCEEDED"),
    ],
)
def test_a_range_must_lie_in_the_file_and_the_limit(channel, file, offset, size, words, reason):
    assert_refused(partition(channel, longs(offset=offset, size=size)), words, reason)


def test_ranges_count_together_towards_the_limit(channel, file):
    batch = longs(size=40 * raw.MIB)
    batch["columns"]["columns"] *= 2
    assert_refused(partition(channel, batch), "max-message-bytes", "LIMIT_EXCEEDED")


def test_a_server_without_the_flag_reads_no_file(server, file):
    with raw.connect(server.address) as plain:
        assert_refused(partition(plain, longs()), "no exchange directory")


def test_a_call_over_tcp_reads_no_file(channel, tcp_address, file):
    with raw.connect(tcp_address) as remote:
        assert raw.answers_rightly(remote)
        assert_refused(partition(remote, longs()), "Unix socket")


@contextlib.contextmanager
def repeating(action):
    done = threading.Event()

    def repeat():
        while not done.wait(0.0005):
            action()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@pytest.mark.parametrize("rows", [50_000, 1_000_000], ids=["one thread", "two threads"])
@pytest.mark.parametrize("change", ["rewritten", "shrunk", "removed"])
def test_a_file_that_changes_gives_an_error_or_the_answer_for_what_was_read(
    channel, file, change, rows
):
    # These differ in one byte, so a torn read is still one of them.
    zeros, ones = (np.full(rows, value, np.int64).tobytes() for value in (0, 1))
    file.write_bytes(zeros)

    def meddle():
        with file.open("r+b") as opened:
            opened.write(ones)
            if change == "shrunk":
                opened.truncate(4 * rows)
        if change == "removed":
            file.unlink()
        with open(os.open(file, os.O_WRONLY | os.O_CREAT), "wb") as opened:
            opened.write(zeros)

    with repeating(meddle):
        for _ in range(20):
            reply = partition(channel, longs(size=8 * rows), by="id", options={"packed": True})
            if change != "rewritten" and isinstance(reply, grpc.RpcError):
                assert_refused(reply, "the exchange file cannot be read")
                continue
            groups = raw.result_of(reply).packed_groups
            assert set(np.frombuffer(groups.partitions[0].arrow.buffers[1].data, "<i8")) <= {0, 1}
            assert np.array_equal(np.sort(np.frombuffer(groups.rows, "<u4")), np.arange(rows))


def test_offsets_that_change_cannot_point_outside_the_text(channel, file):
    rows = 100_000
    sound = np.arange(rows + 1, dtype=np.int32).tobytes()
    wild = np.full(rows + 1, 2**31 - 1, np.int32).tobytes()
    file.write_bytes(sound + b"a" * rows)
    ranges = [{"size": len(sound)}, {"offset": len(sound), "size": rows}]
    arrow = {"format": "u", "length": rows, "buffers": [{}, *({"in_file": r} for r in ranges)]}
    batch = {"exchange_file": file.name, "columns": {"columns": [{"name": "s", "arrow": arrow}]}}

    with file.open("r+b") as opened:

        def meddle():
            for offsets in wild, sound:
                os.pwrite(opened.fileno(), offsets, 0)

        with repeating(meddle):
            replies = [partition(channel, batch, columns="s string", by="s") for _ in range(50)]
    for reply in replies:
        if isinstance(reply, grpc.RpcError):
            assert reason_of(reply) == "MALFORMED_BATCH"
        else:
            assert paths(reply) == ["s=a"]


def test_a_stream_answers_until_a_file_is_missing(channel, file):
    later = [api.PartitionStreamRequest(batch=longs(name)) for name in ("rows", "other")]
    messages = [raw.request(batch=longs()), *(request.SerializeToString() for request in later)]
    stream = raw.open_stream(channel, *messages)
    assert paths(next(stream)) == paths(next(stream)) == [ID_PATH]
    with pytest.raises(grpc.RpcError):
        next(stream)
    assert_refused(stream, "not in the server's --exchange-dir")


def test_an_assigner_outlives_a_missing_file(channel, file):
    batch = lines(file, b'{"id": 1, "pt": 7}')
    steps = [
        {"open": {"spec": {"paimon_schema": {"json": BY_HASH}}}},
        {"load": {"complete_table": True}},
        {"assign": batch | {"exchange_file": "other"}},
        {"assign": batch, "after_refusal": True},
    ]
    messages = [api.AssignBucketsRequest(**step).SerializeToString() for step in steps]
    stream = raw.open_stream(channel, *messages, method=ASSIGN)
    *_, refused, answered = [api.AssignBucketsResponse.FromString(next(stream)) for _ in steps]
    stream.cancel()
    assert reason_in(refused.refusal) == "EXCHANGE_FAILED"
    assert [(group.path, group.rows) for group in answered.result.groups] == [
        ("pt=7/bucket-0", [0])
    ]
