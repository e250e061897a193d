"""`ranktrace place`: its files as TraceR, Open MPI and `replay` read them."""
import shutil
import socket
import struct

import pytest

from harness import mpirun, ranktrace, ranktrace_json, run, sample, synth


def test_linear_maps_are_those_of_tracers_example(tmp_path):
    example = sample("tracer/stencil4d-otf")
    ranktrace("place", "--ranks", "64,32", "--network", sample("tracer/conf/torus.conf"),
              "-o", tmp_path / "maps")
    for name in ("global_map.bin", "job0", "job1"):
        assert (tmp_path / "maps" / name).read_bytes() == (example / name).read_bytes()


def test_written_maps_replay_as_the_scheme_does(tmp_path):
    trace = synth(tmp_path / "ring.rtrace", "ring", 16, 2)
    where = ("--network", "dragonfly", "--place")
    scheme = "random-node,seed=3"
    placed = ranktrace_json("place", trace, trace, *where, scheme, "-o", tmp_path / "maps")
    assert list(struct.unpack("16i", (tmp_path / "maps/job1").read_bytes())) == (
        placed["jobs"][1]["slots"])
    by_scheme, by_map, linear = (ranktrace_json("replay", trace, trace, *where, place)
                                 for place in (scheme, tmp_path / "maps/global_map.bin", "linear"))
    assert by_map["jobs"] == by_scheme["jobs"]
    assert by_map["mean_hops"] == by_scheme["mean_hops"] > linear["mean_hops"]


def test_optimize_gives_each_node_a_cube_of_a_halo(tmp_path):
    """At best, half of the messages of an 8x8x8 grid leave their 2x2x2 cube, by one link."""
    trace = synth(tmp_path / "halo.rtrace", "halo3d", 512, 1, "--bytes", "256K")
    result = ranktrace_json("place", trace, "--network", "torus", "--set", "ranks_per_node=8",
                            "--place", "optimize")
    sent = 512 * 6 * 256 * 1024
    assert result["placement"]["hop_bytes"] == pytest.approx(sent / 2, rel=0.01)
    assert result["placement"]["gain"] > 0
    assert sorted(result["jobs"][0]["slots"]) == list(range(512))


def test_rank_files_name_each_ranks_host_and_core(tmp_path):
    (tmp_path / "hosts").write_text("a\r\nb\r\n")
    (tmp_path / "map").write_text("3 0 2")
    ranktrace("place", "--ranks", 3, "--network", "torus", "--set", "ranks_per_node=2",
              "--place", "map", "--hosts", "hosts", "--rankfile", "ranks",
              "--slurm-hostfile", "slurm", cwd=tmp_path)
    assert (tmp_path / "slurm").read_text() == "b\na\nb\n"
    assert (tmp_path / "ranks").read_text() == (
        "rank 0=b slot=1\nrank 1=a slot=0\nrank 2=b slot=0\n")


def test_jobs_on_different_nodes_get_different_hosts(tmp_path):
    (tmp_path / "hosts").write_text("a\na\nb\nb\nc\nc\n")
    where = ("--network", "fattree", "--hosts", "hosts", "--slurm-hostfile")
    ranktrace("place", "--ranks", "2,1", *where, "slurm", cwd=tmp_path)
    assert [(tmp_path / name).read_text() for name in ("slurm", "slurm-job1")] == ["a\nb\n", "c\n"]
    for words, cause in [(("--ranks", "2,2", *where, "more"), "hosts: the ranks are on 4 nodes"),
                         (("--ranks", "2", *where, "hosts", "--force"), "destroy the input")]:
        assert cause in ranktrace("place", *words, cwd=tmp_path, status=1).stderr


@pytest.mark.parametrize("named", [False, True])
def test_open_mpi_accepts_a_rank_file(tmp_path, named):
    if not shutil.which("mpirun.openmpi"):
        pytest.skip("Open MPI is absent")
    (tmp_path / "hosts").write_text(socket.gethostname())
    ranktrace("place", "--ranks", 1, "--network", "ideal", "--rankfile", "ranks",
              *(("--hosts", "hosts") if named else ()), cwd=tmp_path)
    launched = run(*mpirun(1), "--rankfile", "ranks", "--report-bindings", "true", cwd=tmp_path)
    assert "rank 0 bound to socket 0[core 0" in launched.stderr or "not bound" in launched.stderr


def test_nothing_is_replaced_without_force(tmp_path):
    command = ("place", "--ranks", 4, "--network", "torus", "-o", tmp_path / "maps")
    ranktrace(*command)
    assert "--force" in ranktrace(*command, "--rankfile", tmp_path / "ranks", status=1).stderr
    assert not (tmp_path / "ranks").exists()
    ranktrace(*command, "--force")


@pytest.mark.parametrize("flags, cause", [
    ((), "either by their traces or with --ranks"),
    (("--ranks", "4,x"), "--ranks"),
    (("--ranks", "4", "--place", "optimize"), "needs the jobs' traces"),
    (("--ranks", "4", "--set", "n_dims=2,3"), "sweeps nothing"),
    (("--ranks", "4", "--hosts", "x"), "for --rankfile or --slurm-hostfile"),
    (("--ranks", "4", "--rankfile", "x", "--slurm-hostfile", "x"), "two outputs are named x"),
])
def test_wrong_usage(flags, cause):
    assert cause in ranktrace("place", "--network", "torus", *flags, status=2).stderr
