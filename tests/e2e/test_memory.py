"""heap, allocs and peak over a program's life: threads, fork, exec, death, storms and crowds."""
import json
import os
import re
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

import servers
from memory_support import (DEFAULT_INTERVAL, KIB, LINKED, MIB, PRELOADED, Measured, on_each,
                            tolerance, under)
from pprof import Profile, only_profile
from run_support import PATIENCE_S, Running, wait_until
from support import WICK, run, top, top_with_errors, wick

BLOCK = 64 * KIB  # What memory_lives.c holds its memory in.
KINDS = {"cpu", "heap", "allocs", "peak", "mapped"}


@pytest.fixture
def lives(build):
    return build("memory_lives.c")


def kinds_in(folder):
    return {path.name.partition("-")[0] for path in folder.glob("*.pb.gz")}


@on_each(PRELOADED + LINKED)
def test_truth(build, tmp_path, allocator):
    """At the default interval, 12% is under four deviations of keep_small's 976 samples. At a
    quarter of it, it is over six: 2,048 samples, and then half of 1,858 more, give 1.9%."""
    interval = DEFAULT_INTERVAL // 4
    measured = Measured(tmp_path, build("truth.c", *allocator.flags), "heap", interval=interval,
                        env=allocator.env)
    allocated = measured.profile("allocs").total("alloc_space")
    measured.assert_within(lambda key: 0.12 if key[0] == "heap" else tolerance(
        measured.truth[key], interval, among=allocated))


def test_defaults_and_the_reports_of_a_whole_run(lives, tmp_path):
    size = 16000 * BLOCK
    measured = Measured(tmp_path, lives, "holds", 16000)
    measured.assert_within(tolerance(size, among=size))
    assert kinds_in(tmp_path) >= KINDS
    heap = measured.profile("heap")
    assert heap.period == DEFAULT_INTERVAL
    assert {sample.labels["process"] for sample in heap.samples} == {"memory_lives"}

    live = under(heap, "inuse_space", "hold_second")
    usage = json.loads(wick("usage", "--json", "hold_second", tmp_path).stdout)
    assert (usage["type"], usage["rows"][0]["cum"]) == ("inuse_space", live)
    for kind, sample_type in [("heap", "inuse_space"), ("peak", "inuse_space"),
                              ("allocs", "alloc_space")]:
        report = top("--kind", kind, tmp_path)
        assert (report["type"], report["rows"][0]["name"]) == (sample_type, "hold_second")
    by_go = run("go", "tool", "pprof", "-top", "-symbolize=none", "-unit=B", heap.path).stdout
    assert re.search(rf"^ *{live}B .* hold_second$", by_go, re.MULTILINE), by_go


@on_each(PRELOADED)
@pytest.mark.parametrize("story", ["threads", "forks", "execs", "peaks"])
def test_exact_story(lives, tmp_path, story, allocator):
    Measured(tmp_path, lives, story, interval=1, env=allocator.env).assert_exact()


def test_peak_of_a_program_that_frees_everything(lives, tmp_path):
    """3,500 samples after 1,750 others: even as one storm, 15% is over five deviations."""
    measured = Measured(tmp_path, lives, "peaks", 28000)
    measured.assert_within(0.15)
    assert "hold_second" in measured.result.stderr


def test_base_points_at_a_planted_leak(lives, tmp_path):
    """Each run also holds 8,000 blocks elsewhere, which differ by 22 MiB as a deviation."""
    for name, count in [("sound", 0), ("leaky", 8000)]:
        Measured(tmp_path / name, lives, "leaks", count)
    row = top("--kind", "heap", "--base", tmp_path / "sound", tmp_path / "leaky")["rows"][0]
    assert row["name"] == "hold_second"
    size = 8000 * BLOCK
    assert row["flat"] == pytest.approx(size, rel=tolerance(size, among=2 * size))


def test_storm_of_large_blocks_leaves_a_small_leak_in_sight(lives, tmp_path):
    count = 2_000_000
    Measured(tmp_path, lives, "storms", count).assert_within(
        lambda key: tolerance(count * 200) if key[2] == "leak_once" else
        tolerance(count * MIB, among=count * MIB))


@pytest.mark.parametrize("story, count, interval", [("crowds_large", 120_000, 32 * KIB),
                                                    ("crowds_small", 4_400_000, 1)])
def test_more_live_blocks_than_the_table_holds(lives, tmp_path, story, count, interval):
    """Each of the two callers keeps over 10,000 samples, so a deviation is under 1%."""
    measured = Measured(tmp_path, lives, story, count, interval=interval)
    assert any("too many live blocks" in comment for comment in measured.profile("heap").comments)
    measured.assert_within(0.06)


def test_heap_records_the_resident_size(lives, tmp_path):
    heap = Measured(tmp_path, lives, "touches", 60).profile("heap")
    assert heap.total("inuse_space") == pytest.approx(60 * MIB, rel=0.1)
    resident = re.search(r"[Rr]esident.*\((\d+) bytes\)", "\n".join(heap.comments))
    assert resident and 110 * MIB < int(resident[1]) < 135 * MIB, heap.comments
    assert resident[0] in wick("top", heap.path).stdout


@pytest.mark.parametrize("death", [signal.SIGKILL, signal.SIGSEGV, signal.SIGABRT])
def test_heap_at_a_violent_death(lives, tmp_path, death):
    measured = Measured(tmp_path, lives, "dies", int(death), interval=1, status=None)
    assert measured.result.returncode in (-death, 128 + death)
    measured.assert_exact()
    assert under(measured.profile("heap"), "inuse_space", "hold_first") == 0
    assert signal.strsignal(death) in measured.result.stderr
    assert re.search(r"held by:\n.*hold_second", measured.result.stderr), measured.result.stderr


def test_killed_child_of_a_tree_that_goes_on(lives, tmp_path):
    with Running(tmp_path, lives, "loses_child", flags=["--heap-interval", 1]) as running:
        wait_until(lambda: "heap" in kinds_in(tmp_path))
        heap = only_profile(tmp_path, "heap")
        assert under(heap, "inuse_space", "hold_second") == 100 * BLOCK
        assert any("SIGKILL" in comment for comment in heap.comments)
        running.proceed()
        assert "SIGKILL" in running.finish()
    last = Profile(max(tmp_path.glob("heap-*")))
    assert last.path != heap.path and under(last, "inuse_space", "hold_second") == 100 * BLOCK


def test_redis_killed_when_full(tmp_path):
    """At a quarter of the default interval there are 3,000 samples, and a deviation is 2%. The
    values fill a size class, since used_memory counts what jemalloc rounds up."""
    socket, pid_file = tmp_path / "s", tmp_path / "pid"

    def ask(*words):
        return run("redis-cli", "-s", socket.name, *words, cwd=tmp_path).stdout

    with subprocess.Popen(
            [WICK, "run", "-o", tmp_path, "--heap-interval", "128KiB", "--", "redis-server",
             "--port", "0", "--unixsocket", socket.name, "--save", "", "--pidfile", pid_file,
             "--enable-debug-command", "local"], cwd=tmp_path, text=True, start_new_session=True,
            stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        try:
            servers.wait_until(lambda: socket.exists() and pid_file.exists(), "redis to listen")
            ask("debug", "populate", 370_000, "key", 1000)
            used = int(re.search(r"used_memory:(\d+)", ask("info", "memory"))[1])
            os.kill(int(pid_file.read_text()), signal.SIGKILL)
            summary = process.communicate(timeout=PATIENCE_S)[1]
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)

    assert used > 400e6
    assert only_profile(tmp_path, "heap").total("inuse_space") == pytest.approx(used, rel=0.15)
    assert "Killed" in summary or "SIGKILL" in summary
    holder = re.search(r"held by:\n.* (\S+)\n", summary)
    assert holder and "alloc" not in holder[1], summary
    assert "--skip-allocators" in wick("top", "--kind", "heap", tmp_path).stdout.splitlines()[-1]


@pytest.mark.parametrize("kinds", ["cpu", "heap", "allocs", "peak", "mapped", "cpu,peak"])
def test_only_the_chosen_kinds_are_written(lives, tmp_path, kinds):
    wick("run", "-o", tmp_path, "--profiles", kinds, "--heap-interval", 1, "--", lives, "holds")
    assert kinds_in(tmp_path) == set(kinds.split(","))
    for kind in kinds_in(tmp_path) - {"cpu", "mapped"}:
        assert top("--kind", kind, tmp_path)["rows"][0]["flat"] == 100 * BLOCK


@pytest.mark.parametrize("size, period", [("4096", 4096), ("64KiB", 64 * KIB), ("2MiB", 2 * MIB)])
def test_interval_from_the_environment(tmp_path, size, period):
    measured = Measured(tmp_path, "true", env={**os.environ, "WICK_HEAP_INTERVAL": size})
    assert measured.profile("heap").period == period


@pytest.mark.parametrize("size", ["0", "-1", "", "lots", "10s", "0.1", "1TiB", "9" * 30])
def test_bad_interval_is_refused_before_the_command_runs(tmp_path, size):
    result = wick("run", "--heap-interval", size, "--", "touch", "ran", cwd=tmp_path, status=2)
    assert "--heap-interval" in result.stderr and f"'{size}'" in result.stderr
    assert not list(tmp_path.iterdir())


def test_a_level_heap_that_turns_over_has_no_false_peak(build, tmp_path):
    """It holds 64 samples, and 16,000 pass through. The highest estimate would be 1.4 times the
    truth, and the mean of 20 runs has a deviation of 3%."""
    totals = {"peak": 0, "heap": 0}
    for folder in (tmp_path / str(i) for i in range(20)):
        wick("run", "-o", folder, "--profiles", "heap,peak", "--heap-interval", "64KiB", "--",
             build("memory_level.c"), 4096)
        for kind in totals:
            profile = only_profile(folder, kind)
            totals[kind] += profile.total("inuse_space") / 20
            assert not any("sample_weight" in sample.labels for sample in profile.samples)
    assert totals == pytest.approx(dict.fromkeys(totals, 4 << 20), rel=0.18)


def test_transient_blocks_are_thinned_and_the_live_heap_is_not(build, tmp_path):
    """At most one sample of the 190 that are live stands for four, so a run's deviation is 7.5%,
    and that of the mean of eight 2.7%."""
    program = build("memory_transient.c")

    def record(folder, *flags):
        allocated = int(wick("run", "-o", folder, *flags, "--", program).stdout)
        row = top_with_errors("--kind", "allocs", folder)["rows"][0]
        assert row["flat"] == pytest.approx(allocated, abs=6 * row["error"])
        heap, allocs = only_profile(folder, "heap"), only_profile(folder, "allocs")
        assert heap.total("inuse_space", is_thinned) < 5 * DEFAULT_INTERVAL
        return heap.total("inuse_space"), allocs.total("alloc_space", is_thinned), row["error"]

    def is_thinned(sample):
        return "sample_weight" in sample.labels

    with ThreadPoolExecutor(9) as pool:
        detailed = pool.submit(record, tmp_path / "detailed", "--heap-interval", "256KiB")
        runs = list(pool.map(record, (tmp_path / str(i) for i in range(8))))
    live, thinned, error = (sum(column) / len(runs) for column in zip(*runs))
    assert live == pytest.approx(100e6, rel=0.14)
    assert thinned > 100e6
    assert error > 1.2 * (500e6 * DEFAULT_INTERVAL) ** 0.5
    assert detailed.result()[1] == 0


def test_a_storm_states_its_larger_error(build, tmp_path):
    wick("run", "-o", tmp_path, "--heap-interval", "16KiB", "--", build("memory_level.c"), 1)
    row = top_with_errors("--kind", "allocs", tmp_path)["rows"][0]
    assert row["error"] > 2 * (1024e6 * 16384) ** 0.5
    assert row["flat"] == pytest.approx(1024e6, abs=6 * row["error"])
