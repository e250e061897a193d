"""Measures `ranktrace view` on `synth halo3d`: the index beside `report`, and zooming and panning
beside the same on a trace a hundredth the size.

Example: python3 bench/view.py --calls 5000000 zoom
"""

import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from table import ROOT, Row, measure, option_parser, show

CALLS_A_STEP = 14
TILE_COLUMNS, TILE_ROWS = 256, 64
# A timeline that fills a large window, with columns of 1 to 2 pixels and rows of at least 2.
SCREEN_COLUMNS, SCREEN_ROWS = 1600, 400
SHORTEST_VIEW_NS = 10_000
VIEWS = 200
PAGE_BENCH = ROOT / "bench" / "viewer_page.js"


class Server:
    def __init__(self, ranktrace: Path, trace: Path) -> None:
        started = time.perf_counter()
        self.process = subprocess.Popen([ranktrace, "view", trace, "--no-browser",
                                         "--tmp", trace.parent], text=True,
                                        stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        assert self.process.stdout
        self.url = self.process.stdout.readline().strip()
        self.startup_s = time.perf_counter() - started
        if not self.url:
            sys.exit(f"ranktrace view {trace} failed")
        self.address = urlsplit(self.url)
        self.run = json.loads(self.get("run"))

    def get(self, request: str, body: str | None = None) -> bytes:
        with closing(HTTPConnection(self.address.netloc)) as connection:
            connection.request("POST" if body else "GET", f"{self.address.path}api/{request}",
                               body)
            response = connection.getresponse()
            answer = response.read()
        if response.status != 200:
            sys.exit(f"{request} failed: {answer.decode()}")
        return answer

    def page(self) -> dict[str, float]:
        figures: dict[str, float] = json.loads(
            subprocess.check_output(["node", PAGE_BENCH, self.url], cwd=ROOT))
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
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


@dataclass(frozen=True)
class Bench:
    ranktrace: Path
    folder: Path
    ranks: int
    calls: int

    def trace(self, part: int = 1) -> Path:
        steps = max(1, round(self.calls / part / self.ranks / CALLS_A_STEP))
        trace = self.folder / f"{self.ranks}x{steps}.rtrace"
        if not trace.exists():
            measure([self.ranktrace, "synth", "halo3d", "--ranks", self.ranks, "--steps", steps,
                     "--slow-ranks", self.ranks // 3, "-o", trace])
        return trace

    @contextmanager
    def serve(self, trace: Path) -> Iterator[Server]:
        server = Server(self.ranktrace, trace)
        try:
            yield server
        finally:
            server.process.terminate()
            server.process.wait()

    def indexed(self, part: int = 1) -> Path:
        with self.serve(self.trace(part)):
            return self.trace(part)


def index(bench: Bench) -> Iterator[Row]:
    trace = bench.trace()
    Path(f"{trace}.ranktrace-index").unlink(missing_ok=True)
    report = measure([bench.ranktrace, "report", trace, "--tmp", bench.folder])
    with bench.serve(trace) as server:
        yield Row("Building the index", "s", server.startup_s, report.seconds, "report", 2)
        yield Row("Server's peak memory, building", "MiB", server.peak_mib(), 1024, "limit", 1)
    size = Path(f"{trace}.ranktrace-index").stat().st_size
    print(f"(the index has {size / bench.calls:.1f} bytes a call)")


def picture(bench: Bench) -> Iterator[Row]:
    trace = bench.indexed()
    started = time.perf_counter()
    with bench.serve(trace) as server:
        server.get("report")
        server.get("strip")
        server.screen(0, server.run["timeline"]["end_ns"], 0, len(server.run["lanes"]))
        yield Row("From the command to the first picture's data", "s",
                  time.perf_counter() - started, 1, "limit", 1)
        if not shutil.which("node"):
            print("(node is absent, so the page is not measured)")
            return
        page = server.page()
        yield Row("Starting the server, and the page's first picture", "s",
                  server.startup_s + page["first_picture_s"], 1, "limit", 1)
        yield Row("A zoom or pan drawn in the page, 95th percentile", "ms",
                  1000 * page["step_p95_s"], 100, "limit", 1)
        with bench.serve(bench.indexed(100)) as small:
            yield Row("The same", "ms", 1000 * page["step_p95_s"],
                      1000 * small.page()["step_p95_s"], "1/100 the size", 2)
        yield Row("Page's memory", "MB", page["page_bytes"] / 1e6, 300, "limit", 1)


def zoom(bench: Bench) -> Iterator[Row]:
    with bench.serve(bench.indexed()) as large, bench.serve(bench.indexed(100)) as small:
        pairs = [(large.random_screen(random.Random(seed)),
                  small.random_screen(random.Random(seed))) for seed in range(VIEWS)]
        slow, beside = (1000 * sorted(times)[VIEWS * 95 // 100] for times in zip(*pairs))
        yield Row("A zoom or pan, 95th percentile", "ms", slow, 100, "limit", 1)
        yield Row("The same", "ms", slow, beside, "1/100 the size", 2)
        yield Row("Server's peak memory, serving", "MiB", large.peak_mib(), 1024, "limit", 1)


MEASURES = {"index": index, "zoom": zoom, "picture": picture}


def main() -> int:
    parser = option_parser(__doc__, MEASURES)
    parser.add_argument("--calls", type=int, default=100_000_000, help="in the large trace")
    parser.add_argument("--ranks", type=int, default=1024)
    parser.add_argument("--keep", type=Path, metavar="DIR",
                        help="keep the traces and indexes here, and use those of an earlier run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        bench = Bench(options.build / "bin" / "ranktrace", folder, options.ranks, options.calls)
        return show(row for name in options.measures for row in MEASURES[name](bench))


if __name__ == "__main__":
    sys.exit(main())
