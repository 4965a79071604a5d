"""The SQLite extension, in the stock shell and in Python's sqlite3 module."""
import contextlib
import gzip
import json
import os
import socket
import sqlite3
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from handmade import write_profile
from support import BUILD, CORPUS, WICK, needs_corpus, run, top

EXTENSION = BUILD / "lib" / "wick_sqlite"
EXAMPLE = {"main;a;x": 5, "main;b": 2, "idle": 1}
PROFILE_TABLES = ["wick_tree", "wick_top", "wick_samples", "wick_frames"]


def load(db):
    db.enable_load_extension(True)
    db.load_extension(str(EXTENSION))
    return db


def connect(path=":memory:"):
    return sqlite3.connect(path, isolation_level=None, check_same_thread=False)


def rows(db, query, *values):
    values = [str(value) if isinstance(value, os.PathLike) else value for value in values]
    return db.execute(query, values).fetchall()


@pytest.fixture
def db():
    with contextlib.closing(load(connect())) as connection:
        yield connection


@pytest.fixture
def example(tmp_path):
    return write_profile(tmp_path / "example.pb.gz", EXAMPLE)


@pytest.fixture
def live_pid(tmp_path):
    """A profiled shell that spins."""
    shell = ["sh", "-c", "echo $$; while :; do :; done"]
    with subprocess.Popen([WICK, "run", "--quiet", "-o", tmp_path / "out", "--", *shell],
                          stdout=subprocess.PIPE) as wrapper:
        try:
            yield int(wrapper.stdout.readline())
        finally:
            wrapper.terminate()


def test_the_shell_prints_the_worked_example(example):
    result = run("sqlite3", "-header", ":memory:", f".load {EXTENSION}",
                 f"SELECT * FROM wick_tree('{example}')")
    assert result.stderr == ""
    assert result.stdout.splitlines() == [
        "function|percent_abs|percent_rel|root_child|depth|file|name|flat|cum",
        "root|100%|100%|0|0|root|root|0|8",
        "├─main|87.50%|87.50%|1|1|src/app.c:30|main|0|7",
        "│ ├─a|62.50%|71.43%|1|2|src/app.c:20|a|0|5",
        "│ │ └─x|62.50%|100%|1|3|src/app.c:10|x|5|5",
        "│ └─b|25.00%|28.57%|1|2|src/app.c:40|b|2|2",
        "└─idle|12.50%|12.50%|2|1|src/app.c:50|idle|1|1"]


def test_it_exports_only_its_entry_point_and_brings_no_sqlite():
    library = f"{EXTENSION}.so"
    assert run("nm", "-Dj", "--defined-only", library).stdout == "sqlite3_wicksqlite_init\n"
    assert "libsqlite3" not in run("readelf", "-d", library).stdout


def test_top_samples_and_frames(db, tmp_path):
    path = write_profile(tmp_path / "p.pb.gz", {
        ("main;a", "tenant=x", "tag=1", "tag=2", "tag=3"): 6, "main;zero": 0, "main": 2})
    assert rows(db, "SELECT * FROM wick_top(?)", path) == [
        ("a", 6, 6, 75.0, 75.0, "milliseconds", 8), ("main", 2, 8, 25.0, 100.0, "milliseconds", 8)]
    assert rows(db, "SELECT * FROM wick_samples(?)", path) == [
        (1, 6, "milliseconds", "a", 2, "main;a", '{"tenant":"x","tag":["1","2","3"]}'),
        (3, 2, "milliseconds", "main", 1, "main", "{}")]
    assert rows(db, "SELECT * FROM wick_frames(?)", path) == [
        (1, 0, "a", "src/app.c", 10, 0, "/opt/app", 0x1001, 6),
        (1, 1, "main", "src/app.c", 20, 0, "/opt/app", 0x1002, 6),
        (3, 0, "main", "src/app.c", 20, 0, "/opt/app", 0x1002, 2)]


@needs_corpus
def test_totals_equal_those_of_wick_top_across_the_corpus(db):
    def sums(table, path):
        return {name: round(total, 6) for name, total in rows(
            db, f"SELECT name, sum(value) FROM {table} GROUP BY 1", path) if total}

    paths = [path for path in sorted(CORPUS.glob("*/*")) if path.parent.name != "expected"]
    assert len(paths) > 50
    for path in paths:
        report = top("--no-symbols", path)
        expected = [(row["name"], row["flat"], row["cum"]) for row in report["rows"]]
        assert rows(db, "SELECT name, flat, cum FROM wick_top(?)", path) == expected, path
        assert rows(db, "SELECT DISTINCT total FROM wick_top(?)", path) == [
            (report["total"],)] * bool(expected), path
        flat = {name: value for name, value, _ in expected if value}
        for table, value in ("wick_tree", "flat"), ("wick_samples", "value"):
            assert sums(f"(SELECT name, {value} AS value FROM {table}(?) WHERE depth > 0)",
                        path) == flat, path
        cum = {name: value for name, _, value in expected if value}
        assert sums("(SELECT DISTINCT sample, name, value FROM wick_frames(?))", path) == cum, path
        cum.pop("", None)  # To wick_usage, that name is the total.
        assert dict(rows(db, "SELECT key, wick_usage(?, key) FROM json_each(?)",
                         path, json.dumps(dict.fromkeys(cum)))) == cum, path


@needs_corpus
def test_the_faults_of_tidb_are_avoided(db):
    def one(query, name):
        return rows(db, query, CORPUS / "pprof" / name)[0][0]

    root = "SELECT cum FROM wick_tree(?%s) LIMIT 1"
    allocated, live = (one(root % f", NULL, '{type}'", "go126-allocs.pb.gz")
                       for type in ("alloc_space", "inuse_space"))
    assert one(root % "", "go126-allocs.pb.gz") == allocated > live

    assert one("""SELECT count(DISTINCT address) > count(DISTINCT name) FROM wick_frames(?)
                  WHERE depth = 0""", "go-app-cpu.pb")
    assert one("SELECT count(*) = count(DISTINCT name) FROM wick_tree(?) WHERE depth = 1",
               "java-cpu.pb.gz")

    assert one("""SELECT min(wick_usage(?1, caller.name) >= f.value
                             AND caller.name IN (SELECT name FROM wick_tree(?1)))
                  FROM wick_frames(?1) f JOIN wick_frames(?1) caller USING (sample)
                  WHERE f.inlined AND caller.depth = f.depth + 1""", "go-app-cpu.pb")

    assert one("SELECT min(percent_abs LIKE '-%') FROM wick_tree(?) WHERE cum < 0",
               "go126-cpu-diff.pb.gz")


def test_usage(db, tmp_path):
    path = write_profile(tmp_path / "cpu-1.pb.gz", {"main;f;f;f": 5, "main;g": 2})
    write_profile(tmp_path / "heap-1.pb.gz", {"main;f": 64}, measure=("inuse_space", "bytes"))
    assert rows(db, """SELECT wick_usage(?1, 'f'), wick_usage(?1, ''), wick_usage(?1, 'nobody'),
                       wick_usage(?1, NULL), wick_usage(NULL, 'f')""", path) == [
        (5, 7, 0, None, None)]
    assert rows(db, """SELECT wick_usage(?1, name), wick_usage(?1, name, 'cpu'),
                       wick_usage(?1, name, NULL, 'inuse_space'), cum
                       FROM wick_top(?1) WHERE name = 'f'""", tmp_path) == [(64, 5, 64, 5)]


def test_usage_has_the_names_of_reports(db, tmp_path):
    path = write_profile(tmp_path / "p.pb.gz", {"main;": 3, "main;[named]": 2})
    assert rows(db, "SELECT wick_usage(?1, '[app]'), wick_usage(?1, '[named]')", path) == [(3, 2)]


def test_blobs_as_inputs(db, tmp_path):
    db.execute("CREATE TABLE saved(bytes)")
    for value in range(1, 5):
        packed = write_profile(tmp_path / "p.pb.gz", {"f": value}).read_bytes()
        for blob in packed, gzip.decompress(packed), b"f %d\n" % value:
            db.execute("INSERT INTO saved VALUES (?)", [blob])
    assert rows(db, """SELECT f.value, wick_usage(bytes, 'f') FROM saved, wick_samples(bytes) s
                       JOIN wick_frames f USING (input, sample) ORDER BY 1""") == [
        (value, value) for value in range(1, 5) for _ in range(3)]


@pytest.mark.parametrize("join", [
    "wick_samples(?1) s JOIN wick_frames(?1) f USING (sample)",
    "wick_frames(?1) f JOIN wick_samples s USING (input, sample)",
    "wick_samples(?1) s LEFT JOIN wick_frames(s.input) f ON f.sample = s.sample",
    "wick_top(?1) a JOIN wick_top(?1) b USING (name)"])
def test_joins_take_steps_in_proportion_to_their_rows(db, tmp_path, join):
    count = 2000
    path = write_profile(tmp_path / "p.pb.gz", {f"f{i}": 1 for i in range(count)})
    ticks = []
    db.set_progress_handler(lambda: ticks.append(1), count)
    assert rows(db, f"SELECT count(*) FROM {join}", path) == [(count,)]
    assert len(ticks) < 50


@pytest.mark.parametrize("table, condition", [
    ("wick_samples", "sample = 1 OR sample = 3 OR sample = 3.0"),
    ("wick_samples", "sample IN (-1, 0, '2', 3, 4, NULL)"),
    ("wick_frames", "sample = 1 AND depth = 1 OR sample = 2 AND depth = 1"),
    ("wick_top", "name = 'MAIN' COLLATE NOCASE"),
    ("wick_top", "name = 'a' AND cum > 0 OR name = 'b' AND flat > 0 OR name = 'nobody'")])
def test_a_search_finds_what_a_plain_table_would(db, example, monkeypatch, table, condition):
    write_profile(example.parent / "wick-profiles/20260101T000000.000Z-app/cpu.pb.gz", EXAMPLE)
    monkeypatch.chdir(example.parent)
    rows(db, f"CREATE TABLE plain AS SELECT * FROM {table}(?)", example)
    expected = sorted(rows(db, f"SELECT * FROM plain WHERE {condition}"))
    assert expected
    assert sorted(rows(db, f"SELECT * FROM {table}(?) WHERE {condition}", example)) == expected
    assert sorted(rows(db, f"SELECT * FROM {table} WHERE {condition}")) == expected


def test_a_statement_sees_one_profile_and_the_next_a_fresh_one(db, example):
    db.create_function("rewrite", 1, lambda _: bool(write_profile(example, {"other": 100})))
    assert rows(db, """SELECT rewrite(value), wick_usage(input, ''),
                           (SELECT max(name) FROM wick_frames(s.input) WHERE sample = s.sample)
                       FROM wick_samples(?) s""", example) == [
        (1, 8, "x"), (1, 8, "main"), (1, 8, "idle")]
    unfinished = db.execute("SELECT name FROM wick_tree(?)", [str(example)])
    for value in 1, 2:
        write_profile(example, {"newer": value})
        assert rows(db, "SELECT cum, wick_usage(?1, '') FROM wick_top(?1)", example) == [
            (value, value)]
    assert unfinished.fetchall() == [("root",), ("other",)]


def test_a_live_process_is_captured_once_for_a_statement(db, live_pid):
    [(by_samples, by_frames, by_tree, by_usage)] = rows(db, """SELECT
        (SELECT sum(value) FROM wick_samples(?1)),
        (SELECT sum(s.value) FROM wick_samples(?1) s JOIN wick_frames f USING (input, sample)
         WHERE f.depth = 0),
        (SELECT cum FROM wick_tree(?1)),
        wick_usage(?1, '')""", f"pid:{live_pid}?kind=cpu&for=400ms")
    assert by_samples == by_frames == by_tree == by_usage > 0
    assert rows(db, "SELECT cum FROM wick_tree(?, 'threads') LIMIT 1", live_pid) == [(1,)]


@pytest.mark.parametrize("query", ["SELECT * FROM wick_top(?)", "SELECT wick_usage(?, '', 'cpu')"])
def test_a_capture_can_be_interrupted(db, example, live_pid, query):
    with ThreadPoolExecutor() as pool:
        capture = pool.submit(rows, db, query, f"pid:{live_pid}?seconds=600")
        while not capture.done():
            time.sleep(0.1)
            db.interrupt()
        assert capture.exception().sqlite_errorname == "SQLITE_INTERRUPT"
    assert rows(db, "SELECT wick_usage(?, 'main')", example) == [(7,)]


@pytest.mark.parametrize("table", ["wick_top", "wick_threads"])
def test_a_download_can_be_interrupted(db, table, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with ThreadPoolExecutor() as pool, socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(30)
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/"
        download = pool.submit(rows, db, f"SELECT * FROM {table}(?)", url)
        with silent.accept()[0]:
            db.interrupt()
            assert download.exception(timeout=30).sqlite_errorname == "SQLITE_INTERRUPT"


def test_a_missing_kind_is_explained_in_terms_of_sql(db, tmp_path):
    write_profile(tmp_path / "cpu-20261225T075901.123Z.pb.gz", EXAMPLE)
    with pytest.raises(sqlite3.OperationalError, match="use the argument 'kind' with one of: cpu"):
        rows(db, "SELECT * FROM wick_top(?, 'heap')", tmp_path)


@pytest.fixture
def day(tmp_path):
    """Only the two CPU windows from noon on can be read."""
    run_folder = tmp_path / "20260101T000000.000Z-app"
    write_profile(run_folder / "cpu-20260101T120000.000Z.pb.gz", {"main;f": 3, "main": 1})
    write_profile(tmp_path / "cpu-20260101T120010.250Z.pb.gz", {"main;f": 5})
    (run_folder / "cpu-20260101T115950.000Z.pb.gz").write_bytes(b"\x1f\x8bbroken")
    (run_folder / "heap-20260101T120005.000Z.pb.gz").write_bytes(b"\x1f\x8bbroken")
    return tmp_path


@pytest.mark.parametrize("condition", [
    "kind = 'cpu' AND time >= '2026-01-01 12:00:00'",
    "kind != 'heap' AND time > datetime('2026-01-01T11:59:50')",
    "kind IN ('cpu', 'wall') AND time BETWEEN '2026-01-01 12' AND '2026-01-01 12:00:10.250'",
    "kind < 'd' AND time != '2026-01-01 11:59:50'"])
def test_conditions_on_time_and_kind_skip_files_unread(db, day, condition):
    assert rows(db, f"""SELECT time, type, unit, total, wick_usage(path, 'f') FROM wick_profiles(?)
                        WHERE total > 0 AND {condition} ORDER BY time""", day) == [
        ("2026-01-01 12:00:00", "cpu", "milliseconds", 4, 3),
        ("2026-01-01 12:00:10.250", "cpu", "milliseconds", 5, 5)]


def test_a_file_is_read_only_for_a_column_that_needs_it(db, day):
    assert rows(db, "SELECT kind, unixepoch(time) % 86400 FROM wick_profiles(?)", day) == [
        ("cpu", 43190), ("cpu", 43200), ("heap", 43205), ("cpu", 43210)]
    totals = rows(db, "SELECT total FROM wick_profiles(?)", day)
    assert [total is None for total, in totals] == [True, False, True, False]


def test_a_file_with_no_stamp_gives_its_own_time(db, tmp_path):
    write_profile(tmp_path / "cpu.pprof", EXAMPLE, start_s=86400)
    write_profile(tmp_path / "wall.pprof", EXAMPLE)
    query = "SELECT kind, time, duration FROM wick_profiles(?) "
    assert rows(db, query + "ORDER BY kind", tmp_path) == [
        ("cpu", "1970-01-02 00:00:00", None), ("wall", None, None)]
    assert len(rows(db, query + "WHERE time < '1971-01-01'", tmp_path)) == 1


@pytest.mark.parametrize("arguments, cause", [
    ("'/no/such\x1b[2J'", r"/no/such\?\[2J: cannot open it: No such file"),
    ("x'1f8b00'", "a blob of 3 bytes: "),
    ("x''", "a blob of 0 bytes: "),
    ("?1 || char(0) || 'x'", "input must be text, with no NUL"),
    ("?1, x'00'", "kind must be text"),
    ("?1, NULL, 'nope'", "'nope'.*cpu"),
    ("-1", "pid:-1: "),
    ("'ftp://user:secret@127.0.0.1/'", "ftp://127.0.0.1/: only http")])
@pytest.mark.parametrize("table", PROFILE_TABLES)
def test_errors_give_the_cause(db, example, table, arguments, cause):
    with pytest.raises(sqlite3.OperationalError, match=f"^{table}: .*{cause}"):
        rows(db, f"SELECT *, ?1 FROM {table}({arguments})", example)


def test_text_stays_text(db, tmp_path):
    names = ["'); DROP TABLE t; --", '"\\</script>', "007", "1e3", "é\t"]
    path = write_profile(tmp_path / "p.pb.gz", {
        (name.replace(";", ""), f"{name}={name}"): 1 for name in names})
    assert [(name, json.loads(labels)) for name, labels in rows(
        db, "SELECT name, labels FROM wick_samples(?)", path)] == [
        (name.replace(";", ""), {name: name}) for name in names]
    for table in PROFILE_TABLES:
        assert ("a\ufffd",) in rows(db, f"SELECT name FROM {table}(?)", b"a\xff 1\n")


USAGE = "wick_usage('{path}', 'main')"
PLANTED = [
    *((f"CREATE VIEW x AS SELECT * FROM {table}('{{path}}')", "SELECT * FROM x")
      for table in [*PROFILE_TABLES, "wick_profiles"]),
    (f"CREATE VIEW x AS SELECT {USAGE}", "SELECT * FROM x"),
    (f"CREATE TRIGGER x AFTER INSERT ON t BEGIN SELECT {USAGE}; END", "INSERT INTO t VALUES (1)"),
    ("CREATE TRIGGER x AFTER INSERT ON t BEGIN SELECT * FROM wick_top('{path}'); END",
     "INSERT INTO t VALUES (1)"),
    (f"CREATE TABLE x(a, b AS ({USAGE}))", "SELECT * FROM x"),
    (f"CREATE TABLE x(a CHECK ({USAGE}))", "INSERT INTO x VALUES (1)"),
    (f"CREATE TABLE x(a DEFAULT ({USAGE}))", "INSERT INTO x DEFAULT VALUES"),
    (f"CREATE INDEX x ON t({USAGE})", "INSERT INTO t VALUES (1)"),
    (f"CREATE INDEX x ON t(a) WHERE {USAGE}", "INSERT INTO t VALUES (1)"),
    ("CREATE VIRTUAL TABLE x USING wick_top", "SELECT * FROM x")]


@pytest.mark.parametrize("schema_is_read_first", [False, True])
@pytest.mark.parametrize("definition, query", PLANTED)
def test_a_database_cannot_use_them(tmp_path, example, definition, query, schema_is_read_first):
    definition, path = definition.format(path=example), tmp_path / "untrusted.db"
    with contextlib.closing(connect(path)) as maker:
        maker.execute("PRAGMA synchronous = OFF")
        maker.create_function("wick_usage", 2, lambda *_: 1, deterministic=True)
        maker.execute("CREATE TABLE t(a)")
        if "VIRTUAL" in definition:
            maker.execute("PRAGMA writable_schema = ON")
            rows(maker, "INSERT INTO sqlite_schema VALUES ('table', 'x', 'x', 0, ?)", definition)
        else:
            maker.execute(definition)
    with contextlib.closing(connect(path)) as db:
        db.execute("PRAGMA trusted_schema = ON")
        if schema_is_read_first:
            rows(db, "SELECT * FROM t")
        load(db)
        with pytest.raises(sqlite3.DatabaseError, match="unsafe use of|cannot be a table"):
            rows(db, query)


def test_only_a_temporary_view_can_wrap_them(db, example):
    with pytest.raises(sqlite3.OperationalError, match="no such module"):
        db.execute("CREATE VIRTUAL TABLE x USING wick_tree")
    db.execute(f"CREATE TEMP VIEW mine AS SELECT name FROM wick_top('{example}')")
    assert rows(db, "SELECT * FROM mine LIMIT 1") == [("x",)]


def test_it_loads_from_a_running_statement(example):
    with contextlib.closing(connect()) as db:
        db.enable_load_extension(True)
        db.executescript("BEGIN; CREATE TABLE t(a); INSERT INTO t VALUES (7)")
        assert rows(db, "SELECT load_extension(?), a FROM t", EXTENSION) == [(None, 7)]
        assert rows(db, "SELECT a = wick_usage(?, 'main') FROM t", example) == [(1,)]


def test_threads_query_at_once(db, tmp_path):
    together = threading.Barrier(4)

    def work(number):
        path = write_profile(tmp_path / f"{number}.pb.gz", {("main;f", "k=v"): number})
        together.wait()
        with contextlib.closing(load(connect())) as own:
            return {rows(connection, """SELECT sum(f.value), wick_usage(?1, 'f'), labels FROM
                         wick_samples(?1) JOIN wick_frames(?1) f USING (sample)""", path)[0]
                    for connection in [own, db] * 50}

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(1, 5))) == [{(2 * n, n, '{"k":"v"}')} for n in range(1, 5)]
