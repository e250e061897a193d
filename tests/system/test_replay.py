"""The replay command, the efficiencies that it gives `report`, and `calibrate`."""

import json
import os
import random
import re
import subprocess

import pytest
from archives import Archive, of_kind
from harness import (RANKTRACE, dump, mpirun, program, ranktrace, ranktrace_json, record, run,
                     sample, synth)
from pytest import approx
from replays import example, one_message


@pytest.fixture(scope="module")
def halo(tmp_path_factory):
    """Four steps of 100 us, between an MPI_Init and an MPI_Finalize of 10 us each."""
    return synth(tmp_path_factory.mktemp("replay") / "halo", "halo3d", 64, 4, "--bytes", "96K")


def replay(*words, **options):
    return ranktrace_json("replay", *words, **options)


def test_the_ideal_network_leaves_only_computation(halo):
    job, = replay(halo, "--network", "ideal")["jobs"]
    assert job["ranks"] == 64 and job["time_s"] == approx(420e-6)
    assert job["init_to_finalize_s"] == approx(400e-6)
    assert job["calls"] == 64 * (2 + 4 * 14)
    assert {(entry["name"], entry["calls"]) for entry in job["not_modelled"]} == {
        ("MPI_Init", 64), ("MPI_Finalize", 64)}


def test_a_sweep_has_each_combination(halo):
    sweep = replay(halo, "--network", "ideal", "--set", "cpu_speed=1,4",
                   "--set", "allreduce_algorithm=tree,recursive-doubling")["sweep"]
    assert [point["time_s"] for point in sweep] == approx([420e-6] * 2 + [120e-6] * 2)
    assert sweep[1]["set"] == {"cpu_speed": "1", "allreduce_algorithm": "recursive-doubling"}
    assert [point["messages"] for point in sweep[:2]] == [4 * (64 * 6 + 2 * 63),
                                                          4 * (64 * 6 + 64 * 6)]
    text = ranktrace("replay", halo, "--network", "ideal", "--set", "cpu_speed=1,4").stdout
    change = 120e-6 / sweep[0]["jobs"][0]["recorded_s"] - 1
    assert re.search(rf"cpu_speed=4 +120\.00 us +{change:+.1%} +100\.00 us", text)


def test_the_summary_compares_with_the_recording_and_marks_idle_keys(tmp_path):
    archive = Archive(tmp_path / "t", 1)
    archive.put(0, 0, "Enter", "main")
    archive.put(0, 8000, "Leave", "main")
    text = ranktrace("replay", archive.close(), "--network=ideal", "--set=cpu_speed=4",
                     "--set=latency=1").stdout
    assert "2.0000 us, against 8.0000 us recorded (-75.0%)" in text
    assert "cpu_speed=4, latency=1 (ignored)" in " ".join(text.split())


def test_parallel_links_have_names_of_their_own(halo):
    """Both ways round a ring of two lead to the same router."""
    links = replay(halo, "--network=torus", "--set=dim_length=2", "--set=ranks_per_node=32",
                   "--set=packet_size=16K")["hottest_links"]
    assert sorted(link["name"] for link in links) == [
        f"router {one} -> router {1 - one}{number}" for one in (0, 1) for number in ("", " #2")]


@pytest.mark.parametrize("words, status, message", [
    ([], 2, "needs --network"), (["--network=ideal", "--set=x"], 2, "KEY=VALUE"),
    (["--network=ideal", "--set=cpu_speed=1,2", "-o", "x"], 2, "a sweep writes no files"),
    (["--network=ideal", "--set=bcast_algorithm=fast"], 1, "choose one of binary, binomial"),
    (["other"], 2, "needs --network"), (["--network=ideal", "--end=0"], 2, "above 0"),
    (["--network=ideal", "--end=inf"], 2, "not a time")])
def test_mistakes_are_explained(halo, words, status, message):
    assert message in ranktrace("replay", halo, *words, status=status).stderr


@pytest.mark.parametrize("network", ["fattree", "dragonfly", "torus"])
def test_threads_give_the_sequential_result(tmp_path, network):
    small = synth(tmp_path / "small", "halo3d", 27, 1, "--bytes", "66K")
    words = [small, small, "--network", network, "--place", "random-node"]
    alone = replay(*words)
    assert replay(*words, "--jobs", 2) == alone
    assert all(job["slowdown"] == approx(job["time_s"] / job["alone_s"]) for job in alone["jobs"])
    assert max(job["slowdown"] for job in alone["jobs"]) > 1


def test_enough_ranks_to_be_prefetched_give_one_result(tmp_path):
    words = [synth(tmp_path / "many", "halo3d", 11**3, 1), "--network", "fattree", "--model=loggp"]
    alone = replay(*words, "--jobs", 1)
    assert alone["messages"] + alone["local_messages"] == 6 * 11**3 + 2 * (11**3 - 1)
    assert replay(*words, "--jobs", 2) == alone


def test_processes_give_the_sequential_result_and_trace(tmp_path):
    words = ["replay", sample("otf2/generated-allwaits"), "--network", "torus", "--json", "-o"]
    shared = run(*mpirun(2), RANKTRACE, *words, tmp_path / "two").stdout
    assert json.loads(shared) == json.loads(ranktrace(*words, tmp_path / "one").stdout)
    assert ranktrace("dump", tmp_path / "two").stdout == ranktrace("dump", tmp_path / "one").stdout


def test_times_of_a_network_take_units(tmp_path):
    sweep = replay(one_message(tmp_path / "t", 8), "--network", "ideal",
                   "--set", "net_startup_ns=2500,2500ns,2.5us,0.0025ms")["sweep"]
    assert [point["time_s"] for point in sweep] == approx([2.5e-6] * 4)


@pytest.mark.parametrize("model", ["packet", "loggp"])
def test_a_preset_uses_all_rails_and_keeps_copies_apart_from_links(tmp_path, model):
    size = 2**23
    words = (one_message(tmp_path / "t", size), "--network", "fattree", "--model", model)
    sweep = replay(*words, "--set", "num_rails=1,2,4")["sweep"]
    assert [point["time_s"] for point in sweep] == approx(
        [size / 12.5e9 / rails for rails in (1, 2, 4)], rel=0.03)
    sweep = replay(*words, "--set", "ranks_per_node=2", "--set", "link_bandwidth=1,50",
                   "--place", "packed")["sweep"]
    assert [point["time_s"] for point in sweep] == approx([size / 12.5e9] * 2, rel=0.01)
    assert "only 1 of 2 rails" in ranktrace("replay", *words, "--set", "num_rails=2",
                                            "--set", "rail_select=dedicated").stderr


def test_the_predicted_run_is_a_trace_of_the_same_calls(halo, tmp_path):
    words = [halo, "--network", "torus", "-o", tmp_path / "new"]
    predicted = replay(*words)
    new, old = ranktrace_json("report", tmp_path / "new"), ranktrace_json("report", halo)
    assert new["complete"] and new["duration_s"] == approx(predicted["time_s"], abs=2e-9)
    assert new["messages"] == old["messages"] and new["clock"]["violations_before"] == 0
    assert ({region["name"]: region["calls"] for region in new["regions"]}
            == {region["name"]: region["calls"] for region in old["regions"]})
    assert "--force" in ranktrace("replay", *words, status=1).stderr
    ranktrace("replay", halo, "--network", "torus", "-o", halo, "--force", status=1)


def test_a_reader_that_has_left_costs_no_file(halo, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    subprocess.run([RANKTRACE, "replay", halo, "--network=ideal", "--rankfile=ranks"],
                   cwd=tmp_path, stdout=writer, timeout=60)
    os.close(writer)
    assert (tmp_path / "ranks").read_text().count("\n") == 64


def test_messages_of_threads_and_outside_calls_keep_their_order(tmp_path):
    trace, = sample("paraver/compss-cholesky").glob("*.prv*")
    replay(trace, "--network", "fattree", "--set", "router_delay=1e8", "-o", tmp_path / "new")
    report = ranktrace_json("report", tmp_path / "new")
    assert report["messages"]["matched"] == 20 and report["clock"]["violations_before"] == 0


def test_a_part_of_a_run_replays_as_far_as_it_goes(halo, tmp_path):
    ranktrace("export", halo, "--format", "rtrace", "--to", "215us", "--ranks", "0-31", "-o",
              tmp_path / "part")
    done = ranktrace("replay", tmp_path / "part", "--network", "fattree", "--json")
    assert "as far as it goes" in done.stderr
    assert json.loads(done.stdout)["jobs"][0]["partnerless"] > 0
    assert "as far as it goes" in ranktrace("place", tmp_path / "part", "--network", "ideal",
                                            "--place", "optimize").stderr


def test_a_node_that_was_launched_late_leaves_init_with_the_others():
    """One of two nodes starts 715 ms late, but all ranks leave MPI_Init within a millisecond."""
    job, = replay(example() / "traces-32", "--network", "ideal")["jobs"]
    assert job["init_to_finalize_s"] < 0.003
    assert job["time_s"] == approx(job["recorded_s"], rel=0.01)


def test_skip_init_starts_jobs_together(halo, tmp_path):
    jobs = (halo, example() / "traces-32", "--network", "ideal")
    assert "hardly overlap" in ranktrace("replay", *jobs).stderr
    first, second = replay(*jobs, "--skip-init", "-o", tmp_path / "p")["jobs"]
    assert first["time_s"] == approx(400e-6) and second["time_s"] < 0.003
    assert ranktrace_json("report", tmp_path / "p")["duration_s"] == approx(400e-6)


@pytest.mark.parametrize("begin, end", [(5, 12), (2, 4), (7, 20)])
def test_a_part_cut_at_both_ends_pairs_the_messages_that_lie_in_it(tmp_path, begin, end):
    ranktrace("export", sample("otf2/generated-allwaits"), "--format", "rtrace", "--from",
              f"{begin}ms", "--to", f"{end}ms", "-o", tmp_path / "part")
    result = replay(tmp_path / "part", "--network", "ideal")
    assert not result["stalls"] and result["messages"] > 0
    # With true partners and free messages, nothing can be later than it was.
    assert result["time_s"] <= (end - begin) * 1e-3


def test_optimize_reports_its_gain_and_writes_a_rank_file(halo, tmp_path):
    result = replay(halo, "--network", "dragonfly", "--place", "optimize", "--rankfile",
                    tmp_path / "ranks")
    linear = replay(halo, "--network", "dragonfly")["time_s"]
    assert result["placement"]["hop_bytes"] <= result["placement"]["linear_hop_bytes"]
    assert result["placement"]["gain"] == approx(1 - result["time_s"] / linear)
    assert len(re.findall(r"(?m)^rank \d+=", (tmp_path / "ranks").read_text())) == 64


@pytest.mark.parametrize("name, ranks", [("collectives", 3), ("messages", 2),
                                         ("communicators", 4)])
def test_real_recordings_replay_without_a_stall(tmp_path, name, ranks):
    record(tmp_path / "t", *mpirun(ranks), program(name), cwd=tmp_path)
    result = replay(tmp_path / "t", "--network", "fattree", "-o", tmp_path / "new")
    assert result["jobs"][0]["complete"] and result["packets"]
    unmodelled = " ".join(entry["name"] for entry in result["jobs"][0]["not_modelled"]
                          if not entry["name"].endswith("_init"))
    assert not re.search(r"(?i)MPI_I?(all[grt]|gather|sca|reduce|bcast|send)", unmodelled)
    assert (ranktrace_json("report", tmp_path / "new")["messages"]
            == ranktrace_json("report", tmp_path / "t")["messages"])


def test_report_splits_communication_as_pop_does(halo):
    efficiency = ranktrace_json("report", halo)["efficiency"]
    assert efficiency["serialisation"] == approx(1)
    assert efficiency["transfer"] == approx(400e-6 / (efficiency["end_s"] - efficiency["begin_s"]))
    # The publisher's figures, from Dimemas.
    trace, = sample("paraver/epoch").glob("*4proc*.prv*")
    efficiency = ranktrace_json("report", trace)["efficiency"]
    assert efficiency["serialisation"] == approx(0.99203, abs=0.005)
    assert efficiency["transfer"] == approx(0.99437, abs=0.005)


def test_calibrate_measures_a_real_job(halo, tmp_path):
    path = tmp_path / "here.conf"
    ranktrace("calibrate", "-o", path, "--time", "0.01s", "--", *mpirun(2), "--mca",
              "btl_vader_eager_limit", 8192)
    assert 8000 < int(re.search(r'eager_limit="(\d+)"', path.read_text())[1]) <= 8192
    done = ranktrace("replay", halo, "--network", path, "--json")
    assert json.loads(done.stdout)["time_s"] > 420e-6 and not done.stderr
    assert "--force" in ranktrace("calibrate", "-o", path, "--", *mpirun(2), status=1).stderr
    assert "status 1" in ranktrace("calibrate", "-o", tmp_path / "x", "--", "false",
                                   status=1).stderr


def random_gauge(seed):
    """Rows of bytes, and nanoseconds one way, for an exchange, in its send, for a late receive."""
    dice = random.Random(seed)
    rows, one_way = [], dice.uniform(500, 20000)
    for size in [0, *sorted(dice.sample(range(1, 2**22), 11))]:
        one_way += dice.uniform(0, 0.2) * size
        exchange = one_way * dice.choice([1, dice.uniform(1.2, 1.9)])
        rows.append((size, one_way, exchange, dice.uniform(0, exchange), dice.uniform(0, one_way)))
    return rows


@pytest.mark.parametrize("seed", range(4))
def test_a_calibrated_network_reproduces_what_was_measured(tmp_path, seed):
    """Four ranks for each size: two send one way, and two exchange."""
    rows = random_gauge(seed)
    lines = "".join(f"gauge size: {' '.join(map(str, row))}\n" for row in rows)
    (tmp_path / "said").write_text(
        f"gauge ranks: 2 1\ngauge eager: {rows[3 * seed][0]}\n{lines}gauge end\n")
    ranktrace("calibrate", "-o", "net", "--", "sh", "-c", "cat said", cwd=tmp_path)
    archive = Archive(tmp_path / "t", 4 * len(rows))
    expected = {}
    for first, (size, one_way, exchange, *_) in zip(range(0, 4 * len(rows), 4), rows):
        archive.call(first, 0, "MPI_Send", ("MpiSend", first + 1, 0, 0, size))
        archive.call(first + 1, 0, "MPI_Recv", ("MpiRecv", first, 0, 0, size))
        for rank in (first + 2, first + 3):
            archive.call(rank, 0, "MPI_Sendrecv", ("MpiSend", rank ^ 1, 0, 0, size),
                         ("MpiRecv", rank ^ 1, 0, 0, size))
        expected.update({first + 1: one_way, first + 2: exchange, first + 3: exchange})
    replay(archive.close(), "--network", tmp_path / "net", "-o", tmp_path / "new")
    assert {event["rank"]: event["time_s"] * 1e9
            for event in of_kind(dump(tmp_path / "new"), "recv")} == approx(expected, rel=0.01)
