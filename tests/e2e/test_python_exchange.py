"""The Python client's side of the exchange directory."""

import asyncio
import json
import os
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import partitiond.iceberg
import pyarrow as pa
import pytest
from grouping import group_by, groups_of
from harness import PATIENCE_SECONDS, free_port, start_server
from iceberg_tables import create_table, data_files
from partitiond import (
    AsyncClient,
    BadRowError,
    Client,
    DeadlineExceededError,
    ExchangeFailedError,
    IcebergSpec,
    PaimonSpec,
)
from pyiceberg.types import LongType
from relay import start_relay

ROWS = 40_000
TENS = IcebergSpec.from_text("n long", "truncate(10, n)")
NUMBERS = np.random.default_rng(7).integers(0, 500, ROWS)
WORDS = [None if n % 11 == 0 else f"{n} and then some more" for n in NUMBERS.tolist()]
TABLE = pa.table({"n": NUMBERS})
SMALL_MESSAGE = 20_000

# Runs in a process of its own, with a client that has made one call.
WRITER = """
import os, resource, signal, sys
import pyarrow as pa
from partitiond import Client, IcebergSpec

client = Client(sys.argv[1], exchange_dir=sys.argv[2])
spec, table = IcebergSpec.from_text("n long", "n"), pa.table({"n": [1, 2] * 50_000})

def call():
    assert client.partition(spec, table).sizes.tolist() == [50_000, 50_000]
    return sorted(os.listdir(sys.argv[2]))

first = call()
"""


def tens_of(numbers):
    return group_by((n - n % 10,) for n in numbers.tolist())


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("exchange")


@pytest.fixture(scope="module")
def sharing(bin_dir, directory):
    with start_server(bin_dir, "--exchange-dir", str(directory)) as running:
        yield running


@pytest.fixture
def relay(sharing):
    with start_relay(sharing.address) as running:
        yield running


@pytest.fixture
def client(relay, directory):
    with Client(relay.address, exchange_dir=directory) as connected:
        yield connected
    assert list(directory.iterdir()) == []


def largest_message(relay):
    return max(len(message) for _, message in relay.messages)


def run_writer(server, directory, code):
    return subprocess.run(
        [sys.executable, "-c", WRITER + code, server.address, directory],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        timeout=PATIENCE_SECONDS,
    ).returncode


@pytest.mark.parametrize(
    "form",
    [
        lambda words: pa.table({"g": pa.StructArray.from_arrays([words], ["s"])}),
        lambda words: "\n".join(json.dumps({"g": {"s": s}}) for s in words.to_pylist()).encode(),
        *(
            lambda words, change=change: pa.table(
                {"g": pa.StructArray.from_arrays([change(words)], ["s"])}
            )
            for change in (
                lambda words: words.cast(pa.large_string()),
                lambda words: words.cast(pa.string_view()),
                lambda words: words.dictionary_encode(),
                lambda words: pa.concat_arrays([words[:3], words])[3:],
            )
        ),
    ],
    ids=["plain", "json", "large", "views", "dictionary", "slice"],
)
def test_each_form_goes_through_a_file(client, relay, form):
    spec = IcebergSpec.from_text("g struct<s string>", "g.s")
    result = client.partition(spec, form(pa.array(WORDS)))
    assert groups_of(result) == group_by((word,) for word in WORDS)
    assert largest_message(relay) < SMALL_MESSAGE


def test_evaluate_and_project_go_through_a_file(client, relay):
    assert np.array_equal(client.evaluate("$n + 1", TABLE)[0], NUMBERS + 1)
    spec, wanted = IcebergSpec.from_text("n long", "n"), {"type": "eq", "term": "n", "value": 7}
    assert client.project(spec, wanted, TABLE).may_match == np.flatnonzero(NUMBERS == 7).tolist()
    assert largest_message(relay) < SMALL_MESSAGE


def test_an_assigner_goes_through_a_file(client, relay):
    fields = [
        {"id": 0, "name": "n", "type": "BIGINT NOT NULL"},
        {"id": 1, "name": "p", "type": "BIGINT"},
    ]
    schema = {"version": 3, "id": 0, "fields": fields, "options": {}}
    spec = PaimonSpec(schema | {"partitionKeys": ["p"], "primaryKeys": ["n"]})
    rows = pa.table({"n": np.arange(ROWS), "p": np.ones(ROWS, np.int64)})
    with client.assigner(spec) as assigner:
        assigner.load_keys({"p": 1}, 3, rows)
        assigner.complete_table()
        (group,) = assigner.assign(rows)
    assert (group.bucket, group.rows.tolist()) == (3, list(range(ROWS)))
    assert largest_message(relay) < SMALL_MESSAGE


def test_an_iceberg_append_goes_through_a_file(client, relay, tmp_path):
    table = create_table(tmp_path, {"n": LongType()}, ["truncate[10] n"])
    partitiond.iceberg.append(client, table, TABLE)
    counts = {file.partition[0]: file.record_count for file in data_files(table)}
    assert counts == {tens: len(rows) for (tens,), rows in tens_of(NUMBERS)}
    assert largest_message(relay) < SMALL_MESSAGE


def test_a_small_batch_stays_in_the_message(client, directory):
    assert groups_of(client.partition(TENS, TABLE[:100])) == tens_of(NUMBERS[:100])
    assert [file.stat().st_size for file in directory.iterdir()] == [0]


def test_a_file_is_for_the_directorys_group_alone(sharing, tmp_path):
    group = 4321 if os.geteuid() == 0 else max([os.getegid(), *os.getgroups()])
    os.chown(tmp_path, -1, group)
    before = os.umask(0o077)
    try:
        client = Client(sharing.address, exchange_dir=tmp_path)
    finally:
        os.umask(before)
    with client:
        (status,) = [file.stat() for file in tmp_path.iterdir()]
    assert (stat.S_IMODE(status.st_mode), status.st_gid) == (0o640, group)


def test_a_file_is_reused_and_shrinks(sharing, directory):
    with Client(sharing.address, exchange_dir=directory, max_batch_bytes=32 << 20) as client:
        (file,) = directory.iterdir()
        spec = IcebergSpec.from_text("s string", "truncate(1, s)")
        client.partition(spec, pa.table({"s": ["a" * (20 << 20)]}))
        assert file.stat().st_size == 20 << 20
        assert groups_of(client.partition(TENS, TABLE)) == tens_of(NUMBERS)
        assert (list(directory.iterdir()), file.stat().st_size) == ([file], NUMBERS.nbytes)


def test_threads_and_overlapping_messages_have_their_own_files(sharing, directory):
    inputs = [np.roll(NUMBERS, shift) for shift in range(16)]
    with (
        Client(sharing.address, exchange_dir=directory, max_batch_rows=5000) as client,
        ThreadPoolExecutor(8) as threads,
    ):
        results = list(threads.map(lambda n: client.partition(TENS, pa.table({"n": n})), inputs))
        assert len(list(directory.iterdir())) <= 4
    assert list(map(groups_of, results)) == list(map(tens_of, inputs))


def test_asyncio(relay, directory):
    inputs = [np.roll(NUMBERS, shift) for shift in range(4)]

    async def main():
        async with AsyncClient(relay.address, exchange_dir=directory, max_batch_rows=5000) as c:
            return await asyncio.gather(*(c.partition(TENS, pa.table({"n": n})) for n in inputs))

    assert list(map(groups_of, asyncio.run(main()))) == list(map(tens_of, inputs))
    assert largest_message(relay) < SMALL_MESSAGE
    assert list(directory.iterdir()) == []


def test_a_failure_names_the_first_bad_row_and_frees_every_file(sharing, directory):
    numbers = np.where(np.arange(ROWS) % 5000 == 4321, 2**40, 1)
    numbers[:10_000] = 1
    with Client(sharing.address, exchange_dir=directory, max_batch_rows=5000) as client:
        with pytest.raises(BadRowError) as caught:
            client.partition(IcebergSpec.from_text("n int", "n"), pa.table({"n": numbers}))
        assert (caught.value.row, list(directory.iterdir())) == (14_321, [])


@pytest.mark.parametrize("is_async", [False, True])
def test_the_file_of_an_unanswered_call_is_never_reused(sharing, directory, is_async):
    def freeze():
        sharing.process.send_signal(signal.SIGSTOP)
        os.waitpid(sharing.process.pid, os.WUNTRACED)

    async def cancel():
        async with AsyncClient(sharing.address, exchange_dir=directory) as client:
            await client.partition(TENS, TABLE)
            freeze()
            with pytest.raises(asyncio.TimeoutError):
                await asyncio.wait_for(client.partition(TENS, TABLE), 1)
            return list(directory.iterdir())

    def time_out():
        with Client(sharing.address, exchange_dir=directory, timeout=2) as client:
            client.partition(TENS, TABLE)
            freeze()
            with pytest.raises(DeadlineExceededError):
                client.partition(TENS, TABLE)
            return list(directory.iterdir())

    try:
        assert (asyncio.run(cancel()) if is_async else time_out()) == []
    finally:
        sharing.process.send_signal(signal.SIGCONT)


@pytest.mark.parametrize("removals", [1, 2])
def test_a_file_removed_mid_call_is_written_again_once(client, relay, directory, removals):
    class Removing(list):
        def append(self, message):
            if len(self) < removals:
                next(directory.iterdir()).unlink()
            super().append(message)

    client.partition(TENS, TABLE)
    next(directory.iterdir()).unlink()
    relay.messages = Removing()
    if removals == 1:
        assert groups_of(client.partition(TENS, TABLE)) == tens_of(NUMBERS)
    else:
        with pytest.raises(ExchangeFailedError, match="not in the server's --exchange-dir"):
            client.partition(TENS, TABLE)
    assert len(relay.messages) == 2


def test_a_file_that_cannot_grow_leaves_the_batch_in_the_message(sharing, directory):
    code = "resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))\nassert call() == []"
    assert run_writer(sharing, directory, code) == 0


def test_a_forked_child_neither_uses_nor_removes_its_parents_files(sharing, directory):
    code = """
if os.fork() == 0:
    # gRPC's channel need not survive a fork, so the child takes a file without a call.
    file = client._exchange.store([memoryview(b"rows")])
    client._exchange.close()
    os._exit(file.name in first)
assert os.wait()[1] == 0
assert os.listdir(sys.argv[2]) == first
"""
    assert run_writer(sharing, directory, code) == 0


def test_files_are_removed_at_exit(sharing, directory):
    assert (run_writer(sharing, directory, ""), list(directory.iterdir())) == (0, [])


def test_a_new_client_removes_only_a_killed_ones_files(client, sharing, directory):
    other = directory / "partitiond-notes"
    other.touch()
    living = set(directory.iterdir())
    code = "os.kill(os.getpid(), signal.SIGKILL)"
    assert run_writer(sharing, directory, code) == -signal.SIGKILL
    assert len(set(directory.iterdir()) - living) == 1
    Client(sharing.address, exchange_dir=directory).close()
    assert set(directory.iterdir()) == living
    other.unlink()


def test_a_tcp_address_or_a_missing_directory_is_refused_at_once(sharing, directory):
    with pytest.raises(ValueError, match="needs a unix: address"):
        Client(f"127.0.0.1:{free_port()}", exchange_dir=directory)
    with pytest.raises(ExchangeFailedError, match="No such file"):
        Client(sharing.address, exchange_dir=directory / "missing")


def test_a_server_without_the_flag_or_with_another_directory(server, sharing, tmp_path):
    for running, cause in (server, "has no exchange directory"), (sharing, "not in the server's"):
        with (
            Client(running.address, exchange_dir=tmp_path) as client,
            pytest.raises(ExchangeFailedError, match=cause),
        ):
            client.partition(TENS, TABLE)
