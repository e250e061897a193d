"""`record --callers`: the chains are those that the comments in programs/callers name."""

import re

import pytest
from actor import wait_until
from harness import (RANKTRACE, ROOT, finish, mpirun, program, ranktrace, ranktrace_json, record,
                     start)
from recording import Recording

SOURCES = ROOT / "tests" / "programs" / "callers"
CHAINS = {
    1: "post plain main-1",
    2: "post plain growing main-2",
    3: "post plain growing aligned inlined main-3",
    4: "post bottom recursive recursive recursive",
    5: "post plain thread",
    6: "post",
}


def chain(names, source="chains.c"):
    lines = (SOURCES / source).read_text().splitlines()
    numbers = {found[1]: number for number, line in enumerate(lines, 1)
               if (found := re.search(r"(?:/\*|!) ([\w-]+)(?: \*/)?$", line))}
    return " < ".join(f"{source}:{numbers[name]}" for name in names.split())


def sites_by_tag(trace):
    return {(call.events[0]["tag"], call.enter["site"]) for call in Recording(trace).calls[0]
            if call.name == "MPI_Send"}


@pytest.fixture(scope="module", params=[("chains", "openmpi"), ("chains_framed", "mpich")],
                ids=["optimised", "frame-pointers"])
def trace(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("callers") / "run.rtrace"
    record(path, *mpirun(2, request.param[1]), program(*request.param), flags=["--callers", 4])
    return path


def test_each_way_to_a_wrapper_has_its_own_chain(trace):
    assert sites_by_tag(trace) == {(tag, chain(names)) for tag, names in CHAINS.items()}


def test_an_exported_trace_keeps_the_chains(trace, tmp_path):
    ranktrace("export", trace, "--format", "rtrace", "-o", tmp_path / "copy")
    assert sites_by_tag(tmp_path / "copy") == sites_by_tag(trace)


def test_causes_and_findings_name_the_chain(trace):
    report = ranktrace_json("report", trace)
    place = chain("meet solve main-solve")
    assert (report["causes"][0]["rank"], report["causes"][0]["site"]) == (1, place)
    assert place in str(report["findings"][0])


def test_fortran_chains_start_in_the_program(tmp_path):
    record(tmp_path / "run", *mpirun(1), program("chains_fortran"), flags=["--callers", 1])
    assert sites_by_tag(tmp_path / "run") == {(1, chain("post main-1", "chains.f90")),
                                              (2, chain("post plain", "chains.f90"))}


def test_status_shows_the_chain_of_a_stuck_call(tmp_path):
    trace, place = tmp_path / "run", chain("meet solve main-solve")
    job = start(RANKTRACE, "record", "-o", trace, "--callers", 2, "--", *mpirun(2),
                program("chains"), "hang")
    try:
        wait_until(lambda: place in ranktrace("status", trace, status=None).stdout)
        assert ranktrace_json("status", trace)["per_rank"][0]["site"] == place
    finally:
        job.terminate()
        finish(job, status=None)


def test_too_many_callers_are_refused(tmp_path):
    done = record(tmp_path / "run", "true", flags=["--callers", 17], status=2)
    assert "at most 16" in done.stderr
