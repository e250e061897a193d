"""Measures `ranktrace report` on `synth halo3d`, beside otf2-print reading the same run.

Example: python3 bench/analysis.py --rounds 3 speed
"""

import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from table import Cost, Row, interleave, measure, option_parser, show, typical_pair

RANKS, STEPS = 64, 4000
LARGEST_RANKS, LARGEST_STEPS = 16384, 1000
CALLS_A_STEP = 14


@dataclass(frozen=True)
class Bench:
    ranktrace: Path
    folder: Path
    rounds: int

    def synth(self, ranks: int, steps: int) -> Path:
        trace = self.folder / f"{ranks}x{steps}.rtrace"
        measure([self.ranktrace, "synth", "halo3d", "--ranks", ranks, "--steps", steps,
                 "-o", trace, "--force"])
        return trace

    def report(self, trace: Path, jobs: int = 1) -> Sequence[object]:
        return [self.ranktrace, "report", trace, "--jobs", jobs, "--tmp", self.folder]

    def otf2_print(self, trace: Path) -> Sequence[object]:
        archive = self.folder / "otf2"
        measure([self.ranktrace, "export", trace, "--format", "otf2", "-o", archive])
        return ["otf2-print", "--silent", archive / "traces.otf2"]


def ns_a_call(cost: Cost, ranks: int, steps: int) -> float:
    return cost.seconds / (ranks * steps * CALLS_A_STEP) * 1e9


def measure_speed(bench: Bench) -> Iterator[Row]:
    trace = bench.synth(RANKS, STEPS)
    one, peer, longer = interleave(
        [bench.report(trace), bench.otf2_print(trace),
         bench.report(bench.synth(RANKS, 10 * STEPS))], bench.rounds)
    yield Row(f"A call, {RANKS} ranks x {STEPS:,} steps", "ns", ns_a_call(one, RANKS, STEPS),
              ns_a_call(peer, RANKS, STEPS), "otf2-print", 1)
    alone, shared = typical_pair(bench.report(trace), bench.report(trace, jobs=2),
                                 3 * bench.rounds)
    yield Row(f"Two workers ({alone / shared:.2f}x as fast)", "s", shared, alone, "one worker",
              1 / 1.6)
    yield Row("Ten times the steps: time", "s", longer.seconds, one.seconds, "1x", 11)
    yield Row("Ten times the steps: memory", "MiB", longer.mib, one.mib, "1x", 1.5)


def measure_largest(bench: Bench) -> Iterator[Row]:
    [small] = interleave([bench.report(bench.synth(RANKS, STEPS))], bench.rounds)
    cost = measure(bench.report(bench.synth(LARGEST_RANKS, LARGEST_STEPS)))
    name = f"{LARGEST_RANKS:,} ranks x {LARGEST_STEPS:,} steps"
    yield Row(f"{name}: a call", "ns", ns_a_call(cost, LARGEST_RANKS, LARGEST_STEPS),
              ns_a_call(small, RANKS, STEPS), f"{RANKS} ranks", 3)
    yield Row(f"{name}: memory", "MiB", cost.mib, 2.5 * 1024, "2.5 GiB", 1)


MEASURES = {"speed": measure_speed, "largest": measure_largest}


def main() -> int:
    parser = option_parser(__doc__, MEASURES)
    parser.add_argument("--no-largest", action="store_true",
                        help=f"leave out the {LARGEST_RANKS:,} ranks, which take minutes")
    options = parser.parse_args()
    chosen = [name for name in options.measures if name != "largest" or not options.no_largest]
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.build / "bin" / "ranktrace", Path(folder), options.rounds)
        return show(row for name in chosen for row in MEASURES[name](bench))


if __name__ == "__main__":
    sys.exit(main())
