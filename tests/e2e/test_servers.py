"""Debian's own stripped redis, nginx and python3: whole stacks, true totals and true names.

A thread's timer follows its CPU clock, so a total is out by at most a period or two for each
thread, plus start-up and shutdown: some 30 ms, against the 150 ms that 5% of a run allows.
"""
import os
import shutil
from collections import Counter, namedtuple

import pytest

import servers
from binutils import binary, in_a_file, is_thread_root, true_names
from pprof import go_pprof_top, only_profile
from support import PROGRAMS, WICK, needs_root, run

LEAST_CPU_NS = 3e9
Run = namedtuple("Run", "profile kernel_ns users")


def wick_run(folder, *options):
    return [WICK, "run", "-o", folder / "profiles", "--hz", 250, "--quiet", *options, "--"]


def profile_server(folder, start, load):
    with start(wick_run(folder), folder) as server:
        kernel_ns = {}
        while sum(kernel_ns.values()) < LEAST_CPU_NS:
            load(server)
            kernel_ns = {pid: servers.cpu_ns(pid)
                         for pid in [server.pid, *servers.children_of(server.pid)]}
        users = {pid: int(servers.status_of(pid)["Uid"].split()[0]) for pid in kernel_ns}
    return Run(only_profile(folder), kernel_ns, users)


@pytest.fixture(scope="module")
def redis(tmp_path_factory):
    return profile_server(tmp_path_factory.mktemp("redis"), servers.redis, servers.load_redis)


@pytest.fixture(scope="module")
def nginx(tmp_path_factory):
    return profile_server(tmp_path_factory.mktemp("nginx"), servers.nginx, servers.load_nginx)


@pytest.fixture(scope="module")
def python3(tmp_path_factory):
    folder = tmp_path_factory.mktemp("python3")
    script = """if True:
        import os, threading, time, python_work
        def work():
            while time.process_time() < 3:
                python_work.process_orders()
        thread = threading.Thread(target=work)
        thread.start()
        work()
        thread.join()
        print(os.getpid(), time.process_time_ns())"""
    output = run(*wick_run(folder), "/usr/bin/python3", "-B", "-c", script, cwd=PROGRAMS)
    pid, cpu_ns = map(int, output.stdout.split())
    return Run(only_profile(folder), {pid: cpu_ns}, {pid: os.getuid()})


@pytest.fixture(params=["redis", "nginx", "python3"])
def real(request):
    return request.getfixturevalue(request.param)


def test_stacks_reach_the_root_of_their_thread(real):
    cut_short = Counter()
    for sample in real.profile.samples:
        if not is_thread_root(sample.locations[-1]):
            cut_short[" < ".join(sample.names[-3:])] += sample.values["cpu"]
    assert sum(cut_short.values()) <= 0.01 * real.profile.total("cpu"), cut_short.most_common(5)


def test_total_is_what_the_kernel_accounts(real):
    assert real.profile.total("cpu") == pytest.approx(sum(real.kernel_ns.values()), rel=0.05)


def test_no_frame_is_misnamed(real):
    locations = {location for sample in real.profile.samples for location in sample.locations
                 if in_a_file(location)}
    assert len(locations) > 50
    wrong = [(location, true_names(location)) for location in locations
             if location.names[-1] not in true_names(location)
             and not any(name.startswith("_Z") for name in true_names(location))]
    assert not wrong
    for mapping in {location.mapping for location in locations}:
        assert mapping.build_id == binary(mapping.file).build_id


@pytest.mark.parametrize("program, function", [
    ("redis", "processCommand"), ("nginx", "ngx_process_events_and_timers"),
    ("python3", "process_orders")])
def test_go_pprof_reads_the_same_names(request, program, function):
    profile = request.getfixturevalue(program).profile
    assert go_pprof_top(profile.path)[function] == profile.cumulative("cpu", function) > 0


def test_each_nginx_worker_has_its_own_time(nginx):
    _master, *workers = nginx.kernel_ns
    assert len(workers) == servers.NGINX_WORKERS
    for pid in workers:
        samples = [sample for sample in nginx.profile.samples if sample.labels["pid"] == pid]
        assert {(s.labels["process"], s.labels["thread"]) for s in samples} == {("nginx", "nginx")}
        sampled_ns = sum(sample.values["cpu"] for sample in samples)
        assert sampled_ns == pytest.approx(nginx.kernel_ns[pid], rel=0.05)


@needs_root
def test_nginx_workers_are_sampled_as_another_user(nginx):
    as_others = nginx.profile.total("cpu", lambda sample: nginx.users[sample.labels["pid"]] != 0)
    assert as_others > 0.9 * LEAST_CPU_NS


def test_go_pprof_has_names_after_the_binary_is_deleted(tmp_path):
    program = tmp_path / "python3"
    shutil.copy("/usr/bin/python3", program)
    run(*wick_run(tmp_path, "--dispatch-frames"), program, "-c",
        "import time\nwhile time.process_time() < 0.5: pass",

        env={**os.environ, "PYTHONHOME": "/usr"})
    program.unlink()
    assert go_pprof_top(only_profile(tmp_path).path)["_PyEval_EvalFrameDefault"] > 0.25e9
