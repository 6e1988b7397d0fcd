"""Races a language's client, by both routes, against that language's in-process libraries."""

import itertools
import math
import statistics
from collections.abc import Callable, Sequence

import pyarrow as pa
from bench.contenders import Contender
from bench.data import HUGE, SMALL, USUAL, make_data
from bench.race import Timing, ceiling_verdict, fastest, print_table, race, speedup, verdict
from bench.setting import Setting

PLAIN, EXCHANGE = "plain gRPC", "exchange directory"
KEYS = {"long": "id", "string": "text"}
# The sizes between these only locate the point at which the client draws level.
SHOWN_SIZES = (1, SMALL, USUAL, HUGE)
SIZES = (1, SMALL, 4_000, 16_000, USUAL, HUGE)

# Takes the rows and the key's column. Gives contenders called PLAIN and EXCHANGE, then the peers.
Entrants = Callable[[pa.RecordBatch, str], Sequence[Contender]]


def race_client(
    setting: Setting, language: str, entrants: Entrants, targets: dict[str, float]
) -> None:
    timings: dict[str, dict[int, dict[str, Timing]]] = {key: {} for key in KEYS}
    for rows in SIZES:
        batch = make_data(setting, rows)
        for key, column in KEYS.items():
            timings[key][rows] = race(rows, entrants(batch, column), 9 if rows == USUAL else 3)
    lines, summary = [], []
    for key, route in itertools.product(KEYS, (PLAIN, EXCHANGE)):
        name, ratios, walls = f"{key} key, {route}", {}, {}
        for rows, timing in timings[key].items():
            peer = fastest(timing, *timing.keys() - {PLAIN, EXCHANGE})
            ratios[rows] = speedup(timing[route], timing[peer])
            walls[rows] = statistics.median(timing[route].wall)
            if rows in SHOWN_SIZES:
                figures = (timing[route].wall, timing[route].cpu, timing[peer].wall)
                cells = [f"{statistics.median(rounds):,.1f}" for rounds in figures]
                met = verdict(ratios[rows], targets.get(route) if rows >= USUAL else None)
                lines.append([name, f"{rows:,}", *cells, peer, f"{ratios[rows]:.2f}x", met])
        growth = walls[HUGE] / walls[USUAL]
        summary.append([name, break_even(ratios), f"{growth:.2f}x", ceiling_verdict(growth, 1.5)])
    head = [
        "",
        "Rows",
        "Wall, ns/row",
        "CPU, ns/row",
        "In process, ns/row",
        "By",
        "Speed",
        "Target",
    ]
    print_table(f"`day(ts), bucket(16, key)` from {language}", head, lines)
    growth_head = f"Time a row, {HUGE:,} rows against {USUAL:,}"
    head = ["", "In process wins below, rows", growth_head, "Target"]
    print_table(f"{language} and the size of a batch", head, summary)


def break_even(ratios: dict[int, float]) -> str:
    """Interpolates between the sizes on either side, on a logarithmic scale."""
    for (few, slow), (many, fast) in reversed(list(itertools.pairwise(ratios.items()))):
        if slow < 1 <= fast:
            share = math.log(1 / slow) / math.log(fast / slow)
            return f"{round(few * (many / few) ** share, -2):,.0f}"
    return "any size" if ratios[HUGE] < 1 else "no size"
