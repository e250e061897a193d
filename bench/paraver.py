#!/usr/bin/env python3
"""Measures the export and the reading of Paraver traces beside zstd -1 over the same text."""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from table import Row, limit_open_files, measure, option_parser, show

RANKS = 64
STEPS = 1000
TIMES_ZSTD = 2
FLAT = 1.25


class Run:
    """A synthetic run of four nodes, with its export."""

    def __init__(self, build: Path, folder: Path, steps: int) -> None:
        ranktrace = build / "bin" / "ranktrace"
        trace = folder / f"run{steps}.rtrace"
        self.prv = folder / f"{steps}.prv"
        measure([ranktrace, "synth", "halo3d", "--ranks", RANKS, "--steps", steps, "-o", trace])
        self.commands: dict[str, list[object]] = {
            "export": [ranktrace, "export", trace, "--format", "paraver", "-o", self.prv],
            # Opening converts every event; printing the definitions adds nothing to that.
            "read": [ranktrace, "dump", "--definitions", self.prv],
            "table": [ranktrace, "table", self.prv, self.prv.with_suffix(".mpi_profile.cfg")],
            "zstd": ["zstd", "-1", "-q", self.prv, "-o", self.prv.with_suffix(".zst")]}
        self.export_mib = measure(self.commands["export"]).mib

    def seconds(self, name: str) -> float:
        """Removes the command's earlier output first, which is no part of its work."""
        if name == "export":
            for path in list(self.prv.parent.glob(f"{self.prv.stem}.*")):
                path.unlink()
        self.prv.with_suffix(".zst").unlink(missing_ok=True)
        return measure(self.commands[name]).seconds


def speed(run: Run, rounds: int) -> Iterator[Row]:
    """Only neighbouring runs compare on a shared host, so the round of the median ratio counts."""
    size = f"{run.prv.stat().st_size / 1e6:.0f} MB"
    for name in ("export", "read", "table"):
        pairs = [(run.seconds(name), run.seconds("zstd")) for _ in range(rounds)]
        ours, zstd = sorted(pairs, key=lambda pair: pair[0] / pair[1])[rounds // 2]
        yield Row(f"Paraver {name}, {size}", "s", ours, zstd, "zstd -1", TIMES_ZSTD)


def memory(short: Run, long: Run) -> Iterator[Row]:
    beside = "a tenth as long"
    yield Row("Memory of Paraver export", "MiB", long.export_mib, short.export_mib, beside, FLAT)
    for name in ("read", "table"):
        yield Row(f"Memory of Paraver {name}", "MiB", measure(long.commands[name]).mib,
                  measure(short.commands[name]).mib, beside, FLAT)


def rows(options: argparse.Namespace, folder: Path) -> Iterator[Row]:
    run = Run(options.build, folder, STEPS)
    if "speed" in options.measures:
        yield from speed(run, options.rounds)
    if "memory" in options.measures:
        yield from memory(run, Run(options.build, folder, 10 * STEPS))


def main() -> int:
    options = option_parser(__doc__, ["speed", "memory"]).parse_args()
    limit_open_files()
    with tempfile.TemporaryDirectory() as folder:
        return show(rows(options, Path(folder)))


if __name__ == "__main__":
    sys.exit(main())
