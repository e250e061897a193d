"""`topology`: the list, the drawing, adding one, and hops."""

import os
import signal
import tarfile
from io import BytesIO

import pytest
from pytest import approx

import perfetto
from actor import FOR_EVER, wait_until
from archives import Archive
from cubex import Report, anchor_of, members_of
from harness import SAMPLES, ranktrace, ranktrace_json, refused_within_memory, sample, synth


def topologies(source, *flags):
    return {grid["name"]: grid
            for grid in ranktrace_json("topology", source, *flags)["topologies"]}


@pytest.fixture(scope="module")
def ring(tmp_path_factory):
    """Eight ranks on four nodes; each sends 10 messages of 1 KiB to the next."""
    return synth(tmp_path_factory.mktemp("ring") / "ring", "ring", 8, 10, "--ranks-per-node", 2,
                 "--slow-ranks", 5, "--slow-by", "1ms")


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("cubex/**/*.cubex")), ids=lambda p: p.name)
def test_every_sample_report_opens(path):
    ranks = ranktrace_json("report", path)["ranks"]
    assert topologies(path)["Process x Thread"]["coords"] == [[rank, 0] for rank in range(ranks)]
    ranktrace("diff", path, path)
    ranktrace("score", path)


def test_a_cartesian_communicator_is_a_topology_and_nothing_is_inferred():
    found = topologies(sample("otf2/generated-lammps"))
    assert list(found) == ["MPI_Cartesian_1x2x2", "Process x Thread", "Node x Core"]
    grid = found["MPI_Cartesian_1x2x2"]
    assert (grid["dims"], grid["periodic"]) == ([1, 2, 2], [True] * 3)
    assert grid["coords"] == [[0, 0, 0], [0, 0, 1], [0, 1, 0], [0, 1, 1]]


def test_without_one_a_grid_is_inferred_if_it_fits(ring, tmp_path):
    found = topologies(ring)
    line = found["Inferred 8"]
    assert (line["inferred"], line["dims"], line["periodic"]) == (True, [8], [True])
    assert found["Node x Core"]["coords"] == [list(divmod(rank, 2)) for rank in range(8)]
    assert list(topologies(synth(tmp_path / "random", "random", 16, 10))) == [
        "Process x Thread", "Node x Core"]


def test_a_metric_is_drawn_where_its_ranks_stand(ring):
    text = ranktrace("topology", ring, "--metric", "comp", "--on", "Node x Core").stdout
    rows = [line.split() for line in text.splitlines() if line[:6].strip().isdigit()]
    assert [row[1] + row[4] for row in rows] == ["▁▁", "▁▁", "▁█", "▁▁"]
    assert "at (2,1), with rank 5" in text
    values = topologies(ring, "--metric", "visits", "--region", "MPI_Sendrecv")["Inferred 8"]
    assert values["values"] == [{"coords": [rank], "value": 10} for rank in range(8)]
    assert "the nearest is 'comp'" in ranktrace("topology", ring, "--metric", "cmop",
                                                status=1).stderr


def test_a_huge_grid_is_drawn_in_blocks(ring, tmp_path):
    (tmp_path / "far").write_text("0 0 0 0\n5 1999999999 1999999999 1999999999\n")
    text = ranktrace("topology", ring, "--add", "far", "--coords", tmp_path / "far", "--metric",
                     "comp").stdout
    assert "greatest of" in text and text.count("█") == 2
    assert max(map(len, text.splitlines()[6:])) <= 100


@pytest.mark.parametrize("name, dims", [("value-types", "2x2"), ("compressed", "3x2"),
                                        ("two-topologies", "3x2")])
def test_adding_a_topology_keeps_all_else_in_the_report(tmp_path, name, dims):
    source, out = sample(f"cubex/{name}.cubex"), tmp_path / "out.cubex"
    ranktrace("topology", source, "--add", "<\"new\">", "--dims", dims, "--dim-names", "a,ü",
              "--periodic", "y,n", "-o", out)
    before, after = members_of(source), members_of(out)
    text = anchor_of(after)
    start = text.rindex(b"<cart")
    assert text[:start] + text[text.index(b"</cart>\n", start) + 8:] == anchor_of(before)
    assert {**after, "anchor.xml": 0} == {**before, "anchor.xml": 0}
    report = Report(out)
    in_order = sorted(report.ranks, key=lambda at: (report.ranks[at], at))
    assert report.coords("<\"new\">") == {at: list(divmod(place, 2))
                                          for place, at in enumerate(in_order)}
    assert [(dim.get("name"), dim.get("periodic"))
            for dim in report.carts["<\"new\">"].iter("dim")] == [("a", "true"), ("ü", "false")]


@pytest.mark.parametrize("empty", [b"", b"<topologies/>"])
def test_a_report_without_a_list_of_topologies_gets_one(tmp_path, empty):
    members = members_of(sample("cubex/dense-index.cubex"))
    head, rest = members["anchor.xml"].split(b"<topologies>")
    members["anchor.xml"] = head + empty + rest.split(b"</topologies>")[1]
    with tarfile.open(tmp_path / "in.cubex", "w", format=tarfile.USTAR_FORMAT) as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, BytesIO(data))
    ranktrace("topology", tmp_path / "in.cubex", "--add", "g", "--dims", 4, "-o", tmp_path / "out")
    [only] = Report(tmp_path / "out").root.findall("system/topologies")
    assert [cart.get("name") for cart in only] == ["g"]


def test_threads_can_be_placed_one_by_one(tmp_path):
    archive = Archive(tmp_path / "archive", 2, threads=2)
    archive.call(0, 0, "work")
    trace, table = archive.close(), tmp_path / "table"
    assert topologies(trace, "--add", "g", "--dims", 4)["g"]["thread_coords"] == [
        [[0], [1]], [[2], [3]]]
    table.write_text("who;row;column\r\n0.1;2;0\r\n1;0;1\r\n")
    ranktrace("topology", trace, "--add", "g", "--coords", table, "-o", tmp_path / "out")
    grid = topologies(tmp_path / "out")["g"]
    assert (grid["dims"], grid["dim_names"]) == ([3, 2], ["row", "column"])
    assert grid["thread_coords"] == [[None, [2, 0]], [[0, 1], [0, 1]]]


@pytest.mark.parametrize("top, names", [
    ("MPI rank; Mesh row; Column (0-7)", ["Mesh row", "Column (0-7)"]),
    ("rank row column", ["row", "column"]), ("Positions of nodes", ["x", "y"]),
    ("Machine positions, 2024", ["x", "y"])])
def test_headings_name_the_dimensions_and_titles_do_not(ring, tmp_path, top, names):
    (tmp_path / "table").write_text(f"{top}\n0 0 0\n1 0 1\n")
    assert topologies(ring, "--add", "g", "--coords", tmp_path / "table")["g"][
        "dim_names"] == names


@pytest.mark.parametrize("periodic, last", [("n,n", 5), ("y,n", 3)])
def test_hops_follow_from_the_hosts_coordinates(ring, tmp_path, periodic, last):
    hosts = [rank["host"] for rank in ranktrace_json("report", ring)["per_rank"][::2]]
    table = tmp_path / "mesh.csv"
    table.write_text("".join(f"{host},{x},{y}\n" for host, (x, y)
                             in zip(hosts, [(0, 0), (1, 0), (2, 0), (3, 2)])))
    hops = ranktrace_json("topology", ring, "--add", "mesh", "--dims", "4x4", "--periodic",
                          periodic, "--coords", table, "-o", tmp_path / "out.cubex")["hops"]
    ways = [0, 1, 0, 1, 0, 3, 0, last]
    assert hops["messages"]["histogram"] == [
        {"hops": way, "count": 10 * ways.count(way), "bytes": 10240 * ways.count(way)}
        for way in sorted(set(ways))]
    assert (hops["messages"]["mean"], hops["grid"]) == (approx(sum(ways) / 8), "Inferred 8")
    stored = ranktrace_json("topology", tmp_path / "out.cubex")["hops"]
    assert (stored["messages"], stored["neighbours"]["mean"]) == (None, approx(sum(ways) / 8))


@pytest.mark.parametrize("flags, status, words", [
    (["--add", "g", "--dims", "3x3"], 1, "has 9 points"),
    (["--add", "g", "--dims", "4x2", "--coords", "table"], 1, "table: line 3: rank 0 is listed"),
    (["--add", "g", "--dims", "4x0"], 2, "--dims"),
    (["--add", "g", "--dims", "4x2", "--periodic", "y"], 2, "1 value for 2 dimensions"),
    (["--add", "g"], 2, "needs --dims"),
    (["--dims", "8"], 2, "need --add"),
])
def test_a_refusal_leaves_no_output(ring, tmp_path, flags, status, words):
    (tmp_path / "table").write_text("0,0,0\n1,0,1\n0,1,1\n")
    assert words in ranktrace("topology", ring, *flags, "-o", "out", cwd=tmp_path,
                              status=status).stderr
    assert os.listdir(tmp_path) == ["table"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_table_saved_on_windows_gives_the_same_places(ring, tmp_path, encoding):
    (tmp_path / "table").write_bytes("rank\tx\ty\r\n0\t2\t1\r\n\r\n1\t0\t3".encode(encoding))
    grid = topologies(ring, "--add", "g", "--coords", tmp_path / "table")["g"]
    assert (grid["dim_names"], grid["coords"][:3]) == (["x", "y"], [[2, 1], [0, 3], None])


@pytest.mark.parametrize("row, rows, size, words", [
    ("0 0\n", 2**22 + 1, None, "more than 4,194,304 lines"),
    ("0 0\n", 1, 2**32, "limit of 256 MiB"),
    ("0" + " 0" * 65, 1, None, "line 1: '0' has more than 64 coordinates"),
    ("0 2147483647", 1, None, "line 1: coordinate 2147483647 is out of range")])
def test_a_table_past_a_limit_is_refused(ring, tmp_path, row, rows, size, words):
    table = tmp_path / "table"
    table.write_text(row * rows)
    if size:
        os.truncate(table, size)
    assert words in refused_within_memory("topology", ring, "--add", "g", "--coords", table)


def test_only_a_stored_topology_keeps_its_name_from_a_new_one():
    source = sample("cubex/two-topologies.cubex")
    assert topologies(source, "--add", "Node x Core", "--dims", "2x3")["Node x Core"][
        "dims"] == [2, 3]
    assert "already" in ranktrace("topology", source, "--add", "line", "--dims", 6,
                                  status=1).stderr


def test_a_crashed_run_shows_where_it_ran_and_exports_whole(start_job, tmp_path):
    """Rank 1 is moved after its start, so that only the keeper can have seen it there."""
    cpus = sorted(os.sched_getaffinity(0))
    job = start_job(2, f"ring:3 pace:2000 0=receive_from:1 1={FOR_EVER}", "mpich")
    job.wait_for(lambda rank: rank.word >= 3)
    for cpu in (cpus[-1], cpus[0]):
        os.sched_setaffinity(job.progress[1].pid, {cpu})
        wait_until(lambda: topologies(job.trace)["Node x Core"]["coords"][1] == [0, cpu])
    os.kill(job.progress[1].pid, signal.SIGKILL)
    job.finish(None)
    for form in ("cubex", "perfetto"):
        ranktrace("export", job.trace, "--format", form, "-o", tmp_path / f"out.{form}")
    Report(tmp_path / "out.cubex").check_narrow()
    before = ranktrace_json("report", job.trace)
    after = ranktrace_json("report", tmp_path / "out.cubex")
    assert not after["complete"]
    assert [rank["calls"] for rank in after["per_rank"]] == [
        rank["calls"] for rank in before["per_rank"]]
    timeline = perfetto.Trace(tmp_path / "out.perfetto")
    assert len(timeline.flows) == before["messages"]["matched"]
    assert timeline.named("MPI_Recv")[-1].arguments == {"still_open": 1}
    assert "rank 1" in [own.track[1] for own in timeline.named("died")]
