"""Paraver, Cube and OTF2 files that claim too much are refused in little time and memory."""

import gzip
import io
import struct
import tarfile
import zlib

import _otf2 as lib
import pytest

from archives import UNDEFINED, Archive, of_kind
from harness import dump, ranktrace, ranktrace_json, refused_within_memory
from paraver import (composed, event, events_of, histogram, state, timeline, write_trace,
                     write_view)

START = "#Paraver (25/03/2024 at 10:05):1000_ns:"
HEADER = START + "1(2):1:2(1:1,1:1),0\n"


def halves(tasks):
    """Two communicators, and more intercommunicators of them than a small file may have."""
    lines = [f"{START}0:1:{2 * tasks}({','.join(['1:0'] * 2 * tasks)})"]
    lines += [f"c:1:{half + 1}:{tasks}:" + ":".join(str(half * tasks + task + 1)
                                                    for task in range(tasks)) for half in (0, 1)]
    return "\n".join(lines + ["i:1:3:1:1:2:1"] * 3000)


PRV = {
    "tasks": (START + f"0:1:{2**31}(1:0,1:0)", f"task 2 of the {2**31}"),
    "threads": (START + f"0:1:1({2**31}:0)", "claims more threads"),
    "threads in a large file": (START + f"0:1:2(4000000:0,4000000:0)\n#{' ' * 2**24}",
                                "claims more threads or nodes than the 4,194,304"),
    "threads past the memory": (START + f"0:1:1(2000000:0)\n#{' ' * 2**23}",
                                "than fit into the 512 MiB"),
    "nodes": (START + f"{2**31}(1):1:1(1:{2**31})", "claims more threads or nodes"),
    "applications": (START + f"0:{2**31}:1(1:0)", "an application must read like"),
    "members": (halves(4096), "claims more members"),
    "task of a record": (HEADER + f"2:0:1:{2**62}:1:5:1:1\n", f"has no thread 1.{2**62}.1"),
    "type": (HEADER + f"2:0:1:1:1:5:{2**64}:1\n", "line 2: '2:0:1:1:1:5:1844"),
    "time": (HEADER + f"1:0:1:1:1:0:{2**61}:1\n", "over 36 years"),
}


@pytest.mark.parametrize("name", PRV)
def test_a_prv_that_claims_too_much(name, tmp_path):
    text, words = PRV[name]
    (tmp_path / "big.prv").write_text(text)
    assert words in refused_within_memory("report", tmp_path / "big.prv")


def test_a_compressed_line_without_end(tmp_path):
    path = tmp_path / "big.prv.gz"
    path.write_bytes(gzip.compress(HEADER.encode()) + gzip.compress(b"2" * 2**20) * 1000)
    assert "line 2: the line is longer than 64" in refused_within_memory("report", path)


@pytest.mark.parametrize("ending, limit", [("pcf", "1.00 GiB"), ("row", "1.00 GiB"),
                                           ("cfg", "16.0 MiB")])
def test_labels_and_views_that_are_too_large(ending, limit, tmp_path):
    trace = write_trace(tmp_path, [state(1, 0, 1000, 1)])
    view = write_view(tmp_path / "made.cfg", timeline("Useful"))
    with open(tmp_path / f"made.{ending}", "wb") as file:
        file.truncate(2**31)
    said = refused_within_memory("table", trace, view)
    assert f"made.{ending}" in said and limit in said


def test_huge_types_values_and_counts_of_labels_cost_nothing(tmp_path):
    huge = 2**62
    trace = write_trace(tmp_path, [event(1, 0, huge, huge), state(1, 0, 1000, huge)],
                        pcf=f"STATES\n{huge} Far\nEVENT_TYPE\n0 {huge} Type\nVALUES\n{huge} V\n")
    trace.with_suffix(".row").write_text(f"LEVEL THREAD SIZE {huge}\nonly\n")
    view = write_view(tmp_path / "v.cfg", events_of(huge), histogram("Time", ComputeYScale=True))
    assert not refused_within_memory("table", trace, view, status=0)
    assert ranktrace("table", trace, view).stdout.startswith("\tV\t\nonly\t1000.00\t\n")
    assert of_kind(dump(trace), "enter")[0]["region"] == "Far"


USEFUL = timeline("Useful")
VIEWS = {
    "doubling": (USEFUL + "".join(composed("add", at, at) for at in range(1, 100)),
                 "composed of more than 256"),
    "itself": (USEFUL + composed("add", 2, 2), "two earlier timelines"),
    "timelines": (USEFUL * 1001, "at most 1000 timelines"),
    "delta": (USEFUL + histogram("Time", Maximum=1, Delta=1e-9), "at most 1,048,576 columns"),
    "columns": (USEFUL + histogram("Time", NumColumns=10**9), "give at most 1,048,576"),
    "no end": (USEFUL + histogram("Time", Maximum="inf"), "at most 1,048,576 columns"),
    "operands": (USEFUL + f"window_filter_module evt_type {10**9} 7\n", "is malformed"),
    "cpus": (timeline("Useful", level="system"), "claims over 65,536 CPUs more than threads"),
}


@pytest.mark.parametrize("name", VIEWS)
def test_a_view_that_asks_too_much(name, tmp_path):
    blocks, words = VIEWS[name]
    trace = tmp_path / "made.prv"
    trace.write_text(f"{START}1({2**31}):1:1(1:1)\n{state(1, 0, 1000, 1)}\n")
    assert words in refused_within_memory("table", trace, write_view(tmp_path / "v.cfg", blocks))


def anchor(paths=1, locations=1, start="", topologies=""):
    threads = "".join(f"<location Id='{at}'/>" for at in range(locations))
    calls = "<cnode calleeId='0'/>" * paths
    return (f"<cube>{start}<metric id='0' type='EXCLUSIVE'><dtype>DOUBLE</dtype></metric>"
            f"<region id='0'/>{calls}<system><locationgroup><rank>0</rank>{threads}"
            f"</locationgroup>{topologies}</system></cube>").encode()


def tar(**members):
    with tarfile.open(mode="w", fileobj=io.BytesIO(), format=tarfile.GNU_FORMAT) as archive:
        for name, data in members.items():
            header = tarfile.TarInfo(name.replace("_", "0.").replace("anchor", "anchor.xml"))
            header.size = len(data)
            archive.addfile(header, io.BytesIO(data))
        return archive.fileobj.getvalue()


def huge_member():
    header = tarfile.TarInfo("anchor.xml")
    header.size = 2**60
    return header.tobuf(tarfile.GNU_FORMAT) + anchor()


INDEX = b"CUBEX.INDEX" + struct.pack("<IH", 1, 0)


def compressed_ones(count):
    row = zlib.compress(struct.pack("<d", 1) * count)
    table = b"".join(struct.pack("<3Q", 0, at * len(row), len(row)) for at in range(count))
    return tar(anchor=anchor(count, count), _index=INDEX + b"\3",
               _data=b"ZCUBEX.DATA" + struct.pack("<Q", count) + table + row * count)


CUBES = {
    "member": (huge_member, "runs past its end"),
    "rows of an index": (lambda: tar(anchor=anchor(), _index=INDEX + b"\1" + b"\xff" * 4),
                         "lists 4294967295 rows"),
    "compressed rows": (lambda: tar(anchor=anchor(), _data=b"ZCUBEX.DATA" + b"\x7f" * 8),
                        "runs past its end"),
    "values": (lambda: compressed_ones(10000), "its values would take 763 MiB"),
    "inflation": (lambda: tar(anchor=gzip.compress(b"<cube>" + b" " * 24 * 2**20)),
                  "inflates more than 200-fold"),
    "tag": (lambda: tar(anchor=b"<cube a='" + b"x" * 2**22), "a tag is longer than 2 MiB"),
    "depth": (lambda: tar(anchor=b"<cube>" + b"<cnode>" * 100001), "nested more than 100,000"),
    "entities": (lambda: tar(anchor=b"<!DOCTYPE cube [<!ENTITY a 'b'>]>" + anchor()),
                 "declares a document type"),
    "topologies": (lambda: tar(anchor=anchor(
        start=f"<attr key='ranktrace:ranks' value='{2**20}'/>",
        topologies="<cart><dim size='1'/></cart>" * 1000)), "claims more members"),
}


@pytest.mark.parametrize("name", CUBES)
def test_a_cubex_that_claims_too_much(name, tmp_path):
    make, words = CUBES[name]
    (tmp_path / "big.cubex").write_bytes(make())
    assert words in refused_within_memory("report", tmp_path / "big.cubex")


def many_processes(archive):
    archive.define("Group", 9, "", lib.GROUP_TYPE_COMM_LOCATIONS, lib.PARADIGM_MPI,
                   lib.GROUP_FLAG_NONE, [0] * 100000)
    archive.define("Comm", 9, "", 9, UNDEFINED, lib.COMM_FLAG_NONE)


def many_intercommunicators(archive):
    group = archive.group([0] * 20000)
    for comm in range(1, 1000):
        archive.define("InterComm", comm, "", group, group, 0, lib.COMM_FLAG_NONE)


@pytest.mark.parametrize("define, words", [(many_processes, "claims more threads"),
                                           (many_intercommunicators, "claims more members")])
def test_an_archive_that_claims_too_much(define, words, tmp_path):
    archive = Archive(tmp_path / "a", 1, chunk=2**20)
    define(archive)
    assert words in refused_within_memory("report", archive.close())


def test_a_group_that_claims_more_members_than_it_lists(tmp_path):
    archive = Archive(tmp_path / "a", 1)
    archive.group([0x0a0b0c0d] * 3)
    definitions = archive.close().with_suffix(".def")
    listed = b"\1\3" + b"\4\x0d\x0c\x0b\x0a" * 3
    assert listed in definitions.read_bytes()
    definitions.write_bytes(definitions.read_bytes().replace(
        listed, b"\4\0\0\0\x7f".ljust(len(listed), b"\0")))
    assert "traces.def, are damaged" in refused_within_memory("report", archive.anchor)


def test_huge_ids_and_dimensions_in_an_archive_cost_nothing(tmp_path):
    huge = 2**32 - 2
    archive = Archive(tmp_path / "a", 1)
    archive.define("Region", huge, "far", "far", "", lib.REGION_ROLE_FUNCTION, lib.PARADIGM_USER,
                   lib.REGION_FLAG_NONE, "", 0, 0)
    archive.define("Comm", huge, "far", 1, UNDEFINED, lib.COMM_FLAG_NONE)
    archive.define("Location", 2**63, "lost", lib.LOCATION_TYPE_CPU_THREAD, 2**63, huge)
    archive.define("CartDimension", huge, "x", 2**31 - 1, lib.CART_PERIODIC_FALSE)
    archive.define("CartTopology", huge, "deep", 0, [huge] * 200)
    archive.call(0, 0, huge, ("MpiSend", 2**31 - 1, huge, 2**31 - 1, 2**62))
    warnings = refused_within_memory("report", archive.close(), status=0)
    assert f"{2**63}.evt is missing" in warnings and "more than 64 dimensions" in warnings
    assert ranktrace_json("report", archive.anchor)["messages"]["sent"] == 1


def test_regions_that_all_cross_give_few_events(tmp_path):
    archive, count = Archive(tmp_path / "a", 1), 300
    for time in range(2 * count):
        archive.put(0, time, "Enter" if time < count else "Leave", f"r{time % count}")
    assert [row["count"] for row in of_kind(dump(archive.close()), "leave")] == [1] * count
