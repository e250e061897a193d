"""Small traces, written by docs/format.md, whose checksums hold and whose claims do not."""

import ctypes
import shutil
import struct
import tarfile
import xml.etree.ElementTree as xml

import pytest
from harness import ROOT, dump, ranktrace, ranktrace_json, refused_within_memory
from recording import definitions
from test_format import WHOLE_PROCESS, ZSTD, checksum

EVENTS, DEFINITIONS, STATE = 1, 2, 3
(PROCESS, RANK, REGION, MODULE, SITE, _, COMM, TOPOLOGY, DIMENSION, PROPERTY,
 PROPERTY_SET) = range(2, 13)
THREAD, PLACE = 14, 15
MIB = 1 << 20


def varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def define(kind, *fields):
    body = b"".join(field.encode() + b"\0" if isinstance(field, str)
                    else varint(2 * field if field >= 0 else -2 * field - 1) for field in fields)
    return varint(kind) + varint(len(body)) + body


def section(content):
    out = ctypes.create_string_buffer(len(content) + 1024)
    size = ZSTD.ZSTD_compress(out, ctypes.c_size_t(len(out)), content,
                              ctypes.c_size_t(len(content)), 1)
    stored = out[:size] if size < len(content) else content
    return varint(len(content)) + struct.pack("<I", len(stored)) + stored


def block(kind, payload, thread=WHOLE_PROCESS, sequence=0, end=0, size=None, owner=1):
    payload += bytes(-len(payload) % 8)
    header = struct.pack("<4sHHIIQIIQQQqI", b"\x89RTB", 1, kind, size or len(payload), thread,
                         owner, sequence, 1, 0, end, 0, 0, checksum(payload))
    return header + struct.pack("<I", checksum(header)) + payload


def process(*records, rank=0, size=1):
    """A rank whose site 0 enters `work`."""
    return block(DEFINITIONS, section(b"".join([
        define(PROCESS, "n1", 1, 0, 0, 1, 0), define(RANK, rank, size),
        define(REGION, 0, "work", "", "", 0, 0, 0, 0), define(SITE, 0, 0, -1, 0, -1), *records])),
        owner=rank + 1)


def events(codes, **header):
    return block(EVENTS, section(codes) + section(b"") + section(b"") + varint(0),
                 **{"thread": 0, **header})


def comm(number, size):
    return define(COMM, number, 5, 0, -1, number, 0, 0, 0, size, 0, "")


def bombs(kind):
    payload = section(bytes(16 * MIB))
    return b"".join(block(kind, payload, sequence=number) if kind == DEFINITIONS
                    else block(kind, payload, thread=number) for number in range(1, 100))


ENTER, LEAVE = b"\0\0", b"\2"
AXES = define(DIMENSION, 2, 0, 0, "") * 64
CLAIMS = {
    "ranks": (lambda: process(size=2**31), "limit of 16,777,216 ranks"),
    "missing ranks": (lambda: process(size=2**24), "more missing ranks"),
    "members": (lambda: process(comm(0, 2**31)), "more members of communicators"),
    "communicators": (lambda: process(*(comm(n, 2**22) for n in range(99))), "more members"),
    "communicator's id": (lambda: process(comm(2**31, 1)), "more ids"),
    "sites' ids": (lambda: process(*(define(SITE, n << 15, 0, -1, 0, -1) for n in range(9999))),
                   "more ids"),
    "long names": (lambda: process(define(MODULE, 0, "x" * MIB, ""),
                                   *(define(SITE, n, 0, 0, n, -1) for n in range(999))),
                   "more call sites"),
    "topology": (lambda: process(comm(0, 2**23), define(TOPOLOGY, 0, ""), AXES), "more points"),
    "own topologies": (lambda: process(*(define(PLACE, 0, str(n)) + AXES for n in range(99)),
                                       size=50_000), "more points"),
    "properties": (lambda: process(*(define(PROPERTY, 7, str(n), "") for n in range(9999)),
                                   define(PROPERTY_SET, 7) * 99_999), "more properties"),
    "packed definitions": (lambda: process() + bombs(DEFINITIONS), "claim to unpack to 1.55 GiB"),
    "packed states": (lambda: process() + bombs(STATE), "claim to unpack to 1.55 GiB"),
    "depth": (lambda: process() + b"".join(events(ENTER * 20_000, sequence=n) for n in range(999)),
              "deeper than the limit of 1024"),
    "time": (lambda: process() + events(ENTER, end=2**62), "limit of 73 years"),
    "overlaps": (lambda: block(EVENTS, b"", size=MIB) * 30_000, "over one another"),
}


@pytest.mark.parametrize("claim", CLAIMS)
def test_a_claim_past_a_limit_is_refused_at_once(tmp_path, claim):
    write, complaint = CLAIMS[claim]
    (tmp_path / "t").write_bytes(write())
    message = refused_within_memory("report", tmp_path / "t")
    assert complaint in message and str(tmp_path / "t") in message


@pytest.mark.parametrize("blocks", [
    lambda: block(EVENTS, b"", size=2**31),
    lambda: events(bytes(16 * MIB)),
    lambda: block(DEFINITIONS, varint(2**40) + bytes(4), sequence=1),
    lambda: block(STATE, section(bytes(19) + varint(4 * MIB) + bytes(4 * MIB)), thread=0),
], ids=["block", "events", "section", "tallies"])
def test_a_part_that_is_too_large_is_damage(tmp_path, blocks):
    (tmp_path / "t").write_bytes(process() + blocks())
    refused_within_memory("check", tmp_path / "t")
    assert not ranktrace_json("check", tmp_path / "t", status=1)["ok"]


def test_blocks_that_run_past_the_end_are_not_read(tmp_path):
    (tmp_path / "t").write_bytes(process() + block(EVENTS, b"", size=16 * MIB) * 9999)
    refused_within_memory("check", tmp_path / "t", status=0)
    assert ranktrace_json("check", tmp_path / "t")["unfinished_writes"] == 9999


def test_thousands_of_ranks_may_lack_the_other_side_of_an_intercommunicator(tmp_path):
    ranks = 4000
    (tmp_path / "t").write_bytes(b"".join(
        process(define(COMM, 0, 4, 0, -1, rank, rank, -1, 0, 1, 2, ""), rank=rank, size=ranks)
        for rank in range(ranks)))
    refused_within_memory("check", tmp_path / "t", status=0)
    assert [comm["members"][0] for comm in definitions(tmp_path / "t", "comm")] == [*range(ranks)]


def test_one_rank_may_be_all_that_is_left_of_a_large_job(tmp_path):
    ranks = 300_000
    comms = [comm(number, ranks) for number in range(20)]
    (tmp_path / "t").write_bytes(process(*comms, size=ranks) + events(ENTER + LEAVE))
    assert [event["region"] for event in dump(tmp_path / "t", "--ranks", 0)] == ["work", "work"]


def test_regions_may_nest_as_deep_as_the_limit(tmp_path):
    (tmp_path / "t").write_bytes(process() + events(ENTER * 1024 + LEAVE * 1024))
    assert len(dump(tmp_path / "t")) == 2048


def test_overwritten_blocks_are_no_damage_after_one_thread_fell_back_to_counts(tmp_path):
    def state(limit, time, thread):
        return block(STATE, section(bytes([0, 1, 0, 1, limit, time]) + bytes(14)), thread=thread)

    counts, kept_last = 2, 3
    (tmp_path / "t").write_bytes(
        process() + events(ENTER + LEAVE, sequence=5, end=100) + state(counts, 10, thread=1)
        + state(kept_last, 50, thread=WHOLE_PROCESS))
    assert ranktrace_json("check", tmp_path / "t")["gaps"] == []
    assert dump(tmp_path / "t")[0]["operation"] == "overwritten"


def test_threads_keep_their_names_whatever_their_numbers(tmp_path):
    numbers = [0, 2, 2**31]
    (tmp_path / "t").write_bytes(
        process(*(define(THREAD, number, 0, f"t{number}") for number in numbers))
        + b"".join(events(ENTER + LEAVE, thread=number) for number in reversed(numbers)))
    ranktrace("export", tmp_path / "t", "--format", "cubex", "-o", tmp_path / "t.cubex")
    with tarfile.open(tmp_path / "t.cubex") as archive:
        anchor = xml.parse(archive.extractfile("anchor.xml"))
    assert [location.findtext("name") for location in anchor.iter("location")] == [
        f"t{number}" for number in numbers]


@pytest.mark.parametrize("name", ["node1.live", "settings"])
def test_an_endless_file_of_a_trace_is_not_read_to_its_end(tmp_path, name):
    trace = shutil.copytree(ROOT / "tests/fixtures/format-1/node-lost.rtrace", tmp_path / "t")
    with (trace / name).open("r+b") as file:
        file.truncate(2**40)
    refused_within_memory("report", trace, status=0)


def test_synth_refuses_more_ranks_than_its_memory_holds(tmp_path):
    assert "need about" in refused_within_memory(
        "synth", "ring", "--ranks", 2**24, "--steps", 1, "-o", tmp_path / "t", status=2)
    assert "at most 16,777,216" in ranktrace(
        "synth", "ring", "--ranks", 2**24 + 1, "--steps", 1, "-o", tmp_path / "t", status=2).stderr
