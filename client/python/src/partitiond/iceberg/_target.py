"""The table as it was when a write began."""

import copy
import uuid
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from pyiceberg.conversions import from_bytes
from pyiceberg.io import FileIO
from pyiceberg.manifest import ManifestContent, ManifestEntry, ManifestFile
from pyiceberg.table import Table
from pyiceberg.table.snapshots import Snapshot
from pyiceberg.typedef import Record
from pyiceberg.types import UUIDType

from partitiond._result import Group
from partitiond._spec import IcebergSpec
from partitiond.iceberg._errors import WriteRefusedError


class Target:
    """One version of a table, which stays put when the caller's handle is refreshed."""

    def __init__(self, table: Table) -> None:
        self.table = table
        frozen = copy.copy(table)
        self.metadata = frozen.metadata
        if self.metadata.format_version > 2:
            raise WriteRefusedError("PyIceberg commits only to tables of format 1 and 2")
        self.io = frozen.io
        self.schema = frozen.schema()
        self.spec = frozen.spec()
        self.locations = frozen.location_provider()
        self.definition = IcebergSpec.from_table(frozen)
        self._tuple_types = [f.field_type for f in self.spec.partition_type(self.schema).fields]

    def tuple_of(self, group: Group) -> Record:
        """A group's tuple, in the form in which PyIceberg reads one from a manifest."""
        pairs = zip(self._tuple_types, group.manifest_bytes, strict=True)
        return Record(*(None if data is None else _decode(kind, data) for kind, data in pairs))


def _decode(kind: Any, data: bytes) -> Any:
    return uuid.UUID(bytes=data) if isinstance(kind, UUIDType) else from_bytes(kind, data)


def tuple_key(partition: Record, positions: Iterable[int] | None = None) -> Hashable:
    """Equal exactly when Iceberg's tuples are: all NaNs are alike, and the two zeros differ."""
    values = (partition[at] for at in (range(len(partition)) if positions is None else positions))
    return tuple(repr(value) if isinstance(value, float) else value for value in values)


def live_entries(
    snapshot: Snapshot | None, io: FileIO
) -> Iterator[tuple[ManifestFile, list[ManifestEntry]]]:
    """Each manifest of data files, with its entries."""
    for manifest in snapshot.manifests(io) if snapshot else []:
        if manifest.content == ManifestContent.DATA:
            yield manifest, manifest.fetch_manifest_entry(io, discard_deleted=True)
