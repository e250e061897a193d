"""Measures the export and the reading of Paraver traces, beside zstd -1 over the same text.

Example: python3 bench/paraver.py --rounds 5 speed
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from running import Cost, Words, execute, measure, typical_pair
from table import Bench, Row, option_parser, run_parts

RANKS, STEPS = 64, 1000
TIMES_ZSTD = 2
FLAT = 1.25


def commands(bench: Bench, steps: int, prv: Path) -> dict[str, Words]:
    """The first makes the file that the others read."""
    trace = bench.halo(RANKS, steps)
    return {"export": [bench.tool, "export", trace, "--format", "paraver", "-o", prv],
            # Opening converts every event; printing the definitions adds nothing to that.
            "read": [bench.tool, "dump", "--definitions", prv],
            "table": [bench.tool, "table", prv, prv.with_suffix(".mpi_profile.cfg")]}


def speed(bench: Bench) -> Iterator[Row]:
    prv, packed = bench.folder / "run.prv", bench.folder / "packed"
    ours = commands(bench, STEPS, prv)
    zstd = ["zstd", "-1", "-q", prv, "-o", packed]
    execute(ours["export"])

    def afresh(words: Words) -> Cost:
        """Removing a command's earlier output is no part of its work."""
        for path in list(bench.folder.glob("run.*")) if words is ours["export"] else []:
            path.unlink()
        packed.unlink(missing_ok=True)
        return measure(words)

    for name, words in ours.items():
        seconds = typical_pair(words, zstd, bench.rounds, afresh)
        yield Row(f"Paraver {name}, {prv.stat().st_size / 1e6:.0f} MB", "s", *seconds, "zstd -1",
                  TIMES_ZSTD)


def memory(bench: Bench) -> Iterator[Row]:
    short = commands(bench, STEPS, bench.folder / "short.prv")
    for name, words in commands(bench, 10 * STEPS, bench.folder / "long.prv").items():
        yield Row(f"Memory of Paraver {name}", "MiB", measure(words).mib, measure(short[name]).mib,
                  "a tenth as long", FLAT)


PARTS = {"speed": speed, "memory": memory}

if __name__ == "__main__":
    sys.exit(run_parts(PARTS, option_parser(__doc__, PARTS)))
