"""Figures, their targets, and the table that shows them."""
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .harness import HZ, Values

TITLE_WIDTH, COLUMN_WIDTH = 42, 15
MET, MISSED, UNRESOLVED = "met", "MISSED", "NOT RESOLVED"


class Estimate(NamedTuple):
    """A value and its 95% confidence interval."""
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Target:
    """The most that wick's value may be."""
    limit: float
    reason: str = ""

    def verdict(self, figure: "Figure") -> str:
        value = figure.values["wick"]
        _, low, high = figure.estimates.get("wick", (value, value, value))
        return MET if high <= self.limit else MISSED if low > self.limit else UNRESOLVED


@dataclass(frozen=True)
class Figure:
    title: str
    values: Values
    targets: list[Target] = field(default_factory=list)
    estimates: dict[str, Estimate] = field(default_factory=dict)


def relative_to(values: Values, factors: dict[str, float]) -> list[Target]:
    """A target for each of the named contenders that was measured."""
    return [Target(factor * values[name], f" ({factor:.3g} x {name})")
            for name, factor in factors.items() if name in values]


def print_row(title: str, cells: Iterable[str], ending: str) -> None:
    columns = "".join(cell.rjust(COLUMN_WIDTH) for cell in cells)
    print(f"{title:{TITLE_WIDTH}}{columns}   {ending}".rstrip(), flush=True)


def print_heading(contenders: Iterable[str]) -> None:
    print(f"Medians, at {HZ} Hz unless stated. The floor is a timer whose handler does nothing;")
    print("for a report, it is inflating the file. Whole programs are means, at the default")
    print("rates; their `bare` is a control, bare against bare.\n")
    print_row("", contenders, "target")


def print_figure(figure: Figure, contenders: Sequence[str]) -> None:
    cells = [f"{figure.values[name]:.2f}" if name in figure.values else "-" for name in contenders]
    verdicts = [f"{target.verdict(figure)}: at most {target.limit:.2f}{target.reason}"
                for target in figure.targets]
    others = [f"{name}: {value:.2f}" for name, value in figure.values.items()
              if name not in contenders]
    print_row(figure.title, cells, "; ".join(others + verdicts))
    if figure.estimates:
        intervals = {name: f"{each.low:.1f} to {each.high:.1f}"
                     for name, each in figure.estimates.items()}
        print_row("  95% confidence", (intervals.get(name, "-") for name in contenders), "")
