"""Which of a directory's files count: damaged and idle windows, and snapshots."""
import json
import os
import subprocess
import time

import pytest

from handmade import write_profile
from run_support import wait_until
from support import WICK, top, wick

NOON = 1700049600
HEAP = ("inuse_space", "bytes")
RUN, OTHER_RUN = "Run: 00000000000000aa ", "Run: 00000000000000bb "


def write(folder, kind, second, stacks, duration_s=1, **options):
    start_s = NOON + second
    name = time.strftime("%Y%m%dT%H%M%S", time.gmtime(start_s)) + f".{start_s % 1:.3f}"[2:]
    return write_profile(folder / f"{kind}-{name}Z.pb.gz", stacks, start_s=start_s,
                         duration_s=duration_s, **options)


def write_heap(folder, second, by_pid, **options):
    stacks = {(f"p{pid}", f"pid={pid}"): size for pid, size in by_pid.items()}
    return write(folder, "heap", second, stacks, duration_s=0, measure=HEAP, **options)


def period(since, until):
    return "--since", f"@{NOON + since}", "--until", f"@{NOON + until}"


def info(*arguments):
    return json.loads(wick("info", "--json", *arguments).stdout)


def seconds(*arguments):
    return info(*arguments)["duration_ns"] / 1e9


@pytest.fixture(params=[0, 40])
def damaged(request, tmp_path):
    """The second of three windows, in the folder `day`."""
    files = [write(tmp_path / "day", "cpu", second, {"main;work": 10}) for second in range(3)]
    os.truncate(files[1], request.param)
    return files[1]


@pytest.mark.parametrize("command", [
    "top", "tree", "info", "peek work", "list work", "usage work", "flame -o f.html",
    "flame -o f.svg", "merge -o m.pb.gz", "convert --to folded", "symbolize -o s.pb.gz",
])
def test_a_damaged_window_is_left_out_with_a_warning(damaged, tmp_path, command):
    said = wick(*command.split(), "day", cwd=tmp_path).stderr
    assert said.count(f"day/{damaged.name}: left out: ") == 1


def test_what_is_left_out_is_not_counted_and_the_sum_says_so(damaged, tmp_path):
    write(damaged.parent, "wall", 1, {"main": 1})
    assert top(damaged.parent)["total"] == 20 and seconds(damaged.parent) == 2
    wick("merge", "-o", tmp_path / "sum.pb.gz", damaged.parent)
    comment, = info(tmp_path / "sum.pb.gz")["comments"]
    assert comment.startswith(f"1 window is left out: {damaged.name}: ")


@pytest.mark.parametrize("query", [
    "SELECT sum(flat) FROM wick_top('day')",
    "SELECT sum(total) FROM wick_profiles('day')",
    "SELECT sum(wick_usage(path, 'work')) FROM wick_profiles('day') WHERE total OR 1",
    "SELECT sum(flat) FROM wick_profiles('day'), wick_top(path)",
])
def test_sql_leaves_a_damaged_window_out(damaged, tmp_path, query):
    result = wick("sql", "--csv", query, cwd=tmp_path)
    assert result.stdout.splitlines()[1] == "20"
    assert result.stderr.count(damaged.name) == 1 and "left out" in result.stderr


def test_a_named_file_a_gate_and_a_wholly_damaged_directory_fail(damaged, tmp_path):
    good = write(tmp_path / "good", "cpu", 0, {"main;work": 99})
    gate = "top", "--fail-above", "500%", "--base"
    for words in [("top", damaged), ("sql", f"SELECT * FROM wick_top('{damaged}')"),
                  (*gate, good, damaged.parent), (*gate, damaged.parent, good)]:
        assert damaged.name in wick(*words, status=1).stderr
    os.truncate(good, 0)
    assert good.name in wick("top", good.parent, status=1).stderr


def test_a_damaged_snapshot_gives_way_to_the_one_before(tmp_path):
    write_heap(tmp_path, 0, {1: 5})
    os.truncate(write_heap(tmp_path, 1, {1: 7}), 0)
    assert top(tmp_path)["total"] == 5 and "left out" in wick("top", tmp_path).stderr


@pytest.mark.parametrize("run", [None, RUN])
def test_named_snapshots_of_one_process_do_not_add_up(tmp_path, run):
    files = [write_heap(tmp_path, second, by_pid, comment=run and f"{run}{second + 1}")
             for second, by_pid in enumerate([{1: 10, 2: 200}, {1: 20, 2: 300}, {1: 41}])]
    assert top(*files[:2])["total"] == top(*files[1::-1])["total"] == 320
    assert "1 older one is left out" in wick("top", *files[:2]).stderr
    assert top(*files)["total"] == 341 and "may have ended" in wick("top", *files).stderr
    freed = write_heap(tmp_path, 3, {}, comment=run and f"{run}4")
    assert top(*files, freed)["total"] == 0


def test_snapshots_of_different_processes_add_up(tmp_path):
    first = write_heap(tmp_path / "a", 0, {7: 1})
    assert top(first, write_heap(tmp_path / "a", 1, {8: 2}))["total"] == 3
    assert top(first, write_heap(tmp_path / "b", 1, {7: 2}))["total"] == 3
    assert top(write_heap(tmp_path, 0, {7: 1}, comment=RUN + "1"),
               write_heap(tmp_path, 1, {7: 2}, comment=OTHER_RUN + "1"))["total"] == 3
    captured = write_profile(tmp_path / "now.pb.gz", {("p", "pid=7"): 9}, measure=HEAP,
                             start_s=NOON + 5)
    assert top(first, captured)["total"] == 9


def test_a_snapshot_of_one_of_two_runs_at_once_says_so(tmp_path):
    for second, run in enumerate([RUN, OTHER_RUN, RUN]):
        write_heap(tmp_path, second, {7: 1}, comment=f"{run}{second + 1}")
        assert ("Several runs" in wick("top", tmp_path).stdout) == (second == 2)


def test_window_numbers_find_the_newest_after_the_clock_steps_back(tmp_path):
    files = [write_heap(tmp_path, second, {1: number}, comment=f"{RUN}{number}")
             for number, second in enumerate([3600, 3601, 2, 3], 1)]
    assert top(tmp_path)["total"] == top(*files)["total"] == 4
    assert "Run:" not in wick("top", tmp_path).stdout + wick("info", tmp_path).stdout


def test_a_directorys_own_time_finds_the_newest_after_the_clock_steps_back(tmp_path):
    run = tmp_path / "20231115T120000.000Z-after"
    for size, second in enumerate([3600, 3601, 2, 3], 1):
        os.utime(write_heap(run, second, {1: size}), (NOON + second,) * 2)
    earlier_run = write_heap(tmp_path / "20231115T125000.000Z-before", 3000, {1: 9}).parent
    for folder, second in (run, 3), (earlier_run, 3001), (tmp_path, 0):
        os.utime(folder, (NOON + second,) * 2)
    assert top(run)["total"] == top(tmp_path)["total"] == 4


def test_a_merged_profile_has_no_window_number(tmp_path):
    for second in range(2):
        write(tmp_path, "cpu", second, {"a": 1}, comment=f"{RUN}{second + 1}")
    wick("convert", "--to", "pprof", "-o", tmp_path / "sum", tmp_path)
    assert b"Run:" not in subprocess.check_output(["gzip", "-dc", tmp_path / "sum"])


def test_a_period_has_the_snapshot_that_ends_its_last_window(tmp_path):
    for second in range(3):
        write(tmp_path, "cpu", second + 0.002, {"a": 1})
        write_heap(tmp_path, second + 1.002, {1: second + 1})
    assert [top("--kind", "heap", *period(second, second + 1), tmp_path)["total"]
            for second in range(3)] == [1, 2, 3]


@pytest.mark.parametrize("every_s", [1, 3])
def test_idle_windows_count_as_recorded_and_gaps_do_not(tmp_path, every_s):
    for number in [*range(10), *range(20, 30)]:
        write(tmp_path, "wall", number * every_s, {"main": 1})
        if number in (3, 25):
            write(tmp_path, "cpu", number * every_s, {"work": 10})
    assert seconds(tmp_path) == 20
    assert seconds(*period(0, 10 * every_s), tmp_path) == 10
    idle = period(5 * every_s, 8 * every_s)
    assert seconds(*idle, tmp_path) == 3 and top(*idle, tmp_path)["total"] == 0
    assert info(*idle, tmp_path)["mappings"] == []
    wick("top", *period(12 * every_s, 15 * every_s), tmp_path, status=1)


def test_a_file_that_retention_spared_is_no_idle_window(tmp_path):
    write(tmp_path, "mutex", 0, {"lock": 1})
    write(tmp_path, "cpu", 100, {"work": 1})
    assert seconds(tmp_path) == 1


@pytest.mark.parametrize("starts, pids, expected", [
    ([0, 3, 4, 9, 11], [7] * 5, 12),  # Idle windows,
    ([0, 3, 4, 9, 11], [7, 7, 7, 8, 8], 8),  # a restart,
    ([0, 5, 10, 20, 25], [7] * 5, 5),  # --for,
    ([0.3, 7.6, 11.2, 19.5, 22.8], [7] * 5, 5),  # and --jitter.
])
def test_an_older_directory_of_one_kind_gives_its_idle_windows(tmp_path, starts, pids, expected):
    for second, pid in zip(starts, pids):
        write(tmp_path, "cpu", second, {("work", f"pid={pid}"): 1})
    assert seconds(tmp_path) == expected


def test_a_long_window_is_not_also_idle(tmp_path):
    for second, duration_s in (0.937, 1.063), (2, 1), (3, 1), (4, 1), (5, 1):
        write(tmp_path, "cpu", second, {("work", "pid=7"): 1}, duration_s)
    assert seconds(tmp_path) == pytest.approx(5.063)


def test_a_run_without_wall_still_stores_a_file_for_each_window(tmp_path):
    with subprocess.Popen([WICK, "run", "-q", "--every", "20ms", "--profiles", "cpu,allocs", "-o",
                           tmp_path, "--", "cat"], stdin=subprocess.PIPE):
        wait_until(lambda: len(list(tmp_path.glob("cpu-*"))) > 6)
    assert len(list(tmp_path.glob("allocs-*"))) <= 2
    assert seconds(tmp_path) == pytest.approx(
        sum(seconds(path) for path in tmp_path.glob("cpu-*")))
