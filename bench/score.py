"""Holds the size that `score` estimates from a profile to that of a real recording.

Example: python3 bench/score.py lammps functions
"""

import sys
from collections.abc import Iterator

from running import Words, bytes_in, execute
from table import Bench, Row, mpirun, option_parser, run_parts

FACTOR = 1.5


def compare(bench: Bench, label: str, job: Words, throttled: bool = True) -> Row:
    flags = [] if throttled else ["--no-throttle"]
    execute(bench.record("profile", job, [*flags, "--profile"]), bench.folder)
    execute(bench.record("trace", job, flags), bench.folder)
    score = bench.json("score", "profile")
    estimate = score["estimated_bytes" if throttled else "every_visit_bytes"] / 1024
    real = bytes_in(bench.folder / "trace") / 1024
    if estimate > real:
        return Row(f"{label}, too high", "KiB", estimate, real, "recorded", FACTOR)
    return Row(f"{label}, too low", "KiB", real, estimate, "estimated", FACTOR)


def lammps(bench: Bench) -> Iterator[Row]:
    for ranks, steps in ((2, 250), (2, 2500), (4, 250)):
        yield compare(bench, f"LAMMPS melt, {ranks} ranks, {steps} steps",
                      [*mpirun(ranks), *bench.melt(steps)])


def messages(bench: Bench) -> Iterator[Row]:
    yield compare(bench, "A tight loop of MPI calls",
                  [*mpirun(2), bench.program("openmpi/loop"), 200_000])
    for name in ("halo", "tiny_messages", "imbalance"):
        yield compare(bench, f"examples/{name}.c", [*mpirun(4), bench.program(f"openmpi/{name}")])


def functions(bench: Bench) -> Iterator[Row]:
    job = [bench.program("visits"), "function", 3_000_000]
    yield compare(bench, "An empty function, throttled", job)
    yield compare(bench, "An empty function, every visit", job, throttled=False)


PARTS = {"lammps": lammps, "messages": messages, "functions": functions}

if __name__ == "__main__":
    sys.exit(run_parts(PARTS, option_parser(__doc__, PARTS)))
