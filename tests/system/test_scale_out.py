"""A report is the same for any workers, shows progress on a terminal, and leaves no debris."""

import os
import pty
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import BUILD, RANKTRACE, finish, mpirun, ranktrace, run, sample, start, synth

FAMILIES = ("openmpi", "mpich")


@pytest.fixture(scope="module")
def long_trace(tmp_path_factory):
    """Many rounds, waits of several kinds, and more than the spill keeps in memory."""
    return synth(tmp_path_factory.mktemp("long") / "trace", "halo3d", 27, 1500,
                 "--slow-ranks", "4,20")


@pytest.fixture(scope="module")
def small_trace(tmp_path_factory):
    return synth(tmp_path_factory.mktemp("small") / "trace", "ring", 2, 20, "--slow-ranks", "1")


@pytest.mark.parametrize("form", ["--json", "--all"])
def test_threads_give_the_same_bytes(long_trace, form):
    alone = ranktrace("report", long_trace, form).stdout
    for jobs in (2, 5, 100):
        assert ranktrace("report", long_trace, form, "--jobs", jobs).stdout == alone


@pytest.mark.parametrize("family", FAMILIES)
def test_mpi_processes_give_the_same_bytes(long_trace, family):
    done = run(*mpirun(3, family), RANKTRACE, "report", long_trace, "--json")
    assert (done.stdout, done.stderr) == (ranktrace("report", long_trace, "--json").stdout, "")


@pytest.mark.parametrize("family", FAMILIES)
def test_there_may_be_more_processes_than_ranks(small_trace, family):
    done = run(*mpirun(5, family), RANKTRACE, "report", small_trace)
    assert (done.stdout, done.stderr) == (ranktrace("report", small_trace).stdout, "")


def test_processes_agree_on_a_trace_whose_clocks_need_correcting():
    archive = sample("otf2/generated-lammps")
    done = run(*mpirun(3), RANKTRACE, "report", archive, "--json")
    assert done.stdout == ranktrace("report", archive, "--json").stdout


@pytest.mark.parametrize("family", FAMILIES)
def test_a_failure_on_one_process_ends_all_with_one_message(small_trace, tmp_path, family):
    command = [RANKTRACE, "report", small_trace, "--tmp"]
    done = run(*mpirun(1, family), *command, tmp_path, ":", "-n", 1, *command,
               tmp_path / "absent", status=1)
    assert done.stdout == ""
    assert done.stderr.count(f"cannot create a temporary file in {tmp_path}/absent") == 1


def test_without_a_module_one_process_does_the_work_and_says_so(small_trace, tmp_path):
    (tmp_path / "bin").mkdir()
    moved = shutil.copy(RANKTRACE, tmp_path / "bin")
    expected = ranktrace("report", small_trace).stdout
    done = run(*mpirun(2), moved, "report", small_trace)
    assert done.stdout == expected
    assert done.stderr.count("cannot load the module for openmpi") == 1
    shutil.copytree(BUILD / "lib", tmp_path / "lib")
    done = run(*mpirun(2), moved, "report", small_trace)
    assert (done.stdout, done.stderr) == (expected, "")


def test_a_script_of_one_rank_does_not_wait_for_the_others(small_trace):
    script = 'if [ "$OMPI_COMM_WORLD_RANK" = 1 ]; then "$@"; fi; true'
    done = run(*mpirun(2), "sh", "-c", script, "sh", RANKTRACE, "report", small_trace, timeout=30)
    assert done.stdout == ranktrace("report", small_trace).stdout


@pytest.mark.parametrize("step, task, prints, warns", [
    ({}, 0, True, False),
    ({"SLURM_STEP_ID": "0", "SLURM_STEP_NUM_TASKS": "4"}, 0, True, True),
    ({"SLURM_STEP_ID": "0", "SLURM_STEP_NUM_TASKS": "4"}, 3, False, False)])
def test_slurm_without_mpi_prints_once(small_trace, step, task, prints, warns):
    settings = {"SLURM_JOB_ID": "7", "SLURM_NTASKS": "4", "SLURM_PROCID": str(task), **step}
    done = run("timeout", 30, RANKTRACE, "report", small_trace, env=settings)
    assert (bool(done.stdout), "--mpi=pmi2" in done.stderr) == (prints, warns)


def test_the_executable_links_no_mpi():
    assert "libmpi" not in run("ldd", RANKTRACE).stdout


def pause_while_spilling(process, folder):
    """Stops the process at a moment when it has a file open in the folder."""
    while process.poll() is None:
        process.send_signal(signal.SIGSTOP)
        if os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT).si_code \
                != os.CLD_STOPPED:
            break
        if any(str(folder) in os.readlink(link)
               for link in Path(f"/proc/{process.pid}/fd").iterdir()):
            return
        process.send_signal(signal.SIGCONT)
        time.sleep(0.001)
    pytest.fail("the report ended without a temporary file")


def test_an_interrupt_leaves_no_debris(long_trace, tmp_path):
    process = start(RANKTRACE, "report", long_trace, env={"TMPDIR": str(tmp_path)},
                    preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    pause_while_spilling(process, tmp_path)
    process.send_signal(signal.SIGINT)
    process.send_signal(signal.SIGCONT)
    finish(process, status=-signal.SIGINT)
    assert not list(tmp_path.iterdir())


def shown_during_a_long_report(trace, folder, on_terminal=True):
    """What goes to standard error, followed by a full stop."""
    reader, writer = pty.openpty() if on_terminal else os.pipe()
    process = start(RANKTRACE, "report", trace, env={"TMPDIR": str(folder)}, stderr=writer,
                    stdout=subprocess.DEVNULL)
    pause_while_spilling(process, folder)
    time.sleep(0.6)
    process.send_signal(signal.SIGCONT)
    finish(process)
    os.write(writer, b".")
    shown = b""
    while not shown.endswith(b"."):
        shown += os.read(reader, 4096)
    return shown


def test_reading_a_large_archive_shows_progress(tmp_path):
    trace = synth(tmp_path / "trace", "halo3d", 16, 3000)
    ranktrace("export", trace, "--format", "otf2", "-o", tmp_path / "archive")
    (tmp_path / "spare").mkdir()
    assert b"reading the archive, " in shown_during_a_long_report(tmp_path / "archive",
                                                                  tmp_path / "spare")


def test_an_export_needs_far_less_memory_than_a_report(tmp_path):
    def peak(*arguments):
        process = start(RANKTRACE, *arguments, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        return usage.ru_maxrss

    trace = synth(tmp_path / "trace", "halo3d", 4096, 16)
    export = peak("export", trace, "--ranks", 0, "--format", "rtrace", "-o", tmp_path / "out")
    assert export < 0.7 * peak("report", trace)


@pytest.mark.parametrize("on_terminal", [True, False])
def test_long_work_shows_progress_on_a_terminal_only(long_trace, tmp_path, on_terminal):
    shown = shown_during_a_long_report(long_trace, tmp_path, on_terminal)
    if on_terminal:
        assert b"(pass 1 of 3), " in shown and shown.endswith(b"%\r\033[K.")
    else:
        assert shown == b"."


def test_a_full_temporary_folder_is_a_clear_error(long_trace, tmp_path):
    script = 'trap "" XFSZ; ulimit -f 1; exec "$@"'
    done = run("sh", "-c", script, "sh", RANKTRACE, "report", long_trace, "--tmp", tmp_path,
               status=1)
    assert done.stdout == ""
    assert f"cannot write a temporary file in {tmp_path}" in done.stderr
