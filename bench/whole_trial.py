"""Runs a whole program under each contender, paired with a bare run, until the result is sure."""
import functools
import os
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from .harness import LIBRARIES, WICK, Bench
from .report import Estimate, Figure
from .whole_pairs import estimate, side_by_side

MARGIN_POINTS = 0.4
# Fewer pairs may agree by luck, and end a comparison with an interval that is too narrow.
LEAST_PAIRS, MOST_PAIRS = 16, 40
CONTROL_PAIRS = 10
# A peer that costs this many times the margin is known well enough.
FAR_OFF = 20

Program = Callable[[list[str], Path], None]


class Contender(NamedTuple):
    wrapper: list[str]
    output: str = ""  # What it must leave behind, lest one that never ran look cheap.


class Usage(NamedTuple):
    """CPU time. The agent is an orphan."""
    command: float
    orphans: float


def added(usages: list[Usage]) -> Estimate:
    return estimate([sum(usage) for usage in usages])


def is_sure(usages: list[Usage], most_pairs: int) -> bool:
    if len(usages) < min(LEAST_PAIRS, most_pairs) or len(usages) % 2 != 0:
        return False
    value, _, high = added(usages)
    return len(usages) >= most_pairs or high - value <= max(MARGIN_POINTS, value / FAR_OFF)


class Trial:
    """Keeps wick, the meter and each run's folder where a server's own user can reach them."""

    def __init__(self, bench: Bench, most_pairs: int = MOST_PAIRS,
                 counts_agent: bool = True) -> None:
        self.most_pairs = int(os.environ.get("PAIRS", most_pairs))
        self.counts_agent = counts_agent
        self.folder = bench.scratch()
        for folder in (bench.folder, self.folder):
            folder.chmod(0o711)
        for name in ("bin", "lib"):
            (self.folder / name).mkdir()
        self.program = str(shutil.copy(WICK, self.folder / "bin"))
        for library in LIBRARIES.glob("libwick.so*"):
            shutil.copy(library, self.folder / "lib")
        self.meter = str(bench.compile("whole_meter"))

    def scratch(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    def wick(self, *flags: str) -> Contender:
        return Contender([self.program, "run", "--quiet", "--output", "profiles", *flags, "--"],
                         "profiles/cpu*.pb.gz")

    def run(self, program: Program, contender: Contender) -> Path:
        """Gives the run's folder."""
        folder = self.scratch()
        program([self.meter, "seconds", *contender.wrapper], folder)
        if contender.output and not any(path.stat().st_size
                                        for path in folder.glob(contender.output)):
            sys.exit(f"bench: {' '.join(contender.wrapper)} wrote no profile")
        return folder

    def pair(self, program: Program, contender: Contender, order: int) -> list[Path]:
        """The folders of a bare run and of the contender's."""
        jobs = [functools.partial(self.run, program, each) for each in (Contender([]), contender)]
        return side_by_side(jobs[::order])[::order]

    def compare(self, program: Program, contenders: dict[str, Contender]) -> dict[str, list[Usage]]:
        """Each one's usages, where all of the bare run's is 1."""
        seen: dict[str, list[Usage]] = {name: [] for name in contenders}
        while unsure := [name for name, usages in seen.items() if not is_sure(
                usages, self.most_pairs if contenders[name].wrapper else CONTROL_PAIRS)]:
            for name in unsure:
                folders = self.pair(program, contenders[name], (-1) ** len(seen[name]))
                bare, other = (read_usage(folder / "seconds") for folder in folders)
                seen[name].append(Usage(other.command / sum(bare),
                                        other.orphans / sum(bare) if self.counts_agent else 0))
                for folder in folders:
                    shutil.rmtree(folder)
        return seen

    @staticmethod
    def figures(title: str, seen: dict[str, list[Usage]]) -> list[Figure]:
        found = {name: added(usages) for name, usages in seen.items()}
        agent = 100 * statistics.fmean(usage.orphans for usage in seen["wick"])
        return [Figure(f"{title}: % more CPU", {name: each.value for name, each in found.items()},
                       [], found),
                *[Figure("  of which the agent", {"wick": agent})] * (agent > 0)]


def read_usage(path: Path) -> Usage:
    return Usage(*map(float, path.read_text().split()))
