"""What memory profiles add to malloc and free, and the memory that they take beside a huge heap."""
import re

from .harness import LIBRARIES, SOURCES, Bench, output_of, over_bare, preloading
from .report import Figure, Target, relative_to

ROUNDS = 9
BIG_HEAP_MB = 10_000
# The words that bring each allocator in, and the most that wick may multiply its time by.
ALLOCATORS = {"glibc": ([], 1.2), "jemalloc": (preloading("libjemalloc.so.2"), 1.3)}
JEMALLOC = "-l:libjemalloc_pic.a"
MODES = {"malloc": "", "malloc-threads": ", 2 threads", "malloc-big": ", 10 GB"}


def measure_built_in(bench: Bench) -> list[Figure]:
    """Static jemalloc with and without wick's part, which `floor` shows with wick absent."""
    wrap = re.findall(r"^Libs: (\S+)", (LIBRARIES.parent / "packaging/wick-wrap.pc").read_text(),
                      re.MULTILINE)
    c = ["cc", "-O2", "-D_GNU_SOURCE", "-pthread", str(SOURCES / "cost.c"), JEMALLOC, "-lm"]
    rust = ["rustc", "-O", "--edition=2021", str(SOURCES / "cost.rs"), f"-Clink-arg={JEMALLOC}",
            "-Clink-arg=-lm", "-Clink-arg=-lc"]
    output_of(["rustc", "-O", "--edition=2021", "--crate-type=rlib", "--crate-name=wick",
               str(SOURCES.parent / "rust/src/lib.rs")], bench.folder)
    figures = []
    for name, command, part in [("archive", c, [*wrap, f"-L{LIBRARIES}", "-lwick-wrap"]),
                                ("crate", rust, ["--cfg=wick", "--extern=wick=libwick.rlib"])]:
        bare, linked = (str(bench.folder / f"{name}-{form}") for form in ("bare", "linked"))
        output_of([*command, "-o", bare], bench.folder)
        output_of([*command, *part, "-o", linked], bench.folder)
        each = bench.in_turns(None, "malloc", rounds=ROUNDS, contenders={
            "bare": [bare], "floor": [linked],
            "wick": [*bench.contenders["wick"], linked]})["malloc"]
        figures.append(Figure(f"heap: ns a pair, linked in, the {name}", each,
                              [Target(each["bare"] + 2, " (bare + 2)")]))
    return figures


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
    return figures + measure_built_in(bench)
