"""`score`, held to what scorep-score printed for a real profile, and to known programs."""

import random

import pytest
from archives import Archive
from harness import mpirun, ranktrace, ranktrace_json, record, run, sample, synth

PROGRAM = """
#include <mpi.h>
volatile double sum;
void tiny(void) { sum += 1; }
void odd(void) __asm__("EXCLUDE");
void odd(void) { sum += 2; }
void exchange(void) { MPI_Barrier(MPI_COMM_WORLD); }
int main(int count, char **words) {
    MPI_Init(&count, &words);
    for (int step = 0; step < 100; step++) {
        for (int i = 0; i < 3000; i++) tiny(), odd();
        exchange();
    }
    return MPI_Finalize();
}"""


def table(text):
    return [line.split() for line in text[text.index("flt"):].splitlines() if line.strip()]


def rows(score):
    return {row["name"]: row for row in score["regions"]}


def test_the_table_is_that_of_scorep_score():
    expected = table(sample("cubex/mandelbrot-4.score.txt").read_text())
    assert table(ranktrace("score", "-r", sample("cubex/mandelbrot-4.cubex")).stdout) == expected


def test_a_filter_spares_mpi_and_its_effect_is_shown(tmp_path):
    (tmp_path / "filter").write_text("SCOREP_REGION_NAMES_BEGIN EXCLUDE * INCLUDE kernel")
    arguments = ["score", sample("cubex/mandelbrot-4.cubex"), "-f", tmp_path / "filter"]
    score = ranktrace_json(*arguments)
    assert {name for name, row in rows(score).items() if row["filtered"]} == {
        "abs2", "cmap", "main", "save_png"}
    assert score["otf2_bytes"] == 65536 * 24 + 4 * (66 + 41 + 4 * 24)
    assert [row[3] for row in table(ranktrace(*arguments).stdout) if row[-1] == "FLT"] == [
        f"{13_154_955 + 65_536 + 4 + 1:,}"]


@pytest.mark.parametrize("name, seconds, visits", [
    ("dense-index", 280, 882), ("compressed-wrong-tar-sizes", 0.101104805, 974)])
def test_no_time_is_lost_where_scorep_score_loses_some(name, seconds, visits):
    """The totals are those that the samples' README gives."""
    regions = ranktrace_json("score", sample(f"cubex/{name}.cubex"))["regions"]
    assert sum(row["time_s"] for row in regions) == pytest.approx(seconds)
    assert sum(row["visits"] for row in regions) == visits


def test_otf2_gives_the_counts_of_its_library():
    score = ranktrace_json("score", sample("otf2/pingpong"))
    assert sum(row["visits"] for row in score["regions"]) == 42
    send = rows(score)["MPI_Send"]
    assert (send["type"], send["time_s"]) == ("MPI", pytest.approx(0.003492071, abs=1e-8))
    assert rows(score)["int main(int, char**)"]["type"] == "COM"


def test_profile_then_filter_then_trace(tmp_path):
    (tmp_path / "app.c").write_text(PROGRAM)
    run("mpicc.openmpi", "-finstrument-functions", "app.c", "-o", "app", cwd=tmp_path)
    job, made = [*mpirun(2), tmp_path / "app"], tmp_path / "made.filter"
    record(tmp_path / "profile", *job, flags=["--profile"])
    first = ranktrace_json("score", tmp_path / "profile", "--generate", made)
    assert {name: (rows(first)[name]["type"], rows(first)[name]["visits"])
            for name in ("tiny", "exchange", "MPI_Barrier")} == {
        "tiny": ("USR", 600_000), "exchange": ("COM", 200), "MPI_Barrier": ("MPI", 200)}
    untimed = {row["name"]: row["untimed_calls"]
               for row in ranktrace_json("report", tmp_path / "profile")["throttled"]}
    tiny = rows(first)["tiny"]
    assert tiny["time_per_visit_s"] * (600_000 - untimed["tiny"]) == pytest.approx(tiny["time_s"])
    assert "600,000 visits" in made.read_text()
    preview = ranktrace_json("score", tmp_path / "profile", "-f", made)
    assert {name for name, row in rows(preview).items() if row["filtered"]} == {"tiny", "EXCLUDE"}
    assert preview["estimated_bytes"] < first["estimated_bytes"] < first["every_visit_bytes"]
    record(tmp_path / "trace", *job, flags=["--filter", made])
    assert {name for name, row in rows(ranktrace_json("score", tmp_path / "trace")).items()
            if row["type"] in ("USR", "COM")} == {"main", "exchange"}


@pytest.mark.parametrize("seed", range(3))
def test_a_generated_filter_leaves_out_its_regions_whatever_their_names(tmp_path, seed):
    chance = random.Random(seed)
    pieces = [*" \t\n#*?[]\\!^-_:'\"aBü", "EXCLUDE", "MANGLED", "SCOREP_REGION_NAMES_END"]
    brief = {"".join(chance.choices(pieces, k=chance.randint(1, 4))) for _ in range(60)}
    archive = Archive(tmp_path / "a", 1)
    for place, name in enumerate(sorted(brief)):
        archive.call(0, 20 * place, name)
    archive.put(0, 10**4, "Enter", "lasting")
    archive.put(0, 10**6, "Leave", "lasting")
    ranktrace("score", archive.close(), "--generate", tmp_path / "made")
    score = ranktrace_json("score", archive.anchor, "-f", tmp_path / "made")
    assert {name for name, row in rows(score).items() if row["filtered"]} == brief


def test_no_file_is_replaced_unasked_and_a_wrong_filter_is_named(tmp_path):
    trace, kept = synth(tmp_path / "ring", "ring", 2, 3), tmp_path / "kept"
    kept.write_text("\nmine")
    assert "--force" in ranktrace("score", trace, "--generate", kept, status=1).stderr
    assert f"{kept}: line 2" in ranktrace("score", trace, "-f", kept, status=1).stderr
    assert kept.read_text() == "\nmine"
    ranktrace("score", trace, "--generate", kept, "--force")
    ranktrace("score", trace, "-f", kept)
