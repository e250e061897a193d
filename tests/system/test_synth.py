"""Synthetic traces, and the report on them, against the formulas in docs/report.md."""

import pytest
from pytest import approx

from call_trees import calls
from harness import ranktrace, ranktrace_json, synth

US = 1e-6
EXACT = {"rel": 1e-9, "abs": 1e-12}


@pytest.mark.parametrize("pattern, a_step, messages, step_us", [
    ("halo3d", {"MPI_Irecv": 6, "MPI_Isend": 6, "MPI_Waitall": 1, "MPI_Allreduce": 1}, 6,
     100 + 11 * 0.2 + 1.2 + 5 * 1),
    ("alltoall", {"MPI_Alltoall": 1}, 0, 100 + 1 + 24 * 0.2),
    ("allreduce", {"MPI_Allreduce": 1}, 0, 100 + 5 * 1.2),
    ("ring", {"MPI_Sendrecv": 1}, 1, 100 + 1.2),
    ("random", {"MPI_Sendrecv": 1, "MPI_Barrier": 1}, 1, 100 + 1.2 + 5 * 1),
])
def test_a_balanced_run_has_the_known_answers(tmp_path, pattern, a_step, messages, step_us):
    report = ranktrace_json("report", synth(tmp_path / "t", pattern, 24, 50, "--bytes", "2kB"))
    assert (report["ranks"], report["nodes"], report["complete"]) == (24, 2, True)
    assert calls(report) == {"MPI_Init": 24, "MPI_Finalize": 24,
                             **{name: count * 24 * 50 for name, count in a_step.items()}}
    sent = messages * 24 * 50
    assert report["messages"] == {"sent": sent, "received": sent, "matched": sent,
                                  "bytes": 2000 * sent}
    assert report["duration_s"] == approx((20 + 50 * step_us) * US, **EXACT)
    assert report["efficiency"]["parallel"] == approx(100 / step_us, **EXACT)
    assert report["efficiency"]["load_balance"] == approx(1, **EXACT)
    assert sum(report["waits_s"].values()) == 0
    assert report["clock"]["violations_before"] == 0
    assert report["findings"] == []


def test_a_slow_rank_is_the_cause_of_all_waiting(tmp_path):
    trace = synth(tmp_path / "t", "allreduce", 8, 30, "--slow-ranks", 5, "--slow-by", "70us")
    report = ranktrace_json("report", trace)
    waiting = approx(7 * 30 * 70 * US, **EXACT)
    assert report["waits_s"]["wait_nxn"] == waiting
    assert report["causes"] == [{"rank": 5, "region": "main, before MPI_Allreduce at "
                                 "allreduce.c:70", "site": "allreduce.c:70", "cost_s": waiting}]
    assert report["critical_path"]["regions"][0]["time_s"] == approx(30 * 170 * US, **EXACT)
    assert report["efficiency"]["load_balance"] == approx((100 + 70 / 8) / 170, **EXACT)


def test_the_neighbours_of_a_slow_rank_wait_for_its_halo(tmp_path):
    report = ranktrace_json("report", synth(tmp_path / "t", "halo3d", 27, 10, "--slow-ranks", 13))
    late = sum(100 - 0.2 * (6 - direction) for direction in range(6))
    assert report["waits_s"]["late_sender"] == approx(10 * late * US, **EXACT)
    waited = {pair["receiver"] for pair in report["pairs"] if pair["waiting_s"]}
    assert waited == {4, 22, 10, 16, 12, 14}


def test_a_delay_travels_round_the_ring(tmp_path):
    report = ranktrace_json("report", synth(tmp_path / "t", "ring", 6, 20, "--slow-ranks", 0))
    late = sum(100 * (21 - distance) for distance in range(1, 6))
    assert report["waits_s"]["late_sender"] == approx(late * US, **EXACT)
    assert report["causes"][0]["rank"] == 0


def test_a_slow_rank_holds_up_one_random_partner_a_step(tmp_path):
    report = ranktrace_json("report", synth(tmp_path / "t", "random", 9, 20, "--slow-ranks", 4))
    assert report["waits_s"]["late_sender"] == approx(20 * 100 * US, **EXACT)
    assert report["waits_s"]["wait_barrier"] == approx(7 * 20 * 100 * US, **EXACT)


def test_the_seed_chooses_the_partners(tmp_path):
    def pairs(name, seed):
        report = ranktrace_json("report", synth(tmp_path / name, "random", 12, 5, "--seed", seed))
        return report["pairs"]
    assert pairs("a", 0) == pairs("b", 0) != pairs("c", 1)


def test_a_trace_is_replaced_only_with_force(tmp_path):
    trace = synth(tmp_path / "t", "ring", 2, 1)
    again = ["synth", "ring", "--ranks", 3, "--steps", 1, "-o", trace]
    assert "--force" in ranktrace(*again, status=1).stderr
    assert ranktrace_json("report", trace)["ranks"] == 2
    ranktrace(*again, "--force")
    assert ranktrace_json("report", trace)["ranks"] == 3
    (trace / "notes.txt").write_text("mine")
    ranktrace(*again, "--force", status=1)
    assert (trace / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("words, complaint", [
    ("torus --ranks 4 --steps 1", "halo3d|alltoall"),
    ("ring --steps 1", "--ranks is missing"),
    ("ring --ranks 0 --steps 1", "--ranks"),
    ("ring --ranks 4 --steps 1 --slow-ranks 4", "--slow-ranks"),
    ("ring --ranks 2000000000 --steps 1", "at most"),
    ("ring --ranks 4 --steps 2000000000 --work 1d", "overflow"),
])
def test_wrong_usage_writes_nothing(tmp_path, words, complaint):
    assert complaint in ranktrace("synth", *words.split(), "-o", tmp_path / "t", status=2).stderr
    assert not list(tmp_path.iterdir())
