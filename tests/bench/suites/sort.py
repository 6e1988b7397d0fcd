"""Sorting rows in the core, beside pyarrow."""

import functools

import numpy as np
import pyarrow.compute as pc
from bench.contenders import InProcess
from bench.data import LARGE, USUAL, make_data
from bench.race import race, report
from bench.setting import Setting

CORE, ARROW = "partitiond core", "pyarrow"
ORDERS = [
    ("a random long", "sort-long", [("id", "ascending")]),
    ("a string of 8 to 40 bytes", "sort-string", [("text", "ascending")]),
    (
        "an int of 16 values, then a timestamp descending",
        "sort-two-keys",
        [("kind", "ascending"), ("ts", "descending")],
    ),
]


def run(setting: Setting) -> None:
    for rows, rounds in ((USUAL, 21), (LARGE, 7)):
        batch = make_data(setting, rows)
        for title, job, keys in ORDERS:
            with_arrow = functools.partial(pc.sort_indices, batch, sort_keys=keys)
            contenders = [setting.cpp(CORE, job), InProcess(ARROW, with_arrow, np.asarray)]
            timings = race(rows, contenders, rounds)
            report(f"Sort by {title}, {rows:,} rows", timings, ARROW, {CORE: 2})
