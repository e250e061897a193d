"""The report's text and JSON: on synthetic runs, other tools' files, and runs that went wrong."""

import re

import pytest
from pytest import approx

from actor import line_of, wait_until
from harness import RANKTRACE, mpirun, program, ranktrace, ranktrace_json, run, sample, synth


def flowing(text):
    return " ".join(text.split())


def assert_fits_a_screen(text, height=45):
    lines = text.splitlines()
    assert len(lines) <= height and max(map(len, lines)) <= 100, text


@pytest.fixture
def halo(tmp_path):
    return synth(tmp_path / "halo", "halo3d", 27, 10, "--slow-ranks", 13, "--bytes", 3000)


def test_sites_spread_sizes_and_pairs(halo):
    report = ranktrace_json("report", halo)
    sites = {(site["kind"], site["site"]): site for site in report["sites"]}
    work = sites["computation", "halo3d.c:20"]
    assert (work["min_s"], work["mean_s"], work["max_s"], work["max_rank"]) == approx(
        (1e-3, 28e-3 / 27, 2e-3, 13))
    assert sites["call", "halo3d.c:30"]["calls"] == 27 * 60
    assert sum(site["time_s"] for site in report["sites"]) == approx(27 * report["duration_s"])
    assert report["message_sizes"] == [{"min_bytes": 2048, "max_bytes": 4095, "messages": 27 * 60,
                                        "bytes": 27 * 60 * 3000}]
    assert [(pair["messages"], pair["bytes"]) for pair in report["pairs"]] == [(10, 30000)] * 162
    assert report["per_rank"][16].items() >= {"rank": 16, "host": "node1", "calls": 142,
                                              "finalized": True, "open_call": None}.items()


def test_the_text_fits_a_screen_unless_all_is_asked_for(halo):
    text = ranktrace("report", halo).stdout
    assert_fits_a_screen(text)
    for part in ("MPI_Allreduce at halo3d.c:70", "2 KiB to under 4 KiB", "Heaviest", "--all"):
        assert part in text
    assert len(re.findall(r"\d+ -> \d+", ranktrace("report", halo, "--all").stdout)) == 162


def test_an_interval_and_some_ranks(tmp_path):
    """Steps begin at 10 us and take 101 us."""
    trace = synth(tmp_path / "t", "ring", 8, 100, "--bytes", 8)
    report = ranktrace_json("report", trace, "--from", "1.05ms", "--to", "3.07ms",
                            "--ranks", "2,5-6")
    assert report["duration_s"] == approx(2.02e-3)
    assert [(rank["rank"], rank["calls"]) for rank in report["per_rank"]] == [
        (2, 20), (5, 20), (6, 20)]
    assert report["messages"] == {"sent": 60, "received": 60, "matched": 60, "bytes": 480}
    assert report["complete"] and report["excerpt"] is None


@pytest.mark.parametrize("form", ["rtrace", "otf2", "cubex"])
@pytest.mark.parametrize("flags, excerpt, duration, words", [
    ("--from 2ms --to 5ms", (2e-3, 5e-3, 0), 3e-3, "the part from 2.00 ms to 5.00 ms."),
    ("--to 5ms", (None, 5e-3, 0), 5e-3, "the part from the start to 5.00 ms."),
    ("--from 2ms --to 1h", (2e-3, None, 0), 8.12e-3, "the part from 2.00 ms to the end."),
    ("--ranks 1-2", (None, None, 2), 10.12e-3, "exported without ranks 0,3."),
])
def test_an_exported_part_is_no_whole_run(tmp_path, form, flags, excerpt, duration, words):
    """The run takes 20 us and 100 steps of 101 us."""
    trace, part = synth(tmp_path / "t", "ring", 4, 100, "--bytes", 8), tmp_path / "part"
    ranktrace("export", trace, "--format", form, "-o", part, *flags.split())
    report = ranktrace_json("report", part)
    assert (report["complete"], tuple(report["excerpt"].values())) == (False, excerpt)
    assert report["duration_s"] == approx(duration)
    text = flowing(ranktrace("report", part).stdout)
    assert words in text and "healthy" not in text


@pytest.mark.parametrize("flags", ["--ranks 27", "--from 2h", "--from 2ms --to 1ms", "--jobs 0"])
def test_wrong_usage(halo, flags):
    assert flags.split()[0] in ranktrace("report", halo, *flags.split(), status=2).stderr


def test_planted_clock_errors_are_removed(tmp_path):
    plan = ["halo3d", 64, 100, "--slow-ranks", 21, "--slow-by", "500us", "--ranks-per-node", 8]
    true = ranktrace_json("report", synth(tmp_path / "true", *plan))
    skewed = synth(tmp_path / "skewed", *plan, "--clock-offset", "2ms", "--clock-drift", 50)
    report = ranktrace_json("report", skewed)
    raw = ranktrace_json("report", skewed, "--raw-clocks")
    assert report["clock"]["violations_before"] == raw["clock"]["violations_after"] > 0
    assert report["clock"]["violations_after"] == 0
    assert 0 < report["clock"]["uncertainty_s"] < 10e-6
    for kind in ("late_sender", "wait_nxn"):
        assert report["waits_s"][kind] == approx(true["waits_s"][kind], rel=0.02)
    assert raw["waits_s"]["wait_nxn"] != approx(true["waits_s"]["wait_nxn"], rel=0.02)
    part = ranktrace_json("report", skewed, "--from", "20ms", "--to", "40ms")
    assert part["clock"]["violations_after"] == 0 and part["findings"][0]["ranks"] == [21]


def test_many_clocks_are_corrected_alike_by_any_workers(tmp_path):
    trace = synth(tmp_path / "t", "random", 100, 300, "--ranks-per-node", 1,
                  "--clock-offset", "1ms", "--clock-drift", 200)
    alone = ranktrace("report", trace, "--json").stdout
    assert '"violations_after": 0' in alone
    assert ranktrace("report", trace, "--json", "--jobs", 3).stdout == alone
    assert run(*mpirun(2), RANKTRACE, "report", trace, "--json").stdout == alone


def test_an_early_receive_is_moved_as_far_as_scalasca_moves_it():
    report = ranktrace_json("report", sample("otf2/generated-skewed-clock"))
    assert (report["clock"]["violations_before"], report["clock"]["violations_after"]) == (1, 0)
    assert report["clock"]["offset_s"] == approx(10e-6)


def test_score_p_violations_are_removed_without_changing_the_waits():
    report = ranktrace_json("report", sample("otf2/generated-lammps"))
    assert report["clock"]["violations_before"] > report["clock"]["violations_after"] == 0
    assert report["waits_s"]["late_receiver"] == approx(0.230424, rel=0.02)


@pytest.mark.parametrize("name, ranks, time, visits", [
    ("blast-64", 64, 2869.10613, 6278914),
    ("mandelbrot-4", 4, 2.86013505, 13286056),
    ("call-tree", 1, 74.0505353, 72),
])
def test_profiles(name, ranks, time, visits):
    path = sample(f"cubex/{name}.cubex")
    report = ranktrace_json("report", path)
    assert report["ranks"] == ranks
    assert sum(region["exclusive_s"] for region in report["regions"]) == approx(time)
    assert max(region["inclusive_s"] for region in report["regions"]) <= time * 1.000001
    assert sum(region["calls"] for region in report["regions"]) == visits
    assert_fits_a_screen(ranktrace("report", path).stdout)
    assert "no timeline" in ranktrace("report", path, "--from", "1s", status=1).stderr


def test_a_profile_from_scalasca_keeps_its_waits():
    report = ranktrace_json("report", sample("cubex/scalasca/generated-allwaits.trace.cubex"))
    assert report["waits_s"]["late_sender"] == approx(0.013818053)
    assert report["wait_details_s"]["wrong_order"] == approx(0.006147374)
    assert report["critical_path"]["length_s"] == approx(0.016847276)


def test_odd_bytes_in_a_name_reach_neither_terminal_nor_json(tmp_path):
    trace = synth(tmp_path / "a\x1b[2J\udcff\x9b", "ring", 2, 1)
    assert "a?[2J???: 2 ranks" in flowing(ranktrace("report", trace).stdout)
    assert ranktrace_json("diff", trace, trace)["runs"][0]["input"].endswith("a\x1b[2J\ufffd\x9b")


def test_a_running_job_and_then_its_death(start_job):
    job = start_job(2, "barrier 0=receive_from:1 1=sleep_until:0 1=raise_signal:9")
    job.wait_for(lambda rank: rank.word > 1)
    wait_until(lambda: ranktrace_json("report", job.trace)["per_rank"][0]["open_call"]
               == "MPI_Recv")
    assert ranktrace_json("report", job.trace)["running"]
    assert "still running" in flowing(ranktrace("report", job.trace).stdout)
    job.open_gate()
    job.finish(None)
    result = ranktrace("report", job.trace)
    text = flowing(result.stdout)
    assert "INCOMPLETE" in text and "Ranks 0-1 died" in text and "healthy" not in text
    assert f"rank 0 in MPI_Recv at {line_of('MPI_Recv')}" in text
    assert "warning" in result.stderr


def test_a_missing_node(tmp_path):
    trace = synth(tmp_path / "t", "ring", 12, 5, "--ranks-per-node", 4)
    for path in trace.glob("node1.*"):
        path.unlink()
    assert "missing ranks 4-7" in flowing(ranktrace("report", trace).stdout)
    report = ranktrace_json("report", trace)
    assert not report["complete"] and report["efficiency"]["load_balance"] == 1
    assert [rank["rank"] for rank in report["per_rank"] if rank["fate"] == "missing"] == [
        4, 5, 6, 7]


@pytest.mark.parametrize("policy, words", [("count", "From then on events are missing"),
                                           ("keep-last", "the oldest events are missing")])
def test_a_full_trace_says_what_is_missing(start_job, policy, words):
    job = start_job(1, "steps:1500000", flags=["--max-size", "2M", "--when-full", policy])
    job.finish()
    assert words in flowing(ranktrace("report", job.trace).stdout)
    rank = ranktrace_json("report", job.trace)["per_rank"][0]
    assert rank["limit"] == policy and rank["limit_s"] > 0


@pytest.mark.parametrize("steps, analysed", [(1000, True), (3100000, False)])
def test_the_summary_of_a_recording(tmp_path, steps, analysed):
    result = ranktrace("record", "-o", "my run", "--", *mpirun(1), program("actor"),
                       f"steps:{steps}", cwd=tmp_path)
    summary = result.stderr[result.stderr.index("my run: 1 rank"):]
    assert_fits_a_screen(summary.replace(f"{tmp_path}/", ""), 24)
    assert re.search(rf"MPI_Sendrecv +{steps:,} ", summary)
    assert ("For findings" not in summary) == analysed
    assert '"before X"' not in summary or summary.count("before") > 1, "a needless legend"
    assert re.search(r"ranktrace report '.*my run'$", summary)
