from partitiond.v1 import batch_pb2 as _batch_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class CheckpointChunk(_message.Message):
    __slots__ = ["base_snapshot_id", "checkpoint_id", "more", "parts"]
    BASE_SNAPSHOT_ID_FIELD_NUMBER: _ClassVar[int]
    CHECKPOINT_ID_FIELD_NUMBER: _ClassVar[int]
    MORE_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    base_snapshot_id: int
    checkpoint_id: int
    more: bool
    parts: _containers.RepeatedCompositeFieldContainer[IndexPart]
    def __init__(self, checkpoint_id: _Optional[int] = ..., base_snapshot_id: _Optional[int] = ..., parts: _Optional[_Iterable[_Union[IndexPart, _Mapping]]] = ..., more: bool = ...) -> None: ...

class ConfirmCommit(_message.Message):
    __slots__ = ["checkpoint_id", "release_idle_partitions", "snapshot_id"]
    CHECKPOINT_ID_FIELD_NUMBER: _ClassVar[int]
    RELEASE_IDLE_PARTITIONS_FIELD_NUMBER: _ClassVar[int]
    SNAPSHOT_ID_FIELD_NUMBER: _ClassVar[int]
    checkpoint_id: int
    release_idle_partitions: bool
    snapshot_id: int
    def __init__(self, checkpoint_id: _Optional[int] = ..., snapshot_id: _Optional[int] = ..., release_idle_partitions: bool = ...) -> None: ...

class IndexPart(_message.Message):
    __slots__ = ["bucket", "hashes", "keys", "partition_json"]
    BUCKET_FIELD_NUMBER: _ClassVar[int]
    HASHES_FIELD_NUMBER: _ClassVar[int]
    KEYS_FIELD_NUMBER: _ClassVar[int]
    PARTITION_JSON_FIELD_NUMBER: _ClassVar[int]
    bucket: int
    hashes: bytes
    keys: _batch_pb2.Batch
    partition_json: str
    def __init__(self, partition_json: _Optional[str] = ..., bucket: _Optional[int] = ..., hashes: _Optional[bytes] = ..., keys: _Optional[_Union[_batch_pb2.Batch, _Mapping]] = ...) -> None: ...

class LoadIndex(_message.Message):
    __slots__ = ["complete_partitions", "complete_table", "parts"]
    COMPLETE_PARTITIONS_FIELD_NUMBER: _ClassVar[int]
    COMPLETE_TABLE_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    complete_partitions: _containers.RepeatedScalarFieldContainer[str]
    complete_table: bool
    parts: _containers.RepeatedCompositeFieldContainer[IndexPart]
    def __init__(self, parts: _Optional[_Iterable[_Union[IndexPart, _Mapping]]] = ..., complete_partitions: _Optional[_Iterable[str]] = ..., complete_table: bool = ...) -> None: ...

class MissingPartitions(_message.Message):
    __slots__ = ["partitions"]
    PARTITIONS_FIELD_NUMBER: _ClassVar[int]
    partitions: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, partitions: _Optional[_Iterable[str]] = ...) -> None: ...

class TakeCheckpoint(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...
