"""Measures what a visit of a function or region costs, beyond an empty instrumented call.

Example: python3 bench/regions.py --rounds 7 recorded quiet
"""

import sys
from collections.abc import Iterator

from running import Words, bytes_in, execute
from table import Bench, Row, at_most, option_parser, run_parts

VISITS = 10_000_000
FILTER = "SCOREP_REGION_NAMES_BEGIN EXCLUDE empty region SCOREP_REGION_NAMES_END\n"


def visit_and_clocks_ns(bench: Bench, kind: str, flags: Words | None = None) -> list[float]:
    """With no list of flags, the program is not recorded."""
    job = [bench.program("visits"), kind, VISITS]
    words = job if flags is None else bench.record("trace", job, flags)
    return [float(figure) for figure in execute(words, bench.folder).split()]


def time_added(bench: Bench, label: str, kind: str, flags: Words, limit: float) -> Row:
    """The least of the rounds, less that of an instrumented call whose hooks are empty."""
    rounds = [visit_and_clocks_ns(bench, "function") + visit_and_clocks_ns(bench, kind, flags)
              for _ in range(bench.rounds)]
    empty, _, visit, clocks = (float(min(figures)) for figures in zip(*rounds))
    return Row(f"Time added {label}", "ns", visit - empty, clocks, "two clock reads", limit)


def recorded(bench: Bench) -> Iterator[Row]:
    for kind in ("function", "region"):
        yield time_added(bench, f"a recorded visit of a {kind}", kind, ["--no-throttle"], 2)
        yield at_most("  Its bytes", "B", bytes_in(bench.folder / "trace") / VISITS, 3)
    yield time_added(bench, "a visit of a function, in a profile", "function",
                     ["--no-throttle", "--profile"], 2)


def quiet(bench: Bench) -> Iterator[Row]:
    (bench.folder / "filter").write_text(FILTER)
    yield time_added(bench, "a throttled visit of a function", "function", [], 0.3)
    for kind in ("function", "region"):
        yield time_added(bench, f"a filtered visit of a {kind}", kind, ["--filter", "filter"], 0.3)


def unrecorded(bench: Bench) -> Iterator[Row]:
    for kind, way in [("region", "by handle"), ("named", "by name")]:
        visit = min(visit_and_clocks_ns(bench, kind)[0] for _ in range(bench.rounds))
        yield at_most(f"An annotation that is not recorded, {way}", "ns", visit / 2, 2)


PARTS = {"recorded": recorded, "quiet": quiet, "unrecorded": unrecorded}

if __name__ == "__main__":
    sys.exit(run_parts(PARTS, option_parser(__doc__, PARTS)))
