"""Frames get their own names, whatever happens to the files that they came from."""
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from pprof import Profile, only_profile
from run_support import NOBODY, Running, assert_burned, install, record, unshare
from support import PROGRAMS, needs_root, run, wick

BUILD_IDS = pytest.mark.parametrize("build_id", ["sha1", "none"])


@pytest.fixture
def library(build):
    def make(function, build_id="sha1"):
        return build("run_library.c", "-shared", "-fPIC", f"-DHIDDEN={function}",
                     f"-Wl,--build-id={build_id}")
    return make


def replace(path, other, how):
    if how == "cp":
        shutil.copyfile(other, path)
    elif how == "rename":
        os.rename(shutil.copy(other, f"{path}.new"), path)
    else:
        os.unlink(path)


@BUILD_IDS
def test_unloaded_library(steps, library, tmp_path, build_id):
    _, profile = record(tmp_path, steps, f"load={library('alpha', build_id)}", "call", "unload")
    assert_burned(profile, "alpha", "library_work")


@BUILD_IDS
@pytest.mark.parametrize("how", ["rename", "cp"])
def test_other_library_at_the_same_address_and_path(steps, library, home, how, build_id):
    folder, options = home
    other = library("omega_the_last", build_id)
    steps = shutil.copy(steps, folder)
    for attempt in range(5):  # Another mapping may take part of the gap that the first one leaves.
        path = shutil.copy(library("alpha", build_id), folder / f"plugin{attempt}.so")
        with Running(folder / f"out{attempt}", steps, "pids", "name=before", f"load={path}",
                     "call=300", "unload", "clock", "read", "name=after", f"load={path}", "call",
                     "unload", **options) as running:
            address = running.line()
            running.line()
            replace(path, shutil.copy(other, folder / "other.so"), how)
            running.proceed()
            is_same_address = running.line() == address
            profile = running.profile()
        if is_same_address:
            break
    assert is_same_address
    assert_burned(profile, "alpha", "omega_the_last")
    assert {(sample.labels["thread"], name) for sample in profile.samples for name in sample.names
            if name in ("alpha", "omega_the_last")} == {
                ("before", "alpha"), ("after", "omega_the_last")}


@pytest.mark.parametrize("how", ["rename", "delete"])
def test_files_replaced_while_in_use(steps, library, home, how):
    folder, options = home
    program = shutil.copy(steps, folder)
    plugin = shutil.copy(library("alpha"), folder)
    other = library("omega_the_last")
    with Running(folder / "out", program, "pids", f"load={plugin}", "first=300", "clock", "read",
                 "second", "call", "fork", **options) as running:
        running.line()
        running.line()
        replace(program, other, how)
        replace(plugin, other, how)
        running.proceed()
        profile = running.profile()
    assert_burned(profile, "first", "second", "in_child", "alpha")
    assert profile.cumulative("cpu", "omega_the_last") == 0


def test_program_overwritten_after_it_ran(steps, library, home):
    folder, options = home
    program = shutil.copy(steps, folder)
    other = library("omega_the_last")
    with Running(folder / "out", program, "first=300", "exec", shutil.copy(steps, folder / "next"),
                 "pids", "read", **options) as running:
        replace(program, other, "cp")
        running.proceed()
        assert_burned(running.profile(), "first")


@pytest.mark.parametrize("place", ["beside", "system"])
def test_a_debug_file_on_a_private_mount(steps, tmp_path, place):
    stash, mount = tmp_path / "stash", tmp_path / "mount"
    stash.mkdir(), mount.mkdir()
    run("objcopy", "--only-keep-debug", steps, stash / "app.debug")
    run("objcopy", "-S", f"--add-gnu-debuglink={stash}/app.debug", steps, stash / "app")
    folder = mount if place == "beside" else Path(f"/usr/lib/debug{mount}")
    if place == "system" and not Path("/usr/lib/debug").is_dir():
        pytest.skip("there is no /usr/lib/debug to mount on")
    script = (f"mount -t tmpfs x {mount} && cp {stash}/app {mount} && "
              + "mount -t tmpfs x /usr/lib/debug && " * (place == "system")
              + f"mkdir -p {folder} && cp {stash}/app.debug {folder} && {mount}/app first")
    _, profile = record(tmp_path / "out", *unshare("-m"), "sh", "-c", script)
    assert_burned(profile, "first", "compute")


@needs_root
@pytest.mark.parametrize("mode, is_named", [(0o644, True), (0o600, False)])
def test_root_reads_a_private_debug_file_only_if_the_user_could(steps, mode, is_named):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        (folder / "mount").mkdir()
        script = (f"mount -t tmpfs x mount && cd mount && objcopy --only-keep-debug {steps} debug "
                  f"&& objcopy -S --add-gnu-debuglink=debug {steps} app && chmod {mode:o} debug && "
                  f"setpriv --reuid {NOBODY} ./app first")
        run(install(folder), "run", "-o", "out", "--", *unshare("-m"), "sh", "-c", script,
            cwd=folder)
        profile = only_profile(folder / "out")
    assert profile.total("cpu") > 0 and (profile.cumulative("cpu", "first") > 0) == is_named


@pytest.mark.parametrize("how", ["memfd library", "deleted library", "memfd program"])
def test_code_with_no_path(steps, library, home, how):
    folder, options = home
    program, plugin = shutil.copy(steps, folder), shutil.copy(library("alpha"), folder)
    with open(os.memfd_create("plugin"), "wb") if "memfd" in how else open(plugin, "rb") as file:
        if "memfd" in how:
            file.write(Path(program if "program" in how else plugin).read_bytes())
            file.flush()
        else:
            os.unlink(plugin)
        with open(f"/proc/self/fd/{file.fileno()}", "rb") as readable:
            file.close()
            path = f"/proc/self/fd/{readable.fileno()}"
            words = [path, "first"] if "program" in how else [program, f"load={path}", "call"]
            run(options.pop("program"), "run", "-o", folder / "out", "--", *words,
                pass_fds=[readable.fileno()], **options)
    assert_burned(only_profile(folder / "out"), "first" if "program" in how else "alpha")


def test_debug_information_that_is_lost_has_a_note_in_every_window(tmp_path):
    run("gcc", "-O2", "-g", "-gsplit-dwarf", "-D_GNU_SOURCE", "-pthread", PROGRAMS / "run_steps.c",
        "-o", "app", cwd=tmp_path)
    for part in tmp_path.glob("*.dwo"):
        part.unlink()
    wick("run", "-o", tmp_path / "out", "--profiles", "cpu", "--every", "100ms", "--",
         tmp_path / "app", "first=300")
    profiles = [Profile(path) for path in (tmp_path / "out").glob("cpu-*")]
    notes = [sum("which is missing or from another build" in note for note in profile.comments)
             for profile in profiles if profile.cumulative("cpu", "first")]
    assert len(notes) > 1 and set(notes) == {1}


@pytest.mark.parametrize("stale", [False, True], ids=["fresh", "stale"])
def test_generated_code(steps, tmp_path, stale):
    with Running(tmp_path, steps, "pids", "jit") as running:
        path = Path(f"/tmp/perf-{running.command.pid}.map")
        path.write_text(f"{running.line()} LazyCompile:*fib app.js:3\nbad line\n")
        running.callback(path.unlink)
        if stale:
            os.utime(path, (0, path.stat().st_mtime - 3600))
        running.proceed()
        profile = running.profile()
    assert_burned(profile, "[generated code]" if stale else "LazyCompile:*fib app.js:3", "main")
    assert stale != any("perf-PID.map were malformed" in comment for comment in profile.comments)


def test_inlined_frames(steps, tmp_path):
    _, profile = record(tmp_path, steps, "first")
    assert_burned(profile, "compute")
    assert {sample.locations[0].names for sample in profile.samples
            if sample.names[0] == "compute"} == {("compute", "burn", "first")}


def test_stripped_function_gets_no_neighbours_name(steps, library, tmp_path):
    stripped = tmp_path / "stripped.so"
    run("strip", "-o", stripped, library("alpha"))
    [start] = [int(line.split()[0], 16) for line in run("nm", library("alpha")).stdout.splitlines()
               if line.endswith(" alpha")]
    _, profile = record(tmp_path, steps, f"load={stripped}", "call")
    assert_burned(profile, f"stripped.so+{start:#x}", "library_work")


def test_cpp(build, tmp_path):
    _, profile = record(tmp_path, build("run_mangled.cpp"))
    assert_burned(profile, "shop::Till<long>::ring(long)")


@pytest.mark.skipif(not shutil.which("rustc"), reason="needs rustc")
def test_rust(tmp_path):
    run("rustc", "-O", PROGRAMS / "run_mangled.rs", "-o", tmp_path / "app")
    _, profile = record(tmp_path, tmp_path / "app")
    assert profile.cumulative("cpu", "run_mangled::shop::checkout") > profile.total("cpu") / 2


def test_cached_debug_sections_give_the_same_names(steps, tmp_path):
    """libc's debug file is compressed, and alone has the name of main's caller."""
    def run_with_cache(name):
        _, profile = record(tmp_path / name, steps, "first",
                            env={**os.environ, "WICK_CACHE": str(tmp_path / "cache")})
        assert_burned(profile, "__libc_start_call_main")
        assert "libc_start_call_main.h" in wick("tree", "--lines", profile.path).stdout
        return {path.name: (path.stat().st_ino, path.stat().st_size)
                for path in (tmp_path / "cache/sections").iterdir()}

    entries = run_with_cache("cold")
    assert entries and (tmp_path / "cache/sections").stat().st_mode & 0o077 == 0
    assert run_with_cache("warm") == entries
    for name in entries:
        os.truncate(tmp_path / "cache/sections" / name, 4096)
    assert [size for _, size in run_with_cache("damaged").values()] == [
        size for _, size in entries.values()]


@pytest.mark.parametrize("kinds, hooked", [
    ("cpu", []), ("cpu,heap", ["malloc"]), ("block", ["pthread_mutex_lock"])])
def test_kinds_that_are_off_leave_no_hook(build, tmp_path, kinds, hooked):
    for binding in ("lazy", "now"):
        result = wick("run", "-q", "-o", tmp_path, "--profiles", kinds, "--",
                      build("run_bindings.c", f"-Wl,-z,{binding}"))
        assert result.stdout.split() == [name for name in hooked for _ in ("linked", "looked up")]
