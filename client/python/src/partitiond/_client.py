"""The connection to a server. All I/O is here."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any

import grpc

from partitiond._batches import BatchSize, rows_of
from partitiond._description import Description, describe_request, read_description
from partitiond._errors import PartitiondError, from_failed_call
from partitiond._job import BadRowPolicy, Job, make_options
from partitiond._result import Partitioning
from partitiond._spec import IcebergSpec

_CHANNEL_OPTIONS = (
    # A reply can outgrow its request, and the server caps it.
    ("grpc.max_receive_message_length", -1),
    # A whole reply fits one frame and one flow-control window.
    ("grpc.http2.max_frame_size", 2**24 - 1),
    ("grpc.http2.lookahead_bytes", 2**26),
    ("grpc.http2.bdp_probe", 0),
    # Rows go to the address that was given, whatever proxy the environment names.
    ("grpc.enable_http_proxy", 0),
)

# A grpc.health.v1.HealthCheckResponse whose status is SERVING.
_SERVING = b"\x08\x01"


class Client:
    """A connection to partitiond, opened on first use. Threads can share one.

    Args:
        address: `host:port` or `unix:PATH`.
        timeout: Seconds to wait for the reply to each message, or None for no limit.
        max_batch_rows: The most rows to send in one message.
        max_batch_bytes: The most bytes of values to send in one message.
    """

    def __init__(
        self,
        address: str = "127.0.0.1:50051",
        *,
        timeout: float | None = 60.0,
        max_batch_rows: int = 1 << 18,
        max_batch_bytes: int = 8 << 20,
    ) -> None:
        self._timeout = timeout
        self._batch_size = BatchSize(max_batch_rows, max_batch_bytes)
        self._channel = grpc.insecure_channel(address, _CHANNEL_OPTIONS)
        self._health = self._channel.unary_unary("/grpc.health.v1.Health/Check")
        self._describe = self._channel.unary_unary("/partitiond.v1.PartitionService/Describe")
        self._partition = self._channel.unary_unary("/partitiond.v1.PartitionService/Partition")
        self._cached_description = functools.lru_cache(maxsize=64)(self.describe)

    def health(self) -> bool:
        """Whether the server is serving. Raises UnavailableError if it cannot be reached."""
        return self._call(self._health, b"") == _SERVING

    def describe(self, spec: IcebergSpec) -> Description:
        """Checks a spec and says what it means."""
        _check_type(spec)
        return read_description(self._call(self._describe, describe_request(spec)))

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
                    reply = self._call(self._partition, request)
                except PartitiondError as error:
                    request = steps.throw(error)
                else:
                    request = steps.send(reply)
        except StopIteration as finished:
            result: Partitioning = finished.value
            return result

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, method: grpc.UnaryUnaryMultiCallable, request: bytes) -> bytes:
        try:
            return bytes(method(request, timeout=self._timeout))
        except grpc.RpcError as failure:
            raise from_failed_call(failure) from None


def _check_type(spec: object) -> None:
    if not isinstance(spec, IcebergSpec):
        raise TypeError(f"spec must be an IcebergSpec, not {type(spec).__name__}")
