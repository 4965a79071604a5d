"""The CPU time that profiling adds to whole programs, at the default rates with every kind on.

Everything from start to end is counted but the client: for wick that is the program, `wick run`
and the agent, with their last naming and writing. The column `bare` is the control: bare against
bare, whose interval should hold 0.
"""
import functools
import itertools
import os
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from . import whole_programs
from .harness import LIBRARIES, PEERS, WICK, Bench, peers_at
from .report import Figure, Target
from .whole_pairs import estimates, side_by_side

DEFAULT_HZ = 100
EVERY = ("--every", "10s")
# What each profiler must leave behind, lest one that never ran look cheap.
OUTPUTS = {"wick": "profiles/cpu*.pb.gz", "gperftools": "cpu.prof*",
           "async-profiler": "*.collapsed"}

Program = Callable[[list[str], Path], None]


class Usage(NamedTuple):
    """CPU time. The agent is an orphan."""
    command: float
    orphans: float


class Trial:
    """Keeps wick, the meter and each run's folder where a server's own user can reach them."""

    def __init__(self, bench: Bench) -> None:
        self.folder = bench.scratch()
        for folder in (bench.folder, self.folder):
            folder.chmod(0o711)
        for name in ("bin", "lib"):
            (self.folder / name).mkdir()
        self.wick = str(shutil.copy(WICK, self.folder / "bin"))
        for library in LIBRARIES.glob("libwick.so*"):
            shutil.copy(library, self.folder / "lib")
        self.meter = str(bench.compile("whole_meter"))

    def scratch(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    def under_wick(self, *flags: str) -> dict[str, list[str]]:
        if kinds := os.environ.get("WICK_PROFILES"):  # PostgreSQL's environment is cleared.
            flags += ("--profiles", kinds)
        return {"wick": [self.wick, "run", "--quiet", "--output", "profiles", *flags, "--"]}

    def usage(self, program: Program, contender: str, wrapper: list[str]) -> Usage:
        folder = self.scratch()
        program([self.meter, "seconds", *wrapper], folder)
        if contender in OUTPUTS and not any(path.stat().st_size
                                            for path in folder.glob(OUTPUTS[contender])):
            sys.exit(f"bench: {contender} wrote no profile")
        return Usage(*map(float, (folder / "seconds").read_text().split()))

    def pair(self, program: Program, contender: str, wrapper: list[str], order: int) -> Usage:
        """The contender's usage, where all of the bare run's is 1."""
        jobs = [functools.partial(self.usage, program, "bare", []),
                functools.partial(self.usage, program, contender, wrapper)]
        bare, other = side_by_side(jobs[::order])[::order]
        return Usage(other.command / sum(bare), other.orphans / sum(bare))

    def figures(self, title: str, program: Program, contenders: dict[str, list[str]], limit: float,
                wick_pairs: int) -> list[Figure]:
        """The others get one pair each, between wick's."""
        seen: dict[str, list[Usage]] = {}
        turns = itertools.zip_longest(["wick"] * wick_pairs,
                                      ["bare", *(name for name in PEERS if name in contenders)])
        for name in filter(None, itertools.chain(*turns)):
            earlier = seen.setdefault(name, [])
            earlier.append(self.pair(program, name, contenders.get(name, []), (-1) ** len(earlier)))
        found = estimates({name: [sum(usage) for usage in each] for name, each in seen.items()})
        return [Figure(f"{title}: % more CPU", {name: each.value for name, each in found.items()},
                       [Target(limit)], found),
                Figure("  of which the agent",
                       {"wick": 100 * statistics.fmean(usage.orphans for usage in seen["wick"])})]


def measure_redis(bench: Bench) -> list[Figure]:
    trial = Trial(bench)
    contenders = {**peers_at(DEFAULT_HZ), **trial.under_wick(*EVERY)}
    return trial.figures("redis", whole_programs.redis, contenders, limit=2, wick_pairs=8)


def measure_postgres(bench: Bench) -> list[Figure]:
    """The peers do not follow a fork, so they would miss the processes that do the work."""
    trial = Trial(bench)
    postgres = whole_programs.Postgres(trial.scratch())
    return trial.figures("PostgreSQL", postgres, trial.under_wick(*EVERY), limit=2, wick_pairs=5)


def measure_build(bench: Bench) -> list[Figure]:
    trial = Trial(bench)
    contenders = {**peers_at(DEFAULT_HZ), **trial.under_wick()}
    return trial.figures("a C build", whole_programs.build, contenders, limit=3, wick_pairs=5)
