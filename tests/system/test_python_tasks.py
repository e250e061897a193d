"""The Python package, and processes without MPI."""

import sys
import textwrap

import pytest

from harness import ROOT, RANKTRACE, finish, ranktrace_json, record, run, start

POOL = """
    import multiprocessing, os, signal, sys
    import ranktrace

    @ranktrace.task(id=lambda i: ("square", i),
                    depends=lambda i: {("square", i - 1): 8} if i else ())
    def square(i):
        with ranktrace.region("inside"):
            if i == 3 and "die" in sys.argv:
                os.kill(os.getpid(), signal.SIGKILL)
            return i * i

    @ranktrace.region
    def drive(context):
        if "die" in sys.argv:
            worker = context.Process(target=square, args=(3,))
            worker.start()
            return worker.join()
        # Leaving the block terminates the workers.
        with context.Pool(2) as pool:
            return sum(pool.map(square, range(6), chunksize=1))

    if __name__ == "__main__":
        print(drive(multiprocessing.get_context(sys.argv[1])), ranktrace.is_recorded())
"""


def script(folder, text):
    path = folder / "app.py"
    path.write_text(textwrap.dedent(text))
    return [sys.executable, "-B", path]


def counts(rows):
    return {row["name"]: row.get("calls", row.get("count")) for row in rows}


def test_the_package_does_nothing_outside_a_recording(tmp_path):
    done = run(*script(tmp_path, POOL), "fork", env={"PYTHONPATH": str(ROOT / "python")})
    assert (done.stdout, done.stderr) == ("55 False\n", "")


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_a_pool_s_workers_form_one_graph_and_a_complete_run(tmp_path, method):
    assert record(tmp_path / "t", *script(tmp_path, POOL), method).stdout == "55 True\n"
    report = ranktrace_json("report", tmp_path / "t")
    assert report["complete"] and report["warnings"] == []
    assert counts(report["regions"]) == {"drive": 1, "square": 6, "inside": 6}
    assert report["per_rank"][0]["calls"] == 1
    tasks = report["tasks"]
    assert (tasks["edges"], tasks["bytes"], tasks["critical_path"]["count"]) == (5, 40, 6)


def test_a_worker_that_dies_in_a_task_makes_the_run_incomplete(tmp_path):
    record(tmp_path / "t", *script(tmp_path, POOL), "fork", "die")
    report = ranktrace_json("report", tmp_path / "t")
    assert [rank["fate"] for rank in report["per_rank"]] == ["exited", "died"]
    assert not report["complete"] and report["tasks"]["unfinished"] == 1


def test_the_cholesky_example_has_the_textbook_graph(tmp_path):
    record(tmp_path / "t", sys.executable, "-B", ROOT / "examples/tasks/cholesky.py", 4, 3)
    report = ranktrace_json("report", tmp_path / "t")
    tasks = report["tasks"]
    assert report["complete"]
    assert counts(tasks["types"]) == {"potrf": 4, "trsm": 6, "syrk": 6, "gemm": 4}
    assert (tasks["edges"], tasks["bytes"], tasks["delay"]["tasks"]) == (30, 30 * 72, 20)
    assert [phase["name"] for phase in tasks["phases"]] == ["schedule"]


def test_launches_that_join_a_trace_share_their_ids(tmp_path):
    program = script(tmp_path, """
        import sys, ranktrace
        number = int(sys.argv[1])
        try:
            with ranktrace.task("step", id=number, depends=range(number)):
                raise KeyError
        except KeyError:
            pass
    """)
    join = [RANKTRACE, "record", "--join", "-o", tmp_path / "t", "--", *program]
    for launch in [start(*join, 0), start(*join, 1)]:
        finish(launch)
    run(*join, 2)
    report = ranktrace_json("report", tmp_path / "t")
    assert report["complete"] and report["warnings"] == [] and report["ranks"] == 3
    assert (report["tasks"]["edges"], report["tasks"]["unfinished"]) == (3, 0)
    record(tmp_path / "other", *program, 0)
    refused = run(RANKTRACE, "record", "--join", "-o", tmp_path / "other", "--", *program, 1,
                  status=1)
    assert "already holds a trace" in refused.stderr


def test_decorated_functions_behave_the_same_in_a_recording(tmp_path):
    program = script(tmp_path, """
        import asyncio, inspect, ranktrace

        @ranktrace.region
        async def fetch(value):
            await asyncio.sleep(0)
            return value

        @ranktrace.task(id=1, depends=None)
        def echo():
            try:
                yield (yield "first")
            except KeyError:
                return "caught"

        class Grid:
            @ranktrace.region
            @classmethod
            def make(cls):
                return cls.__name__

            @ranktrace.task("fill", id=2, depends=[1])
            @staticmethod
            def fill():
                return "filled"

        async def both():
            return await asyncio.gather(fetch(1), fetch(2))

        print(inspect.iscoroutinefunction(fetch), inspect.isgeneratorfunction(echo))
        talk = echo()
        print(asyncio.run(both()), next(talk), talk.send("sent"), Grid.make(), Grid().fill())
        try:
            talk.throw(KeyError)
        except StopIteration as stop:
            print(stop.value)
    """)
    expected = "True True\n[1, 2] first sent Grid filled\ncaught\n"
    assert run(*program, env={"PYTHONPATH": str(ROOT / "python")}).stdout == expected
    assert record(tmp_path / "t", *program).stdout == expected
    report = ranktrace_json("report", tmp_path / "t")
    assert counts(report["regions"]) == {"fetch": 4, "echo": 3, "Grid.make": 1, "fill": 1}
    assert report["warnings"] == [] and report["tasks"]["edges"] == 1
