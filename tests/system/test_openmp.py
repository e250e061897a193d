"""OpenMP programs, recorded through libomp; and Score-P's OpenMP records as input."""

from collections import Counter

import _otf2 as lib
import pytest

from archives import Archive
from call_trees import calls
from harness import ROOT, mpirun, program, ranktrace, ranktrace_json, record, run

SOURCE = (ROOT / "tests/programs/openmp/constructs.c").read_text().splitlines()
NAP = 0.03
TWO_THREADS = {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"}


def built(name):
    path = program(name, "openmp")
    if not path.exists():
        pytest.skip(f"{name} is not built")
    return path


def recorded(folder, compiler, scenario, *flags, status=0, rows=("--all",)):
    trace = folder / "run.rtrace"
    done = record(trace, built(f"constructs_{compiler}"), scenario, env=TWO_THREADS, status=status,
                  flags=[*flags, *["--libomp"] * (compiler == "gcc")])
    assert "ranktrace: on " not in done.stderr
    return trace, ranktrace_json("report", trace, *rows)


def named(construct, mark):
    """The region of the construct on the line that ends with this comment."""
    line, = (number for number, text in enumerate(SOURCE, 1) if text.endswith(f"/* {mark} */"))
    return f"!$omp {construct} @constructs.c:{line}"


def calls_of(report, construct):
    return sum(count for name, count in calls(report).items()
               if name.startswith(f"!$omp {construct} @"))


def after_otf2(trace):
    archive = trace.parent / "otf2"
    ranktrace("export", trace, "--format", "otf2", "-o", archive)
    run("otf2-print", "-Werror", "--silent", archive / "traces.otf2")
    return ranktrace_json("report", archive, "--all")


def test_regions_are_named_by_place_and_serial_code_leaves_threads_idle(tmp_path):
    trace, report = recorded(tmp_path, "clang", "loops")
    assert report["complete"] and report["warnings"] == []
    assert calls(report)[named("parallel", "team")] == 2
    assert calls(report)[named("for", "loop")] == 2
    assert calls(report)[named("barrier", "barrier")] == 2
    assert calls(report)[named("critical", "critical")] == 4
    threads = report["openmp"]
    assert threads["threads"] == 2
    assert threads["idle_threads_s"] >= 1.99 * NAP
    assert 0 < threads["explicit_barrier_wait_s"] < report["duration_s"]
    assert after_otf2(trace)["openmp"]["barrier_wait_s"] == threads["barrier_wait_s"]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_edges_come_from_clauses_even_after_a_task_has_finished(tmp_path, compiler):
    trace, report = recorded(tmp_path, compiler, "diamond")
    graph = sorted(report["tasks"]["graph"], key=lambda task: int(task["id"]))
    ids = [task["id"] for task in graph]
    assert [sorted(ids.index(report["tasks"]["graph"][at]["id"]) for at in task["after"])
            for task in graph] == [[], [0], [0], [1, 2]]
    assert [task["type"] for task in graph] == [
        named("task", mark) for mark in ("top", "slow", "quick", "bottom")]
    top, slow, quick, bottom = (task["time_s"] for task in graph)
    assert slow >= 0.99 * NAP
    assert report["tasks"]["critical_path"]["length_s"] == pytest.approx(
        top + max(slow, quick) + bottom)
    assert after_otf2(trace)["tasks"] == report["tasks"]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_nested_untied_and_looped_tasks_count_once(tmp_path, compiler):
    _, report = recorded(tmp_path, compiler, "nests")
    tasks = report["tasks"]
    assert tasks["count"] == 62 + 10 + 10 + 6
    # GCC gives a task the line of the one that it opens.
    assert {6, 62} < {kind["count"] for kind in tasks["types"]}
    assert all("@constructs.c:" in kind["name"] for kind in tasks["types"])
    assert (tasks["never_ran"], tasks["unfinished"]) == (0, 0)
    assert sum(task["parent"] is not None for task in tasks["graph"]) == 60 + 10
    assert calls_of(report, "parallel") == 2 + 2 + 4


def test_tiny_constructs_are_folded_and_keep_their_counts(tmp_path):
    _, report = recorded(tmp_path, "clang", "tiny", rows=())
    assert calls(report)[named("parallel", "often")] == 150000
    assert report["tasks"]["count"] == calls(report)[named("task", "tiny")] == 300000
    assert report["tasks"]["folded"] > 100000
    assert (report["tasks"]["never_ran"], report["tasks"]["unfinished"]) == (0, 0)


def test_a_killed_program_leaves_its_task_unfinished(tmp_path):
    _, report = recorded(tmp_path, "clang", "killed", status=137)
    assert not report["complete"]
    assert (report["tasks"]["count"], report["tasks"]["unfinished"]) == (1, 1)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_the_cholesky_example_has_the_textbook_graph(tmp_path, compiler):
    n = 5
    record(tmp_path / "t", built(f"cholesky_{compiler}"), n, 8, flags=["--libomp"],
           env=TWO_THREADS)
    tasks = ranktrace_json("report", tmp_path / "t")["tasks"]
    pairs, triples = n * (n - 1) // 2, n * (n - 1) * (n - 2) // 6
    assert sorted(kind["count"] for kind in tasks["types"]) == sorted([n, pairs, pairs, triples])
    # A task follows the makers of the blocks that it reads, and after step 0 its block's last.
    assert tasks["edges"] == 2 * pairs + 2 * triples + tasks["count"] - (n + pairs)


def test_a_hybrid_job_has_both_factors(tmp_path):
    built("constructs_gcc")
    record(tmp_path / "t", *mpirun(2), program("hybrid"), "diamond", flags=["--libomp"],
           env=TWO_THREADS)
    report = ranktrace_json("report", tmp_path / "t")
    assert report["complete"] and report["openmp"]["threads"] == 4
    assert (report["tasks"]["count"], report["tasks"]["edges"]) == (8, 8)
    assert report["openmp"]["hybrid_efficiency"]["mpi"] == pytest.approx(
        report["efficiency"]["parallel"])
    assert ranktrace_json("report", tmp_path / "t", "--jobs", 2) == report


def test_libgomp_is_named_with_the_way_out(tmp_path):
    done = record(tmp_path / "t", built("constructs_gcc"), "diamond", env=TWO_THREADS)
    assert "GCC's libgomp" in done.stderr and "--libomp" in done.stderr


@pytest.mark.parametrize("threads, warnings", [("1", 0), ("2", 1)])
def test_reports_warn_of_libgomp_unless_it_had_one_thread(tmp_path, threads, warnings):
    done = record(tmp_path / "t", *mpirun(1), program("hybrid"), env={"OMP_NUM_THREADS": threads})
    assert done.stderr.count("GCC's libgomp") == 1
    assert str(ranktrace_json("report", tmp_path / "t")["warnings"]).count("libgomp") == warnings


def test_a_library_s_libgomp_is_named_only_if_it_has_run(tmp_path):
    (tmp_path / "part.c").write_text('void part(void) { _Pragma("omp parallel") __asm__(""); }')
    (tmp_path / "app.c").write_text("""
        #include <ranktrace.h>
        void part(void);
        int main(int count, char **words) { RANKTRACE_SCOPE("all"); if (count > 1) part(); }""")
    run("gcc", "-fopenmp", "-shared", "-fPIC", "part.c", "-o", "part.so", cwd=tmp_path)
    run("gcc", "-I", ROOT / "include", "app.c", tmp_path / "part.so", "-o", "app", cwd=tmp_path)
    assert "GCC" not in record(tmp_path / "linked", tmp_path / "app").stderr
    assert "GCC" in record(tmp_path / "used", tmp_path / "app", "run", env=TWO_THREADS).stderr


@pytest.mark.parametrize("variable", ["OMP_TOOL_LIBRARIES", "LD_PRELOAD"])
def test_another_tool_comes_first(tmp_path, variable):
    done = record(tmp_path / "t", built("constructs_clang"), "diamond",
                  env={**TWO_THREADS, variable: str(built("librival_tool.so"))})
    assert done.stdout == "rival started\ndone\n"
    assert "OpenMP is not recorded" in done.stderr


def test_score_p_s_teams_barriers_and_tasks_are_understood(tmp_path):
    archive = Archive(tmp_path, ranks=1, threads=2)
    parallel, barrier, task = (
        archive.region(name, paradigm=lib.PARADIGM_OPENMP, role=role) for name, role in [
            ("!$omp parallel @a.c:1", lib.REGION_ROLE_PARALLEL),
            ("!$omp implicit barrier @a.c:9", lib.REGION_ROLE_IMPLICIT_BARRIER),
            ("kernel", lib.REGION_ROLE_TASK)])
    for thread, arrival in enumerate([20, 70]):
        def put(kind, time, *fields):
            archive.put((0, thread), time, kind, *fields)
        if thread == 0:
            put("ThreadFork", 0, lib.PARADIGM_OPENMP, 2)
        put("ThreadTeamBegin", 10, 0)
        put("Enter", 10, parallel)
        if thread == 0:
            put("ThreadTaskCreate", 15, 0, 0, 1)
        put("Enter", arrival, barrier)
        if thread == 0:
            put("ThreadTaskSwitch", 30, 0, 0, 1)
            put("Enter", 30, task)
            put("Leave", 40, task)
            put("ThreadTaskSwitch", 40, 0, 0, 0)
        put("Leave", 80, barrier)
        put("Leave", 80, parallel)
    report = ranktrace_json("report", archive.close())
    assert report["openmp"]["implicit_barrier_wait_s"] == pytest.approx(40e-9)
    assert report["tasks"]["delay"]["max_s"] == pytest.approx(15e-9)
    assert Counter(kind["name"] for kind in report["tasks"]["types"]) == {"kernel": 1}


def test_a_diff_adds_up_over_the_threads_of_a_team(tmp_path):
    def two_threads(name, serial):
        (tmp_path / name).mkdir()
        archive = Archive(tmp_path / name, ranks=1, threads=2)
        main = archive.region("main", paradigm=lib.PARADIGM_USER, role=lib.REGION_ROLE_FUNCTION)
        parallel = archive.region("!$omp parallel @a.c:1", paradigm=lib.PARADIGM_OPENMP,
                                  role=lib.REGION_ROLE_PARALLEL)
        archive.put((0, 0), 0, "Enter", main)
        for thread in range(2):
            archive.put((0, thread), serial, "ThreadTeamBegin", 0)
            archive.put((0, thread), serial, "Enter", parallel)
            archive.put((0, thread), serial + 1000, "Leave", parallel)
        archive.put((0, 0), serial + 1000, "Leave", main)
        return archive.close()
    runs = two_threads("before", 1000), two_threads("after", 3000)
    comparison, = ranktrace_json("diff", *runs)["comparisons"]
    assert {entry["kind"]: entry["change_s"] for entry in comparison["differences"]} == (
        pytest.approx({"computation": 1000e-9, "waiting": 1000e-9}))
    assert comparison["change_s"] == pytest.approx(2000e-9)
    # 3 of 4 thread-microseconds are useful before.
    assert ranktrace("diff", *runs).stdout.splitlines()[1].split()[-2] == "75%"


def test_a_pause_is_no_serial_code(tmp_path):
    archive = Archive(tmp_path, ranks=1, threads=2)
    parallel = archive.region("!$omp parallel @a.c:1", paradigm=lib.PARADIGM_OPENMP,
                              role=lib.REGION_ROLE_PARALLEL)
    for begin in (0, 9000):
        for thread in range(2):
            archive.put((0, thread), begin, "Enter", parallel)
            archive.put((0, thread), begin + 1000, "Leave", parallel)
        if not begin:
            archive.put((0, 0), 1000, "MeasurementOnOff", lib.MEASUREMENT_OFF)
            archive.put((0, 0), 9000, "MeasurementOnOff", lib.MEASUREMENT_ON)
    threads = ranktrace_json("report", archive.close())["openmp"]
    assert threads["useful_s"] == pytest.approx(4000e-9)
    assert threads["hybrid_efficiency"]["parallel"] == pytest.approx(1)


def test_a_diff_does_not_take_a_profile_for_a_run_without_idle_threads(tmp_path):
    trace, _ = recorded(tmp_path, "clang", "loops")
    record(tmp_path / "profile", built("constructs_clang"), "loops", env=TWO_THREADS,
           flags=["--profile"])
    comparison, = ranktrace_json("diff", trace, tmp_path / "profile", "--all")["comparisons"]
    regions = {entry["region"] for entry in comparison["differences"]}
    assert named("for", "loop") in regions and "idle threads" not in regions
