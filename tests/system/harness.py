"""Runs the built tool and MPI jobs for the system tests."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("RANKTRACE_BUILD", ROOT / "build"))
RANKTRACE = BUILD / "bin" / "ranktrace"
SAMPLES = ROOT.parent / "shared" / "samples"

ENVIRONMENT = dict(line.split("=", 1)
                   for line in (ROOT / "scripts" / "local-mpi.env").read_text().splitlines()
                   if not line.startswith("#"))


def sample(relative):
    """A file among the shared samples; skips the test where they are absent."""
    if not SAMPLES.is_dir():
        pytest.skip(f"{SAMPLES} is absent")
    return SAMPLES / relative


def program(name, family="openmpi"):
    return (BUILD / "programs" / family / name).resolve()


def mpirun(ranks, family="openmpi"):
    return [f"mpirun.{family}", "-n", str(ranks)]


def start(*command, env=None, **options):
    """Starts a command in a process group of its own, with its output captured."""
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE,
               "stderr": subprocess.PIPE, **options}
    return subprocess.Popen([str(word) for word in command], text=True, errors="replace",
                            start_new_session=True,
                            env={**os.environ, **ENVIRONMENT, **(env or {})}, **options)


def finish(process, status=0, timeout=120):
    """Waits for a started command and checks its exit status, unless that is None."""
    try:
        stdout, stderr = process.communicate(timeout=timeout)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGTERM)
        raise
    assert status in (None, process.returncode), (
        f"{process.args} ended with {process.returncode}\n{stdout}\n{stderr}")
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def run(*command, status=0, timeout=120, **options):
    return finish(start(*command, **options), status, timeout)


def ranktrace(*arguments, **options):
    return run(RANKTRACE, *arguments, **options)


def ranktrace_json(*arguments, **options):
    return json.loads(ranktrace(*arguments, "--json", **options).stdout)


def dump(trace, *flags):
    """A trace's events, or what else the flags ask for."""
    lines = ranktrace("dump", trace, "--format", "jsonl", *flags).stdout.splitlines()
    return json.loads(f"[{','.join(lines)}]")


def record(trace, *command, flags=(), **options):
    """Records a command into `trace`, without the closing summary."""
    return ranktrace("record", "--no-report", "-o", trace, *flags, "--", *command, **options)


def synth(trace, pattern, ranks, steps, *flags):
    """Writes a synthetic trace, and returns its path."""
    ranktrace("synth", pattern, "--ranks", ranks, "--steps", steps, *flags, "-o", trace)
    return trace


def refused_within_memory(*arguments, status=1, **options):
    """The message with which a command refuses its input, given 512 MiB and 2 s of CPU time."""
    message = run("sh", "-c", 'ulimit -v 524288 && ulimit -t 2 && exec "$@"', "sh", RANKTRACE,
                  *arguments, status=status, **options).stderr
    assert "out of memory" not in message.lower(), message
    return message
