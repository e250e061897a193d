"""What `export --format html` embeds. The browser's tests open such files."""

import base64
import json
import random
import re
import zlib

import pytest
from archives import Archive
from harness import ranktrace, sample, synth
from viewing import TILE_COLUMNS, View, rows_of


class Page:
    def __init__(self, folder, source, *flags):
        path = folder / "page.html"
        self.said = ranktrace("export", source, "--format", "html", "-o", path, *flags).stderr
        self.text = path.read_text()
        self.data = json.loads(re.search(r'id="embedded">(.*?)</script>', self.text, re.S)[1])

    def raw(self, request):
        return zlib.decompress(base64.b64decode(self.data["answers"][request]))

    def get(self, request):
        return json.loads(self.raw(request))


def test_the_file_has_the_servers_answers_as_far_as_it_says(tmp_path):
    trace = synth(tmp_path / "t", "halo3d", 130, 4, "--slow-ranks", 5)
    page = Page(tmp_path, trace)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["page.html", "t"]
    assert len(page.text) <= 10**7 and "zooms to" in page.data["note"] in page.said
    zoom, end = page.data["zoom"], page.get("run")["timeline"]["end_ns"]
    assert zoom["least_merge"]["lane"] == 0 and end >> zoom["least_shift"] > 10_000
    wanted = {f"{route}?group={group}&merge={merge}&y={y}&shift={shift}&x={x}"
              for route in ("tile", "overlay")
              for group, merge, high in (("lane", 0, 3), ("lane", 1, 2), ("lane", 2, 1),
                                         ("node", 0, 1))
              for y in range(high) for shift in range(zoom["least_shift"], zoom["top_shift"] + 1)
              for x in range((end >> shift) // TILE_COLUMNS + 1)}
    answers = set(page.data["answers"])
    assert wanted <= answers
    with View(trace) as view:
        others = sorted(answers - wanted)
        for request in others[:12] + random.Random(1).sample(sorted(answers), 60):
            assert page.raw(request) == view.raw(request)


def test_the_file_needs_nothing_else_and_no_name_is_markup(tmp_path):
    name = "</script><img src=x>"
    archive = Archive(tmp_path / "archive", 1)
    archive.call(0, 100, name)
    page = Page(tmp_path, archive.close())
    assert name in [region["name"] for region in page.get("run")["regions"]]
    assert "<img src=x" not in page.text
    assert not re.search(r'<[a-z]+ [^>]*(src|href)="(?!data:)', page.text)
    [script] = re.findall(r'<script type="module" src="data:[^,]*,(.*?)"', page.text)
    code = base64.b64decode(script).decode()
    assert "class Timeline" in code and not re.search(r"(?m)^(import|export) ", code)


def test_a_part_holds_only_its_ranks_and_its_time(tmp_path):
    trace = synth(tmp_path / "t", "ring", 8, 20)
    page = Page(tmp_path, trace, "--ranks", "2,5", "--from", "500us", "--to", "1ms")
    run, shift = page.get("run"), page.data["zoom"]["top_shift"]
    assert [lane["rank"] for lane in run["lanes"]] == [2, 5]
    assert (run["timeline"]["begin_ns"], run["timeline"]["end_ns"]) == (500_000, 1_000_000)
    assert page.get("values?metric=0")["values"] == pytest.approx([500e-6] * 2)
    shown = sum(sum(column[3:6]) for x in (0, 1) for row in rows_of(
        page.raw(f"tile?group=lane&merge=0&y=0&shift={shift}&x={x}")) for column in row)
    assert shown / 255 * 2**shift == pytest.approx(2 * 500_000, rel=1e-3)
    cells = page.get("matrix?by=rank&merge=0&y=0&x=0")["cells"]
    assert [cell[:2] for cell in cells] == [[1, 2], [2, 3], [4, 5], [5, 6]]


def test_a_profile_becomes_a_page_too(tmp_path):
    page = Page(tmp_path, sample("cubex/dense-index.cubex"))
    time = [metric["name"] for metric in page.get("trees")["metrics"]].index("time")
    assert page.data["zoom"] is None
    assert sum(page.get(f"values?metric={time}")["values"]) == pytest.approx(280)
