"""Seeded values for every pair of an Iceberg type and a transform, crowded where mistakes hide."""

import dataclasses
import json
import random
import struct

import numpy as np

# Bytes for types that hold them. Otherwise an integer: ticks, an unscaled decimal, a float's bits.
Value = int | bytes | None

SEED = 20_240_229
INT_MIN, INT_MAX = -(2**31), 2**31 - 1
PERIODS = {"year": "Y", "month": "M", "day": "D", "hour": "h"}  # with NumPy's unit for each
PARAMETERS = [1, 2, 3, 7, 10, 16, 1000, 65_537, 2**30, 2**30 + 1, 2_000_000_000, INT_MAX]
VALUES_PER_PARAMETER = 1_500
VALUES_PER_PLAIN_TRANSFORM = 8_000
NULL_SHARE = 0.02
# Escapes, combining marks, and the ends of each length of UTF-8.
ALPHABET = 'abcXYZ019 .-_*~/=%+\\"\0\t\n\x7f\x80é\u0301\u07ff\u0800测\ud7ff\ue000\uffff'
ALPHABET += "\U00010000😀\U0010ffff"


@dataclasses.dataclass(frozen=True)
class Source:
    name: str
    arrow_format: str
    width: int = 0  # bytes a value; 0 if it varies
    precision: int = 0
    ticks_per_second: int = 0

    @property
    def kind(self) -> str:
        return "timestamp" if self.ticks_per_second else self.name.split("(")[0].split("[")[0]

    @property
    def range(self) -> tuple[int, int]:
        """The least and the greatest value of a type that is held as an integer."""
        if self.precision:
            return 1 - 10**self.precision, 10**self.precision - 1
        if self.kind == "time":
            return 0, 86_400 * 10**6 - 1
        return -(2 ** (8 * self.width - 1)), 2 ** (8 * self.width - 1) - 1


SOURCES = [
    Source("unknown", "n"),
    Source("boolean", "b"),
    Source("int", "i", 4),
    Source("long", "l", 8),
    Source("float", "f", 4),
    Source("double", "g", 8),
    *(
        Source(f"decimal({precision}, {scale})", f"d:{precision},{scale}", 16, precision)
        for precision, scale in [(1, 0), (4, 2), (9, 9), (18, 4), (19, 0), (38, 0), (38, 20)]
    ),
    Source("date", "tdD", 4),
    Source("time", "ttu", 8),
    Source("timestamp", "tsu:", 8, ticks_per_second=10**6),
    Source("timestamptz", "tsu:UTC", 8, ticks_per_second=10**6),
    Source("timestamp_ns", "tsn:", 8, ticks_per_second=10**9),
    Source("timestamptz_ns", "tsn:UTC", 8, ticks_per_second=10**9),
    Source("string", "u"),
    Source("uuid", "w:16", 16),
    *(Source(f"fixed[{width}]", f"w:{width}", width) for width in (1, 7, 33)),
    Source("binary", "z"),
]


@dataclasses.dataclass(frozen=True)
class Case:
    source: Source
    transform: str
    parameter: int  # 0 if the transform takes none
    values: list[Value]

    @property
    def spelling(self) -> str:
        return f"{self.transform}[{self.parameter}]" if self.parameter else self.transform

    @property
    def schema_json(self) -> str:
        column = {"id": 1, "name": "v", "required": False, "type": self.source.name}
        return json.dumps({"type": "struct", "schema-id": 0, "fields": [column]})

    @property
    def spec_json(self) -> str:
        field = {"source-id": 1, "field-id": 1000, "name": "p", "transform": self.spelling}
        return json.dumps({"spec-id": 0, "fields": [field]})


def cases_of(source: Source) -> list[Case]:
    """Every transform, whether or not the type allows it: that too is Java's to say."""
    rng = random.Random(f"{SEED} {source.name}")
    drawn = [rng.randint(2, 2**bits - 1) for bits in (5, 9, 14, 20, 26, 31)]
    shapes = [(name, 0, VALUES_PER_PLAIN_TRANSFORM) for name in ("identity", *PERIODS)]
    shapes.append(("void", 0, 100))
    for name in ("bucket", "truncate"):
        shapes += [(name, parameter, VALUES_PER_PARAMETER) for parameter in PARAMETERS + drawn]
    cases = []
    for transform, parameter, count in shapes:
        nulls = rng.choice([0, NULL_SHARE])
        values = [
            None if rng.random() < nulls else draw_value(rng, source, parameter or 1)
            for _ in range(count + rng.randrange(64))  # so that vectors end in every lane
        ]
        cases.append(Case(source, transform, parameter, values))
    return cases


def draw_value(rng: random.Random, source: Source, step: int) -> Value:
    match source.kind:
        case "unknown":
            return None
        case "boolean":
            return rng.getrandbits(1)
        case "float" | "double":
            return _float_bits(rng, source.width)
        case "string":
            alphabet = ALPHABET if rng.random() < 0.7 else "abcXYZ019"
            return "".join(rng.choices(alphabet, k=_length(rng))).encode()
        case "binary" | "fixed" | "uuid":
            return rng.randbytes(source.width or _length(rng))
        case "time" if rng.random() < 0.7:
            unit = rng.choice([10**3, 10**6, 60 * 10**6])
            return rng.randint(*source.range) // unit * unit
        case "date" | "timestamp" if rng.random() < 0.6:
            return _clamp(_near_period_start(rng, source), source)
        case _:
            return _clamp(_integer(rng, source, step), source)


def _clamp(value: int, source: Source) -> int:
    low, high = source.range
    return max(low, min(high, value))


def _length(rng: random.Random) -> int:
    return rng.randrange(rng.choices([6, 42, 300], [10, 10, 1])[0])


def _integer(rng: random.Random, source: Source, step: int) -> int:
    low, high = source.range
    bits = rng.randint(1, high.bit_length())
    anywhere = rng.choice([-1, 1]) * rng.getrandbits(bits)
    if rng.random() < 0.6:
        return anywhere
    edges = [0, low, high, low - low % step + step, anywhere - anywhere % step, 2**bits, -(2**bits)]
    return rng.choice(edges) + rng.randint(-2, 2)


def _near_period_start(rng: random.Random, source: Source) -> int:
    unit, per_year = rng.choice([("Y", 1), ("M", 12), ("D", 366), ("h", 8784)])
    reach = per_year * rng.choice([1, 100, 290 if source.ticks_per_second == 10**9 else 12_000])
    start = np.datetime64(rng.randint(-reach, reach), unit).astype("datetime64[s]")
    seconds = int(start.astype(np.int64))
    if source.kind == "date":
        return seconds // 86_400 + rng.randint(-1, 1)
    return (seconds + rng.randint(-1, 1)) * source.ticks_per_second + rng.randint(-2, 1)


def _float_bits(rng: random.Random, width: int) -> int:
    style = rng.randrange(4)
    if style == 0:
        return int.from_bytes(rng.randbytes(width), "little", signed=True)
    if style == 1:
        number = float(f"{rng.randint(-999, 999)}e{rng.randint(-12, 25)}")
    elif style == 2:
        number = 2.0 ** rng.randint(*((-149, 127) if width == 4 else (-1074, 1023)))
    else:
        number = float(rng.choice(["0", "-0", "nan", "-nan", "inf", "-inf", "1e7", "1e-3"]))
    bits = int.from_bytes(struct.pack("<f" if width == 4 else "<d", number), "little", signed=True)
    return bits + rng.getrandbits(1)
