"""wick view: what its server gives out, and to whom. tests/web/view.test.js has the page."""
import contextlib
import http.client
import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from handmade import write_profile
from run_support import NOBODY, PATIENCE_S, Process, Running, read_until, wait_until
from support import WICK, needs_root, run, wick

START_S = 1_700_000_000
GET_STATUS = """import http.client, sys
connection = http.client.HTTPConnection(sys.argv[1])
connection.request("GET", sys.argv[2])
print(connection.getresponse().status)"""


class View(contextlib.ExitStack):
    def __init__(self, *arguments, stdin=subprocess.DEVNULL, **options):
        super().__init__()
        with contextlib.ExitStack() as undo:
            self.process = undo.enter_context(subprocess.Popen(
                [WICK, "view", *map(str, arguments)], stdin=stdin, stdout=subprocess.PIPE,
                stderr=subprocess.PIPE, start_new_session=True, **options))
            undo.callback(self.process.kill)
            self.url = urlsplit(read_until(self.process.stdout.fileno(), "\n").strip())
            self.push(undo.pop_all())

    def ask(self, path, headers=(), method="GET"):
        """Sends a request, and gives the connection without waiting."""
        connection = http.client.HTTPConnection(self.url.netloc, timeout=PATIENCE_S)
        self.callback(connection.close)
        connection.request(method, path, headers=dict(headers))
        return connection

    def get(self, path, status=200, **options):
        response = self.ask(path, **options).getresponse()
        body = response.read()
        assert response.status == status, body
        return body

    def totals(self, kind="cpu"):
        return [each["total"] for each in json.loads(self.get(f"/timeline?kind={kind}"))["windows"]]

    def workers(self):
        pid = self.process.pid
        return Path(f"/proc/{pid}/task/{pid}/children").read_text().split()

    def status_for(self, user, path):
        return int(run(sys.executable, "-Sc", GET_STATUS, self.url.netloc, path, user=user,
                       cwd="/").stdout)


def write_window(folder, index, value, kind="cpu"):
    start_s = START_S + 10 * index
    stamp = time.strftime("%Y%m%dT%H%M%S.000Z", time.gmtime(start_s))
    return write_profile(folder / f"{kind}-{stamp}.pb.gz", {f"main;work{index}": value},
                         start_s=start_s)


@pytest.fixture
def profile(tmp_path):
    return write_profile(tmp_path / "cpu.pb.gz", {"main;work": 30})


@pytest.fixture
def view(profile):
    with View(profile) as started:
        yield started


@pytest.fixture
def profile_path(view):
    return "/profile?kind=" + json.loads(view.get("/catalog"))["kind"]


def test_page_and_errors_have_safe_headers(view):
    assert view.url.hostname == "127.0.0.1"
    for path, content_type in [("/", "text/html"), ("/catalog", "application/json"),
                               ("/profile?kind=<b>", "text/plain")]:
        headers = view.ask(path).getresponse().headers
        assert headers.get_content_type() == content_type
        assert headers["X-Content-Type-Options"] == "nosniff"
        assert headers["Cache-Control"] == "no-store"
        assert headers["Cross-Origin-Resource-Policy"] == "same-origin"
        assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
        assert "Access-Control-Allow-Origin" not in headers
    assert view.get("/catalog", method="HEAD") == b""


def test_only_the_inputs_are_given_out(view, tmp_path):
    other = write_profile(tmp_path / "other.pb.gz", {"private": 1})
    for path in ["/other.pb.gz", "/../other.pb.gz", other, f"/profile?kind={other}",
                 "/profile?kind=other", "/timeline?kind=../other", f"/base?kind={other}",
                 f"/profile?kind=pid:{view.process.pid}"]:
        view.get(str(path), 404)


def test_bad_requests(view, profile_path):
    for query in ["since=1", "since=2&until=2", "since=-1&until=2", "since=1&until=1e3",
                  "since=1&until=" + "9" * 20, "type=" + "x" * 256]:
        view.get(f"{profile_path}&{query}", 400)
    view.get("/catalog", 405, method="POST")


def test_foreign_hosts_and_sites_are_refused(view):
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    for path, headers, status in [
        ("/", {"Host": "localhost:9"}, 200),
        ("/", {"Host": "other.example"}, 403),
        ("/catalog", {"Host": "127.0.0.1.other.example"}, 403),
        ("/catalog", {"Origin": f"http://{view.url.netloc}", "Sec-Fetch-Site": "same-origin"}, 200),
        ("/catalog", {"Origin": "http://127.0.0.1:9"}, 403),
        ("/catalog", {"Origin": "null"}, 403),
        ("/catalog", {"Sec-Fetch-Site": "same-site"}, 403),
        ("/catalog", link, 403),
        ("/", link, 200),
        ("/", {**link, "Sec-Fetch-Dest": "iframe"}, 403),
    ]:
        view.get(path, status, headers=headers)


@needs_root
def test_other_users_are_kept_out(profile):
    with View(profile, env={**os.environ, "SUDO_UID": "12345"}) as view:
        assert view.status_for(NOBODY, "/catalog") == 403
        assert view.status_for(12345, view.url.path + "catalog") == 200
    with View(profile, "--secret") as view:
        assert view.status_for(NOBODY, view.url.path + "catalog") == 200


def test_secret(profile):
    with View(profile, "--secret") as view, View(profile, "--secret") as other:
        view.get(view.url.path + "catalog")
        for path in ["/", "/catalog", view.url.path[:-2], other.url.path + "catalog"]:
            assert b"whole URL" in view.get(path, 403)


def test_directory_grows_and_shrinks(tmp_path):
    first = write_window(tmp_path, 0, 5)
    with View(tmp_path) as view:
        one = view.get("/profile?kind=cpu")
        write_window(tmp_path, 1, 7)
        write_window(tmp_path, 1, 9, "wall")
        write_window(tmp_path, 2, 3, "wall")
        assert view.totals() == [5, 7]
        assert json.loads(view.get("/catalog"))["kinds"] == ["cpu", "wall"]
        assert view.totals("wall") == [9, 3]
        assert view.get("/profile?kind=wall") != one
        assert view.get("/profile?kind=cpu") != one
        assert view.get(f"/profile?kind=cpu&since=0&until={(START_S + 10) * 1000}") == one
        first.unlink()
        write_window(tmp_path, 2, 4)
        assert view.totals() == [7, 4]


def test_standard_input_survives_a_reload(profile):
    with profile.open() as stdin, View("-", stdin=stdin) as view:
        path = "/profile?kind=" + json.loads(view.get("/catalog"))["kind"]
        assert view.get(path) == view.get(path) == view.get(path)


def test_bad_input_is_reported_before_serving(view, profile, tmp_path):
    (tmp_path / "junk").write_bytes(b"\x00\x01junk")
    write_window(tmp_path / "day", 0, 1)
    write_window(tmp_path / "day", 1, 1)
    for words, status, message in [
        (["missing"], 1, "missing"), (["junk"], 1, "junk"),
        ([], 1, "no run"), ([profile, "--base", "missing"], 1, "missing"),
        ([profile, "--type", "nope"], 1, "nope"), (["day", "--type", "nope"], 1, "nope"),
        (["day", "--kind", "heap"], 1, "heap"), (["day", "--since", "1m"], 1, "period"),
        ([2**22], 1, "no process"), ([profile, "--focus", "("], 2, "("),
        ([profile, "-p", "65536"], 2, "port"), ([profile, "-p", view.url.port], 1, "in use"),
    ]:
        result = wick("view", *words, status=status, cwd=tmp_path, timeout=PATIENCE_S)
        assert message in result.stderr and not result.stdout, words


def test_later_errors_are_text(tmp_path):
    window = write_window(tmp_path, 0, 5)
    with View(tmp_path) as view:
        window.write_bytes(b"\x00\x01junk")
        assert window.name.encode() in view.get("/profile?kind=cpu", 500)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_captures_block_nothing_and_end_with_their_client(tmp_path, build, stop):
    with Running(tmp_path, build("run_steps.c"), "pids", "read") as running, \
            View(f"pid:{running.command.pid}?for=1h") as view:
        slow = view.ask("/profile?kind=cpu")
        wait_until(view.workers)
        assert json.loads(view.get("/catalog"))["isLive"]
        view.get("/")
        slow.close()
        wait_until(lambda: not view.workers())

        for _ in range(6):
            view.ask("/profile?kind=cpu")
        wait_until(lambda: len(view.workers()) == 4)
        view.get("/catalog")
        workers = view.workers()
        os.killpg(view.process.pid, stop)
        assert view.process.wait(PATIENCE_S) == 0
        assert view.process.stderr.read() == b""
        assert not any(Path(f"/proc/{pid}").exists() for pid in workers)


def test_bare_pid_and_a_worker_that_dies(tmp_path, build):
    with Running(tmp_path, build("run_steps.c"), "pids", "read") as running:
        with View(running.command.pid) as view:
            assert view.get("/profile?kind=threads")
        with View(f"pid:{running.command.pid}?for=1h") as view:
            slow = view.ask("/profile?kind=cpu")
            wait_until(view.workers)
            with contextlib.closing(Process(int(view.workers()[0]))) as worker:
                worker.send(signal.SIGKILL)
            assert b"ended" in slow.getresponse().read()
            view.get("/catalog")


def test_serves_again_after_a_crowd(view):
    with contextlib.ExitStack() as crowd:
        for _ in range(200):
            crowd.enter_context(socket.create_connection((view.url.hostname, view.url.port)))
    view.get("/catalog")


def test_browser_opens_only_on_request(profile, tmp_path):
    browser = tmp_path / "browser"
    browser.write_text('#!/bin/sh\necho "opened $1" >&2\n')
    browser.chmod(0o755)
    environment = {**os.environ, "BROWSER": str(browser)}
    with View(profile, "--open", env=environment) as view:
        assert read_until(view.process.stderr.fileno(), "\n") == f"opened {view.url.geturl()}\n"
    with View(profile, env=environment) as view:
        view.get("/")
        view.process.terminate()
        assert view.process.stderr.read() == b""
