"""Measures what recording costs on the finest OpenMP code, beside keeping every visit.

Example: python3 bench/tasks.py --rounds 3 tasks
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from table import Row, interleave, option_parser, show

KINDS = ("regions", "barriers", "tasks")
COUNT = 1_000_000
NANOSECONDS = 1e9


def stored_bytes(trace: Path) -> int:
    return sum(file.stat().st_size for file in trace.iterdir())


def measure_kind(build: Path, kind: str, rounds: int, folder: Path) -> Iterator[Row]:
    program = [build / "programs/openmp/grains_clang", kind, COUNT]
    record = [build / "bin/ranktrace", "record", "--force", "--no-report", "-o"]
    plain, folded, whole = interleave(
        [program, [*record, folder / "folded", "--", *program],
         [*record, folder / "whole", "--no-throttle", "--", *program]], rounds)
    yield Row(f"{kind}: time added to each", "ns",
              (folded.seconds - plain.seconds) * NANOSECONDS / COUNT,
              (whole.seconds - plain.seconds) * NANOSECONDS / COUNT, "--no-throttle", 1.1)
    yield Row(f"{kind}: stored for each", "B", stored_bytes(folder / "folded") / COUNT,
              stored_bytes(folder / "whole") / COUNT, "--no-throttle", 0.2)


def main() -> int:
    options = option_parser(__doc__, KINDS).parse_args()
    os.environ["OMP_NUM_THREADS"] = "2"
    with tempfile.TemporaryDirectory() as folder:
        return show(row for kind in options.measures
                    for row in measure_kind(options.build, kind, options.rounds, Path(folder)))


if __name__ == "__main__":
    sys.exit(main())
