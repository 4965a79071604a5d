"""The programs of tests/hazards behave under `wick run` as they do alone, and are really sampled.

WICK_HAZARD_REPEATS=N runs each of them N times. WICK_HAZARD_OUTSIDE=all runs all of them, and not
only a few, under `wick attach` and while their threads are dumped in a loop.
"""
import contextlib
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from pprof import go_pprof_top, only_profile
from servers import children_of
from support import BUILD, ROOT, WICK, run, wick

HAZARDS = ROOT / "tests" / "hazards"
REPEATS = range(int(os.environ.get("WICK_HAZARD_REPEATS", 1)))
PROGRAMS = sorted(source.stem for source in [*HAZARDS.glob("*.c"), *HAZARDS.glob("*.cpp")]
                  if not source.name.startswith("lib"))

# Races that a high rate makes likelier, and the perf clock's different way of sending signals.
AT_A_HIGH_RATE = ["cancellation", "coroutines", "daemon_fds", "dlopen_threads", "every_signal",
                  "exec_self", "fork_malloc", "guard_pages", "lying_tables", "no_eintr",
                  "own_sigurg", "raw_forks", "seccomp_allow_list", "signalfd_latch",
                  "exec_from_handler", "spawn_children", "stack_overflow", "tight_limits"]

WITH_EVERY_WAIT = ["cancellation", "fork_malloc", "lock_across_fork", "lock_types", "lock_unmapped",
                   "mutex_codes", "wait_cancelled", "wait_little_stack", "wait_old_versions",
                   "wait_results"]

# Those that would notice a thread being stopped or woken, or that change under a reader's eyes.
FROM_OUTSIDE = PROGRAMS if os.environ.get("WICK_HAZARD_OUTSIDE") == "all" else [
    "every_signal", "exec_self", "no_eintr", "register_state", "thread_churn", "wait_results"]

# Every program ends with 100 ms of CPU time in final_stretch. Timers follow the CPU clock, so all
# but a period or two of that is found however busy the machine is.
LEAST_FINAL_NS = 50e6
UNSAMPLED_AT_THE_END = {
    "main_exits_first": "it ends in an exit handler, after its last thread's destructors",
}

each_setting = pytest.mark.parametrize("options", [[], ["--hz", 2000], ["--heap-interval", 1]],
                                       ids=["default", "2000hz", "exact"])


def in_final_stretch(sample):
    return "final_stretch" in sample.names or "final_stretch()" in sample.names


def run_hazard(name, options, folder, scratch):
    wrapper = ([sys.executable, Path(__file__).with_name("attached.py"), WICK]
               if options == ["attach"] else [WICK, "run", *options, "--quiet"])
    return run(HAZARDS / "run", "-t", 60, "-o", name, "--", *wrapper, "-o", folder, "--",
               status=None, env={**os.environ, "TMPDIR": str(scratch)})


@pytest.fixture(scope="module")
def runs(request, tmp_path_factory):
    """Starts the selected programs, two at a time. Gives {test id: (future, output folder)}."""
    scratch = tmp_path_factory.getbasetemp()
    pool = ThreadPoolExecutor(2)
    started = {}
    for item in request.session.items:
        if item.function is test_program:
            name, options = item.callspec.params["name"], item.callspec.params["options"]
            folder = tmp_path_factory.mktemp(name)
            started[item.nodeid] = pool.submit(run_hazard, name, options, folder, scratch), folder
    yield started
    pool.shutdown(cancel_futures=True)


@pytest.mark.parametrize("repeat", REPEATS)
@pytest.mark.parametrize("name, options", [
    *(pytest.param(name, [], id=name) for name in PROGRAMS),
    *(pytest.param(name, ["--heap-interval", 1], id=f"{name}-exact") for name in PROGRAMS),
    *(pytest.param(name, ["--block-threshold", 0], id=f"{name}-waits") for name in WITH_EVERY_WAIT),
    pytest.param("loader_paths", ["--profiles", "cpu,heap"], id="loader_paths-no-locks"),
    *(pytest.param(name, ["attach"], id=f"{name}-attach") for name in FROM_OUTSIDE),
    *(pytest.param(name, ["--hz", 2000], id=f"{name}-2000hz") for name in AT_A_HIGH_RATE)])
def test_program(request, runs, name, options, repeat):
    future, folder = runs[request.node.nodeid]
    result = future.result()
    assert result.returncode == 0, result.stdout + result.stderr

    profile = only_profile(folder)
    # From outside, threads that are shorter than a period give no samples.
    assert options == ["attach"] or profile.total(
        "cpu", lambda s: not in_final_stretch(s) and "[lost]" not in s.names) > 0
    if name not in UNSAMPLED_AT_THE_END:
        assert profile.total("cpu", in_final_stretch) >= LEAST_FINAL_NS


@pytest.mark.parametrize("name", ["own_sigurg", "seccomp_allow_list"])
def test_program_that_is_linked_and_never_records(tmp_path, name):
    linking = f"gcc -Wl,--no-as-needed,-rpath,{BUILD}/lib {BUILD}/lib/libwick.so"
    run(HAZARDS / "run", "-t", 60, "-o", name, "--", "env",
        env={**os.environ, "TMPDIR": str(tmp_path), "CC": linking})


def processes_running(name, ancestor):
    for pid in children_of(ancestor):
        with contextlib.suppress(OSError):
            # Not by its exe link, which goes when the main thread exits.
            if Path(f"/proc/{pid}/comm").read_text().strip() == name[:15]:
                yield pid
        yield from processes_running(name, pid)


@pytest.mark.parametrize("repeat", REPEATS)
@pytest.mark.parametrize("name", FROM_OUTSIDE)
def test_program_while_its_threads_are_dumped(tmp_path_factory, tmp_path, name, repeat):
    dumps = []
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(run_hazard, name, [], tmp_path, tmp_path_factory.getbasetemp())
        while not future.done():
            dumps += [wick("threads", pid, status=None, errors="replace")
                      for pid in processes_running(name, os.getpid())]
            time.sleep(0.001)
    result = future.result()
    assert result.returncode == 0, result.stdout + result.stderr
    # A process may end, or call exec, before or while it is read.
    assert {dump.returncode for dump in dumps} in ({0}, {0, 1}), [d.stderr for d in dumps[-3:]]


@pytest.fixture(scope="module")
def go_host(tmp_path_factory):
    program = tmp_path_factory.mktemp("go") / "go_host"
    run("go", "build", "-buildvcs=false", "-o", program, cwd=HAZARDS / "go_host", timeout=300)
    return program


@pytest.mark.parametrize("repeat", REPEATS)
@each_setting
def test_go_host_with_cgo(go_host, tmp_path, options, repeat):
    own_profile = tmp_path / "own.pprof"
    result = wick("run", "-o", tmp_path, *options, "--quiet", "--", go_host, own_profile)
    assert (result.stdout, result.stderr) == ("ok\n", "")
    assert go_pprof_top(own_profile)["main.computeInGo"] > 0

    profile = only_profile(tmp_path)
    assert profile.cumulative("cpu", "main.computeInGo") > 0
    # Twenty calls of 20 ms, each of which holds at least one whole period of 12 ms or less.
    assert profile.cumulative("cpu", "compute_in_c") >= 100e6


@pytest.fixture(scope="module")
def jvm_classes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jvm")
    run("javac", "-d", folder, HAZARDS / "JvmHost.java")
    return folder


@pytest.mark.parametrize("repeat", REPEATS)
@each_setting
def test_jvm(jvm_classes, tmp_path, options, repeat):
    # -Xcheck:jni makes the JVM complain on standard output if its handlers have been changed.
    result = wick("run", "-o", tmp_path, *options, "--quiet", "--",
                  "java", "-Xcheck:jni", "-cp", jvm_classes, "JvmHost", cwd=tmp_path)
    assert result.stdout == "ok\n"
    profile = only_profile(tmp_path)
    assert profile.total("cpu", lambda sample: sample.labels["thread"].startswith("pool-")) > 0
