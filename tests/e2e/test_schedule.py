"""Windows, the pauses between them, and triggers."""
import bisect
import gzip
import math
import os
import re
import resource
import statistics
import subprocess
import time
from pathlib import Path

import pytest

from pprof import Message, Profile
from run_support import MS, PATIENCE_S, read_until, wait_until
from support import WICK, top, wick

PERIOD = 10 * MS


class Window(Profile):
    def __init__(self, path):
        super().__init__(path)
        message = Message(gzip.decompress(path.read_bytes()))
        self.start, self.duration = message.number(9), message.number(10)
        self.end = self.start + self.duration
        self.reasons = [text for text in self.comments if text.startswith("Triggered: ")]


class Service:
    """tests/programs/schedule_load.c under `wick run`."""

    def __init__(self, program, folder, flags):
        self.folder = folder
        self.wick = subprocess.Popen([WICK, "run", "-o", folder, *flags.split(), "--", program],
                                     stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                     stderr=subprocess.PIPE, bufsize=0)
        self.do("rest")
        children = Path(f"/proc/{self.wick.pid}/task/{self.wick.pid}/children").read_text()
        self.pid, = (int(pid) for pid in children.split()
                     if Path(f"/proc/{pid}/comm").read_text() == "schedule_load\n")

    def do(self, line):
        self.wick.stdin.write(f"{line}\n".encode())
        read_until(self.wick.stdout.fileno(), "done\n")

    def control(self, *words, **options):
        return wick("ctl", self.pid, *words, **options)

    def paths(self, kind):
        return sorted(self.folder.glob(f"{kind}-*.pb.gz"))

    def windows(self, kind="cpu"):
        return [Window(path) for path in self.paths(kind)]

    def wait_for(self, count, kind="cpu"):
        wait_until(lambda: len(self.paths(kind)) >= count)

    def let_pass(self, count):
        self.wait_for(len(self.paths("wall")) + count, "wall")

    def finish(self):
        output, errors = self.wick.communicate(timeout=PATIENCE_S)
        assert self.wick.returncode == 0, errors
        *moments, allocations = output.splitlines()
        self.moments = [tuple(map(int, line.split())) for line in moments]
        self.allocations = int(allocations)
        return errors.decode()

    def cpu_at(self, unix_ns):
        """The process's own CPU clock."""
        at = min(max(bisect.bisect(self.moments, (unix_ns,)), 1), len(self.moments) - 1)
        (time0, cpu0), (time1, cpu1) = self.moments[at - 1:at + 1]
        return cpu0 + (cpu1 - cpu0) * min(max((unix_ns - time0) / (time1 - time0), 0), 1)

    def cpu_in(self, windows):
        return sum(self.cpu_at(window.end) - self.cpu_at(window.start) for window in windows)


@pytest.fixture
def start(build, tmp_path):
    services = []

    def start_service(flags):
        services.append(Service(build("schedule_load.c"), tmp_path / str(len(services)), flags))
        return services[-1]

    yield start_service
    for service in services:
        if service.wick.returncode is None:
            service.finish()


def total(windows, sample_type="cpu"):
    return sum(window.total(sample_type) for window in windows)


def test_a_hundred_windows_add_up_to_the_whole(start):
    service = start("--every 40ms --hz 250 --heap-interval 1 --profiles cpu,allocs")
    service.do("work 0")
    service.wait_for(100)
    summary = service.finish()
    windows = service.windows()
    # Timers count exact CPU time, so only the ends of two threads are uncertain.
    assert total(windows) == pytest.approx(service.moments[-1][1], rel=0.02)
    assert sum(window.cumulative("alloc_objects", "burst")
               for window in service.windows("allocs")) == service.allocations
    gaps = [abs(after.start - before.end) for before, after in zip(windows, windows[1:])]
    assert statistics.median(gaps) < MS / 10
    assert statistics.median(window.start % (40 * MS) for window in windows) < 15 * MS
    assert re.search(r"wick: 1\d\d windows went to", summary)
    assert "The kernel counted" not in summary and "burst" in summary


@pytest.mark.parametrize("sleep_ms", [0, 9])
def test_short_windows_hold_the_cpu_used_in_them(start, sleep_ms):
    service = start("--every 200ms --for 60ms --jitter --profiles cpu,wall")
    service.do(f"work {sleep_ms}")
    service.let_pass(12)
    summary = service.finish()
    walls, windows = service.windows("wall"), service.windows()
    moments = {(window.start, window.duration) for window in walls}
    assert {(window.start, window.duration) for window in windows} <= moments
    assert statistics.median(window.duration for window in walls) < 100 * MS
    offsets = [window.start % (200 * MS) for window in walls[1:]]
    assert max(offsets) - min(offsets) > 30 * MS
    # Each end of a window is out by under a period, so its variance is under a half.
    deviation = PERIOD * math.sqrt(len(walls) / 2)
    assert total(windows) == pytest.approx(service.cpu_in(walls), abs=4 * deviation)
    assert "The kernel counted" not in summary


def test_a_dozing_thread_owes_the_time_before_it_notices(start):
    service = start("--disabled --profiles cpu --trigger-for 60ms")
    service.do("work 0")
    time.sleep(0.45)  # Its load must have been gauged.
    for count in range(1, 11):
        service.control("trigger")
        service.wait_for(count)
    service.finish()
    windows = service.windows()
    assert [len(window.reasons) for window in windows] == [1] * 10
    assert total(windows) == pytest.approx(service.cpu_in(windows), abs=4 * PERIOD * math.sqrt(5))


def test_a_disabled_run_tracks_the_heap_and_writes_nothing_until_asked(start):
    service = start("--disabled")
    service.do("hold 8")
    service.do("work 0")
    assert not list(service.folder.glob("*.pb.gz"))
    service.control("enable")
    service.control("disable")
    service.wait_for(1, "heap")
    service.do("hold 0")
    service.finish()
    heap, = service.windows("heap")
    assert heap.cumulative("inuse_space", "hold") == pytest.approx(8 << 20, rel=0.01)
    assert not [window for window in service.windows("allocs")
                if window.cumulative("alloc_space", "hold")]


def test_a_run_that_was_never_enabled_says_so(tmp_path):
    result = wick("run", "-o", tmp_path, "--", "true", env={**os.environ, "WICK_DISABLED": "1"})
    assert "never enabled" in result.stderr
    assert not list(tmp_path.glob("*.pb.gz"))


def test_only_news_is_stored(start):
    service = start("--every 50ms")
    service.do("hold 8")
    service.let_pass(3)
    n_heaps, n_allocs = len(service.paths("heap")), len(service.paths("allocs"))
    service.do("child")
    service.let_pass(4)
    # The child may have been alive at the end of a window or two.
    assert len(service.paths("heap")) <= n_heaps + 3
    assert len(service.paths("allocs")) <= n_allocs + 2
    assert {sample.labels["pid"] for sample in service.windows("heap")[-1].samples} == {service.pid}
    assert not service.paths("mutex")
    assert not service.windows("wall")[0].comments
    service.do("hold 0")
    wait_until(lambda: service.windows("heap")[-1].cumulative("inuse_space", "hold") == 0)


def test_a_trigger_runs_once_and_overlaps_no_window(start):
    service = start("--every 50ms --profiles wall --trigger-for 1h")
    service.let_pass(1)
    service.control("trigger")
    assert "already running" in service.control("trigger", status=1).stderr
    service.finish()
    windows = service.windows("wall")
    assert [window for window in windows if window.reasons] == windows[-1:]
    assert all(after.start > before.end - MS for before, after in zip(windows, windows[1:]))


def test_a_level_fires_at_each_crossing_and_gives_its_reason(start):
    service = start("--disabled --trigger-rss 48MiB --trigger-for 20ms --trigger-cooldown 10ms")
    service.do("hold 64")
    assert "--trigger-rss is 48" in read_until(service.wick.stderr.fileno(), "\n")
    time.sleep(0.6)  # It looks twice a second.
    service.do("hold 0")
    time.sleep(1.1)
    assert len(service.paths("heap")) == 1
    service.do("hold 64")
    service.wait_for(2, "heap")
    for heap in service.windows("heap"):
        assert "resident size was" in heap.reasons[0]
        assert heap.cumulative("inuse_space", "hold") == pytest.approx(64 << 20, rel=0.01)


def test_cpu_use_triggers(start):
    service = start("--disabled --trigger-cpu 5% --trigger-for 20ms")
    service.do("work 0")
    service.wait_for(1)
    assert "--trigger-cpu is 5%" in service.windows()[0].reasons[0]


def test_labels_and_the_service_reach_the_files(start):
    service = start("--label zone=b --service shop --profiles heap")
    service.do("hold 8")
    assert "Service" not in service.finish()
    heap, = service.windows("heap")
    assert "Service: shop" in heap.comments
    assert {(sample.labels["zone"], sample.labels["pid"]) for sample in heap.samples} == {
        ("b", service.pid)}


def test_a_full_disk_is_reported_once_and_so_is_the_recovery(start):
    service = start("--every 30ms --profiles wall,threads")
    service.let_pass(1)
    status = service.control("status", "--json").stdout
    agent = int(re.search(r'"agent(?:_pid)?": *(\d+)', status)[1])
    limits = resource.prlimit(agent, resource.RLIMIT_FSIZE)
    resource.prlimit(agent, resource.RLIMIT_FSIZE, (0, limits[1]))
    assert "cannot write profiles" in read_until(service.wick.stderr.fileno(), "\n")
    time.sleep(0.15)
    resource.prlimit(agent, resource.RLIMIT_FSIZE, limits)
    assert "being written again" in read_until(service.wick.stderr.fileno(), "\n")
    service.let_pass(2)
    assert "cannot write" not in service.finish()


@pytest.mark.parametrize("flags, message", [
    ("--every 0s", "from 10ms to 1d"), ("--every 10", "not '10'"), ("--every 2d", "--every"),
    ("--for 1s", "needs --every"), ("--every 1s --for 2s", "longer than --every 1s"),
    ("--every 1s --jitter", "needs --for"), ("--trigger-cpu 0", "above 0"),
    ("--trigger-cpu lots", "--trigger-cpu"), ("--trigger-rss 2", "1MiB or more"),
    ("--trigger-cooldown soon", "WICK_TRIGGER_COOLDOWN")])
def test_bad_options_are_refused(tmp_path, flags, message):
    assert message in wick("run", "-o", tmp_path, *flags.split(), "--", "true", status=2).stderr


def test_a_clock_that_steps_back_loses_nothing(build, steps, tmp_path):
    variables = {"LD_PRELOAD": build("clock_step.c", "-shared", "-fPIC"),
                 "CLOCK_STEP": tmp_path / "step", **os.environ}
    said = wick("run", "--every", "100ms", "-o", tmp_path, "--", "sh", "-c",
                f"{steps} first=300; touch {tmp_path}/step; exec {steps} hold=64 second=300",
                env=variables).stderr
    assert 550 <= int(re.search(r"from (\d+) samples", said)[1]) * 10 <= 700
    assert len(list(tmp_path.glob("cpu-*"))) >= 5
    assert top("--kind", "heap", tmp_path)["total"] >= 64 << 20
