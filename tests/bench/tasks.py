"""One call of the API on some rows, as each client makes it.

An answer is each group's size and rows, an expression's values, or a projection's buckets.
"""

import contextlib
import dataclasses
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import numpy.typing as npt
import pyarrow as pa
from bench.arrow_files import write_array
from bench.columns import COLUMNS, json_lines
from bench.data import USUAL
from partitiond import Client, Clustering, IcebergSpec, PaimonSpec
from partitiond.v1 import batch_pb2

AXES = ("id", "ts")


@dataclasses.dataclass(frozen=True)
class Task:
    call: Literal["partition", "sort", "hilbert", "evaluate", "assign", "project"] = "partition"
    by: str = ""
    paimon: str = ""  # a schema file, in place of `by`
    argument: str = ""  # what to sort by, the expression or the filter

    def write(self, folder: Path, table: pa.RecordBatch) -> bytes:
        """Leaves the task and its rows for the workers, and returns the rows as JSON Lines."""
        for name, text in {"columns": COLUMNS, "index": "", **dataclasses.asdict(self)}.items():
            (folder / name).write_text(text)
        with pa.ipc.new_file(folder / "rows.arrow", table.schema) as file:
            file.write(table)
        lines = []
        for number, first in enumerate(range(0, len(table), USUAL)):
            # Unlike a slice, this has buffers of its own.
            batch = table.take(np.arange(first, min(first + USUAL, len(table))))
            part = folder / str(number)
            part.mkdir()
            lines.append(json_lines(batch))
            (part / "lines").write_bytes(lines[-1])
            (part / "lists").write_bytes(_as_lists(batch))
            for name in batch.column_names:
                write_array(part, name, batch[name])
        (folder / "lines").write_bytes(b"".join(lines))
        return b"".join(lines)

    def in_python(
        self, client: Client, data: Any, stack: contextlib.ExitStack
    ) -> Callable[[], Any]:
        if self.call == "evaluate":
            return lambda: client.evaluate([f"{self.argument} AS n"], data, inputs=COLUMNS)["n"]
        sort_by = self.argument if self.call == "sort" else ""
        spec = (
            PaimonSpec(self.paimon)
            if self.paimon
            else IcebergSpec.from_text(COLUMNS, self.by, sort_by)
        )
        if self.call == "project":
            return lambda: client.project(spec, self.argument).buckets
        if self.call == "assign":
            assert isinstance(spec, PaimonSpec)
            assigner = stack.enter_context(client.assigner(spec))
            assigner.complete_table()
            return lambda: _decoded(assigner.assign(data))
        cluster = Clustering(AXES) if self.call == "hilbert" else None
        return lambda: _decoded(client.partition(spec, data, sort=bool(sort_by), cluster=cluster))

    def python_answer(self, result: Any) -> npt.ArrayLike:
        if self.call in ("evaluate", "project"):
            return np.asarray(result)
        return _flat(group.rows for group in result)

    def cli_words(self, folder: Path) -> list[str]:
        table = [f"--columns={COLUMNS}", f"--by={self.by}"]
        if self.paimon:
            table = [f"--paimon-schema={folder}/paimon"]
        lines = f"{folder}/lines"
        return {
            "partition": ["partition", *table, lines],
            "sort": ["partition", *table, "--sort", f"--sort-by={self.argument}", lines],
            "hilbert": ["partition", *table, *(f"--hilbert={axis}" for axis in AXES), lines],
            "evaluate": ["eval", table[0], self.argument, lines],
            "assign": ["assign", *table, f"--index={folder}/index", lines],
            "project": ["project", *table, f"--filter={self.argument}"],
        }[self.call]

    def cli_answer(self, output: bytes) -> npt.ArrayLike:
        lines = json.loads(b"[%b]" % b",".join(output.splitlines()))
        if self.call == "evaluate":
            return np.asarray(lines)
        if self.call == "project":
            return np.asarray(lines[0]["buckets"])
        if self.call != "assign":
            return _flat(line["rows"] for line in lines)
        buckets = defaultdict(list)
        for row, (action,) in enumerate(lines):
            buckets[action["bucket"]].append(row)
        return _flat(buckets.values())


def _decoded(groups: Any) -> Any:
    """Tuples are decoded when first read, which must be timed too."""
    _ = groups.partitions
    return groups


def _flat(groups: Iterable[Sequence[int]]) -> npt.ArrayLike:
    return np.concatenate([part for rows in groups for part in ([len(rows)], rows)])


def _as_lists(batch: pa.RecordBatch) -> bytes:
    message = batch_pb2.Batch()
    for name, values in zip(batch.column_names, batch.columns, strict=True):
        listed = message.columns.columns.add(name=name).list
        listed.null_rows.extend(np.flatnonzero(values.is_null()).tolist())
        if pa.types.is_timestamp(values.type):
            listed.timestamps.unit = batch_pb2.TIME_UNIT_MICROSECONDS
            listed.timestamps.with_zone = True
            listed.timestamps.values.extend(_numbers(values))
        elif pa.types.is_integer(values.type):
            listed.longs.values.extend(_numbers(values))
        else:
            listed.strings.values.extend(values.cast(pa.string()).fill_null("").to_pylist())
    return bytes(message.SerializeToString())


def _numbers(values: pa.Array) -> Any:
    return values.cast(pa.int64()).fill_null(0).to_numpy().tolist()
