"""A benchmark is a table of parts, each of which yields rows that are held to a target."""

import argparse
import json
import math
import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from running import Words, execute

ROOT = Path(__file__).resolve().parents[1]
MELT = Path("/usr/share/lammps/examples/melt/in.melt")
HALO_CALLS_A_STEP = 14


@dataclass(frozen=True)
class Row:
    """A target holds if `ours` is no more than `limit` times `peer`. A peer that was left out is
    NaN, and the row is then not judged."""
    measure: str
    unit: str
    ours: float
    peer: float
    peer_name: str
    limit: float

    @property
    def missed(self) -> bool:
        return not math.isnan(self.peer) and not self.ours <= self.limit * self.peer

    def __str__(self) -> str:
        ratio = self.ours / self.peer if self.peer else math.nan
        verdict = "MISSED" if self.missed else "-" if math.isnan(self.peer) else "holds"
        return (f"{self.measure:<54}{self.ours:>10.2f} {self.unit:<4}{self.peer:>10.2f} "
                f"{self.peer_name:<18}{ratio:>7.3f}  {verdict:<7}at most {self.limit:.3g}")


def at_most(measure: str, unit: str, ours: float, allowed: float) -> Row:
    return Row(measure, unit, ours, allowed, "allowed", 1)


def mpirun(ranks: int) -> list[object]:
    return ["mpirun.openmpi", "-n", ranks]


@dataclass(frozen=True)
class Bench:
    options: argparse.Namespace
    build: Path
    rounds: int
    folder: Path  # a part's own, which starts empty
    traces: Path  # for the synthetic traces, which the parts share

    @property
    def tool(self) -> Path:
        return self.build / "bin/ranktrace"

    def program(self, name: str) -> Path:
        return self.build / "programs" / name

    def json(self, *words: object) -> Any:
        return json.loads(execute([self.tool, *words, "--json"], self.folder))

    def record(self, trace: object, job: Words, flags: Words = ()) -> Words:
        return [self.tool, "record", "--force", "--no-report", "-o", trace, *flags, "--", *job]

    def halo(self, ranks: int, steps: int, *flags: object) -> Path:
        """A trace of `synth halo3d`."""
        trace = self.traces / f"{ranks}x{steps}{''.join(map(str, flags))}.rtrace"
        if not trace.exists():
            execute([self.tool, "synth", "halo3d", "--ranks", ranks, "--steps", steps, *flags,
                     "-o", trace])
        return trace

    def melt(self, steps: int, cells: int = 10) -> Words:
        """LAMMPS's own example, in a cube of so many cells a side."""
        script = self.folder / f"melt-{steps}-{cells}"
        text = re.sub(r"(?m)^run\s+\d+", f"run {steps}", MELT.read_text())
        script.write_text(text.replace("0 10 0 10 0 10", " ".join(3 * [f"0 {cells}"])))
        return ["lmp", "-in", script, "-log", "none"]


Part = Callable[[Bench], Iterator[Row]]


def option_parser(description: str | None, parts: Mapping[str, Part]) -> argparse.ArgumentParser:
    def known_part(name: str) -> str:
        if name not in parts:
            raise argparse.ArgumentTypeError(f"there is no part '{name}'")
        return name

    def absolute(path: str) -> Path:
        return Path(path).resolve()

    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", metavar="PART", type=known_part, default=list(parts),
                        help=f"any of {', '.join(parts)}; all by default")
    parser.add_argument("--build", type=absolute, default=ROOT / "build", help="the build tree")
    parser.add_argument("--rounds", type=int, default=3, help="repetitions of each timing")
    parser.add_argument("--keep", type=absolute, metavar="DIR",
                        help="keep synthetic traces here, and use those of an earlier run")
    return parser


def show_part(name: str, rows: Iterator[Row]) -> bool:
    """Prints each row as it comes. False if a target was missed, or the part failed."""
    started = time.monotonic()
    holds = True
    try:
        for row in rows:
            print(row, flush=True)
            holds &= not row.missed
    except Exception as failure:  # whatever it was, the other parts are still worth having
        print(f"FAILED: {type(failure).__name__}: {failure}")
        holds = False
    print(f"  ({name}: {time.monotonic() - started:.0f} s)", flush=True)
    return holds


def run_parts(parts: Mapping[str, Part], parser: argparse.ArgumentParser) -> int:
    """Runs those that the command line chooses, and returns the exit status."""
    options = parser.parse_args()
    os.environ.update(re.findall(r"(?m)^(\w+)=(.*)$",
                                 (ROOT / "scripts/local-mpi.env").read_text()))
    print(f"\n{parser.prog:<54}{'ranktrace':>10}{'beside':>15}{'ratio':>26}  target", flush=True)
    holds = True
    with tempfile.TemporaryDirectory(prefix="bench-") as shared:
        traces = options.keep or Path(shared)
        traces.mkdir(exist_ok=True)
        for name in options.parts:
            with tempfile.TemporaryDirectory(dir=shared) as folder:
                bench = Bench(options, options.build, options.rounds, Path(folder), traces)
                holds &= show_part(name, parts[name](bench))
    return 0 if holds else 1
