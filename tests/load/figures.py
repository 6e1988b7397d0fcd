"""Reads a server's figures, and prints figures as Markdown."""

import collections
import os
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path


def total(page: str, metric: str) -> float:
    """The sum of a metric's series on a metrics page."""
    values = re.findall(rf"^{metric}(?:{{.*}})? (\S+)$", page, re.MULTILINE)
    if not values:
        raise LookupError(f"the server has no metric {metric}")
    return sum(map(float, values))


def calls_by_code(page: str) -> collections.Counter[str]:
    counts = collections.Counter()
    series = r'^grpc_server_handled_total{.*grpc_code="(\w+)".*} (\S+)$'
    for code, count in re.findall(series, page, re.MULTILINE):
        counts[code] += int(float(count))
    return +counts


def spell_counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in sorted(counts.items()))


def machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else os.uname().machine}"


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in [header, *rows]]
    lines.insert(1, "|---" * len(header) + "|")
    return "\n".join(lines)


def conclude(markdown: str, failures: list[str]) -> None:
    print(markdown, flush=True)
    if failures:
        sys.exit("\n".join(f"error: {failure}" for failure in failures))
