"""Finds the files that an overwrite replaces, by comparing tuples."""

from collections.abc import Sequence

from pyiceberg.exceptions import ValidationException
from pyiceberg.manifest import ManifestEntry
from pyiceberg.partitioning import PartitionSpec
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.transforms import VoidTransform
from pyiceberg.typedef import Record

from partitiond.iceberg._errors import WriteRefusedError
from partitiond.iceberg._snapshot import Removals
from partitiond.iceberg._target import Target, live_entries, tuple_key


class Replacement:
    """The files in some partitions of the current spec.

    Delete files are left alone: they never apply to files that are committed after them.
    """

    def __init__(self, target: Target, tuples: Sequence[Record]) -> None:
        self._target = target
        self._tuples = tuples
        self._planned = self._find(target.metadata)

    def plan(self, metadata: TableMetadata) -> Removals:
        """The same files in a later version of the table. Refuses if they have changed."""
        if metadata.current_snapshot_id == self._target.metadata.current_snapshot_id:
            return self._planned
        conflict = "another commit changed the partitions that were being overwritten"
        try:
            found = self._find(metadata)
        except WriteRefusedError as error:
            raise ValidationException(conflict) from error
        if _locations(found) != _locations(self._planned):
            raise ValidationException(conflict)
        return found

    def _find(self, metadata: TableMetadata) -> Removals:
        ours = _positions(self._target.spec)
        comparisons = {}
        for spec_id, spec in metadata.specs().items():
            theirs = _positions(spec)
            shared = [field for field in ours if field in theirs]
            keys = {tuple_key(each, [ours[field] for field in shared]) for each in self._tuples}
            comparisons[spec_id] = [theirs[field] for field in shared], keys

        removals = {}
        for manifest, entries in live_entries(metadata.current_snapshot(), self._target.io):
            positions, keys = comparisons[manifest.partition_spec_id]
            kept: list[ManifestEntry] = []
            removed: list[ManifestEntry] = []
            for entry in entries:
                overlaps = tuple_key(entry.data_file.partition, positions) in keys
                (removed if overlaps else kept).append(entry)
            if removed and len(positions) < len(ours):
                raise WriteRefusedError(
                    f"files of partition spec {manifest.partition_spec_id} may hold rows both in "
                    "and outside the partitions to overwrite; rewrite them under the current spec"
                )
            if removed:
                removals[manifest] = kept, removed
        return removals


def _positions(spec: PartitionSpec) -> dict[tuple[int, str], int]:
    """Where a spec's tuples hold each transform of a column."""
    return {
        (field.source_id, str(field.transform)): position
        for position, field in enumerate(spec.fields)
        if not isinstance(field.transform, VoidTransform)
    }


def _locations(removals: Removals) -> set[str]:
    return {entry.data_file.file_path for _, removed in removals.values() for entry in removed}
