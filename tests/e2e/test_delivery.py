"""The agent's uploads: through outages and restarts, by way of the spool."""
import collections
import fcntl
import os
import re
import shutil
import signal
import socket
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from receiver_cloud_profiler import CloudProfilerReceiver, api_error
from receiver_instana import InstanaReceiver
from receiver_otlp import OtlpReceiver
from receiver_pyroscope import PyroscopeReceiver
from receivers import CLOSE, HANG, RESET, Receiver, Reply
from run_support import Running, wait_until
from support import ROOT, WICK, run, top, wick

PATIENT = ("--flush-limit", "60s")


@pytest.fixture(autouse=True)
def spool(tmp_path, monkeypatch):
    """The default place, moved into the test's own folder."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "state" / "wick" / "spool"


def waiting(spool):
    return sorted(spool.glob("*/[0-9]*.upload"))


def run_once(receiver, *flags, mark="x"):
    """Makes one upload at little cost, which `marks` can tell from others. Gives the log."""
    folder = f"out-{mark}"
    wick("run", "-o", folder, "--profiles", "allocs", "--heap-interval", "1", "--pyroscope",
         receiver.url, "--label", f"mark=<{mark}>", *flags, "--", "ls")
    return log_of(folder)


def log_of(folder):
    return run("cat", f"{folder}/wick.log", status=None).stdout


def leave(receiver, names, *flags):
    """Leaves an upload for each name, at a receiver that is not yet listening."""
    for name in names:
        run_once(receiver, "--flush-limit", "0", *flags, mark=name)


def mark_of(request):
    return re.search(rb"\x0a\x04mark\x12.<(\w+)>", request.content(), re.S)[1].decode()


def marks(receiver):
    return [mark_of(request) for request in receiver.requests if request.outcome == Reply()]


def drain(receiver, *flags, **options):
    return wick("push", "--drain", "--pyroscope", receiver.url, *flags, **options)


def test_every_window_reaches_every_service_through_faults_and_a_kill(tmp_path, steps, spool):
    with (PyroscopeReceiver(listening=False) as pyroscope, OtlpReceiver() as otlp,
          CloudProfilerReceiver() as cloud, InstanaReceiver() as instana):
        receivers = pyroscope, otlp, cloud, instana
        flags = ["--profiles", "cpu", "--every", "100ms", "--pyroscope", pyroscope.url, "--otlp",
                 otlp.url, *cloud.options(tmp_path), *instana.options()]
        otlp.outage, cloud.outage, instana.outage = HANG, Reply(503), RESET
        with Running(tmp_path / "one", steps, "pids", "first=400", "read", flags=flags) as running:
            wait_until(lambda: len(list(running.folder.glob("cpu-*"))) >= 4)
            running.wick.send_signal(signal.SIGSTOP)  # Or it would start another agent.
            running.agent.send(signal.SIGKILL)
            running.agent.wait()
        n_left = len(waiting(spool))
        assert {path.stat().st_mode & 0o077 for path in spool.rglob("*")} == {0}

        for receiver in receivers:
            receiver.outage = None
            busy = Reply(503 if receiver is cloud else 429)  # Google's 429 takes a minute.
            receiver.fail(busy, None, RESET, None, Reply(500), None, CLOSE)
        pyroscope.listen()
        wick("run", "-o", "two", *flags, *PATIENT, "--", steps, "second=200")

    totals = collections.Counter(filter(None, (top(path)["total"]
                                               for path in tmp_path.glob("*/cpu-*"))))
    assert n_left >= 4 and totals and not list(spool.iterdir())
    for receiver in receivers:
        arrived = collections.Counter(round(one.total, -6) for one in receiver.arrived())
        arrived.subtract(round(total, -6) for total in totals.elements())
        # The kill may fall between spooling a window and writing its file.
        assert min(arrived.values()) == 0 and arrived.total() <= 1, (receiver, arrived)
        times = [one.time_ns for one in receiver.arrived()]
        assert times == sorted(times)


def test_a_hung_destination_holds_up_neither_another_nor_the_exit(tmp_path, steps, spool):
    with Receiver() as hung, OtlpReceiver() as healthy:
        hung.outage = HANG
        flags = ["--profiles", "cpu", "--every", "100ms", "--flush-limit", "100ms", "--pyroscope",
                 hung.url, "--otlp", healthy.url]
        with Running(tmp_path / "out", steps, "pids", "first=400", "read", flags=flags) as running:
            healthy.wait_for(lambda: len(healthy.arrived()) >= 3)
            hung.wait_for(lambda: hung.requests)
            running.proceed()
            running.finish()
    assert "pyroscope: profiles left for the next run" in log_of("out")
    assert len(waiting(spool)) >= 3


def test_a_run_with_no_upload_does_not_load_libcurl():
    def loaded(*flags):
        wick("run", "-o", "out", *flags, "--", "true",
             env=os.environ | {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": "loader",
                               "DEBUGINFOD_URLS": ""})
        return any("libcurl" in path.read_text() for path in Path().glob("loader.*"))
    assert not loaded("--listen", 0)
    with Receiver() as receiver:
        assert loaded("--otlp", receiver.url)


def test_retry_after_is_obeyed_and_trouble_logged_once():
    with Receiver() as receiver:
        receiver.fail(Reply(429, "slow down", {"Retry-After": 1}), Reply(503))
        log = run_once(receiver, *PATIENT)
    first, second, _ = receiver.requests
    assert second.at - first.at >= 1
    assert log.count("cannot upload") == 1 and "status 429: slow down" in log


def test_a_refusal_is_final_and_logged_with_its_reason(spool):
    with Receiver() as receiver:
        receiver.outage = Reply(400, "no such tenant")
        log = run_once(receiver, *PATIENT)
    assert len(receiver.requests) == 1 and not waiting(spool)
    assert "status 400: no such tenant" in log and "dropped in all: 1" in log


@pytest.mark.parametrize("service, status, way, header, old, new, sent", [
    ("pyroscope", 401, "token", "Authorization", "old", "new", "Bearer new"),
    ("otlp", 403, "basic", "Authorization", "me:old", "me:new", "Basic bWU6bmV3"),
    ("otlp", 401, "headers", "X-Key", "X-Key: old", "X-Key: new", "new")])
def test_denied_uploads_wait_for_a_new_secret(tmp_path, steps, spool, service, status, way, header,
                                              old, new, sent):
    secret = tmp_path / "secret"
    secret.write_text(old)
    with Receiver() as receiver:
        receiver.receive = lambda request: Reply(200 if request.headers[header] == sent else status)
        flags = ["--profiles", "cpu", "--every", "100ms", *PATIENT, f"--{service}", receiver.url,
                 f"--{service}-{way}-file", secret]
        with Running(tmp_path / "out", steps, "pids", "first=150", "read", flags=flags) as running:
            receiver.wait_for(lambda: receiver.requests)
            secret.write_text(new + "\n")
            receiver.wait_for(lambda: receiver.requests[-1].outcome == Reply())
            running.proceed()
            running.finish()
    arrived = [request.body for request in receiver.requests if request.outcome == Reply()]
    assert sorted(arrived) == sorted({request.body for request in receiver.requests})
    assert f"status {status}" in log_of("out") and "dropped" not in log_of("out")
    assert not waiting(spool)


def test_a_spoiled_secret_file_leaves_the_old_secret_in_use(tmp_path):
    (tmp_path / "token").write_text("good")
    with Receiver() as receiver:
        receiver.fail(Reply(401))
        wick("run", "-o", "out", "--profiles", "allocs", "--heap-interval", "1", "--pyroscope",
             receiver.url, "--pyroscope-token-file", "token", *PATIENT, "--", "sh", "-c", ">token")
    assert [each.headers["Authorization"] for each in receiver.requests] == ["Bearer good"] * 2
    assert "the old secret is still in use: token is empty" in log_of("out")


def test_a_secret_from_a_descriptor_is_read_once(tmp_path):
    (tmp_path / "token").write_text("good")
    with Receiver() as receiver:
        run("sh", "-c", 'exec "$@" 3<token', "-", WICK, "run", "-o", "out", "--profiles", "allocs",
            "--heap-interval", "1", "--pyroscope", receiver.url, "--pyroscope-token-file",
            "/dev/fd/3", *PATIENT, "--", "ls")
    assert [request.headers["Authorization"] for request in receiver.requests] == ["Bearer good"]


@pytest.mark.parametrize("denial", [
    [None, api_error(403, "PERMISSION_DENIED", "no")], [Reply(400, '{"error": "invalid_grant"}')]])
def test_a_denied_key_loses_nothing(tmp_path, denial):
    with CloudProfilerReceiver() as cloud:
        cloud.fail(*denial)
        wick("run", "-o", "out", "--profiles", "allocs", "--heap-interval", "1",
             *cloud.options(tmp_path), *PATIENT, "--", "ls")
    assert len(cloud.arrived()) == 1
    assert [request.path for request in cloud.requests].count("/token") == 2


def test_one_upload_that_is_forbidden_holds_up_no_other(spool):
    with Receiver(listening=False) as receiver:
        receiver.receive = lambda request: Reply(403 if mark_of(request) == "a" else 200)
        leave(receiver, "a")
        receiver.listen()
        run_once(receiver, *PATIENT, mark="b")
    assert marks(receiver) == ["b"] and len(waiting(spool)) == 1


@pytest.mark.parametrize("service", [PyroscopeReceiver, OtlpReceiver, CloudProfilerReceiver,
                                     InstanaReceiver])
def test_a_retry_by_another_process_is_byte_for_byte_the_first_attempt(tmp_path, steps, service):
    bodies = []

    def decide(request):
        if request.method != "POST" or request.path == "/token":
            return usual(request)
        # Instana's host agent gives each process a pid of its own to send.
        bodies.append(re.sub(rb'^\[\{"pid":"\d+"', b"", request.body))
        return Reply(401) if is_denied else usual(request)

    with service() as receiver:
        usual, receiver.decide, is_denied = receiver.decide, decide, True
        flags = {PyroscopeReceiver: lambda: ["--pyroscope", receiver.url],
                 OtlpReceiver: lambda: ["--otlp", receiver.url],
                 CloudProfilerReceiver: lambda: receiver.options(tmp_path),
                 InstanaReceiver: lambda: receiver.options()}[service]()
        wick("run", "-o", "out", "--profiles", "cpu", *flags, *PATIENT, "--", steps, "first=50")
        is_denied = False
        assert "1 arrived, 0 dropped" in wick("push", "--drain", *flags).stdout
    assert len(bodies) > 2 and len(set(bodies)) == 1


def test_a_new_agent_takes_up_what_a_dying_one_holds(tmp_path, steps, spool):
    with Receiver(listening=False) as receiver:
        leave(receiver, "ab", "--service", "shop")
        receiver.listen()
        flags = ["--service", "shop", "--profiles", "cpu", "--pyroscope", receiver.url]
        with waiting(spool)[0].open() as held:
            fcntl.flock(held, fcntl.LOCK_EX)
            with Running(tmp_path / "out", steps, "pids", "read", flags=flags):
                receiver.wait_for(lambda: receiver.requests)
                held.close()
                receiver.wait_for(lambda: len(receiver.requests) == 2)
                assert marks(receiver) == ["b", "a"]


def test_entries_are_synced_before_they_are_sent(tmp_path):
    if subprocess.run(["sh", "-c", "strace -o /dev/null true"], capture_output=True).returncode:
        pytest.skip("strace does not work here")
    with Receiver() as receiver:
        run("strace", "-fyo", "trace", "-e", "trace=fsync,connect", WICK, "run", "-o", "out",
            "--profiles", "allocs", "--heap-interval", "1", "--spool", "new/spool", "--pyroscope",
            receiver.url, *PATIENT, "--", "ls")
    before = Path("trace").read_text().split(f"htons({receiver.port})")[0]
    draft, *folders = [Path(path) for path in re.findall(r"fsync\(\d+<([^>]+)", before)
                       if "/out" not in path]
    assert draft.suffix == ".upload" and folders == list(draft.parents)[:4]


def test_a_service_starts_without_its_spool(steps):
    with Receiver() as receiver:
        wick("run", "-o", "out", "--every", "1h", "--profiles", "cpu", "--spool", "/dev/null/spool",
             "--pyroscope", receiver.url, *PATIENT, "--", steps, "first=50")
    assert receiver.requests and "Not a directory; uploads wait in memory" in log_of("out")


def test_machines_are_told_apart():
    with PyroscopeReceiver() as pyroscope, OtlpReceiver() as otlp:
        run_once(pyroscope, "--otlp", otlp.url, *PATIENT)
        run_once(pyroscope, "--label", "host=mine", *PATIENT)
    named, own = pyroscope.stored[0].labels, pyroscope.stored[-1].labels
    assert named["hostname"] == otlp.stored[0].labels["host.name"] == socket.gethostname()
    assert own["host"] == "mine" and "hostname" not in own


def test_uploads_keep_to_their_service_tenant_and_address(spool):
    with Receiver(listening=False) as receiver, Receiver() as other:
        leave(receiver, "a", "--pyroscope-tenant", "one")
        leave(receiver, "b", "--pyroscope-tenant", "two")
        leave(receiver, "c", "--pyroscope-tenant", "two", "--service", "else")
        receiver.listen()
        run_once(other, "--pyroscope-tenant", "two", *PATIENT, mark="d")
        a, b, _ = sorted(waiting(spool), key=lambda path: path.name)
        a.rename(b.with_name(a.name))
        log = run_once(receiver, "--pyroscope-tenant", "two", *PATIENT, mark="e")
    assert (marks(other), marks(receiver)) == (["d"], ["b", "e"])
    assert "made for another destination" in log


def test_processes_that_share_a_spool_send_nothing_twice():
    with Receiver(listening=False) as receiver, ThreadPoolExecutor() as pool:
        leave(receiver, "abcd")
        receiver.listen()
        list(pool.map(lambda mark: run_once(receiver, *PATIENT, mark=mark), "ghi"))
    assert sorted(marks(receiver)) == list("abcdghi")


class Picky(Receiver):
    def receive(self, request):
        return Reply(500, "it crashes me") if mark_of(request) == "a" else Reply()


def test_an_upload_that_always_fails_is_passed_and_then_dropped(spool):
    with Picky(listening=False) as receiver:
        leave(receiver, "abc")
        receiver.listen()
        assert "2 arrived, 0 dropped, 1 still waiting" in drain(receiver, status=1).stdout
        with waiting(spool)[0].open("r+b") as entry:  # Skips ahead to its eighth strike.
            assert struct.unpack_from("<I", entry.read(20), 16) == (1,)
            entry.seek(16)
            entry.write(struct.pack("<Ii", 8, ~8))
        logs = [run_once(receiver, *PATIENT, mark=mark) for mark in "de"]
    assert marks(receiver) == list("bcde") and not waiting(spool)
    assert "kept failing while others arrived: status 500: it crashes me" in logs[1]


def test_a_full_spool_drops_its_oldest(spool):
    with Receiver(listening=False) as receiver:
        leave(receiver, "a")
        [entry] = waiting(spool)
        older = [entry.with_name(f"{number:020}{entry.name[20:]}") for number in range(20)]
        for path in older:
            shutil.copy(entry, path)
        leave(receiver, "b", "--spool-size", "64KiB")
    kept = waiting(spool)
    assert sum(-(-path.stat().st_size // 4096) for path in kept) <= 16
    assert kept[:-1] == [*older, entry][1 - len(kept):]
    assert f"dropped in all: {22 - len(kept)}\n" in log_of("out-b")


def test_damaged_and_newer_entries_are_kept_but_not_sent(spool):
    with Receiver(listening=False) as receiver:
        leave(receiver, "abcde")
        cut, flipped, miscounted, newer, _ = waiting(spool)
        os.truncate(cut, 40)
        for path, at in (flipped, 60), (miscounted, 12), (newer, 8):
            content = bytearray(path.read_bytes())
            content[at] ^= 1
            path.write_bytes(content)
        receiver.listen()
        result = drain(receiver, status=1)
    assert marks(receiver) == ["e"] and waiting(spool) == [newer]
    assert len(list(spool.glob("*/*.damaged"))) == result.stderr.count("was set aside") == 3
    assert "it has version 3, and this wick reads up to 2" in result.stderr


def test_a_spool_of_version_1_still_opens(tmp_path, monkeypatch):
    """Its address is part of it, so the receiver stands in as a proxy."""
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.delenv("NO_PROXY", raising=False)
    shutil.copytree(ROOT / "tests" / "fixtures" / "spool-1", tmp_path / "old")
    with Receiver() as proxy:
        result = wick("push", "--drain", "--spool", "old", "--service", "shop", "--pyroscope",
                      "http://pyroscope.invalid:4040", "--pyroscope-tenant", "team", "--proxy",
                      proxy.url)
    # The second entry records that its only part has arrived.
    assert marks(proxy) == ["kept"] and "2 arrived, 0 dropped" in result.stdout
    assert b"\x04shop" in proxy.requests[0].content()


def test_uploads_go_on_while_the_disk_is_full(tmp_path):
    (tmp_path / "small").mkdir()
    fill = "mount -t tmpfs -o size=4k none small && head -c 4096 /dev/zero >small/filler"
    if subprocess.run(["unshare", "-rm", "sh", "-c", fill], capture_output=True).returncode:
        pytest.skip("cannot mount a small file system")
    with Receiver() as receiver:
        receiver.fail(Reply(503))
        run("unshare", "-rm", "sh", "-c", f'{fill} && exec "$@"', "-", WICK, "run", "-o", "out",
            "--profiles", "allocs", "--heap-interval", "1", "--spool", "small", "--pyroscope",
            receiver.url, "--label", "mark=<a>", *PATIENT, "--", "ls")
    assert marks(receiver) == ["a"]
    assert "No space left on device; uploads wait in memory" in log_of("out")
