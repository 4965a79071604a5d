"""What wick's own processes use while they watch a loaded redis, at the default rate."""
import time
from typing import NamedTuple

from tests.e2e import servers

from .harness import WICK, Bench
from .report import Figure, Target

SECONDS = 15


class Usage(NamedTuple):
    percent: float  # of a core
    peak_mb: float


def megabytes(pid: int, field: str) -> float:
    return int(servers.status_of(pid)[field].split()[0]) / 1024


def watch_redis(bench: Bench, seconds: int, *flags: str) -> tuple[Usage, Usage]:
    """Gives what the agent uses, and what it and `wick run` use together."""
    folder = bench.scratch()
    # redis writes its title over its environment, so a shell notes the agent's address first.
    shell = ["sh", "-c", 'echo "$WICK_AGENT" >agent; exec "$@"', "sh"]
    with servers.redis([WICK, "run", "--quiet", *flags, "--", *shell], folder) as server:
        agent = int((folder / "agent").read_text().partition(":")[0])
        ours = {agent, server.wrapper_pid, *servers.children_of(server.wrapper_pid)} - {server.pid}
        before = {pid: servers.cpu_ns(pid) for pid in ours}
        start_ns = time.monotonic_ns()
        while (elapsed_ns := time.monotonic_ns() - start_ns) < seconds * 1e9:
            servers.load_redis(server)
        percent = {pid: 100 * (servers.cpu_ns(pid) - ns) / elapsed_ns for pid, ns in before.items()}
        peak = {pid: megabytes(pid, "VmHWM") for pid in before}
    return Usage(percent[agent], peak[agent]), Usage(sum(percent.values()), sum(peak.values()))


def measure(bench: Bench) -> list[Figure]:
    agent, both = watch_redis(bench, SECONDS)
    return [Figure("agent: % of a core", {"wick": agent.percent}, [Target(0.2)]),
            Figure("agent: MB resident at most", {"wick": agent.peak_mb}, [Target(20)]),
            Figure("agent and wick run: % of a core", {"wick": both.percent}),
            Figure("agent and wick run: MB resident at most", {"wick": both.peak_mb})]
