"""Measures what a visit of a function or region costs, beyond an empty instrumented call.

Example: python3 bench/regions.py --rounds 3 recorded quiet
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from table import Row, option_parser, show

VISITS = 10_000_000
CLOCKS = "two clock reads"
FILTER = "SCOREP_REGION_NAMES_BEGIN EXCLUDE empty region SCOREP_REGION_NAMES_END\n"


@dataclass(frozen=True)
class Run:
    visit_ns: float
    clocks_ns: float
    trace_bytes: int


@dataclass(frozen=True)
class Bench:
    build: Path
    rounds: int

    def run(self, kind: str, flags: Sequence[str] | None) -> Run:
        """With no list of flags, the program is not recorded."""
        with tempfile.TemporaryDirectory(prefix="bench-") as name:
            folder = Path(name)
            (folder / "filter").write_text(FILTER)
            recorder = [] if flags is None else [
                str(self.build / "bin/ranktrace"), "record", "--no-report", "-o", "trace", *flags,
                "--"]
            done = subprocess.run([*recorder, str(self.build / "programs/visits"), kind,
                                   str(VISITS)], cwd=folder, capture_output=True, text=True)
            if done.returncode:
                sys.exit(f"{' '.join(done.args)} failed:\n{done.stderr}")
            visit, clocks = map(float, done.stdout.split())
            return Run(visit, clocks, sum(path.stat().st_size for path in folder.glob("trace/*")))

    def added(self, kind: str, flags: Sequence[str]) -> Run:
        """The least of the rounds, less that of an instrumented call whose hooks are empty."""
        plain, recorded = zip(*[(self.run("function", None), self.run(kind, flags))
                                for _ in range(self.rounds)])
        return Run(min(run.visit_ns for run in recorded) - min(run.visit_ns for run in plain),
                   min(run.clocks_ns for run in recorded),
                   max(run.trace_bytes for run in recorded))


def recorded(bench: Bench) -> Iterator[Row]:
    for kind in ("function", "region"):
        run = bench.added(kind, ["--no-throttle"])
        yield Row(f"Time added a recorded visit of a {kind}", "ns", run.visit_ns, run.clocks_ns,
                  CLOCKS, 2)
        yield Row("  Its bytes", "B", run.trace_bytes / VISITS, 3, "allowed", 1)
    run = bench.added("function", ["--no-throttle", "--profile"])
    yield Row("Time added a visit of a function, in a profile", "ns", run.visit_ns, run.clocks_ns,
              CLOCKS, 2)


def quiet(bench: Bench) -> Iterator[Row]:
    for state, kind in [("throttled", "function"), ("filtered", "function"),
                        ("filtered", "region")]:
        run = bench.added(kind, ["--filter", "filter"] if state == "filtered" else [])
        yield Row(f"Time added a {state} visit of a {kind}", "ns", run.visit_ns, run.clocks_ns,
                  CLOCKS, 0.3)


def unrecorded(bench: Bench) -> Iterator[Row]:
    for kind, way in [("region", "by handle"), ("named", "by name")]:
        visit = min(bench.run(kind, None).visit_ns for _ in range(bench.rounds))
        yield Row(f"An annotation that is not recorded, {way}", "ns", visit / 2, 2, "allowed", 1)


MEASURES: Mapping[str, Callable[[Bench], Iterator[Row]]] = {
    "recorded": recorded, "quiet": quiet, "unrecorded": unrecorded}


def main() -> int:
    arguments = option_parser(__doc__, MEASURES).parse_args()
    bench = Bench(arguments.build, arguments.rounds)
    return show(row for name in arguments.measures for row in MEASURES[name](bench))


if __name__ == "__main__":
    sys.exit(main())
