"""Other tools' profiles through the command: the corpus, and what those tools write here."""
import json
import os
import re
import shutil
from collections import Counter
from ctypes.util import find_library

import pytest

from handmade import write_samples
from pprof import Profile
from support import CORPUS, ROOT, needs_corpus, run, top, wick

SEEDS = ROOT / "tests" / "fuzz" / "seeds"


def corpus(folder):
    names = sorted(path.name for path in (CORPUS / folder).glob("*"))
    return pytest.mark.parametrize("path", [CORPUS / folder / name for name in names], ids=names)


def answers(path):
    return json.loads((CORPUS / "expected" / f"{path.name}.json").read_text())


def check_rows(report, expected):
    assert report["rows"][:20] == expected["top"]
    assert len(report["rows"]) == expected.get("top_row_count", len(report["rows"]))


def count_by(profile, label, sample_type):
    counts = Counter()
    for sample in profile.samples:
        if label in sample.labels:
            counts[sample.labels[label]] += sample.values[sample_type]
    return counts


def library(name):
    return find_library(name) or pytest.skip(f"lib{name} is not installed")


@pytest.fixture
def convert(tmp_path):
    def convert_to(form, path, *options):
        output = tmp_path / f"{path.name}.{form}"
        wick("convert", "--to", form, "-o", output, *options, path)
        return output
    return convert_to


@pytest.fixture
def work(build):
    return build("formats_work.c")


@needs_corpus
@corpus("legacy")
def test_legacy_corpus(path, convert):
    expected = answers(path)
    for kind in expected["sample_types"]:
        report = top("--type", kind["type"], path)
        assert report["unit"] == kind["unit"]
        assert abs(report["total"] - kind["total"]) <= expected.get("total_tolerance", 0)
    report = top(path)
    assert report["type"] == expected["default_sample_type"]
    if "top" in expected:
        check_rows(report, expected)

    profile = Profile(convert("pprof", path))
    assert profile.period == expected["period"]
    leaves = Counter()
    for sample in profile.samples:
        if sample.locations:
            leaves[hex(sample.locations[0].address)] += sample.values[report["type"]]
    for row in expected.get("top_leaf_addresses", []):
        address, value = row.values()
        assert leaves[address] == value


@needs_corpus
@corpus("folded")
def test_folded_corpus(path, convert):
    expected = answers(path)
    report = top(path)
    assert report["total"] == expected["total"]
    check_rows(report, expected)
    skipped = re.findall(r"skipped (\d+) line", wick("top", "--json", path).stderr)
    assert sum(map(int, skipped)) == expected["skipped_lines"]
    written = convert("folded", path)
    assert len(written.read_text().splitlines()) == expected["unique_stacks"]
    assert top(written) == report


@needs_corpus
@corpus("perf")
def test_perf_corpus(path, convert):
    expected = answers(path)
    assert top(path)["total"] == expected["sample_count"]
    profile = Profile(convert("pprof", path), system_names=True)  # The names as perf gave them.
    for event in expected["events"]:
        flat, cum = Counter(), Counter()
        for sample in profile.samples:
            count = sample.values["samples"] * (sample.labels["event"] == event["event"])
            flat.update(dict.fromkeys(sample.names[:1], count))
            cum.update(dict.fromkeys(sample.names, count))
        assert event["top"] == [{"name": row["name"], "flat": flat[row["name"]],
                                 "cum": cum[row["name"]]} for row in event["top"]]
        assert len(+cum) == event.get("top_row_count", len(+cum))
        report = top("--label", f"event={event['event']}", path)
        assert sum(row["flat"] for row in report["rows"]) == event["sample_count"]
        if event["period_total"] is not None:
            assert top("--type", event["event"], path)["total"] == event["period_total"]

    assert count_by(profile, "comm", "samples") == expected["samples_by_comm"]
    assert sum(len(s.locations) * s.values["samples"]
               for s in profile.samples) == expected["frame_count"]


@needs_corpus
@corpus("goroutines")
def test_goroutine_corpus(path, convert):
    expected = answers(path)
    report = top(path)
    assert report["total"] == expected["goroutine_count"]
    check_rows(report, expected)

    profile = Profile(convert("pprof", path))
    assert count_by(profile, "note", "goroutine")['a "quoted", value'] == expected["with_labels"]
    if expected["format"] == "traceback":
        assert count_by(profile, "state", "goroutine") == expected["by_state"]
        assert count_by(profile, "created_by", "goroutine") == expected["created_by"]
        assert len(count_by(profile, "goroutine", "goroutine")) == expected["goroutine_count"]
        assert sum(len(s.locations) for s in profile.samples) == expected["frame_count"]
        for label, key in ("wait_minutes", "with_wait_minutes"), ("locked_to_thread",) * 2:
            assert sum(count_by(profile, label, "goroutine").values()) == expected[key]


def test_gperftools_cpu_holds_what_the_profiler_counted(work, tmp_path, convert):
    path = tmp_path / "cpu.prof"
    log = run(work, env={"LD_PRELOAD": library("profiler"), "CPUPROFILE": str(path)}).stderr
    interrupts = int(re.search(r"interrupts/evictions/bytes = (\d+)", log)[1])
    profile = Profile(convert("pprof", path))
    assert profile.total("samples") == interrupts > 0
    assert str(work) in {place.mapping.file for s in profile.samples for place in s.locations}
    wick("symbolize", "-o", tmp_path / "named.pb.gz", path)
    assert "main;spin" in wick("convert", "--to", "folded", tmp_path / "named.pb.gz").stdout


@pytest.mark.parametrize("allocator, variable, value", [
    ("tcmalloc", "HEAPPROFILE", "{}"),
    ("jemalloc", "MALLOC_CONF", "prof:true,prof_final:true,lg_prof_sample:0,prof_prefix:{}")])
def test_a_real_heap_dump_holds_the_blocks(allocator, variable, value, work, tmp_path, convert):
    run(work, env={"LD_PRELOAD": library(allocator), variable: value.format(tmp_path / "dump")})
    [path] = tmp_path.glob("dump*.heap")
    profile = Profile(convert("pprof", path))
    blocks = [s for s in profile.samples if s.labels.get("bytes") in (4000, 4096)
              and str(work) in {place.mapping.file for place in s.locations}]
    assert sum(s.values.get("inuse_objects", s.values.get("objects")) for s in blocks) == 100


@pytest.mark.parametrize("allocator, variable, value", [
    ("tcmalloc", "HEAPPROFILE", "{}"),
    ("jemalloc", "MALLOC_CONF", "prof:true,prof_final:true,lg_prof_sample:0,prof_prefix:{}")])
def test_a_real_heap_dump_blames_the_allocators_caller(allocator, variable, value, work, tmp_path):
    run(work, env={"LD_PRELOAD": library(allocator), variable: value.format(tmp_path / "dump")})
    wick("symbolize", "-o", tmp_path / "named.pb.gz", *tmp_path.glob("dump*.heap"))
    assert top(tmp_path / "named.pb.gz")["rows"][0]["name"] == "main"


def test_a_linked_in_jemalloc_is_hidden_by_name(tmp_path):
    stacks = [["prof_backtrace_impl", "_rjem_je_malloc_default", "keep", "main"],
              ["je_malloc_default", "void* fallback_impl<false>(unsigned long)", "keep", "main"]]
    dump = tmp_path / "dump"
    dump.write_text("heap_v2/1\nt*: 1: 8 [0: 0]\n@ 0x1\nt*: 1: 8 [0: 0]\n")
    pattern = json.loads(wick("info", "--json", dump).stdout)["drop_frames"]
    named = write_samples(tmp_path / "named", [(stack, [1], {}) for stack in stacks],
                          drop_frames=pattern)
    assert wick("convert", "--to", "folded", named).stdout == "main;keep 2\n"


@pytest.mark.parametrize("options", [["-g"], []], ids=["call chains", "leaves"])
def test_perf_script_holds_what_perf_counted(options, work, tmp_path):
    data = tmp_path / "perf.data"
    environment = {**os.environ, "HOME": str(tmp_path)}
    if not shutil.which("perf") or run("perf", "record", "-N", "-e", "cpu-clock:u", "-o", data,
                                       *options, work, status=None, env=environment).returncode:
        pytest.skip("perf cannot record here")
    periods = run("perf", "script", "-i", data, "-F", "period", env=environment).stdout.split()
    script = run("perf", "script", "-i", data, env=environment).stdout
    report = top("-", input=script)
    assert (report["total"], report["rows"][0]["name"]) == (len(periods), "spin")
    assert top("--type", "cpu-clock:u", "-", input=script)["total"] == sum(map(int, periods))


def test_fractional_counts_keep_their_decimals():
    assert top(SEEDS / "fractional.txt") == {
        "type": "samples", "unit": "count", "total": 3.25,
        "rows": [{"name": "b", "flat": 2, "cum": 2}, {"name": "a", "flat": 1.25, "cum": 1.25},
                 {"name": "main", "flat": 0, "cum": 3.25}]}


def test_speedscope_holds_the_stacks_root_first(tmp_path, convert):
    path = tmp_path / "odd"
    path.write_bytes(b'main;say "\\\x1b\xff" 3\nmain 2\n')
    document = json.loads(convert("speedscope", path).read_text(encoding="utf-8"))
    assert document["$schema"] == "https://www.speedscope.app/file-format-schema.json"
    [profile] = document["profiles"]
    names = [frame["name"] for frame in document["shared"]["frames"]]
    stacks = [tuple(names[index] for index in stack) for stack in profile.pop("samples")]
    assert dict(zip(stacks, profile.pop("weights"))) == {
        ("main", 'say "\\\x1b\ufffd"'): 3, ("main",): 2}
    assert profile == {"type": "sampled", "name": "samples", "unit": "none",
                       "startValue": 0, "endValue": 5}
