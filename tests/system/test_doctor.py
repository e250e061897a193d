"""`doctor`, and recordings that end up empty."""

import re

import pytest
from harness import RANKTRACE, mpirun, program, ranktrace, record


def said(done):
    return done.stdout + done.stderr


@pytest.mark.parametrize("family, name", [("openmpi", "Open MPI"), ("mpich", "MPICH")])
def test_doctor_runs_a_job_and_describes_the_installation(tmp_path, family, name):
    text = ranktrace("doctor", "--dir", tmp_path, "--", *mpirun(2, family)).stdout
    for topic in (name, f"mpirun.{family}", "file system", "free", "clock"):
        assert topic.lower() in text.lower()
    assert re.search(r"\d ns", text)
    assert not list(tmp_path.iterdir())


def test_doctor_finds_a_launcher_by_itself(tmp_path):
    assert "mpirun" in ranktrace("doctor", cwd=tmp_path).stdout


def test_doctor_fails_with_a_launcher_or_a_folder_that_does_not_work(tmp_path):
    assert "false" in said(ranktrace("doctor", "--", "false", cwd=tmp_path, status=1))
    assert "/proc" in said(ranktrace("doctor", "--dir", "/proc", status=1))


def test_doctor_uses_two_nodes_and_names_a_network_file_system(cluster, tmp_path):
    cluster.front.mount_network_disk(tmp_path / "store", tmp_path / "net")
    for name in ("n1", "n2"):
        cluster.add(name)
    text = cluster.front.run(RANKTRACE, "doctor", "--dir", tmp_path / "net", "--",
                             *cluster.mpirun(1, "openmpi"), cwd=tmp_path).stdout
    assert "fuse" in text.lower() and re.search(r"2 nodes|two nodes|n1.*n2", text)


@pytest.mark.parametrize("command, cause", [
    ([program("foreign_shared", "foreign")], "ABI"),
    ([program("actor_static", "mpich"), "steps:1"], "static"),
    ([*mpirun(2, "mpich"), program("actor_static", "mpich"), "steps:1"], "static"),
    ([*mpirun(2), "env", "-u", "LD_PRELOAD", program("actor"), "steps:1"], "LD_PRELOAD"),
    ([*mpirun(2), program("actor", "mpich"), "steps:1"], "launcher"),
    ([*mpirun(2, "mpich"), program("actor"), "steps:1"], "launcher"),
], ids=["unknown", "static", "launched-static", "dropped", "wrong-launcher", "wrong-launcher-2"])
def test_a_recording_that_is_empty_or_split_says_why(tmp_path, command, cause):
    assert cause in record("run.rtrace", *command, cwd=tmp_path).stderr
