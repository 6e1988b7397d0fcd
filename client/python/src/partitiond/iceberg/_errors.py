"""How a write can fail, beyond the ways in which a call to the server can."""

from typing import TypeVar

from partitiond._errors import PartitiondError

Error = TypeVar("Error", bound=PartitiondError)


class WriteRefusedError(PartitiondError):
    """The write would lose or misplace rows, so nothing was written."""


class CommitError(PartitiondError):
    """The commit did not happen. The table is as it was, and the files written are deleted."""


class CommitUnknownError(PartitiondError):
    """The commit may have happened, so its files are kept. Look for its snapshot, then retry."""


def column_error(kind: type[Error], path: tuple[str, ...], cause: str) -> Error:
    name = ".".join(path)
    return kind(f"column {name!r}: {cause}", field=name, cause=cause)
