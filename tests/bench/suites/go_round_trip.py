"""The whole job through the Go client, beside iceberg-go in process."""

import subprocess

import pyarrow as pa
from bench.client_race import EXCHANGE, PLAIN, race_client
from bench.contenders import Worker
from bench.setting import Setting
from harness import REPOSITORY


def run(setting: Setting) -> None:
    program, server = str(setting.data / "go_worker"), setting.server
    module = REPOSITORY / "client/examples/go"
    subprocess.run(["go", "build", "-o", program, "./bench"], cwd=module, check=True)

    def entrants(_: pa.RecordBatch, key: str) -> list[Worker]:
        local = [program, str(setting.data), key]
        remote = [*local, server.address]
        return [
            Worker(PLAIN, remote, server_pid=server.process.pid),
            Worker(EXCHANGE, [*remote, str(setting.exchange_dir)], server_pid=server.process.pid),
            Worker("iceberg-go", local),
        ]

    race_client(setting, "Go", entrants, {PLAIN: 5})
