"""What a suite has to work with."""

import dataclasses
import subprocess
from pathlib import Path

from bench.contenders import Worker
from harness import REPOSITORY, Server
from java import java_command

# Long enough for the JIT's top tier to compile the loop, and for the heap to settle.
JAVA_WARM_UP_SECONDS = 3


@dataclasses.dataclass(frozen=True)
class Setting:
    program: Path  # partitiond_bench
    server: Server
    data: Path  # a scratch folder, from which workers read their input
    exchange_dir: Path  # the server's, in memory
    only: str = ""  # words that pick some of a suite's rows

    def cpp_command(self, job: str) -> list[str]:
        return [str(self.program), job, str(self.data), self.server.address, str(self.exchange_dir)]

    def wants(self, row: str) -> bool:
        return any(word in row.lower() for word in self.only.lower().split(","))

    def cpp(self, name: str, job: str, *, calls_server: bool = False) -> Worker:
        command = self.cpp_command(job)
        return Worker(name, command, server_pid=self.server.process.pid if calls_server else None)

    def build_go(self, worker: str) -> str:
        program, module = str(self.data / "go_worker"), REPOSITORY / "client/examples/go"
        subprocess.run(["go", "build", "-o", program, f"./bench/{worker}"], cwd=module, check=True)
        return program

    def java(self, name: str, main_class: str, job: str) -> Worker:
        return Worker(name, java_command(main_class, job, str(self.data)), JAVA_WARM_UP_SECONDS)
