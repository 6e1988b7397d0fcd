"""How a write can fail, beyond the ways in which a call to the server can."""

from partitiond._errors import PartitiondError


class WriteRefusedError(PartitiondError):
    """The write would lose or misplace rows, so nothing was written."""


class CommitError(PartitiondError):
    """The commit did not happen. The table is as it was, and the files written are deleted."""


class CommitUnknownError(PartitiondError):
    """The commit may have happened, so its files are kept. Look for its snapshot, then retry."""
