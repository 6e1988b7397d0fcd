"""Writes protobuf messages around large buffers.

The protobuf library would copy a buffer into `bytes`, into the message and out again. Here a
message is a list of views, and the final join is the only copy.
"""

from __future__ import annotations

_VARINT = 0
_LENGTH_DELIMITED = 2


def _varint(value: int) -> bytes:
    encoded = bytearray()
    while value > 0x7F:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    encoded.append(value)
    return bytes(encoded)


class Message:
    """A message being written. Each `add_` method appends a field and returns the message."""

    __slots__ = ("_pieces", "_size")

    def __init__(self, serialized_fields: bytes = b"") -> None:
        self._pieces: list[bytes | memoryview] = [serialized_fields]
        self._size = len(serialized_fields)

    def add_number(self, field: int, value: int) -> Message:
        self._add_header(field, _VARINT, value)
        return self

    def add_bytes(self, field: int, data: bytes | memoryview) -> Message:
        size = memoryview(data).nbytes
        self._add_header(field, _LENGTH_DELIMITED, size)
        self._pieces.append(data)
        self._size += size
        return self

    def add_message(self, field: int, child: Message) -> Message:
        self._add_header(field, _LENGTH_DELIMITED, child._size)
        self._pieces += child._pieces
        self._size += child._size
        return self

    def join(self) -> bytes:
        return b"".join(self._pieces)

    def _add_header(self, field: int, wire_type: int, value: int) -> None:
        header = _varint(field << 3 | wire_type) + _varint(value)
        self._pieces.append(header)
        self._size += len(header)
