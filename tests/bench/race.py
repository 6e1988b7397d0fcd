"""Times contenders at one job, checks that they agree, and prints the results as Markdown."""

import dataclasses
import statistics
import time
from collections.abc import Sequence

import numpy as np
from bench.contenders import Contender

ROUNDS = 21
SECONDS_PER_TURN = 0.04
SLOW_CALL_SECONDS = 1  # One such call is warm-up enough.


@dataclasses.dataclass(frozen=True)
class Timing:
    """Nanoseconds a row, in each round."""

    wall: list[float] = dataclasses.field(default_factory=list)
    cpu: list[float] = dataclasses.field(default_factory=list)


def take_turns(rows: int, contenders: Sequence[Contender], rounds: int) -> dict[str, Timing]:
    """Contenders take short turns, so that a slow spell of the machine falls on all of them."""
    calls = {contender.name: _warm_up(contender) for contender in contenders}
    timings = {contender.name: Timing() for contender in contenders}
    for _ in range(rounds):
        for contender in contenders:
            count, timing = calls[contender.name], timings[contender.name]
            cpu, wall = contender.cpu_ns(), time.perf_counter_ns()
            contender.run(count)
            timing.wall.append((time.perf_counter_ns() - wall) / (count * rows))
            timing.cpu.append((contender.cpu_ns() - cpu) / (count * rows))
    return timings


def race(rows: int, contenders: Sequence[Contender], rounds: int = ROUNDS) -> dict[str, Timing]:
    timings = take_turns(rows, contenders, rounds)
    first, *others = [contender.finish() for contender in contenders]
    if len(first) < rows:
        raise RuntimeError(f"{contenders[0].name} left rows out of its answer")
    for contender, answer in zip(contenders[1:], others, strict=True):
        if not np.array_equal(first, answer):
            raise RuntimeError(f"{contenders[0].name} and {contender.name} give different answers")
    return timings


def _warm_up(contender: Contender) -> int:
    """Returns how many calls fill a turn."""
    start = time.perf_counter()
    contender.run(1)
    if time.perf_counter() - start > contender.warm_up_seconds + SLOW_CALL_SECONDS:
        return 1
    calls, deadline = 1, time.perf_counter() + contender.warm_up_seconds
    while True:
        start = time.perf_counter()
        contender.run(calls)
        end = time.perf_counter()
        calls = max(1, round(calls * SECONDS_PER_TURN / (end - start)))
        if end > deadline:
            return calls


def fastest(timings: dict[str, Timing], *names: str) -> str:
    return min(names, key=lambda name: statistics.median(timings[name].wall))


def verdict(ratio: float, target: float | None) -> str:
    return f"{target:g}x: {'met' if ratio >= target else '**missed**'}" if target else ""


def ceiling_verdict(ratio: float, most: float | None) -> str:
    return f"within {most:g}x: {'met' if ratio <= most else '**missed**'}" if most else ""


def speedup(ours: Timing, theirs: Timing) -> float:
    return statistics.median(slow / fast for slow, fast in zip(theirs.wall, ours.wall, strict=True))


def print_table(title: str, head: Sequence[str], lines: Sequence[Sequence[str]]) -> None:
    """The first column and the targets are text, and the rest are figures."""
    if not lines:
        return
    rules = ["---" if name in (head[0], "Target") else "--:" for name in head]
    print(f"\n### {title}\n")
    for cells in (head, rules, *lines):
        print(f"| {' | '.join(cells)} |", flush=True)


def report(
    title: str, timings: dict[str, Timing], baseline: str, targets: dict[str, float] | None = None
) -> None:
    """`targets` says how many times as fast as `baseline` a contender is meant to be."""
    head = ["", "Wall, ns/row", "Middle half", "CPU, ns/row", f"Speed against {baseline}", "Target"]
    lines = []
    for name, timing in timings.items():
        low, wall, high = statistics.quantiles(timing.wall, n=4, method="inclusive")
        cpu = statistics.median(timing.cpu)
        ratio = speedup(timing, timings[baseline])
        cells = [name, f"{wall:.2f}", f"{low:.2f} to {high:.2f}", f"{cpu:.2f}", f"{ratio:.2f}x"]
        lines.append([*cells, verdict(ratio, (targets or {}).get(name))])
    print_table(title, head, lines)
