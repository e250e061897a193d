"""What all commands do alike: help, wrong usage, absurd values, and unwritable output."""

import os
import re
import signal

import pytest
from harness import RANKTRACE, ROOT, ranktrace, refused_within_memory, run, synth

COMMANDS = sorted({path.stem for path in (ROOT / "src/cli/commands").glob("*.c")}
                  - {"keeper", "rank"})
# What must be there before some values are looked at.
NEEDED = {"synth": "ring --ranks 2 --steps 1 -o t", "view": "t"}


@pytest.fixture(scope="module")
def ring(tmp_path_factory):
    return synth(tmp_path_factory.mktemp("usage") / "ring", "ring", 4, 20)


def test_the_overview_lists_every_command():
    """Completion, the reference and the man pages find the commands by this pattern."""
    assert sorted(re.findall(r"(?m)^  ([a-z]+)  ", ranktrace("--help").stdout)) == COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_shows_an_example_and_refuses_absurd_amounts(tmp_path, command):
    text = ranktrace(command, "--help").stdout
    assert re.search(rf"\nExample:\n  ranktrace {command} ", text)
    amounts = re.findall(r"(?m)^  (?:-\w, )?(--\S+) (?:N|SIZE|TIME)\s", text)
    for option in set(amounts) - {"--end"}:  # that one takes TraceR's numbers
        for value in ("-1", "1e99", str(2**64)):
            said = ranktrace(command, *NEEDED.get(command, "").split(), option, value,
                             cwd=tmp_path, status=2).stderr
            assert said.startswith(f"ranktrace: {option}: '{value}' ")


@pytest.mark.parametrize("words, complaint", [
    ("reprot x", "no command 'reprot', but there is 'report'"),
    ("keepr x", "no command 'keepr'; see"),
    ("report x --rank=3", "no option --rank, but it has --ranks"),
    ("report x --verbose", "no option --verbose; see"),
    ("report x -json", "no option -json, but it has --json"),
    ("record -output x -- true", "no option -output, but it has --output"),
    ("record -o --force -- true", "-o needs a value"),
    ("report x --json=yes", "takes no value"),
    ("check x y", "'y' is one argument too many"),
    ("check", "an argument is missing"),
])
def test_a_slip_is_named_and_nothing_is_done(tmp_path, words, complaint):
    assert complaint in ranktrace(*words.split(), cwd=tmp_path, status=2).stderr
    assert not os.listdir(tmp_path)


def test_too_many_ranks_are_refused_before_memory_is_taken(tmp_path):
    assert "at most" in refused_within_memory(
        "synth", "ring", "--ranks", 2**31 - 1, "--steps", 1, "--slow-ranks", 0,
        "-o", tmp_path / "t", status=2)


@pytest.mark.parametrize("words", ["report", "replay --network torus"])
def test_no_more_threads_start_than_there_are_ranks(ring, words):
    """The stacks of 256 would not fit."""
    run("sh", "-c", 'ulimit -v 1000000 && exec "$@"', "sh", RANKTRACE, *words.split(), ring,
        "--jobs", 256)


def test_running_out_of_memory_names_the_limit(tmp_path):
    trace = synth(tmp_path / "t", "halo3d", 1024, 2)
    done = run("sh", "-c", 'ulimit -d 4096 && exec "$@"', "sh", RANKTRACE, "export", trace,
               "-o", tmp_path / "t.cubex", status=1)
    [line] = done.stderr.splitlines()
    assert "memory" in line and "4.00 MiB" in line and os.listdir(tmp_path) == ["t"]


def test_a_pasted_no_break_space_is_named(ring, tmp_path):
    (tmp_path / "net").write_text("LPGROUPS\u00a0{ }\n")
    assert "no-break" in ranktrace("replay", ring, "--network", tmp_path / "net", status=1).stderr
    assert "no-break" in ranktrace("report", ring, "--jobs\u00a02", status=2).stderr
    assert "no-break" not in ranktrace("report", ring, "--jobs 2", status=2).stderr


def test_a_message_steers_no_terminal():
    assert " ?[2J" in ranktrace("check", "\x1b[2J", status=1).stderr


@pytest.mark.parametrize("words", ["--help", "report --help", "report TRACE", "dump TRACE",
                                   "status TRACE --json", "replay TRACE --network ideal"])
def test_a_full_disk_is_a_failure_and_a_closed_pipe_a_quiet_end(ring, words):
    words = [ring if word == "TRACE" else word for word in words.split()]
    with open("/dev/full", "w") as full:
        assert ranktrace(*words, stdout=full, status=1).stderr == (
            "ranktrace: cannot write to standard output: No space left on device\n")
    reading, writing = os.pipe()
    os.close(reading)
    assert ranktrace(*words, stdout=writing, status=-signal.SIGPIPE).stderr == ""
    os.close(writing)


def test_a_closed_stream_is_never_mistaken_for_a_file(ring, tmp_path):
    done = run("sh", "-c", '"$@" >&-', "sh", RANKTRACE, "dump", ring, status=1)
    assert "standard output" in done.stderr
    job = "test ! -e /proc/$$/fd/1"
    run("sh", "-c", '"$@" >&-', "sh", RANKTRACE, "record", "--", "sh", "-c", job, cwd=tmp_path)


def test_a_failed_write_names_the_output_as_it_was_typed(tmp_path):
    done = run("sh", "-c", 'ulimit -f 1 && exec "$@"', "sh", RANKTRACE, "synth", "halo3d",
               "--ranks", 8, "--steps", 100, "-o", "out", cwd=tmp_path, status=1)
    assert done.stderr.startswith("ranktrace: cannot write out") and not os.listdir(tmp_path)


def test_the_name_of_an_export_chooses_its_format(ring, tmp_path):
    for name, beginning in [("a.prv", b"#Paraver"), ("a.html", b"<!doctype html")]:
        ranktrace("export", ring, "-o", tmp_path / name)
        assert (tmp_path / name).read_bytes().lower().startswith(beginning.lower())
    assert "--format" in ranktrace("export", ring, "-o", tmp_path / "a.txt", status=2).stderr
