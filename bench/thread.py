"""The time to create and join a thread."""
from .harness import Bench, scaled
from .report import Figure, relative_to


def measure(bench: Bench) -> list[Figure]:
    each = scaled(bench.in_turns("cost", "thread", rounds=7)["thread"], 1e-3)
    return [Figure("thread: us to create and join", each, relative_to(each, {"bare": 1.3}))]
