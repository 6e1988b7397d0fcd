"""Each feature and shape of data, through each client and form of batch."""

import contextlib
import dataclasses
import json
import statistics
import subprocess
import tempfile
from pathlib import Path

from bench.columns import (
    BY_ID,
    BY_TEXT,
    GAPS,
    ID,
    TEXT,
    Make,
    drawn,
    encoded,
    longs,
    make_batch,
    prices,
    skewed,
    strings,
    timestamps,
)
from bench.contenders import Contender, InProcess, Worker
from bench.data import HUGE, LARGE, SMALL, USUAL
from bench.race import print_table, race
from bench.setting import Setting
from bench.tasks import Task
from harness import start_server
from paimon_cases import Field, schema_json
from partitiond import Client

ROUNDS, WARM_UP_SECONDS = 3, 0.03
ROUTES = (
    "C++ Arrow",
    "on AVX2",
    "C++ stream",
    "C++ lists",
    "C++ JSON",
    "Python Arrow",
    "Python JSON",
    "Go Arrow",
    "Go JSON",
    "CLI",
)


@dataclasses.dataclass(frozen=True)
class Case:
    name: str
    task: Task
    columns: dict[str, Make]
    sizes: tuple[int, ...] = (USUAL,)


def paimon(buckets: int) -> str:
    options = {"bucket": buckets, "dynamic-bucket.target-row-num": 100_000}
    return str(schema_json([Field("id", "BIGINT NOT NULL", [])], [], ["id"], options))


KEYED, WORDS, IDS = {"ts": timestamps, "id": ID}, {"ts": timestamps, "text": TEXT}, {"id": ID}
BOTH = (USUAL, LARGE)
FILTER = json.dumps({"type": "in", "term": "id", "values": [3, 5, 8]})
CASES = [
    Case("Long key", Task(by=BY_ID), KEYED, (1, SMALL, USUAL, HUGE)),
    Case("String key", Task(by=BY_TEXT), WORDS, BOTH),
    Case("A tenth null", Task(by=BY_ID), GAPS),
    Case("One partition", Task(by="id"), {"id": longs(1)}),
    Case("A partition a row", Task(by="id"), IDS, BOTH),
    Case("Dictionary", Task(by="text"), {"text": encoded(drawn(200, TEXT))}),
    Case("Skewed strings", Task(by="text"), {"text": skewed(TEXT)}),
    Case("Decimals", Task(by="truncate(100000, price)"), {"price": prices}),
    Case(
        "Very long strings", Task(by="bucket(16, text)"), {"text": strings(4_000, 60_000)}, (SMALL,)
    ),
    Case("Sorted by a long", Task("sort", "day(ts)", argument="id"), KEYED, BOTH),
    Case("Sorted by a string", Task("sort", "day(ts)", argument="text"), WORDS, BOTH),
    Case("Hilbert curve", Task("hilbert", "day(ts)"), KEYED),
    Case("Derived column", Task(by="bucket(16, UPPER($text))"), {"text": TEXT}),
    Case("Evaluate", Task("evaluate", argument="LENGTH($text)"), {"text": TEXT}, BOTH),
    Case("Paimon fixed", Task(paimon=paimon(16)), IDS),
    Case("Paimon dynamic", Task("assign", paimon=paimon(-1)), IDS, BOTH),
    Case("Project", Task("project", paimon=paimon(16), argument=FILTER), IDS, (1,)),
]


def run(setting: Setting) -> None:
    go_worker = setting.build_go("tasks")
    # Other processors have no such target, and their second column repeats the first.
    narrow = ["--simd-target=AVX2"] if "avx2" in Path("/proc/cpuinfo").read_text() else []
    lines = []
    with start_server(setting.program.parent, *narrow) as narrow_server:
        for case in CASES:
            for rows in case.sizes:
                if setting.wants(f"{case.name} {rows}"):
                    cells = _race(setting, case, rows, go_worker, narrow_server.address)
                    lines.append([case.name, f"{rows:,}", *cells])
    print_table("Wall time through each interface, in ns a row", ["", "Rows", *ROUTES], lines)


def _race(setting: Setting, case: Case, rows: int, go_worker: str, narrow: str) -> list[str]:
    task, address = case.task, setting.server.address
    table = make_batch(case.columns, rows)
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=setting.data)))
        lines = task.write(folder, table)
        client = stack.enter_context(Client(address))

        def cpp(name: str, form: str, server: str = address) -> Worker:
            return Worker(name, [str(setting.program), f"task-{form}", str(folder), server, ""])

        cli = [setting.program.with_name("partitionctl"), *task.cli_words(folder)]
        cli += ["--output=json", f"--server={address}"]
        contenders: list[Contender] = [
            cpp("C++ Arrow", "arrow"),
            cpp("on AVX2", "arrow", narrow),
            cpp("C++ lists", "lists"),
            cpp("C++ JSON", "json"),
            InProcess("Python Arrow", task.in_python(client, table, stack), task.python_answer),
            InProcess("Python JSON", task.in_python(client, lines, stack), task.python_answer),
            Worker("Go Arrow", [go_worker, str(folder), address, "rows.arrow"]),
            Worker("Go JSON", [go_worker, str(folder), address, "lines"]),
            InProcess("CLI", lambda: subprocess.check_output(cli), task.cli_answer),
        ]
        if task.call in ("partition", "sort", "hilbert"):
            contenders.append(cpp("C++ stream", "stream"))
        for contender in contenders:
            contender.warm_up_seconds = WARM_UP_SECONDS
        timings = race(rows, contenders, ROUNDS)
    walls = {name: f"{statistics.median(timing.wall):,.0f}" for name, timing in timings.items()}
    return [walls.get(route, "") for route in ROUTES]
