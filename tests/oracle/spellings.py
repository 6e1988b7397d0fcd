"""The values of iceberg_cases.py as the Java programs and the server take them."""

import numpy as np
import pyarrow as pa
from partitiond.v1 import batch_pb2


def spell_for_java(value):
    if value is None:
        return "null"
    return value.hex() if isinstance(value, bytes) else str(value)


def _arrow_buffers(source, values):
    if source.kind == "unknown":
        return []
    present = [value is not None for value in values]
    validity = b"" if all(present) else np.packbits(present, bitorder="little").tobytes()
    if source.kind == "boolean":
        return [validity, np.packbits(list(map(bool, values)), bitorder="little").tobytes()]
    cells = [
        value
        if isinstance(value, bytes)
        else (value or 0).to_bytes(source.width, "little", signed=True)
        for value in values
    ]
    if source.width:
        return [validity, b"".join(cells)]
    return [validity, np.cumsum([0, *map(len, cells)], dtype="<i4").tobytes(), b"".join(cells)]


def arrow_data(source, values):
    buffers = [batch_pb2.Buffer(data=data) for data in _arrow_buffers(source, values)]
    return batch_pb2.ArrowData(format=source.arrow_format, length=len(values), buffers=buffers)


def to_list(array, arrow_type):
    buffers = [pa.py_buffer(buffer.data) for buffer in array.buffers]
    buffers[0] = buffers[0] or None
    return pa.Array.from_buffers(arrow_type, array.length, buffers, offset=array.offset).to_pylist()
