"""Writes and reads Paraver's files without ranktrace, and runs paramedir where it is installed."""

import shutil
from dataclasses import dataclass, field

import pytest

from harness import ranktrace, run

MPI_TYPES = range(50000001, 50000006)


def write_trace(folder, records, *, end=1000, threads=(1,), comms=(), pcf=None, name="made"):
    tasks = ",".join(f"{count}:1" for count in threads)
    header = (f"#Paraver (25/03/2024 at 10:05):{end}_ns:1({sum(threads)}):1:"
              f"{len(threads)}({tasks}),{len(comms)}")
    path = folder / f"{name}.prv"
    path.write_text("\n".join([header, *comms, *records, ""]))
    if pcf is not None:
        path.with_suffix(".pcf").write_text(pcf)
    return path


def state(task, begin, end, value, thread=1):
    return f"1:0:1:{task}:{thread}:{begin}:{end}:{value}"


def event(task, time, *pairs, thread=1):
    return f"2:0:1:{task}:{thread}:{time}:" + ":".join(map(str, pairs))


def message(sender, sent, receiver, received, size=8, tag=0):
    return (f"3:0:1:{sender}:1:{sent[0]}:{sent[1]}:0:1:{receiver}:1:{received[0]}:{received[1]}:"
            f"{size}:{tag}")


def call(task, kind, value, enter, leave, *facts):
    return [event(task, enter, kind, value, *facts), event(task, leave, kind, 0)]


@dataclass
class Records:
    """Threads are (task, thread). `keys` are the times by which the lines must be sorted."""
    header: str
    comms: list = field(default_factory=list)
    states: list = field(default_factory=list)
    events: list = field(default_factory=list)
    messages: list = field(default_factory=list)
    keys: list = field(default_factory=list)


def read_trace(path):
    header, *lines = path.read_text().splitlines()
    records = Records(header)
    for line in lines:
        numbers = [int(word) for word in line.split(":")[1:]]
        if line[0] == "c":
            records.comms.append(numbers)
            continue
        thread, rest = tuple(numbers[2:4]), numbers[4:]
        records.keys.append(rest[line[0] == "3"])
        if line[0] == "1":
            records.states.append((thread, *rest))
        elif line[0] == "2":
            records.events += [(thread, rest[0], *pair) for pair in zip(rest[1::2], rest[2::2])]
        else:
            records.messages.append((thread, *rest[:2], tuple(rest[4:6]), *rest[6:]))
    return records


def export(trace, path, *flags):
    ranktrace("export", trace, "--format", "paraver", "-o", path, *flags)
    return path


def braced(slots):
    pairs = ", ".join(f"{{{slot}, {name}}}" for slot, name in slots.items())
    return f"{{ {len(slots)}, {{ {pairs} }} }}"


def timeline(thread, *lines, level="thread", units="Nanoseconds", **slots):
    """The block of a timeline. `slots` name its functions, and `lines` lack their 'window_'."""
    selected = {"appl": "Adding", "task": "Adding", "workload": "Adding",
                **({"thread": thread, "evt_type": "All", "evt_value": "All"} if thread else {})}
    if level in ("cpu", "node", "system"):
        selected = {"cpu": "Active Thd", "node": "Adding", "system": "Adding", **selected}
    composed = dict.fromkeys(["compose_cpu", "compose_node", "compose_system", "compose_workload",
                              "compose_appl", "compose_task", "compose_thread", "topcompose1",
                              "topcompose2"], "As Is")
    for slot, name in slots.items():
        (composed if slot in composed else selected)[slot] = name
    first = [line for line in lines if line.split()[0] in ("factors", "operation", "identifiers")]
    keys = ["name made", f"type {'single' if thread else 'composed'}", *first,
            "logical_filtered true", "physical_filtered false", f"units {units}", f"level {level}",
            "scale_relative 1.0", "end_time_relative 1.0", "begin_time_relative 0.0",
            f"selected_functions {braced(selected)}", f"compose_functions {braced(composed)}",
            *(line for line in lines if line not in first)]
    return "< NEW DISPLAYING WINDOW made >\n" + "".join(f"window_{key}\n" for key in keys)


def events_of(kind, function="Last Evt Val", *lines, **slots):
    return timeline(function, f"filter_module evt_type 1 {kind}", *lines,
                    **{"evt_type": "=", **slots})


def mpi_calls(function="Last Evt Val", *lines, **slots):
    return timeline(function, "filter_module evt_type 2 50000001 50000005", *lines,
                    evt_type="[x,y]", **slots)


def composed(operation, first, second, factors="1 1", **slots):
    return timeline(None, f"factors {factors}", f"operation {operation}",
                    f"identifiers {first} {second}", **slots)


def histogram(statistic, control=1, data=1, **keys):
    keys = {"Name": "made", "ControlWindow": control, "DataWindow": data, "Statistic": statistic,
            "HideCols": True, "AnalysisLimits": "Alltrace", "ComputeYScale": False, "Minimum": 0,
            "Maximum": 200, "Delta": 1, **keys}
    return "< NEW ANALYZER2D >\n" + "".join(f"Analyzer2D.{key}: {value}\n"
                                            for key, value in keys.items())


def write_view(path, *blocks):
    count = sum(block.count("DISPLAYING") for block in blocks)
    path.write_text(f"#ParaverCFG\nConfigFile.Version: 3.4\nConfigFile.NumWindows: {count}\n"
                    + "".join(blocks))
    return path


def cells(text):
    """The values of a table's text, by row and column."""
    heading, *rows = [line.split("\t")[:-1] for line in text.splitlines() if line]
    return {row[0]: dict(zip(heading[1:], map(float, row[1:]))) for row in rows}


def paramedir(trace, view, folder):
    if not shutil.which("paramedir"):
        pytest.skip("paramedir is not on the PATH")
    result = folder / "paramedir.csv"
    done = run("paramedir", trace, view, result, env={"HOME": str(folder), "LC_ALL": "C"})
    assert not done.stderr
    return result.read_text()
