"""Runs each recipe of docs/sql.md, and checks its answer."""
import re
import time

from handmade import write_profile
from support import ROOT
from test_sql_live import needs_tracing, rows
from test_threads import check_deadlock, started

RECIPES = dict(re.findall(r"^### ([^\n]+)\n.*?```sql\n(.*?)```",
                          (ROOT / "docs" / "sql.md").read_text().partition("## Recipes")[2],
                          re.M | re.S))
HOUR = 3600
SECOND_NS = 10**9


def answer(title, **parameters):
    return [tuple(row.values()) for row in rows(RECIPES[title], **parameters)]


def write_window(folder, kind, start_s, stacks):
    stamp = time.strftime("%Y%m%dT%H%M%S.000Z", time.gmtime(start_s))
    measure = ("cpu", "nanoseconds") if kind == "cpu" else ("inuse_space", "bytes")
    write_profile(folder / f"{kind}-{stamp}.pb.gz", stacks, measure=measure, start_s=start_s)


def test_each_recipe_has_a_test():
    assert {"test_" + title.lower().replace(" ", "_") for title in RECIPES} <= set(globals())
    assert len(RECIPES) == 4


def test_what_grew_since_yesterday(tmp_path):
    now = int(time.time())
    write_window(tmp_path, "heap", now - 60, {"main;cache": 900, "main;log": 50, "main;new": 70})
    write_window(tmp_path, "heap", now - 3 * HOUR, {"main;cache": 800})
    write_window(tmp_path, "cpu", now - 30, {"main;spin": 5000})
    assert answer("What grew since yesterday", dir=tmp_path) == []
    write_window(tmp_path, "heap", now - 25 * HOUR, {"main;cache": 100, "main;log": 80})
    write_window(tmp_path, "heap", now - 48 * HOUR, {"main;cache": 1})
    assert answer("What grew since yesterday", dir=tmp_path) == [("cache", 800), ("new", 70)]


def test_cpu_by_tenant(tmp_path):
    write_window(tmp_path, "cpu", 1000, {("main;a", "tenant=acme"): 4 * SECOND_NS,
                                         ("main;a", "tenant=zeta"): 3 * SECOND_NS})
    write_window(tmp_path, "cpu", 1010, {("main;b", "tenant=acme"): 2 * SECOND_NS,
                                         "main": SECOND_NS})
    assert answer("CPU by tenant", dir=tmp_path) == [("acme", 6, 60), ("zeta", 3, 30),
                                                     (None, 1, 10)]


@needs_tracing
def test_which_threads_are_stuck(build):
    with started(build("threads_scenes.c"), "deadlock") as process:
        check_deadlock(process.pid)
        found = answer("Which threads are stuck", pid=process.pid)
    assert [row[1:4] for row in found] == [
        ("audit", "account+0x28", "pay"), ("pay", "ledger_lock", "audit"),
        ("search", "index_lock", "pay"), ("supervise", None, "search")]


def test_one_function_over_a_day(tmp_path):
    hour = int(time.time()) // HOUR * HOUR - 5 * HOUR
    for start_s, seconds in (hour - 30 * HOUR, 9), (hour, 1), (hour + 10, 2), (hour + HOUR, 4):
        write_window(tmp_path, "cpu", start_s,
                     {"main;parse;parse;lex": seconds * SECOND_NS, "main;other": SECOND_NS})
    assert answer("One function over a day", dir=tmp_path, function="parse") == [
        (time.strftime("%Y-%m-%d %H:00", time.gmtime(start_s)), seconds)
        for start_s, seconds in [(hour, 3), (hour + HOUR, 4)]]
