"""Real programs that do a fixed amount of work under a wrapper, in an empty folder."""
import contextlib
import os
import pwd
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from tests.e2e import servers

from .harness import SOURCES, output_of

REDIS_REQUESTS = 1_000_000  # of each command
POSTGRES_CLIENTS, POSTGRES_TRANSACTIONS = 4, 16_000  # by each client
BUILT_FOLDERS = ("base", "profile", "collect")


def redis(wrapper: list[str], folder: Path) -> None:
    with servers.redis(wrapper, folder) as server:
        output_of(["redis-benchmark", "-h", "127.0.0.1", "-p", str(server.port), "-q",
                   "-n", str(REDIS_REQUESTS), "-P", "16", "-r", "10000",
                   "-t", "set,get,incr,lpush,rpop,sadd,hset,zadd,mset"], folder)


def build(wrapper: list[str], folder: Path) -> None:
    root = SOURCES.parent
    sources = [path for name in BUILT_FOLDERS for path in sorted(root.glob(f"src/{name}/*.c"))]
    (folder / "Makefile").write_text(
        f"libwick.a: {' '.join(f'{n}.o' for n in range(len(sources)))}\n\tar rc $@ $^\n" +
        "".join(f"{n}.o:\n\tcc -O2 -g -D_GNU_SOURCE -DWICK_VERSION='\"0\"' '-I{root}/include' "
                f"'-I{root}/src' -c '{source}' -o $@\n" for n, source in enumerate(sources)))
    output_of(["env", "-u", "MAKEFLAGS", "CCACHE_DISABLE=1", *wrapper, "make", "-j2"], folder)


class Postgres:
    """Every run gets its own copy of one database. PostgreSQL refuses to run as root."""

    def __init__(self, folder: Path) -> None:
        found = list(Path("/usr/lib/postgresql").glob("*/bin/pgbench"))
        if not found:
            sys.exit("bench: PostgreSQL is missing; apt-get install postgresql")
        self.programs = max(found, key=lambda path: float(path.parts[-3])).parent
        self.user = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
        self.original = folder / "data"
        output_of([*self.enter(folder), "initdb", "--no-sync"], folder)
        with self.serving([], folder):
            output_of([*self.enter(folder), "pgbench", "--initialize",
                       f"--scale={POSTGRES_CLIENTS}"], folder)

    def enter(self, folder: Path) -> list[str]:
        """Gives the folder to the database's user, and the words that run a command as that."""
        os.chown(folder, self.user.pw_uid, -1)
        become = ["setpriv", f"--reuid={self.user.pw_uid}", f"--regid={self.user.pw_gid}",
                  "--clear-groups"] if os.geteuid() == 0 else []
        return [*become, "env", "-i", f"PATH={self.programs}:/usr/bin:/bin", f"PGHOST={folder}",
                f"PGDATA={folder}/data", "PGDATABASE=postgres"]

    @contextlib.contextmanager
    def serving(self, wrapper: list[str], folder: Path) -> Iterator[None]:
        enter, log = self.enter(folder), folder / "server.log"
        with log.open("w") as output:
            server = subprocess.Popen([*enter, *wrapper, "postgres", "-k", str(folder), "-F",
                                       "-c", "listen_addresses=", "-c", "autovacuum=off"],
                                      cwd=folder, stdout=output, stderr=output)
        try:
            servers.wait_until(lambda: server.poll() is not None or
                               "ready to accept" in log.read_text(), "PostgreSQL to start")
            if server.poll() is None:
                yield
        finally:
            if server.poll() is None:
                os.kill(int((folder / "data/postmaster.pid").read_text().split()[0]), signal.SIGINT)
            if server.wait(servers.PATIENCE_SECONDS) != 0:
                sys.exit(f"bench: PostgreSQL ended with {server.returncode}:\n{log.read_text()}")

    def __call__(self, wrapper: list[str], folder: Path) -> None:
        output_of([*self.enter(folder), "cp", "-a", str(self.original), "data"], folder)
        with self.serving(wrapper, folder):
            output_of([*self.enter(folder), "pgbench", "--no-vacuum", "--random-seed=1",
                       f"--client={POSTGRES_CLIENTS}", f"--transactions={POSTGRES_TRANSACTIONS}"],
                      folder)
        shutil.rmtree(folder / "data")
