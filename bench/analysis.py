"""Measures `ranktrace report` on `synth halo3d`, beside otf2-print reading the same run.

Example: python3 bench/analysis.py --rounds 3 speed
"""

import sys
from collections.abc import Iterator

from running import Cost, Words, execute, interleave, measure, typical_pair
from table import HALO_CALLS_A_STEP, Bench, Row, at_most, option_parser, run_parts

RANKS, STEPS = 64, 4000
LARGEST_RANKS, LARGEST_STEPS = 16384, 1000


def report(bench: Bench, ranks: int = RANKS, steps: int = STEPS, jobs: int = 1) -> Words:
    return [bench.tool, "report", bench.halo(ranks, steps), "--jobs", jobs, "--tmp", bench.folder]


def ns_a_call(cost: Cost, ranks: int = RANKS, steps: int = STEPS) -> float:
    return cost.seconds / (ranks * steps * HALO_CALLS_A_STEP) * 1e9


def speed(bench: Bench) -> Iterator[Row]:
    archive = bench.folder / "otf2"
    execute([bench.tool, "export", bench.halo(RANKS, STEPS), "--format", "otf2", "-o", archive])
    ours, peer = interleave([report(bench), ["otf2-print", "--silent", archive / "traces.otf2"]],
                            bench.rounds)
    yield Row(f"A call, {RANKS} ranks x {STEPS:,} steps", "ns", ns_a_call(ours), ns_a_call(peer),
              "otf2-print", 1)


def workers(bench: Bench) -> Iterator[Row]:
    one, two = typical_pair(report(bench), report(bench, jobs=2), 3 * bench.rounds)
    yield Row(f"Two workers ({one / two:.2f}x as fast)", "s", two, one, "one worker", 1 / 1.6)


def longer(bench: Bench) -> Iterator[Row]:
    short, long = interleave([report(bench), report(bench, steps=10 * STEPS)], bench.rounds)
    yield Row("Ten times the steps: time", "s", long.seconds, short.seconds, "1x", 11)
    yield Row("Ten times the steps: memory", "MiB", long.mib, short.mib, "1x", 1.5)


def largest(bench: Bench) -> Iterator[Row]:
    words = report(bench, LARGEST_RANKS, LARGEST_STEPS)
    [small] = interleave([report(bench)], bench.rounds)
    cost = measure(words)
    name = f"{LARGEST_RANKS:,} ranks x {LARGEST_STEPS:,} steps"
    yield Row(f"{name}: a call", "ns", ns_a_call(cost, LARGEST_RANKS, LARGEST_STEPS),
              ns_a_call(small), f"{RANKS} ranks", 3)
    yield at_most(f"{name}: memory", "MiB", cost.mib, 2.5 * 1024)


PARTS = {"speed": speed, "workers": workers, "longer": longer, "largest": largest}

if __name__ == "__main__":
    sys.exit(run_parts(PARTS, option_parser(__doc__, PARTS)))
