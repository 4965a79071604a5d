"""Real programs that do a fixed amount of work under a wrapper, in an empty folder."""
import shutil
from pathlib import Path

from tests.e2e import servers

from .harness import SOURCES, output_of

REDIS_REQUESTS = 1_000_000  # of each command
POSTGRES_CLIENTS, POSTGRES_TRANSACTIONS = 4, 16_000  # by each client
DJANGO_REQUESTS = 4000
BUILT_FOLDERS = ("base", "profile", "collect")


def redis(wrapper: list[str], folder: Path, requests: int = REDIS_REQUESTS) -> None:
    with servers.redis(wrapper, folder) as server:
        output_of(["redis-benchmark", "-h", "127.0.0.1", "-p", str(server.port), "-q",
                   "-n", str(requests), "-P", "16", "-r", "10000",
                   "-t", "set,get,incr,lpush,rpop,sadd,hset,zadd,mset"], folder)


def django(wrapper: list[str], folder: Path) -> None:
    port = servers.free_port()
    with servers.serving([*wrapper, "/usr/bin/python3", "-B", "-m", "gunicorn", "--pythonpath",
                          SOURCES, "--bind", f"127.0.0.1:{port}", "--pid", "server.pid",
                          "shop:application"], folder, port):
        report = output_of(["ab", "-n", str(DJANGO_REQUESTS), "-c", "2", "-l", "-H",
                            "Accept-Encoding: gzip", f"http://127.0.0.1:{port}/"], folder)
        if "Non-2xx" in report:
            raise SystemExit(f"bench: Django failed requests: {report}")


def build(wrapper: list[str], folder: Path) -> None:
    root = SOURCES.parent
    sources = [path for name in BUILT_FOLDERS for path in sorted(root.glob(f"src/{name}/*.c"))]
    (folder / "Makefile").write_text(
        f"libwick.a: {' '.join(f'{n}.o' for n in range(len(sources)))}\n\tar rc $@ $^\n" +
        "".join(f"{n}.o:\n\tcc -O2 -g -D_GNU_SOURCE -DWICK_VERSION='\"0\"' '-I{root}/include' "
                f"'-I{root}/src' -c '{source}' -o $@\n" for n, source in enumerate(sources)))
    output_of(["env", "-u", "MAKEFLAGS", "CCACHE_DISABLE=1", *wrapper, "make", "-j2"], folder)


class Postgres:
    """Every run gets its own copy of one database."""

    def __init__(self, folder: Path) -> None:
        self.original = folder / "data"
        servers.create_database(folder, scale=POSTGRES_CLIENTS)

    def __call__(self, wrapper: list[str], folder: Path) -> None:
        output_of([*servers.as_postgres(folder), "cp", "-a", str(self.original), "data"], folder)
        with servers.postgres(wrapper, folder):
            servers.load_postgres(folder, POSTGRES_CLIENTS, POSTGRES_TRANSACTIONS)
        shutil.rmtree(folder / "data")
