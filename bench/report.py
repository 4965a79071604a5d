"""Figures, their targets, and the table that shows them."""
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .harness import HZ, Values

TITLE_WIDTH, COLUMN_WIDTH = 42, 15


@dataclass(frozen=True)
class Target:
    """The most that wick's value may be."""
    limit: float
    reason: str = ""

    def met_by(self, figure: "Figure") -> bool:
        return figure.values["wick"] <= self.limit


@dataclass(frozen=True)
class Figure:
    title: str
    values: Values
    targets: Sequence[Target] = ()


def relative_to(values: Values, factors: dict[str, float]) -> list[Target]:
    """A target for each of the named contenders that was measured."""
    return [Target(factor * values[name], f" ({factor:.3g} x {name})")
            for name, factor in factors.items() if name in values]


def print_row(title: str, cells: Iterable[str], ending: str) -> None:
    columns = "".join(cell.rjust(COLUMN_WIDTH) for cell in cells)
    print(f"{title:{TITLE_WIDTH}}{columns}   {ending}".rstrip(), flush=True)


def print_heading(contenders: Iterable[str]) -> None:
    print(f"Medians, at {HZ} Hz unless stated. The floor is a timer whose handler does nothing;")
    print("for a report, it is inflating the file.\n")
    print_row("", contenders, "target")


def print_figure(figure: Figure, contenders: Iterable[str]) -> None:
    cells = [f"{figure.values[name]:.2f}" if name in figure.values else "-" for name in contenders]
    verdicts = [f"{'met' if target.met_by(figure) else 'MISSED'}: at most {target.limit:.2f}"
                f"{target.reason}" for target in figure.targets]
    print_row(figure.title, cells, "; ".join(verdicts))
