"""Client for partitiond, which tells a table's writers which file each row belongs in."""

from partitiond._client import AsyncClient, Client
from partitiond._description import Description, InputColumn, PartitionField
from partitiond._errors import (
    BadRowError,
    DeadlineExceededError,
    InvalidFilterError,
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
from partitiond._options import ObjectStorageLayout
from partitiond._order import Clustering
from partitiond._projection import Projection
from partitiond._result import FieldSummary, Group, Partitioning, RowFault
from partitiond._spec import IcebergSpec
from partitiond._tls import Tls
from partitiond._values import EpochValue

__all__ = [
    "AsyncClient",
    "BadRowError",
    "Client",
    "Clustering",
    "DeadlineExceededError",
    "Description",
    "EpochValue",
    "FieldSummary",
    "Group",
    "IcebergSpec",
    "InputColumn",
    "InvalidFilterError",
    "InvalidRequestError",
    "InvalidSpecError",
    "LimitExceededError",
    "MalformedBatchError",
    "MissingColumnError",
    "ObjectStorageLayout",
    "OverloadedError",
    "PartitionField",
    "PartitiondError",
    "Partitioning",
    "Projection",
    "RowFault",
    "Tls",
    "TypeMismatchError",
    "UnavailableError",
    "UnwritableSpecError",
]
