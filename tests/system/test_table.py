"""`table` evaluates Paraver's views as paramedir does."""

import csv
import io

import pytest

from harness import ranktrace, sample, synth
from paraver import (cells, composed, event, events_of, export, histogram, message, mpi_calls,
                     paramedir, state, timeline, write_trace, write_view)

PCF = """STATES
1 Running
3 Waiting a message

EVENT_TYPE
0 7 Phase
VALUES
0 End
2 =1+1
5 solve, "fast"

EVENT_TYPE
0 9 Count
"""

# Task 1 has two threads. Phase 5 runs within phase 2 on the first.
RECORDS = [
    state(1, 0, 100, 1), state(1, 100, 400, 3), state(1, 500, 1000, 1),
    state(1, 200, 600, 1, thread=2), state(2, 0, 1000, 1),
    event(1, 100, 7, 2), event(1, 200, 7, 5, 9, 50), event(1, 300, 7, 0),
    event(1, 600, 7, 0, 9, 80),
    event(1, 250, 7, 5, thread=2), event(1, 350, 7, 0, thread=2),
    event(2, 400, 7, 2), event(2, 900, 7, 0),
    message(1, (100, 110), 2, (90, 150), 64), message(1, (700, 710), 2, (720, 730), 16),
    message(2, (800, 810), 1, (820, 830), 4)]


def parameters(function, *lists):
    values = ", ".join(f"{len(one)} {' '.join(map(str, one))}" for one in lists)
    return f"semantic_module {function} {{ {len(lists)}, {{ {values} }} }}"


def compose(name, *lists):
    lines = [parameters(f"compose_thread {name}", *lists)] if lists else []
    return events_of(7, "Last Evt Val", *lines, compose_thread=name)


def filtered(comparison, *operands):
    return events_of(7, "Last Evt Val", evt_value=comparison) + (
        f"window_filter_module evt_value {len(operands)} {' '.join(map(str, operands))}\n")


def of_task(function, *lines):
    return events_of(7, "Last Evt Val", *lines, level="task", task=function)


def combined(operation, factors="1 1"):
    return events_of(7) + timeline("State As Is") + composed(operation, 1, 2, factors)


# The values of the first object at the times 50, 150, ... 650.
TIMELINES = {
    "state": (timeline("State As Is"), [1, 3, 3, 3, 0, 1, 1]),
    "useful": (timeline("Useful"), [1, 0, 0, 0, 0, 1, 1]),
    "state length": (timeline("State Record Dur.", parameters("thread State Record Dur.", [1, 3])),
                     [100, 300, 300, 300, 0, 500, 500]),
    "in state": (timeline("In State", parameters("thread In State", [3])), [0, 1, 1, 1, 0, 0, 0]),
    "given state": (timeline("Given State", parameters("thread Given State", [3])),
                    [0, 3, 3, 3, 0, 0, 0]),
    "state sign": (timeline("State Sign"), [1, 1, 1, 1, 0, 1, 1]),
    "last value": (events_of(7), [0, 2, 5, 0, 0, 0, 0]),
    "last type": (events_of(9, "Last Evt Type"), [0, 0, 9, 9, 9, 9, 9]),
    "between": (events_of(7, "Int. Between Evt"), [0, 100, 100, 300, 300, 300, 0]),
    "next value": (events_of(9, "Next Evt Val"), [50, 50, 80, 80, 80, 80, 0]),
    "next rate": (events_of(9, "Avg Next Evt Val", parameters("thread Avg Next Evt Val", [10])),
                  [2.5, 2.5, 2, 2, 2, 2, 0]),
    "partner": (timeline("Comm Partner"), [0, 3, 3, 3, 3, 3, 3]),
    "sign": (compose("Sign"), [0, 1, 1, 0, 0, 0, 0]),
    "no sign": (compose("1-Sign"), [1, 0, 0, 1, 1, 1, 1]),
    "stacked": (compose("Stacked Val"), [0, 2, 5, 2, 2, 2, 0]),
    "nesting": (compose("Nesting level"), [0, 1, 2, 1, 1, 1, 0]),
    "is equal": (compose("Is Equal", [4, 5]), [0, 0, 5, 0, 0, 0, 0]),
    "is equal sign": (compose("Is Equal (Sign)", [0, 5]), [1, 0, 1, 1, 1, 1, 1]),
    "select range": (compose("Select Range", [4], [1]), [0, 2, 0, 0, 0, 0, 0]),
    "in range": (compose("Is In Range", [5], [2]), [0, 1, 1, 0, 0, 0, 0]),
    "prod": (compose("Prod", [3]), [0, 6, 15, 0, 0, 0, 0]),
    "div": (compose("Div", [4]), [0, 0.5, 1.25, 0, 0, 0, 0]),
    "add": (compose("Add", [1]), [1, 3, 6, 1, 1, 1, 1]),
    "subs": (compose("Subs", [1]), [-1, 1, 4, -1, -1, -1, -1]),
    "top 2 before top 1": (events_of(7, "Last Evt Val", parameters("topcompose1 Add", [4]),
                                     topcompose2="Sign", topcompose1="Add"),
                           [4, 5, 5, 4, 4, 4, 4]),
    "filter none": (filtered("None", 2), [0] * 7),
    "filter =": (filtered("=", 2, 0), [0, 2, 2, 0, 0, 0, 0]),
    "filter !=": (filtered("!=", 2, 0), [0, 0, 5, 5, 5, 5, 5]),
    "filter <": (filtered("<", 5), [0, 2, 2, 0, 0, 0, 0]),
    "filter >": (filtered(">", 0), [0, 2, 5, 5, 5, 5, 5]),
    "filter range": (filtered("[x,y]", 1, 2), [0, 2, 2, 2, 2, 2, 2]),
    "label beats number": (events_of(8, "Last Evt Val", 'filter_module evt_type_label 1 "Phase"'),
                           [0, 2, 5, 0, 0, 0, 0]),
    "task sum": (of_task("Adding"), [0, 2, 10, 0, 0, 0, 0]),
    "task average": (of_task("Average"), [0, 1, 5, 0, 0, 0, 0]),
    "task maximum": (of_task("Maximum"), [0, 2, 5, 0, 0, 0, 0]),
    "task minimum": (of_task("Minimum"), [0, 0, 5, 0, 0, 0, 0]),
    "one thread": (of_task("Thread i", parameters("task Thread i", [2])), [0, 0, 5, 0, 0, 0, 0]),
    "application": (timeline("Useful", level="appl"), [2, 1, 2, 2, 2, 3, 2]),
    "workload": (timeline("Useful", level="workload"), [2, 1, 2, 2, 2, 3, 2]),
    "product": (combined("product", "2 1"), [0, 12, 30, 0, 0, 0, 0]),
    "sum": (combined("add", "1 0.5"), [0.5, 3.5, 6.5, 1.5, 0, 0.5, 0.5]),
    "difference": (combined("substract"), [-1, -1, 2, -3, 0, -1, -1]),
    "quotient": (combined("divide", "3 1"), [0, 2, 5, 0, 0, 0, 0]),
    "greater": (combined("maximum"), [1, 3, 5, 3, 0, 1, 1]),
    "lesser": (combined("minimum"), [0, 2, 3, 0, 0, 0, 0]),
    "two levels": (timeline("Useful") + timeline("Useful", level="appl") + composed("add", 1, 2),
                   [3, 1, 2, 2, 2, 4, 3]),
}

STATES = timeline("State As Is") + events_of(7)
IDLE, RUNNING, WAITING = "Idle", "Running", "Waiting a message"

# The first row. Its states are cut into bursts by the phases.
TABLES = {
    "time": (STATES + histogram("Time", Minimum=1), {RUNNING: 600, WAITING: 300}),
    "share": (STATES + histogram("% Time", Minimum=1), {RUNNING: 66.67, WAITING: 33.33}),
    "share not zero": (STATES + histogram("% Time Not Zero"), {RUNNING: 66.67, WAITING: 33.33}),
    "bursts": (STATES + histogram("# Bursts", data=2, Minimum=1), {RUNNING: 3, WAITING: 3}),
    "burst share": (STATES + histogram("% # Bursts", Minimum=1), {RUNNING: 66.67, WAITING: 33.33}),
    "burst time": (STATES + histogram("Average Burst Time", data=2, Minimum=1),
                   {RUNNING: 200, WAITING: 100}),
    "average": (STATES + histogram("Average value", data=2, Minimum=3), {WAITING: 2.33}),
    "per burst": (STATES + histogram("Average per Burst", data=2, Minimum=3), {WAITING: 2.33}),
    "maximum": (STATES + histogram("Maximum", data=2, Minimum=3), {WAITING: 5}),
    "sum": (STATES + histogram("Sum bursts", data=2, Minimum=3), {WAITING: 7}),
    "integral": (STATES + histogram("Integral", data=2, Minimum=3), {WAITING: 700}),
    "sends": (STATES + histogram("#Sends"), {"THREAD 1.1.1": 0, "THREAD 1.2.1": 2}),
    "bytes": (STATES + histogram("Bytes sent"), {"THREAD 1.1.1": 0, "THREAD 1.2.1": 80}),
    "receives": (STATES + histogram("#Receives"), {"THREAD 1.1.1": 0, "THREAD 1.2.1": 1}),
    "received": (STATES + histogram("Bytes received"), {"THREAD 1.1.1": 0, "THREAD 1.2.1": 4}),
    "ranges": (timeline("State Record Dur.")
               + histogram("Time", Minimum=1, Maximum=500, Delta=300),
               {"[1.00..301.00)": 100, "[301.00..500.00]": 500}),
    "own scale": (STATES + histogram("Time", 2, 2, ComputeYScale=True, HideCols=False),
                  {"=1+1": 100, "value 3": 0, "value 4": 0, 'solve, "fast"': 100}),
    "turned": (STATES + histogram("Time", Minimum=1, HorizVert="Vertical"),
               {"THREAD 1.1.1": 600, "THREAD 1.1.2": 400, "THREAD 1.2.1": 1000}),
    "sorted": (STATES + histogram("Time", Minimum=1, SortCols=True, SortCriteria="Total"),
               {RUNNING: 600, WAITING: 300}),
}

STOCK = {
    "mpi profile": mpi_calls() + histogram("% Time", HideCols=False),
    "call duration": (mpi_calls("Int. Between Evt") + mpi_calls(compose_thread="Sign")
                      + composed("product", 1, 2)),
    "useful duration": (timeline("State Record Dur.", "color_mode window_in_null_gradient_mode",
                                 units="Microseconds") + histogram("Time", ComputeYScale=True)),
    "parallelism": timeline("Useful", level="appl"),
    "functions": events_of(60000019, compose_thread="Stacked Val"),
    "matrix": timeline("State As Is") + histogram("#Sends", HideCols=False),
}


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    return write_trace(tmp_path_factory.mktemp("table"), RECORDS, threads=(2, 1), pcf=PCF)


def table(trace, view, *flags, **options):
    return ranktrace("table", trace, view, *flags, **options)


@pytest.mark.parametrize("expected", [
    "cholesky_autoparallel.2dp_runtime_state.txt", "cholesky_autoparallel.2dp_tasks.txt",
    "cholesky_autoparallel.compss_runtime.txt.csv", "cholesky_autoparallel.compss_tasks.txt.csv",
    "cholesky_autoparallel.nb_executing_tasks.txt.csv", "epoch_1proc.timings.txt",
    "epoch_4proc.timings.txt"])
def test_the_samples_give_what_paramedir_gave(expected):
    folder = sample("paraver")
    stem, view = expected.split(".")[:2]
    done = table(next(folder.glob(f"*/{stem}.prv*")), next(folder.glob(f"cfgs/*/{view}.cfg")))
    assert done.stdout == (folder / "expected" / expected).read_text()


@pytest.mark.parametrize("name", TIMELINES)
def test_each_function_follows_its_definition(name, trace, tmp_path):
    blocks, expected = TIMELINES[name]
    text = table(trace, write_view(tmp_path / "v.cfg", blocks)).stdout
    rows = [line.split("\t") for line in text.splitlines()]
    steps = [tuple(map(float, row[1:])) for row in rows if row[0] == rows[0][0]]
    assert [next(value for begin, length, value in steps if begin <= time < begin + length)
            for time in range(50, 700, 100)] == expected


@pytest.mark.parametrize("name", TABLES)
def test_each_statistic_follows_its_definition(name, trace, tmp_path):
    blocks, expected = TABLES[name]
    rows = cells(table(trace, write_view(tmp_path / "v.cfg", blocks)).stdout)
    assert list(next(iter(rows.values())).items()) == list(expected.items())


@pytest.mark.parametrize("name", [*TIMELINES, *TABLES])
def test_paramedir_agrees_on_each_function_and_statistic(name, trace, tmp_path):
    view = write_view(tmp_path / "v.cfg", {**TIMELINES, **TABLES}[name][0])
    assert paramedir(trace, view, tmp_path) == table(trace, view).stdout


def test_paramedir_shows_our_export_as_we_show_the_trace(tmp_path):
    trace = sample("otf2/generated-allwaits")
    prv = export(trace, tmp_path / "run.prv")
    own = sorted(tmp_path.glob("run.*.cfg"))
    assert len(own) == 6
    stock = [write_view(tmp_path / f"{name}.cfg", blocks) for name, blocks in STOCK.items()]
    for view in own + stock + sorted(sample("paraver/cfgs/basicanalysis").iterdir()):
        assert paramedir(prv, view, tmp_path) == table(trace, view).stdout, view


def test_any_trace_counts_as_its_export_would(tmp_path):
    trace = synth(tmp_path / "run", "halo3d", 8, 3)
    prv = export(trace, tmp_path / "run.prv")
    for name, blocks in STOCK.items():
        view = write_view(tmp_path / f"{name}.cfg", blocks)
        assert table(trace, view).stdout == table(prv, view).stdout
    sent = cells(table(trace, tmp_path / "run.messages.cfg").stdout)["Total"]
    assert sum(sent.values()) == 8 * 3 * 6 * 1024


# Tasks 1 and 3 share the first node, where one CPU stays unused.
MACHINE = """#Paraver (25/03/2024 at 10:05):1000_ns:2(3,1):1:3(1:1,1:2,1:1)
1:3:1:1:1:0:1000:1
1:4:1:2:1:0:300:1
1:1:1:3:1:0:600:1
1:4:1:2:1:300:1000:3
1:1:1:3:1:600:1000:3
"""
LEVELS = {
    "cpu": (timeline("Useful", level="cpu"),
            {"CPU 1.1": 600, "CPU 1.2": 0, "CPU 1.3": 1000, "CPU 2.1": 300}),
    "sign": (timeline("State As Is", parameters("cpu Active Thd Val Sign", [3]), level="cpu",
                      cpu="Active Thd Val Sign"),
             {"CPU 1.1": 400, "CPU 1.2": 0, "CPU 1.3": 0, "CPU 2.1": 700}),
    "node": (timeline("Useful", level="node"), {"NODE 1": 1600, "NODE 2": 300}),
    "maximum": (timeline("State As Is", level="node", node="Maximum", task="Minimum"),
                {"NODE 1": 1800, "NODE 2": 2400}),
    "system": (timeline("Useful", level="system", compose_node="Sign"), {"SYSTEM": 1300}),
}


def on_machine(folder, blocks, text=MACHINE):
    (folder / "m.prv").write_text(text)
    return folder / "m.prv", write_view(folder / "v.cfg", blocks, histogram("Integral", Delta=200))


@pytest.mark.parametrize("name", LEVELS)
def test_cpus_and_nodes_have_the_values_of_their_threads(name, tmp_path):
    blocks, expected = LEVELS[name]
    rows = list(cells(table(*on_machine(tmp_path, blocks)).stdout).items())[:-6]
    assert {label: sum(row.values()) for label, row in rows} == expected


@pytest.mark.parametrize("name", LEVELS)
def test_paramedir_agrees_on_cpus_and_nodes(name, tmp_path):
    files = on_machine(tmp_path, LEVELS[name][0])
    assert paramedir(*files, tmp_path) == table(*files).stdout


def test_any_trace_has_nodes_and_ranks_pick_them(tmp_path):
    trace = synth(tmp_path / "run", "ring", 4, 1, "--ranks-per-node", 2)
    view = write_view(tmp_path / "v.cfg", timeline("Useful", level="node"), histogram("Time"))
    label, row = next(iter(cells(table(trace, view, "--ranks", 3).stdout).items()))
    assert (label, list(row)) == ("node1", ["0", "2"])


@pytest.mark.parametrize("old, new, words", [
    ("1:1:1:3:1:600", "1:2:1:3:1:600", "thread 1.3.1 moves between CPUs"),
    ("1:3:1:1:1", "1:1:1:1:1", "thread 1.3.1 shares its CPU"),
    ("1:3:1:1:1", "1:5:1:1:1", "on a CPU that the header lacks"),
    ("2(3,1)", "0", "lists no CPUs")])
def test_threads_without_a_cpu_of_their_own_are_not_guessed_at(old, new, words, tmp_path):
    files = on_machine(tmp_path, LEVELS["node"][0], MACHINE.replace(old, new))
    assert words in table(*files, status=1).stderr


def test_a_third_timeline_picks_the_time(trace, tmp_path):
    planes = {"3D_ControlWindow": 2, "3D_FixedValue": 2}
    view = write_view(tmp_path / "v.cfg", STATES, histogram("Time", **planes))
    rows = cells(table(trace, view).stdout)
    assert rows["THREAD 1.1.1"] == {RUNNING: 0, WAITING: 100}
    assert rows["THREAD 1.2.1"] == {RUNNING: 500, WAITING: 0}


def test_from_to_and_ranks_narrow_the_result(trace, tmp_path):
    view = write_view(tmp_path / "v.cfg", STATES, histogram("Time"))
    rows = cells(table(trace, view, "--from", "350ns", "--to", "550ns", "--ranks", "0").stdout)
    assert rows["THREAD 1.1.1"] == {IDLE: 100, RUNNING: 50, WAITING: 50}
    assert "THREAD 1.1.2" in rows and "THREAD 1.2.1" not in rows


def test_csv_keeps_names_as_text(trace, tmp_path):
    view = write_view(tmp_path / "v.cfg", STATES, histogram("Time", 2, 2, Minimum=1))
    rows = list(csv.reader(io.StringIO(table(trace, view, "--csv").stdout)))
    assert rows[:2] == [["object", "'=1+1", 'solve, "fast"'], ["THREAD 1.1.1", "100", "100"]]
    view = write_view(tmp_path / "v.cfg", events_of(7, units="Microseconds"))
    assert table(trace, view, "--csv").stdout.splitlines()[:3] == [
        "object,begin,duration,value", "1.1.1,0,0.1,0", "1.1.1,0.1,0.1,2"]


def test_a_view_works_however_it_was_saved(trace, tmp_path):
    view = write_view(tmp_path / "v.cfg", TABLES["ranges"][0])
    expected = table(trace, view).stdout
    described = "ConfigFile.BeginDescription\n< NEW ANALYZER2D >\nConfigFile.EndDescription\n"
    text = (view.read_text() + described).replace(": ", ":\t").replace("\n", " \r\n\r\n")
    view.write_bytes(b"\xef\xbb\xbf" + text.rstrip().encode())
    assert table(trace, view).stdout == expected


@pytest.mark.parametrize("blocks, words", [
    (timeline("Send BandWidth"), "line 14: the thread function 'Send BandWidth' is not supported"),
    (compose("LRU Depth"), "the compose function 'LRU Depth' is not supported"),
    (of_task("Mode"), "function 'Mode' is not supported"),
    (combined("different"), "the operation 'different' is not supported"),
    (timeline("Useful", level="rack"), "the level 'rack' is not supported"),
    (timeline("Useful", level="cpu") + histogram("#Sends"), "messages are not supported on"),
    (timeline("Useful", level="task") + composed("add", 1, 1, level="node"), "only be made of"),
    (STATES + histogram("Time", Delta="1,5"), "has a decimal comma"),
    (events_of(7, evt_value="~"), "the filter '~' is not supported"),
    (STATES + histogram("Median"), "the statistic 'Median' is not supported"),
    (STATES + histogram("Time", control=3), "ControlWindow must be one of the 2 timelines"),
    (STATES + histogram("Time", Delta=0), "a Delta above 0"),
    (STATES + composed("add", 1, 3), "two earlier timelines"),
    (events_of(7)[:300], "cut short"),
    (timeline("Last Evt Val", evt_type="="), "line 14: no window_filter_module gives"),
    ("ConfigFile.NumWindows: 3\n" + STATES, "ends after 2 of its 3 timelines"),
    ("hello\n", "no Paraver view"),
], ids=lambda value: value[-12:])
def test_what_cannot_be_evaluated_is_named(blocks, words, trace, tmp_path):
    done = table(trace, write_view(tmp_path / "v.cfg", blocks), status=1)
    assert words in done.stderr and not done.stdout


def test_only_the_functions_that_the_result_needs_must_be_known(trace, tmp_path):
    view = write_view(tmp_path / "v.cfg", timeline("Last Tag"), timeline("Useful", task="Mode"))
    assert table(trace, view).stdout.startswith("1.1.1\t0.00\t100.00\t1.00\n")
