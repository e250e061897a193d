"""`export --format cubex`."""

import resource
import shutil

import pytest
from pytest import approx

from archives import Archive
from cubex import Report
from harness import ranktrace, ranktrace_json, sample, synth

AWKWARD = "a<b>&amp;\"c\" 'd'\nü=1"


def export(source, folder, *flags):
    out = folder / "out.cubex"
    ranktrace("export", source, "--format", "cubex", "-o", out, "--force", *flags)
    report = Report(out)
    report.check_narrow()
    return report


def regions(report):
    return {region["name"]: (region["calls"], approx(region["inclusive_s"], abs=1e-9))
            for region in report["regions"] if region["calls"]}


def test_a_trace_gets_scalascas_values_tree_and_topologies(tmp_path):
    ours = export(sample("otf2/generated-allwaits"), tmp_path, "--raw-clocks")
    scout = Report(sample("cubex/scalasca/generated-allwaits.scout.cubex"))
    for metric in ["mpi_latesender", "mpi_latereceiver", "mpi_wait_nxn", "bytes_sent"]:
        expected = {key: value for key, value in scout.values(metric).items() if value}
        assert +ours.values(metric) == approx(expected, abs=1e-9)
    remapped = Report(sample("cubex/scalasca/generated-allwaits.trace.cubex"))
    shared = ours.parents.keys() & remapped.parents.keys()
    shared.remove("mpi_rma_wait_at_fence")  # Scalasca has one more level above it
    assert len(shared) > 60
    assert {name: ours.parents[name] for name in shared} == {
        name: remapped.parents[name] for name in shared}
    assert list(ours.carts) == ["MPI_Cartesian_3x2", "Process x Thread", "Node x Core"]
    assert ours.coords("MPI_Cartesian_3x2") == scout.coords("MPI_Cartesian_3x2")


@pytest.mark.parametrize("name", [
    "otf2/generated-lammps", "otf2/mi300-gpu-metrics", "cubex/blast-64.cubex",
    "cubex/btmz-cube48-tar-checksum.cubex", "cubex/compressed-wrong-tar-sizes.cubex",
    "cubex/dense-index.cubex", "cubex/scalasca/generated-allwaits.trace.cubex"])
def test_a_round_trip_keeps_counts_bytes_and_times(tmp_path, name):
    before = ranktrace_json("report", sample(name))
    after = ranktrace_json("report", export(sample(name), tmp_path).path)
    assert regions(before) and regions(after) == regions(before)
    assert after["messages"]["bytes"] == before["messages"]["bytes"]
    assert after["waits_s"] == approx(before["waits_s"], abs=1e-9)
    assert [rank["host"] for rank in after["per_rank"]] == [
        rank["host"] for rank in before["per_rank"]]


def test_a_flat_report_is_arranged_as_cube_remap2_does(tmp_path):
    ours = export(sample("cubex/scalasca/generated-allwaits.scout.cubex"), tmp_path)
    theirs = export(sample("cubex/scalasca/generated-allwaits.trace.cubex"), tmp_path)
    for metric in ["execution", "comp", "mpi", "mpi_point2point", "mpi_collective", "comms",
                   "mpi_sync_collective", "mpi_init_exit", "bytes", "delay_mpi"]:
        assert ours.total(metric) == approx(theirs.total(metric)) and ours.total(metric)


def test_a_score_p_profile_gets_no_waits_that_it_cannot_tell(tmp_path):
    report = export(sample("cubex/mandelbrot-4.cubex"), tmp_path)
    assert (report.total("time"), report.total("visits")) == (approx(2.86013505), 13286056)
    assert report.total("comp") + report.total("mpi") == approx(2.86013505)
    assert report.metrics["min_time"].findtext("dtype") == "MINDOUBLE"
    assert "mpi_latesender" not in report.metrics


def test_a_part_keeps_its_ranks_numbers_and_parts_add_up(tmp_path):
    trace = synth(tmp_path / "ring", "ring", 6, 20, "--ranks-per-node", 2)
    sends = [export(trace, tmp_path, "--ranks", "1,4", *cut).values("comms_send")
             for cut in (["--to", "1ms"], ["--from", "1ms"])]
    assert all(+part for part in sends)
    assert sends[0] + sends[1] == {("MPI_Sendrecv", 1): 20, ("MPI_Sendrecv", 4): 20}
    part = Report(tmp_path / "out.cubex")
    assert list(part.ranks.values()) == [1, 4]
    assert part.coords("Inferred 6") == {0: [1], 1: [4]}
    [line, *_] = ranktrace_json("topology", part.path)["topologies"]
    assert (line["inferred"], line["coords"]) == (True, [None, [1], None, None, [4], None])


def test_names_stay_text(tmp_path):
    archive = Archive(tmp_path / "archive", 1)
    archive.call(0, 0, AWKWARD)
    archive.call(0, 20, "bell\x07")
    report = export(archive.close(), tmp_path)
    assert {AWKWARD, "bell\ufffd"} <= set(report.paths)
    assert AWKWARD in regions(ranktrace_json("report", report.path))


@pytest.mark.skipif(not shutil.which("cube_dump"), reason="cube_dump is not on the PATH")
def test_cubelib_reads_the_same_visits(tmp_path):
    odd = Archive(tmp_path / "odd", 1)
    odd.call(0, 0, AWKWARD)
    for source, flags, visits in [
            (odd.close(), [], 1), (Archive(tmp_path / "empty", 2).close(), [], 0),
            (sample("otf2/generated-allwaits"), [], 974),
            (sample("otf2/mi300-gpu-metrics"), [], 40),
            (sample("otf2/pingpong"), ["--ranks", "1"], 21),
            (sample("cubex/blast-64.cubex"), [], 6278914)]:
        assert export(source, tmp_path, *flags).total_by_cubelib("visits") == visits, source


def test_a_run_without_any_call_is_still_a_report(tmp_path):
    assert export(Archive(tmp_path / "archive", 2).close(), tmp_path).total("visits") == 0


def test_a_profile_has_no_interval_and_no_events(tmp_path):
    profile, out = sample("cubex/call-tree.cubex"), tmp_path / "out"
    for flags, cause in [(["cubex", "--from", "1s"], "no timeline"), (["perfetto"], "only sums")]:
        assert cause in ranktrace("export", profile, "-o", out, "--format", *flags,
                                  status=1).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("form", ["cubex", "perfetto"])
def test_a_failed_write_leaves_nothing(tmp_path, form):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192))

    trace, out = synth(tmp_path / "ring", "ring", 4, 30), tmp_path / "out"
    said = ranktrace("export", trace, "--format", form, "-o", out, status=1,
                     preexec_fn=limit_files).stderr
    assert f"cannot write {out}: File too large" in said
    assert list(tmp_path.iterdir()) == [trace]
