"""`dump`, and what every command says about a path that it cannot read."""

import csv
import io
import os
import subprocess

import pytest

from archives import Archive, of_kind, pick
from harness import RANKTRACE, dump, ranktrace, sample

NAMES = ['say "hi", all', "two\nlines", "=1+1", "-2", " @x", "tab\there\\", "\x1b[31m", "größe",
         "bad~~~bytes"]
MENDED = [*NAMES[:-1], "bad\ufffd\ufffd\ufffdbytes"]


@pytest.fixture
def odd_names(tmp_path):
    archive = Archive(tmp_path / "a", 1)
    for place, name in enumerate(NAMES):
        archive.call(0, 20 * place, name)
    archive.close()
    definitions = tmp_path / "a/traces.def"
    definitions.write_bytes(definitions.read_bytes().replace(b"~~~", b"\xed\xa0\x80"))
    return archive.anchor


@pytest.fixture
def ring(tmp_path):
    ranktrace("synth", "ring", "--ranks", 4, "--steps", 20, "-o", tmp_path / "ring")
    return tmp_path / "ring"


def strict_output(*arguments):
    return subprocess.run([RANKTRACE, "dump", *arguments], check=True,
                          capture_output=True).stdout.decode()


def test_any_name_is_valid_json(odd_names):
    strict_output(odd_names, "--format", "jsonl")
    assert [event["region"] for event in of_kind(dump(odd_names), "enter")] == MENDED


def test_any_name_is_one_csv_cell_and_no_formula(odd_names):
    rows = list(csv.DictReader(io.StringIO(strict_output(odd_names, "--format", "csv"))))
    assert [row["region"] for row in rows[::2]] == [
        "'" + name if name.lstrip()[0] in "=-@" else name for name in MENDED]


def test_text_has_one_line_an_event_and_no_control_codes(odd_names):
    lines = strict_output(odd_names).split("\n")[:-1]
    assert len(lines) == 1 + 2 * len(NAMES)
    assert all(line.isprintable() for line in lines)


@pytest.mark.parametrize("flags", [[], ["--definitions"]])
def test_csv_has_the_values_of_json(flags):
    trace = sample("otf2/generated-allwaits")
    rows = list(csv.DictReader(io.StringIO(strict_output(trace, "--format", "csv", *flags))))
    objects = dump(trace, *flags)
    assert len(rows) == len(objects)
    for row, values in zip(rows, objects):
        assert None not in row and None not in row.values()
        assert {key for key in row if row[key]} <= values.keys()
        for key, value in values.items():
            if type(value) in (int, float, str):
                assert type(value)(row[key]) == value


def test_a_message_has_its_documented_keys(tmp_path):
    archive = Archive(tmp_path / "a", 2)
    archive.call(1, 1500, "MPI_Irecv", ("MpiIrecvRequest", 3))
    archive.call(1, 2000, "MPI_Wait", ("MpiIrecv", 0, 0, 7, 2**40, 3))
    events = dump(archive.close())
    assert pick(of_kind(events, "recv_post"), "comm peer partner tag") == [
        (None, "any", None, "any")]
    assert of_kind(events, "recv") == [{
        "rank": 1, "thread": 0, "time_s": 2e-6, "event": "recv", "comm": 0,
        "comm_name": "MPI_COMM_WORLD", "comm_size": 2, "peer": 0, "partner": 0, "tag": 7,
        "bytes": 2**40, "request": 3}]


def test_ranks_select_whole_ranks(ring):
    assert dump(ring, "--ranks", "1,3") == [e for e in dump(ring) if e["rank"] in (1, 3)]
    assert [item["rank"] for item in dump(ring, "--definitions", "--ranks", "2-3")
            if item["definition"] == "rank"] == [2, 3]


@pytest.mark.parametrize("flags, words", [
    (["--ranks", "4"], "there is no rank 4"),
    (["--ranks", "3-1"], "not a list of ranks"),
    (["--from", "2ms", "--to", "1ms"], "must be later"),
    (["--from", "1h"], "past the end"),
    (["--format", "xml"], "text|csv|jsonl"),
])
def test_a_part_that_does_not_exist_is_wrong_usage(ring, flags, words):
    assert words in ranktrace("dump", ring, *flags, status=2).stderr


def test_a_full_disk_is_a_failure(ring):
    with open("/dev/full", "w") as full:
        assert "standard output" in ranktrace("dump", ring, stdout=full, status=1).stderr


@pytest.mark.parametrize("make, words", [
    (lambda path: None, "No such file"),
    (lambda path: path.touch(), "is empty"),
    (lambda path: path.write_text("hello\n" * 200), "not a trace or a profile"),
    (os.mkdir, "not a trace or a profile"),
    (os.mkfifo, "pipe"),
    (lambda path: path.symlink_to(sample("cubex/call-tree.cubex")), "holds only sums"),
])
def test_a_path_without_events_gets_a_clear_error(tmp_path, make, words):
    path = tmp_path / "run.rtrace"
    make(path)
    [line] = ranktrace("dump", path, status=1).stderr.splitlines()
    assert str(path) in line and words in line
