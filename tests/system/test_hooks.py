"""Programs that reach MPI in roundabout ways, and shells inside a job step."""

import json

from actor import wait_until
from harness import mpirun, program, ranktrace, ranktrace_json, record

INTERACTIVE = {"SLURM_JOB_ID": "5", "SLURM_STEP_ID": "0", "SLURM_PROCID": "0",
               "SLURM_STEP_NUM_TASKS": "1"}


def test_calls_from_a_callback_and_through_dlsym_are_recorded(tmp_path, family):
    done = record(tmp_path / "t", *mpirun(2, family), program("hooks", family))
    assert done.stdout.split() == ["7", "7"]
    dumped = ranktrace("dump", tmp_path / "t", "--ranks", "1", "--format", "jsonl").stdout
    calls = [(event["region"], event["function"])
             for event in map(json.loads, dumped.splitlines()) if event["event"] == "enter"]
    assert calls == [("MPI_Init", "main"),
                     ("MPI_Bcast_c" if family == "mpich" else "MPI_Bcast", "main"),
                     ("MPI_Barrier", "shut_down"), ("MPI_Sendrecv_replace", "shut_down"),
                     ("MPI_Finalize", "main")]
    report = ranktrace_json("report", tmp_path / "t")
    assert report["complete"] and report["messages"]["matched"] == 2


def test_a_shell_in_a_step_does_not_add_to_its_earlier_trace(tmp_path):
    command = [program("actor", "mpich"), "steps:1"]
    record("t", *command, cwd=tmp_path, env=INTERACTIVE)
    assert "already" in record("t", *command, cwd=tmp_path, env=INTERACTIVE, status=1).stderr
    assert ranktrace_json("report", tmp_path / "t")["ranks"] == 1


def test_tasks_of_one_step_that_record_twice_get_two_traces(tmp_path):
    task = {**INTERACTIVE, "SLURM_STEP_NUM_TASKS": "2"}
    for name in ("run-5.0.rtrace", "run-5.0-2.rtrace"):
        ranktrace("record", "--", program("actor", "mpich"), "steps:1", cwd=tmp_path, env=task)
        wait_until(lambda: not list(tmp_path.glob("*/*.keeper")))
        assert ranktrace_json("report", tmp_path / name)["ranks"] == 1
