"""Measures what recording costs, beside the untraced program and EZTrace.

Example: python3 bench/recorder.py --rounds 3 cpu memory
"""

import ctypes
import math
import os
import re
import resource
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from running import Failure, Words, bytes_in, execute
from table import Bench, Row, at_most, mpirun, option_parser, run_parts

UNTRACED, OURS, PEER = TOOLS = ("untraced", "ranktrace", "eztrace")
CALLS_AN_ITERATION = 4
CALLS = 10_000_000
PR_SET_CHILD_SUBREAPER = 36


@dataclass(frozen=True)
class Job:
    ranks: int
    words: Words
    flags: Words = ()  # of record
    counts_calls: bool = False


@dataclass(frozen=True)
class Run:
    output: str
    cpu_s: float  # of every process that the command started, the keeper included
    ended_at: float  # when the command returned, on CLOCK_MONOTONIC
    opened_at: float  # when our trace had been opened after that
    trace_bytes: int
    calls: int  # in our trace, if the job counts them


def printed(output: str, name: str) -> float:
    found = re.search(rf"{name}=([0-9.]+)", output)
    if not found:
        raise Failure(f"the program did not print {name}:\n{output}")
    return float(found[1])


def children_cpu_s() -> float:
    """Waits for all descendants, and returns the CPU time of all that have ended so far."""
    try:
        while True:
            os.wait()
    except ChildProcessError:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime


def loop(bench: Bench, calls: int, variant: str = "same") -> Words:
    return [bench.program("openmpi/loop"), calls // CALLS_AN_ITERATION, variant]


def run_job(bench: Bench, tool: str, job: Job) -> Run:
    with tempfile.TemporaryDirectory(dir=bench.folder) as name:
        folder, launcher = Path(name), mpirun(job.ranks)
        command = {UNTRACED: launcher, OURS: bench.record("trace", launcher, job.flags),
                   PEER: [*launcher, "eztrace", "-t", "openmpi"]}[tool]
        before = children_cpu_s()
        output = execute([*command, *job.words], folder)
        ended_at = time.monotonic()
        cpu_s = children_cpu_s() - before
        if tool == OURS:
            execute([bench.tool, "status", "trace"], folder)
        opened_at = time.monotonic()
        size = bytes_in(folder)
        ranks = (bench.json("report", folder / "trace")["per_rank"]
                 if tool == OURS and job.counts_calls else [])
    return Run(output, cpu_s, ended_at, opened_at, size, sum(rank["calls"] for rank in ranks))


def take_turns(bench: Bench, job: Job, rounds: int,
               tools: Sequence[str] = TOOLS) -> dict[str, list[Run]]:
    runs: dict[str, list[Run]] = {
        tool: [] for tool in tools if tool != PEER or not bench.options.no_peer}
    for _ in range(rounds):
        for tool in runs:
            runs[tool].append(run_job(bench, tool, job))
    return runs


def figures(runs: Mapping[str, list[Run]], value: Callable[[Run], float],
            pick: Callable[[list[float]], float] = statistics.median) -> dict[str, float]:
    """One figure for each tool; NaN for a tool that was left out."""
    return {tool: pick([value(run) for run in runs[tool]]) if tool in runs else math.nan
            for tool in TOOLS}


def added(by_tool: Mapping[str, float]) -> tuple[float, float]:
    return by_tool[OURS] - by_tool[UNTRACED], by_tool[PEER] - by_tool[UNTRACED]


def cpu_added_a_call(bench: Bench, tools: Sequence[str], flags: Words) -> tuple[float, float]:
    # A disturbance only ever adds CPU time, so the least of the rounds is the best estimate.
    empty, full = (
        figures(take_turns(bench, Job(1, loop(bench, calls), flags), bench.rounds, tools),
                lambda run: run.cpu_s, min) for calls in (0, CALLS))
    return added({tool: (full[tool] - empty[tool]) / CALLS * 1e9 for tool in TOOLS})


def cpu(bench: Bench) -> Iterator[Row]:
    yield Row("CPU time added a call", "ns", *cpu_added_a_call(bench, TOOLS, []), "EZTrace", 1 / 5)


def callers(bench: Bench) -> Iterator[Row]:
    ours, _ = cpu_added_a_call(bench, (UNTRACED, OURS), ["--callers", 3])
    yield at_most("CPU time added a call, with three callers", "ns", ours, 300)


def size(bench: Bench) -> Iterator[Row]:
    for steps in (250, 2500):
        runs = take_turns(bench, Job(4, bench.melt(steps), counts_calls=True), 1, (OURS, PEER))
        a_call = figures(runs, lambda run: run.trace_bytes / runs[OURS][0].calls)
        label = f"Size a call, LAMMPS melt, {steps} steps"
        yield Row(label, "B", a_call[OURS], a_call[PEER], "EZTrace", 1 / 10)
        yield at_most(label, "B", a_call[OURS], 4)


def memory(bench: Bench) -> Iterator[Row]:
    for label, variant in (("the same message", "same"), ("new tags and sizes", "varied")):
        runs = take_turns(bench, Job(1, loop(bench, CALLS, variant)), 1)
        ours, peer = added(figures(runs, lambda run: printed(run.output, "peak_kib") / 1024))
        yield at_most(f"Memory added, {label} (EZTrace {peer:.0f})", "MiB", ours, 4)


def ending(bench: Bench) -> Iterator[Row]:
    """The margin is narrow, so the two that it lies between get most of the rounds."""
    for ranks in (4, 64):
        job = Job(ranks, loop(bench, 10_000))
        runs = take_turns(bench, job, 3 * bench.rounds, (UNTRACED, OURS))
        took = figures(runs | take_turns(bench, job, 1, [PEER]),
                       lambda run: (run.ended_at - printed(run.output, "finalize_at")) * 1e3)
        ours, peer = added(took)
        yield Row(f"Added to the exit, {ranks} ranks (EZTrace {peer:.0f})", "ms", ours,
                  max(20, took[UNTRACED] / 10), "20 ms or 10%", 1)


def summary(bench: Bench) -> Iterator[Row]:
    output = execute([bench.tool, "record", "--", *mpirun(2), *loop(bench, 5 * CALLS)],
                     bench.folder)
    yield at_most(f"Until the closing summary, {10 * CALLS:,} calls", "s",
                  time.monotonic() - printed(output, "finalize_at"), 5)


def seconds_to_stop(bench: Bench, flags: Words, request: Words) -> float:
    """From the request until the launcher of a job that would run for minutes has returned."""
    asked_at = []

    def ask() -> None:
        asked_at.append(time.monotonic())
        execute(request, bench.folder)

    timer = threading.Timer(3, ask)
    timer.start()
    try:
        execute(bench.record("trace", [*mpirun(2), *loop(bench, 500 * CALLS)], flags),
                bench.folder, check=False, timeout=30)
    finally:
        timer.cancel()
        timer.join()
    if not asked_at:
        raise Failure("the job ended before it was asked to")
    return time.monotonic() - asked_at[0]


def stop(bench: Bench) -> Iterator[Row]:
    yield at_most("From 'stop --exit' to the job's end", "s",
                  seconds_to_stop(bench, [], [bench.tool, "stop", "trace", "--exit"]), 2)
    yield at_most("From a stop file to the job's end", "s",
                  seconds_to_stop(bench, ["--stop-file", "stop", "--on-stop", "exit"],
                                  ["touch", "stop"]), 2)


def readable(bench: Bench) -> Iterator[Row]:
    # Once each, and ours alone: on two cores, starting 256 ranks takes a minute.
    runs = (run_job(bench, OURS, Job(256, loop(bench, calls))) for calls in (100, 10_000))
    short, long = (run.opened_at - printed(run.output, "finalize_at") for run in runs)
    yield Row("Until readable, 256 ranks, 100x the calls", "s", long, short, "1x", 1.2)


PARTS = {"cpu": cpu, "callers": callers, "bytes": size, "memory": memory, "exit": ending,
         "summary": summary, "stop": stop, "readable": readable}


def main() -> int:
    parser = option_parser(__doc__, PARTS)
    parser.add_argument("--no-peer", action="store_true", help="leave out EZTrace")
    # The keeper leaves its parent. Adopting it is the only way to learn its CPU time.
    if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
        sys.exit("cannot adopt orphaned processes")
    return run_parts(PARTS, parser)


if __name__ == "__main__":
    sys.exit(main())
