"""Holds the size that `score` estimates from a profile to that of a real recording.

Example: python3 bench/score.py lammps functions
"""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from recorder import MELT
from table import Row, keep_mpi_local, measure, option_parser, show

FACTOR = 1.5
Case = tuple[str, Sequence[object], Sequence[object]]  # a label, flags of record, the job


def mpirun(ranks: int) -> list[object]:
    return ["mpirun.openmpi", "-n", ranks]


def lammps(programs: Path, folder: Path) -> Iterator[Case]:
    for ranks, steps in ((2, 250), (2, 2500), (4, 250)):
        (folder / "in").write_text(re.sub(r"(?m)^run\s+\d+", f"run {steps}", MELT.read_text()))
        yield (f"LAMMPS melt, {ranks} ranks, {steps} steps", [],
               [*mpirun(ranks), "lmp", "-in", "in", "-log", "none"])


def messages(programs: Path, _: Path) -> Iterator[Case]:
    yield "A tight loop of MPI calls", [], [*mpirun(2), programs / "openmpi/loop", 200_000]
    for name in ("halo", "tiny_messages", "imbalance"):
        yield f"examples/{name}.c", [], [*mpirun(4), programs / "openmpi" / name]


def functions(programs: Path, _: Path) -> Iterator[Case]:
    job = [programs / "visits", "function", 3_000_000]
    yield "An empty function, throttled", [], job
    yield "An empty function, every visit", ["--no-throttle"], job


MEASURES = {"lammps": lammps, "messages": messages, "functions": functions}


def compare(tool: Path, folder: Path, case: Case) -> Row:
    label, flags, job = case
    record = [tool, "record", "--force", "--no-report", *flags]
    measure([*record, "-o", "profile", "--profile", "--", *job], folder)
    measure([*record, "-o", "trace", "--", *job], folder)
    score = json.loads(subprocess.check_output([tool, "score", "--json", folder / "profile"]))
    estimate = score["every_visit_bytes" if "--no-throttle" in flags else "estimated_bytes"]
    real = sum(path.stat().st_size for path in (folder / "trace").iterdir())
    larger, smaller = sorted((estimate / 1024, real / 1024), reverse=True)
    return Row(f"{label}, {'too high' if estimate > real else 'too low'}", "KiB", larger, smaller,
               "recorded" if estimate > real else "estimated", FACTOR)


def main() -> int:
    options = option_parser(__doc__, MEASURES).parse_args()
    keep_mpi_local()
    with tempfile.TemporaryDirectory(prefix="bench-") as name:
        return show(compare(options.build / "bin/ranktrace", Path(name), case)
                    for chosen in options.measures
                    for case in MEASURES[chosen](options.build / "programs", Path(name)))


if __name__ == "__main__":
    sys.exit(main())
