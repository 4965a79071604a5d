"""wick peek, list and symbolize."""
import ctypes.util
import json
import os
import re
import shutil

import pytest

from pprof import Profile, only_profile
from support import CORPUS, PROGRAMS, needs_corpus, run, top, wick

SOURCE = PROGRAMS / "source_lines.c"
FOLDED = """main;a;leaf 5
main;b;leaf 3
main;b;leaf;leaf;ns::Cache::find(int) 2
main;ns::Cache::find(char const*) 1
main;\x1b[31mred 1
"""


def functions(*arguments, **options):
    return json.loads(wick(*arguments, "--json", **options).stdout)["functions"]


def calls(function, key):
    return {call["name"]: call["value"] for call in function[key]}


def names(*arguments):
    return {row["name"] for row in top(*arguments)["rows"]}


def test_peek_splits_by_caller_and_callee_counting_recursion_once():
    [leaf] = functions("peek", "leaf", "-", input=FOLDED)
    assert (leaf["flat"], leaf["cum"]) == (8, 10)
    assert calls(leaf, "callers") == {"a": 5, "b": 5}
    assert calls(leaf, "callees") == {"ns::Cache::find(int)": 2}


@pytest.mark.parametrize("typed, expected", [
    ("a", ["a"]),
    ("ns::Cache::find(int)", ["ns::Cache::find(int)"]),
    ("ns::Cache::find", ["ns::Cache::find(int)", "ns::Cache::find(char const*)"]),
    ("find", ["ns::Cache::find(int)", "ns::Cache::find(char const*)"]),
    ("^(lea|mai)", ["main", "leaf"])])
def test_how_a_function_is_named(typed, expected):
    assert [found["name"] for found in functions("peek", typed, "-", input=FOLDED)] == expected


def test_a_mistyped_function_gets_a_suggestion_and_names_stay_text():
    assert "leaf" in wick("peek", "lesf", "-", input=FOLDED, status=1).stderr
    assert "\x1b" not in wick("peek", "main", "-", input=FOLDED).stdout
    wick("list", status=2)


@needs_corpus
def test_peek_and_list_agree_with_go_pprof():
    path = CORPUS / "pprof" / "go126-cpu.pb.gz"
    pprof = ("go", "tool", "pprof", "-symbolize=none", "-unit=ns", "-nodefraction=0",
             "-edgefraction=0", "-nodecount=0")
    name = next(row["name"] for row in top(path)["rows"] if row["name"].endswith(".spin"))
    theirs = run(*pprof, f"-peek=^{re.escape(name)}$", path).stdout.partition("|   " + name)[0]
    before = theirs.partition(f"| {name}")[0]
    callers = {n: int(v) for v, n in re.findall(r"(\d+)ns +[\d.]+% \|   (\S+)", before)}
    assert callers and calls(functions("peek", name, path)[0], "callers") == callers

    by_line = run(*pprof, "-top", "-lines", path).stdout
    rows = re.findall(rf"(\d+)(?:ns)? .*% +(\d+)ns .*% +{re.escape(name)} \S+:(\d+)", by_line)
    ours = functions("list", name, path)[0]["lines"]
    assert rows and ({(line["flat"], line["cum"], line["line"]) for line in ours}
                     == {tuple(map(int, row)) for row in rows})


@pytest.fixture(scope="module")
def recorded(build, tmp_path_factory):
    """A profile of a program whose source was at a path that does not exist here."""
    folder = tmp_path_factory.mktemp("list")
    program = build("source_lines.c", f"-fdebug-prefix-map={PROGRAMS}=/nowhere/app/src")
    wick("run", "-o", folder, "--hz", 250, "--", program)
    return folder


def test_list_puts_cost_on_the_right_lines(recorded):
    [main] = functions("list", "main", "--source", PROGRAMS, recorded)
    cost = {line["source"].partition("/*")[2].strip(" */"): line["cum"] for line in main["lines"]}
    assert cost["the heavy line"] > cost["the light line"] > 0
    assert sum(cost.values()) == main["cum"]
    shown = wick("list", "main", "--source", PROGRAMS, recorded).stdout
    assert "int main(void)" in shown and "hidden_work(uint64_t" not in shown


def test_list_says_when_the_source_is_missing_or_newer(recorded, tmp_path):
    assert "/nowhere/app/src/source_lines.c is not here" in wick("list", "main", recorded).stdout
    (tmp_path / "src").mkdir()
    text = SOURCE.read_text().replace("    ", "\t").replace("heavy", "\x1b[2J")
    (tmp_path / "src" / SOURCE.name).write_text(text, newline="\r\n")
    shown = wick("list", "main", "--source", tmp_path, recorded).stdout
    assert "newer than the profile" in shown and "    sum += hidden_work(3" in shown
    assert not re.search(r"\x1b|\\x0d|\\x09", shown)


@pytest.fixture
def stripped(build, tmp_path):
    """A profile of a stripped program, with its debug file kept aside."""
    program, debug = tmp_path / "program", tmp_path / "kept" / "symbols"
    debug.parent.mkdir()
    run("objcopy", "--only-keep-debug", build("source_lines.c"), debug)
    run("objcopy", "--strip-all", build("source_lines.c"), program)
    wick("run", "-o", tmp_path, "--", program)
    profile = only_profile(tmp_path).path
    assert "hidden_work" not in names(profile)
    return profile, program, debug


@pytest.mark.parametrize("given", ["debug file", "folder", "unstripped"])
def test_symbolize_by_build_id_after_the_binary_is_gone(stripped, build, tmp_path, given):
    profile, program, debug = stripped
    program.unlink()
    place = {"debug file": debug, "folder": debug.parent, "unstripped": build("source_lines.c")}
    out = tmp_path / "named.pb.gz"
    wick("symbolize", "--binary", place[given], "-o", out, profile)
    assert top(out)["rows"][0]["name"] == "hidden_work"
    assert top(out)["total"] == top(profile)["total"]
    # A sample may also fall before or after main.
    assert all("main" in sample.names for sample in Profile(out).samples
               if "hidden_work" in sample.names)
    assert "the heavy line" in wick("list", "main", out).stdout


def test_reports_find_names_by_themselves_but_only_in_the_right_file(stripped, build):
    profile, program, _ = stripped
    shutil.copy(build("source_lines.c", "-DSEED=2"), program)
    assert "hidden_work" not in names(profile)
    result = wick("symbolize", "-o", profile.with_name("out.pb.gz"), profile)
    assert re.search(r"program.*another build", result.stderr)

    shutil.copy(build("source_lines.c"), program)
    assert "hidden_work" in names(profile)
    assert "hidden_work" not in names("--no-symbols", profile)


@pytest.mark.skipif(not ctypes.util.find_library("profiler"), reason="needs gperftools")
def test_symbolize_a_gperftools_profile_which_has_no_build_ids(build, tmp_path):
    program, profile, out = tmp_path / "program", tmp_path / "cpu.prof", tmp_path / "out.pb.gz"
    shutil.copy(build("source_lines.c"), program)
    run(program, env={**os.environ, "CPUPROFILE": str(profile),
                      "LD_PRELOAD": ctypes.util.find_library("profiler")})
    wick("symbolize", "-o", out, profile)
    assert top(out)["rows"][0]["name"] == "hidden_work" and "main" in names(out)

    shutil.copy(build("source_lines.c", "-DPADDED"), program)
    wick("symbolize", "-o", out, profile)
    assert not {"hidden_work", "main"} & names(out)
