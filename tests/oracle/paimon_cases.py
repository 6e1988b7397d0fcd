"""Seeded Paimon tables with fixed buckets, and rows for them."""

import dataclasses
import json
import random
from collections.abc import Iterator, Sequence

from iceberg_cases import INT_MAX, Source, Value, draw_value

SEED = 20_250_301
ROWS = 600
BUCKET_COUNTS = [1, 2, 7, 16, 1000, 65_537, 2**30 + 1]
BLANKS = ["", " ", "\t\n", "\x1c", "\u2003\u3000", "\u2007", "\xa0", "\x85", "\u180e", ".", ".."]

_TIMESTAMPS = {
    f"TIMESTAMP({digits}){suffix}": Source(
        "timestamp", f"ts{unit}:{zone}", 8, ticks_per_second=per_second
    )
    for digits, unit, per_second in [
        *((digits, "u", 10**6) for digits in (0, 3, 4, 6)),
        *((digits, "n", 10**9) for digits in (7, 9)),
    ]
    for suffix, zone in [("", ""), (" WITH LOCAL TIME ZONE", "UTC")]
}
# Paimon's writer takes values of any length for CHAR(n) and its kin, and pads none.
TYPES = {
    "BOOLEAN": Source("boolean", "b"),
    "TINYINT": Source("int", "c", 1),
    "SMALLINT": Source("int", "s", 2),
    "INT": Source("int", "i", 4),
    "BIGINT": Source("long", "l", 8),
    "FLOAT": Source("float", "f", 4),
    "DOUBLE": Source("double", "g", 8),
    **{
        f"DECIMAL({precision}, {scale})": Source("decimal", f"d:{precision},{scale}", 16, precision)
        for precision, scale in [(4, 2), (18, 0), (19, 19), (38, 10)]
    },
    "DATE": Source("date", "tdD", 4),
    **{f"TIME({digits})": Source("time", "ttu", 8) for digits in (0, 2, 3, 9)},
    **dict.fromkeys(["STRING", "CHAR(5)", "VARCHAR(5)"], Source("string", "u")),
    **dict.fromkeys(["BYTES", "BINARY(5)"], Source("binary", "z")),
    **_TIMESTAMPS,
}
HIVE_TYPES = [name for name in TYPES if name not in _TIMESTAMPS]


@dataclasses.dataclass(frozen=True)
class Field:
    name: str
    type: str
    values: Sequence[Value]
    default: str | None = None


def schema_json(
    fields: Sequence[Field], partition: list[str], primary: list[str], options: dict[str, object]
) -> str:
    return json.dumps(
        {
            "version": 3,
            "id": 0,
            "fields": [
                {"id": at, "name": field.name, "type": field.type}
                | ({} if field.default is None else {"defaultValue": field.default})
                for at, field in enumerate(fields)
            ],
            "highestFieldId": len(fields) - 1,
            "partitionKeys": partition,
            "primaryKeys": primary,
            "options": {key: str(value) for key, value in options.items()},
            "timeMillis": 0,
        }
    )


@dataclasses.dataclass(frozen=True)
class Case:
    name: str
    partition: list[Field]
    key: list[Field]
    buckets: int
    writers: int
    function: str = "default"
    legacy: bool = True

    @property
    def fields(self) -> list[Field]:
        return self.partition + self.key

    @property
    def schema(self) -> str:
        options: dict[str, object] = {
            "bucket": self.buckets,
            "bucket-key": ",".join(field.name for field in self.key),
            "bucket-function.type": self.function,
            "partition.legacy-name": str(self.legacy).lower(),
        }
        return schema_json(self.fields, [field.name for field in self.partition], [], options)


def draw_field(rng: random.Random, name: str, type_name: str, rows: int = ROWS) -> Field:
    nulls = rng.choice([0, 0.1])
    values = [
        None if rng.random() < nulls else draw_value(rng, TYPES[type_name], 1) for _ in range(rows)
    ]
    return Field(name, type_name, values)


def _partition_field(rng: random.Random, type_name: str, rows: int) -> Field:
    field = draw_field(rng, "p", type_name, rows)
    if TYPES[type_name].kind not in ("string", "binary"):
        return field
    texts = draw_field(rng, "p", "STRING", rows // 2).values
    values = [*(blank.encode() for blank in BLANKS), *texts, *field.values]
    return Field("p=é/", type_name, values[:rows])


def fixed_cases() -> Iterator[Case]:
    rng = random.Random(SEED)

    def case(name: str, partition: list[str], key: list[str], **options: object) -> Case:
        rows = ROWS // (1 + len(key) // 16) + rng.randrange(64)  # so that vectors end in every lane
        return Case(
            name,
            [_partition_field(rng, type_name, rows) for type_name in partition],
            [draw_field(rng, f"k{at}", type_name, rows) for at, type_name in enumerate(key)],
            rng.choice(BUCKET_COUNTS[2:] if len(key) == 1 else BUCKET_COUNTS),
            rng.choice([1, 3, 64, INT_MAX // 4]),
            **options,
        )

    for name, source in TYPES.items():
        yield case(f"{name}, legacy names", [] if source.kind == "binary" else [name], [name])
        function = "hive" if name in HIVE_TYPES else "default"
        yield case(f"{name}, {function}", [name], [name], function=function, legacy=False)
    for name in ("INT", "BIGINT"):
        yield case(f"{name}, mod", [], [name], function="mod")
    # The header grows by a word at 57 columns.
    for width in (2, 3, 9, 56, 57, 70):
        yield case(f"{width} columns", [], rng.choices(list(TYPES), k=width))
    yield case("hive of many", [], HIVE_TYPES, function="hive")
    partition = [draw_field(rng, name.lower(), name) for name in ("STRING", "DATE", "INT")]
    yield Case("three partition columns", partition, [draw_field(rng, "k", "INT")], 16, 5)
