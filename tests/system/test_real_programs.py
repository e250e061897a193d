"""Programs from Debian give the same results when recorded, and whole traces that OTF2 accepts."""

import re
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable

import otf2
import pytest
from harness import mpirun, ranktrace, ranktrace_json, record, run
from recording import region_calls

HPCC_EXAMPLE = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")
ELK_INPUT = "\n\n".join([
    "tasks\n0", "avec\n1 1 0\n1 0 1\n0 1 1", "scale\n3.8267", "ngridk\n2 2 2", "maxscl\n3",
    "sppath\n'/usr/share/elk-lapw/species/'", "atoms\n1\n'Al.in'\n1\n0 0 0\n"])


def hpcc_input():
    """The example, with a matrix of order 200 on a grid of 1 x 2."""
    text = re.sub(r"\d+( +Ns)", r"200\1", HPCC_EXAMPLE.read_text())
    return re.sub(r"\d+( +Ps)", r"1\1", text)


@dataclass
class Program:
    command: list
    result: str  # a pattern for the lines that must not change
    calls: set  # some of those that its source makes
    result_file: str = ""  # else its output
    inputs: dict[str, Callable] = field(default_factory=dict)

    def results(self, folder, launch):
        folder.mkdir()
        for name, text in self.inputs.items():
            (folder / name).write_text(text())
        done = launch(*self.command, cwd=folder, env={"OPENBLAS_NUM_THREADS": "1"})
        text = (folder / self.result_file).read_text() if self.result_file else (
            done.stdout + done.stderr)
        return re.findall(self.result, text, re.MULTILINE)


PROGRAMS = {
    "lammps": Program(
        [*mpirun(4), "lmp", "-in", "/usr/share/lammps/examples/melt/in.melt", "-log", "none"],
        r"^ +\d+(?: +-?[\d.]+){5} *$", {"MPI_Send", "MPI_Irecv", "MPI_Cart_create"}),
    "hpcc": Program(
        [*mpirun(2), "hpcc"], r"^(?:Success|HPL_[AB]norm.|\w+_Errors|MPIFFT_maxErr)=.*",
        {"MPI_Testany", "MPI_Cancel", "MPI_Alltoall"}, "hpccoutf.txt",
        {"hpccinf.txt": hpcc_input}),
    "elk": Program([*mpirun(2), "elk-lapw"], r"-\d+\.\d+", {"MPI_Allreduce", "MPI_Bcast"},
                   "TOTENERGY.OUT", {"elk.in": lambda: ELK_INPUT}),
    "netpipe": Program([*mpirun(2, "mpich"), "NPmpich2", "-i", "-n", "5", "-u", "4096"],
                       r"Integrity check \w+", {"MPI_Send", "MPI_Recv"}),
    "mpi4py": Program([*mpirun(2), sys.executable, "-m", "mpi4py.bench", "ringtest", "-n", "1024",
                       "-l", "100", "-s", "0"], r"\(2 processes, 1024 bytes\)", {"MPI_Send"}),
}


@dataclass
class Outcome:
    name: str
    untraced: list
    traced: list
    trace: Path
    report: dict


@pytest.fixture(scope="module", params=PROGRAMS)
def outcome(request, tmp_path_factory):
    folder, chosen = tmp_path_factory.mktemp(request.param), PROGRAMS[request.param]
    trace = folder / "run.rtrace"
    return Outcome(
        request.param, chosen.results(folder / "untraced", run),
        chosen.results(folder / "traced", lambda *words, **how: record(trace, *words, **how)),
        trace, ranktrace_json("report", trace))


def test_results_are_unchanged(outcome):
    assert outcome.traced == outcome.untraced != []


def test_sends_equal_receives(outcome):
    messages = outcome.report["messages"]
    assert outcome.report["complete"]
    assert PROGRAMS[outcome.name].calls <= region_calls(outcome.report).keys()
    assert messages["sent"] == messages["received"] == messages["matched"]
    assert messages["sent"] > 0 or outcome.name == "elk"  # which has only collectives
    if outcome.name == "mpi4py":
        assert (messages["sent"], messages["bytes"]) == (2 * 100, 2 * 100 * 1024)


def test_the_otf2_export_is_accepted_with_equal_messages(outcome):
    archive = outcome.trace.with_name("otf2")
    ranktrace("export", outcome.trace, "--format", "otf2", "-o", archive)
    assert not run("otf2-print", "-Werror", "--silent", archive / "traces.otf2").stderr
    count, size = Counter(), Counter()
    with otf2.reader.open(str(archive / "traces.otf2")) as reader:
        for _, event in reader.events:
            for way in ("Send", "Recv"):
                if type(event).__name__ in (f"Mpi{way}", f"MpiI{way.lower()}"):
                    count[way] += 1
                    size[way] += event.msg_length
    messages = outcome.report["messages"]
    assert (count["Send"], count["Recv"]) == (messages["sent"], messages["received"])
    assert size["Send"] == size["Recv"] == messages["bytes"]
