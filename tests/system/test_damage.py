"""Damage to a recording costs only its block; and a trace exported as one file."""

import random
import shutil
import struct
from collections import namedtuple

import pytest
from actor import ROOM, Job
from harness import dump, ranktrace, ranktrace_json
from recording import Recording, definitions

RANKS, MESSAGES, SEAL_EVERY = 3, 1500, 100
# From docs/format.md.
HEADER = struct.Struct("<4sHHI60x")
MAGIC, EVENTS, DEFINITIONS = b"\x89RTB", 1, 2

Block = namedtuple("Block", "type offset size")


def blocks(path):
    data, offset = path.read_bytes(), 0
    while (offset := data.find(MAGIC, offset)) >= 0:
        _, _, kind, size = HEADER.unpack_from(data, offset)
        yield Block(kind, offset, HEADER.size + size)
        offset += HEADER.size + size


def flip(path, offset, bit=0):
    data = bytearray(path.read_bytes())
    data[offset] ^= 1 << bit
    path.write_bytes(data)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    job = Job(tmp_path_factory.mktemp("ring"), RANKS, f"ring:{MESSAGES}",
              env={"RANKTRACE_TEST_SEAL_EVERY": str(SEAL_EVERY)})
    job.finish()
    return Recording(job.trace)


@pytest.fixture
def data(whole, tmp_path):
    """The data file of a copy of the trace."""
    [path] = shutil.copytree(whole.trace, tmp_path / "run.rtrace").glob("*.data")
    return path


def test_check_counts_every_block_of_a_sound_trace(whole):
    found = ranktrace_json("check", whole.trace)
    assert (found["damaged"], found["gaps"]) == ([], [])
    assert found["blocks"] == sum(len(list(blocks(path))) for path in whole.trace.iterdir())


@pytest.mark.parametrize("part", ["magic", "size", "header", "payload"])
def test_a_flipped_bit_costs_only_its_block(whole, data, part):
    events = [block for block in blocks(data) if block.type == EVENTS]
    block = events[len(events) // 2]
    flip(data, block.offset + {"magic": 1, "size": 9, "header": 33, "payload": 100}[part], 3)

    found = ranktrace_json("check", data.parent, status=1)
    [damage], [gap] = found["damaged"], found["gaps"]
    assert damage["file"].endswith(data.name) and damage["offset"] == block.offset
    text = ranktrace("check", data.parent, status=1)
    assert f"rank {gap['rank']}" in text.stdout + text.stderr

    damaged = Recording(data.parent)
    assert not damaged.report["complete"]
    lost = [rank["calls"] for rank in whole.report["per_rank"]]
    lost = [calls - sum(call.count for call in damaged.calls[rank])
            for rank, calls in enumerate(lost)]
    assert 0 < lost[gap["rank"]] == sum(lost) <= 2 * SEAL_EVERY
    sends = whole.of_kind("send", rank=gap["rank"])
    assert [event["bytes"] for event in damaged.of_kind("send", rank=gap["rank"])] == [
        event["bytes"] for event in sends
        if not gap["from_s"] - 1e-8 < event["time_s"] < gap["to_s"] - 1e-8]
    assert damaged.report["messages"]["matched"] == RANKS * MESSAGES - 2 * sum(lost)
    # Pairs shifted by the gap would be received before they are sent, or wait far too long.
    assert damaged.report["clock"]["violations_before"] == 0
    assert damaged.report["waits_s"]["late_sender"] <= whole.report["waits_s"]["late_sender"]


def test_a_truncated_file_keeps_what_came_before_the_cut(data):
    events = [block for block in blocks(data) if block.type == EVENTS]
    kept = len(events) * 2 // 3
    with data.open("r+b") as file:
        file.truncate(events[kept].offset + events[kept].size // 2)
    assert ranktrace_json("check", data.parent, status=1)["damaged"]
    recording = Recording(data.parent)
    assert not recording.report["complete"]
    assert len(recording.of_kind("send")) >= (kept - RANKS) * MESSAGES * RANKS / len(events)
    for rank in range(RANKS):
        sends = recording.scenario("ring", rank)
        assert [call.events[0]["bytes"] for call in sends] == [i % ROOM for i in range(len(sends))]


def test_definitions_survive_the_loss_of_any_one_block(whole, data):
    def known(trace):
        return [item for item in dump(trace, "--definitions")
                if item["definition"] in ("comm", "site")], [
            rank["properties"] for rank in definitions(trace, "rank")]

    expected = known(whole.trace)
    for path in (data, data.with_suffix(".defs")):
        chosen = [block for block in blocks(path) if block.type == DEFINITIONS]
        assert chosen
        for block in chosen:
            flip(path, block.offset + HEADER.size)
            assert known(data.parent) == expected
            report = ranktrace_json("report", data.parent)
            assert report["messages"] == whole.report["messages"]
            ranktrace("check", data.parent, status=1)
            flip(path, block.offset + HEADER.size)


def test_any_flipped_bit_is_found_and_the_trace_still_opens(data):
    chance = random.Random(1)
    for block in chance.sample(list(blocks(data)), 30):
        place = block.offset + chance.randrange(block.size), chance.randrange(8)
        flip(data, *place)
        assert ranktrace_json("check", data.parent, status=1)["damaged"], place
        assert ranktrace_json("report", data.parent)["ranks"] == RANKS
        flip(data, *place)


def exported(whole, tmp_path, *flags):
    path = tmp_path / "one.rtrace"
    ranktrace("export", whole.trace, "--format", "rtrace", "-o", path, *flags)
    assert path.is_file()
    for command in ("status", "check"):
        ranktrace(command, path)
    ranktrace("export", path, "--format", "otf2", "-o", tmp_path / "otf2")
    return Recording(path)


def test_one_file_holds_the_whole_trace(whole, tmp_path):
    single = exported(whole, tmp_path)
    assert single.events == whole.events
    for key in ("ranks", "nodes", "complete", "regions", "messages", "per_rank"):
        assert single.report[key] == whole.report[key]


def test_one_file_can_be_cut_to_ranks_and_a_window(whole, tmp_path):
    sends = whole.of_kind("send", rank=1)
    begin, end = (round(sends[index]["time_s"] * 1e9) for index in (450, 1050))
    cut = exported(whole, tmp_path, "--ranks", "1-2", "--from", f"{begin - 1}ns", "--to",
                   f"{end - 1}ns")
    assert [event["bytes"] for event in cut.of_kind("send", rank=1)] == [
        i % ROOM for i in range(450, 1050)]
    assert not cut.of_kind("send", rank=0)
    # In a ring of three, rank 2 is at most two messages from rank 1.
    assert 600 - 4 <= cut.report["messages"]["matched"] <= 600
    assert cut.report["clock"]["violations_before"] == 0
