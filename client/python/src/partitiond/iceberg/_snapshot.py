"""Builds a snapshot from files whose tuples are already known.

PyIceberg has no public way to do this: its overwrite finds files through its own transforms, and
its retries file tuples under whatever spec is current by then. So this module alone extends its
snapshot producer.
"""

import struct
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field

from pyiceberg.exceptions import ValidationException
from pyiceberg.manifest import (
    DataFile,
    ManifestEntry,
    ManifestEntryStatus,
    ManifestFile,
    ManifestWriter,
)
from pyiceberg.partitioning import PartitionSpec
from pyiceberg.schema import Schema
from pyiceberg.table import TableProperties, Transaction
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.table.snapshots import (
    Operation,
    SnapshotSummaryCollector,
    Summary,
    update_snapshot_summaries,
)
from pyiceberg.table.update import AssertCurrentSchemaId, AssertDefaultSpecId
from pyiceberg.table.update.snapshot import _MergeAppendFiles
from pyiceberg.typedef import EMPTY_DICT
from pyiceberg.types import DoubleType, FloatType, StructType, UUIDType

from partitiond.iceberg._target import Target, tuple_key

# PyIceberg's records can be changed only by position.
_LOWER_BOUND, _UPPER_BOUND = 2, 3
_PARTITIONS = 13

# For each manifest that loses files, the entries that stay and those that go.
Removals = Mapping[ManifestFile, tuple[list[ManifestEntry], list[ManifestEntry]]]


@dataclass(frozen=True)
class Change:
    """What a commit does.

    Attributes:
        paths: The partition path for each `tuple_key` among the added files.
        plan: Says what to remove from a version of the table, before each attempt. It raises
            ValidationException if the change conflicts with that version.
    """

    operation: Operation
    added: Sequence[DataFile]
    paths: Mapping[Hashable, str]
    plan: Callable[[TableMetadata], Removals] = lambda _: {}
    properties: Mapping[str, str] = field(default_factory=dict)


class Producer(_MergeAppendFiles):
    def __init__(self, transaction: Transaction, target: Target, change: Change) -> None:
        super().__init__(
            change.operation, transaction, target.io, snapshot_properties=dict(change.properties)
        )
        self._target = target
        self._change = change
        self._added_data_files = list(change.added)
        self._removals: Removals = {}

    def stage(self) -> None:
        """Writes the manifests, and has the catalog insist on the spec and schema of the tuples."""
        self._validate_concurrency()
        requirements = (
            AssertDefaultSpecId.model_validate({"default-spec-id": self._target.spec.spec_id}),
            AssertCurrentSchemaId.model_validate({"current-schema-id": self.schema().schema_id}),
        )
        self._transaction._stage((), requirements)
        self.commit()

    def delete_manifests(self) -> None:
        self._clean_all_uncommitted()

    def _validate_concurrency(self) -> None:
        then, now = self._target.metadata, self._transaction.table_metadata
        for what, old, new in (
            ("partition spec", then.default_spec_id, now.default_spec_id),
            ("schema", then.current_schema_id, now.current_schema_id),
        ):
            if old != new:
                raise ValidationException(
                    f"the table's {what} changed from {old} to {new} during the write"
                )
        self._removals = self._change.plan(now)

    def _deleted_entries(self) -> list[ManifestEntry]:
        return [
            ManifestEntry.from_args(
                status=ManifestEntryStatus.DELETED,
                snapshot_id=self.snapshot_id,
                sequence_number=entry.sequence_number,
                file_sequence_number=entry.file_sequence_number,
                data_file=entry.data_file,
            )
            for _, removed in self._removals.values()
            for entry in removed
        ]

    def _existing_manifests(self) -> list[ManifestFile]:
        manifests = [m for m in super()._existing_manifests() if m not in self._removals]
        for manifest, (kept, _) in self._removals.items():
            if kept:
                with self.new_manifest_writer(self.spec(manifest.partition_spec_id)) as writer:
                    for entry in kept:
                        writer.existing(entry)
                manifests.append(writer.to_manifest_file())
        return manifests

    def new_manifest_writer(self, spec: PartitionSpec) -> ManifestWriter:
        return super().new_manifest_writer(_NullableSpec.model_construct(**dict(spec)))

    def _process_manifests(self, manifests: list[ManifestFile]) -> list[ManifestFile]:
        manifests = super()._process_manifests(manifests)
        for manifest in manifests:
            if manifest.manifest_path in self._written_manifests:
                tuple_type = self.spec(manifest.partition_spec_id).partition_type(self.schema())
                _widen_summaries(manifest, tuple_type)
        return manifests

    def _summary(self, snapshot_properties: dict[str, str] = EMPTY_DICT) -> Summary:
        # PyIceberg's own spells each path again, and fails on years past 9999.
        metadata = self._transaction.table_metadata
        limit = metadata.properties.get(TableProperties.WRITE_PARTITION_SUMMARY_LIMIT, 0)
        collector = SnapshotSummaryCollector(int(limit))
        for file in self._added_data_files:
            collector.metrics.add_file(file)
            if path := self._change.paths[tuple_key(file.partition)]:
                collector.partition_metrics[path].add_file(file)
        for entry in self._deleted_entries():
            file = entry.data_file
            collector.metrics.remove_file(file)
            if file.spec_id == metadata.default_spec_id and (
                path := self._change.paths.get(tuple_key(file.partition), "")
            ):
                collector.partition_metrics[path].remove_file(file)
        parent = metadata.current_snapshot()
        summary = Summary(operation=self._operation, **collector.build(), **snapshot_properties)
        return update_snapshot_summaries(summary, parent.summary if parent else None)


class _NullableSpec(PartitionSpec):
    """A required column still gives null under `void`, or within a null struct."""

    def partition_type(self, schema: Schema) -> StructType:
        fields = super().partition_type(schema).fields
        return StructType(*(each.model_copy(update={"required": False}) for each in fields))


def _widen_summaries(manifest: ManifestFile, tuple_type: StructType) -> None:
    """Mends the bounds that Python orders differently from Iceberg Java."""
    for summary, each in zip(manifest.partitions or [], tuple_type.fields, strict=False):
        if summary.lower_bound is None or summary.upper_bound is None:
            continue
        if isinstance(each.field_type, FloatType | DoubleType):
            code = "<f" if isinstance(each.field_type, FloatType) else "<d"
            zero, negative_zero = struct.pack(code, 0.0), struct.pack(code, -0.0)
            if summary.lower_bound == zero:
                summary[_LOWER_BOUND] = negative_zero
            if summary.upper_bound == negative_zero:
                summary[_UPPER_BOUND] = zero
        elif isinstance(each.field_type, UUIDType) and summary.lower_bound != summary.upper_bound:
            # No bounds suit both orders, and a summary without bounds would mean "all null".
            manifest[_PARTITIONS] = None
