"""The agent's uploads: through outages and restarts, by way of the spool."""
import collections
import os
import re
import shutil
import signal
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from receiver_cloud_profiler import CloudProfilerReceiver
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
            running.agent.send(signal.SIGKILL)
            running.agent.wait()
        n_left = len(waiting(spool))
        assert {path.stat().st_mode & 0o077 for path in spool.rglob("*")} == {0}

        for receiver in receivers:
            receiver.outage = None
            receiver.fail(Reply(429), None, RESET, None, Reply(503), None, CLOSE)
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
            content[at] ^= 3
            path.write_bytes(content)
        receiver.listen()
        result = drain(receiver, status=1)
    assert marks(receiver) == ["e"] and waiting(spool) == [newer]
    assert len(list(spool.glob("*/*.damaged"))) == result.stderr.count("was set aside") == 3
    assert "it has version 2, and this wick reads up to 1" in result.stderr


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
