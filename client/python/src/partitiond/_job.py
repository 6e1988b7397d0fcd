"""One call of `partition`, as a series of requests."""

from partitiond import _merge
from partitiond._absences import Absences
from partitiond._answer import Answer
from partitiond._batches import Rows
from partitiond._context import Context
from partitiond._result import Partitioning
from partitiond._sending import Sender
from partitiond._steps import Request, Steps, service_request
from partitiond._wire import Message
from partitiond.v1.partition_service_pb2 import (
    PartitionOptions,
    PartitionRequest,
    PartitionResponse,
)
from partitiond.v1.result_pb2 import PartitionResult


class Job:
    """Gives the answer that one batch of all the rows would get, however they are split."""

    def __init__(
        self,
        spec: bytes,
        ordered: bool,
        options: PartitionOptions,
        rows: Rows,
        context: Context,
        sender: Sender,
    ) -> None:
        self._spec = spec
        self._ordered = ordered
        self._options = options
        self._whole = rows
        self._sender = sender
        self._context = context
        self._absences = Absences(rows, options.read)

    def run(self) -> Steps[Partitioning]:
        answers = yield from self._place(self._whole, first_row=0)
        self._absences.check([answer.reply for answer in answers])
        if len(answers) > 1:
            answers = yield from self._with_whole_changed_columns(answers)
        return _merge.merge(answers, self._options, self._ordered, self._context.now_nanos)

    def _place(self, rows: Rows, first_row: int) -> Steps[list[Answer]]:
        answers = yield from self._sender.in_batches(
            rows, self._ask, first_row, self._context, may_overlap=True
        )
        # A batch of blank lines says nothing about which columns are absent or changed.
        return [answer for answer in answers if answer.reply.row_count] or answers[:1]

    def _ask(self, rows: Rows, batch: Message, first_row: int) -> Steps[Answer]:
        response = yield from self._absences.ask(
            rows, lambda: self._request(rows, batch, first_row)
        )
        reply = PartitionResponse.FromString(response).result
        return Answer.checked(rows, first_row, reply)

    def _request(self, rows: Rows, batch: Message, first_row: int) -> Request:
        options = self._options
        if rows is not self._whole:
            options = PartitionOptions.FromString(options.SerializeToString())
            # Only the parts of a table have to be merged, which takes their keys.
            options.sort_keys |= self._ordered
            if options.HasField("locations"):
                options.locations.first_number += first_row
        request = Message().add_bytes(PartitionRequest.SPEC_FIELD_NUMBER, self._spec)
        request.add_bytes(PartitionRequest.OPTIONS_FIELD_NUMBER, options.SerializeToString())
        request.add_message(PartitionRequest.BATCH_FIELD_NUMBER, batch)
        return service_request("Partition", request)

    def _with_whole_changed_columns(self, answers: list[Answer]) -> Steps[list[Answer]]:
        """Asks again for each batch that did not return a column which another batch changed."""
        changed = {path for answer in answers for path in _returned_paths(answer.reply)}
        self._options.return_converted_columns = True
        complete = []
        for answer in answers:
            if changed <= _returned_paths(answer.reply):
                complete.append(answer)
                continue
            for second in (yield from self._place(answer.rows, answer.first_row)):
                wanted = [c for c in second.reply.returned_columns if tuple(c.path) in changed]
                second.reply.ClearField("returned_columns")
                second.reply.returned_columns.extend(wanted)
                complete.append(second)
        return complete


def _returned_paths(reply: PartitionResult) -> set[tuple[str, ...]]:
    return {tuple(column.path) for column in reply.returned_columns}
