"""The blocking client and the asyncio one. Each runs the same calls over its own connection."""

from __future__ import annotations

import asyncio
import functools
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any, ClassVar, Concatenate, Generic, ParamSpec, TypeVar

from partitiond._batches import BatchSize
from partitiond._calls import Calls
from partitiond._connection import AsyncConnection, Connection
from partitiond._errors import PartitiondError
from partitiond._retries import Patience
from partitiond._steps import Request, Steps
from partitiond._tls import Tls

P = ParamSpec("P")
T = TypeVar("T")
C = TypeVar("C", Connection, AsyncConnection)


@dataclass(frozen=True)
class _Done(Generic[T]):
    value: T


def _advance(steps: Steps[T], outcome: bytes | PartitiondError | None) -> Request | _Done[T]:
    """Hands over the outcome of the last request, if any, and works until the next one."""
    try:
        if outcome is None:
            return next(steps)
        return steps.throw(outcome) if isinstance(outcome, PartitiondError) else steps.send(outcome)
    except StopIteration as finished:
        return _Done(finished.value)


def _blocking(
    call: Callable[Concatenate[Calls, P], Steps[T]],
) -> Callable[Concatenate[Client, P], T]:
    @functools.wraps(call)
    def method(self: Client, /, *args: P.args, **kwargs: P.kwargs) -> T:
        steps = call(self._calls, *args, **kwargs)
        outcome = None
        while isinstance(step := _advance(steps, outcome), Request):
            outcome = self._connection.send(step)
        return step.value

    return method


def _awaitable(
    call: Callable[Concatenate[Calls, P], Steps[T]],
) -> Callable[Concatenate[AsyncClient, P], Coroutine[Any, Any, T]]:
    @functools.wraps(call)
    async def method(self: AsyncClient, /, *args: P.args, **kwargs: P.kwargs) -> T:
        steps = call(self._calls, *args, **kwargs)
        outcome = None
        # Reading, encoding and merging take time that grows with the data, so a thread does them.
        while isinstance(step := await asyncio.to_thread(_advance, steps, outcome), Request):
            outcome = await self._connection.send(step)
        return step.value

    return method


class _BaseClient(Generic[C]):
    _connection_type: ClassVar[Any]

    def __init__(
        self,
        address: str = "127.0.0.1:50051",
        *,
        timeout: float | None = 60.0,
        retry_for: float = 15.0,
        tls: Tls | None = None,
        max_batch_rows: int = 1 << 18,
        max_batch_bytes: int = 8 << 20,
    ) -> None:
        """Checks the settings. Nothing is sent until the first call.

        Args:
            address: `host:port`, `unix:PATH`, or `dns:///name:port` to take turns among all of a
                name's addresses.
            timeout: Seconds to wait for the reply to each message, retries included, or None for
                no limit.
            retry_for: Seconds to keep trying a message while the server is away or busy; 0 for
                never.
            tls: How to secure the connection, or None for plaintext.
            max_batch_rows: The most rows to send in one message.
            max_batch_bytes: The most bytes of values to send in one message.
        """
        self._calls = Calls(BatchSize(max_batch_rows, max_batch_bytes))
        self._connection: C = self._connection_type(address, tls, Patience(timeout, retry_for))


class Client(_BaseClient[Connection]):
    """A connection to partitiond, opened on first use. Threads can share one."""

    _connection_type = Connection

    health = _blocking(Calls.health)
    describe = _blocking(Calls.describe)
    partition = _blocking(Calls.partition)
    project = _blocking(Calls.project)

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(_BaseClient[AsyncConnection]):
    """`Client` for asyncio. It belongs to the loop that first uses it, whose tasks can share it."""

    _connection_type = AsyncConnection

    health = _awaitable(Calls.health)
    describe = _awaitable(Calls.describe)
    partition = _awaitable(Calls.partition)
    project = _awaitable(Calls.project)

    async def close(self) -> None:
        await self._connection.close()

    async def __aenter__(self) -> AsyncClient:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
