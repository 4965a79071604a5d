"""The CPU time that profiling adds to whole programs, at the default rates.

Everything from start to end is counted but the client: for wick that is the program, `wick run`
and the agent, with their last naming and writing. The column `bare` is the control: bare against
bare, whose interval should hold 0.
"""
import functools
import shutil

from . import whole_programs
from .harness import PEERS, Bench, peers_at, preloading
from .report import Figure, Target, relative_to
from .whole_trial import Contender, Program, Trial

DEFAULT_HZ = 100
EVERY = ("--every", "10s")
PARTS_REQUESTS, PARTS_PAIRS = 150_000, 120
PEER_OUTPUTS = {"gperftools": "cpu.prof*", "async-profiler": "*.collapsed"}


def peers() -> dict[str, Contender]:
    return {name: Contender(words, PEER_OUTPUTS[name])
            for name, words in peers_at(DEFAULT_HZ).items()}


def both_ways(trial: Trial, title: str, program: Program, flags: tuple[str, ...],
              others: dict[str, Contender], limit: float, cpu_limit: float | None) -> list[Figure]:
    """With no limit for CPU alone, that of the peers holds."""
    found = trial.compare(program, {"bare": Contender([]), **others, "all": trial.wick(*flags),
                                    "cpu": trial.wick(*flags, "--profiles", "cpu")})
    every_kind = trial.figures(title, {"bare": found.pop("bare"), "wick": found.pop("all")})
    alone = trial.figures(f"{title}, CPU alone", {"wick": found.pop("cpu"), **found})
    every_kind[0].targets.append(Target(limit))
    alone[0].targets.extend([Target(cpu_limit)] if cpu_limit else
                            relative_to(alone[0].values, dict.fromkeys(PEERS, 1)))
    return every_kind + alone


def measure_redis(bench: Bench) -> list[Figure]:
    return both_ways(Trial(bench), "redis", whole_programs.redis, EVERY, peers(), 1.0, None)


def measure_postgres(bench: Bench) -> list[Figure]:
    """The peers do not follow a fork, so they would miss the processes that do the work."""
    trial = Trial(bench)
    postgres = whole_programs.Postgres(trial.scratch())
    return both_ways(trial, "PostgreSQL", postgres, EVERY, {}, 1.5, 0.8)


def measure_build(bench: Bench) -> list[Figure]:
    return both_ways(Trial(bench), "a C build", whole_programs.build, (), peers(), 2.5, 1.5)


def measure_python(bench: Bench) -> list[Figure]:
    trial = Trial(bench)
    contenders = {"wick": trial.wick(*EVERY)}
    if shutil.which("py-spy"):
        # It fails if the program ends while it is stopping a thread.
        contenders["py-spy"] = Contender(
            ["sh", "-c", '"$@" || true', "sh", "py-spy", "record", "--native", "--subprocesses",
             "--rate", str(DEFAULT_HZ), "--format", "raw", "--output", "spied", "--"], "spied")
    figures = trial.figures("Django", trial.compare(whole_programs.django, contenders))
    figures[0].targets.extend([Target(1.5), *relative_to(figures[0].values, {"py-spy": 0.2})])
    return figures


def measure_parts(bench: Bench) -> list[Figure]:
    """What each part costs redis itself. Only the agent has large costs that come once, so runs
    without its time can be short; and many short pairs give a narrower interval than few long."""
    trial = Trial(bench, most_pairs=PARTS_PAIRS, counts_agent=False)
    floor = bench.compile("floor", "-shared", "-fPIC", f"-DHZ={DEFAULT_HZ}", output="slow_floor")
    heap = ("--profiles", "cpu,heap,allocs,peak")
    found = trial.compare(functools.partial(whole_programs.redis, requests=PARTS_REQUESTS), {
        "an empty library": Contender(preloading(
            bench.compile("floor", "-shared", "-fPIC", "-DHZ=0", output="empty"))),
        "timers with no handler": Contender(preloading(floor)),
        "CPU samples, drained": trial.wick("--profiles", "cpu"),
        "and heap hooks": trial.wick(*heap, "--heap-interval", "1GiB"),
        "and heap samples": trial.wick(*heap),
        "and locks and looks": trial.wick()})
    return [figure for name, usages in found.items()
            for figure in trial.figures(f"redis itself, {name}", {"wick": usages})]
