"""Runs and times the commands of a benchmark."""

import contextlib
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

USUAL_OPEN_FILES = 1024
LONGEST_COMMAND_S = 600

Words = Sequence[object]


class Failure(Exception):
    """A part cannot be measured."""


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    cpu_s: float
    mib: float


def execute(words: Words, folder: Path | None = None, check: bool = True,
            timeout: float = LONGEST_COMMAND_S) -> str:
    """The command's standard output. If it takes too long, it is ended with its children."""
    command = [str(word) for word in words]
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True, errors="replace",
                          process_group=0) as process:
        try:
            output, messages = process.communicate(timeout=timeout)
        except BaseException:
            with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(process.pid, signal.SIGTERM)
                process.wait(10)
            process.kill()
            raise
    if check and process.returncode:
        raise Failure(f"{' '.join(command)} ended with {process.returncode}\n{output}{messages}")
    return output


def measure(words: Words, folder: Path | None = None) -> Cost:
    """GNU time reports the memory, because a child of Python starts with Python's own peak."""
    with tempfile.NamedTemporaryFile("r") as figures:
        started = time.perf_counter()
        execute(["prlimit", f"--nofile={USUAL_OPEN_FILES}",
                 "time", "-o", figures.name, "-f", "%U %S %M", *words], folder)
        seconds = time.perf_counter() - started
        user, system, kib = map(float, figures.read().split())
    return Cost(seconds, user + system, kib / 1024)


def interleave(commands: Sequence[Words], rounds: int) -> list[Cost]:
    """A disturbance only ever adds time, so the least of the rounds is the best estimate."""
    runs = [[measure(words) for words in commands] for _ in range(rounds)]
    return [min(costs) for costs in zip(*runs)]


def typical_pair(first: Words, second: Words, rounds: int,
                 timed: Callable[[Words], Cost] = measure) -> tuple[float, float]:
    """The seconds of the round with the median ratio. On a shared host the speed of a core
    changes from one second to the next, so only neighbouring runs compare."""
    pairs = [(timed(first).seconds, timed(second).seconds) for _ in range(rounds)]
    return sorted(pairs, key=lambda pair: pair[0] / pair[1])[rounds // 2]


def bytes_in(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
