"""Lets a part of JSON rows lack a key, which is missing only if every part lacks it."""

from collections.abc import Callable

from partitiond import _merge
from partitiond._batches import JsonRows, Rows
from partitiond._errors import MissingColumnError
from partitiond._steps import Request, Steps
from partitiond.v1.partition_service_pb2 import ReadOptions


class Absences:
    def __init__(self, whole: Rows, options: ReadOptions) -> None:
        self._whole = whole
        self._allowed = options.may_be_absent
        self._missing_so_far: dict[str, MissingColumnError] = {}

    def ask(self, rows: Rows, request: Callable[[], Request]) -> Steps[bytes]:
        """`request` must use the options as they are when it is called."""
        is_json_part = isinstance(rows, JsonRows) and rows is not self._whole
        while True:
            # Another part may be let off a key while this one's request is on its way.
            allowed = len(self._allowed)
            try:
                return (yield request())
            except MissingColumnError as error:
                if not is_json_part or not error.field or error.field in self._allowed[:allowed]:
                    raise
                if error.field not in self._allowed:
                    self._missing_so_far[error.field] = error
                    self._allowed.append(error.field)

    def check(self, replies: _merge.RowReplies) -> None:
        for name in _merge.absent_columns(replies):
            if name in self._missing_so_far:
                raise self._missing_so_far[name]
