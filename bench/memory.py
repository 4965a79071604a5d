"""The resident memory added to a host, and to each of its busy threads."""
from .harness import Bench, over_bare
from .report import Figure, Target


def measure(bench: Bench) -> list[Figure]:
    resident = bench.in_turns("resident", rounds=1)
    return [Figure("memory: KB added to the host", over_bare(resident["host"]), [Target(2048)]),
            Figure("memory: KB added per thread", over_bare(resident["thread"]), [Target(64)])]
