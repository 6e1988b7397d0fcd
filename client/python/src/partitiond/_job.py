"""One call of `partition`, as a series of requests. It does no I/O, so any transport can run it."""

from collections.abc import Generator, Iterable
from typing import Literal, NamedTuple

from partitiond import _merge
from partitiond._batches import ANY_SIZE, BatchSize, JsonRows, Rows
from partitiond._encode import OverBudgetError
from partitiond._errors import (
    LimitExceededError,
    MissingColumnError,
    PartitiondError,
    renumber,
)
from partitiond._result import Partitioning
from partitiond._spec import IcebergSpec
from partitiond._wire import Message
from partitiond.v1 import partition_service_pb2 as api
from partitiond.v1.result_pb2 import PartitionResult

BadRowPolicy = Literal["fail", "report"]

_POLICIES = {"fail": api.BAD_ROW_POLICY_FAIL, "report": api.BAD_ROW_POLICY_REPORT}


def make_options(
    zone: str | None,
    may_be_absent: Iterable[str],
    bad_rows: BadRowPolicy,
    group_ids: bool,
    row_tuples: bool,
) -> api.PartitionOptions:
    if bad_rows not in _POLICIES:
        raise ValueError(f"bad_rows must be 'fail' or 'report', not {bad_rows!r}")
    absent = [may_be_absent] if isinstance(may_be_absent, str) else may_be_absent
    read = api.ReadOptions(zone=zone, may_be_absent=absent, bad_rows=_POLICIES[bad_rows])
    return api.PartitionOptions(read=read, packed=True, group_ids=group_ids, row_tuples=row_tuples)


class _Answer(NamedTuple):
    rows: Rows
    reply: PartitionResult


class Job:
    """Gives the answer that one batch of all the rows would get, however they are split."""

    def __init__(
        self, spec: IcebergSpec, options: api.PartitionOptions, rows: Rows, size: BatchSize
    ) -> None:
        self._spec = spec
        self._options = options
        self._whole = rows
        self._size = size
        self._missing_so_far: dict[str, MissingColumnError] = {}

    def run(self) -> Generator[bytes, bytes, Partitioning]:
        """Yields each `PartitionRequest`. Send in its reply, or throw in its PartitiondError."""
        answers = yield from self._place(self._whole)
        for name in _merge.absent_columns([answer.reply for answer in answers]):
            if name in self._missing_so_far:
                raise self._missing_so_far[name]
        replies = yield from self._with_whole_changed_columns(answers)
        return _merge.merge(replies, self._options)

    def _place(self, rows: Rows) -> Generator[bytes, bytes, list[_Answer]]:
        """Has the rows answered in order, in as many batches as it takes."""
        pending = [rows]
        answers: list[_Answer] = []
        while pending:
            batch = pending.pop()
            try:
                reply = api.PartitionResponse.FromString((yield self._request(batch))).result
                _merge.check_whole(reply, batch.count)
                answers.append(_Answer(batch, reply))
            except OverBudgetError:
                pending += reversed(batch.halves())
            except PartitiondError as error:
                instead = self._second_try(batch, error)
                if not instead:
                    renumber(error, sum(answer.reply.row_count for answer in answers))
                    raise
                pending += reversed(instead)
        # A batch of blank lines says nothing about which columns are absent or changed.
        return [answer for answer in answers if answer.reply.row_count] or answers[:1]

    def _request(self, rows: Rows) -> bytes:
        try:
            batch = rows.encode(self._size)
        except OverBudgetError:
            if rows.halves():
                raise
            batch = _encode_single_row(rows)
        request = Message().add_bytes(api.PartitionRequest.SPEC_FIELD_NUMBER, bytes(self._spec))
        options = self._options.SerializeToString()
        request.add_bytes(api.PartitionRequest.OPTIONS_FIELD_NUMBER, options)
        return request.add_message(api.PartitionRequest.BATCH_FIELD_NUMBER, batch).join()

    def _second_try(self, rows: Rows, error: PartitiondError) -> list[Rows]:
        """What to send in place of a refused batch. Nothing, if the refusal stands."""
        if isinstance(error, LimitExceededError):
            return rows.halves()
        if isinstance(error, MissingColumnError) and isinstance(rows, JsonRows):
            # A key is missing only if every row lacks it, and that is known only at the end.
            absent = self._options.read.may_be_absent
            if rows is not self._whole and error.field and error.field not in absent:
                self._missing_so_far[error.field] = error
                absent.append(error.field)
                return [rows]
        return []

    def _with_whole_changed_columns(
        self, answers: list[_Answer]
    ) -> Generator[bytes, bytes, list[PartitionResult]]:
        """Asks again for each batch that did not return a column which another batch changed."""
        changed = {path for answer in answers for path in _returned_paths(answer.reply)}
        self._options.return_converted_columns = True
        replies = []
        for rows, reply in answers:
            if changed <= _returned_paths(reply):
                replies.append(reply)
                continue
            for _, second in (yield from self._place(rows)):
                wanted = [c for c in second.returned_columns if tuple(c.path) in changed]
                second.ClearField("returned_columns")
                second.returned_columns.extend(wanted)
                replies.append(second)
        return replies


def _returned_paths(reply: PartitionResult) -> set[tuple[str, ...]]:
    return {tuple(column.path) for column in reply.returned_columns}


def _encode_single_row(rows: Rows) -> Message:
    try:
        return rows.encode(ANY_SIZE)
    except OverBudgetError:
        raise LimitExceededError("row 0: it is over gRPC's limit of 2 GiB", row=0) from None
