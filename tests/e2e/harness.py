"""Runs the built programs for end-to-end tests."""

import contextlib
import dataclasses
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
PATIENCE_SECONDS = 30


@dataclasses.dataclass(frozen=True)
class Server:
    address: str
    metrics_url: str
    log_path: Path
    process: subprocess.Popen

    def log(self) -> str:
        return self.log_path.read_text(errors="replace")

    def metrics(self) -> str:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(self.metrics_url, timeout=PATIENCE_SECONDS) as reply:
            return reply.read().decode()


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextlib.contextmanager
def socket_directory() -> Iterator[Path]:
    """A temporary directory. pytest's own can outgrow the 107 bytes of a socket's path."""
    with tempfile.TemporaryDirectory(prefix="partitiond-") as directory:
        yield Path(directory)


@contextlib.contextmanager
def start_server(bin_dir: Path, *flags: str) -> Iterator[Server]:
    """Runs partitiond with extra flags, on a socket and a metrics port of its own."""
    with socket_directory() as directory:
        socket_path = directory / "api.sock"
        address = f"unix:{socket_path}"
        metrics_address = f"127.0.0.1:{free_port()}"
        log_path = directory / "server.log"
        command = [bin_dir / "partitiond", "--listen", address, "--metrics-listen", metrics_address]
        with log_path.open("wb") as log:
            process = subprocess.Popen([*command, *flags], stdout=log, stderr=subprocess.STDOUT)
        server = Server(address, f"http://{metrics_address}/metrics", log_path, process)
        try:
            _wait_until_listening(server, socket_path)
            yield server
        finally:
            _stop(process)


def _wait_until_listening(server: Server, socket_path: Path) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while server.process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as probe:
            probe.connect(str(socket_path))
            server.metrics()
            return
        time.sleep(0.01)
    raise RuntimeError(f"partitiond did not start:\n{server.log()}")


def _stop(process: subprocess.Popen) -> None:
    process.terminate()
    try:
        process.wait(PATIENCE_SECONDS)
    finally:
        process.kill()
