"""The time to begin and end a span, in calls of clock_gettime."""
from .harness import LINK_WICK, WICK, Bench, scaled
from .report import Figure, Target

TITLES_AND_LIMITS = {
    "names": ("names only", 4),
    "nested_names": ("the same, nested, labelled", 4),
    "separate_names": ("the same, kept apart", 4),
    "stack": ("16 frames", 15),
    "nested_stack": ("the same, nested, labelled", 15),
}


def measure(bench: Bench) -> list[Figure]:
    bench.compile("spans", *LINK_WICK)
    wrapper = [str(WICK), "run", "--profiles", "cpu,spans", "--quiet", "--"]
    times = bench.in_turns("spans", rounds=5, contenders={"wick": wrapper})
    per_clock = 1 / times["clock"]["wick"]
    return [
        *(Figure(f"spans: clocks, {title}", scaled(times[name], per_clock), [Target(limit)])
          for name, (title, limit) in TITLES_AND_LIMITS.items()),
        Figure("spans: ns for one clock_gettime", times["clock"]),
        Figure("spans: ns with a new label value", times["new_label"]),
        Figure("spans: ns to make and free a profile", times["profile"]),
    ]
