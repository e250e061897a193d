"""Replay's accuracy, speed and memory. TraceR runs beside it if traceR is on PATH; otherwise its
figures on this class of machine stand in."""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from table import (ROOT, Cost, Row, interleave, keep_mpi_local, measure, option_parser, show,
                   typical_pair)

FATTREE = ROOT.parent / "shared/samples/tracer/fattree-4096.conf"
KNOWN_TRACER = Cost(22, 22, 2300 * 1e6 / 2**20)
KNOWN_TRACER_US = 1380
MELT = Path("/usr/share/lammps/examples/melt/in.melt")
# Each rank keeps a core to itself, as on a cluster.
MPIRUN = ["mpirun.openmpi", "-n", "2", "--bind-to", "hwthread",
          "--mca", "mpi_yield_when_idle", "0"]
TCP = [*MPIRUN, "--mca", "btl", "self,tcp", "--mca", "btl_tcp_if_include", "lo"]


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.build: Path = options.build
        self.rounds: int = options.rounds
        self.tool = self.build / "bin/ranktrace"
        self.folder = folder

    def run(self, *words: object) -> str:
        done = subprocess.run([str(word) for word in words], cwd=self.folder, text=True,
                              capture_output=True,
                              env={**os.environ, "RANKTRACE_BUILD": str(self.build)})
        if done.returncode:
            sys.exit(f"{' '.join(map(str, words))} failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def json(self, *words: object) -> Any:
        return json.loads(self.run(self.tool, *words, "--json"))

    def halo(self, ranks: int) -> Path:
        trace = self.folder / f"halo{ranks}.rtrace"
        if not trace.exists():
            self.run(self.tool, "synth", "halo3d", "--ranks", ranks, "--steps", 10, "--bytes",
                     "32K", "-o", trace)
        return trace

    def record(self, name: str, command: Sequence[object]) -> tuple[float, float]:
        """Seconds from MPI_Init to MPI_Finalize, and those of them that are communication."""
        self.run(self.tool, "record", "--no-report", "-o", name, "--", *command)
        efficiency = self.json("report", name)["efficiency"]
        seconds = efficiency["end_s"] - efficiency["begin_s"]
        return seconds, seconds * (1 - efficiency["communication"])


def error_row(what: str, error: float, limit: float) -> Row:
    return Row(what, "%", 100 * error, 100 * limit, "% allowed", 1)


def accuracy(bench: Bench) -> Iterator[Row]:
    errors = json.loads(bench.run(sys.executable, "-B", ROOT / "tests/system/replays.py"))
    for network, error in errors["message"].items():
        yield error_row(f"one message against TraceR, {network}", error, 0.03)
    for name, error in errors["stencil"].items():
        yield error_row(f"stencil4d against TraceR, {name}", error, 0.15)


def closed_forms(bench: Bench) -> Iterator[Row]:
    worst: dict[str, float] = {}
    figures = bench.run("env", "-C", bench.build, "NETWORK_FIGURES=1", "tests/test_network_timing")
    for check, percent in re.findall(r"(?m)^figure\t(latency|bisection|incast)\t.*\t(\S+)$",
                                     figures):
        worst[check] = max(worst.get(check, 0), abs(float(percent)) / 100)
    for check in ("latency", "bisection", "incast"):
        yield error_row(f"closed form, {check}, worst topology", worst[check], 0.02)


def reality_case(bench: Bench, name: str, program: Sequence[object]) -> Iterator[Row]:
    """The speed of a shared host drifts, so each round calibrates and measures afresh."""
    rounds = []
    for index in range(bench.rounds):
        stem = f"{name}{index}"
        _, near = bench.record(f"{stem}.shm", [*MPIRUN, *program])
        bench.run(bench.tool, "calibrate", "-o", f"{stem}.conf", "--time", "1.5s", "--", *TCP)
        measured, far = bench.record(f"{stem}.tcp", [*TCP, *program])
        job, = bench.json("replay", f"{stem}.shm", "--network", f"{stem}.conf")["jobs"]
        rounds.append((job["init_to_finalize_s"], measured, near, far))
    predicted, measured, near, far = (float(statistics.median(part)) for part in zip(*rounds))
    yield Row(f"{name}: communication, shared memory", "ms", 1e3 * near, 1e3 * far, "ms over TCP",
              0.5)
    yield error_row(f"{name} over TCP: {1e3 * predicted:.0f} ms for {1e3 * measured:.0f} ms",
                    abs(predicted / measured - 1), 0.1)


def reality(bench: Bench) -> Iterator[Row]:
    yield from reality_case(bench, "halo", [bench.build / "programs/openmpi/halo", 8000, 60])
    small = re.sub(r"(?m)^run\s.*", "run 2500", MELT.read_text()).replace("0 10 0 10 0 10",
                                                                          "0 5 0 5 0 5")
    (bench.folder / "in.melt").write_text(small)
    yield from reality_case(bench, "LAMMPS", ["lmp", "-in", "in.melt", "-log", "none"])


def speed(bench: Bench) -> Iterator[Row]:
    trace = bench.halo(4096)
    (bench.folder / "ours").write_text(f"NA\n1\n{trace} NA 4096 1\n")
    words = ["replay", FATTREE, bench.folder / "ours"]
    ours, = interleave([[bench.tool, *words]], bench.rounds)
    theirs, name = KNOWN_TRACER, "TraceR, as known"
    if shutil.which("traceR"):
        bench.run(bench.tool, "export", trace, "--format", "otf2", "-o", "otf2")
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
    words = [bench.tool, "replay", bench.halo(4096), "--network", FATTREE, "--jobs"]
    two, one = typical_pair([*words, 2], [*words, 1], bench.rounds)
    yield Row("4,096 ranks on two workers", "s", two, one, "s on one", 1 / 1.3)


def scale(bench: Bench) -> Iterator[Row]:
    words = ["replay", bench.halo(65536), "--network", "fattree", "--model"]
    yield Row("65,536 ranks, packet, memory", "MiB", measure([bench.tool, *words, "packet"]).mib,
              4096, "MiB allowed", 1)
    calls = bench.json(*words, "loggp")["jobs"][0]["calls"]
    quick, = interleave([[bench.tool, *words, "loggp"]], min(bench.rounds, 3))
    yield Row(f"65,536 ranks, loggp: {calls / quick.seconds / 1e6:.1f} million calls/s", "s",
              quick.seconds, calls / 3e6, "s at 3 million", 1)


MEASURES: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "accuracy": accuracy, "closed-forms": closed_forms, "reality": reality, "speed": speed,
    "workers": workers, "scale": scale}


def main() -> int:
    options = option_parser(__doc__, MEASURES).parse_args()
    keep_mpi_local()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options, Path(folder))
        return show(row for name in options.measures for row in MEASURES[name](bench))


if __name__ == "__main__":
    sys.exit(main())
