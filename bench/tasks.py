"""Measures what recording costs on the finest OpenMP code, beside keeping every visit.

Example: python3 bench/tasks.py --rounds 3 tasks
"""

import sys
from collections.abc import Iterator
from functools import partial

from running import bytes_in, interleave
from table import Bench, Row, option_parser, run_parts

COUNT = 1_000_000


def construct(kind: str, bench: Bench) -> Iterator[Row]:
    job = ["env", "OMP_NUM_THREADS=2", bench.program("openmp/grains_clang"), kind, COUNT]
    throttled, whole = bench.folder / "throttled", bench.folder / "whole"
    plain, *recorded = interleave(
        [job, bench.record(throttled, job), bench.record(whole, job, ["--no-throttle"])],
        bench.rounds)
    ours, beside = ((cost.seconds - plain.seconds) * 1e9 / COUNT for cost in recorded)
    yield Row(f"{kind}: time added to each", "ns", ours, beside, "--no-throttle", 1.1)
    yield Row(f"{kind}: stored for each", "B", bytes_in(throttled) / COUNT,
              bytes_in(whole) / COUNT, "--no-throttle", 0.2)


PARTS = {kind: partial(construct, kind) for kind in ("regions", "barriers", "tasks")}

if __name__ == "__main__":
    sys.exit(run_parts(PARTS, option_parser(__doc__, PARTS)))
