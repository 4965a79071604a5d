"""What memory profiles add to malloc and free, and the memory that they take beside a huge heap."""
from .harness import Bench, over_bare, preloading
from .report import Figure, Target, relative_to

ROUNDS = 9
BIG_HEAP_MB = 10_000
# The words that bring each allocator in, and the most that wick may multiply its time by.
ALLOCATORS = {"glibc": ([], 1.2), "jemalloc": (preloading("libjemalloc.so.2"), 1.3)}
MODES = {"malloc": "", "malloc-threads": ", 2 threads", "malloc-big": ", 10 GB"}


def measure(bench: Bench) -> list[Figure]:
    figures = []
    for name, (allocator, factor) in ALLOCATORS.items():
        contenders = {key: [*allocator, *bench.contenders[key]] for key in ("bare", "wick")}
        for mode, setting in MODES.items():
            each = bench.in_turns("cost", mode, rounds=ROUNDS, contenders=contenders)["malloc"]
            figures.append(Figure(f"heap: ns a pair, {name}{setting}", each,
                                  relative_to(each, {"bare": factor})))
        resident = bench.in_turns("resident", "heap", rounds=1, contenders=contenders)["all"]
        figures.append(Figure(f"heap: MB beside 10 GB, {name}",
                              {"wick": over_bare(resident)["wick"] * 1024 / 1e6},
                              [Target(0.002 * BIG_HEAP_MB, " (0.2%)")]))
    return figures
