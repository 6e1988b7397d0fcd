"""Client for partitiond, which tells a table's writers which file each row belongs in."""

from partitiond._assigner import Assigner, Checkpoint, IndexFile
from partitiond._client import AsyncClient, Client
from partitiond._derivation import Derivation, DerivedColumn, UserFunction
from partitiond._description import Description, InputColumn, PartitionField
from partitiond._errors import (
    AssignerLostError,
    BadRowError,
    DeadlineExceededError,
    ExchangeFailedError,
    InvalidFilterError,
    InvalidRequestError,
    InvalidSpecError,
    LimitExceededError,
    MalformedBatchError,
    MissingColumnError,
    MissingPartitionsError,
    OverloadedError,
    PartitiondError,
    TypeMismatchError,
    UnavailableError,
    UnwritableSpecError,
)
from partitiond._evaluation import Evaluation, Function
from partitiond._options import ObjectStorageLayout
from partitiond._order import Clustering
from partitiond._projection import Projection
from partitiond._result import FieldSummary, Group, Partitioning, RowFault
from partitiond._spec import IcebergSpec, PaimonSpec
from partitiond._tls import Tls
from partitiond._values import EpochValue

__all__ = [
    "Assigner",
    "AssignerLostError",
    "AsyncClient",
    "BadRowError",
    "Checkpoint",
    "Client",
    "Clustering",
    "DeadlineExceededError",
    "Derivation",
    "DerivedColumn",
    "Description",
    "EpochValue",
    "Evaluation",
    "ExchangeFailedError",
    "FieldSummary",
    "Function",
    "Group",
    "IcebergSpec",
    "IndexFile",
    "InputColumn",
    "InvalidFilterError",
    "InvalidRequestError",
    "InvalidSpecError",
    "LimitExceededError",
    "MalformedBatchError",
    "MissingColumnError",
    "MissingPartitionsError",
    "ObjectStorageLayout",
    "OverloadedError",
    "PaimonSpec",
    "PartitionField",
    "PartitiondError",
    "Partitioning",
    "Projection",
    "RowFault",
    "Tls",
    "TypeMismatchError",
    "UnavailableError",
    "UnwritableSpecError",
    "UserFunction",
]
