"""The viewer's trees, topologies and matrix, on traces and on profiles."""

import shutil

import pytest
from harness import ranktrace_json, sample, synth
from viewing import View


def metric_id(view, name):
    return [metric["name"] for metric in view.get("trees")["metrics"]].index(name)


def test_a_ring_has_its_report_matrix_and_values(tmp_path):
    ranks, steps = 300, 5
    trace = synth(tmp_path / "t", "ring", ranks, steps, "--slow-ranks", 7, "--ranks-per-node", 100)
    with View(trace) as view:
        report = view.get("report")
        for finding in report["findings"]:
            del finding["show"]
        assert report == ranktrace_json("report", trace)
        # The rank d places after the slow one waits (steps + 1 - d) times 100 us.
        waits = [max(0, steps + 8 - rank) * 100_000 * (rank > 7) for rank in range(ranks)]
        assert view.get("values", metric=metric_id(view, "mpi_latesender"))["values"] == (
            pytest.approx([wait / 1e9 for wait in waits]))
        cells = [cell for y in (0, 1) for x in (0, 1)
                 for cell in view.get("matrix", by="rank", merge=0, y=y, x=x)["cells"]]
        assert sorted(cells) == [[rank, (rank + 1) % ranks, steps, 1024 * steps,
                                  waits[(rank + 1) % ranks]] for rank in range(ranks)]
        by_node = view.get("matrix", by="node", merge=0, y=0, x=0)["cells"]
        assert {(row, column): count // steps for row, column, count, _, _ in by_node} == {
            (0, 0): 99, (1, 1): 99, (2, 2): 99, (0, 1): 1, (1, 2): 1, (2, 0): 1}


def test_a_topology_has_a_point_for_each_lane(tmp_path):
    with View(synth(tmp_path / "t", "halo3d", 27, 1)) as view:
        grid = view.get("topologies")["topologies"][0]
    assert [dimension["size"] for dimension in grid["dimensions"]] == [3, 3, 3]
    assert grid["coords"] == [[rank // 9, rank // 3 % 3, rank % 3] for rank in range(27)]


def test_a_cubex_has_trees_and_no_timeline(tmp_path):
    with View(shutil.copy(sample("cubex/blast-64.cubex"), tmp_path)) as view:
        run, time = view.get("run"), metric_id(view, "time")
        assert run["timeline"] is None and len(run["lanes"]) == 64
        assert sum(view.get("trees")["metrics"][time]["totals"]) == pytest.approx(2869.10613)
        root = run["paths"][0]
        for scope in ({}, {"path": 0, "below": 1}, {"region": root["region"], "below": 1}):
            assert sum(view.get("values", metric=time, **scope)["values"]) == pytest.approx(
                2869.10613)
        assert sum(view.get("values", metric=time, path=0)["values"]) < 2869
        assert view.send(f"{view.prefix}api/strip").status == 404
    assert [path.name for path in tmp_path.iterdir()] == ["blast-64.cubex"]
