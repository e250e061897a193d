"""Measures `ranktrace report` on `synth halo3d`, beside otf2-print reading the same run.

Example: python3 bench/analysis.py --rounds 3 --no-largest
"""

import argparse
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
RANKS, STEPS = 64, 4000
LARGEST_RANKS, LARGEST_STEPS = 16384, 1000
CALLS_A_STEP = 14
USUAL_OPEN_FILES = 1024


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    mib: float


@dataclass(frozen=True)
class Row:
    measure: str
    unit: str
    ours: float
    peer: float
    peer_name: str
    limit: float  # the target holds if ours is no more than this times the peer


def limit_open_files() -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (USUAL_OPEN_FILES, USUAL_OPEN_FILES))


def measure(words: Sequence[object]) -> Cost:
    """GNU time reports the memory, because a child of Python starts with Python's own peak."""
    started = time.perf_counter()
    done = subprocess.run(["time", "-f", "%M", *map(str, words)], stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE, text=True, preexec_fn=limit_open_files)
    seconds = time.perf_counter() - started
    if done.returncode:
        sys.exit(f"{' '.join(map(str, words))} failed:\n{done.stderr}")
    return Cost(seconds, int(done.stderr.split()[-1]) / 1024)


def interleave(commands: Sequence[Sequence[object]], rounds: int) -> list[Cost]:
    """A disturbance only ever adds time, so the least of the rounds is the best estimate."""
    runs = [[measure(words) for words in commands] for _ in range(rounds)]
    return [min(costs) for costs in zip(*runs)]


def typical_pair(first: Sequence[object], second: Sequence[object],
                 rounds: int) -> tuple[float, float]:
    """The seconds of the round with the median ratio. On a shared host the speed of a core
    changes from one second to the next, so only neighbouring runs compare."""
    pairs = [(measure(first).seconds, measure(second).seconds) for _ in range(rounds)]
    return sorted(pairs, key=lambda pair: pair[0] / pair[1])[rounds // 2]


@dataclass(frozen=True)
class Bench:
    ranktrace: Path
    folder: Path

    def synth(self, ranks: int, steps: int) -> Path:
        trace = self.folder / f"{ranks}x{steps}.rtrace"
        measure([self.ranktrace, "synth", "halo3d", "--ranks", ranks, "--steps", steps,
                 "-o", trace])
        return trace

    def report(self, trace: Path, jobs: int = 1) -> Sequence[object]:
        return [self.ranktrace, "report", trace, "--jobs", jobs, "--tmp", self.folder]

    def otf2_print(self, trace: Path) -> Sequence[object]:
        archive = self.folder / "otf2"
        measure([self.ranktrace, "export", trace, "--format", "otf2", "-o", archive])
        return ["otf2-print", "--silent", archive / "traces.otf2"]


def ns_a_call(cost: Cost, ranks: int, steps: int) -> float:
    return cost.seconds / (ranks * steps * CALLS_A_STEP) * 1e9


def rows(bench: Bench, rounds: int, largest: bool) -> Iterator[Row]:
    trace = bench.synth(RANKS, STEPS)
    one, peer, longer = interleave(
        [bench.report(trace), bench.otf2_print(trace),
         bench.report(bench.synth(RANKS, 10 * STEPS))], rounds)
    call = ns_a_call(one, RANKS, STEPS)
    yield Row(f"A call, {RANKS} ranks x {STEPS:,} steps", "ns", call,
              ns_a_call(peer, RANKS, STEPS), "otf2-print", 1)
    alone, shared = typical_pair(bench.report(trace), bench.report(trace, jobs=2), 3 * rounds)
    yield Row(f"Two workers ({alone / shared:.2f}x as fast)", "s", shared, alone, "one worker",
              1 / 1.6)
    yield Row("Ten times the steps: time", "s", longer.seconds, one.seconds, "1x", 11)
    yield Row("Ten times the steps: memory", "MiB", longer.mib, one.mib, "1x", 1.5)
    if largest:
        cost = measure(bench.report(bench.synth(LARGEST_RANKS, LARGEST_STEPS)))
        name = f"{LARGEST_RANKS:,} ranks x {LARGEST_STEPS:,} steps"
        yield Row(f"{name}: a call", "ns", ns_a_call(cost, LARGEST_RANKS, LARGEST_STEPS), call,
                  f"{RANKS} ranks", 3)
        yield Row(f"{name}: memory", "MiB", cost.mib, 2.5 * 1024, "2.5 GiB", 1)


def show(row: Row) -> bool:
    ratio = row.ours / row.peer
    holds = ratio <= row.limit
    print(f"{row.measure:<38}{row.ours:>9.2f} {row.unit:<4}{row.peer:>9.2f} {row.peer_name:<11}"
          f"{ratio:>7.3f}  {'holds' if holds else 'MISSED':<7}at most {row.limit:.3g}", flush=True)
    return holds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build tree")
    parser.add_argument("--rounds", type=int, default=5, help="repetitions of each timing")
    parser.add_argument("--no-largest", action="store_true",
                        help=f"leave out the {LARGEST_RANKS:,} ranks, which take minutes")
    options = parser.parse_args()
    for program, package in (("time", "time"), ("otf2-print", "otf2-tools")):
        if not shutil.which(program):
            sys.exit(f"this benchmark needs {program} (Debian: {package})")
    print(f"{'Measure':<38}{'ranktrace':>9}{'beside':>14}{'ratio':>19}  target", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.build.resolve() / "bin" / "ranktrace", Path(folder))
        held = [show(row) for row in rows(bench, options.rounds, not options.no_largest)]
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
