"""Installing, packaging and building against wick, outside the checkout and as an ordinary user.

One build from a git URL, in paths with spaces, also makes the .deb and the lib64 tree."""
import json
import os
import re
import shlex
import shutil
import tempfile
from pathlib import Path

import pytest

from run_support import NOBODY
from support import BUILD, ROOT, run, wick

SOURCES = ["CHANGELOG.md", "CONTRIBUTING.md",
           "CMakeLists.txt", "LICENSE", "README.md", "cmake", "docs", "examples", "include",
           "packaging", "rust", "src", "web"]
MULTIARCH = "lib/" + run("gcc", "-print-multiarch").stdout.strip()
GENERATED = BUILD / "packaging" / "generated"


class User:
    def __init__(self, home):
        self.home = home
        self.identity = {}
        if os.geteuid() == 0:
            self.identity = {"user": NOBODY, "group": NOBODY, "extra_groups": []}

    def __call__(self, *command, env=None, **options):
        env = {"PATH": "/usr/bin:/bin", "HOME": str(self.home), **(env or {})}
        return run(*command, env=env, cwd=self.home, timeout=900, **self.identity, **options).stdout

    def take(self, path):
        if self.identity:
            run("chown", "-R", f"{NOBODY}:{NOBODY}", path)

    def new_folder(self):
        return Path(self("mktemp", "-d", "-p", self.home).strip())

    def build(self, folder, *settings):
        self("cmake", "-S", self.home / "consumers", "-B", folder, *settings)
        self("cmake", "--build", folder, "--parallel", len(os.sched_getaffinity(0)))


@pytest.fixture(scope="module")
def user():
    with tempfile.TemporaryDirectory(prefix="wick install ") as name:
        # LD_PRELOAD cannot hold a space, so the cache for a copy of the library must have none.
        with tempfile.TemporaryDirectory() as plain:
            user = User(Path(plain, "home"))
            user.home.symlink_to(name)
            os.chmod(plain, 0o755)
            shutil.copytree(ROOT / "tests" / "consumers", user.home / "consumers")
            user.take(name)
            yield user


@pytest.fixture(scope="module")
def fetched(user):
    """The build folder of a project that has fetched wick."""
    origin, folder = user.home / "origin", user.home / "the build"
    origin.mkdir()
    run("cp", "-r", *SOURCES, origin, cwd=ROOT)
    user.take(origin)
    git = ["git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@wick.invalid"]
    for step in ["init -b main", "add .", "commit -m wick"]:
        user(*git, *step.split())
    user.build(folder, f"-DWICK_URL=file://{origin}", "-DCMAKE_C_FLAGS=-O0 -g0 -pipe",
               "-DWICK_INSTALL=ON", f"-DCMAKE_INSTALL_LIBDIR={MULTIARCH}")
    return folder


@pytest.fixture(scope="module")
def deb(user, fetched):
    source, build = fetched / "_deps" / "wick-src", fetched / "_deps" / "wick-build"
    return user(source / "packaging" / "make-deb", build, user.home).strip()


@pytest.fixture(scope="module")
def trees(user, fetched, deb):
    """The prefix of each layout, by its library folder. None is where it was installed."""
    home = user.home.resolve()
    user("dpkg-deb", "-x", deb, home / "unpacked")
    user.build(fetched, "-DCMAKE_INSTALL_LIBDIR=lib64")
    user("cmake", "--install", fetched, "--prefix", home / "first")
    run("cmake", "--install", BUILD, "--prefix", home / "second")
    return {MULTIARCH: home / "unpacked" / "usr",
            "lib64": (home / "first").rename(home / "moved 64"),
            "lib": (home / "second").rename(home / "moved")}


def check_holds_memory(user, command, profiles):
    report = json.loads(user(command, "top", "--json", "--kind", "heap", profiles))
    assert report["rows"][0]["name"] == "hold_memory"


def check_programs(user, folder, command, **options):
    profiles = user.new_folder()
    user(folder / "starter", profiles, **options)
    check_holds_memory(user, command, profiles)
    profiles = user.new_folder()
    user(command, "run", "-o", profiles, folder / "wrapped")
    check_holds_memory(user, command, profiles)
    assert user(folder / "bystander", **options).endswith("/libwick.so.0\n")
    assert user(folder / "reader", input="main;work 3\n", **options) == "folded\n"


def check_main_job(user, command):
    profiles = user.new_folder()
    user(command, "run", "--hz", "1000", "-o", profiles, "--", "sh", "-c",
         "i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done")
    assert "__libc_start_main" in user(command, "top", "--kind", "cpu", "-n", "0", profiles)


def test_a_fetched_build_serves_its_parent(user, fetched):
    command = fetched / "_deps" / "wick-build" / "bin" / "wick"
    check_main_job(user, command)
    check_programs(user, fetched / "programs", command)


@pytest.mark.parametrize("lib", ["lib", "lib64", MULTIARCH])
def test_a_moved_tree_works(user, trees, lib):
    command, libraries, folder = trees[lib] / "bin" / "wick", trees[lib] / lib, user.new_folder()
    check_main_job(user, command)

    for name, package in [("starter", "wick"), ("bystander", "wick"), ("reader", "wick-profile"),
                          ("wrapped", "wick-wrap")]:
        flags = user("pkg-config", "--cflags", "--libs", package,
                     env={"PKG_CONFIG_PATH": str(libraries / "pkgconfig")})
        allocator = ["-l:libjemalloc_pic.a", "-lm"] if name == "wrapped" else []
        user("gcc", "-Wl,--as-needed", f"consumers/{name}.c", "-o", folder / name, *allocator,
             *shlex.split(flags))
    check_programs(user, folder, command, env={"LD_LIBRARY_PATH": str(libraries)})

    # The extension runs `wick threads`, whose complaint shows that it was found.
    query = ["sqlite3", ":memory:", f".load '{libraries}/wick_sqlite'",
             "SELECT * FROM wick_threads(2147483647)"]
    complaint = wick("threads", "2147483647", status=1).stderr.removeprefix("wick: ").strip()
    assert complaint in user("sh", "-c", '"$@" 2>&1', "sh", *query, status=1)


def test_find_package(user, trees):
    folder = user.new_folder()
    user.build(folder, f"-DCMAKE_PREFIX_PATH={trees[MULTIARCH]}")
    check_programs(user, folder / "programs", trees[MULTIARCH] / "bin" / "wick")


def test_the_package_declares_every_library(user, deb):
    declared = user("dpkg-deb", "-f", deb, "Depends", "Recommends")
    for package in ["libc6 (>=", "libdw1", "libjansson4", "libcurl4", "libmicrohttpd12", "libssl3",
                    "libsqlite3-0", "libedit2", "libdebuginfod1"]:
        assert package in declared
    assert "ldconfig" in user("dpkg-deb", "-I", deb, "triggers")
    assert {line.split()[1] for line in user("dpkg-deb", "-c", deb).splitlines()} == {"root/root"}


def test_the_package_is_whole_and_names_no_build_folder(trees):
    prefix = trees[MULTIARCH]
    for name in ["doc/wick/copyright", "doc/wick/docs/run.md", "man/man1/wick-run.1.gz",
                 "man/man3/libwick.3.gz", "bash-completion/completions/wick",
                 "zsh/vendor-completions/_wick", "fish/vendor_completions.d/wick.fish"]:
        assert (prefix / "share" / name).is_file()
    assert run("grep", "-rlE", "wick-(src|build)|the build/", prefix, "--exclude=*.md",
               status=1).stdout == ""


def test_man_pages_render_and_hold_every_option():
    commands = re.findall(r"^  ([a-z]+)  ", wick("--help").stdout, re.M)
    assert "run" in commands
    pages = [GENERATED / "man1" / f"wick-{command}.1" for command in commands]
    shown = run("man", "--warnings=w", "-l", *pages, GENERATED / "man1" / "wick.1",
                BUILD / "packaging" / "libwick.3", env={**os.environ, "LC_ALL": "C.UTF-8"})
    assert shown.stderr == ""
    for word in re.findall(r"--[a-z-]+|WICK_[A-Z_]+", wick("run", "--help").stdout):
        assert word in shown.stdout


COMPLETIONS = [("ru", ["run"]), ("run --heap-i", ["--heap-interval"]),
               ("top --kind m", ["mapped", "mutex"]), ("ctl 1 trig", ["trigger"]),
               ("run --hz 5 -- sqlite3", ["sqlite3"]), ("help symb", ["symbolize"])]


@pytest.mark.parametrize("line, offers", COMPLETIONS + [
    ("top --kind = mu", ["mutex"]), ("ctl --for 1s 1 trig", ["trigger"]),
    ("run --hz = 5 --heap-i", ["--heap-interval"]), ("run ./server --heap-i", [])])
def test_bash_completes(line, offers):
    script = '. "$0"; COMP_WORDS=(wick "$@"); COMP_CWORD=$#; _wick; echo "${COMPREPLY[@]}"'
    result = run("bash", "-c", script, GENERATED / "wick.bash", *line.split())
    assert (sorted(set(result.stdout.split())), result.stderr) == (offers, "")


def test_fish_completes(tmp_path):
    for line, offers in COMPLETIONS:
        result = run("fish", "-c", "source $argv[1]; complete -C $argv[2]", GENERATED / "wick.fish",
                     "wick " + line, env={"PATH": "/usr/bin", "HOME": str(tmp_path)}, cwd=tmp_path)
        assert [row.split("\t")[0] for row in result.stdout.splitlines()] == offers


def test_zsh_completes(tmp_path):
    """Types each line and a tab into a terminal, and has the line printed and not run."""
    shutil.copy(GENERATED / "wick.zsh", tmp_path / "_wick")
    (tmp_path / ".zshrc").write_text(
        "fpath=(~ $fpath); autoload compinit; compinit -u -D; wick() { print -r -- $@ >>~/lines }")
    cases = [(line, offers[0]) for line, offers in COMPLETIONS if len(offers) == 1]
    script = ('zmodload zsh/zpty; zpty shell zsh -d -i; zpty -r shell seen "*ready*"; '
              'for line; zpty -w shell "$line"; zpty -r shell >/dev/null; true')
    run("zsh", "-fc", script, "zsh", *(f"wick {line}\t" for line, _ in cases), "exit",
        env={"PATH": "/usr/bin", "HOME": str(tmp_path), "PS1": "ready", "TERM": "vt100"},
        cwd=tmp_path)
    assert (tmp_path / "lines").read_text().splitlines() == [
        " ".join(line.split()[:-1] + [offer]) for line, offer in cases]
