"""Runs deploy/ghz's scenarios, each against a server of its own. See scripts/load."""

import dataclasses
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from figures import calls_by_code, conclude, machine, spell_counts, table, total
from google.protobuf import wrappers_pb2
from harness import REPOSITORY, free_port, start_server
from workloads import COSTLY, Workload


@dataclasses.dataclass(frozen=True)
class Scenario:
    # What is too large to keep in the scenario's file.
    workload: Workload | None = None
    batches_a_call: int = 1
    codes: tuple[str, ...] = ("OK",)


SCENARIOS = {
    "tiny": Scenario(),
    "large": Scenario(Workload(65_536)),
    "streams": Scenario(Workload(8_192), batches_a_call=32),
    "overload": Scenario(COSTLY, codes=("OK", "Unavailable")),
}


def run_ghz(name: str, host: str) -> dict:
    scenario = SCENARIOS[name]
    command = ["ghz", "--config", f"deploy/ghz/{name}.json", "--format", "json"]
    with tempfile.NamedTemporaryFile() as payload:
        if scenario.workload:
            for message in scenario.workload.stream(scenario.batches_a_call):
                # ghz reads a varint length and a message: a field of bytes without its tag.
                payload.write(wrappers_pb2.BytesValue(value=message).SerializeToString()[1:])
            payload.flush()
            command += ["--binary-file", payload.name]
        ghz = subprocess.run(
            [*command, host], cwd=REPOSITORY, stdout=subprocess.PIPE, check=True, timeout=120
        )
    return json.loads(ghz.stdout)


def measure(bin_dir: Path, name: str) -> tuple[list[str], list[str]]:
    """A scenario's row of the table, and what went wrong."""
    host = f"127.0.0.1:{free_port()}"
    with start_server(bin_dir, "--listen", host) as server:
        report = run_ghz(name, host)
        page = server.metrics()

    by_ghz, by_server = report["statusCodeDistribution"], dict(calls_by_code(page))
    failures = []
    if by_ghz != by_server:
        failures.append(f"{name}: ghz counted {by_ghz}, but the server {by_server}")
    if set(by_ghz) != set(SCENARIOS[name].codes):
        failures.append(
            f"{name}: expected {SCENARIOS[name].codes}, but saw {by_ghz}: "
            f"{report['errorDistribution']}"
        )

    seconds = report["total"] / 1e9
    latencies = {at["percentage"]: at["latency"] for at in report["latencyDistribution"] or []}
    row = [
        name,
        f"{by_ghz.get('OK', 0) / seconds:,.0f}",
        f"{total(page, 'partitiond_rows_total') / seconds:,.0f}",
        *(f"{latencies.get(percent, float('nan')) / 1e6:,.2f}" for percent in (50, 99)),
        spell_counts(by_ghz),
        spell_counts(by_server),
    ]
    return row, failures


def main(names: list[str]) -> None:
    if unknown := set(names) - set(SCENARIOS):
        sys.exit(f"error: no scenario is called {min(unknown)!r}. Try: {' '.join(SCENARIOS)}")
    bin_dir = Path(os.environ["PARTITIOND_BIN"])
    rows, failures = zip(*(measure(bin_dir, name) for name in names or SCENARIOS), strict=True)
    header = ["Scenario", "OK calls/s", "Rows/s", "p50 ms", "p99 ms", "By ghz", "By the server"]
    conclude(
        f"ghz and the server share {machine()}.\n\n{table(header, rows)}",
        [failure for listed in failures for failure in listed],
    )


if __name__ == "__main__":
    main(sys.argv[1:])
