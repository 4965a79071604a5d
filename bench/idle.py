"""What the library's calls cost while no profiling runs. The column `bare` is an empty call."""
from .harness import LINK_WICK, SOURCES, Bench, output_of
from .report import Figure, relative_to

ROUNDS = 9


def measure(bench: Bench) -> list[Figure]:
    empty = str(bench.folder / "libempty.so")
    output_of(["cc", "-O2", "-shared", "-fPIC", "-DEMPTY_LIBRARY", LINK_WICK[0],
               str(SOURCES / "idle.c"), "-o", empty], bench.folder)
    bench.compile("idle", empty, *LINK_WICK)
    calls = {name: values["off"] for name, values in
             bench.in_turns("idle", rounds=ROUNDS, contenders={"off": []}).items()}
    bare = calls.pop("empty_call")
    slowest = max(calls, key=calls.__getitem__)
    values = {"bare": bare, "wick": calls[slowest]}
    return [Figure(f"idle: ns, slowest ({slowest[5:]})", values, relative_to(values, {"bare": 2}))]
