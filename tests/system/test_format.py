"""Reads a recording by docs/format.md alone, and compares it with `dump`."""

import ctypes
import json
import signal
import struct
from collections import defaultdict

import pytest
from actor import signal_all
from call_trees import INSTRUMENT, build, paths_in_events
from harness import mpirun, program, ranktrace, record

ZSTD = ctypes.CDLL("libzstd.so.1")
XXHASH = ctypes.CDLL("libxxhash.so.0")
XXHASH.XXH3_64bits.restype = ctypes.c_uint64
WHOLE_PROCESS = 0xffffffff
DEFINITIONS = {2: "snnnnn", 3: "nn", 4: "nsssnnnn", 6: "nnnnn"}
# Fields by their first letters; "R" is received.
EVENTS = {0: ("enter", ""), 1: ("leave", ""), 2: ("send", "cptrb"), 3: ("send_done", "r"),
          4: ("recv_post", "cptr"), 5: ("recv", "cptrb"), 6: ("probe", "cptb"),
          7: ("null_peer", "oct"), 8: ("cancelled", "ocptrb"), 9: ("released", "ocptrb"),
          10: ("collective", "ocpbR"), 11: ("collective_start", "ocprbR"),
          12: ("collective_done", "ocprbR"), 13: ("comm_new", "c"), 14: ("rma", "ocprbR"),
          15: ("io", "ocrb"), 16: ("request_done", "r"), 17: ("failed", "t"),
          18: ("overhead", ""), 26: ("counter", "tb"), 33: ("leave", ""), 35: (None, "cptr")}


def checksum(data):
    return XXHASH.XXH3_64bits(data, ctypes.c_size_t(len(data))) & 0xffffffff


def unzigzag(value):
    return value // 2 if value % 2 == 0 else -(value + 1) // 2


class Bytes:
    def __init__(self, data):
        self.data, self.at = data, 0

    def __bool__(self):
        return self.at < len(self.data)

    def take(self, size):
        self.at += size
        return self.data[self.at - size:self.at]

    def varint(self):
        [byte] = self.take(1)
        return byte if byte < 128 else byte - 128 + 128 * self.varint()

    def field(self, letter):
        if letter == "n":
            return unzigzag(self.varint())
        return self.take(self.data.index(0, self.at) - self.at + 1)[:-1].decode()

    def section(self):
        size = self.varint()
        stored = self.take(int.from_bytes(self.take(4), "little"))
        if len(stored) == size:
            return stored
        out = ctypes.create_string_buffer(size)
        assert size == ZSTD.ZSTD_decompress(out, ctypes.c_size_t(size), stored,
                                            ctypes.c_size_t(len(stored)))
        return out.raw


def unpack_intervals(payload):
    classes = payload.section()
    bits = int.from_bytes(payload.take(payload.varint()), "little")
    for kind in classes:
        width = 0 if kind < 8 else kind // 4 - 1
        yield ((kind - 4 * width) << width) + (bits & ((1 << width) - 1))
        bits >>= width


def sealed_blocks(data):
    """(process, thread, sequence), extent, clock pair, and the begin and columns."""
    at = 0
    while at < len(data):
        if data[at:at + 4] != b"\x89RTB":
            at += 8
            continue
        (_, kind, size, thread, process, sequence, extent, begin, _, ticks, wall, of_payload,
         of_header) = struct.unpack_from("<HHIIQIIQQQqII", data, at + 4)
        payload = Bytes(data[at + 72:at + 72 + size])
        assert (checksum(data[at:at + 68]), checksum(payload.data)) == (of_header, of_payload)
        at += 72 + size
        columns = [begin, payload.section()]
        if kind == 1:
            columns += [payload.section(), list(unpack_intervals(payload))]
        yield (process, thread, sequence), extent, (ticks, wall), kind != 3 and columns


def journals(data):
    [at] = struct.unpack_from("<I", data, 8)
    yield None, 0, struct.unpack_from("<Qq", data, 48), None
    while data[at:at + 4] == b"\x89RTJ":
        (size, used, thread, process, interval_room, code_room, _, _, _, sequence, begin, ticks,
         wall, fill) = struct.unpack_from("<IIIQ4IIIQQqQ", data, at + 4)
        codes = at + 1184 + 4 * interval_room
        sizes = codes + code_room
        columns = [begin, data[codes:codes + (fill & 0xfffff)],
                   data[sizes:sizes + (fill >> 20 & 0xfffff)],
                   struct.unpack_from(f"<{fill >> 40}I", data, at + 1184)]
        yield (process, thread, sequence), fill & 0xfffff, (ticks, wall), used and columns
        at += size


def read_events(time, codes, sizes, intervals):
    codes, sizes, intervals, request = Bytes(codes), Bytes(sizes), iter(intervals), 0
    while codes:
        code, timed = divmod(codes.take(1)[0], 2)
        time += next(intervals) if timed else 0
        name, fields = EVENTS.get(code, (None, ""))
        event = {letter: (sizes if letter in "bR" else codes).varint() for letter in fields}
        if event.get("r"):
            request = event["r"] = request + unzigzag(event["r"] - 1)
        more = [codes.varint() for _ in range({0: 1, 10: 1, 32: 1, 34: 2, 36: 1}.get(code, 0))]
        more += [sizes.varint() for _ in range({18: 1, 33: 2}.get(code, 0))]
        time += more[0] << 32 if code == 32 else 0
        if name:
            yield time, name, event, more


def read_trace(folder):
    """The events of each rank, and nanoseconds a tick."""
    best, pairs, streams = {}, [], defaultdict(list)
    for pattern, parse in (("*.live", journals), ("*.d*", sealed_blocks)):
        for path in folder.glob(pattern):
            for key, extent, pair, columns in parse(path.read_bytes()):
                pairs += [pair] * (pair[1] != 0)
                if columns and extent >= best.get(key, (0,))[0]:
                    best[key] = extent, columns
    for (process, thread, _), (_, columns) in sorted(best.items()):
        streams[process, thread].append(columns)
    ranks = {}
    for process in {process for process, thread in streams if thread == 0}:
        records = Bytes(b"".join(columns[1] for columns in streams[process, WHOLE_PROCESS]))
        known = defaultdict(list)
        while records:
            kind, fields = records.varint(), Bytes(records.take(records.varint()))
            known[kind].append([fields.field(letter) for letter in DEFINITIONS.get(kind, "")])
        regions = {region[0]: region[1] for region in known[4]}
        sites = {site[0]: regions[site[1]] for site in known[6]}
        ranks[known[3][-1][0]] = sites, [event for columns in streams[process, 0]
                                         for event in read_events(*columns)]
    (first, begin), (last, end) = min(pairs), max(pairs)
    return ranks, (end - begin) / (last - first)


def check_against_dump(trace):
    ranks, rate = read_trace(trace)
    dumped = [json.loads(line)
              for line in ranktrace("dump", trace, "--format", "jsonl").stdout.splitlines()]
    assert set(ranks) == {event["rank"] for event in dumped}
    for rank, (sites, events) in ranks.items():
        shown = [event for event in dumped if event["rank"] == rank]
        assert len(shown) == len(events) > 10
        for (time, name, fields, more), event in zip(events, shown):
            assert name == event["event"]
            assert (time - events[0][0]) * rate / 1e9 == pytest.approx(
                event["time_s"] - shown[0]["time_s"], rel=1e-3, abs=1e-7)
            assert fields.get("r", 0) == event.get("request", 0)
            assert fields.get("b", 0) == event.get("bytes", 0)
            if name == "enter":
                assert sites[more[0]] == event["region"]
            if name == "leave":
                assert (more or [1])[0] == event["count"]
            if name in ("send", "recv"):
                assert (fields["p"] - 3, fields["t"] - 1) == (event["peer"], event["tag"])


def test_a_finished_recording_is_as_specified(tmp_path):
    record(tmp_path / "t", *mpirun(2), program("messages"), cwd=tmp_path,
           env={"RANKTRACE_TEST_SEAL_EVERY": "50"})
    check_against_dump(tmp_path / "t")


def test_counters_are_as_specified(tmp_path):
    record(tmp_path / "t", build(tmp_path, "gcc", "annotated.c"), "counters")
    [(_, events)] = read_trace(tmp_path / "t")[0].values()
    values = [struct.pack("<Q", fields["b"]) for _, name, fields, _ in events if name == "counter"]
    assert values[:4] == [struct.pack("<q", -7), struct.pack("<q", 3), b"\xff" * 8,
                          struct.pack("<d", 0.1)]


def test_functions_keep_their_names_when_the_program_is_gone(tmp_path):
    (tmp_path / "two.c").write_text("static void inner(void) {} int main(void) { inner(); }")
    binary = build(tmp_path, "gcc", tmp_path / "two.c", INSTRUMENT, name="two")
    record(tmp_path / "t", binary)
    binary.unlink()
    assert paths_in_events(tmp_path / "t") == {"main": 1, "main/inner": 1}


def test_the_journals_of_a_killed_recording_are_as_specified(start_job):
    job = start_job(2, "steps:6000 sleep_until:0")
    job.wait_for_steps(6000)
    keepers = [int(path.read_text()) for path in job.trace.glob("*.keeper")]
    signal_all([*keepers, *(rank.pid for rank in job.progress)], signal.SIGKILL)
    job.finish(None)
    assert list(job.trace.glob("*.live"))
    check_against_dump(job.trace)
