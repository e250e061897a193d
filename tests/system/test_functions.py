"""Programs built with -finstrument-functions: call paths, filters, throttling and profiles."""

import functools
import signal

import pytest
from call_trees import INSTRUMENT, build, calls, paths_in_events, paths_in_profile
from harness import mpirun, ranktrace, ranktrace_json, record

HOT = 300_000
TREE = {"main": 1, "main/tree": 1, "main/tree/branch": 3, "main/tree/branch/leaf": 6,
        "main/tree/leaf": 1, "main/tree/in_library": 1, "main/tree/in_library/library_helper": 1,
        "in_thread": 1, "in_thread/branch": 1, "in_thread/branch/leaf": 2}


def hot_paths(amount, above="main/hot"):
    return {above: 1, f"{above}/tiny": amount, f"{above}/tiny/leaf": amount,
            f"{above}/tiny/rare": 1, f"{above}/branch": 1, f"{above}/branch/leaf": 2}


@pytest.fixture(scope="module")
def functions(tmp_path_factory):
    folder = tmp_path_factory.mktemp("functions")
    for name, entry in [("library", "in_library"), ("first", "in_plugin"), ("other", "in_plugin")]:
        build(folder, "gcc", "library.c", INSTRUMENT, "-shared", "-fPIC", f"-DNAME={name}_helper",
              f"-DENTRY={entry}", name=f"lib{name}.so")

    @functools.cache
    def built(compiler="gcc", *flags):
        return build(folder, compiler, "functions.c", "-O2", INSTRUMENT, *flags, "-L.",
                     "-llibrary", f"-Wl,-rpath,{folder}", name="".join([compiler, *flags]))
    return built


@pytest.fixture
def play(functions, tmp_path):
    def record_scene(*words, flags=(), rules=None, status=0, program=None):
        trace = tmp_path / f"{len(list(tmp_path.iterdir()))}.rtrace"
        if rules is not None:
            (tmp_path / "rules").write_text(rules)
            flags = [*flags, "--filter", tmp_path / "rules"]
        record(trace, *(program or [functions()]), *words, flags=flags, status=status)
        return trace
    return record_scene


def exclude(*names):
    return f"SCOREP_REGION_NAMES_BEGIN EXCLUDE {' '.join(names)} SCOREP_REGION_NAMES_END"


def size_of(trace):
    return sum(path.stat().st_size for path in trace.iterdir())


@pytest.mark.parametrize("how", [["gcc"], ["gcc", "-no-pie", "-fno-pie", "-g0"], ["clang"]])
def test_call_paths_have_static_functions_libraries_and_threads(functions, play, how):
    trace = play("tree", program=[functions(*how)])
    assert paths_in_events(trace) == TREE
    assert ranktrace_json("report", trace)["warnings"] == []


def test_a_library_that_takes_the_place_of_another_has_its_own_names(play):
    paths = paths_in_events(play("plugins"))
    assert [path.split("/")[-1] for path in paths if path.endswith("helper")] == [
        "first_helper", "other_helper"]


@pytest.mark.parametrize("compiler, optimise", [("g++", "-O0"), ("g++", "-O2"),
                                                ("clang++", "-O2")])
def test_cxx_names_are_readable_and_exceptions_leave_the_paths_right(play, tmp_path, compiler,
                                                                     optimise):
    trace = play(program=[build(tmp_path, compiler, "names.cpp", INSTRUMENT, optimise)])
    update = "main/grid::Cell<double>::update(double)"
    recover = "main/(anonymous namespace)::recover(char const*)"
    assert paths_in_events(trace) == {
        "main": 1, update: 4, f"{update}/guarded": 4, f"{update}/guarded/grid::fail(int)": 4,
        recover: 4, f"{recover}/recovering": 4}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_longjmp_gives_a_warning_and_leaves_the_paths_right(functions, play, compiler):
    trace = play("jumping", 50, program=[functions(compiler)])
    assert paths_in_events(trace) == {"main": 1, "main/jumping": 1, "main/jumping/passer": 50,
                                      "main/jumping/passer/thrower": 50, "main/jumping/landed": 1}
    assert ["longjmp" in text for text in ranktrace_json("report", trace)["warnings"]] == [True]


def test_a_region_may_begin_and_end_in_other_functions(play):
    trace = play("timers")
    assert paths_in_events(trace) == {
        "main": 1, "main/timers": 1, "main/timers/start_timer": 3, "main/timers/timed": 3,
        "main/timers/timed/leaf": 3, "main/timers/stop_timer": 3, "main/timers/branch": 1,
        "main/timers/branch/leaf": 2}
    assert ranktrace_json("report", trace)["warnings"] == []


def test_throttled_functions_keep_exact_counts_and_their_callees_paths(play, tmp_path):
    trace = play("hot", HOT)
    expected = {"main": 1, **hot_paths(HOT)}
    assert paths_in_profile(trace) == expected
    report = ranktrace_json("report", trace)
    assert {row["name"]: row["calls"] for row in report["throttled"]} == {"tiny": HOT,
                                                                          "leaf": HOT + 2}
    assert all(HOT / 2 < row["untimed_calls"] < HOT for row in report["throttled"])
    assert "leaf (300,002 calls)" in ranktrace("report", trace).stdout
    ranktrace("export", trace, "--format", "rtrace", "-o", tmp_path / "copy")
    assert paths_in_profile(tmp_path / "copy") == expected
    untimed = sum(row["untimed_calls"] for row in report["throttled"])
    assert f"{untimed:,} visits of throttled functions" in ranktrace(
        "export", trace, "--format", "perfetto", "-o", tmp_path / "timeline").stderr


@pytest.mark.parametrize("how", [{"flags": ["--no-throttle"]}, {"rules": ""}])
def test_a_flag_or_any_filter_turns_throttling_off(play, how):
    report = ranktrace_json("report", play("hot", HOT, **how))
    assert (report["throttled"], calls(report)["tiny"]) == ([], HOT)


def test_filtered_functions_take_no_space_and_their_callees_remain(play):
    trace = play("hot", 10 * HOT, rules=exclude("tiny", "le?f"))
    assert paths_in_events(trace) == {"main": 1, "main/hot": 1, "main/hot/rare": 1,
                                      "main/hot/branch": 1}
    assert size_of(trace) < 20_000


def test_a_filter_applies_to_source_files(play):
    trace = play("tree", rules="SCOREP_FILE_NAMES_BEGIN EXCLUDE */regions/functions.c")
    assert paths_in_events(trace) == {"in_library": 1, "in_library/library_helper": 1}


@pytest.mark.parametrize("flags", [[], ["--profile"]])
def test_functions_that_ran_before_their_verdict_never_show(play, flags):
    trace = play("plugins", 1000, flags=flags, rules=exclude("in_plugin", "other_*"))
    assert paths_in_profile(trace) == {"main": 1, "main/plugins": 1, "main/plugins/use_plugin": 2,
                                       "main/plugins/use_plugin/first_helper": 1000}
    assert flags or "in_plugin" not in ranktrace("dump", "--definitions", trace).stdout


@pytest.mark.parametrize("flags", [[], ["--profile"]])
def test_recursion_of_any_depth_is_counted(play, flags):
    report = ranktrace_json("report", play("deep", 6000, flags=flags))
    assert calls(report) == {"main": 1, "deep": 1, "descend": 6000, "leaf": 1}
    assert ["only counted" in text for text in report["warnings"]] == [True]


def test_visits_are_counted_where_no_more_paths_fit(play):
    report = ranktrace_json("report", play("bushy", 16, flags=["--profile"]))
    assert calls(report) == {"main": 1, "bushy": 1, "left": 2**16, "right": 2**16 - 1}
    assert ["call paths" in text for text in report["warnings"]] == [True]


@pytest.mark.parametrize("flags", [[], ["--no-throttle"]])
def test_an_instrumented_signal_handler_disturbs_no_count(play, flags):
    counts = calls(ranktrace_json("report", play("interrupted", 3 * HOT, flags=flags)))
    assert (counts["tiny"], counts["leaf"], counts["hot"]) == (3 * HOT, 3 * HOT + 2, 1)


def test_counts_and_paths_outlast_a_full_trace(play):
    trace = play("hot", HOT, flags=["--no-throttle", "--max-size", "256K"])
    assert ranktrace_json("report", trace)["per_rank"][0]["limit"] == "count"
    assert paths_in_profile(trace) == {"main": 1, **hot_paths(HOT)}


def test_a_profile_without_mpi_does_not_speak_of_init(play):
    assert "in all)" in ranktrace("report", play("hot", 10, flags=["--profile"])).stdout


def test_a_profile_does_not_grow_with_the_run(play):
    short, long = (play("hot", amount, flags=["--profile", "--no-throttle"])
                   for amount in (10, HOT))
    assert paths_in_profile(long) == {"main": 1, **hot_paths(HOT)}
    assert size_of(long) < 2 * size_of(short)
    ranktrace("diff", short, long)
    for command in (["dump"], ["export", "--format", "otf2", "-o", short.parent / "otf2"]):
        assert "without --profile" in ranktrace(*command, long, status=1).stderr


@pytest.mark.parametrize("flags", [[], ["--profile"]])
def test_sigkill_loses_no_count_and_no_time(play, flags):
    trace = play("killed", HOT, flags=flags, status=128 + signal.SIGKILL)
    assert paths_in_profile(trace) == hot_paths(HOT, "main/killed/hot")
    report = ranktrace_json("report", trace)
    inclusive = {region["name"]: region["inclusive_s"] for region in report["regions"]}
    assert report["duration_s"] >= inclusive["main"] >= inclusive["hot"] > 0
    assert not report["complete"]
    [rank] = ranktrace_json("status", trace)["per_rank"]
    assert (rank["state"], rank["region"]) == ("died", "killed")


@pytest.mark.parametrize("flags", [[], ["--profile"]])
def test_mpi_calls_keep_the_functions_above_them(play, tmp_path, flags):
    program = build(tmp_path, "mpicc.openmpi", "exchange.c", "-O1", INSTRUMENT)
    trace = play(flags=flags, program=[*mpirun(2), program])
    a_rank = {"": 1, "/before": 1, "/MPI_Init": 1, "/solve": 1, "/solve/look_up": 300_000,
              "/solve/look_up/MPI_Barrier": 3, "/solve/agree": 30_000, "/solve/pass": 12,
              "/solve/agree/MPI_Allreduce": 30_000, "/MPI_Finalize": 1, "/after": 1}
    assert paths_in_profile(trace) == {
        "main/solve/pass/MPI_Send": 12, "main/solve/pass/MPI_Recv": 12,
        **{f"main{path}": 2 * visits for path, visits in a_rank.items()}}
    report = ranktrace_json("report", trace)
    assert [row["name"] for row in report["throttled"]] == ["look_up"]
    assert (report["messages"]["sent"], report["messages"]["bytes"]) == (12, 4 * sum(range(12)))
    assert report["complete"] and not report["warnings"]
