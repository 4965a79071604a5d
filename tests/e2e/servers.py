"""Runs real servers on loopback, under a wrapper command. The benchmarks use this too."""
import contextlib
import os
import pwd
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

PATIENCE_SECONDS = 60
NGINX_WORKERS = 2
NGINX_CONFIG = """
daemon off;
{user}
worker_processes {workers};
pid server.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    gzip on;
    gzip_types text/plain;
    server {{
        listen 127.0.0.1:{port} reuseport;
        location / {{ return 200 "{body}"; }}
    }}
}}
"""


@dataclass(frozen=True)
class Server:
    pid: int
    port: int
    wrapper_pid: int


def cpu_ns(pid: int) -> int:
    """The CPU time that the kernel accounts to a process, read as clock_getcpuclockid does."""
    return time.clock_gettime_ns(~pid << 3 | 2)


def status_of(pid: int) -> dict[str, str]:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {key: value.strip() for key, _, value in (line.partition(":") for line in lines)}


def children_of(pid: int) -> list[int]:
    children = []
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if int(status_of(int(entry.name))["PPid"]) == pid:
                children.append(int(entry.name))
    return children


def wait_until(condition: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {PATIENCE_SECONDS} s for {what}")
        time.sleep(0.02)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextlib.contextmanager
def serving(command: Sequence[object], folder: Path, port: int) -> Iterator[Server]:
    """Runs a command whose server writes `folder`/server.pid, and ends it with SIGTERM."""
    pid_file, log = folder / "server.pid", folder / "server.log"

    def ready() -> bool:
        if process.poll() is not None:
            raise RuntimeError(f"the server ended as it started: {log.read_text()}")
        with socket.socket() as client:
            return (pid_file.exists() and pid_file.read_text().endswith("\n")
                    and client.connect_ex(("127.0.0.1", port)) == 0)

    with log.open("w") as output:
        process = subprocess.Popen([str(word) for word in command], cwd=folder, stdout=output,
                                   stderr=output, stdin=subprocess.DEVNULL, start_new_session=True)
    try:
        wait_until(ready, "the server to listen")
        server = Server(int(pid_file.read_text()), port, process.pid)
        yield server
        os.kill(server.pid, signal.SIGTERM)
        if process.wait(PATIENCE_SECONDS) != 0:
            raise RuntimeError(f"the server's status is {process.returncode}: {log.read_text()}")
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def redis(wrapper: Sequence[object], folder: Path) -> contextlib.AbstractContextManager[Server]:
    port = free_port()
    return serving([*wrapper, "redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "",
                    "--pidfile", folder / "server.pid"], folder, port)


def nginx(wrapper: Sequence[object], folder: Path) -> contextlib.AbstractContextManager[Server]:
    """Started by root, its workers run as nobody."""
    port = free_port()
    (folder / "nginx.conf").write_text(NGINX_CONFIG.format(
        user="user nobody nogroup;" if os.geteuid() == 0 else "", workers=NGINX_WORKERS, port=port,
        body=" ".join(str(n * n) for n in range(300))))
    program = shutil.which("nginx") or "/usr/sbin/nginx"
    return serving([*wrapper, program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"],
                   folder, port)


def run_client(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, capture_output=True,
                          text=True, timeout=PATIENCE_SECONDS).stdout


def load_redis(server: Server) -> None:
    """A second or two of mixed commands."""
    run_client("redis-benchmark", "-h", "127.0.0.1", "-p", server.port, "-q", "-n", 20000, "-P", 4,
               "-r", 10000, "-t", "set,get,incr,lpush,sadd,hset,zadd,lrange_100,mset")


def load_nginx(server: Server) -> None:
    """A second of compressed responses, over enough connections to reach every worker."""
    report = run_client("wrk", "-t1", "-c64", "-d1s", "--timeout", "30s", "-H",
                        "Accept-Encoding: gzip", f"http://127.0.0.1:{server.port}/")
    if "Non-2xx" in report or "Socket errors" in report:
        raise RuntimeError(f"nginx failed requests: {report}")


def as_postgres(folder: Path) -> list[str]:
    """Gives the folder to the database's user, and the words that run a command as that.
    PostgreSQL refuses to run as root."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda p: float(p.parts[-2]))
    user = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
    os.chown(folder, user.pw_uid, -1)
    become = ["setpriv", f"--reuid={user.pw_uid}", f"--regid={user.pw_gid}",
              "--clear-groups"] if os.geteuid() == 0 else []
    return [*become, "env", "-i", "-C", str(folder), f"PATH={programs}:/usr/bin:/bin",
            f"PGHOST={folder}", f"PGDATA={folder}/data", "PGDATABASE=postgres"]


@contextlib.contextmanager
def postgres(wrapper: Sequence[str], folder: Path) -> Iterator[int]:
    """Serves `folder`/data on a socket in `folder`, and gives the server's pid."""
    log, pid_file = folder / "server.log", folder / "data/postmaster.pid"
    with log.open("w") as output:
        server = subprocess.Popen(
            [*as_postgres(folder), *wrapper, "postgres", "-k", str(folder), "-F", "-c",
             "listen_addresses=", "-c", "autovacuum=off"], stdout=output, stderr=output)
    try:
        wait_until(lambda: server.poll() is not None or "ready to accept" in log.read_text(),
                   "PostgreSQL to start")
        if server.poll() is None:
            yield int(pid_file.read_text().split()[0])
    finally:
        if server.poll() is None:
            os.kill(int(pid_file.read_text().split()[0]), signal.SIGINT)
        if server.wait(PATIENCE_SECONDS) != 0:
            raise RuntimeError(f"PostgreSQL ended with {server.returncode}: {log.read_text()}")


def create_database(folder: Path, scale: int) -> None:
    run_client(*as_postgres(folder), "initdb", "--no-sync")
    with postgres([], folder):
        run_client(*as_postgres(folder), "pgbench", "--initialize", f"--scale={scale}")


def load_postgres(folder: Path, clients: int, transactions_each: int) -> None:
    run_client(*as_postgres(folder), "pgbench", "--no-vacuum", "--random-seed=1",
               f"--client={clients}", f"--transactions={transactions_each}")
