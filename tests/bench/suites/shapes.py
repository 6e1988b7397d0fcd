"""The whole job in the core, on batches of many shapes: as Arrow columns, and as JSON rows."""

import dataclasses
import re
import statistics

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from bench.arrow_files import words_of, write_array
from bench.columns import (
    BY_ID,
    BY_TEXT,
    COLUMNS,
    CYRILLIC,
    GAPS,
    ID,
    TEXT,
    Make,
    drawn,
    encoded,
    json_lines,
    longs,
    make_batch,
    mostly_short,
    prices,
    skewed,
    strings,
    timestamps,
)
from bench.contenders import Answer, Contender, InProcess
from bench.data import LARGE, SMALL, USUAL
from bench.race import fastest, take_turns
from bench.setting import Setting
from pyiceberg_core import transform

CORE, ARROW = "partitiond core", "pyarrow"
ROUNDS, WARM_UP_SECONDS = 5, 0.05
MOST_TIMES_SIMDJSON = 2


@dataclasses.dataclass(frozen=True)
class Shape:
    name: str
    by: str
    columns: dict[str, Make]
    sizes: tuple[int, ...] = (USUAL,)
    json_sizes: tuple[int, ...] = ()
    omits_nulls: bool = False
    escapes: bool = False


EVERY_SIZE = (1, SMALL, USUAL, LARGE)
SHAPES = [
    Shape("Long key", BY_ID, {"ts": timestamps, "id": ID}, EVERY_SIZE, EVERY_SIZE),
    Shape("String key", BY_TEXT, {"ts": timestamps, "text": TEXT}, EVERY_SIZE, (USUAL,)),
    Shape("A tenth null", BY_ID, GAPS, json_sizes=(USUAL,)),
    Shape("A tenth missing", BY_ID, GAPS, (), (USUAL,), omits_nulls=True),
    Shape(
        "Unneeded members",
        BY_ID,
        {"ts": timestamps, "text": strings(50, 200), "id": ID, "price": prices, "n": longs(999)},
        (),
        (USUAL,),
    ),
    Shape("One partition", "id", {"id": longs(1)}, (USUAL, LARGE)),
    Shape("Many buckets", "bucket(4096, id)", {"id": ID}, (USUAL, LARGE)),
    Shape("Distinct longs", "id", {"id": ID}, (USUAL, LARGE)),
    Shape("Distinct strings", "text", {"text": TEXT}, (USUAL, LARGE)),
    Shape("Repeated strings", "text", {"text": drawn(200, TEXT)}, json_sizes=(USUAL,)),
    Shape("Skewed strings", "text", {"text": skewed(TEXT)}),
    Shape("Dictionary", "text", {"text": encoded(drawn(200, TEXT))}),
    Shape("Dictionary", "bucket(16, text)", {"text": encoded(drawn(200, TEXT))}),
    Shape("Decimals", "truncate(100000, price)", {"price": prices}, json_sizes=(USUAL,)),
    Shape("Cyrillic", "truncate(2, text)", {"text": CYRILLIC}, json_sizes=(USUAL,)),
    Shape("Escaped Cyrillic", "truncate(2, text)", {"text": CYRILLIC}, (), (USUAL,), escapes=True),
    Shape("A hundredth long", "bucket(16, text)", {"text": mostly_short}),
    Shape("Very long", "bucket(16, text)", {"text": strings(4_000, 60_000)}, (SMALL,), (SMALL,)),
]


def run(setting: Setting) -> None:
    for is_json in (False, True):
        peer, ratio = ("simdjson", "Time against it") if is_json else (ARROW, "Speed against it")
        print(f"\n### Shapes, as {'JSON rows' if is_json else 'Arrow columns'}, in ns a row\n")
        print(f"| Shape | By | Rows | Partitions | Wall | CPU | {peer} | {ratio} | Target |")
        print("|---|---|--:|--:|--:|--:|--:|--:|---|")
        for shape in SHAPES:
            for rows in shape.json_sizes if is_json else shape.sizes:
                if setting.wants(f"{'json' if is_json else 'arrow'} {shape.name} {rows}"):
                    _race(setting, shape, rows, is_json)


def _race(setting: Setting, shape: Shape, rows: int, is_json: bool) -> None:
    table = make_batch(shape.columns, rows)
    (setting.data / "columns").write_text(COLUMNS)
    (setting.data / "by").write_text(shape.by)
    row_indexes = pa.array(np.arange(rows, dtype=np.int32))
    arrow = InProcess(ARROW, lambda: _group(table, shape.by, row_indexes), _answer)
    peers: list[Contender] = [arrow]
    if is_json:
        lines = json_lines(table, omits_nulls=shape.omits_nulls, escapes=shape.escapes)
        (setting.data / "lines").write_bytes(lines)
        peers = [setting.cpp(job, f"shape-{job}") for job in ("parse", "parse-many")]
        arrow.run(1)
    else:
        for name in table.column_names:
            write_array(setting.data, name, table[name])
    core = setting.cpp(CORE, "shape-json" if is_json else "shape-arrow")
    for contender in (core, *peers):
        contender.warm_up_seconds = WARM_UP_SECONDS
    timings = take_turns(rows, [core, *peers], ROUNDS)
    if not np.array_equal(core.finish(), arrow.finish()):
        raise RuntimeError(f"{CORE} and {ARROW} give different answers for {shape.name}")
    if is_json and any(list(peer.finish()) != [rows] for peer in peers):
        raise RuntimeError(f"simdjson left out rows of {shape.name}")

    wall, cpu = statistics.median(timings[CORE].wall), statistics.median(timings[CORE].cpu)
    theirs = statistics.median(timings[fastest(timings, *(peer.name for peer in peers))].wall)
    ratio, target = wall / theirs if is_json else theirs / wall, ""
    if is_json and rows >= SMALL:
        target = (
            f"{MOST_TIMES_SIMDJSON}x: {'met' if ratio <= MOST_TIMES_SIMDJSON else '**missed**'}"
        )
    assert arrow.result is not None
    print(
        f"| {shape.name} | `{shape.by}` | {rows:,} | {len(arrow.result):,} | {wall:,.2f} "
        f"| {cpu:,.2f} | {theirs:,.2f} | {ratio:.2f}x | {target} |",
        flush=True,
    )


def _group(table: pa.RecordBatch, by: str, row_indexes: pa.Array) -> pa.Table:
    """pyiceberg-core's transforms, which take no dictionary, and then pyarrow's grouping."""
    keys = {}
    for name, number, column in re.findall(r"(?:(\w+)\((?:(\d+), )?)?(\w+)", by):
        values = table[column]
        if name and isinstance(values, pa.DictionaryArray):
            values = values.dictionary_decode()
        arguments = [int(number)] if number else []
        keys[column] = getattr(transform, name)(values, *arguments) if name else values
    grouped = pa.table({**keys, "row": row_indexes}).group_by(list(keys), use_threads=False)
    return grouped.aggregate([("row", "list")])


def _answer(groups: pa.Table) -> Answer:
    """Offsets, rows and each field's values, with the groups in order of first appearance."""
    groups = groups.take(pc.sort_indices(pc.list_element(groups["row_list"], 0)))
    *fields, rows = (column.combine_chunks() for column in groups.columns)
    plain = (f.dictionary_decode() if isinstance(f, pa.DictionaryArray) else f for f in fields)
    return np.concatenate([rows.offsets, rows.values, *map(words_of, plain)])
