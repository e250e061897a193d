"""Runs programs/actor.c under the recorder, and watches and steers it from outside."""

import contextlib
import os
import signal
import struct
import time
from collections import namedtuple
from pathlib import Path

import harness
from harness import RANKTRACE, mpirun, program, ranktrace, ranktrace_json
from recording import Recording

Progress = namedtuple("Progress", "pid word steps")
ROOM = 251
FOR_EVER = "steps_until:0"


def wait_until(condition, timeout=30):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def signal_all(pids, number):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


def size_on_disk(folder):
    total = 0
    for path in Path(folder).rglob("*"):
        with contextlib.suppress(FileNotFoundError):
            total += path.stat().st_size * path.is_file()
    return total


def read_progress(folder):
    path = folder / "progress"
    data = path.read_bytes() if path.exists() else b""
    return [Progress(*fields) for fields in struct.iter_unpack("qqq", data)]


def line_of(call):
    """The place in actor.c of the first use of an MPI call, as sites are named."""
    lines = (harness.ROOT / "tests" / "programs" / "actor.c").read_text().splitlines()
    return f"actor.c:{next(n for n, line in enumerate(lines, 1) if f' {call}(' in line)}"


class Job:
    """A recording that has been started. `node` runs it elsewhere; see nodes.py."""

    def __init__(self, folder, ranks, script, family="openmpi", flags=(), trace="run.rtrace",
                 launcher=None, per_rank=False, node=None, env=None):
        self.folder, self.ranks, self.words, self.node = folder, ranks, script.split(), node
        self.trace = folder / (trace or "run.rtrace")
        self.log = folder / "log"
        (folder / "progress").unlink(missing_ok=True)
        recorder = [RANKTRACE, "record", "--no-report", *(["-o", self.trace] if trace else []),
                    *flags, "--"]
        launcher = launcher or mpirun(ranks, family)
        command = [*launcher, *recorder] if per_rank else [*recorder, *launcher]
        with self.log.open("w") as log:
            self.process = (node or harness).start(
                *command, program("actor", family), *self.words, cwd=folder, env=env, stderr=log)

    @property
    def said(self):
        return self.log.read_text(errors="replace")

    @property
    def progress(self):
        return read_progress(self.folder)

    @property
    def keepers(self):
        return [int(path.read_text().split()[0]) for path in self.trace.glob("*.keeper")]

    def wait_for(self, condition):
        """Waits until every rank's progress meets the condition."""
        def met():
            assert self.process.poll() is None, f"the job has ended:\n{self.said}"
            progress = self.progress
            return len(progress) == self.ranks and all(map(condition, progress))
        wait_until(met)

    def wait_for_steps(self, count):
        self.wait_for(lambda rank: rank.steps >= count)

    def open_gate(self, number=0):
        (self.folder / f"gate.{number}").touch()

    def status(self):
        return ranktrace_json("status", self.trace)

    def wait_for_status(self, condition):
        """Returns the first status that meets the condition."""
        self.wait_for(lambda rank: rank.word)
        return wait_until(lambda: condition(status := self.status()) and status, timeout=15)

    def finish(self, status=0):
        """Waits for the launcher, the ranks and the keeper."""
        ended = harness.finish(self.process, None, timeout=60).returncode
        assert status in (None, ended), self.said
        if self.node:
            wait_until(lambda: not self.node.pids_of("keeper"))
        else:
            pids = [rank.pid for rank in self.progress] + self.keepers
            wait_until(lambda: not any(map(is_alive, pids)))
        return ended

    def end(self):
        """Leaves no process behind, whatever became of the test."""
        if self.process.poll() is None:
            if not self.node:
                signal_all([rank.pid for rank in self.progress if rank.pid], signal.SIGKILL)
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.communicate()


def recorded_steps(recording, rank):
    """The numbers of a rank's completed steps, each checked for what it must hold."""
    numbers = []
    for call in recording.calls[rank]:
        if call.count and call.name == "MPI_Sendrecv" and call.events[0]["peer"] == rank:
            step = call.events[0]["tag"]
            assert call.did == [(kind, rank, step, step % ROOM) for kind in ("send", "recv")]
            numbers.append(step)
    return numbers


def check_no_step_is_lost(trace, progress):
    """A step can be in the trace before the program has counted it, but not the reverse."""
    ranktrace("check", trace)
    recording = Recording(trace)
    recording.check_times_ascend()
    assert recording.report["ranks"] == len(progress)
    for rank, own in enumerate(progress):
        numbers = recorded_steps(recording, rank)
        assert len(numbers) - own.steps in (0, 1), f"rank {rank}"
        assert numbers == list(range(len(numbers))), f"rank {rank}"
        counted = recording.report["per_rank"][rank]["calls"]
        assert counted == sum(call.count for call in recording.calls[rank]), f"rank {rank}"
    return recording
