"""Writes and reads OTF2 archives with the OTF2 library's own Python bindings."""

from collections import Counter

import _otf2 as lib
import otf2

from harness import run

UNDEFINED = 2**32 - 1


def of_kind(events, *kinds):
    return [event for event in events if event["event"] in kinds]


def pick(events, keys):
    return [tuple(event.get(key) for key in keys.split()) for event in events]


class Archive:
    """An archive made record by record. Times are nanoseconds, and comm 0 is the world."""

    def __init__(self, folder, ranks, threads=1, chunk=2**18):
        self.anchor = folder / "traces.otf2"
        self.handle = lib.Archive_Open(str(folder), "traces", lib.FILEMODE_WRITE, 2**18, chunk,
                                       lib.SUBSTRATE_POSIX, lib.COMPRESSION_NONE)
        self.flushing = lib.FlushCallbacks(pre_flush=lambda *_: lib.FLUSH, post_flush=None)
        lib.Archive_SetFlushCallbacks(self.handle, self.flushing, None)
        lib.Archive_SetSerialCollectiveCallbacks(self.handle)
        lib.Archive_OpenEvtFiles(self.handle)
        self.definitions = lib.Archive_GetGlobalDefWriter(self.handle)
        self.strings, self.regions, self.groups = {}, {}, 1
        self.writers = {(rank, thread): lib.Archive_GetEvtWriter(self.handle, thread << 32 | rank)
                        for thread in reversed(range(threads)) for rank in range(ranks)}
        self.define("ClockProperties", 10**9, 0, 10**9, 2**64 - 1)
        self.define("SystemTreeNode", 0, "host", "node", UNDEFINED)
        for rank in range(ranks):
            self.define("LocationGroup", rank, f"P{rank}", lib.LOCATION_GROUP_TYPE_PROCESS, 0,
                        UNDEFINED)
        self.define("Group", 0, "", lib.GROUP_TYPE_COMM_LOCATIONS, lib.PARADIGM_MPI,
                    lib.GROUP_FLAG_NONE, list(range(ranks)))
        self.define("Comm", 0, "MPI_COMM_WORLD", self.group(range(ranks)), UNDEFINED,
                    lib.COMM_FLAG_NONE)

    def string(self, text):
        if text not in self.strings:
            self.strings[text] = len(self.strings)
            lib.GlobalDefWriter_WriteString(self.definitions, self.strings[text], text)
        return self.strings[text]

    def define(self, record, *fields):
        fields = [self.string(field) if isinstance(field, str) else field for field in fields]
        getattr(lib, f"GlobalDefWriter_Write{record}")(self.definitions, *fields)

    def group(self, members, flags=lib.GROUP_FLAG_NONE):
        self.groups += 1
        self.define("Group", self.groups - 1, "", lib.GROUP_TYPE_COMM_GROUP, lib.PARADIGM_MPI,
                    flags, list(members))
        return self.groups - 1

    def region(self, name, paradigm=lib.PARADIGM_USER, role=lib.REGION_ROLE_FUNCTION):
        if name not in self.regions:
            self.regions[name] = len(self.regions)
            self.define("Region", self.regions[name], name, name, "", role, paradigm,
                        lib.REGION_FLAG_NONE, "", 0, 0)
        return self.regions[name]

    def put(self, where, time, record, *fields):
        """`where` is a rank, or a rank and a thread. A string stands for a region."""
        writer = self.writers[where if isinstance(where, tuple) else (where, 0)]
        fields = [self.region(field) if isinstance(field, str) else field for field in fields]
        getattr(lib, f"EvtWriter_{record}")(writer, None, time, *fields)

    def call(self, where, time, name, *records):
        """A call that takes 10 ns, with its records at its start."""
        self.put(where, time, "Enter", name)
        for record in records:
            self.put(where, time, *record)
        self.put(where, time + 10, "Leave", name)

    def close(self):
        for (rank, thread), writer in self.writers.items():
            records = lib.EvtWriter_GetNumberOfEvents(writer)
            self.define("Location", thread << 32 | rank, f"T{thread}",
                        lib.LOCATION_TYPE_CPU_THREAD, records, rank)
            lib.Archive_CloseEvtWriter(self.handle, writer)
        lib.Archive_CloseEvtFiles(self.handle)
        lib.Archive_Close(self.handle)
        return self.anchor


def library_counts(folder):
    """What the OTF2 tools make of an export, which has to obey the rules of its consumers."""
    anchor = folder / "traces.otf2"
    assert not run("otf2-print", "-Werror", "--silent", anchor).stderr
    assert "INVALID" not in run("otf2-print", "-A", anchor).stdout
    counts, stacks, requests = Counter(), {}, set()
    with otf2.reader.open(str(anchor)) as trace:
        threaded = len(trace.definitions.locations) > len(trace.definitions.location_groups)
        for location, event in trace.events:
            kind = type(event).__name__
            counts[kind] += 1
            stack = stacks.setdefault(location, [])
            if kind == "Enter":
                stack.append(event.region)
                if event.region.name.startswith("MPI_"):
                    assert event.region.source_file == "MPI"
            elif kind == "Leave":
                assert stack.pop() is event.region
                notes = {key.name: value for key, value in (event.attributes or {}).items()}
                counts["calls"] += notes.get("count", 1)
            elif kind in ("MpiSend", "MpiIsend"):
                counts["sent"] += 1
                counts["bytes"] += event.msg_length
            elif kind in ("MpiRecv", "MpiIrecv"):
                counts["received"] += 1
            elif kind == "MpiCollectiveEnd":
                assert "HANDLE" not in str(event.collective_op)
            if kind in ("MpiIsend", "MpiIrecvRequest"):
                assert event.request_id < 2**32
                requests.add((location.group, event.request_id))
            elif kind in ("MpiIsendComplete", "MpiIrecv", "MpiRequestCancelled") and not threaded:
                requests.remove((location.group, event.request_id))
    assert not any(stacks.values())
    return counts
