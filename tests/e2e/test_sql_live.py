"""wick_threads, and the tables through which a program queries itself."""
import json
import re
import sqlite3
import subprocess
import sys

import pytest

from handmade import write_profile
from support import BUILD, CORPUS, WICK, needs_corpus, run, wick
from test_threads import check_deadlock, pytestmark as needs_tracing, started

EXTENSION = BUILD / "lib" / "wick_sqlite.so"
SELF_TABLES = [f"wick_profile_{name}" for name in "cpu memory allocs block mutex threads".split()]
BLOCK = 32 << 20

DUMP = """panic: boom

goroutine 18 gp=0xc000 m=nil [chan receive (scan), 5 minutes, locked to thread]:
main.(*Pool).wait(0xc000010000, {0x4b2f00?, 0x3})
\t/src/pool.go:40 +0x2c fp=0x1 sp=0x2 pc=0x3
...52 frames elided...
main.Walk[...](...)
\t/my src/main.go:12
created by main.start in goroutine 1
\t/src/main.go:30 +0x85
[originating from goroutine 1]:
main.ancestor(...)
\t/src/main.go:9 +0x1
...additional frames elided...

goroutine 7 gp=0xc1 m=3 mp=0xc2 [running]:
\tgoroutine running on other thread; stack unavailable
created by main.other
\t/src/main.go:31 +0x5

goroutine 9 [chan send (nil chan) (durable), 1 minutes, synctest bubble 2 labels:{"k": "a:]b,"}]:
non-Go function at pc=0x7f00
main.alone()
\t/src/main.go:50 +0x1

"""


def rows(query, **parameters):
    words = [f"--param={name}={value}" for name, value in parameters.items()]
    return json.loads(wick("sql", "--json", *words, query).stdout)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_every_form_of_a_go_dump(tmp_path, ending):
    (tmp_path / "dump").write_bytes(DUMP.replace("\n", ending).encode())
    found = rows("SELECT * FROM wick_threads(:f)", f=tmp_path / "dump")
    assert list(found[0])[:4] == ["function", "id", "state", "location"]
    assert [(row["function"], row["id"], row["location"], row["name"]) for row in found] == [
        ("main.(*Pool).wait(0xc000010000, {0x4b2f00?, 0x3})", 18,
         "/src/pool.go:40 +0x2c fp=0x1 sp=0x2 pc=0x3", "main.(*Pool).wait"),
        ("├─...52 frames elided...", 18, "", None),
        ("├─main.Walk[...](...)", 18, "/my src/main.go:12", "main.Walk[...]"),
        ("└─created by main.start in goroutine 1", 18, "/src/main.go:30 +0x85", None),
        ("goroutine running on other thread; stack unavailable", 7, "", None),
        ("└─created by main.other", 7, "/src/main.go:31 +0x5", None),
        ("non-Go function at pc=0x7f00", 9, "", None),
        ("└─main.alone()", 9, "/src/main.go:50 +0x1", "main.alone")]
    assert [(row["state"], row["seconds"]) for row in found if row["depth"] == 0] == [
        ("chan receive (scan), 5 minutes, locked to thread", 300), ("running", None),
        ('chan send (nil chan) (durable), 1 minutes, synctest bubble 2 labels:{"k": "a:]b,"}', 60)]
    assert json.loads(found[-1]["labels"]) == {"k": "a:]b,"}


@needs_corpus
@pytest.mark.parametrize("name", ["debug2", "panic-all", "panic-ancestors-labels", "panic-system"])
def test_real_go_dumps_pair_each_call_with_its_place(name):
    path = CORPUS / "goroutines" / f"go126-{name}.txt"
    expected = []
    for number, state, body in re.findall(r"^goroutine (\d+) .*?\[(.*)\]:\n((?:.+\n)+)",
                                          path.read_text(), re.M):
        own = body.split("[originating")[0]
        expected += [(int(number), state, call, place) for call, place in
                     re.findall(r"^(?:(?!\t)(.+)\n)(?:\t(.+)\n)?", own, re.M)
                     if place or call.startswith("...")]
    assert len(expected) > 100
    assert [(row["id"], row["state"], row["function"].lstrip("├└─"), row["location"])
            for row in rows("SELECT * FROM wick_threads(:f)", f=path)] == expected


@needs_corpus
def test_grouped_goroutines_have_counts():
    path = CORPUS / "goroutines" / "go126-debug1.txt"
    total = int(re.search(r"total (\d+)", path.read_text())[1])
    assert rows("SELECT sum(count) n FROM wick_threads(:f) WHERE depth = 0", f=path) == [
        {"n": total}]


def test_what_has_no_threads_is_refused(tmp_path):
    cpu = write_profile(tmp_path / "cpu.pb.gz", {"main": 1})
    for argument, cause in [(f"'{cpu}'", "holds cpu"), ("'absent'", "absent: cannot open"),
                            ("-1", "not a process id"), ("2147483647", "2147483647")]:
        assert cause in wick("sql", f"SELECT * FROM wick_threads({argument})", status=1).stderr


@needs_tracing
def test_a_process_that_is_not_profiled(build):
    query = ("SELECT thread, id, state, syscall, lock, waits_for, location FROM wick_threads({}) "
             "WHERE name = 'take' ORDER BY thread")
    with started(build("threads_scenes.c"), "deadlock") as process:
        check_deadlock(process.pid)
        audit, pay = found = rows(query.format(process.pid))
        shell = run("sqlite3", "-json", ":memory:", f".load {EXTENSION}",
                    query.format(f"'pid:{process.pid}'"))
    assert json.loads(shell.stdout) == found
    assert (pay["state"], pay["syscall"], pay["lock"]) == ("sleeping", "futex", "ledger_lock")
    assert (pay["waits_for"], audit["waits_for"]) == (audit["id"], pay["id"])
    assert re.search(r"threads_scenes\.c:\d+$", pay["location"])


def ask_host(build, *queries, under=()):
    output = run(*under, build("sql_host.c", "-lsqlite3"), EXTENSION, *queries).stdout
    return [answer.splitlines() for answer in output.split("end\n")[:-1]]


def test_a_c_host_queries_itself(build, tmp_path):
    def usage(table, name):
        return f"SELECT coalesce(sum(cum), 0) FROM wick_profile_{table} WHERE name = '{name}'"

    queries = {
        "kept": usage("memory", "keep"), "freed": usage("memory", "churn"),
        "allocated": usage("allocs", "churn"), "objects": usage("allocs('alloc_objects')", "churn"),
        "waited": usage("block", "wait_for_ledger"), "held": usage("mutex", "hold_ledger"),
        "cpu": usage("cpu(0.5)", "spin"), "still_allocated": usage("allocs", "churn"),
        "still_waited": usage("block", "wait_for_ledger"),
        "spinner": "SELECT DISTINCT state FROM wick_profile_threads WHERE thread = 'spinner'",
        "interrupted": usage("cpu(interrupt_soon('1h'))", "spin"),
        "bad_time": usage("cpu('1&kind=heap')", "spin"), "bad_type": usage("memory('x')", "keep")}
    under = [WICK, "run", "--quiet", "-o", tmp_path, "--every", "1s", "--"]
    answers = ask_host(build, *queries.values(), under=under)
    found = {key: answer[0] for key, answer in zip(queries, answers)}
    # Blocks this far above the sampling interval are all counted.
    assert [int(found[key]) for key in ("kept", "freed", "allocated", "still_allocated")] == [
        pytest.approx(n * BLOCK, rel=0.001) for n in (2, 0, 5, 5)]
    assert found["objects"] == "5"
    assert min(int(found["waited"]), int(found["held"])) >= 90e6
    assert found["still_waited"] == found["waited"]
    assert 0 < int(found["cpu"]) < 4e9  # Less than the default length could give.
    assert found["spinner"] == "running"
    assert found["interrupted"] == "error: interrupted"
    assert "give seconds or a duration" in found["bad_time"]
    assert "inuse_space" in found["bad_type"]
    # Asking took nothing from the run's own files.
    assert rows("SELECT cum FROM wick_tree(:d, 'allocs') WHERE name = 'churn'", d=tmp_path) == [
        {"cum": int(found["allocated"])}]


def test_without_wick_the_error_says_what_to_do(build):
    answers = ask_host(build, *(f"SELECT * FROM {table}" for table in SELF_TABLES))
    assert len(answers) == len(SELF_TABLES)
    for table, [answer] in zip(SELF_TABLES, answers):
        assert answer.startswith(f"error: {table}: ") and "`wick run -- COMMAND`" in answer


def test_the_stock_shell_queries_itself(tmp_path):
    output = wick("run", "--quiet", "-o", tmp_path, "--", "sqlite3", ":memory:",
                  f".load {EXTENSION}", "SELECT length(randomblob(50000000))",
                  "SELECT cum >= 50000000 FROM wick_profile_allocs WHERE depth = 0",
                  "SELECT count(DISTINCT id) FROM wick_profile_threads").stdout
    assert output.split() == ["50000000", "1", "1"]


PYTHON_HOST = """
import concurrent.futures, sqlite3, sys
def cpu(_):
    db = sqlite3.connect(":memory:")
    db.enable_load_extension(True)
    db.load_extension(sys.argv[1])
    return db.execute("SELECT cum FROM wick_profile_cpu('500ms') WHERE depth = 0").fetchone()[0]
with concurrent.futures.ThreadPoolExecutor(3) as pool:
    asked = [pool.submit(cpu, n) for n in range(3)]
    while not all(future.done() for future in asked):
        pass
print(*(future.result() for future in asked))
"""


def test_python_samples_itself_three_times_at_once(tmp_path):
    output = wick("run", "--quiet", "-o", tmp_path, "--", sys.executable, "-c", PYTHON_HOST,
                  EXTENSION).stdout
    assert [int(total) > 0 for total in output.split()] == [True] * 3


@pytest.mark.parametrize("table", [*SELF_TABLES, "wick_threads('absent')"])
def test_a_schema_cannot_reach_them(tmp_path, table):
    db = sqlite3.connect(tmp_path / "db")
    db.executescript(f"""CREATE VIEW v AS SELECT * FROM {table}; CREATE TABLE t(x);
                         CREATE TRIGGER g AFTER INSERT ON t BEGIN SELECT * FROM {table}; END""")
    db.close()
    for query in "SELECT * FROM v", "INSERT INTO t VALUES (1)":
        assert "unsafe use" in wick("sql", "--db", tmp_path / "db", query, status=1).stderr


def test_totals_and_stored_threads_from_outside(build, tmp_path):
    command = [WICK, "run", "--quiet", "-o", tmp_path, "--", build("threads_scenes.c"), "idle", "2"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"ready\n"
        source = f"pid:{process.pid}"
        assert "only allocs, block and mutex" in wick("top", f"{source}?totals=1", status=1).stderr
        assert "leave out the duration" in wick("top", f"{source}?kind=block&totals=1&for=1s",
                                                status=1).stderr
        wick("capture", process.pid, "threads", "-o", tmp_path / "stored.pb.gz")
    assert rows("SELECT count(DISTINCT id) n FROM wick_threads(:f)",
                f=tmp_path / "stored.pb.gz") == [{"n": 3}]
