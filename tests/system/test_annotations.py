"""ranktrace.h in a program without MPI, and pauses in one with."""

import pytest
from call_trees import INSTRUMENT, build, calls, paths_in_events
from cubex import Report
from harness import BUILD, dump, mpirun, ranktrace, ranktrace_json, record, run
from perfetto import Trace
from recording import definitions


@pytest.fixture(scope="module")
def annotated(tmp_path_factory):
    return build(tmp_path_factory.mktemp("annotated"), "gcc", "annotated.c", "-O1", "-no-pie",
                 "-fno-pie")


@pytest.fixture
def play(annotated, tmp_path):
    def record_scene(scene, *flags):
        trace = tmp_path / f"{scene}.rtrace"
        return trace, record(trace, annotated, scene, flags=flags)
    return record_scene


def test_an_annotated_program_runs_without_ranktrace(annotated):
    assert run(annotated, "nested").stdout == "0\n"
    assert "ranktrace" not in run("ldd", annotated).stdout


@pytest.mark.parametrize("compiler, language, standard", [("gcc", "c", "c89"),
                                                          ("g++", "c++", "c++98"),
                                                          ("clang", "c++", "c++17")])
def test_the_header_compiles_without_warnings(compiler, language, standard):
    run(compiler, "-x", language, f"-std={standard}", "-fsyntax-only", "-Wall", "-Wextra",
        "-pedantic", "-Wshadow", "-Wconversion", "-Werror", "-include",
        BUILD / "include/ranktrace.h", "/dev/null")


def test_regions_nest_in_any_thread_and_know_their_place(play):
    trace, done = play("nested")
    assert done.stdout == "1\n"
    assert paths_in_events(trace) == {"step": 3, "step/part 0": 2, "step/part 1": 1, "work": 2}
    step = next(event for event in dump(trace) if event.get("region") == "step")
    # The other thread had the first event, and is still not the main one.
    assert (step["file"], step["line"], step["thread"]) == ("solver.c", 12, 0)
    report = ranktrace_json("report", trace)
    assert (report["complete"], report["warnings"]) == (True, [])
    topology = next(row for row in ranktrace("dump", "--definitions", trace).stdout.splitlines()
                    if row.startswith("topology"))
    assert "name=crew" in topology and "dims=2,3" in topology.replace("[", "")


def test_a_filter_leaves_out_regions_and_keeps_what_they_call(play, tmp_path):
    rules = tmp_path / "rules"
    rules.write_bytes(b"\xef\xbb\xbfSCOREP_REGION_NAMES_BEGIN\r\nEXCLUDE part* work\r\n"
                      b"INCLUDE part\\ 0\r\nSCOREP_REGION_NAMES_END\r\n"
                      b"SCOREP_FILE_NAMES_BEGIN EXCLUDE solver.c SCOREP_FILE_NAMES_END")
    assert paths_in_events(play("nested", "--filter", rules)[0]) == {"part 0": 2}


@pytest.mark.parametrize("text, message", [
    ("SCOREP_REGION_NAMES_BEGIN\n\n  leaf\n", "line 3: 'leaf' needs an EXCLUDE or INCLUDE"),
    (None, "No such file")])
def test_a_wrong_filter_is_refused_before_the_job_starts(tmp_path, text, message):
    if text:
        (tmp_path / "rules").write_text(text)
    done = record("trace", "touch", "ran", flags=["--filter", "rules"], status=1, cwd=tmp_path)
    assert "rules" in done.stderr and message in done.stderr
    assert {path.name for path in tmp_path.iterdir()} <= {"rules"}


def counter_values(trace):
    return [(event["counter"], event["value"]) for event in dump(trace)
            if event["event"] == "counter"]


def counter_sums(report):
    return {counter["name"]: [counter[key] for key in ("unit", "samples", "min", "mean", "max")]
            for counter in report["counters"]}


def test_counters_reach_dump_report_and_exports(play, tmp_path):
    trace, _ = play("counters")
    values = [("change", -7), ("change", 3), ("cells", 2**64 - 1), ("residual", 0.1),
              ("residual", None), ("residual", 2)]
    sums = {"change": ["", 2, -7, -2, 3], "cells": ["cells", 1, *[pytest.approx(2**64)] * 3],
            "residual": ["m/s", 2, 0.1, 1.05, 2]}
    assert counter_values(trace) == values
    assert counter_sums(ranktrace_json("report", trace)) == sums
    assert counter_sums(ranktrace_json("report", trace, "--from", "1ns")) == sums
    assert "residual" in ranktrace("report", trace).stdout
    ranktrace("export", trace, "--format", "rtrace", "-o", tmp_path / "copy")
    assert counter_values(tmp_path / "copy") == values
    assert counter_sums(ranktrace_json("report", tmp_path / "copy")) == sums
    ranktrace("export", trace, "--format", "otf2", "-o", tmp_path / "otf2")
    printed = run("otf2-print", "-Werror", tmp_path / "otf2/traces.otf2").stdout
    for value in ['"change" <0>; INT64; -7', f'"cells" <1>; UINT64; {2**64 - 1}',
                  '"residual" <2>; DOUBLE; 0.1']:
        assert value in printed
    profile, _ = play("counters", "--profile", "--force")
    assert counter_sums(ranktrace_json("report", profile)) == sums


@pytest.mark.parametrize("scene, paths, warnings", [
    ("crossed", {"first": 5, "first/second": 5, "after": 1},
     ["'second' was still open when 'first' ended"]),
    ("jumping", {"outer": 1, "outer/inner": 1, "after": 1},
     ["'inner' was still open when 'outer' ended"]),
    ("unclosed", {"never ended": 1, "never ended/after": 1},
     ["'never begun' was ended", "'never ended' was still open when the program exited"])])
def test_regions_that_do_not_nest_give_a_warning_and_a_usable_trace(play, scene, paths, warnings):
    trace, done = play(scene)
    assert paths_in_events(trace) == paths
    told = ranktrace_json("report", trace)["warnings"]
    assert len(told) == len(warnings)
    for warning, text in zip(warnings, told):
        assert warning in text and done.stderr.count(warning) == 1


@pytest.mark.parametrize("flags", [[], ["--profile"]])
def test_a_pause_holds_for_all_threads(play, flags):
    trace, done = play("pausing", *flags)
    assert done.stdout.split() == ["1", "0", "1"]
    report = ranktrace_json("report", trace)
    assert calls(report) == {"all": 1, "this thread": 2, "other thread": 2}
    assert report["complete"] and report["paused_s"] > 0
    ranktrace("check", trace)


def test_a_pause_before_the_first_event_is_no_damage(play):
    trace, _ = play("paused_early")
    assert ranktrace_json("check", trace)["gaps"] == []
    report = ranktrace_json("report", trace)
    assert (paths_in_events(trace), report["complete"]) == ({"seen": 1}, True)


def test_a_place_past_the_limits_of_a_topology_is_ignored_with_a_warning(play):
    trace, done = play("off_the_grid")
    assert "'too many' is ignored: it needs 1 to 64 dimensions" in done.stderr
    assert [grid["name"] for grid in definitions(trace, "topology")] == ["most"]
    assert ranktrace_json("topology", trace)["topologies"][0]["dims"] == [1] * 64


def test_a_forked_child_is_a_process_of_its_own_if_it_annotates(play):
    report = ranktrace_json("report", play("forking")[0])
    assert calls(report) == {"parent": 1, "shared": 2}
    assert (report["ranks"], report["complete"]) == (3, True)


@pytest.mark.parametrize("family", ["openmpi", "mpich"])
def test_messages_match_after_ranks_have_paused_at_different_times(tmp_path, family):
    program = build(tmp_path, f"mpicc.{family}", "exchange.c", "-w")
    trace = tmp_path / "trace"
    record(trace, *mpirun(2, family), program, "pause")
    sizes = {kind: [event["bytes"] // 4 for event in dump(trace) if event["event"] == kind]
             for kind in ("send", "recv")}
    assert sizes == {"send": [0, 1, 5, 6, 7, 8, 9, 10, 11, 0],
                     "recv": [0, 1, 2, 3, 8, 9, 10, 11, 0]}
    report = ranktrace_json("report", trace)
    # The last was posted in the pause, where no other receive can have overtaken it.
    assert report["messages"]["matched"] == len([0, 1, 8, 9, 10, 11, 0])
    assert sorted((message["kind"], message["bytes"] // 4)
                  for message in report["unmatched"]["earliest"] if message["tag"] == 0) == [
        ("receive", 2), ("receive", 3), ("send", 5), ("send", 6), ("send", 7)]
    assert report["unmatched"]["collectives"] == 0
    assert report["complete"]
    assert {name: calls(report)[name] for name in ("before", "after")} == {"before": 2, "after": 2}


@pytest.mark.parametrize("family", ["openmpi", "mpich"])
def test_fortran_pauses_and_its_procedures_have_their_own_names(tmp_path, family):
    program = build(tmp_path, f"mpif90.{family}", "names.f90", INSTRUMENT)
    record(tmp_path / "trace", *mpirun(1, family), program)
    paths = {path.removeprefix("main/"): visits
             for path, visits in paths_in_events(tmp_path / "trace").items() if path != "main"}
    assert paths == {"weather": 1, "weather/MPI_Init": 1, "weather/MPI_Finalize": 1,
                     "weather/MPI_Barrier": 2, "weather/relax": 1, "weather/relax/smooth": 1,
                     "weather/relax/smooth/inner": 1}


def test_counters_are_tracks_in_perfetto(play, tmp_path):
    ranktrace("export", play("counters")[0], "--format", "perfetto", "-o", tmp_path / "out")
    assert {track[1:]: values for track, values in Trace(tmp_path / "out").counters.items()} == {
        ("rank 0", "0.0 change"): [-7, 3], ("rank 0", "0.0 cells"): [2.0**64],
        ("rank 0", "0.0 residual"): [0.1, 2]}


def test_counters_are_metrics_in_cube(play, tmp_path):
    trace, _ = play("counters")
    for flags in ([], ["--from", "1ns"]):
        ranktrace("export", trace, "--format", "cubex", "-o", tmp_path / "out.cubex", "--force",
                  *flags)
        report = Report(tmp_path / "out.cubex")
        report.check_narrow()
        assert {metric.findtext("disp_name"): report.total(name)
                for name, metric in report.metrics.items() if name.startswith("counter_")} == {
            "change": -4, "change (samples)": 2, "cells": 2.0**64, "cells (samples)": 1,
            "residual": 2.1, "residual (samples)": 2}


@pytest.mark.parametrize("form, flags", [("otf2", []), ("cubex", []), ("cubex", ["--profile"])])
def test_threads_keep_their_places_in_an_export(play, tmp_path, form, flags):
    trace, _ = play("nested", *flags)
    ranktrace("export", trace, "--format", form, "-o", tmp_path / "out")
    before, after = (ranktrace_json("topology", path)["topologies"][0]
                     for path in (trace, tmp_path / "out"))
    assert before["name"] == "crew" and after == before
    assert before["thread_coords"] == [[[1, 0], [1, 2]]]
