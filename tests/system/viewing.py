"""Starts `ranktrace view`, and asks it what the page would."""

import json
import signal
import struct
from collections import namedtuple
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

from harness import RANKTRACE, finish, start

TILE_COLUMNS = 256
NO_PATH = 0xffffff
# The tests may themselves run under ssh, on a desktop, or in a job.
PLAIN = dict.fromkeys(["SSH_CONNECTION", "SSH_CLIENT", "SSH_TTY", "DISPLAY", "WAYLAND_DISPLAY",
                       "BROWSER", "SLURMD_NODENAME"], "")

Column = namedtuple("Column", "work call burst work_share mpi_share wait_share kind")


def rows_of(tile):
    columns = []
    for first, second, shares in struct.iter_unpack("<II4s", tile):
        column = Column(first & NO_PATH, second & NO_PATH, second >> 24, *shares)
        columns += [column] * ((first >> 24) + 1)
    assert len(columns) % TILE_COLUMNS == 0
    return [columns[at:at + TILE_COLUMNS] for at in range(0, len(columns), TILE_COLUMNS)]


class View:
    """A context manager. Afterwards `ended` has what the command printed beyond the address."""

    def __init__(self, trace, *flags, env=None, **options):
        self.process = start(RANKTRACE, "view", trace, *flags, env={**PLAIN, **(env or {})},
                             **options)
        # A byte at a time, so that no buffer swallows the lines after it.
        line = b"".join(iter(lambda: self.process.stdout.buffer.raw.read(1).strip(), b""))
        assert line, finish(self.process, None).stderr
        self.url = line.decode()
        self.port, self.prefix = urlsplit(self.url).port, urlsplit(self.url).path

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGINT)
        self.ended = finish(self.process)

    def send(self, path, method="GET", body=None, **headers):
        """The response to a request for a whole path, with its body as `data`."""
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        connection.request(method, path, body,
                           {name.replace("_", "-"): value for name, value in headers.items()})
        response = connection.getresponse()
        response.data = response.read()
        connection.close()
        return response

    def raw(self, request, body=None):
        response = self.send(f"{self.prefix}api/{request}", "GET" if body is None else "POST",
                             body)
        assert response.status == 200, response.data
        return response.data

    def get(self, route, **parameters):
        query = urlencode({name.rstrip("_"): value for name, value in parameters.items()})
        return json.loads(self.raw(f"{route}?{query}"))

    def tile(self, shift, x=0, group="lane", merge=0, y=0, **more):
        query = urlencode(dict(group=group, merge=merge, y=y, shift=shift, x=x, **more))
        return rows_of(self.raw(f"tile?{query}"))

    def overlay(self, shift, x=0, group="lane", merge=0, y=0):
        return self.get("overlay", group=group, merge=merge, y=y, shift=shift, x=x)

    def path_names(self):
        run = self.get("run")
        return [run["regions"][path["region"]]["name"] for path in run["paths"]]
