"""`wick attach` beside `perf record --call-graph dwarf` and `perf report`, on a loaded redis."""
import statistics
import subprocess
import sys
import time

from . import whole_programs
from .harness import SOURCES, WICK, Bench
from .report import Figure, Target, relative_to
from .whole_pairs import estimate
from .whole_trial import Contender, Trial, read_usage

PAIRS = 8
THREADS = 1000
PERF = ('perf record -q -e cpu-clock -F 100 --call-graph dwarf -o perf.data -- "$@" && '
        'perf report -i perf.data --stdio --no-children >report')


def seconds_to_join(bench: Bench) -> float:
    with subprocess.Popen(["env", "WICK_AGENT=", bench.compile("wall_crowd"), str(THREADS), "idle"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as crowd:
        assert crowd.stdout
        crowd.stdout.readline()
        start = time.perf_counter()
        with subprocess.Popen([WICK, "attach", str(crowd.pid), "--for", "100ms"],
                              cwd=bench.scratch(), stderr=subprocess.PIPE) as attached:
            assert attached.stderr and b"sampling" in attached.stderr.readline()
            seconds = time.perf_counter() - start
            attached.stderr.read()
    return seconds


def measure(bench: Bench) -> list[Figure]:
    trial = Trial(bench)
    target = [trial.meter, "target"]
    contenders = {
        "perf": Contender(["sh", "-c", PERF, "sh", *target], "perf.data"),
        "wick": Contender([sys.executable, "-S", str(SOURCES.parent / "tests/e2e/attached.py"),
                           trial.program, "-o", "profiles", "--", *target], "profiles/*")}
    ratios: dict[str, list[float]] = {name: [] for name in contenders}
    own_ms: dict[str, list[float]] = {name: [] for name in contenders}
    kilobytes = {}
    for turn in range(PAIRS):
        for name, contender in contenders.items():
            bare, folder = trial.pair(whole_programs.redis, contender, (-1) ** turn)
            in_target = sum(read_usage(folder / "target"))
            ratios[name].append(in_target / sum(read_usage(bare / "seconds")))
            own_ms[name].append(1e3 * (sum(read_usage(folder / "seconds")) - in_target))
            kilobytes[name] = sum(path.stat().st_size / 1e3
                                  for path in folder.glob(contender.output))
    found = {name: estimate(each) for name, each in ratios.items()}
    costs = {name: each.value for name, each in found.items()}
    own = {name: statistics.median(each) for name, each in own_ms.items()}
    return [
        Figure("attach: % more CPU in the target", costs, relative_to(costs, {"perf": 1}), found),
        Figure("attach: ms of its own, until named", own, relative_to(own, {"perf": 0.5})),
        Figure("attach: KB written", kilobytes, relative_to(kilobytes, {"perf": 0.01})),
        Figure("attach: s to join 1,000 threads", {"wick": seconds_to_join(bench)}, [Target(1)])]
