"""From a profile to an answer: own code, other rows than functions, short output, and hints."""
import json
import os
import re
import signal

import pytest

from handmade import write_profile
from run_support import Running
from servers import status_of
from support import top, wick

LIBC = "/usr/lib/x86_64-linux-gnu/libc.so.6"
PARSE = "shop::parse(std::string const&)"
SORT = "void std::sort<shop::Order*>(shop::Order*, shop::Order*)"
LONG = "shop::load(" + ", ".join(["std::map<std::string, std::vector<shop::Order> >"] * 20) + ")"


@pytest.fixture
def shop(tmp_path):
    return write_profile(tmp_path / "shop.pb.gz", {
        (f"main;{PARSE};memcpy", "route=/a"): 50,
        (f"main;{SORT}", "route=/b"): 25,
        f"main;{SORT};shop::less()": 15,
        "start_thread;memcpy": 10}, libraries={"memcpy": LIBC, "start_thread": LIBC})


def flats(*arguments):
    return {row["name"]: row["flat"] for row in top(*arguments)["rows"] if row["flat"]}


def hints(*arguments):
    return "\n".join(re.findall(r"^hint: (.*)", wick("top", *arguments).stdout, re.M))


def test_own_charges_system_code_to_its_caller(shop):
    assert flats("--own", shop) == {PARSE: 50, "main": 25, "shop::less()": 15, "[system]": 10}
    assert flats("--own", "--focus", "memcpy", shop) == {PARSE: 50, "[system]": 10}
    assert "--own" in hints(shop)
    assert hints("--own", shop) == ""


@pytest.mark.parametrize("command", ["tree", "peek main", "convert --to folded"])
def test_own_is_in_every_report(shop, command):
    assert "std::sort" in wick(*command.split(), shop).stdout
    text = wick(*command.split(), "--own", shop).stdout
    assert "shop::less()" in text and "std::sort" not in text


def test_own_is_not_offered_where_it_would_leave_nothing(tmp_path):
    assert hints(write_profile(tmp_path / "p.pb.gz", {"a;b": 1}, binary=LIBC)) == ""


def test_own_leaves_out_pythons_libraries(tmp_path):
    (tmp_path / "site-packages").mkdir()
    (tmp_path / "site-packages" / "installed.py").write_text(
        "import json, os, time\n"
        "def encode():\n"
        "    end = time.process_time() + 0.2\n"
        "    while time.process_time() < end: json.dumps([os.path.normpath('a/../b')] * 99)\n")
    (tmp_path / "app.py").write_text("import installed\ndef work(): installed.encode()\nwork()\n")
    wick("run", "--hz", "250", "-o", "out", "--", "/usr/bin/python3", "app.py", cwd=tmp_path,
         env={"PYTHONPATH": str(tmp_path / "site-packages")})
    assert {"encode", "dumps"} <= {row["name"] for row in top(tmp_path / "out")["rows"]}
    names = [row["name"] for row in top("--own", tmp_path / "out")["rows"]]
    assert names[0] == "work"
    assert {name for name in names if name[0] != "["} == {"work", "<module>"}
    assert "[Python]" in [row["name"] for row in top("--by", "binary", tmp_path / "out")["rows"]]


def test_show_keeps_only_matching_frames(shop):
    assert flats("--show", "^shop::", shop) == {PARSE: 50, "shop::less()": 15}
    assert flats("--show", "libc", "--show", "^main", shop) == {"memcpy": 60, "main": 40}
    assert "--show 'nobody' matches nothing" in wick("top", "--show", "nobody", shop).stderr


def test_rows_by_line_and_by_binary(shop):
    assert flats("--by", "binary", shop) == {"libc.so.6": 60, "app": 40}
    lines = flats("--lines", "--own", shop)
    assert (lines[f"{PARSE}  app.c:20"], lines["main  app.c:30"]) == (50, 25)
    wick("top", "--lines", "--by", "route", shop, status=2)


def test_a_label_named_binary_is_still_a_label(tmp_path):
    profile = write_profile(tmp_path / "p.pb.gz", {("main", "binary=blue"): 1})
    assert flats("--by", "binary", profile) == {"blue": 1}


@pytest.mark.parametrize("labels, matched", [
    (["route="], 25), (["route=", "route=/a"], 75), (["tenant="], 100),
    (["tenant=", "tenant=x"], 100), (["tenant=", "route=/b"], 25)])
def test_an_empty_value_selects_samples_that_lack_the_label(shop, labels, matched):
    assert top(*(f"--label={label}" for label in labels), shop)["matched"] == matched


@pytest.mark.parametrize("command", ["top", "tree"])
def test_long_names_are_short_in_a_pipe_too(tmp_path, command):
    profile = write_profile(tmp_path / "p.pb.gz", {f"main;{LONG}": 1})
    assert "  shop::load(...)\n" in wick(command, profile, env={}).stdout
    assert LONG in wick(command, profile, env={"COLUMNS": "0"}).stdout
    assert LONG in wick(command, profile, env={"COLUMNS": "2000"}).stdout
    assert LONG in wick(command, "--json", profile, env={}).stdout
    assert "did you mean 'shop::load(...)'?" in wick("usage", "laod", profile, status=1).stderr


def test_mutual_recursion_is_shown_for_one_round(tmp_path):
    profile = write_profile(tmp_path / "p.pb.gz", {
        "main;" + "expr;term;" * rounds + "lex": 10 for rounds in (1, 3, 40)})
    text = wick("tree", profile).stdout
    assert re.findall(r"^ +100.0% +30.0ms .*?(\w+)$", text, re.M) == ["main", "expr", "term", "lex"]
    assert "for one round" in text
    assert max(row["depth"] for row in json.loads(wick("tree", "--json", profile).stdout)["rows"]
               ) == 82


def test_usage_names_the_kind_it_read_and_those_that_have_the_function(tmp_path):
    write_profile(tmp_path / "heap-1.pb.gz", {}, measure=("inuse_space", "bytes"))
    write_profile(tmp_path / "cpu-1.pb.gz", {f"main;{PARSE}": 7})
    assert "in the heap profile, but there is one in: cpu. Add --kind cpu" in wick(
        "usage", "parse", tmp_path, status=1).stderr
    assert "in the cpu profile" in wick("peek", "nobody", tmp_path, status=1).stderr
    report = json.loads(wick("usage", "--json", "--kind", "cpu", "parse", tmp_path).stdout)
    assert [(row["name"], row["cum"]) for row in report["rows"]] == [(PARSE, 7)]


@pytest.mark.parametrize("binary, advice", [
    ("/usr/bin/node", "--perf-basic-prof"), ("/opt/app", "/tmp/perf-PID.map")])
def test_generated_code_names_the_runtimes_flag(tmp_path, binary, advice):
    assert advice in hints(write_profile(tmp_path / "p.pb.gz", {"[generated code]": 1},
                                         binary=binary))


def test_the_doctor_names_the_runtimes_flag(steps, tmp_path):
    (tmp_path / "node").write_bytes(steps.read_bytes())
    (tmp_path / "node").chmod(0o755)
    assert "--perf-basic-prof" in wick("doctor", tmp_path / "node", status=None).stdout


@pytest.mark.parametrize("binary, advice", [
    pytest.param("/usr/bin/sort", "Install coreutils-dbgsym, or set DEBUGINFOD_URLS",
                 marks=pytest.mark.skipif(not os.path.isdir("/var/lib/dpkg"), reason="no dpkg")),
    ("/opt/sort", "WICK_DEBUG_DIRS")])
def test_bare_addresses_name_the_debug_package(tmp_path, binary, advice):
    assert advice in hints(write_profile(tmp_path / "p.pb.gz", {"sort+0x1a40": 1}, binary=binary))


def test_processes_of_one_name_point_to_their_titles(tmp_path):
    profile = write_profile(tmp_path / "p.pb.gz", {("main", "process=db", "title=db: writer"): 1})
    assert "--by title" in hints("--by", "process", profile)


def test_a_run_that_is_still_going_says_whom_to_ask(steps, tmp_path):
    with Running(tmp_path, "sh", "-c", f"{steps} pids read; true") as running:
        agent, parent = running.agent.pid, status_of(running.command.pid)["PPid"]
        assert f"wick top pid:{agent}" in wick("top", tmp_path, status=1).stderr
        assert f"read pid:{agent}" in wick("top", f"pid:{parent}?seconds=0.1").stdout
        assert {row["name"] for row in top("--kind", "threads", "--by", "process", f"pid:{agent}")[
            "rows"]} == {"sh", "run_steps"}
        running.proceed()
        running.finish()


def test_duration_ends_the_command_and_what_it_started(tmp_path):
    """The child holds the pipe, so the run is over only when that has ended too."""
    wick("run", "--duration", "200ms", "-o", tmp_path, "--", "sh", "-c", "sleep 600; true")
    assert list(tmp_path.glob("wall-*.pb.gz"))
    wick("run", "--duration", "10m", "-o", tmp_path, "--", "sh", "-c", "exit 7", status=7)
    wick("run", "--duration", "10m", "-o", tmp_path, "--", "sh", "-c", "kill $$",
         status=-signal.SIGTERM)
    assert "such as 30s" in wick("run", "--duration", "soon", "--", "true", status=2).stderr
