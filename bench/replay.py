"""Replay's accuracy, speed and memory. TraceR runs beside it if traceR is on PATH; otherwise its
figures on this class of machine stand in.

Example: python3 bench/replay.py speed workers
"""

import json
import re
import shutil
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

from running import Cost, Words, execute, interleave, measure, typical_pair
from table import ROOT, Bench, Row, at_most, mpirun, option_parser, run_parts

FATTREE = ROOT.parent / "shared/samples/tracer/fattree-4096.conf"
KNOWN_TRACER = Cost(22, 22, 2300 * 1e6 / 2**20)
KNOWN_TRACER_US = 1380
# Each rank keeps a core to itself, as on a cluster.
MPIRUN = [*mpirun(2), "--bind-to", "hwthread", "--mca", "mpi_yield_when_idle", "0"]
TCP = [*MPIRUN, "--mca", "btl", "self,tcp", "--mca", "btl_tcp_if_include", "lo"]


def halo(bench: Bench, ranks: int) -> Path:
    return bench.halo(ranks, 10, "--bytes", "32K")


def record(bench: Bench, trace: str, job: Words) -> tuple[float, float]:
    """Seconds from MPI_Init to MPI_Finalize, and those of them that are communication."""
    execute(bench.record(trace, job), bench.folder)
    efficiency = bench.json("report", trace)["efficiency"]
    seconds = efficiency["end_s"] - efficiency["begin_s"]
    return seconds, seconds * (1 - efficiency["communication"])


def error_row(what: str, error: float, limit: float) -> Row:
    return at_most(what, "%", 100 * error, 100 * limit)


def accuracy(bench: Bench) -> Iterator[Row]:
    errors = json.loads(execute(["env", f"RANKTRACE_BUILD={bench.build}", sys.executable, "-B",
                                 ROOT / "tests/system/replays.py"], bench.folder))
    for network, error in errors["message"].items():
        yield error_row(f"one message against TraceR, {network}", error, 0.03)
    for name, error in errors["stencil"].items():
        yield error_row(f"stencil4d against TraceR, {name}", error, 0.15)


def closed_forms(bench: Bench) -> Iterator[Row]:
    worst: dict[str, float] = {}
    figures = execute(["env", "NETWORK_FIGURES=1", "tests/test_network_timing"], bench.build)
    for check, percent in re.findall(r"(?m)^figure\t(latency|bisection|incast)\t.*\t(\S+)$",
                                     figures):
        worst[check] = max(worst.get(check, 0), abs(float(percent)) / 100)
    for check in ("latency", "bisection", "incast"):
        yield error_row(f"closed form, {check}, worst topology", worst[check], 0.02)


def reality_case(bench: Bench, name: str, program: Words) -> Iterator[Row]:
    """The speed of a shared host drifts, so each round calibrates and measures afresh."""
    rounds = []
    for index in range(bench.rounds):
        stem = f"{name}{index}"
        _, near = record(bench, f"{stem}.shm", [*MPIRUN, *program])
        execute([bench.tool, "calibrate", "-o", f"{stem}.conf", "--time", "1.5s", "--", *TCP],
                bench.folder)
        measured, far = record(bench, f"{stem}.tcp", [*TCP, *program])
        job, = bench.json("replay", f"{stem}.shm", "--network", f"{stem}.conf")["jobs"]
        rounds.append((job["init_to_finalize_s"], measured, near, far))
    predicted, measured, near, far = (float(statistics.median(part)) for part in zip(*rounds))
    yield Row(f"{name}: communication, shared memory", "ms", 1e3 * near, 1e3 * far, "over TCP",
              0.5)
    yield error_row(f"{name} over TCP: {1e3 * predicted:.0f} ms for {1e3 * measured:.0f} ms",
                    abs(predicted / measured - 1), 0.1)


def reality(bench: Bench) -> Iterator[Row]:
    yield from reality_case(bench, "halo", [bench.program("openmpi/halo"), 8000, 60])
    yield from reality_case(bench, "LAMMPS", bench.melt(2500, cells=5))


def speed(bench: Bench) -> Iterator[Row]:
    trace = halo(bench, 4096)
    (bench.folder / "ours").write_text(f"NA\n1\n{trace} NA 4096 1\n")
    words = ["replay", FATTREE, bench.folder / "ours"]
    ours, = interleave([[bench.tool, *words]], bench.rounds)
    theirs, name = KNOWN_TRACER, "TraceR, as known"
    if shutil.which("traceR"):
        execute([bench.tool, "export", trace, "--format", "otf2", "-o", "otf2"], bench.folder)
        (bench.folder / "theirs").write_text("NA\n1\notf2/traces.otf2 NA 4096 1\n")
        # It writes files beside its config.
        theirs = measure(["traceR", "--sync=1", "--extramem=100000", "--",
                          shutil.copy(FATTREE, bench.folder), "theirs"], bench.folder)
        name = "TraceR"
    yield Row("4,096 ranks on the fat-tree, CPU time", "s", ours.cpu_s, theirs.cpu_s, name, 0.1)
    yield Row("4,096 ranks on the fat-tree, memory", "MiB", ours.mib, theirs.mib, name, 0.1)
    predicted = bench.json(*words)["time_s"] * 1e6
    yield error_row(f"its prediction, {predicted:.0f} us, against TraceR's",
                    abs(predicted / KNOWN_TRACER_US - 1), 0.15)


def workers(bench: Bench) -> Iterator[Row]:
    words = [bench.tool, "replay", halo(bench, 4096), "--network", FATTREE, "--jobs"]
    two, one = typical_pair([*words, 2], [*words, 1], bench.rounds)
    yield Row(f"4,096 ranks on two workers ({one / two:.2f}x as fast)", "s", two, one,
              "one worker", 1 / 1.3)


def scale(bench: Bench) -> Iterator[Row]:
    words = ["replay", halo(bench, 65536), "--network", "fattree", "--model"]
    yield at_most("65,536 ranks, packet, memory", "MiB",
                  measure([bench.tool, *words, "packet"]).mib, 4096)
    calls = bench.json(*words, "loggp")["jobs"][0]["calls"]
    quick, = interleave([[bench.tool, *words, "loggp"]], bench.rounds)
    yield Row(f"65,536 ranks, loggp: {calls / quick.seconds / 1e6:.1f} million calls/s", "s",
              quick.seconds, calls / 3e6, "3 million a second", 1)


PARTS = {"accuracy": accuracy, "closed-forms": closed_forms, "reality": reality, "speed": speed,
         "workers": workers, "scale": scale}

if __name__ == "__main__":
    sys.exit(run_parts(PARTS, option_parser(__doc__, PARTS)))
