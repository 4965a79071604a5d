"""`--listen`: Go's HTTP surface as its clients use it, and /metrics."""
import base64
import contextlib
import gzip
import http.client
import os
import re
import select
import socket
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

import servers
from pprof import Message, Profile, only_profile
from support import BUILD, ROOT, WICK, run, top, wick

TOKEN = "correct-horse-battery"
BURN_NS = 1e9 / 3


class Endpoint:
    def __init__(self, process, folder):
        self.process, self.folder = process, folder
        assert select.select([process.stderr], [], [], 60)[0], "no address was printed"
        self.greeting = process.stderr.readline()
        host, port = re.search(r"http://\[?([^\]/]+)\]?:(\d+)/", self.greeting).groups()
        self.address = (host, int(port))

    def order(self, letters):
        self.process.stdin.write(letters)
        self.process.stdin.flush()
        for _ in letters:
            assert self.process.stdout.readline() == "done\n"

    def send(self, path, body=None, **headers):
        client = http.client.HTTPConnection(*self.address, timeout=60)
        client.request("POST" if body else "GET",
                       path if path.startswith("/") else f"/debug/pprof/{path}", body, headers)
        return client

    def get(self, path, body=None, status=200, **headers):
        response = self.send(path, body, **headers).getresponse()
        content = response.read()
        assert response.status == status, content
        assert status == 200 or response.headers["X-Go-Pprof"] == "1"
        return content

    def read_profile(self, client):
        """Checks what Parca and Alloy need of every profile."""
        response = client.getresponse()
        assert (response.status, response.headers["Content-Type"]) == (
            200, "application/octet-stream")
        path = self.folder / "scraped.pb.gz"
        path.write_bytes(response.read())
        message = Message(gzip.decompress(path.read_bytes()))
        for table in (3, 4, 5):
            ids = [entry.number(1) for entry in message.messages(table)]
            assert ids == list(range(1, len(ids) + 1))
        addresses = [location.number(3) for location in message.messages(4)]
        assert 0 not in addresses and len(set(addresses)) == len(addresses)
        profile = Profile(path)
        for sample in profile.samples:
            assert "" not in sample.labels
            assert all(place.mapping.start <= place.address < place.mapping.limit
                       for place in sample.locations if place.mapping)
        profile.duration_ns = message.number(10)
        return profile

    def profile(self, path):
        return self.read_profile(self.send(path))

    def metrics(self):
        lines = self.get("/metrics").decode().splitlines()
        return {line.split()[0]: float(line.split()[1]) for line in lines if line[0] != "#"}


@pytest.fixture
def serve(build, tmp_path):
    program = build("endpoint_server.c", f"-I{ROOT}/include", f"-L{BUILD}/lib",
                    f"-Wl,-rpath,{BUILD}/lib", "-lwick")

    def start(*options, listen="0", arguments=(), **environment):
        process = stack.enter_context(subprocess.Popen(
            [WICK, "run", "-o", tmp_path / "out", "--heap-interval", "1", "--listen", listen,
             *options, "--", program, *arguments], text=True, env=os.environ | environment,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE))
        endpoint = Endpoint(process, tmp_path)
        endpoint.order("k")
        return endpoint

    with contextlib.ExitStack() as stack:
        yield start


def by_address(profile, sample_type):
    """Alloy's view: a sample is its addresses and labels."""
    values = Counter()
    for sample in profile.samples:
        key = (tuple(place.address for place in sample.locations), frozenset(sample.labels.items()))
        values[key] += sample.values[sample_type]
    return values


def test_go_scrapes_a_loaded_redis_twice_at_once(tmp_path):
    with servers.redis([WICK, "run", "-o", "out", "--hz", 250, "--listen", 0], tmp_path) as redis:
        url = re.search(r"http://\S+", (tmp_path / "server.log").read_text()).group()
        load = subprocess.Popen(["redis-benchmark", "-h", "127.0.0.1", "-p", str(redis.port), "-l",
                                 "-r", "99999", "-P", "8", "-t", "set"], stdout=subprocess.DEVNULL)

        def scrape(path):
            return run("go", "tool", "pprof", "-top", "-nodefraction=0", url + path,
                       env=os.environ | {"PPROF_TMPDIR": str(tmp_path)}).stdout
        try:
            with ThreadPoolExecutor(2) as pool:
                reports = list(pool.map(scrape, ["profile?seconds=1"] * 2 + ["heap", "goroutine"]))
        finally:
            load.kill()
            load.wait()
    for report, sample_type in zip(reports, ["cpu", "cpu", "inuse_space", "goroutine"]):
        assert f"Type: {sample_type}\n" in report and "aeMain" in report


def test_totals_survive_subtraction_as_processes_come_and_go(serve):
    endpoint = serve()
    endpoint.order("few")
    first = endpoint.profile("allocs")
    endpoint.order("ffeeffk")
    second = endpoint.profile("allocs")
    assert first.duration_ns == second.duration_ns == 0
    for sample_type in ("alloc_objects", "alloc_space"):
        assert not by_address(first, sample_type) - by_address(second, sample_type)
    assert second.cumulative("alloc_space", "serve_connection") == 8 * 100 * 1000
    assert second.cumulative("inuse_space", "keep_session") == 2 * 4096
    workers = [{key for key, value in by_address(profile, "alloc_space").items() if value >= 1e5}
               for profile in (first, second)]
    assert workers[0] == workers[1] and len(workers[0]) == 2

    for kind, function in (("block", "take_lock"), ("mutex", "hold_lock")):
        before = endpoint.profile(kind)
        endpoint.order("w")
        after = endpoint.profile(kind)
        assert after.duration_ns == 0
        assert not by_address(before, "delay") - by_address(after, "delay")
        assert after.cumulative("delay", function) > before.cumulative("delay", function) > 0


def test_totals_are_bounded_and_still_add_up(serve):
    endpoint = serve("--profiles", "allocs")
    for _ in range(2):
        endpoint.order("l")
        text = endpoint.get("allocs?debug=1").decode()
    records = [record for record in text.split("\n\n") if "\tserve_tenants\t" in record]
    assert sum(int(re.search(r"\[(\d+): \d+\] @ 0x", record)[1]) for record in records) == 80000
    assert len(records) <= 32768 + 1


def test_deltas(serve):
    endpoint = serve()
    endpoint.order("ff")
    assert endpoint.profile("delta_heap").cumulative("alloc_objects", "serve_connection") == 200
    waiting = endpoint.send("heap?seconds=3600")
    endpoint.get("block")  # Requests are taken in order.
    endpoint.order("fk")
    waiting.sock.shutdown(socket.SHUT_WR)
    for profile, kept in ((endpoint.read_profile(waiting), 1), (endpoint.profile("delta_heap"), 2)):
        assert profile.cumulative("alloc_objects", "serve_connection") == 100
        assert profile.cumulative("inuse_objects", "keep_session") == kept
        assert 0 < profile.duration_ns < 3600e9


def test_text_forms_symbols_and_the_index(serve, tmp_path):
    endpoint = serve()
    endpoint.order("fw")
    for kind, function in (("heap", "keep_session"), ("block", "take_lock"), ("mutex", "hold_lock"),
                           ("sessions", "keep_session"), ("goroutine", "main")):
        assert f"\t{function}\t" in endpoint.get(f"{kind}?debug=1").decode()
    (tmp_path / "stacks.txt").write_bytes(endpoint.get("goroutine?debug=2"))
    assert "main" in str(top(tmp_path / "stacks.txt"))
    url = "http://%s:%d/debug/pprof/heap?debug=1" % endpoint.address
    assert "keep_session" in run("go", "tool", "pprof", "-top", "-symbolize=remote", url,
                                 env=os.environ | {"PPROF_TMPDIR": str(tmp_path)}).stdout

    [sample] = endpoint.profile("sessions").samples
    assert sample.values["inuse_amount"] == 7
    address = hex(sample.locations[0].address)
    expected = f"num_symbols: 1\n{address} keep_session\n".encode()
    assert endpoint.get(f"symbol?0x1+{address}") == expected
    assert endpoint.get("symbol", f"{address}+junk") == expected

    links = set(re.findall(r'href="([^"]+)"', endpoint.get("").decode()))
    assert {"/debug/pprof/sessions", "/debug/pprof/spans", "/metrics"} < links
    for link in links - {"/debug/pprof/profile", "/debug/pprof/wall"}:
        endpoint.get(link)
    assert endpoint.profile("goroutine").total("goroutine") == 1


def test_the_names_of_threads_are_bounded_for_good(serve):
    def by_thread():
        sums = Counter()
        for sample in endpoint.profile("allocs").samples:
            if "serve_connection" in sample.names:
                sums[sample.labels["thread"]] += sample.values["alloc_objects"]
        return sums

    endpoint = serve()
    endpoint.order("t")
    first = by_thread()
    assert first.total() == 20000 and len(first) <= 65 and first["[overflow]"] > 0
    assert not re.search(r"\d", "".join(first))
    endpoint.order("t")
    assert by_thread() == first + first


@pytest.mark.parametrize("kinds, pages", [
    ("cpu", ["allocs", "block", "mutex", "goroutine"]), ("heap", ["profile?seconds=3000"])])
def test_the_pages_that_scrapers_expect_are_empty_if_not_recorded(serve, kinds, pages):
    endpoint = serve("--profiles", kinds)
    for page in pages:
        profile = endpoint.profile(page)
        assert not profile.samples and "is not being recorded; add" in profile.comments[0]
    endpoint.get(f"{pages[0]}{'&' if '?' in pages[0] else '?'}debug=1")


def test_bad_requests_get_reasons(serve):
    endpoint = serve("--profiles", "cpu,heap")
    assert b"add 'wall' to --profiles" in endpoint.get("wall", status=404)
    for path in ("nothing", "threadcreate", "trace", "/other", "../../etc/passwd"):
        endpoint.get(path, status=404)
    for path in ("heap?seconds=x", "heap?seconds=-1", "heap?seconds=1&debug=1",
                 "profile?seconds=" + "9" * 30):
        endpoint.get(path, status=400)
    endpoint.get("heap", "body", status=405)
    endpoint.get("symbol", "1", status=413, **{"Content-Length": str(2 ** 40)})
    for host in ("example.test", "localhost.example.test", "127.0.0.1.example.test:80"):
        endpoint.get("heap", status=403, Host=host)
    for host in ("localhost:1", "[::1]:80", "127.0.0.1"):
        endpoint.get("heap", Host=host)


def test_bad_clients_stall_nothing(serve, tmp_path):
    endpoint = serve()
    with contextlib.ExitStack() as stack:
        windows = [endpoint.send(f"{name}?seconds=3600") for name in ["wall"] + ["profile"] * 15]
        endpoint.get("block")
        endpoint.get("profile", status=503)
        post = b"POST /debug/pprof/symbol HTTP/1.1\r\nHost: localhost\r\n"
        chunked = post + b"Transfer-Encoding: chunked\r\n\r\n"
        for request in [b"\0\xff\r\n\r\n", b"GET\r\n\r\n", b"GET /" + b"a" * 2 ** 20,
                        post + b"X: y\r\n" * 9999, post + b"Content-Length: -1\r\n\r\n",
                        chunked + b"zz\r\n", chunked + b"400000\r\n" + b"1+" * 2 ** 21,
                        post + b"Content-Length: 9\r\n\r\n1"] + [b"", b"GET /metr"] * 50:
            client = stack.enter_context(socket.create_connection(endpoint.address))
            with contextlib.suppress(ConnectionError):
                client.sendall(request)
        endpoint.order("b")
        metrics = endpoint.metrics()
        assert metrics["wick_http_cut_connections_total"] >= 100 + 16 - 64
        assert metrics['wick_drops_total{cause="lost_cpu_samples"}'] == 0
        assert metrics["wick_processes"] == 1

        endpoint.process.communicate()  # The end of the command ends every window.
        wall, *profiles = map(endpoint.read_profile, windows)
    assert wall.cumulative("wall", "burn") > 0
    for profile in profiles:
        assert profile.duration_ns > BURN_NS
        assert (profile.cumulative("cpu", "burn")
                == only_profile(tmp_path / "out").cumulative("cpu", "burn") > 0)


def test_token_and_command_line(serve, tmp_path):
    masks = {"--port=80": "--port=80", "--requirepass": "--requirepass", "one": "***",
             "--api-key=two": "--api-key=***", "db://me:th@ree@host/x": "db://***@host/x",
             "me:four@tcp(host)": "me:***@tcp(host)", f"-x{TOKEN}": "***", "plain": "plain",
             "https://host/?a=1&token=five": "https://host/?a=1&token=***",
             "Authorization: Basic six": "Authorization: ***", '{"secret": "7"}': '{"secret": "***',
             "db://me:pass:word@host": "db://***", "mysql": "mysql", "-peight": "-p***"}
    (tmp_path / "token").write_bytes(f"{TOKEN}\r\n".encode("utf-8-sig"))
    endpoint = serve("--listen-token-file", tmp_path / "token", arguments=masks)
    basic = {text: "Basic " + base64.b64encode(f"me:{text}".encode()).decode()
             for text in (TOKEN, "")}
    for wrong in ("", "Basic !", basic[""], f"Bearer {TOKEN}x", f"Bearer {TOKEN[:-1]}", TOKEN):
        endpoint.get("/metrics", status=401, Authorization=wrong)
    for right in (f"Bearer {TOKEN}", basic[TOKEN]):
        program, *words = endpoint.get("cmdline", Authorization=right,
                                       Host="example.test").decode().split("\0")
        assert program.endswith("/endpoint_server") and words == list(masks.values())


def test_the_token_follows_its_file(serve, tmp_path):
    file = tmp_path / "token"
    file.write_text("old")
    endpoint = serve("--listen-token-file", file)
    for change, right, wrong in [(lambda: file.write_text(""), "old", ""),
                                 (lambda: file.write_text("new\n"), "new", "old"),
                                 (file.unlink, "new", "old")]:
        change()
        endpoint.get("/metrics", Authorization=f"Bearer {right}")
        endpoint.get("/metrics", status=401, Authorization=f"Bearer {wrong}")


def test_ipv6_and_a_token_from_the_environment(serve):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("no IPv6 on loopback")
    endpoint = serve(listen="[::1]:0", WICK_LISTEN_TOKEN=TOKEN)
    assert "http://[::1]:" in endpoint.greeting and TOKEN not in endpoint.greeting
    endpoint.get("heap", status=401)
    endpoint.get("heap", Authorization=f"Bearer {TOKEN}")


def test_bad_options_stop_the_command(tmp_path):
    def refusal(*options, status):
        result = wick("run", *options, "echo", "ran", status=status, cwd=tmp_path)
        assert result.stdout == ""
        return result.stderr
    for address in ("65536", "localhost", "::1:80", "[::1]", "[::1]80", "127.0.0.1:-1"):
        assert f"'{address}' is no address" in refusal("--listen", address, status=2)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in refusal("--listen", taken.getsockname()[1], status=1)
    (tmp_path / "empty").write_text("\n")
    assert "empty is empty" in refusal("--listen", 0, "--listen-token-file", "empty", status=1)
    assert "not given" in refusal("--listen-token-file", "empty", status=2)
    # It never listens, since the command is not found.
    assert "anyone who can reach" in refusal("--listen", "0.0.0.0:0", "./missing", status=127)
