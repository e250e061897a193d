"""`diff` on synthetic runs, on two versions of a real program, and on profiles."""

import pytest
from pytest import approx

from harness import ROOT, mpirun, ranktrace, ranktrace_json, record, run, sample, synth

# The new version starts further down, has one more barrier, and works longer before the last.
PROGRAM = """#include <mpi.h>
#include "work.h"
{padding}int main(int argc, char **argv)
{{
    MPI_Init(&argc, &argv);
    {extra}
    for (int step = 0; step < 10; step++) {{
        work_for(10);
        MPI_Barrier(MPI_COMM_WORLD);
        work_for({work});
        MPI_Barrier(MPI_COMM_WORLD);
    }}
    return MPI_Finalize();
}}
"""


def record_version(folder, name, flags=(), env=None, **gaps):
    source = folder / f"{name}.c"
    source.write_text(PROGRAM.format(**gaps))
    run("mpicc.openmpi", "-g", "-I", ROOT / "examples", source, "-o", folder / name, *flags)
    record(folder / f"{name}.rtrace", *mpirun(2), folder / name, env=env)
    return folder / f"{name}.rtrace"


def test_sites_match_as_lines_move_and_changes_are_listed(tmp_path):
    old = record_version(tmp_path, "old", padding="", extra="", work=5)
    new = record_version(tmp_path, "new", ["-Wl,--no-as-needed", "-lresolv"],
                         {"OMP_NUM_THREADS": "3"}, padding="\n" * 20,
                         extra="MPI_Barrier(MPI_COMM_WORLD);", work=45)
    comparison = ranktrace_json("diff", old, new)["comparisons"][0]
    first = comparison["differences"][0]
    assert (first["kind"], first["site_before"], first["site_after"]) == (
        "computation", "old.c:11", "new.c:31")
    assert first["change_s"] == approx(10 * 0.040, rel=0.25)
    assert {(entry["site_before"], entry["site_after"]) for entry in comparison["differences"]
            if entry["region"] == "MPI_Barrier"} == {
                (None, "new.c:26"), ("old.c:9", "new.c:29"), ("old.c:11", "new.c:31")}
    changes = {(change["kind"], change["name"]): (change["before"], change["after"])
               for change in comparison["changes"]}
    assert changes["setting", "OMP_NUM_THREADS"] == ("1", "3")
    assert changes["library", "libresolv"][0] is None
    assert ("library", "libmpi") not in changes and ("hosts", "nodes") not in changes
    text = ranktrace("diff", old, new).stdout
    assert "(was old.c:11)" in text and "OMP_NUM_THREADS: 1 -> 3" in text


@pytest.mark.parametrize("flags, expected_us", [
    ("--work 130us", {"computation": 30}),
    ("--bytes 101kB", {"transfer": 3 * 10}),
    ("--slow-ranks 1 --slow-by 80us", {"waiting": 70, "computation": 10}),
])
def test_the_change_is_split_by_kind(tmp_path, flags, expected_us):
    before = synth(tmp_path / "a", "allreduce", 8, 10, "--bytes", "1kB")
    after = synth(tmp_path / "b", "allreduce", 8, 10, "--bytes", "1kB", *flags.split())
    result = ranktrace_json("diff", before, after)
    comparison = result["comparisons"][0]
    expected = [(kind, approx(10 * change * 1e-6)) for kind, change in expected_us.items()]
    assert [(entry["kind"], entry["change_s"]) for entry in comparison["differences"]] == expected
    assert comparison["change_s"] == approx(10 * sum(expected_us.values()) * 1e-6)
    assert result["scaling"] is None and comparison["changes"] == []


def test_the_cause_of_waiting_is_named_whichever_run_has_it(tmp_path):
    """One of 8 ranks works for 180 us and the others for 100, so the balance is 110 / 180."""
    even = synth(tmp_path / "a", "allreduce", 8, 10)
    uneven = synth(tmp_path / "b", "allreduce", 8, 10, "--slow-ranks", 1, "--slow-by", "80us")
    assert "Why it waits: Load imbalance. Rank 1 " in ranktrace("diff", even, uneven).stdout
    cured = ranktrace("diff", uneven, even).stdout
    assert "Why the first waits: Load imbalance. Rank 1 " in cured
    assert [row.split()[-1] for row in cured.splitlines()[:3]] == ["balance", "61%", "100%"]


def test_the_scaling_table(tmp_path):
    """A step is its work, and 1 us for each round of the reduction."""
    runs = [synth(tmp_path / f"n{ranks}", "allreduce", ranks, 10, "--bytes", 8, "--work", work)
            for ranks, work in [(32, "30us"), (8, "100us"), (16, "50us")]]
    result = ranktrace_json("diff", *runs)
    assert result["scaling"]["mode"] == "strong"
    rows = result["scaling"]["runs"]
    assert [row["ranks"] for row in rows] == [8, 16, 32]
    assert [row["computation"] for row in rows] == approx([1, 1, 800 / 960])
    assert [row["parallel"] for row in rows] == approx([100 / 103, 50 / 54, 30 / 35])
    assert [row["speedup"] for row in rows] == approx([1, 103 / 54, 103 / 35])
    assert rows[2]["global"] == approx(800 / 960 * 30 / 35)
    assert {"kind": "hosts", "name": "nodes", "before": "node0 (ranks 0-15); node1 (ranks 16-31)",
            "after": "node0"} in result["comparisons"][0]["changes"]
    assert "Strong scaling" in ranktrace("diff", *runs).stdout

    grown = synth(tmp_path / "grown", "allreduce", 32, 10, "--bytes", 8, "--work", "125us")
    weak = ranktrace_json("diff", runs[1], grown)["scaling"]
    assert (weak["mode"], weak["runs"][1]["computation"]) == ("weak", approx(0.8))
    strong = ranktrace_json("diff", runs[1], grown, "--scaling", "strong")["scaling"]
    assert strong["runs"][1]["computation"] == approx(0.2)


def test_a_trace_equals_scalascas_profile_of_it():
    comparison = ranktrace_json("diff", sample("cubex/scalasca/generated-allwaits.trace.cubex"),
                                sample("otf2/generated-allwaits"))["comparisons"][0]
    totals = comparison["totals"]
    assert sum(entry["before_s"] for entry in totals.values()) == approx(0.101104805 / 6)
    assert totals["computation"]["change_s"] == approx(0, abs=1e-8)
    assert all(entry["site_before"] is not None and entry["site_after"] is not None
               for entry in comparison["differences"])


def test_bad_input_is_named(tmp_path):
    trace = synth(tmp_path / "t", "ring", 2, 1)
    ranktrace("diff", trace, status=2)
    result = ranktrace("diff", trace, tmp_path / "absent", status=1)
    assert "absent" in result.stderr and result.stdout == ""
