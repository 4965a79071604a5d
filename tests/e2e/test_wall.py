"""The kinds `wall` and `threads`, against programs that time themselves.

A thread's time is exact between its first look and its last. At most one interval is added before
the first, and at most one lost after the last; an interval is under 1.5 periods, 75 ms, and the
first of a process under 2.5. So truth.c's shortest span, 2 s, is out by less than 4%, and the rest
of the 8% is room for an agent that gets its CPU late. The same goes for SLACK.

A running thread's time is shared among its CPU samples, about 300 in truth.c, nearly all of which
are in the one function. The programs abort if a sleep is cut short.
"""
import os
import shutil
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from pprof import only_profile
from run_support import MS, NOBODY, install
from support import WICK, run, wick

SPAN = 1500 * MS
SLACK = 250 * MS
CROWD = 500


def record(folder, program, mode, *flags, command=WICK, **options):
    """Gives the sums of what wall_states.c printed."""
    printed = Counter()
    result = run(command, "run", "-o", folder, "--quiet", *flags, "--", program, mode, **options)
    for name, number in map(str.split, result.stdout.splitlines()):
        printed[name] += int(number)
    return printed


def time_in(profile, function, **labels):
    return profile.total("wall", lambda sample: function in sample.names
                         and labels.items() <= sample.labels.items())


@pytest.fixture
def program(build):
    return build("wall_states.c")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_wall_time_of_every_function(build, tmp_path, compiler):
    programs = {flag: build("truth.c", flag, compiler=compiler)
                for flag in ["-fomit-frame-pointer", "-fno-omit-frame-pointer"]}

    def check(flag):
        output = wick("run", "-o", tmp_path / flag, "--quiet", "--", programs[flag], "wall").stdout
        truth = {function: int(ns) for _, _, function, ns in map(str.split, output.splitlines())}
        assert set(truth) == {"sleeping", "reading", "running"}
        profile = only_profile(tmp_path / flag, "wall")
        assert {name: time_in(profile, name) for name in truth} == pytest.approx(truth, rel=0.08)
        if flag == "-fomit-frame-pointer":  # The kernel does not show a sleeper's frame pointer.
            assert time_in(profile, "[truncated]") < SLACK
        assert profile.total("samples") == pytest.approx(profile.total("wall") / profile.period,
                                                         abs=3)

    with ThreadPoolExecutor() as pool:
        list(pool.map(check, programs))


def test_states_and_system_calls(program, tmp_path):
    record(tmp_path, program, "states", "--profiles", "wall")
    profile = only_profile(tmp_path, "wall")
    times = [time_in(profile, "in_poll", state="sleeping", syscall="poll", thread="poller"),
             time_in(profile, "in_epoll", state="sleeping", syscall="epoll_wait"),
             time_in(profile, "in_stop", state="stopped"),
             profile.total("wall", lambda sample: sample.labels["state"] == "disk wait"
                           and sample.labels.get("syscall") == "vfork")]
    assert times == pytest.approx([SPAN] * 4, abs=SLACK)
    assert profile.comments == []


def test_waiting_for_a_cpu_is_runnable(program, tmp_path):
    truth = record(tmp_path, program, "contend")
    profile = only_profile(tmp_path, "wall")
    assert time_in(profile, "spinner", state="running") == pytest.approx(truth["cpu"], abs=SLACK)
    assert time_in(profile, "spinner", state="runnable") == pytest.approx(
        truth["elapsed"] - truth["cpu"], abs=3 * SLACK)


def test_quick_alternation_is_split_by_the_kernels_counts(program, tmp_path):
    """Counting 60 looks would put the running time out by a quarter. Only the tail is estimated."""
    truth = record(tmp_path, program, "alternate")
    profile = only_profile(tmp_path, "wall")
    assert profile.total("wall", lambda sample: sample.labels["state"] == "running") == (
        pytest.approx(truth["cpu"], abs=75 * MS))
    assert profile.total("wall") == pytest.approx(truth["life"], abs=SLACK)
    asleep = profile.total("wall", lambda sample: sample.labels["state"] == "sleeping")
    assert time_in(profile, "nap", state="sleeping") == pytest.approx(asleep, abs=SLACK)


def test_a_crowd_is_all_counted_and_listed(program, tmp_path):
    truth = record(tmp_path, program, "crowd")
    each = time_in(only_profile(tmp_path, "wall"), "in_pause", syscall="pause") / CROWD
    assert truth["elapsed"] - SLACK < each < truth["life"] + SLACK

    threads = only_profile(tmp_path, "threads").samples
    assert all(thread.values == {"threads": 1} for thread in threads)
    by_tid = {thread.labels["tid"]: thread for thread in threads}
    assert len(by_tid) == len(threads) == CROWD + 2
    assert sum("in_pause" in thread.names for thread in threads) == CROWD
    poller, main = by_tid[truth["poller"]], by_tid[threads[0].labels["pid"]]
    assert "in_poll" in poller.names
    assert (poller.labels["thread"], poller.labels["state"]) == ("poller", "sleeping")
    assert "main" in main.names and main.labels["state"] == "running"


def test_threads_shorter_than_a_period_add_up(program, tmp_path):
    """Each of about 60 looks finds one asleep with a chance p that is near 1 on an idle machine.
    The total's deviation is under sqrt(60 p (1 - p)) periods, at most 200 ms; this allows four."""
    truth = record(tmp_path, program, "churn")
    assert time_in(only_profile(tmp_path, "wall"), "briefly", state="sleeping") == pytest.approx(
        truth["asleep"], abs=800 * MS)


def test_time_before_an_exec_is_counted_once(tmp_path):
    wick("run", "-o", tmp_path, "--", "sh", "-c", "sleep 0.75; exec sleep 0.75")
    profile = only_profile(tmp_path, "wall")
    assert profile.total("wall") == pytest.approx(1.5 * SPAN, abs=SLACK)
    assert [thread.labels["process"] for thread in only_profile(tmp_path, "threads").samples] == [
        "sleep", "sleep"]


def test_denial_is_explained_and_time_still_adds_up(program):
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        home.chmod(0o777)
        truth = record(home / "out", shutil.copy(program, home), "hide", command=install(home),
                       cwd=home, user=NOBODY if os.geteuid() == 0 else None)
        wall, threads, cpu = (only_profile(home / "out", kind)
                              for kind in ["wall", "threads", "cpu"])
    assert time_in(wall, "[stack not readable]", state="sleeping") == pytest.approx(SPAN, abs=SLACK)
    assert wall.total("wall") == pytest.approx(truth["life"], abs=SLACK)
    assert time_in(wall, "spin") == pytest.approx(SPAN / 3, abs=SLACK)
    for profile in wall, threads:
        assert sum("[stack not readable]" in text and "dumpable" in text
                   for text in profile.comments) == 1
    assert cpu.cumulative("cpu", "spin") > 0
    assert cpu.comments == []


def test_thousands_of_threads_have_the_time_that_they_lived(build, tmp_path):
    lived_ns = int(wick("run", "-o", tmp_path, "--", build("wall_crowd.c")).stdout)
    assert only_profile(tmp_path, "wall").total("wall") == pytest.approx(lived_ns, rel=0.1)


def test_processes_too_short_to_look_at_have_their_time(tmp_path):
    wick("run", "-o", tmp_path, "--", "sh", "-c", "for i in $(seq 30); do sleep 0.02; done")
    slept_ns = only_profile(tmp_path, "wall").total(
        "wall", lambda sample: sample.labels["process"] == "sleep")
    assert slept_ns >= 0.7 * 30 * 20e6
