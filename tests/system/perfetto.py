"""Decodes a Perfetto trace from protobuf's wire format, and follows its events as Perfetto does:
by time, and in the file's order where times tie. The numbers are perfetto_trace.proto's."""

import struct
from collections import defaultdict
from dataclasses import dataclass, field

BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4


def decode(data):
    """The values of each field, as lists of numbers or bytes."""
    fields, at = defaultdict(list), 0

    def varint():
        nonlocal at
        value = shift = 0
        while True:
            value, shift, at = value | (data[at] & 127) << shift, shift + 7, at + 1
            if data[at - 1] < 128:
                return value

    while at < len(data):
        number, wire = divmod(varint(), 8)
        if wire == 0:
            fields[number].append(varint())
            continue
        size = {1: lambda: 8, 2: varint}[wire]()
        assert at + size <= len(data)
        fields[number].append(data[at:at + size])
        at += size
    return fields


@dataclass
class Slice:
    track: int
    name: str
    begin: int
    end: int
    parent: "Slice"
    arguments: dict = field(default_factory=dict)


class Trace:
    def __init__(self, path):
        self.tracks, self.slices, self.flows = {}, [], []
        self.counters = defaultdict(list)
        self.names = {2: {}, 3: {}}
        events = []
        for packet in map(decode, decode(path.read_bytes())[1]):
            assert packet[10] == [1]
            for data in map(decode, packet[12]):
                for table, names in self.names.items():
                    names.update((entry[1][0], entry[2][0].decode())
                                 for entry in map(decode, data[table]))
            for track in map(decode, packet[60]):
                above = self.tracks[track[5][0]] if track[5] else ()
                self.tracks[track[1][0]] = (*above, track[2][0].decode())
            events += [(packet[8][0], decode(event)) for event in packet[11]]
        self.stacks, self.started = defaultdict(list), {}
        for time, event in sorted(events, key=lambda timed: timed[0]):
            self.follow(time, event)
        assert not any(self.stacks.values()) and not self.started

    def follow(self, time, event):
        [kind], [track] = event[9], event[11]
        stack = self.stacks[track]
        if kind == COUNTER:
            self.counters[self.tracks[track]] += struct.unpack("<d", event[44][0])
            return
        if kind == END:
            own = stack.pop()
            own.end = time
        else:
            own = Slice(self.tracks[track], self.names[2][event[10][0]], time, time,
                        stack[-1] if stack else None)
            self.slices.append(own)
            stack += [own] * (kind == BEGIN)
        for argument in map(decode, event[4]):
            [value] = argument[3] + argument[4] + argument[6]
            own.arguments[self.names[3][argument[1][0]]] = value
        self.flows += [(self.started.pop(flow), own) for flow in event[48]]
        for flow in event[47]:
            assert self.started.setdefault(flow, own) is own

    def named(self, name):
        return [own for own in self.slices if own.name == name]
