"""What the benchmarks share: their options, timing a command, and the table of results."""

import argparse
import os
import re
import resource
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
USUAL_OPEN_FILES = 1024


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    cpu_s: float
    mib: float


@dataclass(frozen=True)
class Row:
    """A target holds if `ours` is no more than `limit` times `peer`."""
    measure: str
    unit: str
    ours: float
    peer: float
    peer_name: str
    limit: float


def option_parser(description: str | None, measures: Iterable[str]) -> argparse.ArgumentParser:
    """Its result has `measures` (the chosen ones, else all), `build` and `rounds`."""
    known = list(measures)

    def known_measure(name: str) -> str:
        if name not in known:
            raise argparse.ArgumentTypeError(f"there is no measure '{name}'")
        return name

    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("measures", nargs="*", metavar="MEASURE", type=known_measure,
                        default=known, help=f"any of {', '.join(known)}; all by default")
    parser.add_argument("--build", type=lambda path: Path(path).resolve(), default=ROOT / "build",
                        help="the build tree")
    parser.add_argument("--rounds", type=int, default=5, help="repetitions of each timing")
    return parser


def keep_mpi_local() -> None:
    os.environ.update(re.findall(r"(?m)^(\w+)=(.*)$",
                                 (ROOT / "scripts/local-mpi.env").read_text()))


def limit_open_files() -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (USUAL_OPEN_FILES, USUAL_OPEN_FILES))


def measure(words: Sequence[object], folder: Path | None = None) -> Cost:
    """GNU time reports the memory, because a child of Python starts with Python's own peak."""
    started = time.perf_counter()
    done = subprocess.run(["time", "-f", "%U %S %M", *map(str, words)], cwd=folder,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True,
                          preexec_fn=limit_open_files)
    seconds = time.perf_counter() - started
    if done.returncode:
        sys.exit(f"{' '.join(map(str, words))} failed:\n{done.stderr}")
    user, system, kib = map(float, done.stderr.split()[-3:])
    return Cost(seconds, user + system, kib / 1024)


def interleave(commands: Sequence[Sequence[object]], rounds: int) -> list[Cost]:
    """A disturbance only ever adds time, so the least of the rounds is the best estimate."""
    runs = [[measure(words) for words in commands] for _ in range(rounds)]
    return [min(costs) for costs in zip(*runs)]


def typical_pair(first: Sequence[object], second: Sequence[object],
                 rounds: int) -> tuple[float, float]:
    """The seconds of the round with the median ratio. On a shared host the speed of a core
    changes from one second to the next, so only neighbouring runs compare."""
    pairs = [(measure(first).seconds, measure(second).seconds) for _ in range(rounds)]
    return sorted(pairs, key=lambda pair: pair[0] / pair[1])[rounds // 2]


def show(rows: Iterable[Row]) -> int:
    """Prints each row as it comes, and returns the exit status: 1 if a target was missed. A row
    whose peer is NaN, because it was left out, is not judged."""
    print(f"{'Measure':<50}{'ranktrace':>10}{'beside':>15}{'ratio':>26}  target", flush=True)
    status = 0
    for row in rows:
        ratio = row.ours / row.peer if row.peer else float("nan")
        verdict = "holds" if ratio <= row.limit else "MISSED" if ratio > row.limit else "-"
        status |= verdict == "MISSED"
        print(f"{row.measure:<50}{row.ours:>10.2f} {row.unit:<4}{row.peer:>10.2f} "
              f"{row.peer_name:<18}{ratio:>7.3f}  {verdict:<7}at most {row.limit:.3g}", flush=True)
    return status
