"""A large profile's flame graph in Chromium, beside that of `go tool pprof -http`, and the
timeline of a million samples."""
import json
import shutil
import statistics
import sys
from typing import Any

from .harness import SOURCES, Bench, output_of
from .profiles import CACHE, TOP_SAMPLES, generated
from .report import Figure, Target, relative_to

ROUNDS = 3
FRAME_MS = 1000 / 60


def measure_once(bench: Bench, contender: str) -> dict[str, Any]:
    command = ["node", str(SOURCES / "viewer.js"), contender, generated(TOP_SAMPLES)]
    return json.loads(output_of(command, bench.scratch()))


def measure_timeline(bench: Bench) -> list[Figure]:
    folder, draft = CACHE / "timeline", bench.scratch()
    if not folder.exists():
        output_of(["env", f"PYTHONPATH={SOURCES.parent / 'tests/e2e'}", sys.executable, "-B",
                   str(SOURCES / "big_timeline.py"), str(draft)], draft)
        shutil.copytree(draft, folder)
    command = ["node", str(SOURCES / "viewer.js"), "timeline", str(folder)]
    rounds = [json.loads(output_of(command, bench.scratch())) for _ in range(ROUNDS)]
    usable = statistics.median(each["usable"] for each in rounds)
    zoom, drag = (statistics.median(max(each[key]) for each in rounds)
                  for key in ("zooms", "drags"))
    return [Figure("timeline: ms to the lanes of 1M samples", {"wick": usable}),
            Figure("timeline: ms for the slowest of 12 zooms", {"wick": zoom},
                   [Target(3 * FRAME_MS, " (3 frames)")]),
            Figure("timeline: ms for the slowest of 3 drags", {"wick": drag})]


def measure(bench: Bench) -> list[Figure]:
    rounds = [measure_once(bench, "wick") for _ in range(ROUNDS)]
    usable = {"wick": statistics.median(each["usable"] for each in rounds)}
    if shutil.which("go"):  # Once, since it takes a minute.
        usable["go"] = measure_once(bench, "go")["usable"]
    command = statistics.median(each["command"] for each in rounds)
    slowest_zoom = statistics.median(max(each["zooms"]) for each in rounds)
    return [Figure("viewer: ms to the first graph", usable, relative_to(usable, {"go": 1 / 10})),
            Figure("viewer: of which, wick flame", {"wick": command}),
            Figure("viewer: ms for the slowest of 5 zooms", {"wick": slowest_zoom},
                   [Target(3 * FRAME_MS, " (3 frames)")])]
