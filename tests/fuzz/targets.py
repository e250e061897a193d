"""Fuzzes the parsers, each through the commands that use it.

Example: python3 tests/fuzz/targets.py --build build-sanitize --seconds 600 filter rtrace
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
FIXTURES = HERE.parent / "fixtures" / "format-1"
SEEDS = HERE / "seeds"


@dataclass
class Target:
    """The commands run in a copy of seeds/, to which `prepare` has added, and `file` is fuzzed."""
    file: str
    seeds: str  # wildcards
    commands: list
    form: str = "plain"
    largest: int = 8192


def reading(path):
    return [f"report --json {path}", f"report {path}", f"status {path}", f"check {path}",
            f"dump {path}"]


TARGETS = {
    "rtrace": Target("input", "*.one", reading("input"), "blocks", 32768),
    "journal": Target("lost/node1.live", "", reading("lost"), "patches", 96),
    "filter": Target("input", "*.filter", ["score -r -f input ring.one"]),
}


def prepare(folder, tool):
    def ranktrace(line):
        subprocess.run([tool, *line.split()], cwd=folder, check=True, capture_output=True)

    shutil.copytree(SEEDS, folder)
    shutil.copytree(FIXTURES / "node-lost.rtrace", folder / "lost")
    shutil.copytree(FIXTURES / "killed.rtrace", folder / "killed")
    for pattern in ("ring", "halo3d", "alltoall", "random"):
        ranktrace(f"synth {pattern} --ranks 4 --steps 2 -o {pattern}")
        ranktrace(f"export {pattern} --format rtrace -o {pattern}.one")
    ranktrace("export killed --format rtrace -o killed.one")


def fuzz(name, options, prepared):
    target = TARGETS[name]
    folder = prepared.with_name(name)
    shutil.copytree(prepared, folder)
    corpus = (options.keep or folder / "kept") / name
    corpus.mkdir(parents=True, exist_ok=True)
    for pattern in target.seeds.split():
        for seed in folder.glob(pattern):
            shutil.copy(seed, corpus)
    limit = ([f"-max_total_time={options.seconds}"] if options.seconds else
             ["-seed=1", f"-runs={options.runs}"])
    done = subprocess.run(
        [options.build / "bin" / "fuzz", *limit, f"-max_len={target.largest}", "-timeout=60",
         "-rss_limit_mb=4096", "-close_fd_mask=3", f"-artifact_prefix={options.build}/{name}-",
         *([options.again] if options.again else [corpus])],
        cwd=folder, capture_output=True, text=True, errors="replace",
        env={**os.environ, "FUZZ_FILE": target.file, "FUZZ_FORM": target.form,
             "FUZZ_COMMANDS": "\n".join(target.commands), "TMPDIR": str(folder)})
    ended = re.search(r"(?m)^#\d+\s+DONE.*", done.stderr)
    print(f"{name}: {ended[0] if ended and not done.returncode else done.stderr[-6000:]}",
          flush=True)
    return done.returncode == 0


def main():
    def path(text):
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--build", type=path, default="build-sanitize")
    parser.add_argument("--tool", type=path, default="build/bin/ranktrace", help="makes the seeds")
    parser.add_argument("--seconds", type=int, help="for each; else a short run with a fixed seed")
    parser.add_argument("--runs", type=int, default=300, help="of that short run")
    parser.add_argument("--keep", type=path, help="a folder in which the corpora grow")
    parser.add_argument("--again", type=path, help="run just this input, which a failure left")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="fuzz-", dir="/dev/shm") as scratch:
        prepared = Path(scratch) / "prepared"
        prepare(prepared, options.tool)
        with ThreadPoolExecutor(options.jobs) as pool:
            passed = list(pool.map(lambda name: fuzz(name, options, prepared),
                                   options.names or TARGETS))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
