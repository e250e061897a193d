"""Reads a trace back through `dump`, as calls, and holds the rules that every trace obeys."""

import functools
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from harness import dump, mpirun, program, ranktrace, ranktrace_json, record

ANY, NO_PEER, ROOT_HERE = "any", None, "root"

# The fields by which tests describe each kind of event.
BRIEF = {
    "send": "peer tag bytes", "recv": "peer tag bytes", "probe": "peer tag bytes",
    "recv_post": "peer tag", "send_done": "", "request_done": "", "failed": "error_class",
    "null_peer": "operation tag", "cancelled": "operation tag", "released": "operation tag",
    "collective": "operation peer bytes received", "rma": "operation peer bytes received",
    "collective_start": "operation peer bytes received", "io": "operation bytes",
    "collective_done": "operation peer bytes received", "comm_new": "members",
}
# For each kind that starts a request, the kind that completes it.
COMPLETION = {"send": "send_done", "recv_post": "recv", "collective_start": "collective_done",
              "rma": "request_done", "io": "request_done"}


def definitions(trace, kind):
    return [item for item in dump(trace, "--definitions") if item["definition"] == kind]


def report_text(trace):
    """The report and its warnings."""
    done = ranktrace("report", trace)
    return done.stdout + done.stderr


def brief(event):
    return (event["event"], *(event[name] for name in BRIEF[event["event"]].split()))


def region_calls(report):
    return {region["name"]: region["calls"] for region in report["regions"]
            if region["name"].startswith("MPI_") and region["calls"]}


@dataclass
class Call:
    enter: dict
    leave: dict = None  # None while the call is open
    events: list = field(default_factory=list)

    @property
    def name(self):
        return self.enter["region"]

    @property
    def count(self):
        return self.leave["count"] if self.leave else 0

    @property
    def did(self):
        return [brief(event) for event in self.events]


class Recording:
    def __init__(self, trace, *flags):
        self.trace = Path(trace)
        self.events = dump(trace, *flags)
        self.calls = defaultdict(list)  # by rank
        stacks = defaultdict(list)
        for event in self.events:
            stack = stacks[event["rank"], event["thread"]]
            if event["event"] == "enter":
                stack.append(Call(event))
                self.calls[event["rank"]].append(stack[-1])
            elif event["event"] == "leave":
                assert stack[-1].name == event["region"]
                stack.pop().leave = event
            elif event["event"] in BRIEF:
                stack[-1].events.append(event)

    @functools.cached_property
    def report(self):
        return ranktrace_json("report", self.trace)

    def of_kind(self, *kinds, rank=None):
        return [event for event in self.events
                if event["event"] in kinds and rank in (None, event["rank"])]

    def scenario(self, function, rank):
        """The calls that one function of the program made."""
        calls = [call for call in self.calls[rank] if call.enter["function"] == function]
        assert calls, f"rank {rank} has no call from {function}"
        return calls

    def story(self, function, rank):
        """Those of the calls that did something, each as its name followed by its events."""
        return [(call.name.removesuffix("_c"), *call.did)
                for call in self.scenario(function, rank) if call.events]

    def ledger(self, rank, kind):
        lines = (self.trace.parent / f"ledger.{rank}").read_text().splitlines()
        return [line.split()[1:] for line in lines if line.startswith(kind)]

    def facts(self, rank):
        return {name: int(value) for name, value in self.ledger(rank, "fact")}

    def check_times_ascend(self):
        latest = defaultdict(float)
        for event in self.events:
            thread = event["rank"], event["thread"]
            assert event["time_s"] >= latest[thread], event
            latest[thread] = event["time_s"]

    def check_each_request_ends_once(self):
        starts, ends = {}, {}
        for event in self.events:
            if event.get("request"):
                seen = starts if event["event"] in COMPLETION else ends
                assert seen.setdefault((event["rank"], event["request"]), event) is event
        assert starts.keys() == ends.keys()
        for key, start in starts.items():
            assert ends[key]["event"] in (COMPLETION[start["event"]], "cancelled", "released")
            assert ends[key]["time_s"] >= start["time_s"]

    def check_sends_equal_receives(self):
        def messages(events, source, target):
            return Counter((event["comm"], event[source], event[target], event["tag"],
                            event["bytes"]) for event in events)

        taken_back = [event for event in self.of_kind("cancelled") if event["operation"] == "send"]
        sent = messages(self.of_kind("send"), "rank", "partner")
        sent -= messages(taken_back, "rank", "partner")
        assert sent == messages(self.of_kind("recv"), "partner", "rank")
        totals = self.report["messages"]
        assert totals["sent"] == totals["received"] == totals["matched"] == sent.total()
        assert totals["bytes"] == sum(key[-1] * count for key, count in sent.items())

    def check_members_share_their_collectives(self):
        orders = defaultdict(lambda: defaultdict(list))
        for event in self.of_kind("collective", "collective_start"):
            orders[event["comm"], event["comm_size"]][event["rank"]].append(event["operation"])
        for (_, size), by_rank in orders.items():
            assert len(by_rank) >= size
            assert len({tuple(order) for order in by_rank.values()}) == 1, by_rank


RANKS = {"messages": 2, "polls": 1, "errors": 2, "collectives": 3, "communicators": 4,
         "dynamic": 2, "windows": 2, "files": 2, "threads": 1}
WITH_LARGE_COUNTS = ["messages", "collectives", "windows", "files"]
# Open MPI reaches the processes that a job spawns only through TCP.
LOOPBACK_TCP = {"OMPI_MCA_btl": "self,vader,tcp", "OMPI_MCA_btl_tcp_if_include": "lo"}


def builds(name):
    """The builds of a program with a ledger, as FAMILY/NAME."""
    if name == "dynamic":
        return ["openmpi/dynamic"]  # Debian's MPICH has no dynamic processes
    large = [f"mpich/{name}_c"] if name in WITH_LARGE_COUNTS else []
    return [f"openmpi/{name}", f"mpich/{name}", *large]


@functools.cache
def recorded(build):
    """Records one of `builds`, once for all the tests of a file."""
    family, name = build.split("/")
    folder = tempfile.TemporaryDirectory(prefix=f"{name}-")
    trace = Path(folder.name) / "run.rtrace"
    record(trace, *mpirun(RANKS[name.removesuffix("_c")], family), program(name, family),
           cwd=folder.name, env=LOOPBACK_TCP if name == "dynamic" else None)
    recording = Recording(trace)
    recording.family, recording.folder = family, folder
    recording.large_counts = name.endswith("_c")
    return recording
