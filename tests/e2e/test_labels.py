"""wick/labels.h, against tests/programs/labels_scenes.c.

Its blocks are so large that each is sampled, and its waits so long that each is recorded. A stretch
of CPU time is out by a period and a tick at each end. A sleep is out by a look, 75 ms at most, at
each end; the rest of its tolerance is for an agent that gets its CPU late.
"""
import gzip
import json
import subprocess
from collections import Counter

import pytest

from pprof import only_profile
from run_support import MS
from support import BUILD, ROOT, WICK, run, top, wick

BLOCK = 16 << 20
OWN_KEYS = {"pid", "process", "thread", "tid"}
LINK = (f"-I{ROOT}/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lwick")
KINDS = "cpu,heap,allocs,peak,mapped,block,mutex,wall,threads"


@pytest.fixture(scope="module")
def program(build):
    return build("labels_scenes.c", *LINK)


def play(program, folder, scene, kinds=KINDS):
    """Gives what the scene printed, as {measure: {name: number}}."""
    output = wick("run", "-o", folder, "--quiet", "--hz", "250", "--profiles", kinds, "--",
                  program, scene).stdout
    printed = {}
    for measure, name, number in map(str.split, output.splitlines()):
        printed.setdefault(measure, {})[name] = int(number)
    return printed


def by(key, profile, sample_type, function):
    sums = Counter()
    for sample in profile.samples:
        if function in sample.names:
            sums[sample.labels.get(key)] += sample.values[sample_type]
    return dict(sums)


def cases(folder):
    """The program's labels on each block that `show` holds."""
    found = {}
    for sample in only_profile(folder, "heap").samples:
        if "hold" in sample.names:
            assert sample.labels["thread"].startswith("labels_")
            labels = {key: sample.labels[key] for key in sample.labels.keys() - OWN_KEYS}
            found[labels.pop("case")] = labels
    return found


def caveat(profile, words):
    [found] = [comment for comment in profile.comments if words in comment]
    return found


def test_every_kind_splits_by_label(program, tmp_path):
    printed = play(program, tmp_path, "split")

    def routes(kind, sample_type, function):
        return by("route", only_profile(tmp_path, kind), sample_type, function)

    assert routes("cpu", "cpu", "burn") == pytest.approx({"/a": 100 * MS, "/b": 300 * MS},
                                                         abs=40 * MS)
    blocks = pytest.approx({"/a": BLOCK, "/b": 3 * BLOCK}, rel=0.001)
    assert routes("heap", "inuse_space", "hold") == blocks
    assert routes("peak", "inuse_space", "hold") == blocks
    assert routes("allocs", "alloc_space", "hold") == blocks
    assert routes("mapped", "inuse_space", "map") == {"/a": 1 << 20, "/b": 3 << 20}
    waits = pytest.approx(printed["waited"], abs=100 * MS)
    assert routes("block", "delay", "wait_for_lock") == waits
    assert routes("mutex", "delay", "serve") == waits
    assert routes("wall", "wall", "nap") == pytest.approx(printed["slept"], abs=250 * MS)
    assert set(routes("wall", "wall", "burn")) == {"/a", "/b"}

    rows = top("--kind", "heap", "--focus", "^hold$", "--by", "route", tmp_path)["rows"]
    assert {row["name"]: row["flat"] for row in rows} == blocks
    rows = top("--kind", "heap", "--label", "route=/a", tmp_path)["rows"]
    assert (rows[0]["name"], rows[0]["flat"]) == ("hold", pytest.approx(BLOCK, rel=0.001))
    assert "/b" in run("go", "tool", "pprof", "-tags", only_profile(tmp_path).path).stdout


def test_strings_are_handled_as_the_header_says(program, tmp_path):
    play(program, tmp_path, "strings", "heap")
    bad = "\ufffd"
    assert cases(tmp_path) == {
        "unicode": {"маршрут": "/結帳 🧾 \"\\\n\U0010ffff"},
        "invalid": {f"k{bad}": f"a{bad * 2}b{bad * 3}c{bad * 4}d{bad * 2}"},
        "long": {"€" * (64 // 3): "€" * (256 // 3)},
        "refused": {},
        "edited": {"a": "3", "ab": "longer"},
        "many": {f"k{i}": "v" for i in range(31)},
        "full": dict.fromkeys("abc", "x" * 256),
    }
    heap = only_profile(tmp_path, "heap")
    assert caveat(heap, "labels were left out").endswith(": 12.")
    assert caveat(heap, "labels were too long").endswith(": 2.")


def test_sets_pass_between_threads_and_processes(program, tmp_path):
    play(program, tmp_path, "owners", "heap")
    second = {"job": "second"}
    assert cases(tmp_path) == {"inherited": second, "adopted": {"job": "first"}, "forked": second,
                               "swapped out": {}, "swapped back": second}


def test_changes_never_tear_or_leak(program, tmp_path):
    printed = play(program, tmp_path, "changes", "cpu")
    values = set(by("letters", only_profile(tmp_path), "cpu", "churn")) - {None}
    assert len(values) > 5
    assert values <= {chr(ord("z") - i) * (250 - 9 * i) for i in range(26)}
    assert printed["grown"]["kib"] < 1000  # A set lost by each thread would make over 2,000.


def test_a_label_for_each_request(program, tmp_path):
    play(program, tmp_path, "requests", "cpu,allocs")
    allocs = only_profile(tmp_path, "allocs")
    assert by("route", allocs, "alloc_objects", "hold") == {"/even": 1000, "/odd": 1000}
    assert by("trace_id", allocs, "alloc_objects", "hold") == {
        "[overflow]": 2000 - 128, **{f"{i:032x}": 1 for i in range(128)}}
    assert "'trace_id'" in caveat(allocs, "had too many values")
    assert caveat(allocs, "more values than are kept").endswith(f": {2000 - 128}.")

    cpu = only_profile(tmp_path)
    assert max(int(value, 16) for value in by("trace_id", cpu, "cpu", "burn")) > 1500
    assert not [comment for comment in cpu.comments if "label" in comment]


def test_too_many_combinations_keep_their_total(program, tmp_path):
    play(program, tmp_path, "combinations", "mapped")
    assert by("wick.labels", only_profile(tmp_path, "mapped"), "inuse_space", "map") == {
        None: 4096 * 4096, "[overflow]": 904 * 4096}


def test_sleeping_threads_show_their_labels(program, tmp_path):
    with subprocess.Popen([WICK, "run", "-o", tmp_path, "--quiet", "--profiles", "threads", "--",
                           program, "parked"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as running:
        pid = running.stdout.readline().strip()
        text = wick("threads", pid).stdout
        groups = json.loads(wick("threads", "--json", pid).stdout)["groups"]
    assert "  role=reader\n" in text and "  role=wri\\x1bter\n" in text
    assert Counter(thread["labels"].get("role") for group in groups
                   for thread in group["threads"]) == {None: 1, "reader": 1, "wri\033ter": 1}
    assert by("role", only_profile(tmp_path, "threads"), "threads", "park") == {
        "reader": 1, "wri\033ter": 1}


def test_nothing_is_kept_without_profiling(program):
    run(program, "unprofiled")


def test_sets_outlast_a_restart(build, tmp_path):
    run(build("labels_restart.c", *LINK), tmp_path / "first", tmp_path / "second")
    assert cases(tmp_path / "first") == {"saved": {"job": "saved"}}
    assert cases(tmp_path / "second") == {"fresh": {}, "saved": {"job": "saved"}}


def test_workers_are_told_apart_by_title_and_tid_and_arguments_stay_out(build, tmp_path):
    tids = wick("run", "-o", tmp_path, "--", build("labels_workers.c"), "sesame",
                "x" * 64).stdout.split()
    assert {row["name"] for row in top("--by", "title", tmp_path)["rows"]} - {"(none)"} == {
        "shop: reader *", "shop: writer *"}
    assert not [path for path in tmp_path.glob("*.gz") if b"sesame" in gzip.open(path).read()]
    for kind in ["cpu", "wall"]:
        rows = top("--kind", kind, "--by", "tid", "--focus", "^work$", tmp_path)["rows"]
        assert {row["name"] for row in rows} == set(tids)
