"""The seeded rows that the expressions suite reads, and what its expressions can name."""

import base64
import decimal
import json

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from bench.data import MICROS_PER_DAY
from google.protobuf import descriptor_pb2

CODES = {f"code-{number}": number * 7 for number in range(1000)}
CITIES = ["Berlin", "São Paulo", "Zürich", "Москва", "Αθήνα", "東京", "New York", "Kraków"]


def context() -> dict[str, object]:
    """Fields of a Derivation."""
    descriptors = descriptor_pb2.FileDescriptorSet()
    descriptor_pb2.DESCRIPTOR.CopyToProto(descriptors.file.add())
    rows = "".join(json.dumps({"code": code, "n": n}) + "\n" for code, n in CODES.items())
    return {
        "descriptor_set": descriptors.SerializeToString(),
        "lookups": [
            {"name": "codes", "columns": "code string, n long", "json_lines": rows.encode()}
        ],
    }


def make_rows(count: int) -> pa.RecordBatch:
    rng = np.random.default_rng(count)
    a, b = rng.integers(0, 10**9, (2, count))
    numbers = a.tolist()
    letters = rng.integers(ord("a"), ord("z") + 1, 40 * count, np.uint8).tobytes().decode()
    text = [letters[40 * row : 40 * row + 8 + n % 33] for row, n in enumerate(numbers)]
    pairs = list(zip(numbers, text, strict=True))
    seconds = 20_000 * MICROS_PER_DAY // 10**6 + rng.integers(0, 10**8, count)
    times = pa.array(seconds, pa.timestamp("s"))
    offsets = np.cumsum([0, *rng.integers(0, 16, count, endpoint=True)], dtype=np.int32)
    field = descriptor_pb2.FieldDescriptorProto
    return pa.record_batch(
        {
            "a": a,
            "b": b,
            "x": rng.random(count) * 1000,
            "sparse": pa.array(b, mask=rng.random(count) < 0.3),
            "price": pa.array([decimal.Decimal(n) / 100 for n in numbers], pa.decimal128(12, 2)),
            "digits": [str(n) for n in numbers],
            "real": [f"{n / 1000}" for n in numbers],
            "ts": times.cast(pa.timestamp("us")),
            "iso": pc.strftime(times, "%Y-%m-%dT%H:%M:%S"),
            "dotted": pc.strftime(times, "%d.%m.%Y %H:%M:%S"),
            "text": text,
            "padded": [" " * (n % 3) + word + " " * (n % 4) for n, word in pairs],
            "city": [f"{CITIES[n % len(CITIES)]} {word[:6]}" for n, word in pairs],
            "bytes": [word.encode() for word in text],
            "base64": [base64.b64encode(word.encode()).decode() for word in text],
            "word": [n.to_bytes(8) for n in numbers],
            "packed": [bytes.fromhex(f"{n:09}{'cd'[n % 2]}") for n in numbers],
            "items": pa.ListArray.from_arrays(offsets, rng.integers(0, 100, offsets[-1])),
            "doc": [
                json.dumps({"id": n, "tags": ["a", "b"], "user": word, "geo": {"lat": n / 1e7}})
                for n, word in pairs
            ],
            "ip": [".".join(map(str, (4 * n).to_bytes(4))) for n in numbers],
            "url": [
                f"https://www.{word[:8].title()}.com/{word}/{n}?utm_source=mail&id={n}#top"
                for n, word in pairs
            ],
            "proto": [
                field(name=word, number=n, json_name=word).SerializeToString() for n, word in pairs
            ],
            "code": [f"code-{n % 1100}" for n in numbers],
        }
    )
