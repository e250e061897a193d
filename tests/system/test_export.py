"""`export`: round trips, cuts, and the care that it takes of what is already there."""

import os
import resource
import signal
import time

import _otf2 as lib
import pytest

from archives import Archive, library_counts, of_kind, pick
from harness import RANKTRACE, dump, finish, ranktrace, ranktrace_json, sample, start

FORMATS = ["otf2", "rtrace"]
FACTS = ("rank thread time_s event region site function operation count duration_s bytes received "
         "comm_size")


def export(trace, form, out, *flags, **options):
    return ranktrace("export", trace, "--format", form, "-o", out, *flags, **options)


def facts(trace, *flags):
    """What a round trip keeps. OTF2 does not say what a receive was posted for."""
    events = [event for event in dump(trace, *flags) if event["event"] != "recv_post"]
    return pick(events, FACTS + " partner tag request")


@pytest.fixture(scope="module")
def halo(tmp_path_factory):
    """Its ranks have several blocks each."""
    path = tmp_path_factory.mktemp("halo") / "halo.rtrace"
    ranktrace("synth", "halo3d", "--ranks", 3, "--steps", 800, "-o", path)
    return path


@pytest.fixture
def ring(tmp_path):
    ranktrace("synth", "ring", "--ranks", 4, "--steps", 5, "-o", tmp_path / "ring")
    return tmp_path / "ring"


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("name, messages, size", [
    ("otf2/generated-allwaits", 173, 116048),
    ("otf2/mi300-gpu-metrics", 0, 0),
    ("tracer/stencil4d-otf/traces-32", 512, 67108864),
])
def test_a_sample_reads_back_equal(tmp_path, form, name, messages, size):
    export(sample(name), form, tmp_path / "out", "--raw-clocks")
    assert facts(tmp_path / "out") == facts(sample(name))
    if form == "otf2":
        counts = library_counts(tmp_path / "out")
        assert (counts["sent"], counts["received"], counts["bytes"]) == (messages, messages, size)
    else:
        assert (tmp_path / "out").is_file()


@pytest.mark.parametrize("form", FORMATS)
def test_a_cut_reads_back_equal_and_is_no_damage(halo, tmp_path, form):
    part = ["--from", "70.0115ms", "--to", "72ms", "--ranks", "0,2"]
    assert not export(halo, form, tmp_path / "out", *part).stderr
    assert facts(tmp_path / "out") == facts(halo, *part)
    assert not ranktrace("dump", tmp_path / "out").stderr
    if form == "otf2":
        assert library_counts(tmp_path / "out")["sent"] == len(of_kind(dump(halo, *part), "send"))


def test_adjacent_cuts_hold_each_message_and_visit_once(halo):
    edges = ["0", "10.0003ms", "33.3333ms", "70.0115ms", "1h"]
    whole = dump(halo, "--ranks", "1")
    parts = [event for first, last in zip(edges, edges[1:])
             for event in dump(halo, "--ranks", "1", "--from", first, "--to", last)]
    assert of_kind(parts, "send", "recv") == of_kind(whole, "send", "recv")
    visits = [event for event in of_kind(parts, "leave") if event["count"]]
    assert visits == of_kind(whole, "leave")


def test_a_cut_knows_the_totals_and_pending_receives_before_it(halo):
    whole = dump(halo, "--ranks", "0")
    wait = [event for event in of_kind(whole, "enter") if event["region"] == "MPI_Waitall"][700]
    edge = wait["time_s"] + 1e-9
    before = [event for event in whole if event["time_s"] < edge]
    cut = dump(halo, "--ranks", "0", "--from", f"{round(edge * 1e9)}ns")
    assert [event["event"] for event in cut[:8]] == ["gap", *["pending"] * 6, "enter"]
    assert pick(cut[1:7], "peer tag request") == pick(of_kind(before, "recv_post")[-6:],
                                                      "peer tag request")
    totals = [(event, cut[at + 1]) for at, event in enumerate(cut) if event["event"] == "total"]
    assert len(totals) == 13
    for total, first in totals:
        assert total["count"] == pick(before, "event peer tag").count(
            *pick([first], "event peer tag"))


@pytest.mark.parametrize("form", FORMATS)
def test_messages_in_a_cut_meet_their_true_partners(tmp_path, form):
    """The first message is sent before the cut. The second arrives 3 us late."""
    archive = Archive(tmp_path / "a", 2)
    archive.call(0, 0, "MPI_Send", ("MpiSend", 1, 0, 0, 8))
    archive.call(0, 9000, "MPI_Send", ("MpiSend", 1, 0, 0, 8))
    for enter, leave in (2000, 2100), (6000, 9100):
        archive.put(1, enter, "Enter", "MPI_Recv")
        archive.put(1, leave, "MpiRecv", 0, 0, 0, 8)
        archive.put(1, leave, "Leave", "MPI_Recv")
    export(archive.close(), form, tmp_path / "out", "--from", "1us", "--raw-clocks")
    report = ranktrace_json("report", tmp_path / "out", "--raw-clocks")
    assert report["messages"]["matched"] == 1
    assert report["waits_s"]["late_sender"] == pytest.approx(3e-6)


def test_clocks_are_corrected_unless_raw(tmp_path):
    def flight(*flags):
        export(sample("otf2/generated-skewed-clock"), "otf2", tmp_path / "out", "--force", *flags)
        events = dump(tmp_path / "out")
        return of_kind(events, "recv")[0]["time_s"] - of_kind(events, "send")[0]["time_s"]

    assert flight("--raw-clocks") == pytest.approx(-9e-6)
    assert flight() >= 0


def test_a_missing_rank_and_an_open_call_give_a_valid_archive(tmp_path):
    archive = Archive(tmp_path / "a", 3)
    for rank in range(3):
        archive.call(rank, 0, "MPI_Init")
    archive.put(0, 50, "Enter", "MPI_Recv")
    archive.close()
    os.remove(tmp_path / "a/traces/1.evt")
    export(archive.anchor, "otf2", tmp_path / "out")
    assert library_counts(tmp_path / "out")["calls"] == 2
    report = ranktrace_json("report", tmp_path / "out")
    assert pick(report["per_rank"], "calls finalized open_call") == [
        (1, False, "MPI_Recv"), (0, False, None), (1, False, None)]


def test_only_the_cancelled_use_of_a_request_is_left_out(tmp_path):
    archive = Archive(tmp_path / "a", 2, threads=2)
    for at, end in [(0, "MpiIsendComplete"), (100, "MpiRequestCancelled"),
                    (200, "MpiIsendComplete")]:
        archive.call(0, at, "MPI_Start", ("MpiIsend", 1, 0, 0, at + 1, 2**40 + 5))
        archive.call(0, at + 50, "MPI_Wait", (end, 2**40 + 5))
    archive.call((1, 0), 0, "MPI_Isend", ("MpiIsend", 0, 0, 0, 1000, 6))
    archive.call((1, 1), 50, "MPI_Wait", ("MpiRequestCancelled", 6))
    export(archive.close(), "otf2", tmp_path / "out")
    counts = library_counts(tmp_path / "out")
    assert (counts["sent"], counts["bytes"], counts["MpiRequestCancelled"]) == (2, 202, 0)


def test_an_intercommunicator_keeps_its_partners(tmp_path):
    archive = Archive(tmp_path / "a", 3)
    archive.define("InterComm", 1, "inter", archive.group([2]), archive.group([1, 0]), 0,
                   lib.COMM_FLAG_NONE)
    archive.call(2, 0, "MPI_Send", ("MpiSend", 1, 1, 7, 8))
    archive.call(0, 20, "MPI_Recv", ("MpiRecv", 0, 1, 7, 8))
    for rank, root in (1, 2**32 - 2), (0, 2**32 - 3), (2, 0):
        archive.call(rank, 50, "MPI_Bcast", ("MpiCollectiveBegin",),
                     ("MpiCollectiveEnd", lib.COLLECTIVE_OP_BCAST, 1, root, 4, 4))
    export(archive.close(), "otf2", tmp_path / "out")
    assert library_counts(tmp_path / "out")["sent"] == 1
    events = of_kind(dump(tmp_path / "out"), "send", "recv", "collective")
    assert pick(events, "rank event peer partner comm_size") == [
        (0, "recv", 0, 2, 2), (0, "collective", None, None, 2), (1, "collective", "root", 1, 2),
        (2, "send", 1, 0, 1), (2, "collective", 0, 1, 1)]


def listing(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("form", FORMATS)
def test_only_force_replaces_an_earlier_export(ring, tmp_path, form):
    export(ring, form, tmp_path / "out", "--ranks", "0")
    before = listing(tmp_path)
    assert "--force" in export(ring, form, tmp_path / "out", status=1).stderr
    assert listing(tmp_path) == before
    export(ring, form, f"{tmp_path}/out", "--force")
    assert facts(tmp_path / "out") == facts(ring)
    assert sorted(os.listdir(tmp_path)) == ["out", "ring"]


def test_force_never_destroys_the_input_or_a_strange_folder(ring, tmp_path):
    export(ring, "otf2", tmp_path / "archive")
    export(ring, "rtrace", tmp_path / "file")
    export(ring, "otf2", tmp_path / "annotated")
    (tmp_path / "annotated/traces/notes.txt").write_text("mine")
    (tmp_path / "link").symlink_to("file")
    os.mkfifo(tmp_path / "pipe")
    before = listing(tmp_path)
    for source, form, out in [
            ("ring", "otf2", "annotated"), ("ring", "otf2", "."), ("ring", "otf2", "ring"),
            ("ring", "rtrace", "ring"), ("ring", "rtrace", f"ring/{os.listdir(ring)[0]}"),
            ("ring", "rtrace", "pipe"), ("ring", "rtrace", "absent/out"),
            ("file", "rtrace", "file"), ("file", "rtrace", "link"), ("link", "otf2", "file"),
            ("archive", "otf2", "archive/"), ("archive/traces.otf2", "otf2", "archive"),
            ("archive/traces.otf2", "rtrace", "archive/traces.def"),
            ("archive/traces.otf2", "rtrace", "archive/traces/0.evt")]:
        done = export(source, form, out, "--force", cwd=tmp_path, status=1)
        assert done.stderr.startswith(f"ranktrace: cannot write {out}: ")
        assert listing(tmp_path) == before


@pytest.mark.parametrize("form", FORMATS)
def test_a_failed_write_leaves_the_old_output(halo, ring, tmp_path, form):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    export(ring, form, tmp_path / "out")
    before = listing(tmp_path)
    done = export(halo, form, tmp_path / "out", "--force", preexec_fn=small_files, status=1)
    assert done.stderr.startswith(f"ranktrace: cannot write {tmp_path}/out: File")
    assert listing(tmp_path) == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_export_leaves_nothing(tmp_path, number):
    ranktrace("synth", "halo3d", "--ranks", 500, "--steps", 50, "-o", tmp_path / "run")
    process = start(RANKTRACE, "export", tmp_path / "run", "--format", "otf2", "--raw-clocks",
                    "-o", tmp_path / "out",
                    preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
    while process.poll() is None and not any(tmp_path.glob(".*/out/traces/1.evt")):
        time.sleep(0.001)
    process.send_signal(number)
    finish(process, status=-number)
    assert os.listdir(tmp_path) == ["run"]


def test_temporary_data_goes_where_it_is_told(tmp_path):
    """An anchor under another name is opened through links in the temporary folder."""
    archive = Archive(tmp_path / "in", 1)
    archive.call(0, 0, "work")
    anchor = archive.close().rename(tmp_path / "in" / "traces.anchor")
    command = ["export", anchor, "--format", "rtrace", "-o", tmp_path / "out"]
    nowhere = {"TMPDIR": str(tmp_path / "absent")}
    assert "temporary" in ranktrace(*command, env=nowhere, status=1).stderr
    ranktrace(*command, "--tmp", tmp_path, env=nowhere)
    for reader in ("dump", "check", "status"):
        ranktrace(reader, anchor, "--tmp", tmp_path, env=nowhere)
    assert sorted(os.listdir(tmp_path)) == ["in", "out"]
