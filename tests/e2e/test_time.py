"""Times: what a run keeps, what periods select, `wick slow`, and triggers that look back."""
import gzip
import json
import re
import shlex
import time
from collections import namedtuple

import pytest

from pprof import Message, only_profile
from support import BUILD, ROOT, WICK, run, top, wick
from timed_windows import MS, Event, server_window, write_window

START_S = 1_767_225_600  # 2026-01-01T00:00:00Z
LINKED = (f"-I{ROOT}/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lwick")

Stored = namedtuple("Stored", "pid tid sample start_ns length_ns count amount")


def signed(number):
    return -(number + 1) // 2 if number & 1 else number // 2


def read_block(block, samples, tick_ns):
    pairs = list(block.numbers(1))
    ends, next_row, last_amount = {}, 0, 0
    for thread, row, start, length, count, amount in zip(*map(block.numbers, range(2, 8)),
                                                         strict=True):
        row = row - 1 if row else next_row
        next_row = max(next_row, row + 1)
        start = ends.get(thread, 0) + signed(start)
        ends[thread] = start + length
        last_amount += 0 if length else signed(amount)
        pid = pairs[2 * thread]
        yield Stored(pid, pid + signed(pairs[2 * thread + 1]), samples[row], start * tick_ns,
                     length * tick_ns,
                     count, (length + signed(amount)) * tick_ns if length else last_amount)


def read_times(path):
    """As docs/time.md says: each kind's events, and how many it has let go."""
    whole = Message(gzip.decompress(path.read_bytes()))
    assert whole.number(1) == 1
    kinds = {}
    for track in whole.messages(4):
        samples = []
        for step in track.numbers(6):
            samples.append(signed(step) + (samples[-1] if samples else 0))
        events = [event for block in track.messages(7)
                  for event in read_block(block, samples, track.number(3))]
        kinds[track.fields[1][0].decode()] = events, track.number(5)
    return kinds


def period(since_ms, until_ms, lead="--"):
    return [word for name, ms in [("since", since_ms), ("until", until_ms)]
            for word in (lead + name, f"@{START_S + ms // 1000}.{ms % 1000:03}")]


def flat_ms(*arguments):
    return {row["name"]: row["flat"] / MS for row in top(*arguments)["rows"] if row["flat"]}


def slow(*arguments):
    return json.loads(wick("slow", "--json", *arguments).stdout)


def query(statement, *options):
    return json.loads(wick("sql", "--json", *options, statement).stdout)


@pytest.fixture
def day(tmp_path):
    """Three windows of 10 s, with a burst at 13 s and a sleep at 16 s."""
    for number, stalls in enumerate([{}, {"burst": 3000, "sleep": 6000}, {}]):
        write_window(tmp_path, (START_S + 10 * number) * 1000, 10_000, server_window(**stalls))
    return tmp_path


@pytest.fixture(scope="module")
def stalled(build, tmp_path_factory):
    """A run with default options, and the period of each stall in its log."""
    folder = tmp_path_factory.mktemp("stalled")
    log = wick("run", "-o", folder, "--", build("stalls.c", *LINKED), 450).stdout
    return folder, {name: ["--since", f"@{start}", "--until", f"@{end}"]
                    for name, start, end in map(str.split, log.splitlines())}


@pytest.mark.parametrize("stall", ["burst", "sleep"])
def test_one_command_names_a_planted_stall(stalled, stall):
    folder, periods = stalled
    report = slow(*periods[stall], folder)
    stretch = next(each for each in report["stretches"] if each["thread"] == "server")
    assert f"planted_{stall}" in stretch["stack"]
    assert report["spans"][0]["labels"]["route"] == stall
    assert report["spans"][0]["duration_ns"] >= 200 * MS
    opened = run(WICK, *shlex.split(stretch["command"])[1:]).stdout
    assert f"planted_{stall}" in opened and "idle" not in opened


def test_a_stall_is_in_its_own_period_only(stalled):
    folder, periods = stalled
    names = {stall: {row["name"] for row in top(*words, folder)["rows"]}
             for stall, words in periods.items()}
    assert "planted_burst" in names["burst"] - names["sleep"]
    wait = next(each
                for each in slow(*periods["sleep"], folder)["waits"] if each["name"] == "mutex")
    assert (wait["thread"], wait["labels"]["lock"]) == ("client", "table_lock")


def test_the_times_file_is_as_documented_and_adds_up(stalled):
    folder, _ = stalled
    kinds = read_times(next(folder.glob("times-*.gz")))
    assert set(kinds) == {"cpu", "wall", "block", "mutex", "spans"}
    for kind, slack_ns in [("cpu", 0), ("wall", 10 * MS)]:
        samples = only_profile(folder, kind).samples
        sums = [0] * len(samples)
        for event in kinds[kind][0]:
            sums[event.sample] += event.amount
        for sample, amount in zip(samples, sums):
            assert abs(sample.values[kind] - amount) <= slack_ns or sample.names == ["[lost]"]
    spares = [event for event in kinds["wall"][0] if "idle" in samples[event.sample].names]
    assert len({event.tid for event in spares}) == 6
    assert len(spares) <= 6 * 6, "a thread that only sleeps costs a few events"


def test_waits_and_spans_that_come_too_fast_are_counted(build, tmp_path):
    wick("run", "-o", tmp_path, "--profiles", "spans", "--",
         build("stalls.c", *LINKED, "-DMANY_SPANS"))
    events, n_let_go = read_times(next(tmp_path.glob("times-*.gz")))["spans"]
    assert len(events) + n_let_go == only_profile(tmp_path, "spans").total("count") == 2001
    assert n_let_go > 0
    report = slow(tmp_path)
    assert report["events_without_times"] == n_let_go
    assert report["spans"][0]["name"] == "outermost", "short ones do not crowd out a long one"


@pytest.mark.parametrize("since, until, kind, expected", [
    (13_000, 13_200, "cpu", {"burst": 200}),
    (13_009, 13_010, "cpu", {"burst": 10}),
    (13_010, 13_019, "cpu", {}),
    (9_900, 10_100, "cpu", {"parse": 20}),
    (16_050, 16_051, "wall", {"nanosleep": 1, "wait": 2}),
    (15_995, 16_205, "wall", {"poll": 5, "nanosleep": 200, "parse": 5, "wait": 420}),
    (16_100, 16_150, "block", {"retry": 50}),
    (16_100, 16_205, "spans", {"request": 105})])
def test_a_period_is_exact(day, since, until, kind, expected):
    assert flat_ms(*period(since, until), "--kind", kind, day) == expected


def test_every_report_takes_a_period(day):
    burst = period(13_000, 13_200)
    for words in [["tree"], ["peek", "serve"], ["convert", "--to", "folded"]]:
        printed = wick(*words, *burst, day).stdout
        assert "burst" in printed and "parse" not in printed, words
    assert json.loads(wick("info", "--json", *burst, day).stdout)["duration_ns"] == 200 * MS
    assert flat_ms("--since", "2026-01-01T00:00:13.000Z", "--until",
                   "2026-01-01 01:00:13,100+01:00", day) == {
        "burst": 100}
    assert flat_ms("--tid", 102, "--kind", "wall", day) == {"wait": 30_000}


def test_sql_takes_a_period(day):
    words = "'2026-01-01 00:00:13.000', '2026-01-01 00:00:13.050'"
    assert query(f"SELECT name, flat FROM wick_top('{day}', NULL, NULL, {words}) LIMIT 1") == [
        {"name": "burst", "flat": 50 * MS}]
    assert query(f"SELECT wick_usage('{day}', 'serve', 'cpu') AS n",
                 *period(13_000, 13_020)) == [{"n": 20 * MS}]
    assert query(f"SELECT time, duration, tid, name FROM wick_events('{day}', 'spans') "
                 f"WHERE since = {START_S + 16.1} AND until = {START_S + 16.15}") == [
        {"time": "2026-01-01 00:00:16", "duration": 0.2, "tid": 101, "name": "request"}]


@pytest.mark.parametrize("damage", ["missing", "junk", "newer"])
def test_without_times_the_windows_that_overlap_count(day, damage):
    path = sorted(day.glob("times-*"))[1]
    if damage == "newer":
        write_window(day, (START_S + 10) * 1000, 10_000, server_window(3000, 6000), version=2)
    else:
        path.unlink() if damage == "missing" else path.write_bytes(b"junk")
    result = wick("top", *period(13_000, 13_200), day)
    assert re.match(r"cpu: 1.16s over 10.0s", result.stdout)
    assert "Only sums were kept" in result.stdout + result.stderr
    assert (path.name in result.stderr) == (damage != "missing")
    assert flat_ms(*period(19_000, 20_100), day) == {"parse": 970, "burst": 200}
    assert slow(day)["windows_without_times"] > 0


def test_what_was_let_go_is_stated(tmp_path):
    write_window(tmp_path, START_S * 1000, 10_000, server_window(), kept_since=5000)
    assert flat_ms(*period(6000, 7000), tmp_path) == {"parse": 100}
    result = wick("top", *period(4000, 7000), tmp_path)
    assert result.stdout.startswith("cpu: 700ms")
    assert "Only sums were kept" in result.stdout + result.stderr


def test_two_periods_of_one_directory(day):
    expected = {"burst": 200, "parse": -20}
    assert flat_ms(*period(13_000, 13_200), *period(12_800, 13_000, "--base-"), day) == expected
    assert flat_ms(*period(13_000, 13_200), *period(12_800, 0, "--base-")[:2], day) == expected
    for words in [["tree"], ["peek", "serve"], ["usage", "serve"]]:
        result = wick(*words, *period(13_000, 13_200), *period(12_900, 13_100, "--base-"), day)
        assert "share 100ms" in result.stderr, words


def test_slow_finds_the_stalls_and_nothing_else(day):
    report = slow(day)
    assert sorted((each["time"], each["duration_ns"], each["tid"], each["stack"][0])
                  for each in report["stretches"]) == [
        ("2026-01-01T00:00:13.000Z", 200 * MS, 101, "burst"), ("2026-01-01T00:00:16.000Z", 200 * MS,
                                                               101, "nanosleep")]
    assert [each["duration_ns"] // MS for each in report["spans"]] == [200, 200, 10]
    assert slow(*period(0, 10_000), day)["stretches"] == []
    assert slow("--label", "at=10", "-n", 1, day)["spans"][0]["duration_ns"] == 10 * MS


def test_slow_prints_text_as_text(tmp_path):
    folder = tmp_path / "it's here"
    folder.mkdir()
    write_window(folder, START_S * 1000, 1000,
                 {"spans": [Event(7, 1, 5, "\x1b[2Jspan", ("thread=\x1b[1m",))]})
    printed = wick("slow", folder).stdout
    assert "\x1b" not in printed
    assert shlex.split(re.search("wick tree.*", printed)[0])[-1] == str(folder)


def test_perf_script_keeps_its_times(tmp_path):
    path = tmp_path / "perf.txt"
    path.write_text("".join(f"app 10/{tid} 5521.{ms:03}000: 1000000 cpu-clock:\n"
                            f"\t1000 {name}+0x1 (/app)\n\n"
                            for tid, ms, name in [(10, 1, "early"), (11, 2, "late"),
                                                  (10, 3, "late"), (10, 9, "last")]))
    rows = top("--type", "samples", "--since", "@5521.002", "--until", "@5521.009", path)["rows"]
    assert rows == [{"name": "late", "flat": 2, "cum": 2}]
    threads = json.loads(wick("convert", "--to", "firefox", path).stdout)["threads"]
    assert {thread["tid"]: len(thread["samples"]["data"]) for thread in threads} == {10: 3, 11: 1}


def test_firefox_gets_threads_samples_and_markers(day):
    wick("convert", "-o", day / "run.firefox.json", *period(13_000, 16_200), day)
    profile = json.loads((day / "run.firefox.json").read_text())
    server = next(thread for thread in profile["threads"] if thread["name"] == "server")

    def rows(table):
        return [{name: row[i] for name, i in server[table]["schema"].items() if i < len(row)}
                for row in server[table]["data"]]

    def leaf(sample):
        frame = rows("frameTable")[rows("stackTable")[sample["stack"]]["frame"]]
        return server["stringTable"][frame["location"]]

    times = [profile["meta"]["startTime"] + sample["time"] - START_S * 1000
             for sample in rows("samples") if leaf(sample).startswith("burst")]
    assert times == pytest.approx([13_009.9 + 10 * i for i in range(20)], abs=0.01)
    lengths = [round(marker["endTime"] - marker["startTime"]) for marker in rows("markers")
               if server["stringTable"][marker["name"]] == "request"]
    assert lengths == [200, *[10] * 28, 200]


@pytest.mark.parametrize("flags, options", [
    ((), ["--trigger-span", "request=150ms"]), (("-DCALLS_TRIGGER",), [])], ids=["span", "call"])
def test_a_trigger_keeps_what_came_before(build, tmp_path, flags, options):
    wick("run", "-o", tmp_path, "--disabled", "--trigger-for", "100ms", *options, "--",
         build("stalls.c", *LINKED, *flags), 90)
    assert flat_ms("--focus", "planted_burst", "--hide", "spin|read_ns|clock_|vdso",
                   tmp_path)["planted_burst"] >= 100
    assert "Triggered: " in wick("info", tmp_path).stdout


def test_nothing_is_stored_until_a_trigger(build, tmp_path):
    wick("run", "-o", tmp_path, "--disabled", "--trigger-span", "request=1h", "--",
         build("stalls.c", *LINKED), 3)
    assert not list(tmp_path.glob("cpu-*")) and not list(tmp_path.glob("times-*"))


@pytest.mark.parametrize("text", ["request", "=1s", "request=", "request=10us", "request=soon"])
def test_a_bad_span_trigger_is_refused(tmp_path, text):
    assert "--trigger-span" in wick("run", "-o", tmp_path, "--trigger-span", text, "--", "true",
                                    status=2).stderr


def test_keep_removes_times_first(tmp_path):
    stamps = [time.strftime("%Y%m%dT%H%M%S.000Z", time.gmtime(time.time() - age))
              for age in (300, 200, 100)]
    profiles, times = ([tmp_path / form.format(stamp) for stamp in stamps]
                       for form in ("cpu-{}.pb.gz", "times-{}.gz"))
    for path in profiles + times:
        path.write_bytes(bytes(240_000))
    wick("run", "-o", tmp_path, "--profiles", "cpu", "--keep", "1MiB", "--", "true")
    assert [path.exists() for path in profiles + times] == [True, True, True, False, False, True]
