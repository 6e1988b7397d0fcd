"""The whole job through the Go client, beside iceberg-go in process."""

import pyarrow as pa
from bench.client_race import EXCHANGE, PLAIN, race_client
from bench.contenders import Worker
from bench.setting import Setting


def run(setting: Setting) -> None:
    program, server = setting.build_go("roundtrip"), setting.server

    def entrants(_: pa.RecordBatch, key: str) -> list[Worker]:
        local = [program, str(setting.data), key]
        remote = [*local, server.address]
        return [
            Worker(PLAIN, remote, server_pid=server.process.pid),
            Worker(EXCHANGE, [*remote, str(setting.exchange_dir)], server_pid=server.process.pid),
            Worker("iceberg-go", local),
        ]

    race_client(setting, "Go", entrants, {PLAIN: 5})
