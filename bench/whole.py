"""The CPU time that profiling adds to whole programs, at the default rates with every kind on.

Everything from start to end is counted but the client: for wick that is the program, `wick run`
and the agent, with their last naming and writing. The column `bare` is the control: bare against
bare, whose interval should hold 0.
"""
import functools
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from . import whole_programs
from .harness import LIBRARIES, WICK, Bench, peers_at
from .report import Figure, Target
from .whole_pairs import estimates, side_by_side

DEFAULT_HZ = 100
WICK_PAIRS, OTHER_PAIRS = 6, 2
EVERY = ("--every", "10s")
# What each profiler must leave behind, lest one that never ran look cheap.
OUTPUTS = {"wick": "profiles/cpu*.pb.gz", "gperftools": "cpu.prof*",
           "async-profiler": "*.collapsed"}

Program = Callable[[list[str], Path], None]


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
        return {"wick": [self.wick, "run", "--quiet", "--output", "profiles", *flags, "--"]}

    def cpu_seconds(self, program: Program, contender: str, wrapper: list[str]) -> float:
        folder = self.scratch()
        program([self.meter, "seconds", *wrapper], folder)
        if contender in OUTPUTS and not any(path.stat().st_size
                                            for path in folder.glob(OUTPUTS[contender])):
            sys.exit(f"bench: {contender} wrote no profile")
        return float((folder / "seconds").read_text())

    def ratio(self, program: Program, contender: str, wrapper: list[str], order: int) -> float:
        jobs = [functools.partial(self.cpu_seconds, program, "bare", []),
                functools.partial(self.cpu_seconds, program, contender, wrapper)]
        bare, other = side_by_side(jobs[::order])[::order]
        return other / bare

    def figure(self, title: str, program: Program, contenders: dict[str, list[str]],
               limit: float) -> Figure:
        ratios: dict[str, list[float]] = {}
        for pair in range(WICK_PAIRS):
            for name, wrapper in {"bare": [], **contenders}.items():
                if name == "wick" or pair < OTHER_PAIRS:
                    ratio = self.ratio(program, name, wrapper, order=(-1) ** pair)
                    ratios.setdefault(name, []).append(ratio)
        found = estimates(ratios)
        return Figure(f"{title}: % more CPU", {name: each.value for name, each in found.items()},
                      [Target(limit)], found)


def measure_redis(bench: Bench) -> list[Figure]:
    trial = Trial(bench)
    contenders = {**peers_at(DEFAULT_HZ), **trial.under_wick(*EVERY)}
    return [trial.figure("redis", whole_programs.redis, contenders, 2)]


def measure_postgres(bench: Bench) -> list[Figure]:
    """The peers do not follow a fork, so they would miss the processes that do the work."""
    trial = Trial(bench)
    postgres = whole_programs.Postgres(trial.scratch())
    return [trial.figure("PostgreSQL", postgres, trial.under_wick(*EVERY), 2)]


def measure_build(bench: Bench) -> list[Figure]:
    trial = Trial(bench)
    contenders = {**peers_at(DEFAULT_HZ), **trial.under_wick()}
    return [trial.figure("a C build", whole_programs.build, contenders, 3)]
