"""Paraver traces as input: Extrae's, COMPSs's, and broken ones."""

import bz2
import gzip
import lzma
import random
import shutil

import pytest

from archives import of_kind, pick
from harness import dump, ranktrace, ranktrace_json, sample
from paraver import call, event, message, state, write_trace

POINT, COLLECTIVE, OTHER = 50000001, 50000002, 50000003
SEND, RECV, ISEND, IRECV, WAIT, WAITALL, BCAST, IALLREDUCE = 1, 2, 3, 4, 5, 6, 7, 155
SENT, RECEIVED, ROOT, COMM = 50100001, 50100002, 50100003, 50100004


def epoch(ranks):
    return sample(f"paraver/epoch/epoch_{ranks}proc.prv.gz")


def unpacked(folder):
    for ending in (".pcf", ".row"):
        shutil.copyfile(epoch(4).with_suffix("").with_suffix(ending), folder / f"run{ending}")
    return folder / "run.prv", gzip.decompress(epoch(4).read_bytes())


def operations(path, rank):
    """Each event but entries and exits, with the call that it lies in."""
    found, inside = [], None
    for row in dump(path, "--ranks", rank):
        if row["event"] in ("enter", "leave"):
            inside = row["region"] if row["event"] == "enter" else None
        elif row["rank"] == rank:
            found.append((inside, row["event"]))
    return found


@pytest.mark.parametrize("ranks", [1, 4])
def test_epoch_has_the_published_efficiencies(ranks):
    rows = [line.split(";") for line in
            sample("paraver/epoch/modelfactors.csv").read_text().splitlines()]
    published = {row[0]: float(row[rows[0].index(str(ranks))]) for row in rows if len(row) > 1}
    report = ranktrace_json("report", epoch(ranks))
    for key, name in [("load_balance", "Load balance"), ("parallel", "Parallel efficiency"),
                      ("communication", "Communication efficiency")]:
        percent = 100 * report["efficiency_whole_run"][key]
        assert percent == pytest.approx(published[name], abs=1e-6)
    assert report["complete"] and report["clock"]["violations_before"] == 0


def test_epoch_has_its_messages_hosts_and_call_sites():
    report = ranktrace_json("report", epoch(4))
    assert report["messages"] == {"sent": 2556, "received": 2556, "matched": 2556,
                                  "bytes": 126528528}
    assert {rank["host"] for rank in report["per_rank"]} == {"s04r2b68"}
    sites = pick(dump(epoch(4), "--to", "0.419s"), "file line module")
    assert ("mpi_routines.F90", 32, "epoch2d") in sites


def test_epoch_replays_to_its_end():
    result = ranktrace_json("replay", epoch(4), "--network", "ideal")
    # The publisher's simulation on an ideal network.
    assert result["jobs"][0]["time_s"] == pytest.approx(6.05105908, rel=0.002)


def test_compss_has_its_tasks_and_transfers():
    path = sample("paraver/compss-cholesky/cholesky_autoparallel.prv")
    report = ranktrace_json("report", path)
    calls = {region["name"]: region["calls"] for region in report["regions"]}
    text = ranktrace("report", path).stdout
    for value, name in enumerate(["create_block", "S1", "S2", "S3", "S4"], 1):
        assert calls[name] == path.read_text().count(f":8000000:{value}\n") > 0
        assert f"\n{name} " in text[text.index("Task type"):]
    assert (report["messages"]["matched"], report["messages"]["bytes"]) == (20, 5200)


def test_order_line_endings_and_name_make_no_difference(tmp_path):
    path, text = unpacked(tmp_path)
    lines = text.splitlines()
    heading, moments = lines[:6], {}
    for line in lines[6:]:
        moments.setdefault(tuple(line.split(b":")[3:6]), []).append(line)
    order = list(moments.values())
    random.Random(1).shuffle(order)
    path.write_bytes(b"\xef\xbb\xbf" + b" \r\n\r\n".join(
        heading + [b"# a comment"] + [line for moment in order for line in moment]))
    path = path.rename(tmp_path / "run")
    assert ranktrace("dump", path).stdout == ranktrace("dump", epoch(4)).stdout


@pytest.mark.parametrize("save", [
    lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n\r\n").rstrip().encode(),
    lambda text: text.replace("  ", "\t").replace("L ", "L\t").replace("\n", " \r").encode(),
    lambda text: text.encode("utf-16")])
def test_labels_count_however_they_were_saved(save, tmp_path):
    path = write_trace(tmp_path, call(1, 60000019, 7, 0, 1000))
    path.with_suffix(".pcf").write_bytes(save("EVENT_TYPE\n0  60000019  F\nVALUES\n7  solv\xe9\n"))
    path.with_suffix(".row").write_bytes(save("LEVEL NODE SIZE 1\nn07\n"))
    report = ranktrace_json("report", path)
    assert "solv\xe9" in [region["name"] for region in report["regions"]]
    assert report["per_rank"][0]["host"] == "n07"


def test_a_tab_may_separate_the_file_and_module_of_a_line(tmp_path):
    path = write_trace(tmp_path, call(1, 50000002, 8, 0, 1000, 80000001, 3),
                       pcf="EVENT_TYPE\n0\t80000001\tL\nVALUES\n3\t71\t(a.F90,\tapp)\n")
    assert ("a.F90", 71, "app") in pick(dump(path), "file line module")


@pytest.mark.parametrize("save, words", [
    (lambda text: text.encode("utf-16"), "UTF-16"),
    (lambda text: text.encode("utf-16le"), "UTF-16"),
    (lambda text: bz2.compress(text.encode()), "bzip2; unpack it"),
    (lambda text: lzma.compress(text.encode()), "xz; unpack it"),
    (lambda text: b"#ParaverCFG\n", "a Paraver view")])
def test_a_trace_in_another_form_is_named(save, words, tmp_path):
    path = write_trace(tmp_path, [state(1, 0, 1000, 1)])
    path.write_bytes(save(path.read_text()))
    assert words in ranktrace("report", path, status=1).stderr


def test_times_are_microseconds_without_a_unit(tmp_path):
    path = tmp_path / "old.prv"
    path.write_text("#Paraver (01/01/2001 at 00:00):500:0:2:1(1:0):1(1:0)\n"
                    "1:0:1:1:1:0:500:1\n1:0:2:1:1:0:100:1\n1:0:2:1:1:100:500:3\n"
                    "3:0:1:1:1:400:400:0:2:1:1:100:500:8:0\n")
    report = ranktrace_json("report", path)
    assert (report["ranks"], report["duration_s"], report["messages"]["matched"]) == (2, 500e-6, 1)
    assert report["efficiency_whole_run"]["load_balance"] == pytest.approx(0.6)


def test_requests_go_into_their_calls_also_where_calls_touch(tmp_path):
    path = write_trace(tmp_path, [
        *call(1, POINT, IRECV, 0, 10), *call(1, POINT, ISEND, 10, 20),
        *call(1, POINT, WAITALL, 20, 500), *call(1, POINT, RECV, 500, 1000),
        *call(2, POINT, ISEND, 300, 310), *call(2, POINT, IRECV, 310, 320),
        *call(2, POINT, WAIT, 330, 340), *call(2, POINT, WAIT, 340, 350),
        *call(2, POINT, SEND, 900, 910),
        message(1, (10, 20), 2, (320, 338)), message(2, (300, 310), 1, (0, 500)),
        message(2, (900, 910), 1, (500, 1000))], threads=(1, 1))
    assert operations(path, 0) == [("MPI_Irecv", "recv_post"), ("MPI_Isend", "send"),
                                   ("MPI_Waitall", "recv"), ("MPI_Waitall", "send_done"),
                                   ("MPI_Recv", "recv")]
    assert operations(path, 1) == [("MPI_Isend", "send"), ("MPI_Irecv", "recv_post"),
                                   ("MPI_Wait", "recv"), ("MPI_Wait", "send_done"),
                                   ("MPI_Send", "send")]


def test_messages_that_cross_keep_their_partners(tmp_path):
    path = write_trace(tmp_path, [
        *call(1, POINT, SEND, 100, 110), *call(1, POINT, SEND, 600, 610),
        *call(2, POINT, RECV, 200, 700), *call(2, POINT, RECV, 800, 1000),
        message(1, (100, 110), 2, (800, 1000)), message(1, (600, 610), 2, (200, 700))],
        threads=(1, 1))
    assert ranktrace_json("report", path)["waits_s"]["late_sender"] == pytest.approx(400e-9)


def test_every_member_learns_a_collectives_root(tmp_path):
    def bcast(task, time, is_root):
        facts = (SENT, 8, RECEIVED, 0, ROOT, 1) if is_root else (SENT, 0, RECEIVED, 8)
        return call(task, COLLECTIVE, BCAST, time, time + 100, COMM, 4, *facts)

    path = write_trace(tmp_path, [
        *bcast(1, 0, False), *bcast(3, 50, True), *bcast(1, 200, True), *bcast(3, 200, False),
        *call(1, COLLECTIVE, IALLREDUCE, 400, 410, COMM, 4), *call(1, POINT, WAIT, 500, 1000),
        *call(3, COLLECTIVE, IALLREDUCE, 600, 610, COMM, 4), *call(3, POINT, WAIT, 700, 1000)],
        threads=(1, 1, 1), comms=["c:1:4:2:3:1"])
    assert pick(of_kind(dump(path), "collective"), "rank partner bytes received") == [
        (0, 2, 0, 8), (0, 0, 16, 8), (2, 2, 16, 8), (2, 0, 0, 8)]
    assert operations(path, 0)[2:] == [("MPI_Iallreduce", "collective_start"),
                                       ("MPI_Wait", "collective_done")]
    assert ranktrace_json("report", path)["waits_s"]["late_broadcast"] == pytest.approx(50e-9)


def test_a_rank_that_never_finalizes_has_its_open_call(tmp_path):
    path = write_trace(tmp_path, [*call(1, OTHER, 31, 0, 10), event(1, 500, POINT, RECV),
                                  state(1, 500, 1000, 3)])
    report = ranktrace_json("report", path)
    assert not report["complete"] and report["per_rank"][0]["open_call"] == "MPI_Recv"


HEADER = "#Paraver (25/03/2024 at 10:05):1000_ns:1(2):1:2(1:1,1:1),0\n"


@pytest.mark.parametrize("text, words", [
    (HEADER[:40], "line 1: the header is malformed"),
    (HEADER.replace("1000_ns", "9" * 30), "under 36 years"),
    (HEADER + "c:1:1:2000000000:1:2\n", "line 2: a communicator's size"),
    (HEADER + "c:1:1:2:1:1\n", "line 2: the communicator has one task twice"),
    (HEADER + "1:1:1:3:1:0:10:1\n", "line 2: the header has no thread 1.3.1"),
    (HEADER + "\n1:1:1:1:1:0:ten:1\n", "line 3: '1:1:1:1:1:0:ten:1' is malformed"),
    (HEADER + "2:1:1:1:1:5:50000001\n", "line 2: '2:1:1:1:1:5:50000001' is malformed"),
    (HEADER + "2:1:1:1:1:-5:1:1\n", "line 2: the time -5 is negative"),
    (HEADER + "2:1:1:1:1:5:1:" + "9" * 25 + "\n", "line 2:"),
    (HEADER + "7:1\n", "line 2: '7:1' is malformed"),
    (HEADER + "3:1:1:1:1:5:5:2:1", "line 2: the file ends in the middle of a record"),
], ids=lambda value: value[-12:])
def test_a_malformed_trace_is_refused_with_its_line(text, words, tmp_path):
    (tmp_path / "bad.prv").write_text(text)
    done = ranktrace("export", tmp_path / "bad.prv", "--format", "paraver", "-o",
                     tmp_path / "out.prv", status=1)
    assert "bad.prv" in done.stderr and words in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["bad.prv"]


def test_a_trace_that_is_cut_anywhere_is_refused(tmp_path):
    path, text = unpacked(tmp_path)
    boundary = text.index(b"\n", 100000) + 1
    for cut in [text[:boundary], text[:boundary - 2], text[:boundary + 9],
                epoch(4).read_bytes()[:20000]]:
        path.write_bytes(cut)
        complaint = ranktrace("report", path, status=1).stderr
        assert "run.prv: line " in complaint and "cut short" in complaint


def test_a_cut_shows_in_threads_that_never_end(tmp_path):
    """States that last the whole run stand at the top of a COMPSs trace."""
    path = tmp_path / "run.prv"
    header, *lines = sample("paraver/compss-cholesky/cholesky_autoparallel.prv").read_text(
        ).splitlines(keepends=True)
    for kept, status, is_noticed in [(lines, 0, False), (lines[:500], 1, True),
                                     (lines[:1800], 0, True),
                                     (["#20191004:CUTTER:PARAVER\n", *lines[:500]], 0, False)]:
        path.write_text(header + "".join(kept))
        assert ("cut short" in ranktrace("report", path, status=status).stderr) == is_noticed
    ranktrace("export", sample("otf2/pingpong"), "--format", "paraver", "-o", path, "--force")
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))
    assert "cut short" in ranktrace("report", path, status=1).stderr


def test_a_malformed_pcf_is_refused_with_its_line(tmp_path):
    path = write_trace(tmp_path, [state(1, 0, 1000, 1)], pcf="EVENT_TYPE\n0 seven Phase\n")
    complaint = ranktrace("report", path, status=1).stderr
    assert "made.pcf" in complaint and "line 2" in complaint


@pytest.mark.parametrize("piece, advice", [
    ("master_compss_trace.tar.gz", "compss_gentrace"), ("TRACE@n1.0001.mpit", "mpi2prv"),
    ("set-0/TRACE@n1.0001.mpit", "mpi2prv"), ("app.single.stf", "stftool"),
    ("trace/w1_compss_trace.tar.gz", "compss_gentrace"), ("run.pcf", "give the .prv")])
def test_traces_that_need_their_own_tool_say_which(piece, advice, tmp_path):
    (tmp_path / piece).parent.mkdir(exist_ok=True)
    (tmp_path / piece).write_bytes(b"\x01\x02binary")
    for path in (tmp_path, tmp_path / piece):
        assert advice in ranktrace("report", path, status=1).stderr
