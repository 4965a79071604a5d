"""Measures what wick costs, beside its peers and its targets: python3 -m bench [AREA...]"""
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from . import agent, attach, continuous, dump, heap, idle, labels, locks, memory, process, profiles
from . import sample, shares, spans, sql, thread, viewer, wall, whole
from .harness import Bench
from .report import MISSED, UNRESOLVED, Figure, print_figure, print_heading

AREAS: dict[str, Callable[[Bench], list[Figure]]] = {
    "redis": whole.measure_redis,
    "postgres": whole.measure_postgres,
    "build": whole.measure_build,
    "python": whole.measure_python,
    "parts": whole.measure_parts,
    "shares": shares.measure,
    "attach": attach.measure,
    "sample": sample.measure,
    "process": process.measure,
    "thread": thread.measure,
    "memory": memory.measure,
    "heap": heap.measure,
    "locks": locks.measure,
    "labels": labels.measure,
    "spans": spans.measure,
    "idle": idle.measure,
    "agent": agent.measure,
    "continuous": continuous.measure,
    "wall": wall.measure,
    "dump": dump.measure,
    "profiles": profiles.measure,
    "sql": sql.measure,
    "viewer": viewer.measure,
    "timeline": viewer.measure_timeline,
}


def main(areas: list[str]) -> int:
    for area in areas:
        if area not in AREAS:
            print(f"bench: no area '{area}'. There are: {', '.join(AREAS)}", file=sys.stderr)
            return 2
    verdicts: list[str] = []
    with tempfile.TemporaryDirectory(prefix="wick-bench-") as folder:
        bench = Bench(Path(folder))
        columns = list(bench.contenders)
        if not areas or "profiles" in areas or "viewer" in areas:
            columns.insert(-1, "go")
        print_heading(columns)
        for area in areas or AREAS:
            for figure in AREAS[area](bench):
                print_figure(figure, columns)
                verdicts += [target.verdict(figure) for target in figure.targets]
    print(f"\nTargets missed: {verdicts.count(MISSED)}. Not resolved: {verdicts.count(UNRESOLVED)}")
    return 1 if MISSED in verdicts else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
