"""Programs and job scripts that use MPI or `record` in roundabout ways."""

import json
import signal
import time

from actor import FOR_EVER, signal_all, wait_until
from call_trees import calls
from harness import RANKTRACE, finish, mpirun, program, ranktrace, ranktrace_json, record, start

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


def test_short_threads_are_counted_exactly_at_the_bound(tmp_path):
    record(tmp_path / "t", program("rough", "mpich"), "threads", flags=["--max-size", "1M"])
    counts = calls(ranktrace_json("report", tmp_path / "t"))
    assert (counts["MPI_Barrier"], counts["MPI_Finalize"]) == (3000, 1)


def test_an_abort_from_a_signal_handler_ends_the_job_also_in_the_middle_of_sealing(tmp_path):
    for attempt in range(6):
        record(tmp_path / str(attempt), program("rough", "mpich"), "alarm", status=7, timeout=30,
               env={"RANKTRACE_TEST_SEAL_EVERY": "5"})


def test_a_blocked_listener_is_no_hang_while_the_main_thread_computes(tmp_path):
    record(tmp_path / "t", *mpirun(1), program("rough"), "listener",
           flags=["--hang-timeout", "1s"])
    assert ranktrace_json("report", tmp_path / "t")["complete"]


def test_a_program_with_only_a_session_is_complete(tmp_path):
    record(tmp_path / "t", program("rough", "mpich"), "session")
    assert ranktrace_json("report", tmp_path / "t")["complete"]


def test_a_suspended_job_is_not_taken_for_hung(start_job):
    job = start_job(2, f"{FOR_EVER} barrier", "mpich", flags=["--hang-timeout", "1s"])
    job.wait_for_steps(1)
    everyone = [job.process.pid, *(rank.pid for rank in job.progress)]
    signal_all(everyone, signal.SIGSTOP)
    time.sleep(2)
    signal_all(everyone[:1], signal.SIGCONT)
    time.sleep(0.3)
    signal_all(everyone, signal.SIGCONT)
    job.open_gate()
    job.finish(0)


def test_a_file_that_the_job_puts_in_the_trace_is_never_touched(tmp_path):
    script = f"{program('actor', 'mpich')} steps:1 && echo atoms > t/final.data"
    record("t", "sh", "-c", script, cwd=tmp_path, env={"VT_LOGFILE_FORMAT": "stfsingle"})
    ranktrace("check", tmp_path / "t")
    record("t", "true", cwd=tmp_path, flags=["--force"], status=None)
    assert (tmp_path / "t/final.data").read_text() == "atoms\n"


def test_many_runs_in_one_script_keep_to_the_bound(tmp_path):
    script = f"for i in $(seq 12); do {program('actor', 'mpich')} steps:20000; done"
    record("t", "sh", "-c", script, cwd=tmp_path, flags=["--max-size", "256K"])
    assert sum(path.stat().st_size for path in (tmp_path / "t").iterdir()) <= 256 * 1024


def test_stop_with_exit_also_ends_a_script_around_the_ranks(tmp_path):
    job = start(RANKTRACE, "record", "-o", "t", "--", "sleep", "100", cwd=tmp_path)
    wait_until((tmp_path / "t/stop").exists)
    ranktrace("stop", tmp_path / "t", "--exit")
    finish(job, 128 + signal.SIGTERM, timeout=30)
