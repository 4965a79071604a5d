"""What an INPUT stands for: directories, periods and URLs."""
import base64
import http.server
import os
import socket
import threading
import time

import pytest

from handmade import write_profile
from support import WICK, run, top, wick
from terminal import terminal_session

NOON = 1798200000  # 2026-12-25T12:00:00Z
DIRECT = {**os.environ, "no_proxy": "*"}


def leaves(*arguments, **options):
    return sorted(row["name"] for row in top(*arguments, **options)["rows"])


def write_windows(folder, kind, measure=("cpu", "milliseconds")):
    return [write_profile(folder / f"{kind}-20261225T120{minute}00.000Z.pb.gz", {name: 1},
                          start_s=NOON + 60 * minute, measure=measure)
            for minute, name in enumerate("abc")]


def test_a_period_picks_windows_without_reading_the_others(tmp_path):
    files = write_windows(tmp_path, "cpu")
    period = "--since", "2026-12-25T12:01Z", "--until", "2026-12-25T13:02+01:00"
    assert leaves(*period, *files) == ["b"]
    assert leaves("--since", "2026-12-25 07:01", tmp_path, env={"TZ": "EST5"}) == ["b", "c"]
    assert top("--base", files[0], *period, tmp_path)["change"] == 0
    files[0].write_text("junk")
    assert leaves(*period, tmp_path) == ["b"]
    assert "the last at 2026-12-25 12:02:00Z" in wick(
        "top", "--since", "2027-01-01", tmp_path, env={"TZ": "UTC"}, status=1).stderr


def test_an_age_counts_back_from_now(tmp_path):
    now = int(time.time())
    files = [write_profile(tmp_path / f"{name}.pb.gz", {name: 1}, start_s=start)
             for name, start in [("old", now - 7200), ("new", now - 60), ("undated", 0)]]
    assert leaves("--since", "1h", *files) == ["new"]
    assert leaves("--until", "1h", tmp_path) == ["old"]
    assert "undated.pb.gz: left out" in wick("top", "--since", "1h", *files).stderr


@pytest.mark.parametrize("kind", ["heap", "peak", "mapped", "threads", "goroutine"])
def test_of_snapshots_only_the_newest_counts(kind, tmp_path):
    write_windows(tmp_path / "one", kind)
    write_windows(tmp_path / "two", kind)[0].write_text("junk")
    assert leaves("--kind", kind, tmp_path / "one") == leaves(tmp_path / "two") == ["c"]
    assert leaves("--until", f"@{NOON + 61}", tmp_path / "two") == ["b"]
    assert top(tmp_path / "one", tmp_path / "two")["total"] == 2


def test_a_sample_type_tells_the_kind(tmp_path):
    write_windows(tmp_path, "cpu")
    write_windows(tmp_path, "heap", ("inuse_space", "bytes"))
    write_windows(tmp_path, "allocs", ("alloc_space", "bytes"))
    assert top(tmp_path)["type"] == "cpu"
    assert leaves("--type", "inuse_space", tmp_path) == ["c"]
    assert leaves("--type", "alloc_space", tmp_path) == ["a", "b", "c"]


def test_inputs_that_do_not_add_up_are_named(tmp_path):
    cpu = write_profile(tmp_path / "cpu.pb.gz", {"a": 1})
    heap = write_profile(tmp_path / "heap.pb.gz", {"a": 1}, measure=("inuse_space", "bytes"))
    assert wick("top", cpu, heap, status=1).stderr.startswith(f"wick: {heap}: ")
    assert "cannot compare with the base" in wick("top", "--base", heap, cpu, status=1).stderr


def test_a_readers_warning_goes_to_stderr(tmp_path):
    path = tmp_path / "stacks.folded"
    path.write_text("main;a 3\nmain;b 4\nno count here\nmain;c 5\n")
    result = wick("top", path)
    assert result.stderr.startswith(f"wick: {path}: skipped 1 ") and "skipped" not in result.stdout


def test_a_long_merge_shows_progress_on_a_terminal(tmp_path):
    quick, slow = write_profile(tmp_path / "quick.pb.gz", {"a": 1}), tmp_path / "slow"
    os.mkfifo(slow)
    with terminal_session("top", slow, quick, columns=80) as shown, slow.open("wb") as writer:
        time.sleep(0.4)
        writer.write(quick.read_bytes())
    assert "] 1/2\r " in shown[0]


@pytest.fixture
def server(tmp_path):
    profile = write_profile(tmp_path / "served.pb.gz", {"served": 1})
    password = "Basic " + base64.b64encode(b"alice:hunter2").decode()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = {
                "/profile": (200, {}, profile.read_bytes()),
                "/private": (200 if self.headers["Authorization"] == password else 401, {},
                             profile.read_bytes()),
                "/moved": (302, {"Location": "/profile"}, b""),
                "/loop": (302, {"Location": "/loop"}, b""),
                "/local": (302, {"Location": f"file://{profile}"}, b""),
                "/huge": (200, {"Content-Length": 2 << 30}, b""),
                "/cut": (200, {"Content-Length": 100}, b"short"),
                "/page": (200, {}, b"<html></html>"),
            }.get(self.path.partition("?")[0],
                  (404, {"Content-Type": "text/plain"}, f"no {self.path} here\n".encode()))
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        thread = threading.Thread(target=httpd.serve_forever, args=[0.01])
        thread.start()
        yield f"127.0.0.1:{httpd.server_port}"
        httpd.shutdown()
        thread.join()


def test_a_url_is_an_input(server):
    for url in f"{server}/profile?seconds=1", f"{server}/moved", f"alice:hunter2@{server}/private":
        assert leaves(f"http://{url}", env=DIRECT) == ["served"]
    assert "no /x here" in wick("top", f"http://{server}/x", env=DIRECT, status=1).stderr
    written = wick("convert", "--to", "speedscope", f"http://alice:hunter2@{server}/private",
                   env=DIRECT).stdout
    assert "served" in written and "hunter2" not in written


@pytest.mark.parametrize("path, message", [
    ("missing", "status 404"), ("loop", "redirects"), ("local", "Unsupported protocol"),
    ("huge", "limit of 1.00GiB"), ("cut", "partial"), ("page", "not a profile"),
])
def test_a_failed_fetch_says_why_and_keeps_secrets(server, path, message):
    said = wick("top", f"http://alice:hunter2@{server}/{path}?token=hunter2", env=DIRECT,
                status=1).stderr
    assert said.startswith(f"wick: http://{server}/{path}: ") and message in said
    assert "hunter2" not in said and "alice" not in said


def test_other_urls_fail_quickly(tmp_path):
    assert "only http and https" in wick("top", f"file://{tmp_path}/x", status=1).stderr
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/"
        assert "Connection refused" in wick("top", url, env=DIRECT, status=1).stderr


def test_the_command_does_not_link_libcurl():
    assert "libcurl" not in run("readelf", "-d", WICK).stdout
