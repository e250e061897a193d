"""Measures what recording costs, beside the untraced program and EZTrace.

Example: python3 bench/recorder.py --rounds 3 cpu memory
"""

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
from dataclasses import dataclass, replace
from pathlib import Path

from table import Row, keep_mpi_local, option_parser, show

UNTRACED, OURS, PEER = TOOLS = ("untraced", "ranktrace", "eztrace")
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
    flags: Sequence[object] = ()  # of record

    def loop(self, ranks: int, *arguments: object) -> Job:
        return Job(ranks, [self.build / "programs/openmpi/loop", *arguments])

    def run(self, tool: str, job: Job, count_calls: bool) -> Run:
        ranktrace = self.build / "bin/ranktrace"
        launcher = ["mpirun.openmpi", "-n", job.ranks]
        with tempfile.TemporaryDirectory(prefix="bench-") as name:
            folder = Path(name)
            command = {
                UNTRACED: launcher,
                OURS: [ranktrace, "record", "--no-report", "-o", "trace", *self.flags, "--",
                       *launcher],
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


def cpu_added_a_call(bench: Bench) -> tuple[float, float]:
    iterations = 2_500_000
    # A disturbance only ever adds CPU time, so the least of the rounds is the best estimate.
    empty, full = (figures(bench.interleave(bench.loop(1, count), bench.rounds),
                           lambda run: run.cpu_s, min) for count in (0, iterations))
    calls = iterations * CALLS_AN_ITERATION
    return added({tool: (full[tool] - empty[tool]) / calls * 1e9 for tool in TOOLS})


def measure_cpu(bench: Bench) -> Iterator[Row]:
    yield Row("CPU time added a call", "ns", *cpu_added_a_call(bench), "EZTrace", 1 / 5)


def measure_callers(bench: Bench) -> Iterator[Row]:
    ours, _ = cpu_added_a_call(replace(bench, tools=(UNTRACED, OURS), flags=("--callers", 3)))
    yield Row("CPU time added a call, with three callers", "ns", ours, 300, "300 ns", 1)


def measure_bytes(bench: Bench) -> Iterator[Row]:
    for steps in (250, 2500):
        with tempfile.NamedTemporaryFile("w") as script:
            script.write(re.sub(r"(?m)^run\s+\d+", f"run {steps}", MELT.read_text()))
            script.flush()
            job = Job(4, [shutil.which("lmp") or "lmp", "-in", script.name, "-log", "none"])
            runs = bench.interleave(job, 1, count_calls=True)
        size = figures(runs, lambda run: run.trace_bytes / runs[OURS][0].calls)
        label = f"Size a call, LAMMPS melt, {steps} steps"
        yield Row(label, "B", size[OURS], size[PEER], "EZTrace", 1 / 10)
        yield Row(label, "B", size[OURS], 4, "4 B", 1)


def measure_memory(bench: Bench) -> Iterator[Row]:
    for label, variant in (("the same message", "same"), ("new tags and sizes", "varied")):
        runs = bench.interleave(bench.loop(1, 10_000_000 // CALLS_AN_ITERATION, variant), 1)
        ours, peer = added(figures(runs, lambda run: run.printed("peak_kib") / 1024))
        yield Row(f"Memory added, {label} (EZTrace {peer:.0f})", "MiB", ours, 4, "4 MiB", 1)


def measure_exit(bench: Bench) -> Iterator[Row]:
    for ranks in (4, 64):
        runs = bench.interleave(bench.loop(ranks, 2500), bench.rounds)
        took = figures(runs, lambda run: (run.ended_at - run.printed("finalize_at")) * 1e3)
        ours, peer = added(took)
        yield Row(f"Added to the exit, {ranks} ranks (EZTrace {peer:.0f})", "ms", ours,
                  max(20, took[UNTRACED] / 10), "20 ms or 10%", 1)


def measure_readable(bench: Bench) -> Iterator[Row]:
    # One round only: on two cores, starting 256 ranks takes a minute.
    short, long = (
        figures(bench.interleave(bench.loop(256, iterations), 1),
                lambda run: run.opened_at - run.printed("finalize_at"))
        for iterations in (25, 2500))
    yield Row(f"Until readable, 256 ranks, 100x (EZTrace {long[PEER]:.1f})", "s", long[OURS],
              short[OURS], "1x", 1.2)


MEASURES = {"cpu": measure_cpu, "callers": measure_callers, "bytes": measure_bytes,
            "memory": measure_memory, "exit": measure_exit, "readable": measure_readable}


def main() -> int:
    parser = option_parser(__doc__, MEASURES)
    parser.add_argument("--no-peer", action="store_true", help="leave out EZTrace")
    options = parser.parse_args()
    # The keeper leaves its parent. Adopting it is the only way to learn its CPU time.
    if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
        sys.exit("cannot adopt orphaned processes")
    keep_mpi_local()
    bench = Bench(options.build, options.rounds, (UNTRACED, OURS) if options.no_peer else TOOLS)
    return show(row for name in options.measures for row in MEASURES[name](bench))


if __name__ == "__main__":
    sys.exit(main())
