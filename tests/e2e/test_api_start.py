"""wick_start and wick_stop, LD_PRELOAD with no code, and loading by dlopen."""
import os
import shutil
import sys

import pytest

from support import BUILD, PROGRAMS, ROOT, WICK, needs_root, run, top, wick

LIB = BUILD / "lib"
LIBRARY = LIB / "libwick.so"
LINKED = ("-fno-ipa-icf", f"-I{ROOT / 'include'}",
          f"-L{LIB}", f"-Wl,-rpath,{LIB}", "-lwick")
BURN_NS = 200e6
LEAK_BYTES = 64 << 20


@pytest.fixture(scope="module")
def program(build):
    return build("api_start.c", *LINKED)


def totals(folder, *options, kind="cpu"):
    return {row["name"]: row["cum"] for row in top("--kind", kind, *options, folder)["rows"]}


def burns(count=1):
    """A CPU timer is periodic, so only the ends of a burn are uncertain: by a period of up to 10 ms
    each, and by the ticks that a busy machine lets a thread miss."""
    return pytest.approx(count * BURN_NS, abs=count * 70e6)


def preloaded(**variables):
    return {**os.environ, "LD_PRELOAD": str(LIBRARY), **variables}


def test_each_start_records_only_its_own_time_and_memory(program, tmp_path):
    run(program, "restart", tmp_path)
    assert sorted(os.listdir(tmp_path)) == ["first", "second"]
    for folder, burner, leaker in [("first", "burn_inside", "leak_first"),
                                   ("second", "burn_again", "leak_again")]:
        cpu, heap = totals(tmp_path / folder), totals(tmp_path / folder, kind="heap")
        assert {name: ns for name, ns in cpu.items() if "burn" in name} == {burner: burns()}
        assert {name: size for name, size in heap.items() if "leak" in name} == {leaker: LEAK_BYTES}


def test_under_wick_run_it_joins_leaves_and_joins_again(program, tmp_path):
    source = tmp_path / "child"
    wick("run", "-o", tmp_path / "run", "--profiles", "cpu", "--", program, "children", source)
    assert not source.exists()
    assert totals(tmp_path / "run")["burn_in_child"] == burns(2)
    wick("run", "-o", tmp_path / "again", "--profiles", "cpu", "--", program, "restart", source)
    cpu = totals(tmp_path / "again")
    assert {name for name in cpu if "burn" in name} == {"burn_inside", "burn_again"}


def test_even_a_subreaper_sees_no_child_thread_or_descriptor(program, tmp_path):
    run(program, "unseen", tmp_path)
    assert len(list(tmp_path.glob("first/cpu-*"))) == 1


def test_an_older_thread_that_blocks_every_signal_is_sampled(program, tmp_path):
    run(program, "old_thread", tmp_path)
    assert totals(tmp_path / "first")["burn_in_thread"] == burns()
    assert totals(tmp_path / "first", kind="heap")["leak_first"] == LEAK_BYTES


def test_fork_exec_and_system_are_followed(program, tmp_path):
    run(program, "children", tmp_path)
    cpu = totals(tmp_path / "first")
    assert (cpu["burn_inside"], cpu["burn_in_child"]) == (burns(), burns(2))
    assert os.listdir(tmp_path) == ["first"]


def test_flock_waits_for_the_profile_of_a_daemon(program, tmp_path):
    run(program, "daemonize", tmp_path)
    run("flock", tmp_path / "first", "true")
    assert totals(tmp_path / "first")["burn_in_child"] == burns()


def test_threads_start_stop_and_fork_at_once(program, tmp_path):
    run(program, "race", tmp_path)
    run("flock", tmp_path / "first", "true")
    assert list(tmp_path.glob("first/heap-*"))


def test_being_linked_starts_nothing(program, tmp_path):
    run(program, "child", "-", cwd=tmp_path, env={**os.environ, "WICK_OUTPUT": "out"})
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize("words, variables, answer", [
    (["try", "--profiles", "cpu"], {}, "0 1 \n"),
    (["sizeless"], {}, "5 0 set the options' `size`"),
    (["try", "--hz", "0"], {}, "5 0 --hz must be a whole number"),
    (["try", "--hertz"], {}, "5 0 unknown option '--hertz'"),
    (["try", "stray"], {}, "5 0 'stray' is no option"),
    (["try"], {"WICK_PROFILES": "cup"}, "5 0 'cup' is no kind of profile"),
    (["try", "-o", "/dev/null/out"], {}, "2 0 cannot "),
    (["try"], {"WICK_COMMAND": "/no/wick"}, "6 0 WICK_COMMAND names no executable file: /no/wick"),
    (["try"], {"WICK_COMMAND": "/bin/true"}, "2 0 the wick command gave no settings"),
])
def test_the_caller_is_told_what_is_wrong(program, tmp_path, words, variables, answer):
    result = run(program, words[0], tmp_path, *words[1:], env={**os.environ, **variables})
    assert result.stdout.startswith(answer) and not result.stderr


def test_a_preload_has_one_agent_and_its_profiles_exist_at_exit(program, tmp_path):
    run(program, "threaded_system", "-", cwd=tmp_path, env=preloaded())
    [folder] = (tmp_path / "wick-profiles").iterdir()
    assert folder.name.endswith("-api_start") and list(folder.glob("heap-*"))
    cpu = totals(folder)
    assert (cpu["burn_inside"], cpu["burn_in_child"]) == (burns(), burns())


def test_a_preload_that_fails_says_why_once_and_the_program_runs(tmp_path):
    result = run("sh", "-c", "/bin/echo a; /bin/echo b", cwd=tmp_path, env=preloaded(WICK_HZ="x"))
    assert result.stdout == "a\nb\n"
    [line] = result.stderr.splitlines()
    assert line.startswith("wick: this program runs unprofiled: WICK_HZ must be")


def test_a_preload_leaves_wick_itself_alone(tmp_path):
    wick("--version", cwd=tmp_path, env=preloaded())
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize("library, command", [("lib/x86_64-linux-gnu", "bin"), ("a/b/lib", "path")])
def test_the_command_is_found(tmp_path, library, command):
    for folder in (library, command):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / command / "wick").symlink_to(WICK)
    environment = preloaded(LD_PRELOAD=shutil.copy(LIBRARY, tmp_path / library),
                            PATH=str(tmp_path / "path"), WICK_OUTPUT="out", WICK_PROFILES="cpu")
    assert not run("/bin/true", cwd=tmp_path, env=environment).stderr
    assert list(tmp_path.glob("out/cpu-*"))


@needs_root
def test_a_setgid_program_ignores_the_variables(program, tmp_path):
    if os.statvfs(tmp_path).f_flag & os.ST_NOSUID:
        pytest.skip("the folder is mounted nosuid")
    copy = shutil.copy(program, tmp_path)
    os.chown(copy, 0, 65534)
    os.chmod(copy, 0o2755)
    environment = {**os.environ, "WICK_COMMAND": "/no/wick", "WICK_HZ": "x", "WICK_PROFILES": "x"}
    assert run(copy, "try", tmp_path / "out", env=environment).stdout == "0 1 \n"
    assert "absolute `output`" in run(copy, "try", "out", cwd=tmp_path).stdout


def test_behind_libc_cpu_is_recorded_and_the_heap_says_why_not(build, tmp_path):
    behind = build("api_start.c", "-Wl,--no-as-needed", "-lc", *LINKED)
    run(behind, "old_thread", tmp_path)
    assert "behind libc" in wick("info", "--kind", "heap", tmp_path / "first").stdout
    run(behind, "children", tmp_path / "tree")
    cpu = totals(tmp_path / "tree" / "first")
    assert (cpu["burn_inside"], cpu["burn_in_child"]) == (burns(), burns(2))


def test_python_opens_it_and_old_and_new_threads_are_sampled(program, tmp_path):
    run(sys.executable, PROGRAMS / "api_start_ctypes.py", LIBRARY, program, "child", "-",
        env={**os.environ, "WICK_OUTPUT": str(tmp_path), "WICK_PROFILES": "cpu,wall"})
    threads = {row["name"]: row["flat"]
               for row in top("--kind", "cpu", "--by", "thread", tmp_path)["rows"]}
    assert [threads[name] for name in ("old", "new", "api_start")] == [burns()] * 3
    assert top("--kind", "wall", tmp_path)["total"] > 2 * BURN_NS
