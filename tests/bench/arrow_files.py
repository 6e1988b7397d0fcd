"""Arrow arrays to and from the workers. arrow_files.h is the other side."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from bench.contenders import Answer

FORMATS = {
    pa.int32(): "i",
    pa.int64(): "l",
    pa.string(): "u",
    pa.binary(16): "w:16",
    pa.decimal128(18, 2): "d:18,2",
    pa.timestamp("us", "UTC"): "tsu:UTC",
}


def write_array(folder: Path, name: str, array: pa.Array) -> None:
    """A file for each buffer, and one with the format, the length and the number of buffers."""
    if isinstance(array, pa.DictionaryArray):
        write_array(folder, f"{name}.dictionary", array.dictionary)
        array = array.indices
    else:
        (folder / f"{name}.dictionary").unlink(missing_ok=True)
    buffers = array.buffers()
    (folder / name).write_text(f"{FORMATS[array.type]} {len(array)} {len(buffers)}")
    for index, buffer in enumerate(buffers):
        (folder / f"{name}.{index}").write_bytes(buffer or b"")


def words_of(array: pa.Array) -> Answer:
    """The values that are not null, as an answer. Strings give their sizes and then their bytes."""
    array = array.drop_null()
    if array.type != pa.string():
        return np.frombuffer(array.buffers()[1], np.int32, len(array) * array.type.byte_width // 4)
    offsets = np.frombuffer(array.buffers()[1], np.int32, len(array) + 1)
    text = np.frombuffer(array.buffers()[2], np.uint8, offsets[-1])
    return np.concatenate([np.diff(offsets), text], dtype=np.int32)
