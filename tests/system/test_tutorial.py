"""Follows docs/tutorial.md: runs its commands in one shell, and finds its output in theirs."""

import json
import os
import re
import shlex
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from actor import wait_until
from harness import RANKTRACE, ROOT, finish, ranktrace, ranktrace_json, run, start
from viewing import View

PAGE = (ROOT / "docs" / "tutorial.md").read_text()
STEPS = re.findall(r"^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", PAGE, re.M | re.S)

MEASURE = r"(?:(?<![\w=.])[-+]?\d+\.\d+|[-+]?\d+(?= ?[mun]?s\b|%))(?:%| [mun]?s\b)?"
# What differs from run to run: its form on the page, and all that it may be.
VARIABLE = {
    r"\.\.\.": ".*?",
    MEASURE: f"(?:{MEASURE}|-)",
    r"of the time(?: after Init)?": "of the time(?: after Init)?",
    # A busy machine can eat the gain.
    r"takes \d+% less time than": r"takes (?:\d+% (?:less|more) time than|as long as)",
}


def pattern(line):
    parts = re.split("(" + "|".join(VARIABLE) + ")", " ".join(line.split()))
    return "".join(next((may_be for form, may_be in VARIABLE.items() if re.fullmatch(form, part)),
                        re.escape(part)) for part in parts)


@dataclass
class Walk:
    folder: Path
    outputs: dict

    def json(self, *arguments):
        return ranktrace_json(*arguments, cwd=self.folder)


def is_stepping(trace):
    """Whether LAMMPS has come to its time steps."""
    result = ranktrace("report", trace, "--json", status=None)
    return result.returncode == 0 and any(
        "reverse_comm" in (site["function"] or "") and site["calls"] > 5
        for site in json.loads(result.stdout)["sites"])


def type_into(shell, commands, output):
    print(f"{{ {commands}}} >{output.name} 2>&1 </dev/null; echo", file=shell.stdin, flush=True)
    assert shell.stdout.readline(), f"{commands}\n{output.read_text()}"
    return output.read_text()


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    folder, outputs = tmp_path_factory.mktemp("tutorial"), {}
    shell = start("bash", "-e", stdin=subprocess.PIPE, cwd=folder, env={
        "PATH": f"{RANKTRACE.parent}:{os.environ['PATH']}", "OPENBLAS_NUM_THREADS": "1"})
    try:
        for number, (commands, _) in enumerate(STEPS):
            if not commands.startswith("ranktrace view"):
                outputs[commands] = type_into(shell, commands, folder / f"step{number}.out")
            if commands.endswith("&\n"):
                wait_until(lambda: is_stepping(folder / re.search(r"-o (\S+)", commands)[1]))
    finally:
        os.killpg(shell.pid, signal.SIGTERM)
        finish(shell, None)
    return Walk(folder, outputs)


def test_the_output_on_the_page_is_what_the_commands_print(walk):
    shown = [(commands, text) for commands, text in STEPS if text]
    assert len(shown) == PAGE.count("```text") > 0
    for commands, text in shown:
        output = " ".join(walk.outputs[commands].split())
        for line in text.splitlines():
            assert re.search(pattern(line), output), f"{line}\n\n{walk.outputs[commands]}"


def test_one_rank_does_all_the_work_until_the_box_is_balanced(walk):
    before, after = (walk.json("report", f"{name}.rtrace")["efficiency"]["load_balance"]
                     for name in ("slab", "even"))
    assert 0.5 <= before < 0.55 < after


def test_the_viewer_leads_to_the_wait(walk):
    [words] = [shlex.split(commands) for commands, _ in STEPS if "ranktrace view" in commands]
    with View(*words[2:], cwd=walk.folder) as view:
        first = view.get("report")["findings"][0]
    assert (first["ranks"], first["worst_wait"]["rank"]) == ([0], 1)
    scripts = "".join(path.read_text() for path in (ROOT / "web").rglob("*.js")).lower()
    labels = re.findall(r"\*\*(.+?)\*\*", PAGE)
    assert labels and [label for label in labels if f'"{label.lower()}"' not in scripts] == []


def test_the_killed_run_is_sound_and_in_no_deadlock(walk):
    ranktrace("check", "long.rtrace", cwd=walk.folder)
    assert walk.json("status", "long.rtrace")["deadlock"] == []
    assert not walk.json("report", "long.rtrace")["complete"]


def test_the_exports_are_read_back(walk):
    run("otf2-print", "-Werror", "--silent", "slab-otf2/traces.otf2", cwd=walk.folder)
    sent = walk.json("report", "slab.rtrace")["messages"]["sent"]
    for name in ("slab-otf2", "slab.cubex", "slab.prv"):
        report = walk.json("report", name)
        assert (report["messages"]["sent"], report["findings"][0]["ranks"]) == (sent, [0])


def test_slower_links_take_longer(walk):
    [sweep] = [output for commands, output in walk.outputs.items() if "replay" in commands]
    rows = re.findall(r"^link_bandwidth=\S+ +([\d.]+) (m?)s", sweep, re.M)
    times = [float(number) / (1000 if milli else 1) for number, milli in rows]
    assert len(times) > 2 and times == sorted(times, reverse=True) and times[0] > times[-1]
