"""Reads what is in deploy/, and runs the programs that check it."""

import contextlib
import json
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import yaml
from harness import PATIENCE_SECONDS, REPOSITORY

DEPLOY = REPOSITORY / "deploy"


def run(*command, **options) -> str:
    """The output of a command that must succeed."""
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=PATIENCE_SECONDS, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def render(variant: str) -> dict[str, dict]:
    """The objects of a kustomization, by kind."""
    text = run("kubectl", "kustomize", DEPLOY / "kubernetes" / variant)
    objects = list(yaml.safe_load_all(text))
    by_kind = {item["kind"]: item for item in objects}
    assert len(by_kind) == len(objects)
    return by_kind


def server_container(pod_spec: dict) -> dict:
    containers = pod_spec.get("initContainers", []) + pod_spec["containers"]
    return next(container for container in containers if container["name"] == "partitiond")


def compose_services() -> dict[str, dict]:
    path = DEPLOY / "compose" / "compose.yaml"
    return json.loads(run("docker-compose", "--file", path, "config", "--format=json"))["services"]


@contextlib.contextmanager
def running(
    command: list, log_path: Path, ready: Callable[[], object], **options
) -> Iterator[subprocess.Popen]:
    """Runs a server, and waits until `ready` returns something true."""
    with log_path.open("wb") as log:
        process = subprocess.Popen(command, stdout=log, stderr=subprocess.STDOUT, **options)
    try:
        eventually(lambda: process.poll() is not None or ready(), log_path.read_text)
        assert process.poll() is None, log_path.read_text()
        yield process
    finally:
        process.kill()
        process.wait()


def eventually(condition: Callable[[], object], explain: Callable[[], object]) -> None:
    deadline = time.monotonic() + 4 * PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(OSError):
            if condition():
                return
        time.sleep(0.2)
    raise AssertionError(explain())
