"""Exports of real recordings: every kind of call, and a run that was killed."""

from collections import Counter

import pytest

from archives import library_counts, of_kind, pick
from harness import dump, mpirun, ranktrace, ranktrace_json, record
from recording import recorded

CALLS = "rank thread time_s event region site function file line module offset count duration_s"
TRANSFERS = "rank thread time_s event operation comm_name peer partner tag bytes received"
MOST_COMPARED = 20000
MELT = "/usr/share/lammps/examples/melt/in.melt"


def transfers(events):
    cancelled = set(pick(of_kind(events, "cancelled"), "rank request"))
    kinds = "send", "recv", "probe", "collective", "collective_start", "rma", "io", "failed"
    return Counter(pick([event for event in of_kind(events, *kinds)
                         if (event["rank"], event.get("request")) not in cancelled], TRANSFERS))


def check_paraver(trace, path, events, report):
    ranktrace("export", trace, "--format", "paraver", "--raw-clocks", "-o", path)
    keys = "rank thread time_s event region function file line count duration_s"
    first = [event for event in of_kind(events, "enter", "leave") if event["rank"] == 0]
    if len(first) < MOST_COMPARED:
        copy = dump(path, "--ranks", 0)
        assert pick(of_kind(copy, "enter", "leave"), keys) == pick(first, keys)
        assert pick(of_kind(copy, "collective"), "operation") == pick(
            [event for event in of_kind(events, "collective") if event["rank"] == 0], "operation")
    again = ranktrace_json("report", path, "--raw-clocks")
    assert again["complete"] == report["complete"]
    assert again["messages"] == report["messages"]
    keys = "rank host calls finalized open_call fate"
    assert pick(again["per_rank"], keys) == pick(report["per_rank"], keys)
    assert again["waits_s"]["late_sender"] == report["waits_s"]["late_sender"]


def check_exports(trace, folder):
    events, report = dump(trace), ranktrace_json("report", trace, "--raw-clocks")
    for form in ("otf2", "rtrace"):
        ranktrace("export", trace, "--format", form, "--raw-clocks", "-o", folder / form)
        copy = dump(folder / form)
        assert pick(of_kind(copy, "enter", "leave"), CALLS) == pick(
            of_kind(events, "enter", "leave"), CALLS)
        assert transfers(copy) == transfers(events)
        again = ranktrace_json("report", folder / form, "--raw-clocks")
        for key in ("complete", "duration_s", "messages", "per_rank"):
            assert again[key] == report[key]
    check_paraver(trace, folder / "run.prv", events, report)
    counts = library_counts(folder / "otf2")
    assert counts["calls"] == sum(region["calls"] for region in report["regions"])
    for key in ("sent", "received", "bytes"):
        assert counts[key] == report["messages"][key]
    return report


@pytest.mark.parametrize("name", ["messages", "collectives", "communicators", "windows", "files",
                                  "polls", "errors", "threads"])
def test_every_kind_of_call_survives_the_exports(name, tmp_path):
    recording = recorded(f"openmpi/{name}")
    check_exports(recording.trace, tmp_path)


def test_lammps_that_crashes_survives_the_exports(tmp_path):
    script = tmp_path / "in.killed"
    script.write_text(f"include {MELT}\nshell \"kill -KILL $PPID\"\nrun 10\n")
    record(tmp_path / "run", *mpirun(2), "lmp", "-in", script, "-log", "none", cwd=tmp_path,
           status=None)
    report = check_exports(tmp_path / "run", tmp_path)
    assert not report["complete"] and report["messages"]["sent"] > 1000
    assert report["per_rank"][1]["open_call"] == "MPI_Bcast"
