"""The time that each sample takes from a thread, under stacks of 32 changing frames."""
from .harness import HZ, Bench, scaled
from .report import Figure, relative_to


def measure(bench: Bench) -> list[Figure]:
    each = scaled(bench.in_turns("cost", "sample", rounds=7)["sample"], 1 / HZ)
    targets = relative_to(each, {"gperftools": 0.25, "async-profiler": 1})
    return [Figure("sample: us each", each, targets)]
