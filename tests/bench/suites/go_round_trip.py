"""The whole job through the Go client, beside iceberg-go in process."""

import pyarrow as pa
from bench.client_race import EXCHANGE, PLAIN, race_client
from bench.contenders import Worker
from bench.data import USUAL
from bench.setting import JAVA_WARM_UP_SECONDS, Setting


def run(setting: Setting) -> None:
    program, server = setting.build_go("roundtrip"), setting.server

    def entrants(batch: pa.RecordBatch, key: str) -> list[Worker]:
        local = [program, str(setting.data), key]
        remote = [*local, server.address]
        # As for Java: a large heap takes a few calls to reach its size.
        warm_up = JAVA_WARM_UP_SECONDS if len(batch) > USUAL else 0.2
        return [
            Worker(PLAIN, remote, warm_up, server.process.pid),
            Worker(EXCHANGE, [*remote, str(setting.exchange_dir)], warm_up, server.process.pid),
            Worker("iceberg-go", local, warm_up),
        ]

    race_client(setting, "Go", entrants, {PLAIN: 5})
