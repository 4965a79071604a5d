"""Reporting on and merging large profiles, beside `go tool pprof`. The floor only inflates."""
import os
import shutil
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from . import big_profile
from .harness import WICK, Bench
from .report import Figure, Target, relative_to

CACHE = WICK.parents[1] / "bench-profiles"
TOP_SAMPLES, MERGED_FILES, MERGED_SAMPLES = 200_000, 100, 10_000
PPROF = ["go", "tool", "pprof", "-symbolize=none"]


@dataclass(frozen=True)
class Cost:
    cpu_ms: float
    peak_mib: float


def generated(samples: int, seed: int = 1) -> str:
    path = CACHE / f"{samples}-{seed}.pb.gz"
    if not path.exists():
        CACHE.mkdir(exist_ok=True)
        big_profile.write(path.with_suffix(".part"), samples, seed)
        path.with_suffix(".part").rename(path)
    return str(path)


def cost_once(command: list[str], folder: Path, source: str) -> Cost:
    # A child's peak memory starts at its parent's, so a small program has to start it.
    report = folder / "peak"
    with open(source, "rb") as stdin, (folder / "errors").open("w+") as errors:
        child = subprocess.Popen(["time", "-f", "%M", "-o", str(report), *command], cwd=folder,
                                 stdin=stdin, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            errors.seek(0)
            sys.exit(f"bench: {' '.join(command[:4])} ended with {child.returncode}:\n"
                     f"{errors.read()}")
    return Cost(1000 * (usage.ru_utime + usage.ru_stime), int(report.read_text()) / 1024)


def cost(bench: Bench, command: list[str], rounds: int, source: str = os.devnull) -> Cost:
    costs = [cost_once(command, bench.scratch(), source) for _ in range(rounds)]
    return Cost(statistics.median(each.cpu_ms for each in costs),
                statistics.median(each.peak_mib for each in costs))


def go_cost(bench: Bench, *arguments: str) -> dict[str, Cost]:
    return {"go": cost(bench, [*PPROF, *arguments], rounds=1)} if shutil.which("go") else {}


def figures(title: str, costs: dict[str, Cost], speedup: int, tenth: Cost) -> list[Figure]:
    cpu = {name: each.cpu_ms for name, each in costs.items()}
    peak = {name: each.peak_mib for name, each in costs.items()}
    return [Figure(f"{title}: CPU ms", cpu, relative_to(cpu, {"go": 1 / speedup})),
            Figure(f"{title}: MiB at most", peak, relative_to(peak, {"go": 1 / 5})),
            Figure(f"{title}: times a tenth's CPU", {"wick": cpu["wick"] / tenth.cpu_ms},
                   [Target(12)])]


def measure_top(bench: Bench) -> list[Figure]:
    large, small = generated(TOP_SAMPLES), generated(TOP_SAMPLES // 10)
    inflate = bench.compile("inflate", "-Wl,--no-as-needed", "-ldeflate")
    costs = {"floor": cost(bench, [str(inflate)], rounds=5, source=large),
             "wick": cost(bench, [str(WICK), "top", large], rounds=5),
             **go_cost(bench, "-top", large)}
    tenth = cost(bench, [str(WICK), "top", small], rounds=5)
    return figures(f"top, {TOP_SAMPLES:,} samples", costs, 50, tenth)


def measure_merge(bench: Bench) -> list[Figure]:
    files = [generated(MERGED_SAMPLES, seed + 1) for seed in range(MERGED_FILES)]
    merge = [str(WICK), "merge", "-o", "merged.pb.gz"]
    costs = {"wick": cost(bench, [*merge, *files], rounds=3),
             **go_cost(bench, "-proto", "-output=merged.pb.gz", *files)}
    tenth = cost(bench, [*merge, *files[:MERGED_FILES // 10]], rounds=3)
    return figures(f"merge, {MERGED_FILES} files", costs, 15, tenth)


def measure(bench: Bench) -> list[Figure]:
    return measure_top(bench) + measure_merge(bench)
