"""Work written as a series of requests. It does no I/O, so either client can run it."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from partitiond._batches import ANY_SIZE, BatchSize, Rows
from partitiond._context import Context
from partitiond._encode import OverBudgetError
from partitiond._errors import LimitExceededError, PartitiondError, renumber
from partitiond._wire import Message
from partitiond.v1.batch_pb2 import Batch

T = TypeVar("T")

# These limit an index, which a batch fills just as much in halves.
_INDEX_LIMITS = ("max-index-memory", "max-scratch-bytes", "scratch-dir")


class Request(NamedTuple):
    method: str
    body: bytes
    may_retry: bool = True


# Yields each request. Send in its reply, or throw in its PartitiondError.
Steps = Generator[Request, bytes, T]


@dataclass(frozen=True)
class Done(Generic[T]):
    value: T


def advance(steps: Steps[T], outcome: bytes | PartitiondError | None) -> Request | Done[T]:
    """Hands over the outcome of the last request, if any, and works until the next one."""
    try:
        if outcome is None:
            return next(steps)
        return steps.throw(outcome) if isinstance(outcome, PartitiondError) else steps.send(outcome)
    except StopIteration as finished:
        return Done(finished.value)


def run(steps: Steps[T], send: Callable[[Request], bytes | PartitiondError]) -> T:
    outcome = None
    while isinstance(step := advance(steps, outcome), Request):
        outcome = send(step)
    return step.value


def service_request(name: str, body: Message) -> Request:
    return Request(f"/partitiond.v1.PartitionService/{name}", body.join())


def in_batches(
    rows: Rows,
    size: BatchSize,
    ask: Callable[[Rows, Message, int], Steps[tuple[T, int]]],
    first_row: int = 0,
    context: Context | None = None,
) -> Steps[list[T]]:
    """Has the rows answered in order, in as many batches as it takes.

    `ask` takes a run of rows, its `Batch` message and the number of rows before it. It returns an
    answer and the number of rows that the answer covers.
    """
    pending = [rows]
    answers = []
    while pending:
        batch = pending.pop()
        try:
            answer, count = yield from ask(
                batch, _encode(batch, size, context, first_row), first_row
            )
        except OverBudgetError:
            pending += reversed(batch.halves())
        except PartitiondError as error:
            too_large = isinstance(error, LimitExceededError) and error.limit not in _INDEX_LIMITS
            halves = batch.halves() if too_large else []
            if not halves:
                renumber(error, first_row)
                raise
            pending += reversed(halves)
        else:
            answers.append(answer)
            first_row += count
    return answers


def _encode(rows: Rows, size: BatchSize, context: Context | None, first_row: int) -> Message:
    def within(limit: BatchSize) -> Message:
        batch = rows.encode(limit)
        if context is not None:
            batch.add_message(Batch.CONTEXT_FIELD_NUMBER, context.encode(rows, first_row, limit))
        return batch

    try:
        return within(size)
    except OverBudgetError:
        if rows.halves():
            raise
    try:
        return within(ANY_SIZE)
    except OverBudgetError:
        raise LimitExceededError("row 0: it is over gRPC's limit of 2 GiB", row=0) from None
