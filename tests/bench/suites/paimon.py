"""Paimon's fixed and dynamic buckets, beside Paimon Java."""

import numpy as np
from bench.contenders import Worker
from bench.data import USUAL, make_data
from bench.race import race, report
from bench.setting import Setting
from paimon_cases import Field, schema_json

BUCKETS = 16
KEYS = 20_000_000
MAX_BYTES_PER_KEY = 16
TYPES = {"kind": "INT", "text": "STRING", "id": "BIGINT"}

JAVA, CORE, CPP = "Paimon Java", "partitiond core", "partitiond, C++ client"


def run(setting: Setting) -> None:
    make_data(setting, USUAL)
    race_fixed(setting, "a long", ["id"])
    race_fixed(setting, "a string of 8 to 40 bytes and a long", ["text", "id"])
    race_dynamic(setting)


def write_schema(setting: Setting, partition: list[str], primary: list[str], buckets: int) -> None:
    fields = [
        Field(name, f"{type_name} NOT NULL", [])
        for name, type_name in TYPES.items()
        if name in partition + primary
    ]
    schema = schema_json(fields, partition, primary, {"bucket": buckets})
    (setting.data / "schema").write_text(schema)


def race_fixed(setting: Setting, title: str, key: list[str]) -> None:
    write_schema(setting, [], key, BUCKETS)
    timings = race(
        USUAL, [setting.cpp(CORE, "paimon-bucket"), setting.java(JAVA, "PaimonBench", "bucket")]
    )
    report(f"Paimon bucket of {title}, {USUAL:,} rows", timings, JAVA, {CORE: 10})

    write_schema(setting, ["kind"], ["kind", *key], BUCKETS)
    timings = race(
        USUAL,
        [
            setting.cpp(CORE, "paimon-partition"),
            setting.cpp(CPP, "paimon-partition-grpc", calls_server=True),
            setting.java(JAVA, "PaimonBench", "partition"),
        ],
    )
    report(f"Paimon groups by {title}, {USUAL:,} rows", timings, JAVA, {CPP: 2})


def resident_growth(worker: Worker) -> int:
    """Runs the job once. Returns how far that raised the peak of resident memory, in bytes."""
    worker.run(0)
    before = worker.peak_resident_bytes()
    worker.run(1)
    return worker.peak_resident_bytes() - before


def race_dynamic(setting: Setting) -> None:
    np.random.default_rng(KEYS).integers(0, 2**63, KEYS).tofile(setting.data / "id")
    write_schema(setting, [], ["id"], -1)
    core = setting.cpp(CORE, "paimon-assign")
    resident = resident_growth(core) / KEYS
    timings = race(KEYS, [core, setting.java(JAVA, "PaimonBench", "assign")], rounds=3)
    report(f"Paimon dynamic buckets, {KEYS:,} new keys", timings, JAVA, {CORE: 4})
    charged = int((setting.data / "charged").read_text()) / KEYS
    verdict = "met" if max(charged, resident) <= MAX_BYTES_PER_KEY else "**missed**"
    print(
        f"\nA key takes {charged:.1f} bytes of the index budget, and {resident:.1f} of resident "
        f"memory. At most {MAX_BYTES_PER_KEY}: {verdict}."
    )
