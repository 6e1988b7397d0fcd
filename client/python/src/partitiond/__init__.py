"""Client for partitiond, which tells a table's writers which file each row belongs in."""

from partitiond._client import Client
from partitiond._description import Description, InputColumn, PartitionField
from partitiond._errors import (
    BadRowError,
    DeadlineExceededError,
    InvalidRequestError,
    InvalidSpecError,
    LimitExceededError,
    MalformedBatchError,
    MissingColumnError,
    OverloadedError,
    PartitiondError,
    TypeMismatchError,
    UnavailableError,
    UnwritableSpecError,
)
from partitiond._result import Group, Partitioning, RowFault
from partitiond._spec import IcebergSpec
from partitiond._tls import Tls
from partitiond._values import EpochValue

__all__ = [
    "BadRowError",
    "Client",
    "DeadlineExceededError",
    "Description",
    "EpochValue",
    "Group",
    "IcebergSpec",
    "InputColumn",
    "InvalidRequestError",
    "InvalidSpecError",
    "LimitExceededError",
    "MalformedBatchError",
    "MissingColumnError",
    "OverloadedError",
    "PartitionField",
    "PartitiondError",
    "Partitioning",
    "RowFault",
    "Tls",
    "TypeMismatchError",
    "UnavailableError",
    "UnwritableSpecError",
]
