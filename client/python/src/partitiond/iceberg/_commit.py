"""Commits a change, and tells a commit that failed from one that may have happened."""

from pyiceberg import exceptions
from pyiceberg.typedef import EMPTY_DICT, Properties

from partitiond.iceberg._errors import CommitError, CommitUnknownError
from partitiond.iceberg._snapshot import Change, Producer
from partitiond.iceberg._target import Target

# After any other error, such as a timeout, the catalog may have applied the commit.
_REFUSALS = (
    exceptions.CommitFailedException,
    exceptions.ValidationException,
    exceptions.BadRequestError,
    exceptions.ForbiddenError,
    exceptions.UnauthorizedError,
    exceptions.NoSuchTableError,
)


def commit(target: Target, change: Change, table_properties: Properties = EMPTY_DICT) -> None:
    """Raises CommitError only when the table is certainly as it was."""
    transaction = target.table.transaction()
    try:
        producer = Producer(transaction, target, change)
    except ValueError as error:  # It reads the table's `commit.*` properties.
        raise _not_committed(error) from error
    is_sent = False
    try:
        if table_properties:
            transaction.set_properties(table_properties)
        producer.stage()
        is_sent = True
        transaction.commit_transaction()
    except Exception as error:
        if is_sent and not isinstance(error, _REFUSALS):
            cause = _cause(error)
            message = f"snapshot {producer.snapshot_id} may or may not be committed: {cause}"
            raise CommitUnknownError(message, cause=cause) from error
        producer.delete_manifests()
        raise _not_committed(error) from error


def _not_committed(error: Exception) -> CommitError:
    return CommitError(f"nothing was committed: {_cause(error)}", cause=_cause(error))


def _cause(error: Exception) -> str:
    return str(error) or type(error).__name__
