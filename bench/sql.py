"""Plotting one function over a day of a loaded redis in SQL, beside `wick merge` of that day."""
import json
import shutil
import statistics
import sys
from datetime import datetime, timedelta
from pathlib import Path

from tests.e2e import servers

from .harness import LIBRARIES, WICK, Bench, output_of
from .profiles import CACHE, cost
from .report import Figure, Target

WINDOW_SECONDS, REAL_WINDOWS, ROUNDS = 10, 6, 3
WINDOWS_IN_A_DAY = 86400 // WINDOW_SECONDS
FUNCTION = "processCommand"
PLOT = (f"SELECT time, wick_usage(path, '{FUNCTION}') AS cpu FROM wick_profiles('{{}}') "
        "WHERE kind = 'cpu' ORDER BY time")


def real_windows(bench: Bench) -> list[Path]:
    """Whole windows only, so not a run's first or last. They are recorded once and kept."""
    kept = CACHE / "redis-windows"
    if not kept.exists():
        folder = bench.scratch()
        wrapper = [WICK, "run", "--quiet", "--every", f"{WINDOW_SECONDS}s", "-o", folder / "out"]
        with servers.redis([*wrapper, "--"], folder) as server:
            while len(windows := sorted(folder.glob("out/**/cpu-*.pb.gz"))) <= REAL_WINDOWS:
                servers.load_redis(server)
        kept.mkdir(parents=True)
        for window in windows[1:]:
            shutil.copy(window, kept)
    return sorted(kept.iterdir())


def make_day(bench: Bench) -> Path:
    windows, day = real_windows(bench), bench.scratch()
    for i in range(WINDOWS_IN_A_DAY):
        start = datetime(2026, 1, 1) + timedelta(seconds=i * WINDOW_SECONDS)
        shutil.copy(windows[i % len(windows)], day / f"cpu-{start:%Y%m%dT%H%M%S}.000Z.pb.gz")
    return day


def check_plot(bench: Bench, query: list[str], day: Path) -> None:
    points = json.loads(output_of(query, bench.folder))
    rows = json.loads(output_of([str(WICK), "top", "--json", "-n", "0", str(day)], day))["rows"]
    expected = next(row["cum"] for row in rows if row["name"] == FUNCTION)
    if len(points) != WINDOWS_IN_A_DAY or sum(point["cpu"] for point in points) != expected:
        sys.exit(f"bench: the plot of {FUNCTION} does not add up to what `wick top` gives")


def measure(bench: Bench) -> list[Figure]:
    day = make_day(bench)
    query = ["sqlite3", "-json", ":memory:", f".load {LIBRARIES}/wick_sqlite", PLOT.format(day)]
    merge = [str(WICK), "merge", "-o", "day.pb.gz", str(day)]
    check_plot(bench, query, day)
    turns = [(cost(bench, merge, 1), cost(bench, query, 1)) for _ in range(ROUNDS)]
    merge_ms = statistics.median(merged.cpu_ms for merged, _ in turns)
    query_ms = statistics.median(plotted.cpu_ms for _, plotted in turns)
    return [Figure("a day of redis, merged: CPU ms", {"wick": merge_ms}),
            Figure("a day of redis, plotted in SQL: CPU ms", {"wick": query_ms},
                   [Target(1.5 * merge_ms, " (1.5 x merged)")]),
            Figure("a day of redis, plotted in SQL: peak MiB",
                   {"wick": max(plotted.peak_mib for _, plotted in turns)})]
