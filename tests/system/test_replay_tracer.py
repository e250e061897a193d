"""TraceR's form of replay: its reference predictions, its files and its lines."""

import re
import shutil

import pytest
import replays
from archives import Archive
from harness import ranktrace, ranktrace_json, run, synth
from pytest import approx
from replays import config, example, job_times


@pytest.mark.parametrize("network", replays.ONE_MESSAGE)
def test_one_message_takes_what_it_takes_in_tracer(tmp_path, network):
    for ours, theirs in replays.one_message_times(tmp_path, network):
        assert ours == approx(theirs, rel=0.03)


@pytest.mark.parametrize("name", replays.STENCIL)
def test_the_example_takes_about_what_it_takes_in_tracer(name):
    short = replays.stencil_times(name, "--set=empty_message_size=8",
                                  expected=replays.STENCIL_WITHOUT_QUIRK)
    for ours, theirs in [*replays.stencil_times(name), *short]:
        assert ours == approx(theirs, rel=0.08)


def test_tracers_command_line_prints_its_lines(tmp_path):
    done = ranktrace("replay", "--sync=3", "--nkp=16", "--extramem=100000",
                     "--max-opt-lookahead=1000000", "--timer-frequency=50", "--lz4-knob=17",
                     f"--lp-io-dir={tmp_path / 'tables'}", "--", config("fattree.conf"),
                     example() / "tracer_config", cwd=tmp_path)
    assert done.stderr.count("not needed") == 1
    assert "warning" not in done.stderr
    assert len(job_times(done.stdout)) == 2
    for line in ["[ 0 0 : time at task 0/", "[ 1 0 : time at task 50/",
                 "[ 0 0 : Begin TRACER_WallTime_Loop 0.00001",
                 "[ 1 0 : Begin TRACER_WallTime_InLoop 0.00001", "Job[1]PE[0]: FINALIZE in "]:
        assert line in done.stdout
    assert done.stdout.count("0 0 : Begin TRACER_WallTime_Loop") == 1
    assert done.stdout.count("0 0 : End TRACER_WallTime_Loop") == 1
    assert list((tmp_path / "tables").glob("*msg-stats"))


def test_three_iterations_take_three_times_one(tmp_path):
    results = []
    for count in (1, 3):
        (tmp_path / "jobs").write_text(f"NA 1 {example()}/traces-32/traces.otf2 NA 32 {count}")
        results.append(ranktrace_json("replay", config("fattree.conf"), tmp_path / "jobs", "-o",
                                      tmp_path / f"{count}.rtrace"))
    assert results[1]["time_s"] == approx(3 * results[0]["time_s"], rel=0.1)
    assert [timer["name"] for timer in results[1]["timers"]].count("TRACER_WallTime_InLoop") == 6
    assert ranktrace_json("report", tmp_path / "3.rtrace")["messages"]["matched"] == 3 * 512


@pytest.fixture
def jobs(tmp_path):
    """Replays a config on `ideal`. Its trace computes for 1, 30 and 2 us, the 30 in a leaf."""
    archive = Archive(tmp_path / "t", 2)
    for rank in range(2):
        archive.put(rank, 0, "Enter", "main")
        archive.put(rank, 1000, "Enter", "leaf")
        archive.put(rank, 31000, "Leave", "leaf")
        archive.call(rank, 31000, "MPI_Sendrecv", ("MpiSend", 1 - rank, 0, 0, 500),
                     ("MpiRecv", 1 - rank, 0, 0, 500))
        archive.call(rank, 33010, "MPI_Sendrecv", ("MpiSend", 1 - rank, 0, 0, 20),
                     ("MpiRecv", 1 - rank, 0, 0, 20))
        archive.put(rank, 33020, "Leave", "main")
    archive.close()

    def replay(text, *flags, status=0):
        (tmp_path / "jobs").write_bytes(text.encode())
        if status:
            return ranktrace("replay", "--", "ideal", tmp_path / "jobs", status=status).stderr
        return ranktrace_json("replay", *flags, "ideal", tmp_path / "jobs")
    return replay


JOB = "NA\n1\nt/traces.otf2 NA 2 1\n"


@pytest.mark.parametrize("lines, microseconds, size", [
    ("", 33, 520), ("M 0 500 7", 33, 27), ("m 0 100 7 \nS 0 7 1 \ns 0 20 300", 33, 301),
    ("T 2000 0.001", 2001, 520), ("E 0 scale_all 2", 16.5, 520), ("E 0 user_code 1e-5", 30, 520),
    ("E 0 user_code 1\nE 0 scale_all 3\nT 30000 0", 1, 520)])
def test_directives_change_sizes_and_times(jobs, lines, microseconds, size):
    result = jobs(JOB + lines)
    assert result["jobs"][0]["time_s"] == approx(microseconds * 1e-6)
    assert result["bytes"] == 2 * size


@pytest.mark.parametrize("path", ["/old/run/t/traces.otf2", "../old//t/", "moved/t"])
def test_a_moved_archive_is_found_by_its_folder(jobs, tmp_path, path):
    (tmp_path / "traces.otf2").write_text("another job's")
    assert jobs(f"NA 1 {path} NA 2 1")["bytes"] == 1040


def test_end_cuts_the_replay_short(jobs):
    result = jobs(JOB, "--end=20000")
    assert result["cut_short"] and result["jobs"][0]["time_s"] == approx(20e-6)


@pytest.mark.parametrize("text, message", [
    ("NA\n1\nt NA 3 1", r"jobs:3: .*3 ranks.* has 2"), ("NA\n2\nt NA 2 1", "jobs:3: .*ends"),
    ("NA\nx", "jobs:2: the number of jobs"), (JOB + "\nM 1 0 0", "jobs:5: the job's number"),
    (JOB + "Q", "jobs:4: 'Q' is not M, S, T or E"), (JOB + "E 0 scale_all 0", "jobs:4: .*above 0"),
    ("NA 1\nnone NA 2 1", "jobs:2: .*none"), ("global.bin 1\nt NA 2 1", "jobs:2: .*map of its"),
    ("global.bin 1 t other 2 1", "jobs:1: .*other"), ("NA 1 charm NA 2 1", "BigSim.*unsupported")])
def test_a_bad_config_is_refused_with_its_line(jobs, tmp_path, text, message):
    replays.write_maps(tmp_path, [1, 0])
    (tmp_path / "job0").rename(tmp_path / "other")
    replays.write_maps(tmp_path, [0, 1])
    (tmp_path / "charm").mkdir()
    (tmp_path / "charm" / "bgTrace").write_text("0")
    assert re.search(message, jobs(text, status=1))


def test_a_stall_names_ranks_and_calls_and_prints_no_time(tmp_path):
    archive = Archive(tmp_path / "t", 2)
    for rank in range(2):
        archive.call(rank, 0, "MPI_Send", ("MpiSend", 1 - rank, 0, 0, 10**6))
        archive.call(rank, 20, "MPI_Recv", ("MpiRecv", 1 - rank, 0, 0, 10**6))
    (tmp_path / "jobs").write_text(f"NA 1 {archive.close()} NA 2 1")
    done = ranktrace("replay", "--", "fattree", tmp_path / "jobs", status=1)
    assert "rank 0 is in MPI_Send" in done.stderr and "rank 1 is in MPI_Send" in done.stderr
    assert not job_times(done.stdout)
    ranktrace("replay", "--set=eager_limit=1000000", "--", "fattree", tmp_path / "jobs")


@pytest.mark.skipif(not shutil.which("traceR"), reason="traceR is not on PATH")
@pytest.mark.parametrize("pattern, size", [("halo3d", 32768), ("alltoall", 256),
                                           ("alltoall", 100000), ("allreduce", 4096)])
def test_tracer_predicts_the_same_from_our_export(tmp_path, pattern, size):
    trace = synth(tmp_path / "t.rtrace", pattern, 16, 4, "--bytes", size)
    ranktrace("export", trace, "--format", "otf2", "-o", tmp_path / "otf2")
    (tmp_path / "jobs").write_text("NA\n1\notf2/traces.otf2 NA 16 1\n")
    words = ["--sync=1", "--extramem=100000", "--", shutil.copy(config("fattree.conf"), tmp_path),
             "jobs"]
    theirs = job_times(run("traceR", *words, cwd=tmp_path).stdout)
    assert len(theirs) == 1
    assert job_times(ranktrace("replay", *words, cwd=tmp_path).stdout) == approx(theirs, rel=0.15)
