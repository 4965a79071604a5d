"""What the commands that read profiles print and write."""
import json
import os
import re
import resource
import signal

import pytest

from handmade import write_profile
from support import CORPUS, needs_corpus, run, top, wick
from terminal import on_terminal

PPROF = CORPUS / "pprof"
BEFORE, AFTER = PPROF / "go126-cpu.pb.gz", PPROF / "go126-cpu-after.pb.gz"
WORK = {("main;serve;parse", "thread=io"): 500, ("main;serve;walk;walk;walk", "thread=io"): 300,
        ("main;serve;log", "thread=timer"): 5, "main;gc": 195}


@pytest.fixture
def work(tmp_path):
    return write_profile(tmp_path / "work.pb.gz", WORK, comment="a caveat")


def answer(*arguments):
    return json.loads(wick(*arguments, "--json").stdout)


def flats(report):
    return {row["name"]: row["flat"] for row in report["rows"] if row["flat"]}


def by_name(report):
    return report["total"], {row["name"]: (row["flat"], row["cum"]) for row in report["rows"]}


def go_top(unit, *arguments):
    text = run("go", "tool", "pprof", "-top", "-symbolize=none", f"-unit={unit}",
               "-nodefraction=0", "-nodecount=0", *arguments).stdout

    def number(cell):
        return int(cell.removesuffix(unit))

    rows = [line.split(None, 5) for line in text.partition("cum%\n")[2].splitlines()]
    return number(re.search(r" of (\S+) total", text)[1]), {
        re.sub(r" \((partial-)?inline\)$", "", row[5]): (number(row[0]), number(row[3]))
        for row in rows if (row[0], row[3]) != ("0", "0")}


@needs_corpus
@pytest.mark.parametrize("unit, ours, theirs, files", [
    ("ns", [], [], [BEFORE, AFTER, BEFORE]),
    ("B", [], [], [PPROF / "go-heap-before.pb", PPROF / "go-heap-after.pb"]),
    ("ns", ["--base", BEFORE], ["-diff_base", BEFORE], [AFTER]),
    ("ns", ["--base", BEFORE, "--normalize"], ["-diff_base", BEFORE, "-normalize"], [AFTER]),
    ("ns", ["--base", BEFORE, "--focus", "spin"], ["-diff_base", BEFORE, "-focus=spin"], [AFTER]),
    ("B", ["--base", PPROF / "go-heap-before.pb"], ["-diff_base", PPROF / "go-heap-before.pb"],
     [PPROF / "go126-heap.pb.gz"]),
    ("ns", ["--focus", "hash", "--focus", "sql", "--ignore", "mallocgc"],
     ["-focus=hash|sql", "-ignore=mallocgc"], [PPROF / "go-app-cpu.pb"]),
    ("ns", ["--hide", r"^runtime\.|fmt"], [r"-hide=^runtime\.|fmt"], [PPROF / "go-app-cpu.pb"]),
    ("ns", ["--focus", "mix"], ["-focus=mix"], [PPROF / "go126-cpu-dropframes.pb.gz"]),
    ("B", ["--label", "bytes=1024", "--type", "alloc_space"],
     ["-tagfocus=bytes=1024B", "-sample_index=alloc_space"], [PPROF / "go126-heap.pb.gz"]),
])
def test_top_and_merge_agree_with_go(unit, ours, theirs, files, tmp_path):
    total, rows = go_top(unit, *theirs, *files)
    assert rows and by_name(top(*ours, *files)) == (total, rows)
    wick("merge", "-o", tmp_path / "out.pb.gz", *ours, *files)
    assert go_top(unit, tmp_path / "out.pb.gz")[1] == rows


@needs_corpus
def test_by_label_agrees_with_go():
    values = flats(top("--by", "stage", BEFORE))
    assert sum(values.values()) == top(BEFORE)["total"] and len(values) > 2
    for value in values.keys() - {"(none)"}:
        rows = go_top("ns", f"-tagfocus=stage=^{value}$", BEFORE)[1]
        assert values[value] == sum(flat for flat, _ in rows.values())
        assert by_name(top("--label", f"stage={value}", BEFORE))[1] == rows


@needs_corpus
def test_tree_and_info_agree_with_the_corpus():
    path = PPROF / "go-app-cpu.pb"
    expected = json.loads((CORPUS / "expected" / f"{path.name}.json").read_text())
    leaves = answer("tree", "--inverted", "--depth", "1", "--min", "0", path)["rows"]
    assert [(row["name"], row["cum"]) for row in leaves[:20]] == [
        (row["name"], row["flat"]) for row in expected["top"]]
    info = answer("info", path)
    assert info["sample_types"] == expected["sample_types"]
    assert (info["samples"], info["locations"], info["duration_ns"]) == (
        expected["sample_count"], expected["location_count"], expected["duration_nanos"])


def test_top_ranks_by_cum_or_by_label(work):
    assert [row["name"] for row in top("--cum", work)["rows"]][:3] == ["main", "serve", "parse"]
    assert flats(top("--by", "thread", work)) == {"io": 800, "(none)": 195, "timer": 5}
    assert "labels are thread" in wick("top", "--by", "tread", work, status=1).stderr


def test_hide_gives_a_wrappers_cost_to_its_caller(tmp_path):
    write_profile(tmp_path / "heap-20261225T075901.123Z.pb.gz",
                  {"main;set;zmalloc": 64, "main;set;zcalloc": 32, "main;get;zmalloc": 8},
                  measure=("inuse_space", "bytes"), comment="sampled every 512KiB")
    hidden = "--kind", "heap", "--hide", "zmalloc|zcalloc", tmp_path
    assert flats(top(*hidden)) == {"set": 96, "get": 8}
    for command in ["top"], ["tree"], ["info"], ["usage", "set"]:
        assert "note: sampled every 512KiB" in wick(*command, *hidden).stdout


def test_the_tree_indents_only_where_it_branches(work):
    assert wick("tree", work).stdout == """\
cpu: 1.00s

    cum%    cum   flat  function
  100.0%  1.00s         main
   80.5%  805ms         ├─serve
   50.0%  500ms  500ms  │ ├─parse
   30.0%  300ms  300ms  │ └─walk ×3
   19.5%  195ms  195ms  └─gc
  1 more below --min 1%

note: a caveat
"""
    assert "parse  app.c:10" in wick("tree", "--lines", work).stdout
    rows = answer("tree", "-i", "-d", "2", "--min", "25%", work)["rows"]
    assert [(row["depth"], row["name"], row["cum"]) for row in rows] == [
        (1, "parse", 500), (2, "serve", 500), (1, "walk", 300), (2, "walk", 300)]


def test_usage_counts_recursion_once_and_suggests_names(work):
    assert answer("usage", "walk", work)["rows"] == [{"name": "walk", "flat": 300, "cum": 300}]
    assert answer("usage", "serve", work)["rows"][0]["cum"] == 805
    assert "did you mean 'parse'?" in wick("usage", "prase", work, status=1).stderr


def test_a_filter_that_matches_nothing_says_so(work):
    for option in "--focus", "--ignore", "--hide":
        assert f"{option} 'zzz' matches nothing" in wick("top", option, "zzz", work).stderr
    assert "labels are thread" in wick("tree", "--label", "a=b", work).stderr
    assert "leave no samples" in wick("top", "--focus", "gc", "--ignore", "main", work).stderr
    result = wick("top", "--json", "--focus", "gc", work)
    assert result.stderr == "" and json.loads(result.stdout)["matched"] == 195


def test_a_comparison_shows_what_came_and_went(tmp_path):
    old = write_profile(tmp_path / "old.pb.gz", {"main;a": 600, "main;b": 400})
    new = write_profile(tmp_path / "new.pb.gz", {"main;a": 600, "main;c": 400})
    assert wick("top", "--base", old, new).stdout == """\
cpu: 1.00s -> 1.00s, no change

   flat%    flat  before  after     cum  function
  -40.0%  -400ms   400ms   gone  -400ms  b
  +40.0%  +400ms     new  400ms  +400ms  c
"""
    assert [row["name"] for row in answer("tree", "--base", old, new)["rows"]] == ["main", "b", "c"]
    assert "Nothing changed" in wick("top", "--base", old, old).stdout


def test_names_that_a_build_changes_are_compared_as_one(tmp_path):
    old = write_profile(tmp_path / "old.pb.gz", {
        "main;app+0x1a40": 300, "main;app+0x2000": 100, "main;f.isra.0": 50,
        "main;g(int) [clone .constprop.1]": 20, "main;m::h::h0123456789abcdef": 10})
    stacks = {"main;app2+0x1b80": 410, "main;f": 50, "main;g(int)": 20,
              "main;m::h::hfedcba9876543210": 10}
    rebuilt = write_profile(tmp_path / "new.pb.gz", stacks, binary="/opt/app2", build_id="b2")
    assert flats(top("--base", old, rebuilt)) == {"[app2]": 10}
    assert "the builds differ" in wick("top", "--base", old, rebuilt).stdout

    same = write_profile(tmp_path / "same.pb.gz", {"main;app+0x1a40": 400})
    assert flats(top("--base", old, same))["app+0x1a40"] == 100


@pytest.mark.parametrize("stacks, words, status, verdict", [
    ({"main;a": 550, "main;b": 500}, ["top"], 0, "passed"),
    ({"main;a": 551, "main;b": 400}, ["top", "-n", "1"], 1, "+5.1% (500ms -> 551ms) in a"),
    ({"main;a": 530, "main;b": 530}, ["tree"], 1, "+6.0% (1.00s -> 1.06s) in the total"),
    ({"main;a": 900, "main;b": 900}, ["top", "--normalize"], 0, "passed"),
    ({"main;a": 900, "main;b": 500}, ["usage", "b"], 0, "passed"),
    ({"main;a": 900, "main;b": 500}, ["usage", "main"], 1, "in main"),
    ({"main;a": 900}, ["top", "--focus", "typo"], 1, "no cpu to judge"),
    ({}, ["top"], 1, "no cpu to judge"),
])
def test_the_gate(stacks, words, status, verdict, tmp_path):
    old = write_profile(tmp_path / "old.pb.gz", {"main;a": 500, "main;b": 500})
    new = write_profile(tmp_path / "new.pb.gz", stacks)
    assert verdict in wick(*words, "--base", old, "--fail-above", "5%", new, status=status).stderr


def test_convert_takes_the_format_from_the_extension(work, tmp_path):
    receipt = answer("convert", "-o", tmp_path / "a.folded", work)
    folded = (tmp_path / "a.folded").read_text()
    assert "main;serve;parse 500\n" in folded and receipt["bytes"] == len(folded)
    assert wick("convert", "--to", "folded", work).stdout == folded
    wick("convert", "-o", tmp_path / "a.json", work)
    assert "speedscope" in json.loads((tmp_path / "a.json").read_text())["$schema"]
    piped = wick("merge", "-o", "-", work, work, text=False).stdout
    assert flats(top("-", input=piped, text=False))["parse"] == 1000


def test_a_failure_leaves_the_old_file_and_nothing_else(work, tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (16, 16))

    out = tmp_path / "out.pb.gz"
    out.write_text("precious")
    wick("merge", "-o", out, work, tmp_path / "gone", status=1)
    failure = wick("merge", "-o", out, work, status=1, preexec_fn=limit_file_size)
    assert f"{out}: cannot write it: File too large" in failure.stderr
    assert out.read_text() == "precious" and set(tmp_path.iterdir()) == {out, work}


def test_output_keeps_modes_links_and_pipes(work, tmp_path):
    link, pipe = tmp_path / "link.pb.gz", tmp_path / "pipe"
    link.symlink_to(work)
    work.chmod(0o640)
    wick("merge", "-o", link, work, work)
    assert link.is_symlink() and work.stat().st_mode & 0o777 == 0o640
    assert top(work)["total"] == 2000

    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        wick("convert", "--to", "folded", "-o", pipe, work)
        assert "main;gc 390" in reader.read() and pipe.is_fifo()


def test_a_terminal_gets_fitted_safe_text_and_no_binary(tmp_path):
    evil = "a\x1b[2J\x07\x9b"
    stacks = {(";".join(f"ns::level<{n}>::call(int, char const*)" for n in range(depth))
               + f";{evil}", f"{evil}={evil}"): 10 for depth in range(1, 40)}
    path = write_profile(tmp_path / "deep.pb.gz", stacks, comment=evil, binary=evil)
    for words in ["top"], ["top", "--by", evil], ["tree", "--lines"], ["info"], ["usage", evil]:
        shown = on_terminal(*words, path, columns=80, NO_COLOR="1").split("\r\n")
        assert all(line.isprintable() and len(line) <= 80 for line in shown), words
    for form in "folded", "speedscope":
        shown = on_terminal("convert", "--to", form, path, columns=80)
        assert shown.replace("\r\n", "").isprintable()
    for out in "-", "/dev/stdout":
        assert "garble" in on_terminal("merge", "-o", out, path, columns=80, status=2)


@pytest.mark.parametrize("words, message", [
    ("usage", "name a function"),
    ("merge", "-o OUT"),
    ("convert -o out.xyz", "name a format with --to: pprof, "),
    ("convert --to foldde", "did you mean 'folded'?"),
    ("merge --json -o -", "cannot share standard output"),
    ("top --focus (", "missing closing parenthesis"),
    ("top --label thread", "thread"),
    ("top --since yesteryear", "not 'yesteryear'"),
    ("top --since 1m --until 2m", "earlier than"),
    ("top --normalize", "needs --base"),
    ("top --fail-above 5%", "needs --base"),
    ("top --base x --fail-above nan", "a percentage"),
    ("tree --min -1", "a percentage"),
])
def test_bad_usage_is_refused_before_any_reading(words, message, tmp_path):
    assert message in wick(*words.split(), cwd=tmp_path, status=2).stderr
