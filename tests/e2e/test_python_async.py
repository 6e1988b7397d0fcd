"""The asyncio client."""

import asyncio
import contextlib
import threading

import grpc
import pyarrow as pa
import pytest
from grouping import groups_of
from harness import PATIENCE_SECONDS, socket_directory
from partitiond import (
    AsyncClient,
    BadRowError,
    DeadlineExceededError,
    IcebergSpec,
    UnavailableError,
)

SPEC = IcebergSpec.from_text("id long not null", "bucket(8, id)", "id desc")
TABLE = pa.table({"id": [n * 37 % 1000 for n in range(3000)]})
FILTER = {"type": "in", "term": "id", "values": [3, 34]}


def run(client, work):
    """Runs `work(client)` in a loop that did not exist when the client was made."""

    async def main():
        async with client:
            return await asyncio.wait_for(work(client), PATIENCE_SECONDS)

    return asyncio.run(main())


@contextlib.asynccontextmanager
async def silent_server():
    """Never answers. Yields its address, and events for a call's arrival and for its end."""
    arrived, ended = asyncio.Event(), asyncio.Event()

    async def hang(request, context):
        arrived.set()
        try:
            await asyncio.Future()
        finally:
            ended.set()

    methods = {"Describe": grpc.unary_unary_rpc_method_handler(hang)}
    handler = grpc.method_handlers_generic_handler("partitiond.v1.PartitionService", methods)
    with socket_directory() as directory:
        server = grpc.aio.server(handlers=[handler])
        server.add_insecure_port(address := f"unix:{directory}/api.sock")
        await server.start()
        try:
            yield address, arrived, ended
        finally:
            await server.stop(None)


def test_concurrent_calls_equal_the_blocking_clients(server, client):
    async def work(shared):
        return await asyncio.gather(
            shared.health(),
            shared.describe(SPEC, sort=True),
            shared.partition(SPEC, TABLE, sort=True, summaries=True),
            shared.project(SPEC, FILTER, expected),
        )

    expected = client.partition(SPEC, TABLE, sort=True, summaries=True)
    serving, description, result, projection = run(
        AsyncClient(server.address, max_batch_rows=256), work
    )
    assert serving is True
    assert description == client.describe(SPEC, sort=True)
    assert (groups_of(result), result.summaries) == (groups_of(expected), expected.summaries)
    assert projection == client.project(SPEC, FILTER, expected)


def test_an_error_counts_its_row_in_the_whole_table(server):
    table = pa.table({"id": [*range(999), None]})
    with pytest.raises(BadRowError) as caught:
        run(AsyncClient(server.address, max_batch_rows=64), lambda c: c.partition(SPEC, table))
    assert caught.value.row == 999


def test_the_loop_runs_while_data_is_read(server):
    loop_ran = threading.Event()

    async def work(client):
        loop = asyncio.get_running_loop()

        def batches():
            loop.call_soon_threadsafe(loop_ran.set)
            assert loop_ran.wait(PATIENCE_SECONDS)
            yield from TABLE.to_batches()

        reader = pa.RecordBatchReader.from_batches(TABLE.schema, batches())
        return await client.partition(SPEC, reader)

    assert run(AsyncClient(server.address), work).row_count == len(TABLE)


def test_cancelling_a_task_cancels_its_call():
    async def main():
        async with silent_server() as (address, arrived, ended), AsyncClient(address) as client:
            task = asyncio.create_task(client.partition(SPEC, TABLE))
            await arrived.wait()
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            await ended.wait()

    asyncio.run(asyncio.wait_for(main(), PATIENCE_SECONDS))


def test_closing_fails_the_calls_under_way_and_later_ones():
    async def main():
        async with silent_server() as (address, arrived, _):
            async with AsyncClient(address) as client:
                task = asyncio.create_task(client.describe(SPEC))
                await arrived.wait()
            with pytest.raises(UnavailableError, match="closed"):
                await task
            with pytest.raises(ValueError, match="closed"):
                await client.health()

    asyncio.run(asyncio.wait_for(main(), PATIENCE_SECONDS))


def test_a_silent_server_times_out():
    async def main():
        async with silent_server() as (address, *_), AsyncClient(address, timeout=0.1) as client:
            await client.describe(SPEC)

    with pytest.raises(DeadlineExceededError):
        asyncio.run(main())


def test_a_call_waits_for_a_server_that_is_away(server):
    async def work(client):
        with pytest.raises(UnavailableError):
            await client.health()
        task = asyncio.create_task(client.partition(SPEC, TABLE))
        await asyncio.sleep(0.1)
        assert not task.done()
        (directory / "api.sock").symlink_to(server.address.removeprefix("unix:"))
        return await task

    with socket_directory() as directory:
        assert run(AsyncClient(f"unix:{directory}/api.sock"), work).row_count == len(TABLE)
