"""Joins the replies for consecutive batches into one result."""

import dataclasses
import itertools
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from partitiond._answer import Answer
from partitiond._decode import to_array
from partitiond._result import NO_GROUP, FieldSummary, Indexes, PackedGroups, Partitioning, RowFault
from partitiond._sorted_runs import merge_runs
from partitiond.v1 import result_pb2
from partitiond.v1.batch_pb2 import ArrowData, Column
from partitiond.v1.partition_service_pb2 import PartitionOptions

_MAX_FAULTS = 1000

Replies = Sequence[result_pb2.PartitionResult]
RowReplies = Sequence[result_pb2.PartitionResult | result_pb2.Evaluation]


def merge(
    answers: Sequence[Answer], options: PartitionOptions, ordered: bool, now_nanos: int | None
) -> Partitioning:
    """`answers` are in row order. If there are several and their groups are `ordered`, they have
    sort keys.
    """
    replies = [answer.reply for answer in answers]
    *starts, row_count = itertools.accumulate((r.row_count for r in replies), initial=0)
    *write_starts, write_count = itertools.accumulate((a.write_count for a in answers), initial=0)
    index_type = np.dtype(np.uint32 if max(row_count, write_count) <= 2**32 else np.uint64)
    first_rows = np.array(starts, index_type)
    packed = [reply.packed_groups for reply in replies]
    groups, merged_ids = _merge_groups(
        packed, np.array(write_starts, index_type), options.HasField("locations")
    )
    must_merge_runs = ordered and len(replies) > 1 and len(groups.rows) > 0
    sort_keys = None
    if must_merge_runs or options.sort_keys:
        sort_keys = _chunked(reply.sort_keys.arrow for reply in replies)
    if must_merge_runs:
        rows = merge_runs(groups.rows, groups.row_offsets, sort_keys)
        groups = dataclasses.replace(groups, rows=rows)
    return Partitioning(
        spec_id=replies[0].spec_id,
        row_count=row_count,
        group_ids=_group_ids(packed, merged_ids) if options.group_ids else None,
        row_tuples=pa.table(_named(r.row_tuples for r in replies)) if options.row_tuples else None,
        bad_rows=bad_rows(replies, first_rows),
        faults=faults(replies, starts),
        changed_columns=_changed_columns(answers),
        absent_columns=absent_columns(replies),
        sort_order_id=replies[0].sort_order_id if replies[0].HasField("sort_order_id") else None,
        sort_keys=sort_keys if options.sort_keys else None,
        summaries=_summaries(replies) if options.summaries else None,
        writers=_chunked(r.writers.arrow for r in replies) if options.writer_count else None,
        source_rows=_source_rows(answers, first_rows),
        kinds=_kinds(answers),
        now_nanos=now_nanos,
        _packed=groups,
    )


def bad_rows(replies: RowReplies, first_rows: Indexes) -> Indexes:
    pairs = zip(replies, first_rows, strict=True)
    return np.concatenate([np.array(r.bad_rows.rows, first.dtype) + first for r, first in pairs])


def faults(replies: RowReplies, starts: Sequence[int]) -> tuple[RowFault, ...]:
    every = (
        RowFault(start + fault.row, fault.column, fault.cause)
        for reply, start in zip(replies, starts, strict=True)
        for fault in reply.bad_rows.faults
    )
    return tuple(itertools.islice(every, _MAX_FAULTS))


def absent_columns(replies: RowReplies) -> tuple[str, ...]:
    """The columns that no batch had."""
    unseen = [{*reply.absent_columns, *reply.undecided_columns} for reply in replies]
    absent = {name for reply in replies for name in reply.absent_columns}
    return tuple(sorted(absent.intersection(*unseen)))


def _chunked(arrays: Iterable[ArrowData]) -> pa.ChunkedArray:
    return pa.chunked_array([to_array(array) for array in arrays])


def _named(batches: Iterable[Iterable[Column]]) -> dict[str, pa.ChunkedArray]:
    return {
        chunks[0].name: _chunked(chunk.arrow for chunk in chunks)
        for chunks in zip(*batches, strict=True)
    }


def _changed_columns(answers: Sequence[Answer]) -> dict[tuple[str, ...], pa.ChunkedArray]:
    batches = [
        {tuple(c.path): to_array(c.column.arrow) for c in answer.reply.returned_columns}
        for answer in answers
    ]
    types = {path: values.type for batch in batches for path, values in batch.items()}
    return {
        path: pa.chunked_array(
            [
                batch[path] if path in batch else answer.unchanged_column(path, kind)
                for answer, batch in zip(answers, batches, strict=True)
            ]
        )
        for path, kind in types.items()
    }


def _source_rows(answers: Sequence[Answer], first_rows: Indexes) -> Indexes | None:
    if not any(answer.reply.HasField("source_rows") for answer in answers):
        return None
    pairs = zip(answers, first_rows, strict=True)
    return np.concatenate([a.source_rows().astype(first_rows.dtype) + first for a, first in pairs])


def _kinds(answers: Sequence[Answer]) -> pa.ChunkedArray | None:
    if not any(answer.reply.HasField("kinds") for answer in answers):
        return None
    return pa.chunked_array([answer.kinds() for answer in answers])


def _summaries(replies: Replies) -> tuple[FieldSummary, ...]:
    return tuple(map(_summary, zip(*(reply.summaries for reply in replies), strict=True)))


def _summary(parts: Sequence[result_pb2.FieldSummary]) -> FieldSummary:
    bounded = [part for part in parts if part.HasField("lower_bound")]
    return FieldSummary(
        contains_null=any(part.contains_null for part in parts),
        contains_nan=any(part.contains_nan for part in parts),
        lower_bound=min(bounded, key=lambda part: part.lower_key).lower_bound if bounded else None,
        upper_bound=max(bounded, key=lambda part: part.upper_key).upper_bound if bounded else None,
    )


def _uint32s(data: bytes) -> Indexes:
    return np.frombuffer(data, np.uint32)


def _merge_groups(
    batches: Sequence[result_pb2.PackedGroups], first_rows: Indexes, located: bool
) -> tuple[PackedGroups, Indexes]:
    """The distinct groups, and the position among them of every batch's groups in turn."""
    partitions = _named(batch.partitions for batch in batches)
    manifest_bytes = [_chunked(c) for c in zip(*(b.manifest_bytes for b in batches), strict=True)]
    paths = _chunked(batch.paths for batch in batches)
    keys = _chunked(batch.keys for batch in batches)
    locations = _chunked(batch.locations for batch in batches) if located else None
    buckets = _chunked(b.buckets for b in batches) if batches[0].HasField("buckets") else None
    if len(batches) == 1 or len(keys) == 0:
        offsets, rows = _uint32s(batches[0].row_offsets), _uint32s(batches[0].rows)
        groups = PackedGroups(
            partitions, manifest_bytes, paths, keys, locations, buckets, offsets, rows
        )
        return groups, np.arange(len(keys))

    # Arrow numbers distinct values as it meets them, so a group is new when it raises the maximum.
    encoded = pc.dictionary_encode(keys.cast(pa.large_binary()))
    merged_ids = np.concatenate([chunk.indices.to_numpy() for chunk in encoded.chunks])
    is_new = pa.array(np.diff(np.maximum.accumulate(merged_ids), prepend=-1) > 0)
    groups = PackedGroups(
        {name: column.filter(is_new) for name, column in partitions.items()},
        [column.filter(is_new) for column in manifest_bytes],
        paths.filter(is_new),
        keys.filter(is_new),
        None if locations is None else locations.filter(is_new),
        None if buckets is None else buckets.filter(is_new),
        *_merge_rows(batches, first_rows, merged_ids),
    )
    return groups, merged_ids


def _by_batch(batches: Sequence[result_pb2.PackedGroups], merged_ids: Indexes) -> list[Indexes]:
    return np.split(merged_ids, np.cumsum([batch.group_count for batch in batches[:-1]], dtype=int))


def _merge_rows(
    batches: Sequence[result_pb2.PackedGroups], first_rows: Indexes, merged_ids: Indexes
) -> tuple[Indexes, Indexes]:
    """A counting sort of each batch's runs of rows by merged group: the offsets and the rows."""
    ids = _by_batch(batches, merged_ids)
    bounds = [_uint32s(batch.row_offsets).astype(np.intp) for batch in batches]
    sizes = np.zeros(merged_ids.max() + 2, np.intp)
    for batch_ids, batch_bounds in zip(ids, bounds, strict=True):
        sizes[batch_ids + 1] += np.diff(batch_bounds)
    offsets = np.cumsum(sizes)

    rows = np.empty(offsets[-1], first_rows.dtype)
    cursors = offsets.copy()
    positions = np.arange(max(batch_bounds[-1] for batch_bounds in bounds))
    for batch, batch_ids, batch_bounds, first in zip(batches, ids, bounds, first_rows, strict=True):
        lengths = np.diff(batch_bounds)
        targets = np.repeat(cursors[batch_ids] - batch_bounds[:-1], lengths)
        targets += positions[: len(targets)]
        rows[targets] = np.add(_uint32s(batch.rows), first, dtype=rows.dtype)
        cursors[batch_ids] += lengths
    rows.flags.writeable = False
    return offsets, rows


def _group_ids(batches: Sequence[result_pb2.PackedGroups], merged_ids: Indexes) -> Indexes:
    merged = []
    for batch, ids in zip(batches, _by_batch(batches, merged_ids), strict=True):
        # A bad row's id is past every group, so it picks the entry added at the end.
        lookup = np.append(ids, NO_GROUP).astype(np.uint32)
        merged.append(lookup[np.minimum(_uint32s(batch.group_ids), len(ids))])
    return np.concatenate(merged)
