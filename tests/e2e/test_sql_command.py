"""`wick sql`: its formats, its ways of taking a query, its errors and its prompt."""
import csv
import io
import json
import os
import pty
import select
import signal
import subprocess

import pytest

from support import WICK, run, wick

COUNT = "WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n {}) "


def sql(*arguments, **options):
    return wick("sql", *arguments, **options)


def test_a_table_is_aligned_by_width_and_escaped():
    assert sql("SELECT '日本' a, 5 n, NULL z UNION ALL "
               "SELECT char(27, 10), -1234.5, ''").stdout.splitlines() == [
        "a               n  z", "日本            5  NULL", r"\x1b\x0a  -1234.5"]


def test_a_long_table_keeps_every_row():
    lines = sql(COUNT.format("LIMIT 10005") + "SELECT i FROM n").stdout.splitlines()
    assert lines == [f"{cell:>5}" for cell in ["i", *range(1, 10006)]]


def test_csv_cells_cannot_become_formulas():
    guarded = ["=1+1", "+a", "-2+3", "@SUM(1)", "\t=1", " =1", "-", "-1e", "＝1", "-1,2"]
    kept = ["-12", "-12.50%", "-1.2e-05%", 'a "b",\nc', "", "a=b", "├─x"]
    words = [f"-p{n}={text}" for n, text in enumerate(guarded + kept, 1)]
    query = "SELECT -3 AS '=h', -0.5, " + ", ".join("?" * len(words))
    heading, row = csv.reader(io.StringIO(sql("--csv", *words, query).stdout))
    assert heading[0] == "'=h"
    assert row == ["-3", "-0.5", *("'" + text for text in guarded), *kept]


def test_json_keeps_types():
    output = sql("--json", "SELECT 9223372036854775807 a, 0.1 + 0.2 a, 2.0 r, '1' t, NULL n, "
                 "x'00ff' b, 'é' || char(27, 127) e, -1e999 i, CAST(x'ff' AS TEXT) u").stdout
    [row] = json.loads(output)
    assert row == {"a": 2**63 - 1, "a:1": 0.1 + 0.2, "r": 2, "t": "1", "n": None, "b": "x'00ff'",
                   "e": "é\x1b\x7f", "i": -float("inf"), "u": "\ufffd"}
    assert isinstance(row["r"], float) and output.isascii() and output.strip().isprintable()
    assert sql("--json", "SELECT 1 WHERE 0").stdout == "[]\n"


def test_json_that_failed_half_way_does_not_parse():
    result = sql("--json", "SELECT 1 UNION ALL SELECT json('{')", status=1)
    with pytest.raises(ValueError):
        json.loads(result.stdout)


def test_parameters():
    output = sql("--json", "-p", "a=12", "-p", "b=007", "-p", ":c=it's", "-p", "d=-1.50",
                 "SELECT :a a, @b b, $c c, :d d").stdout
    assert json.loads(output) == [{"a": 12, "b": "007", "c": "it's", "d": -1.5}]
    assert "--param x=VALUE" in sql("SELECT :x", status=1).stderr


def test_scripts_and_a_database(tmp_path):
    script = "\ufeff-- a\r\nCREATE TABLE t(x); INSERT INTO t VALUES (7);\r\nSELECT 1 a; SELECT 2 b"
    (tmp_path / "q.sql").write_text(script)
    assert sql(input=script).stdout == sql("-", input=script).stdout == "a\n1\n\nb\n2\n"
    assert sql(input=script.replace("\n", "")).stdout == "a\n1\n\nb\n2\n"
    assert sql("--db", "db", "--csv", "-f", "q.sql", cwd=tmp_path).stdout == "a\n1\n\nb\n2\n"
    assert run("sqlite3", tmp_path / "db", "SELECT x FROM t").stdout == "7\n"
    listed = sql("--db", tmp_path / "db", "--tables").stdout
    assert "t\n    x\n" in listed and "wick_tree(input, kind, type, since, until)\n" in listed
    assert "not a database" in sql("--db", tmp_path / "q.sql", "SELECT 1", status=1).stderr


def test_an_error_shows_its_place_and_ends_the_script():
    result = sql(input="SELECT 1 a;\nSELECT '日本',\tnope;\nSELECT 2;", status=1)
    assert result.stdout == "a\n1\n"
    assert result.stderr.splitlines() == ["wick: standard input:2: no such column: nope",
                                          "  SELECT '日本', nope;", " " * 17 + "^"]


@pytest.mark.parametrize("words, status", [
    (["SELECT", "1"], 2), (["--csv", "--json", "SELECT 1"], 2), ([""], 2), ([], 2),
    (["-p", "a", "SELECT 1"], 2), (["-f", "q", "SELECT 1"], 2), (["-f", "absent"], 1),
    (["SELEC"], 1), (["SELECT * FROM wick_tree('absent')"], 1), (["--db", "/", "SELECT 1"], 1)])
def test_exit_statuses(words, status):
    result = sql(*words, status=status)
    assert result.stderr.startswith("wick: ") and not result.stdout


def test_other_commands_do_not_load_sqlite():
    assert "sqlite" not in run("ldd", WICK).stdout


@pytest.mark.parametrize("has_editor", [True, False])
def test_the_prompt(has_editor):
    ours, theirs = pty.openpty()
    piped, pipe = os.pipe()
    with subprocess.Popen([WICK, "sql"], stdin=theirs, stdout=theirs if has_editor else pipe,
                          stderr=theirs, env={"TERM": "dumb"}, start_new_session=True) as process:
        seen = {ours: b"", piped: b""}

        def expect(text, fd=ours):
            while text.encode() not in seen[fd]:
                assert select.select([fd], [], [], 30)[0], seen
                seen[fd] += os.read(fd, 65536)
            seen[fd] = seen[fd].split(text.encode(), 1)[1]

        def enter(line, prompt="wick> "):
            expect(prompt)
            os.write(ours, line.encode() + b"\n")

        results = ours if has_editor else piped
        try:
            enter("SELECT hex('é'),")
            enter("6 * 7;", " ...> ")
            expect("C3A9", results)
            expect("42", results)
            enter("SELECT nope;")
            expect("no such column")
            enter(".tables")
            expect("wick_threads(input)", results)
            enter("SELECT 11 * 11; " + COUNT.format("") + "SELECT count(*) FROM n;")
            expect("121", results)
            process.send_signal(signal.SIGINT)
            expect("interrupted")
            enter("SELECT 'dropped")
            expect(" ...> ")
            process.send_signal(signal.SIGINT)
            enter(".mode json")
            enter("SELECT 5 x;")
            expect('[{"x":5}]', results)
            enter(".quit")
            assert process.wait(30) == 0
        finally:
            process.kill()
            for fd in ours, theirs, piped, pipe:
                os.close(fd)
