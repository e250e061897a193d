"""Measures `ranktrace view` on `synth halo3d`: the index beside `report`, and zooming and panning
beside the same on a trace a hundredth the size.

Example: python3 bench/view.py --calls 5000000 zoom
"""

import json
import random
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from running import LONGEST_COMMAND_S, Failure, execute, measure
from table import HALO_CALLS_A_STEP, ROOT, Bench, Row, at_most, option_parser, run_parts

TILE_COLUMNS, TILE_ROWS = 256, 64
# A timeline that fills a large window, with columns of 1 to 2 pixels and rows of at least 2.
SCREEN_COLUMNS, SCREEN_ROWS = 1600, 400
SHORTEST_VIEW_NS = 10_000
VIEWS = 200
PAGE_BENCH = ROOT / "bench" / "viewer_page.js"


class Server:
    def __init__(self, pid: int, url: str, startup_s: float) -> None:
        self.pid, self.url, self.startup_s = pid, url, startup_s
        self.address = urlsplit(self.url)
        self.run = json.loads(self.get("run"))

    def get(self, request: str, body: str | None = None) -> bytes:
        with closing(HTTPConnection(self.address.netloc, timeout=LONGEST_COMMAND_S)) as connection:
            connection.request("POST" if body else "GET", f"{self.address.path}api/{request}",
                               body)
            response = connection.getresponse()
            answer = response.read()
        if response.status != 200:
            raise Failure(f"{request} failed: {answer.decode()}")
        return answer

    def page(self) -> dict[str, float]:
        figures: dict[str, float] = json.loads(execute(["node", PAGE_BENCH, self.url], ROOT))
        return figures

    def screen(self, begin: int, length: int, first_lane: int, lanes: int) -> float:
        """The seconds to get all tiles and overlays of a view, with none in any cache."""
        shift = (length // SCREEN_COLUMNS).bit_length()
        merge = ((lanes - 1) // SCREEN_ROWS).bit_length()
        wide, high = TILE_COLUMNS << shift, TILE_ROWS << merge
        requests = [f"{route}?group=lane&merge={merge}&y={y}&shift={shift}&x={x}"
                    for route in ("tile", "overlay")
                    for y in range(first_lane // high, (first_lane + lanes - 1) // high + 1)
                    for x in range(begin // wide, (begin + length - 1) // wide + 1)]
        started = time.perf_counter()
        self.get("tiles", "\n".join(requests))
        return time.perf_counter() - started

    def random_screen(self, chance: random.Random) -> float:
        """Any place and depth; half of the views have all ranks."""
        end, all_lanes = self.run["timeline"]["end_ns"], len(self.run["lanes"])
        length = int(SHORTEST_VIEW_NS * (end / SHORTEST_VIEW_NS) ** chance.random())
        lanes = max(1, int(all_lanes ** min(1, 2 * chance.random())))
        return self.screen(chance.randint(0, end - length), length,
                           chance.randint(0, all_lanes - lanes), lanes)

    def peak_mib(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


def trace_of(bench: Bench, part: int = 1) -> Path:
    ranks = bench.options.ranks
    steps = max(1, round(bench.options.calls / part / ranks / HALO_CALLS_A_STEP))
    return bench.halo(ranks, steps, "--slow-ranks", ranks // 3)


@contextmanager
def serve(bench: Bench, trace: Path) -> Iterator[Server]:
    started = time.perf_counter()
    with subprocess.Popen([bench.tool, "view", trace, "--no-browser", "--tmp", bench.folder],
                          text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert process.stdout and process.stderr
            url = process.stdout.readline().strip()
            if not url:
                raise Failure(f"ranktrace view {trace} failed: {process.stderr.read()}")
            yield Server(process.pid, url, time.perf_counter() - started)
        finally:
            process.terminate()


def indexed(bench: Bench, part: int = 1) -> Path:
    with serve(bench, trace_of(bench, part)):
        return trace_of(bench, part)


def index(bench: Bench) -> Iterator[Row]:
    trace = trace_of(bench)
    stored = Path(f"{trace}.ranktrace-index")
    stored.unlink(missing_ok=True)
    report = measure([bench.tool, "report", trace, "--tmp", bench.folder])
    with serve(bench, trace) as server:
        yield Row(f"Building the index, of {stored.stat().st_size / bench.options.calls:.1f} "
                  "bytes a call", "s", server.startup_s, report.seconds, "report", 2)
        yield at_most("Server's peak memory, building", "MiB", server.peak_mib(), 1024)


def zoom(bench: Bench) -> Iterator[Row]:
    with serve(bench, indexed(bench)) as large, serve(bench, indexed(bench, 100)) as small:
        pairs = [(large.random_screen(random.Random(seed)),
                  small.random_screen(random.Random(seed))) for seed in range(VIEWS)]
        slow, beside = (1000 * sorted(times)[VIEWS * 95 // 100] for times in zip(*pairs))
        yield at_most("A zoom or pan, 95th percentile", "ms", slow, 100)
        yield Row("The same", "ms", slow, beside, "1/100 the size", 2)
        yield at_most("Server's peak memory, serving", "MiB", large.peak_mib(), 1024)


def picture(bench: Bench) -> Iterator[Row]:
    trace = indexed(bench)
    started = time.perf_counter()
    with serve(bench, trace) as server:
        server.get("report")
        server.get("strip")
        server.screen(0, server.run["timeline"]["end_ns"], 0, len(server.run["lanes"]))
        yield at_most("From the command to the first picture's data", "s",
                      time.perf_counter() - started, 1)
        page = server.page()
        yield at_most("Starting the server, and the page's first picture", "s",
                      server.startup_s + page["first_picture_s"], 1)
    step_ms = 1000 * page["step_p95_s"]
    yield at_most("A zoom or pan drawn in the page, 95th percentile", "ms", step_ms, 100)
    with serve(bench, indexed(bench, 100)) as small:
        beside = 1000 * small.page()["step_p95_s"]
    yield Row("The same", "ms", step_ms, beside, "1/100 the size", 2)
    yield at_most("Page's memory", "MB", page["page_bytes"] / 1e6, 300)


def one_file(bench: Bench) -> Iterator[Row]:
    page = bench.folder / "page.html"
    execute([bench.tool, "export", indexed(bench), "--format", "html", "-o", page])
    yield at_most("The page as one file", "MB", page.stat().st_size / 1e6, 10)


PARTS = {"index": index, "zoom": zoom, "picture": picture, "one-file": one_file}


def main() -> int:
    parser = option_parser(__doc__, PARTS)
    parser.add_argument("--calls", type=int, default=100_000_000, help="in the large trace")
    parser.add_argument("--ranks", type=int, default=1024, help="of both traces")
    return run_parts(PARTS, parser)


if __name__ == "__main__":
    sys.exit(main())
