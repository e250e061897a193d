"""Each planted fault is the first finding, with its ranks, its line and its cost."""

import pytest
from pytest import approx

from harness import ROOT, mpirun, program, ranktrace, ranktrace_json, record, run, sample, synth

# A busy machine wakes sleepers late, and that adds waiting.
SLACK = 0.35


def line_of(source, call):
    lines = (ROOT / "examples" / source).read_text().splitlines()
    return f"{source}:{next(n for n, line in enumerate(lines, 1) if f' {call}(' in line)}"


def recorded(tmp_path, *command):
    record(tmp_path / "t", *command, cwd=tmp_path)
    return ranktrace_json("report", tmp_path / "t"), ranktrace("report", tmp_path / "t").stdout


def test_imbalance(tmp_path):
    report, text = recorded(tmp_path, *mpirun(4), program("imbalance"))
    first = report["findings"][0]
    site = line_of("imbalance.c", "MPI_Allreduce")
    assert (first["kind"], first["ranks"], first["site"]) == ("imbalance", [2], site)
    assert first["cost_s"] == approx(10 * 3 * 0.040, rel=SLACK)
    assert first["worst_wait"]["rank"] != 2
    opening = " ".join(text.split("Efficiency")[0].split())
    assert "1. Load imbalance" in opening and "Rank 2" in opening and "Try: " in opening
    assert f"main, before MPI_Allreduce at {site}" in opening


def test_a_serialised_chain(tmp_path):
    first = recorded(tmp_path, *mpirun(4), program("chain"))[0]["findings"][0]
    assert (first["kind"], first["ranks"]) == ("serialisation", [0, 1, 2, 3])
    assert first["site"] == line_of("chain.c", "MPI_Send")
    assert first["cost_s"] == approx(8 * 4 * 3 * 0.020, rel=SLACK)


def test_a_slow_node(tmp_path):
    if run("unshare", "--uts", "true", status=None).returncode != 0:
        pytest.skip("needs root, to give ranks a host name")
    example = [program("slow_node"), "tired"]
    elsewhere = ["unshare", "--uts", "sh", "-c", 'hostname tired && exec "$@"', "sh"]
    report, _ = recorded(tmp_path, *mpirun(2), *example, ":", "-n", 2, *elsewhere, *example)
    first = report["findings"][0]
    assert (first["kind"], first["ranks"]) == ("slow_node", [2, 3])
    assert "tired" in first["text"] and "tired" in first["advice"]
    assert first["cost_s"] == approx(10 * 2 * 0.025, rel=SLACK)


def test_many_tiny_messages(tmp_path):
    first = recorded(tmp_path, *mpirun(2), program("tiny_messages"))[0]["findings"][0]
    assert (first["kind"], first["ranks"]) == ("tiny_messages", [0, 1])
    assert first["site"] == line_of("tiny_messages.c", "MPI_Send")
    assert "200,000 messages of 8 B" in first["text"]


def test_idle_servers_do_not_drown_the_model(tmp_path):
    report, text = recorded(tmp_path, *mpirun(3), program("coupled_model"),
                            ":", "-n", 3, program("coupled_server"))
    model, servers = report["components"]
    assert (model["name"], model["ranks"], model["server"]) == ("coupled_model", [0, 1, 2], False)
    assert (servers["ranks"], servers["server"]) == ([3, 4, 5], True)
    assert model["efficiency"]["load_balance"] == approx(2 / 3, abs=0.1)
    assert servers["efficiency"]["parallel"] < 0.1
    assert servers["waits_for"][0] == {"component": "coupled_model",
                                       "time_s": approx(3 * 12 * 0.050, rel=SLACK)}
    first = report["findings"][0]
    assert (first["kind"], first["ranks"]) == ("imbalance", [1])
    assert first["cost_s"] == approx(2 * 12 * 0.025, rel=SLACK)
    assert {finding["component"] for finding in report["findings"]} == {"coupled_model"}
    assert "for coupled_model (idle server)" in text


def test_phases_that_are_each_uneven_are_named_apart(tmp_path):
    script = "barrier 1=sleep_ms:300 barrier 0=sleep_ms:200 allreduce".split()
    findings = recorded(tmp_path, *mpirun(2), program("actor"), *script)[0]["findings"]
    assert [(finding["kind"], finding["ranks"]) for finding in findings[:2]] == [
        ("imbalance", [1]), ("imbalance", [0])]


def test_polling_for_a_busy_rank_is_that_ranks_fault(tmp_path):
    script = "barrier 0=poll_for:1 1=sleep_ms:400 1=send_to:0".split()
    findings = recorded(tmp_path, *mpirun(2), program("actor"), *script)[0]["findings"]
    blamed = next(finding for finding in findings if finding["kind"] == "imbalance")
    assert blamed["ranks"] == [1] and "They wait in MPI_Test" in blamed["text"]


def test_a_profile_without_wait_states_shows_its_imbalance():
    """The middle strips of the Mandelbrot set take the most iterations."""
    findings = ranktrace_json("report", sample("cubex/mandelbrot-4.cubex"))["findings"]
    assert {(finding["kind"], *finding["ranks"]) for finding in findings} == {("imbalance", 1, 2)}


@pytest.mark.parametrize("plan, kind, ranks", [
    ("halo3d 64 50 --slow-ranks 21", "imbalance", [21]),
    ("halo3d 64 50 --slow-ranks 3,40-41", "imbalance", [3, 40, 41]),
    ("halo3d 64 50 --slow-ranks 16-31", "slow_node", list(range(16, 32))),
    ("halo3d 8 50 --slow-ranks 3 --ranks-per-node 1", "imbalance", [3]),
    ("ring 8 200 --slow-ranks 6", "imbalance", [6]),
    ("halo3d 8 500 --work 1us --bytes 8", "tiny_messages", list(range(8))),
    ("ring 4 50 --bytes 4M", "transfer", [0, 1, 2, 3]),
    ("alltoall 4 50 --bytes 1M", "collectives", [0, 1, 2, 3]),
])
def test_faults_in_synthetic_runs(tmp_path, plan, kind, ranks):
    findings = ranktrace_json("report", synth(tmp_path / "t", *plan.split()))["findings"]
    assert (findings[0]["kind"], findings[0]["ranks"]) == (kind, ranks)
    costs = [finding["cost_s"] for finding in findings]
    assert costs == sorted(costs, reverse=True)


def test_findings_cost_no_more_than_was_lost(tmp_path):
    trace = synth(tmp_path / "t", "halo3d", 32, 50, "--slow-ranks", "3,16-31", "--bytes", "1M")
    report = ranktrace_json("report", trace)
    efficiency = report["efficiency"]
    lost = 32 * (efficiency["end_s"] - efficiency["begin_s"]) * (1 - efficiency["parallel"])
    assert 0.9 * lost < sum(finding["cost_s"] for finding in report["findings"]) < lost * 1.000001


def test_a_healthy_run_says_so(tmp_path):
    trace = synth(tmp_path / "synthetic", "halo3d", 64, 20)
    assert "The run is healthy" in ranktrace("report", trace).stdout
    report, text = recorded(tmp_path, *mpirun(1), program("halo"), 100)
    assert report["findings"] == [] and "The run is healthy" in text


def test_picked_ranks_are_judged_apart(tmp_path):
    trace = synth(tmp_path / "t", "allreduce", 8, 30, "--slow-ranks", 5)
    report = ranktrace_json("report", trace, "--ranks", "0-3")
    assert report["efficiency"]["load_balance"] == 1
    assert [(finding["kind"], finding["cost_s"]) for finding in report["findings"]] == [
        ("coupling", approx(4 * 30 * 100e-6))]
    findings = ranktrace_json("report", trace, "--ranks", "4-7")["findings"]
    assert [(finding["kind"], finding["ranks"], finding["cost_s"]) for finding in findings] == [
        ("imbalance", [5], approx(3 * 30 * 100e-6))]


def test_each_delay_of_one_rank_is_shown_where_it_is_waited_for(tmp_path):
    script = "barrier 0=sleep_ms:400 allreduce 0=sleep_ms:200 0=send_to:1 1=receive_from:0".split()
    findings = recorded(tmp_path, *mpirun(2), program("actor"), *script)[0]["findings"]
    assert "They wait in MPI_Allreduce" in findings[0]["text"]
    assert "They wait in MPI_Recv" in findings[1]["text"]
