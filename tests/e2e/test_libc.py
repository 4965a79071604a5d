"""The probe against each glibc: what it imports, what it hooks, and old ones for real.

WICK_HAZARD_OLD_GLIBC=all runs every hazard on glibc 2.28, and not only a few.
"""
import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from pprof import only_profile
from support import BUILD, PROGRAMS, ROOT, WICK, run, top, wick

LIBRARY = BUILD / "lib" / "libwick.so"
HAZARDS = ROOT / "tests" / "hazards"
FAMILIES = (r"alloc|memalign|^_*(libc_)?c?free|mmap|munmap|mprotect|mremap|^_*s?brk$|"
            r"exec|spawn|[fF]ork|"
            r"clone|popen|^system$|daemon|wordexp|_[eE]xit|sig(?!nbit|n$|n[fl]$)|poll|select|"
            r"(mutex|mtx|rwlock)_.*lock|(cond|cnd|sem|barrier)_.*wait|join|(pthread|thrd)_create|"
            r"madvise|shm(at|dt)|setns|unshare|setname|prctl|syscall|dlclose|dlm?open|start_main")
ON_OLD_GLIBC = sorted(
    source.stem for source in HAZARDS.glob("[a-z]*.c*") if not source.name.startswith("lib")
) if os.environ.get("WICK_HAZARD_OLD_GLIBC") == "all" else [
    "constructor_threads", "dlopen_threads", "exceptions_phdr", "fork_malloc", "spawn_children",
    "thread_churn", "timers_and_c11", "wait_results"]


def functions_of(library):
    symbols = re.findall(r" [TWi] (\w+)(\S*)", run("nm", "-D", "--defined-only", library).stdout)
    return {name for name, version in symbols if "PRIVATE" not in version}


def test_every_relative_of_a_hook_has_been_considered():
    lines = (ROOT / "tests/e2e/libc_relatives.txt").read_text().splitlines()
    considered = [line.split()[0] for line in lines if line and not line.startswith("#")]
    libc = functions_of(run("gcc", "-print-file-name=libc.so.6").stdout.strip())
    hooks = {name for name in functions_of(LIBRARY) if name in libc}
    assert [name for name in hooks if not re.search(FAMILIES, name)] == []

    relatives = {name for name in libc - hooks if re.search(FAMILIES, name)}
    assert "__poll_chk" in relatives
    assert sorted(name for name in relatives
                  if not any(re.fullmatch(pattern, name) for pattern in considered)) == []


def test_the_probe_imports_nothing_that_glibc_2_17_lacks():
    needs = run("readelf", "-V", LIBRARY).stdout.partition("Version needs")[2]
    versions = re.findall(r"Name: GLIBC_(\S+)", needs)
    assert versions and [name for name in versions
                         if not re.fullmatch(r"2\.([2-9]|1[0-7])(\.\d+)?", name)] == []


def compiler_for(version, folder, name="gcc"):
    """A compiler whose programs run on that glibc, with its own loader."""
    prefix = BUILD / "sysroots" / version
    root = prefix / "x86_64-conda-linux-gnu" / "sysroot"
    if not root.is_dir():
        pytest.skip("scripts/install-from-conda has not run, or found no micromamba")
    script = folder / name
    script.write_text(
        f"#!/bin/sh\nexec {name} --sysroot={root} -B{root}/usr/lib64 -L{root}/usr/lib64 "
        f"-L{prefix}/lib -Wl,--dynamic-linker={root}/lib64/ld-linux-x86-64.so.2 "
        f'-Wl,--disable-new-dtags,-rpath,{root}/lib64:{prefix}/lib "$@"\n')
    script.chmod(0o755)
    return script


@pytest.fixture(scope="module")
def old_gcc(tmp_path_factory):
    return compiler_for("2.28", tmp_path_factory.mktemp("glibc"))


def test_the_hazards_pass_on_glibc_2_28_and_are_sampled(old_gcc, tmp_path):
    old_gxx = compiler_for("2.28", tmp_path, "g++")

    def run_hazard(name):
        result = run(HAZARDS / "run", "-t", 60, "-o", name, "--", WICK, "run", "-q", "-o",
                     tmp_path / name, "--", status=None,
                     env={**os.environ, "CC": str(old_gcc), "CXX": str(old_gxx),
                          "TMPDIR": str(tmp_path)})
        is_sampled = result.returncode == 0 and only_profile(tmp_path / name).total("cpu") > 0
        return None if is_sampled else result.stdout + result.stderr

    assert run_hazard(ON_OLD_GLIBC[0]) is None  # Alone, since it builds the libraries.
    with ThreadPoolExecutor(2) as pool:
        assert [failure for failure in pool.map(run_hazard, ON_OLD_GLIBC[1:]) if failure] == []


def build_late_threads(compiler, folder):
    """A program without libpthread, and the plugin that brings it in."""
    source = PROGRAMS / "libc_late_threads.c"
    run(compiler, "-O1", "-g", "-D_GNU_SOURCE", source, "-o", folder / "host", "-ldl")
    run(compiler, "-O1", "-g", "-D_GNU_SOURCE", "-DPLUGIN", "-shared", "-fPIC", "-pthread", source,
        "-o", folder / "plugin.so")
    return folder / "host", folder / "plugin.so"


def cumulative(folder, kind):
    return {row["name"]: row["cum"] for row in top("--kind", kind, folder)["rows"]}


def test_every_kind_on_glibc_2_28_with_libpthread_loaded_late(old_gcc, tmp_path):
    result = wick("run", "-o", tmp_path / "out", "--", *build_late_threads(old_gcc, tmp_path))
    assert result.stdout == "2.28, with no newer function\n"
    cpu = cumulative(tmp_path / "out", "cpu")
    assert cpu["work_in_plugin"] >= 100e6 and "[truncated]" not in cpu
    assert cumulative(tmp_path / "out", "heap")["work_in_plugin"] >= 32 << 20
    assert cumulative(tmp_path / "out", "block")["run_plugin"] >= 100e6
    assert cumulative(tmp_path / "out", "wall")["run_plugin"] >= 100e6


def test_a_program_on_glibc_2_17_is_unharmed_and_named(tmp_path):
    command = build_late_threads(compiler_for("2.17", tmp_path), tmp_path)
    result = wick("run", "-o", tmp_path / "out", "--", *command)
    assert result.stdout == "2.17, with no newer function\n"
    assert "host uses a glibc older than 2.28" in result.stderr
