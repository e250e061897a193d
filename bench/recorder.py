"""Measures what recording costs, beside the untraced program and EZTrace.

Example: python3 bench/recorder.py --rounds 3 cpu memory
"""

import argparse
import ctypes
import json
import os
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
UNTRACED, OURS, PEER = TOOLS = ("untraced", "ranktrace", "eztrace")
LOCAL_MPI = ROOT / "scripts/local-mpi.env"
MELT = Path("/usr/share/lammps/examples/melt/in.melt")
CALLS_AN_ITERATION = 4
PR_SET_CHILD_SUBREAPER = 36


@dataclass(frozen=True)
class Job:
    ranks: int
    words: Sequence[object]


@dataclass(frozen=True)
class Run:
    output: str
    cpu_s: float  # of every process that the command started, the keeper included
    ended_at: float  # when the command returned, on CLOCK_MONOTONIC
    opened_at: float  # when our trace had been opened after that
    trace_bytes: int
    calls: int  # in our trace

    def printed(self, name: str) -> float:
        found = re.search(rf"{name}=([0-9.]+)", self.output)
        if not found:
            sys.exit(f"the program did not print {name}:\n{self.output}")
        return float(found[1])


@dataclass(frozen=True)
class Row:
    measure: str
    unit: str
    ours: float
    peer: float
    limit: float  # the target holds if ours is no more than this
    target: str


def children_cpu_s() -> float:
    """Waits for all descendants, and returns the CPU time of all that have ended so far."""
    try:
        while True:
            os.wait()
    except ChildProcessError:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime


def execute(words: Sequence[object], folder: Path) -> str:
    done = subprocess.run([str(word) for word in words], cwd=folder, stdin=subprocess.DEVNULL,
                          capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        sys.exit(f"{' '.join(done.args)} ended with {done.returncode}\n{done.stderr}")
    return done.stdout


@dataclass(frozen=True)
class Bench:
    build: Path
    rounds: int
    tools: Sequence[str]

    def loop(self, ranks: int, *arguments: object) -> Job:
        return Job(ranks, [self.build / "programs/openmpi/loop", *arguments])

    def run(self, tool: str, job: Job, count_calls: bool) -> Run:
        ranktrace = self.build / "bin/ranktrace"
        launcher = ["mpirun.openmpi", "-n", job.ranks]
        with tempfile.TemporaryDirectory(prefix="bench-") as name:
            folder = Path(name)
            command = {
                UNTRACED: launcher,
                OURS: [ranktrace, "record", "--no-report", "-o", "trace", "--", *launcher],
                PEER: [*launcher, "eztrace", "-t", "openmpi"],
            }[tool]
            before = children_cpu_s()
            output = execute([*command, *job.words], folder)
            ended_at = time.monotonic()
            cpu_s = children_cpu_s() - before
            if tool == OURS:
                execute([ranktrace, "status", "trace"], folder)
            opened_at = time.monotonic()
            size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
            calls = 0
            if tool == OURS and count_calls:
                report = json.loads(execute([ranktrace, "report", "--json", "trace"], folder))
                calls = sum(rank["calls"] for rank in report["per_rank"])
        return Run(output, cpu_s, ended_at, opened_at, size, calls)

    def interleave(self, job: Job, rounds: int,
                   count_calls: bool = False) -> Mapping[str, list[Run]]:
        runs: dict[str, list[Run]] = {tool: [] for tool in self.tools}
        for _ in range(rounds):
            for tool in self.tools:
                runs[tool].append(self.run(tool, job, count_calls))
        return runs


def figures(runs: Mapping[str, list[Run]], value: Callable[[Run], float],
            pick: Callable[[list[float]], float] = statistics.median) -> dict[str, float]:
    """One figure for each tool; NaN for a tool that was left out."""
    return {tool: pick([value(run) for run in runs[tool]]) if tool in runs else float("nan")
            for tool in TOOLS}


def added(by_tool: Mapping[str, float]) -> tuple[float, float]:
    return by_tool[OURS] - by_tool[UNTRACED], by_tool[PEER] - by_tool[UNTRACED]


def measure_cpu(bench: Bench) -> Iterator[Row]:
    iterations = 2_500_000
    # A disturbance only ever adds CPU time, so the least of the rounds is the best estimate.
    empty, full = (figures(bench.interleave(bench.loop(1, count), bench.rounds),
                           lambda run: run.cpu_s, min) for count in (0, iterations))
    calls = iterations * CALLS_AN_ITERATION
    ours, peer = added({tool: (full[tool] - empty[tool]) / calls * 1e9 for tool in TOOLS})
    yield Row("CPU time added a call", "ns", ours, peer, peer / 5, "1/5 of EZTrace")


def measure_bytes(bench: Bench) -> Iterator[Row]:
    for steps in (250, 2500):
        with tempfile.NamedTemporaryFile("w") as script:
            script.write(re.sub(r"(?m)^run\s+\d+", f"run {steps}", MELT.read_text()))
            script.flush()
            job = Job(4, [shutil.which("lmp") or "lmp", "-in", script.name, "-log", "none"])
            runs = bench.interleave(job, 1, count_calls=True)
        size = figures(runs, lambda run: run.trace_bytes / runs[OURS][0].calls)
        yield Row(f"Size a call, LAMMPS melt, {steps} steps", "B", size[OURS], size[PEER],
                  min(4, size[PEER] / 10), "4 B, and 1/10 of EZTrace")


def measure_memory(bench: Bench) -> Iterator[Row]:
    for label, variant in (("the same message", "same"), ("new tags and sizes", "varied")):
        runs = bench.interleave(bench.loop(1, 10_000_000 // CALLS_AN_ITERATION, variant), 1)
        ours, peer = added(figures(runs, lambda run: run.printed("peak_kib") / 1024))
        yield Row(f"Memory added a rank, {label}", "MiB", ours, peer, 4, "4 MiB")


def measure_exit(bench: Bench) -> Iterator[Row]:
    for ranks in (4, 64):
        runs = bench.interleave(bench.loop(ranks, 2500), bench.rounds)
        took = figures(runs, lambda run: (run.ended_at - run.printed("finalize_at")) * 1e3)
        yield Row(f"Added from MPI_Finalize to exit, {ranks} ranks", "ms", *added(took),
                  max(20, took[UNTRACED] / 10), f"20 ms, or 10% of {took[UNTRACED]:.0f} ms")


def measure_readable(bench: Bench) -> Iterator[Row]:
    # One round only: on two cores, starting 256 ranks takes a minute.
    short, long = (
        figures(bench.interleave(bench.loop(256, iterations), 1),
                lambda run: run.opened_at - run.printed("finalize_at"))
        for iterations in (25, 2500))
    yield Row("Last call to readable trace, 256 ranks, 100x", "s", long[OURS], long[PEER],
              short[OURS] * 1.2,
              f"1x plus 20% (1x: {short[OURS]:.2f} s, EZTrace {short[PEER]:.2f} s, "
              f"untraced {short[UNTRACED]:.2f} s)")


MEASURES = {"cpu": measure_cpu, "bytes": measure_bytes, "memory": measure_memory,
            "exit": measure_exit, "readable": measure_readable}


def show(row: Row) -> bool:
    holds = row.ours <= row.limit
    ratio = row.ours / row.peer if row.peer else float("nan")
    verdict = "holds" if holds else "MISSED" if row.ours > row.limit else "-"
    print(f"{row.measure:<46}{row.ours:>9.2f}{row.peer:>9.2f} {row.unit:<4}{ratio:>7.3f}  "
          f"{verdict:<7}at most {row.target}", flush=True)
    return verdict != "MISSED"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="*", metavar="MEASURE",
                        help=f"any of {', '.join(MEASURES)}; all by default")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build tree")
    parser.add_argument("--rounds", type=int, default=5, help="repetitions of each timing")
    parser.add_argument("--no-peer", action="store_true", help="leave out EZTrace")
    options = parser.parse_args()
    for name in set(options.measures) - set(MEASURES):
        parser.error(f"there is no measure '{name}'")

    # The keeper leaves its parent. Adopting it is the only way to learn its CPU time.
    if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
        sys.exit("cannot adopt orphaned processes")
    os.environ.update(re.findall(r"(?m)^(\w+)=(.*)$", LOCAL_MPI.read_text()))
    bench = Bench(options.build.resolve(), options.rounds,
                  (UNTRACED, OURS) if options.no_peer else TOOLS)
    print(f"{'Measure':<46}{'ranktrace':>9}{'EZTrace':>9}{'ratio':>12}  target", flush=True)
    held = [show(row) for name in options.measures or MEASURES for row in MEASURES[name](bench)]
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
