"""One program in six languages and bindings gives one trace; see programs/languages."""

import re
import sys

import pytest
from harness import ROOT, mpirun, program, record, run
from recording import Recording

SOURCES = ROOT / "tests" / "programs" / "languages"
CASES = [(family, language) for family in ("openmpi", "mpich")
         for language in ("cpp", "mpifh", "usempi", "f08")]


def steps(folder, family, language):
    words = ([sys.executable, "-B", SOURCES / "steps.py"] if language == "python"
             else [program(f"steps_{language}", family)])
    untraced = run(*mpirun(2, family), *words, cwd=folder)
    traced = record(folder / "run.rtrace", *mpirun(2, family), *words, cwd=folder)
    assert sorted(traced.stdout.split()) == sorted(untraced.stdout.split())
    return Recording(folder / "run.rtrace")


def without_times_and_sites(recording):
    varying = {"time_s", "duration_s", "site", "function", "file", "line", "module", "offset"}
    return [[(call.name, call.count,
              [{key: event[key] for key in event.keys() - varying} for event in call.events])
             for call in recording.calls[rank]] for rank in range(2)]


@pytest.fixture(scope="module")
def in_c(tmp_path_factory):
    return steps(tmp_path_factory.mktemp("c"), "openmpi", "c")


def test_the_c_trace_has_the_calls_of_the_source_in_order(in_c):
    lines = (SOURCES / "steps.h").read_text().splitlines()
    written = [(line.strip().split("(")[0], number) for number, line in enumerate(lines, 1)
               if line.startswith("    MPI_") and "(" in line and "Comm_rank" not in line]
    *body, init = written
    seen = [(call.name, call.enter["line"]) for call in in_c.calls[0]]
    assert seen[:-1] == [init, *body] and seen[-1][0] == "MPI_Finalize"
    in_c.check_sends_equal_receives()


@pytest.mark.parametrize("family, language", [*CASES, ("mpich", "c"), ("openmpi", "python")])
def test_the_trace_equals_that_of_c(tmp_path, in_c, family, language):
    recording = steps(tmp_path, family, language)
    assert without_times_and_sites(recording) == without_times_and_sites(in_c)
    if language == "python":
        return
    # Sites lie in the program, not in the MPI's own binding. gfortran's line tables are loose.
    binary, sites = program(f"steps_{language}", family), recording.of_kind("enter", rank=0)
    assert {site["module"] for site in sites} == {str(binary)}
    places = run("addr2line", "-e", binary, *(hex(site["offset"] - 1) for site in sites)).stdout
    assert [str(site["line"]) for site in sites] == re.findall(r":(\d+)", places)
    assert {site["file"] for site in sites} == {
        str(SOURCES / ("steps.h" if language in ("c", "cpp") else "steps.F90"))}
    if language == "cpp":
        assert recording.calls[0][1].enter["function"] in ("steps::messages", "steps::messages()")
