"""What wick's own processes use while they watch a loaded redis, at the default rate."""
import time

from tests.e2e import servers

from .harness import WICK, Bench
from .report import Figure, Target

SECONDS = 15


def megabytes(pid: int, field: str) -> float:
    return int(servers.status_of(pid)[field].split()[0]) / 1024


def measure(bench: Bench) -> list[Figure]:
    folder = bench.scratch()
    # redis writes its title over its environment, so a shell notes the agent's address first.
    shell = ["sh", "-c", 'echo "$WICK_AGENT" >agent; exec "$@"', "sh"]
    with servers.redis([WICK, "run", "--quiet", "--", *shell], folder) as server:
        agent = int((folder / "agent").read_text().partition(":")[0])
        ours = {agent, server.wrapper_pid, *servers.children_of(server.wrapper_pid)} - {server.pid}
        before = {pid: servers.cpu_ns(pid) for pid in ours}
        start_ns = time.monotonic_ns()
        while (elapsed_ns := time.monotonic_ns() - start_ns) < SECONDS * 1e9:
            servers.load_redis(server)
        percent = {pid: 100 * (servers.cpu_ns(pid) - ns) / elapsed_ns for pid, ns in before.items()}
        peak = {pid: megabytes(pid, "VmHWM") for pid in before}
    return [Figure("agent: % of a core", {"wick": percent[agent]}, [Target(0.5)]),
            Figure("agent: MB resident at most", {"wick": peak[agent]}, [Target(30)]),
            Figure("agent and wick run: % of a core", {"wick": sum(percent.values())}),
            Figure("agent and wick run: MB resident at most", {"wick": sum(peak.values())})]
