"""Sources, build lines and variables that were written for Score-P; and the Fortran module."""

import pytest
from call_trees import calls
from harness import BUILD, ROOT, mpirun, ranktrace, ranktrace_json, record, run, synth
from recording import Recording

SOURCES = ROOT / "tests" / "programs" / "scorep"
SHIM = BUILD / "lib" / "ranktrace" / "scorep"
USER = [SHIM / "scorep", "--user", "--nocompiler", "--mpp=mpi"]
STRICT = ["-O2", "-Wall", "-Wextra", "-Werror", "-DOMPI_SKIP_MPICXX"]
BUILD_LINES = {
    "c": [*USER, "mpicc.openmpi", *STRICT, "-no-pie", SOURCES / "annotated.c"],
    "c++": [*USER, "mpicxx.openmpi", *STRICT, "-xc++", SOURCES / "annotated.c"],
    "fortran": [*USER, "mpif90.openmpi", SOURCES / "annotated.F90"],
    "module": ["mpif90.openmpi", "-DOWN_MODULE", f"-I{ROOT}/include",
               ROOT / "include" / "ranktrace.f90", SOURCES / "annotated.F90"],
}
VISITS = {"TRACER_WallTime_all": 2, "TRACER_Loop": 6, "sweep": 6, "update": 6, "MPI_Barrier": 6}


def build(folder, *line):
    run(*line, "-o", "app", cwd=folder)
    return folder / "app"


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return build(tmp_path_factory.mktemp("scorep"), *BUILD_LINES["c"])


@pytest.mark.parametrize("language", BUILD_LINES)
def test_annotations_are_recorded(tmp_path, language):
    program, trace = build(tmp_path, *BUILD_LINES[language]), tmp_path / "run"
    assert "ranktrace" not in run("ldd", program).stdout
    assert run(*mpirun(1), program).stdout.split() == ["paused=1", "on=0"]
    assert record(trace, *mpirun(2), program).stdout.split() == ["paused=1", "on=1"] * 2
    recording = Recording(trace)
    counts = calls(recording.report)
    assert {name: counts[name] for name in VISITS} == VISITS
    assert counts.get("scope") == (2 if language == "c++" else None)
    assert [(event["counter"], event["value"])
            for event in recording.of_kind("counter", rank=0)] == [
        pair for step in range(3)
        for pair in [("step", step), ("residual", step / 2), ("cells", -step)]]
    [mesh] = [each for each in ranktrace_json("topology", trace)["topologies"]
              if each["name"] == "mesh"]
    assert (mesh["dims"], mesh["periodic"], mesh["coords"]) == (
        [3, 2], [False, True], [[2, 0], [1, 1]])


def test_a_fortran_process_can_be_complete_without_exit(tmp_path):
    (tmp_path / "app.f90").write_text("""
        use ranktrace
        character(9) :: way
        call get_command_argument(1, way)
        call ranktrace_begin("work")
        call ranktrace_end("work")
        if (way == "worker") call ranktrace_worker()
        if (way == "exiting") call ranktrace_exiting()
        call kill(getpid(), 9)
        end""")
    program = build(tmp_path, "gfortran", ROOT / "include" / "ranktrace.f90", "app.f90")
    for way in ("worker", "exiting", "neither"):
        record(tmp_path / way, program, way, status=137)
        assert ranktrace_json("report", tmp_path / way)["complete"] == (way != "neither")


def test_without_user_the_macros_are_nothing_and_functions_are_recorded(tmp_path):
    program = build(tmp_path, SHIM / "scorep", "mpicc.openmpi", *STRICT, SOURCES / "annotated.c")
    record(tmp_path / "run", *mpirun(1), program)
    counts = calls(ranktrace_json("report", tmp_path / "run"))
    assert (counts["main"], counts["sweep"], counts.get("TRACER_Loop")) == (1, 4, None)


def test_a_named_wrapper_can_be_switched_off():
    defines = [SHIM / "scorep-gcc", "-E", "-dM", "-xc", "/dev/null"]
    flags = {"SCOREP_WRAPPER_INSTRUMENTER_FLAGS": "--user"}
    assert "SCOREP_USER_ENABLE" in run(*defines, env=flags).stdout
    assert "SCOREP_USER_ENABLE" not in run(*defines, env={**flags, "SCOREP_WRAPPER": "off"}).stdout


def test_the_variables_name_the_trace_and_the_filter_and_an_earlier_trace_is_kept(tmp_path, app):
    (tmp_path / "filter").write_text("SCOREP_REGION_NAMES_BEGIN EXCLUDE sweep")
    env = {"SCOREP_EXPERIMENT_DIRECTORY": "exp", "SCOREP_TOTAL_MEMORY": "1", "SCOREP_TIMER": "?"}
    ranktrace("record", "--", *mpirun(1), app, cwd=tmp_path, env=env)
    run(*mpirun(2), BUILD / "bin" / "ranktrace", "record", "--", app, cwd=tmp_path,
        env={**env, "SCOREP_FILTERING_FILE": "filter"})
    [earlier] = tmp_path.glob("exp-*")
    assert calls(ranktrace_json("report", earlier))["sweep"] == 3
    counts = calls(ranktrace_json("report", tmp_path / "exp"))
    assert (counts.get("sweep"), counts["MPI_Barrier"]) == (None, 6)


def test_the_variables_of_a_job_script_with_crlf_mean_the_same(tmp_path, app):
    rules = "\r\n\tSCOREP_REGION_NAMES_BEGIN\r\nEXCLUDE\tsweep"
    (tmp_path / "filter").write_bytes(rules.encode("utf-16"))
    (tmp_path / "halt").touch()
    env = {"SCOREP_EXPERIMENT_DIRECTORY": "exp", "SCOREP_FILTERING_FILE": "filter",
           "SCOREP_ENABLE_TRACING": "true", "VT_STOPFILE_NAME": "halt", "VT_FLUSH_PREFIX": "",
           "VT_LOGFILE_FORMAT": "stfsingle"}
    done = ranktrace("record", "--no-report", "--", *mpirun(1), app, cwd=tmp_path,
                     env={name: f"{value}\r" for name, value in env.items()})
    assert "/halt is left from an earlier run" in done.stderr
    assert {path.name: path.is_file() for path in tmp_path.iterdir()} == {
        "filter": True, "halt": True, "exp": True}
    counts = calls(ranktrace_json("report", tmp_path / "exp"))
    assert (counts.get("sweep"), counts["update"]) == (None, 3)


def test_an_experiment_of_score_p_s_is_renamed_and_other_folders_are_left(tmp_path):
    (tmp_path / "exp").mkdir()
    (tmp_path / "exp" / "profile.cubex").write_text("earlier")
    options = {"cwd": tmp_path, "env": {"SCOREP_EXPERIMENT_DIRECTORY": "exp"}}
    assert "holds other files" in ranktrace("record", "--", "true", status=1, **options).stderr
    (tmp_path / "exp" / "scorep.cfg").touch()
    ranktrace("record", "--", "true", **options)
    assert [path.read_text() for path in tmp_path.glob("exp-*/profile.cubex")] == ["earlier"]


def test_scorep_score_generates_its_filter_under_the_usual_name(tmp_path):
    run(SHIM / "scorep-score", "-g", synth(tmp_path / "ring", "ring", 2, 3), cwd=tmp_path)
    assert "SCOREP_REGION_NAMES_BEGIN" in (tmp_path / "initial_scorep.filter").read_text()


@pytest.mark.parametrize("tracing, profiling, has_events", [
    ("true", "false", True), ("1", "", True), ("", "0", True), ("No", "", False),
    ("", "on", False)])
def test_the_variables_choose_a_trace_or_a_profile(tmp_path, app, tracing, profiling, has_events):
    record(tmp_path / "run", *mpirun(1), app,
           env={"SCOREP_ENABLE_TRACING": tracing, "SCOREP_ENABLE_PROFILING": profiling})
    assert calls(ranktrace_json("report", tmp_path / "run"))["update"] == 3
    ranktrace("dump", tmp_path / "run", status=0 if has_events else 1)


def test_with_both_off_the_job_runs_unrecorded(tmp_path):
    env = {"SCOREP_ENABLE_TRACING": "false", "SCOREP_ENABLE_PROFILING": "false"}
    assert "not recording" in record(tmp_path / "run", "sh", "-c", "exit 7", env=env,
                                     status=7).stderr
    assert not list(tmp_path.iterdir())
    assert "true or false" in record(tmp_path / "run", "true", status=1,
                                     env={"SCOREP_ENABLE_TRACING": "ture"}).stderr
