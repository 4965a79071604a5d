"""Sampling error: its size, how it is shown, and how often chance passes for a change."""
import json
import math
import random

import pytest

from handmade import write_profile
from support import top_with_errors, wick

INTERVAL, PERIOD_MS, THRESHOLD_NS = 512 << 10, 10, 10**6
CPU = {"period": PERIOD_MS}
HEAP = {"measure": ("inuse_space", "bytes"), "count": "inuse_objects", "period": INTERVAL}
WAITS = {"measure": ("delay", "nanoseconds"), "count": "contentions", "period": 1}


def rows(*arguments):
    return {row["name"]: row for row in top_with_errors(*arguments)["rows"]}


def poisson(chance, mean):
    count, left = 0, mean - chance.expovariate(1)
    while left > 0:
        count, left = count + 1, left - chance.expovariate(1)
    return count


def blocks(n_sampled, size):
    """What that many sampled blocks stand for."""
    objects = n_sampled / -math.expm1(-size / INTERVAL)
    return round(objects), round(objects * size)


def test_errors_follow_from_the_period_and_the_counts(tmp_path):
    cpu = write_profile(tmp_path / "cpu", {"main;a": 1000, "main;b;a;a": 210, "main;c": 40}, **CPU)
    assert rows(cpu)["a"]["error"] == 110 and "significant" not in rows(cpu)["a"]
    assert rows("--cum", cpu)["a"]["error"] == 110
    assert rows("--cum", cpu)["main"]["error"] == pytest.approx(math.sqrt(12500))
    tree = json.loads(wick("tree", "--json", cpu).stdout)["rows"]
    assert [row["error"] for row in tree[:2]] == pytest.approx([math.sqrt(12500), 100])

    heap = rows(write_profile(tmp_path / "heap", {"small": blocks(100, 64), "huge": (2, 1 << 30)},
                              **HEAP))
    assert heap["small"]["error"] == pytest.approx(10 * INTERVAL, rel=0.001)
    assert heap["huge"]["error"] < 1

    exact = write_profile(tmp_path / "exact", {"a": (5, 500)}, **{**HEAP, "period": 1})
    assert rows(exact)["a"]["error"] == 0 and "±" not in wick("top", exact).stdout


def test_waits_go_by_their_threshold(tmp_path):
    def error(label="wait=mutex", **options):
        path = write_profile(tmp_path / "p", {("a", label): (10**6, 10**8)}, **WAITS, **options)
        return rows(path)["a"].get("error")

    assert error() == 10**7
    assert error(comment="Threshold: 10000 ns") == 10**6
    assert "Threshold" not in wick("top", tmp_path / "p").stdout
    assert error(comment="Threshold: 0 ns") == 0
    assert error("other=tool") is None


def test_folded_counts_claim_no_error():
    result = wick("top", "--json", "-", input="main;a 1000000\n")
    assert "error" not in json.loads(result.stdout)["rows"][0]


def test_a_table_puts_noise_after_real_changes_and_json_keeps_its_order(tmp_path):
    old = write_profile(tmp_path / "old", {"cache": blocks(76, 64)}, **HEAP)
    new = write_profile(tmp_path / "new", {"cache": blocks(92, 64), "leak": blocks(9, 64)}, **HEAP)
    assert [(name, row["significant"]) for name, row in rows("--base", old, new).items()] == [
        ("cache", False), ("leak", True)]
    lines = wick("top", "--base", old, new).stdout.splitlines()
    assert lines[0].endswith("within the noise")
    assert lines[3].endswith("leak") and " ±1.50MiB" in lines[3] and "~" not in lines[3]
    assert lines[4].endswith("cache") and "~ ±6.48MiB" in lines[4]
    assert "a longer run or a smaller --heap-interval" in lines[-1]
    assert "leak" in wick("top", "-n", "1", "--base", old, new).stdout
    for command in ("tree",), ("peek", "cache"):
        assert "~ within the noise" in wick(*command, "--base", old, new).stdout
    gate = wick("top", "--fail-above", "5%", "--base", old, new, status=1).stderr
    assert "in cache, within the noise" in gate and "in leak\n" in gate


@pytest.mark.parametrize("pid, is_significant", [(1, True), (2, False)])
def test_blocks_that_outlive_two_snapshots_hide_no_leak(tmp_path, pid, is_significant):
    old = write_profile(tmp_path / "old", {("table;alloc", "pid=1"): blocks(999, 64)}, **HEAP)
    new = write_profile(tmp_path / "new", {("table;alloc", f"pid={pid}"): blocks(999, 64),
                                           ("leak;alloc", f"pid={pid}"): blocks(20, 64)}, **HEAP)
    assert rows("--base", old, new)["alloc"]["significant"] == is_significant


def sample_cpu(chance, mean):
    return PERIOD_MS * poisson(chance, mean)


def sample_heap(chance, mean):
    return blocks(poisson(chance, mean), 4096)


def sample_waits(chance, mean):
    count = poisson(chance, mean)
    return 100 * count, THRESHOLD_NS * count


@pytest.mark.parametrize("sample, header, length, n_stacks", [
    (sample_cpu, CPU, 1, 1), (sample_cpu, CPU, 10, 1), (sample_cpu, CPU, 0.1, 1),
    (sample_heap, HEAP, 1, 1), (sample_heap, HEAP, 1, 12), (sample_waits, WAITS, 1, 1),
])
def test_at_most_one_row_in_twenty_differs_by_chance(tmp_path, sample, header, length, n_stacks):
    chance = random.Random(1)

    def write(name, factor):
        return write_profile(tmp_path / name, {
            (f"caller{stack};f{row}", "pid=1", "wait=mutex"):
                sample(chance, factor * 1.5 ** (row % 12) / n_stacks)
            for row in range(1200) for stack in range(n_stacks)}, **header)

    scaling = ["--normalize"] if length != 1 else []
    compared = rows(*scaling, "--base", write("old", 1), write("new", length))
    found = [row["significant"] for name, row in compared.items() if name.startswith("f")]
    assert 0 < sum(found) / 1200 < 0.055


def test_real_runs_that_do_not_differ(tmp_path, build):
    """Of these 384 rows about 14 are expected. 45 is over five deviations more."""
    program, found = build("steady.c"), []
    for number in range(6):
        wick("run", "-q", "--profiles", "heap,allocs", "--heap-interval", "32KiB", "-o",
             tmp_path / str(number), "--", program, 2)
    for kind in "heap", "allocs":
        for number in 0, 2, 4:
            pair = tmp_path / str(number), tmp_path / str(number + 1)
            found += [row["significant"] for row in rows("--kind", kind, "--base", *pair).values()
                      if row["name"].startswith("site_")]
    assert len(found) > 250 and sum(found) < 45

    wick("run", "-q", "--profiles", "heap", "--heap-interval", "32KiB", "-o", tmp_path / "leaky",
         "--", program, 2, 1 << 20)
    compared = rows("--kind", "heap", "--base", tmp_path / "0", tmp_path / "leaky")
    assert compared["leak"]["significant"]
