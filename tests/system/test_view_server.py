"""The command `view`: its guards, what it prints, and the keeping of its index."""

import getpass
import json
import os
import re
import resource
import socket
import time
import zlib
from pathlib import Path

import pytest
from harness import ROOT, ranktrace, synth
from viewing import View

STATE_VIEW = (ROOT / "tests" / "browser" / "states.cfg").read_text()


@pytest.fixture
def trace(tmp_path):
    (tmp_path / "runs").mkdir()
    return synth(tmp_path / "runs" / "t.rtrace", "ring", 4, 300)


@pytest.fixture(scope="module")
def view(tmp_path_factory):
    with View(synth(tmp_path_factory.mktemp("view") / "t", "ring", 4, 10)) as started:
        yield started


def index_of(trace):
    return Path(f"{trace}.ranktrace-index")


def test_it_listens_on_loopback_only_with_a_new_token_each_time(view, trace):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[0-9a-f]{32}/", view.url)
    listeners = [row.split()[1] for name in ("tcp", "tcp6")
                 if (table := Path("/proc/net", name)).exists()
                 for row in table.read_text().splitlines() if row.split()[3] == "0A"]
    assert [address for address in listeners if address.endswith(f":{view.port:04X}")] == [
        f"0100007F:{view.port:04X}"]
    with View(trace) as other:
        assert other.prefix != view.prefix


def test_nothing_is_served_without_the_token(view):
    token = view.prefix.strip("/")
    wrong = token[:-1] + ("1" if token[-1] == "0" else "0")
    for path in ("/", "/api/run", "/index.html", f"/{wrong}/", f"/{token[:-1]}/", f"/{token}0/",
                 f"/api/run?token={token}"):
        response = view.send(path)
        assert response.status == 403 and token.encode() not in response.data
    assert view.send(f"/{token}").getheader("Location") == f"{token}/"


@pytest.mark.parametrize("host, status", [
    ("localhost:9", 200), ("127.0.0.1", 200), ("[::1]:8000", 200), ("example.invalid", 403),
    ("127.0.0.1.example.invalid", 403), ("localhost:80.example.invalid", 403), ("", 403)])
def test_only_a_loopback_name_is_a_host(view, host, status):
    assert view.send(f"{view.prefix}api/run", Host=host).status == status


def test_the_page_is_served_from_the_executable_and_no_file_by_its_path(view):
    page = view.send(view.prefix)
    assert page.data == (ROOT / "web" / "index.html").read_bytes()
    assert "script-src 'self'" in page.getheader("Content-Security-Policy")
    script = view.send(f"{view.prefix}main.js")
    assert script.getheader("Content-Type").startswith("text/javas")
    assert script.data.count(b"class Run {") == 1 and not re.search(rb"(?m)^import ", script.data)
    for name in ("../README.md", "%2e%2e/README.md", str(ROOT / "README.md"), "api/../main.js"):
        assert view.send(view.prefix + name).status == 404


@pytest.mark.parametrize("request_", [
    "nothing", "tile", "tile?group=lane&merge=0&y=1&shift=0&x=0",
    "tile?group=lane&merge=0&y=0&shift=55&x=0", "tile?group=lane&merge=0&y=0&shift=54&x=1",
    "tile?group=lane&merge=0&y=0&shift=0&x=-1", "tile?group=lane&merge=0&y=0&shift=0&x=0&layer=1",
    "overlay?group=core&merge=0&y=0&shift=0&x=0", "at?lane=4&time=0", "at?lane=0&time=1e3",
    "at?lane=0&time=99999999999999999999", "interval?from=2&to=1",
    "interval?from=0&to=1&first_lane=3&lanes=2", "find?regions=1,,2&time=0&direction=next",
    "values?metric=9999", "values?metric=0&path=9999", "matrix?by=rank&merge=0&y=1&x=0", "cfg",
    "run?" + "a=1&" * 50, pytest.param("run?a=" + "1" * 20_000, id="long")])
def test_a_bad_request_is_explained_and_the_server_goes_on(view, request_):
    response = view.send(f"{view.prefix}api/{request_}")
    assert 400 <= response.status < 500 and json.loads(response.data)["error"]
    assert len(view.get("run")["lanes"]) == 4


def test_many_tiles_come_in_one_answer_as_they_would_alone(view):
    parts = [f"{route}?group=lane&merge={merge}&y=0&shift=12&x={x}"
             for route in ("tile", "overlay") for merge in (0, 1) for x in range(4)]
    expected = b"".join(len(data).to_bytes(4, "little") + data for data in map(view.raw, parts))
    assert view.raw("tiles", "\n".join(parts).encode()) == expected
    assert view.raw("tiles", "\r\n\r\n".join(parts + [""]).encode("utf-8-sig")) == expected
    assert view.raw("tiles", b"") == b""
    for lines, status, words in (([*parts, "tile?group=lane"], 400, "merge must be"),
                                 ([parts[0], "tiles"], 400, "line 2"), (["\0"], 400, ""),
                                 (parts[:1] * 129, 413, "at most 128")):
        response = view.send(f"{view.prefix}api/tiles", "POST", "\n".join(lines).encode())
        assert response.status == status and words in json.loads(response.data)["error"]


def test_oversized_and_malformed_requests_are_refused(view):
    cfg = f"{view.prefix}api/cfg"
    assert view.send(cfg, "POST", Content_Length=str(2**40)).status == 413
    assert view.send(cfg, "POST", iter([b"x" * 2**19] * 3)).status == 413
    assert view.send(cfg, "POST", b"\xff\0not a view").status == 422
    assert view.send(cfg, "DELETE").status == 405
    for head, status in ((f"GET {view.prefix} HTTP/1.0\r\n\r\n", b"403"),
                         (f"GET {view.prefix} HTTP/1.1\r\nno colon\r\n\r\n", b"400"),
                         (f"GET / HTTP/1.1\r\nCookie: {'x' * 70_000}\r\n\r\n", b"431")):
        with socket.create_connection(("127.0.0.1", view.port), 60) as connection:
            connection.sendall(head.encode())
            assert connection.recv(64).split()[1] == status
    assert len(view.get("run")["lanes"]) == 4


def test_a_posted_view_is_the_same_however_it_was_saved(view):
    def layer(data):
        answer = json.loads(view.raw("cfg", data))
        tile = view.tile(13, layer=answer.pop("layer"))
        return answer, tile

    expected = layer(STATE_VIEW.encode())
    assert "Running" in [value["label"] for value in expected[0]["values"]]
    for data in (STATE_VIEW.replace("\n", "\r\n\r\n").strip().encode("utf-8-sig"),
                 STATE_VIEW.replace("window_type ", "window_type\t").encode("utf-16")):
        assert layer(data) == expected


def test_a_view_of_a_trace_that_has_changed_since_is_refused(trace):
    with View(trace) as view:
        synth(trace, "ring", 3, 1, "--force")
        response = view.send(f"{view.prefix}api/cfg", "POST", STATE_VIEW.encode())
    assert response.status == 422 and b"has changed" in response.data


@pytest.mark.parametrize("more, target", [
    ({"SSH_CONNECTION": "192.0.2.1 50000 192.0.2.7 22"}, "{user}@192.0.2.7"),
    ({"SSH_CONNECTION": "192.0.2.1 50000 192.0.2.7 2222"}, "-p 2222 {user}@192.0.2.7"),
    ({"SSH_CONNECTION": "192.0.2.1 50000 192.0.2.7 22", "SLURMD_NODENAME": "n5"},
     "-J {user}@192.0.2.7 {user}@n5")])
def test_under_ssh_it_prints_the_tunnel_and_compresses(trace, more, target):
    with View(trace, env=more) as view:
        packed = view.send(f"{view.prefix}api/run", Accept_Encoding="gzip, deflate")
        assert zlib.decompress(packed.data) == view.raw("run")
    assert view.ended.stdout.splitlines()[-1] == (
        f"ssh -L {view.port}:127.0.0.1:{view.port} -N {target.format(user=getpass.getuser())}")


def test_the_browser_gets_the_token_in_a_private_file(trace, tmp_path):
    browser, seen = tmp_path / "browser", tmp_path / "seen"
    browser.write_text(f'#!/bin/sh\necho "$1" > {seen}.new && mv {seen}.new {seen}\n')
    browser.chmod(0o755)
    with View(trace, "--no-browser", env={"BROWSER": str(browser), "TMPDIR": str(tmp_path)}):
        assert not list(tmp_path.glob("*.html"))
    with View(trace, env={"BROWSER": str(browser)}) as view:
        deadline = time.monotonic() + 60
        while not seen.exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        signpost = Path(seen.read_text().strip())
        assert view.url in signpost.read_text() and signpost.stat().st_mode & 0o077 == 0
    assert not signpost.exists() and view.ended.stdout == ""


def test_a_port_is_used_if_it_is_free_and_bad_input_is_refused(view, trace, tmp_path):
    assert "leave out --port" in ranktrace("view", trace, "--port", view.port, status=1).stderr
    with View(trace) as first:
        pass
    with View(trace, "--port", first.port) as second:
        assert second.port == first.port
    ranktrace("view", trace, "--port", 65536, status=2)
    (tmp_path / "notes").write_text("no trace")
    for name in ("notes", "absent"):
        failed = ranktrace("view", tmp_path / name, status=1)
        assert name in failed.stderr and not failed.stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == ["notes", "runs"]


def test_the_index_is_built_once_and_again_when_the_trace_changes(trace):
    inodes = []
    for _ in range(2):
        with View(trace):
            inodes.append(index_of(trace).stat().st_ino)
    assert inodes[0] == inodes[1] and index_of(trace).stat().st_mode & 0o077 == 0
    synth(trace, "ring", 5, 300, "--force")
    with View(trace) as view:
        assert len(view.get("run")["lanes"]) == 5
    assert "out of date" in view.ended.stderr


@pytest.mark.parametrize("damage", [lambda data: data[:-1], lambda data: b"",
                                    lambda data: data[:32] + b"\xff" * 288 + data[320:],
                                    lambda data: data[:-9] + b"x" * 9])
def test_a_damaged_index_is_made_again(trace, damage):
    with View(trace) as view:
        tile = view.tile(17)
    index_of(trace).write_bytes(damage(index_of(trace).read_bytes()))
    with View(trace) as view:
        assert view.tile(17) == tile
    assert "damaged" in view.ended.stderr


def test_damage_deep_in_an_index_is_an_error_and_not_a_wrong_picture(trace):
    with View(trace) as view:
        size = index_of(trace).stat().st_size
        with index_of(trace).open("r+b") as file:
            file.write(bytes(size))
        response = view.send(f"{view.prefix}api/tile?group=lane&merge=0&y=0&shift=17&x=0")
        assert response.status == 500 and b"damaged" in response.data
    assert not index_of(trace).exists()


def test_a_read_only_folder_or_a_strange_file_sends_the_index_to_the_cache(trace, tmp_path):
    env = {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    trace.parent.chmod(0o555)
    with View(trace, env=env):
        kept, = (tmp_path / "cache" / "ranktrace").iterdir()
    trace.parent.chmod(0o755)
    inode = kept.stat().st_ino
    with View(trace, env=env):
        assert kept.stat().st_ino == inode and os.listdir(trace.parent) == [trace.name]
    kept.unlink()
    index_of(trace).write_text("mine")
    with View(trace, env=env):
        assert kept.exists() and index_of(trace).read_text() == "mine"


def test_no_room_for_the_index_is_an_error_that_leaves_nothing(trace, tmp_path):
    failed = ranktrace("view", trace, status=1, env={"XDG_CACHE_HOME": str(tmp_path / "cache")},
                       preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2048, 2048)))
    assert "--tmp" in failed.stderr and os.listdir(trace.parent) == [trace.name]
    assert not list((tmp_path / "cache" / "ranktrace").iterdir())
