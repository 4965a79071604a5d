"""The library API against forks, restarts, cancellation and jumps; opened by dlopen; as PID 1."""
import os
import socket

import pytest

from support import BUILD, ROOT, run, top, wick

LIB = BUILD / "lib"
LINKED = (f"-I{ROOT / 'include'}", f"-L{LIB}", f"-Wl,-rpath,{LIB}", "-lwick")
AS_FIRST_PROCESS = ("unshare", "--user", "--map-root-user", "--pid", "--fork", "--mount-proc",
                    "--kill-child")


@pytest.fixture(scope="module")
def hosts(build):
    return {"linked": [build("api_races.c", *LINKED)],
            "opened": [build("api_loader.c", "-rdynamic"),
                       build("api_races.c", "-shared", "-fPIC", *LINKED)]}


def by_who(*arguments):
    return {row["name"]: row["flat"] for row in top("--by", "who", *arguments)["rows"]}


def check_labelled(folder):
    """Only the ends of a burn are uncertain: by a period each, and by ticks missed under load."""
    cpu = by_who("--kind", "cpu", folder / "out")
    assert [cpu.get("old"), cpu.get("heir")] == [pytest.approx(200e6, abs=70e6)] * 2
    assert by_who("--kind", "spans", "--type", "count", folder / "out") == {"old": 100, "heir": 100}
    assert by_who("--type", "count", folder / "taken.pb.gz") == {"heir": 100}


@pytest.mark.parametrize("host, scene", [
    ("linked", "storm"), ("opened", "storm"), ("linked", "forks"),
    ("opened", "ask_under_fork_lock"), ("linked", "jump_from_system")])
def test_the_host_is_unharmed(hosts, tmp_path, host, scene):
    run(*hosts[host], scene, tmp_path)
    run("flock", tmp_path, "true")
    assert list(tmp_path.glob("cpu-*"))


def test_no_child_inherits_a_new_threads_perf_clock(hosts, tmp_path):
    run(*hosts["linked"], "storm", tmp_path, env={**os.environ, "WICK_HZ": "1000"})
    run("flock", tmp_path, "true")


def test_labels_spans_and_captures_work_under_dlopen(hosts, tmp_path):
    run(*hosts["opened"], "labelled", "out", cwd=tmp_path)
    check_labelled(tmp_path)


def test_pid_1_starts_twice_and_has_its_profiles_at_exit(hosts, tmp_path):
    if run(*AS_FIRST_PROCESS, "true", status=None).returncode != 0:
        pytest.skip("no pid namespace to be had")
    run(*AS_FIRST_PROCESS, *hosts["linked"], "first_process", "out", cwd=tmp_path)
    check_labelled(tmp_path)


def test_the_next_holder_of_the_sockets_name_is_sent_nothing(tmp_path):
    settings = wick("run", "-o", tmp_path, "--", "printenv", "WICK_AGENT").stdout.strip()
    run("flock", tmp_path, "true")
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(f"\0wick-{int(settings.split(':')[2]):016x}")
        listener.listen()
        listener.settimeout(10)
        run("true", env={**os.environ, "LD_PRELOAD": str(LIB / "libwick.so"),
                         "WICK_AGENT": settings})
        with listener.accept()[0] as connection:
            assert connection.recv(100) == b""
