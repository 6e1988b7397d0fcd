"""The things that are timed. One clock, in this process, times them all.

A worker is a program in another language. For each line of its standard input, a count, it does its
job that many times and prints an empty line. When its input ends it prints its last answer, as
little-endian 32-bit integers, and exits.
"""

import ctypes
import os
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import numpy.typing as npt

Answer = npt.NDArray[np.int32]


class Contender(Protocol):
    name: str
    warm_up_seconds: float

    def run(self, calls: int) -> None: ...

    def cpu_ns(self) -> int:
        """CPU time so far, of every thread of every process that does the work."""

    def finish(self) -> Answer: ...


class InProcess:
    """A Python function. `to_answer` converts its result, and is not timed."""

    warm_up_seconds = 0.2

    def __init__(
        self,
        name: str,
        job: Callable[[], Any],
        to_answer: Callable[[Any], npt.ArrayLike] = np.asarray,
        server_pid: int | None = None,
    ) -> None:
        self.name = name
        self._job = job
        self._to_answer = to_answer
        self._server_pid = server_pid
        self.result = None

    def run(self, calls: int) -> None:
        for _ in range(calls):
            self.result = self._job()

    def cpu_ns(self) -> int:
        return _cpu_ns(os.getpid(), self._server_pid)

    def finish(self) -> Answer:
        return np.asarray(self._to_answer(self.result), np.int32)


class Worker:
    def __init__(
        self,
        name: str,
        command: Sequence[str],
        warm_up_seconds: float = 0.2,
        server_pid: int | None = None,
    ) -> None:
        self.name = name
        self.warm_up_seconds = warm_up_seconds
        self._server_pid = server_pid
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def run(self, calls: int) -> None:
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(b"%d\n" % calls)
        self._process.stdin.flush()
        if self._process.stdout.readline() != b"\n":
            raise RuntimeError(f"{self.name} failed")

    def cpu_ns(self) -> int:
        return _cpu_ns(self._process.pid, self._server_pid)

    @property
    def pid(self) -> int:
        return self._process.pid

    def peak_resident_bytes(self) -> int:
        return peak_resident_bytes(self.pid)

    def finish(self) -> Answer:
        output, _ = self._process.communicate()
        if self._process.returncode != 0:
            raise RuntimeError(f"{self.name} failed")
        return np.frombuffer(output, "<i4")


def peak_resident_bytes(pid: int) -> int:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024


_LIBC = ctypes.CDLL(None)


def _cpu_ns(*pids: int | None) -> int:
    total = 0
    for pid in filter(None, pids):
        clock = ctypes.c_int()
        if error := _LIBC.clock_getcpuclockid(pid, ctypes.byref(clock)):
            raise OSError(error, os.strerror(error))
        total += time.clock_gettime_ns(clock.value)
    return total
