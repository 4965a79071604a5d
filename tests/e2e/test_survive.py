"""In hard surroundings the host is unharmed, and the profile is right or says what is missing.

WICK_SURVIVE_SEEDS=N stops and kills the agent at N moments of each kind.
"""
import contextlib
import os
import random
import re
import shutil
import time
from signal import SIGCONT, SIGKILL, SIGSTOP

import pytest

from pprof import Profile, only_profile
from run_support import Running, assert_burned, install, record, unshare
from support import BUILD, ROOT, WICK, run, wick

LIBRARY = BUILD / "lib" / "libwick.so"
SEEDS = range(int(os.environ.get("WICK_SURVIVE_SEEDS", 2)))
NO_RESOURCES = 77
GIB = 1 << 30
UNREACHED = "could not reach the agent"
HIDE_PROC = ["sh", "-c", 'mount -t tmpfs none /proc && exec "$@"', "sh"]


@pytest.fixture(scope="module")
def scenes(build):
    return build("survive_scenes.c")


def record_under(wrapper, folder, *command, flags=()):
    return run(*wrapper, WICK, "run", "-o", folder, *flags, "--", *command), only_profile(folder)


def says(profile, phrase):
    return any(phrase in comment for comment in profile.comments)


def sleepers(folder):
    return {name for sample in only_profile(folder, "wall").samples for name in sample.names}


def test_wick_as_pid_1(scenes, tmp_path):
    result = run(*unshare("--pid", "--fork", "--mount-proc"), WICK, "run", "-o", tmp_path, "--",
                 "sh", "-c", f"echo $PPID; (true &); {scenes} first fork; exit 3", status=3)
    assert result.stdout == "1\n"
    assert_burned(only_profile(tmp_path), "first", "in_child")


@pytest.mark.parametrize("flags", [[], ["--mount-proc"]], ids=["outer proc", "own proc"])
def test_host_as_pid_1(scenes, tmp_path, flags):
    result, profile = record(tmp_path, *unshare("--pid", "--fork", *flags), scenes, "pid", "first",
                             "fork")
    assert result.stdout == "1\n"
    assert_burned(profile, "first", "in_child")
    assert "reap" in sleepers(tmp_path)


def test_preloaded_host_as_pid_1(scenes, tmp_path):
    result = run(*unshare("--pid", "--fork", "--mount-proc"), "env", f"LD_PRELOAD={LIBRARY}",
                 f"WICK_OUTPUT={tmp_path}", scenes, "pid", "first", "fork")
    assert (result.stdout, result.stderr) == ("1\n", "")
    assert_burned(only_profile(tmp_path), "first", "in_child")


@pytest.mark.parametrize("ending", ["true", "exit 0", "exec true"])
def test_preloaded_shell_as_pid_1(scenes, tmp_path, ending):
    run(*unshare("--pid", "--fork", "--mount-proc"), "env", f"LD_PRELOAD={LIBRARY}",
        f"WICK_OUTPUT={tmp_path}", "sh", "-c", f"{scenes} first; {ending}")
    assert_burned(only_profile(tmp_path), "first")


@pytest.mark.parametrize("proc", ["none", "of the outer namespace"])
def test_wick_without_proc(scenes, tmp_path, proc):
    wrapper = [*unshare("--mount"), *HIDE_PROC] if proc == "none" else unshare("--pid", "--fork")
    _, profile = record_under(wrapper, tmp_path, scenes, "first", "fork")
    assert_burned(profile, "first", "in_child")
    wall = only_profile(tmp_path, "wall")
    assert says(wall, "has no /proc")
    assert {sample.labels["thread"] for sample in wall.samples} <= {"survive_scenes"}


def test_host_without_proc(scenes, tmp_path):
    _, profile = record(tmp_path, *unshare("--mount"), *HIDE_PROC, scenes, "first", "fork")
    assert_burned(profile, "first", "in_child")
    assert "reap" in sleepers(tmp_path)


def test_program_that_only_a_private_mount_has(scenes, tmp_path):
    private = tmp_path / "private"
    private.mkdir()
    script = f"mount -t tmpfs none {private} && cp {scenes} {private}/it && {private}/it first"
    assert_burned(record(tmp_path / "out", *unshare("--mount"), "sh", "-c", script)[1], "first")
    assert not any(private.iterdir())


def make_jail(folder, *files):
    libraries = re.findall(r"/\S+(?= \()", run("ldd", *files).stdout)
    folder.mkdir()
    run("cp", "-L", "--parents", *{*map(str, files), *libraries}, folder)
    return folder


def test_chroot_that_has_the_library(scenes, tmp_path):
    preload = wick("run", "-qo", tmp_path / "first", "printenv", "LD_PRELOAD").stdout.strip()
    jail = make_jail(tmp_path / "jail", scenes, preload)
    _, profile = record(tmp_path / "out", *unshare("--mount"), scenes, f"chroot={jail}", "fork",
                        "exec", scenes, "second")
    assert_burned(profile, "in_child", "second")


@pytest.mark.parametrize("threads", [[], ["threads=1"]], ids=["alone", "with threads"])
def test_shell_in_a_chroot_without_the_library(scenes, tmp_path, threads):
    jail = make_jail(tmp_path / "jail", "/bin/sh")
    result, profile = record(tmp_path / "out", *unshare("--mount"), scenes, *threads,
                             f"chroot={jail}", "system=echo a", "popen=echo b", flags=["--quiet"])
    assert (result.stdout, result.stderr) == ("a\nb\n", "")
    assert says(profile, "/bin/sh could not read libwick.so")


def test_exec_in_another_network_namespace(scenes, tmp_path):
    unshare("--net")
    _, profile = record(tmp_path, *unshare("--mount"), scenes, "network", "first", "exec", "true")
    assert_burned(profile, "first")
    assert says(profile, UNREACHED)


@pytest.mark.parametrize("steps, comment", [
    (["errno=memfd_create", "exec", "true"], UNREACHED),
    (["errno=socket", "fork"], UNREACHED),
    (["errno=timer_create", "fork"], "got no timer"),
    (["kill=timer_create", "fork", "system=true", "exec", "true"], "seccomp filter that forbids"),
    (["threads=1", "kill=socket", "system=true", "popen=true"], "seccomp filter that forbids"),
], ids=lambda value: value if isinstance(value, str) else " ".join(value))
def test_filter_of_the_host(scenes, tmp_path, steps, comment):
    _, profile = record(tmp_path, scenes, "first", *steps)
    assert_burned(profile, "first")
    assert says(profile, comment)


def test_filter_that_tests_arguments_and_spares_wick(scenes, tmp_path):
    _, profile = record(tmp_path, scenes, "offline", "first", "fork", "exec", scenes, "second")
    assert_burned(profile, "first", "in_child", "second")
    assert not says(profile, "seccomp")


@pytest.mark.parametrize("rule", ["kill=timer_create", "kill=process_vm_readv", "kill=socket",
                                  "errno=socket", "errno=memfd_create"])
def test_inherited_filter_that_forbids_profiling(scenes, tmp_path, rule):
    result = run(scenes, rule, "exec", WICK, "run", "-o", tmp_path, "--", "sh", "-c",
                 "echo ran; exit 3", status=3)
    assert result.stdout == "ran\n"
    assert f"forbids the system call {rule.partition('=')[2]}," in result.stderr


def test_inherited_filter_and_a_preloaded_host(scenes, tmp_path):
    result = run(scenes, "kill=timer_create", "exec", "env", f"LD_PRELOAD={LIBRARY}",
                 f"WICK_OUTPUT={tmp_path}", "echo", "ran")
    assert result.stdout == "ran\n"
    assert "forbids the system call timer_create," in result.stderr


@pytest.mark.parametrize("rule", ["kill=reboot", "kill=perf_event_open", "errno=process_vm_readv",
                                  "kill=fchown", "offline"])
def test_inherited_filter_that_allows_profiling(scenes, tmp_path, rule):
    _, profile = record_under([scenes, rule, "exec"], tmp_path, scenes, "first",
                              flags=["--hz", 5000])
    assert_burned(profile, "first")
    assert "perf" not in rule or says(profile, "a higher rate needs a perf clock")


@pytest.mark.parametrize("way", ["system", "popen"])
def test_shell_in_a_cleared_environment(scenes, tmp_path, way):
    command = [scenes, "clearenv", f"{way}=/usr/bin/env; {scenes} first"]
    result, profile = record(tmp_path, *command)
    assert [line.partition("=")[0] for line in result.stdout.splitlines()] in ([], ["PWD"])
    assert_burned(profile, "first")


def test_shell_in_a_cleared_environment_with_threads(scenes, tmp_path):
    result, profile = record(tmp_path, scenes, "threads=1", "clearenv", "system=echo ran")
    assert result.stdout == "ran\n"
    assert says(profile, "/bin/sh was started by system or popen")


def test_vfork_and_exec_in_a_cleared_environment(scenes, tmp_path):
    _, profile = record(tmp_path, scenes, "clearenv", "vfork=first", "fork", "exec", scenes,
                        "second")
    assert_burned(profile, "first", "in_child", "second")
    assert not says(profile, UNREACHED)


def record_if_room(folder, *command, flags=()):
    result, profile = record(folder, *command, flags=flags, status=None)
    if result.returncode == NO_RESOURCES and run(*command, status=None).returncode == NO_RESOURCES:
        pytest.skip(f"this machine has no room for it: {result.stderr}")
    assert result.returncode == 0, result.stderr
    return profile


def test_fork_with_10_gib_of_heap(scenes, tmp_path):
    # 20,480 blocks are tracked: as many as 10 GiB of small ones give at the default interval.
    profile = record_if_room(tmp_path, scenes, "hoard=10", "fork", flags=["--heap-interval", 1])
    assert_burned(profile, "in_child")
    assert only_profile(tmp_path, "heap").cumulative("inuse_space", "hoard") == 10 * GIB


def test_5000_threads(scenes, tmp_path):
    profile = record_if_room(tmp_path, scenes, "threads=5000", "fork",
                             f"system={WICK} capture $PPID threads -o {tmp_path}/now.pb.gz")
    assert_burned(profile, "in_last_thread", "in_child")
    assert not says(profile, "got no timer")
    assert Profile(tmp_path / "now.pb.gz").total("threads") == 5001


def test_stacks_pass_through_registered_code(build, tmp_path):
    result, profile = record(tmp_path, build(ROOT / "tests" / "hazards" / "registered_frames.c"),
                             flags=["--hz", 250])
    generated = [sample for sample in profile.samples if "[generated code]" in sample.names]
    assert generated or "skipped" in result.stderr
    assert all("run_generated" in sample.names for sample in generated)


def test_asan_host_keeps_its_own_default_options(build, tmp_path):
    program = build("survive_scenes.c", "-fsanitize=address", "-DOWN_ASAN_OPTIONS", "-O0")
    if run(program, status=None).returncode != 0:
        pytest.skip("ASan does not work on this kernel")
    result, profile = record(tmp_path, program, "first", "overflow", status=42)
    assert "heap-buffer-overflow" in result.stderr
    assert_burned(profile, "first")
    assert says(only_profile(tmp_path, "heap"), "built with a sanitizer")


def test_wick_inside_wick(scenes, tmp_path):
    _, outer = record(tmp_path / "outer", scenes, "first", "exec", WICK, "run", "-o",
                      tmp_path / "inner", "--", scenes, "second")
    assert_burned(outer, "first")
    assert_burned(only_profile(tmp_path / "inner"), "second")
    assert outer.cumulative("cpu", "second") == 0


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("flags", [[], ["--every", "100ms"]], ids=["once", "every"])
@pytest.mark.parametrize("number", [SIGSTOP, SIGKILL], ids=["stopped", "killed"])
def test_agent_struck_at_any_moment(build, tmp_path, number, flags, seed):
    steps = build("run_steps.c")
    moments = random.Random(f"{number:d} {flags} {seed}")
    with Running(tmp_path, steps, "pids", "read", "fork=50", "exec", steps, "first", "clock",
                 flags=flags) as running:
        running.proceed()
        if seed % 2:  # While it writes the last profiles.
            running.command.wait()
        time.sleep(moments.uniform(0, 0.01 if seed % 2 else 0.2))
        with contextlib.suppress(ProcessLookupError):
            running.agent.send(number)
        printed = running.finish()
        assert int(running.line()) >= 150
        if "the agent is stopped" in printed:
            running.agent.send(SIGCONT)
            running.agent.wait()
    profiles = [Profile(path) for path in tmp_path.glob("*.pb.gz")]  # Each is whole.
    if number == SIGSTOP or "the agent was killed" not in printed:
        assert not any(tmp_path.glob(".*"))
        assert any(profile.cumulative("cpu", "first") for profile in profiles
                   if profile.path.name.startswith("cpu-"))


def test_forks_that_a_stopped_agent_had_no_room_for_are_counted(build, tmp_path):
    with Running(tmp_path, build("run_steps.c"), "pids", "read", *["fork=0"] * 450,
                 "read") as running:
        running.agent.stop()
        running.proceed()
        running.proceed()
        assert f"kill -CONT {running.agent.pid}" in running.finish()
        running.agent.send(SIGCONT)
        assert says(running.profile(), UNREACHED)


@pytest.fixture(scope="module")
def other_version(tmp_path_factory):
    """wick beside a libwick.so that is linked again, from the build's objects, as version 1000."""
    home = tmp_path_factory.mktemp("other")
    command = install(home)
    assert [path.name for folder in ("probe", "arena") for path in (ROOT / "src" / folder).rglob(
        "*.c") if "ARENA_VERSION" in path.read_text()] == ["settings.c"]
    folder = BUILD / "src" / "probe"
    recipe = folder / "CMakeFiles" / "wick_probe.dir" / "link.txt"
    if not recipe.exists():
        pytest.skip("only a build with Makefiles keeps its link command")
    run("gcc", "-c", "-O2", "-fPIC", "-fvisibility=hidden", "-D_GNU_SOURCE", "-DARENA_VERSION=1000",
        f"-I{ROOT}/src", ROOT / "src" / "arena" / "settings.c", "-o", home / "settings.o")
    linker, *words = recipe.read_text().split()
    words[words.index("-o") + 1] = home / "lib" / "libwick.so"
    run(linker, home / "settings.o", *words, cwd=folder)
    shutil.copy(home / "lib" / "libwick.so", home / "lib" / "libwick.so.0")
    return command.parents[1]


def test_probe_of_another_version(scenes, other_version, tmp_path):
    library = other_version / "lib" / "libwick.so"
    result, profile = record(tmp_path, scenes, "first", "exec", "env", f"LD_PRELOAD={library}",
                             "echo", "ran")
    assert result.stdout == "ran\n"
    assert_burned(profile, "first")
    assert "echo loaded a libwick.so of another version" in result.stderr


def test_probe_that_starts_an_agent_of_another_version(other_version, tmp_path):
    result = run("env", f"LD_PRELOAD={other_version}/lib/libwick.so", f"WICK_OUTPUT={tmp_path}",
                 "echo", "ran")
    assert result.stdout == "ran\n"
    assert "runs unprofiled" in result.stderr and "the one that came with" in result.stderr
