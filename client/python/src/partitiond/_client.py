"""The calls that a writer makes."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any

from partitiond._batches import BatchSize, rows_of
from partitiond._connection import Connection
from partitiond._description import Description, describe_request, read_description
from partitiond._errors import PartitiondError
from partitiond._job import BadRowPolicy, Job, make_options
from partitiond._result import Partitioning
from partitiond._spec import IcebergSpec
from partitiond._tls import Tls

# A grpc.health.v1.HealthCheckResponse whose status is SERVING.
_SERVING = b"\x08\x01"


class Client:
    """A connection to partitiond, opened on first use. Threads can share one.

    Args:
        address: `host:port`, `unix:PATH`, or `dns:///name:port` to take turns among all of a
            name's addresses.
        timeout: Seconds to wait for the reply to each message, retries included, or None for no
            limit.
        retry_for: Seconds to keep trying a message while the server is away or busy; 0 for never.
        tls: How to secure the connection, or None for plaintext.
        max_batch_rows: The most rows to send in one message.
        max_batch_bytes: The most bytes of values to send in one message.
    """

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
        if not retry_for >= 0:
            raise ValueError("retry_for must be 0 or more seconds")
        self._retry_for = retry_for
        self._batch_size = BatchSize(max_batch_rows, max_batch_bytes)
        self._connection = Connection(address, tls, timeout)
        self._cached_description = functools.lru_cache(maxsize=64)(self.describe)

    def health(self) -> bool:
        """Whether the server is serving. Raises UnavailableError, at once, if it is away."""
        return self._connection.call("/grpc.health.v1.Health/Check", b"", retry_for=0) == _SERVING

    def describe(self, spec: IcebergSpec) -> Description:
        """Checks a spec and says what it means."""
        _check_type(spec)
        return read_description(self._call("Describe", describe_request(spec)))

    def partition(
        self,
        spec: IcebergSpec,
        data: Any,
        *,
        zone: str | None = None,
        may_be_absent: Iterable[str] = (),
        bad_rows: BadRowPolicy = "fail",
        group_ids: bool = False,
        row_tuples: bool = False,
    ) -> Partitioning:
        """Groups rows by partition. Returns the answer for all of them, or raises.

        Args:
            spec: The table's definition.
            data: A pyarrow table, batch or reader, a pandas or Polars DataFrame, a DuckDB relation,
                any other producer of Arrow PyCapsules, or JSON Lines as bytes.
            zone: An IANA zone or an offset. With it, wall-clock timestamps may go to a column with
                a zone, and instants to a column without one.
            may_be_absent: Dotted names of columns that the data may lack. Such a column takes its
                write default, or else null.
            bad_rows: "fail" raises BadRowError for the first row that cannot be placed. "report"
                lists such rows in the result and places the rest.
            group_ids: Also return each row's group.
            row_tuples: Also return each row's tuple.
        """
        _check_type(spec)
        options = make_options(zone, may_be_absent, bad_rows, group_ids, row_tuples)
        needed = [column.path for column in self._cached_description(spec).input_columns]
        steps = Job(spec, options, rows_of(data, needed), self._batch_size).run()
        try:
            request = next(steps)
            while True:
                try:
                    reply = self._call("Partition", request)
                except PartitiondError as error:
                    request = steps.throw(error)
                else:
                    request = steps.send(reply)
        except StopIteration as finished:
            result: Partitioning = finished.value
            return result

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, name: str, request: bytes) -> bytes:
        method = f"/partitiond.v1.PartitionService/{name}"
        return self._connection.call(method, request, self._retry_for)


def _check_type(spec: object) -> None:
    if not isinstance(spec, IcebergSpec):
        raise TypeError(f"spec must be an IcebergSpec, not {type(spec).__name__}")
