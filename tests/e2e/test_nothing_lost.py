"""What has been recorded outlasts a killed agent, a full disk and a lack of descriptors."""
import os
import resource
import shutil
import time
from signal import SIGKILL

import pytest

from pprof import Profile, only_profile
from run_support import MS, PART_MS, Running, assert_burned, read_until, unshare, wait_until
from support import BUILD, WICK, run, top, wick
from test_symbols import debuginfod

MIB = 1 << 20


def total_under(function, *arguments):
    return sum(row["cum"] for row in top(*arguments)["rows"] if row["name"] == function)


@pytest.mark.parametrize("flags", [[], ["--every", "100ms"]], ids=["plain", "every"])
def test_a_killed_agent_is_replaced_with_the_heap_intact(steps, tmp_path, flags):
    with Running(tmp_path, steps, "hold=64", "pids", "read", "first", "fork",
                 flags=flags) as running:
        wait_until(lambda: top("--kind", "heap", f"pid:{running.command.pid}")["total"])
        running.agent.send(SIGKILL)
        assert "another has taken over" in read_until(running.wick.stderr.fileno(), "\n")
        assert total_under("hold", "--kind", "heap", f"pid:{running.command.pid}") == 64 * MIB
        running.proceed()
        assert "An earlier agent was killed" in running.finish()
    assert min(total_under(name, tmp_path) for name in ["first", "in_child"]) >= PART_MS * MS / 2
    assert "another has taken over" in (tmp_path / "wick.log").read_text()


def test_a_plain_run_loses_at_most_30_seconds(steps, tmp_path):
    with Running(tmp_path, steps, "first", "pids", "read", "second") as running:
        time.sleep(30)
        running.agent.send(SIGKILL)
        read_until(running.wick.stderr.fileno(), "\n")
        running.proceed()
        running.finish()
    for name in "first", "second":
        assert total_under(name, tmp_path) == pytest.approx(PART_MS * MS, abs=50 * MS)


def on_small_disk(folder, script, *words):
    """Runs a script in `folder`, where "disk" is a small file system, and copies that to "kept"."""
    (folder / "disk").mkdir()
    return run(*unshare("--mount"), "sh", "-c", "mount -t tmpfs -o size=256k none disk; "
               "fill() { cat /dev/zero > disk/filler 2> /dev/null; true; }; "
               f"{script}; until [ -d disk/out ]; do sleep 0.01; done; "
               "flock disk/out cp -r disk/out kept", "sh", *words, cwd=folder)


@pytest.mark.parametrize("trouble, cure", [
    ("fill", "rm disk/filler"),
    ("mount -o remount,bind,ro disk", "mount -o remount,bind,rw disk")], ids=["full", "read-only"])
@pytest.mark.parametrize("starter", [
    f"{WICK} run --every 100ms -o disk/out --",
    f"env LD_PRELOAD={BUILD}/lib/libwick.so WICK_OUTPUT=disk/out"], ids=["every", "preloaded"])
def test_a_service_starts_before_its_disk_is_ready(steps, tmp_path, trouble, cure, starter):
    result = on_small_disk(tmp_path, f'{trouble}; {starter} sh -c "$1 first; {cure}; $1 second"',
                           steps)
    assert "cannot write profiles to 'disk/out'" in result.stderr
    for name in "first", "second":
        assert total_under(name, tmp_path / "kept") >= PART_MS * MS / 2


def test_a_disk_that_is_full_as_a_plain_run_ends(steps, tmp_path):
    result = on_small_disk(tmp_path, f'{WICK} run -o disk/out -- sh -c "$1 first; cat /dev/zero > '
                           'disk/filler; true"; rm disk/filler', steps)
    assert "holds the profiles" in result.stderr
    assert_burned(only_profile(tmp_path / "kept"), "first")


def few_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100))


def test_more_libraries_than_descriptors(build, steps, tmp_path):
    library = build("run_library.c", "-shared", "-fPIC")
    words = [word for i in range(150) for word in
             (f"load={shutil.copy(library, tmp_path / f'{i}.so')}", "call=12")]
    wick("run", "-o", tmp_path / "out", "--", steps, *words, preexec_fn=few_descriptors)
    profile = only_profile(tmp_path / "out")
    assert profile.comments == []
    assert profile.cumulative("cpu", "hidden") > 0.9 * profile.total("cpu")


@pytest.mark.skipif(os.geteuid() != 0, reason="the limit also bounds descriptors in transit")
def test_more_processes_than_descriptors(steps, tmp_path):
    with Running(tmp_path, steps, "crowd=300", "pids", preexec_fn=few_descriptors,
                 flags=["--heap-interval", "1"]) as running:
        running.wick.stdin.close()
        running.agent.wait()
    assert only_profile(tmp_path, "allocs").cumulative("alloc_space", "hold") == 300 * MIB


def test_a_stalled_debuginfod_server_holds_nothing_up(build, tmp_path):
    with debuginfod(tmp_path / "cache", None, stalls=True) as (variables, asked):
        with Running(tmp_path / "out", build("run_steps.c", "-s"), "pids", "first=1000", "read",
                     flags=["--every", "100ms"], env={**os.environ, **variables}) as running:
            wait_until(lambda: asked and len(list(running.folder.glob("cpu-*"))) >= 8)
            wick("capture", running.command.pid, "threads", "-o", tmp_path / "threads")
            running.proceed()
            running.finish()
    assert not any(Profile(path).cumulative("cpu", "[lost]") for path in tmp_path.glob("out/cpu-*"))
