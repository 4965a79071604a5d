"""`wick doctor`. The kernel's settings are made up, under WICK_DOCTOR_ROOT."""
import json
import os
import re
import resource
import shutil
import subprocess

import pytest

from support import ROOT, WICK, needs_root, run, wick

PROC = "proc /proc proc rw,relatime"
HEALTHY = {"sys/kernel/osrelease": "6.1.0-9-amd64", "sys/kernel/perf_event_paranoid": "2",
           "self/status": "CapEff:\t0000000000000000", "self/mounts": f"{PROC} 0 0"}


def doctor(*operands, before=(), trial=False, variables=(), **options):
    """Gives the findings by check. The trial takes most of the time, and needs a folder."""
    environment = {**os.environ, **({} if trial else {"TMPDIR": "/dev/null"}), **dict(variables)}
    result = run(*before, WICK, "doctor", "--json", *operands, status=None, env=environment,
                 **options)
    report = json.loads(result.stdout)
    findings = report["machine"] + report["program"]
    works = all(finding["status"] != "failure" for finding in findings)
    assert (report["works"], result.returncode) == (works, 0 if works else 1)
    assert all((finding["fix"] is None) == (finding["status"] == "ok") for finding in findings)
    return {finding["check"]: finding for finding in report["program" if operands else "machine"]}


def troubles(findings):
    return {check: found["status"] for check, found in findings.items() if found["status"] != "ok"}


def test_trial_is_recorded_whatever_the_variables_and_leaves_nothing(tmp_path):
    findings = doctor(trial=True, cwd=tmp_path, variables={
        "TMPDIR": str(tmp_path), "WICK_DISABLED": "1", "WICK_PROFILES": "block"})
    assert [findings[f"run-{kind}"]["status"] for kind in ("cpu", "heap", "wall")] == ["ok"] * 3
    assert not list(tmp_path.iterdir())


def test_trial_fails_without_the_library(tmp_path):
    (tmp_path / "bin").mkdir()
    result = run(shutil.copy(WICK, tmp_path / "bin"), "doctor", status=1)
    assert re.search(r"failure run +a trial .*libwick\.so", result.stdout)
    assert "cannot work" in result.stdout


@pytest.mark.parametrize("changes, check, status, words", [
    ({}, "yama", "ok", "not restrict"),
    ({"sys/kernel/osrelease": "4.18.0-513.el8"}, "kernel", "limit", "pidfd_open"),
    ({"sys/kernel/osrelease": "5.4.0"}, "kernel", "limit", "interrupt"),
    ({"sys/kernel/osrelease": "5.10.0"}, "kernel", "ok", "5.10.0"),
    ({"sys/kernel/osrelease": "10.0"}, "kernel", "ok", "10.0"),
    ({"sys/kernel/perf_event_paranoid": "3"}, "perf", "limit", "is 3"),
    ({"sys/kernel/yama/ptrace_scope": "1"}, "yama", "limit", "1: `wick threads`"),
    ({"sys/kernel/yama/ptrace_scope": "2"}, "yama", "limit", "no stacks"),
    ({"sys/kernel/yama/ptrace_scope": "2", "self/status": "CapEff:\t80000"}, "yama", "ok", "CAP"),
    ({"sys/kernel/yama/ptrace_scope": "3", "self/status": "CapEff:\t80000"}, "yama", "limit", "3"),
    ({"self/mounts": f"{PROC},hidepid=invisible 0 0"}, "proc", "limit", "hidepid"),
    ({"self/mounts": f"{PROC},hidepid=2 0 0\n{PROC} 0 0"}, "proc", "ok", "mounted"),
    ({"self/mounts": f"{PROC},subset=pid 0 0"}, "proc", "limit", "wick ps"),
    ({"self/mounts": None}, "proc", "limit", "not mounted"),
])
def test_kernel_settings(tmp_path, changes, check, status, words):
    for name, text in {**HEALTHY, **changes}.items():
        if text is not None:
            path = tmp_path / "proc" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text + "\n")
    finding = doctor(variables={"WICK_DOCTOR_ROOT": str(tmp_path)})[check]
    assert finding["status"] == status and words in finding["text"]


@pytest.mark.parametrize("action, call, expected", [
    ("kill", "perf_event_open", {"perf": "limit", "seccomp": "ok", "run-cpu": "ok"}),
    ("kill", "ptrace", {"seccomp": "limit", "run-wall": "ok"}),
    ("kill", "timer_create", {"seccomp": "failure", "run-cpu": "failure"}),
    ("refuse", "timer_create", {"seccomp": "failure", "run-cpu": "failure"}),
])
def test_seccomp(build, action, call, expected):
    findings = doctor(before=[build("doctor_filter.c"), action, call], trial=True)
    assert {check: findings[check]["status"] for check in expected} == expected


def test_limits():
    found = doctor(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_SIGPENDING, (9, 9)))
    assert "signals is 9" in found["limits"]["text"] and "ulimit -i" in found["limits"]["fix"]


def test_every_library_that_wick_loads_is_checked():
    def sonames(paths):
        return {name for path in paths
                for name in re.findall(r'"(lib(?!wick|c\.)[\w-]+\.so\.\d+)"', path.read_text())}
    checked = sonames([ROOT / "src" / "doctor" / "machine.c"])
    assert checked and checked == sonames(
        path for path in ROOT.glob("src/**/*.c")
        if path.relative_to(ROOT).parts[1] not in ("doctor", "probe"))


STRIPPED = {"symbols": "limit", "debug-info": "limit"}


@pytest.mark.parametrize("flags, expected", [
    ([], {}),
    (["-shared", "-fPIC"], {}),
    (["-static"], {"linking": "limit"}),
    (["-static-pie"], {"linking": "limit"}),
    (["-c"], {"file": "failure"}),
    (["-Wl,--dynamic-linker=/lib/ld-musl-x86_64.so.1"], {"libc": "limit"}),
    (["-Wl,--dynamic-linker=/nowhere/ld-linux.so.2"], {"libc": "failure"}),
    (["-s"], STRIPPED),
    (["-g0"], {"debug-info": "limit"}),
    (["-Wl,--build-id=none"], {"build-id": "limit"}),
    (["-fno-asynchronous-unwind-tables", "-fno-unwind-tables"], {"unwinding": "limit"}),
    (["-Wl,--no-eh-frame-hdr"], {"unwinding": "limit"}),
    (["-DALLOCATOR=malloc", "-fvisibility=hidden"], {"allocator": "limit"}),
    (["-DALLOCATOR=_rjem_malloc"], {"allocator": "limit"}),
    (["-s", '-DMESSAGE="<jemalloc>: Error in munmap"'], {**STRIPPED, "allocator": "limit"}),
    (["-fsanitize=address"], {"sanitizer": "limit"}),
])
def test_programs(build, flags, expected):
    assert troubles(doctor(build("doctor_patient.c", *flags))) == expected


@pytest.mark.parametrize("offset", [*range(65450, 65540, 15), 200000])
def test_message_of_an_allocator_is_found_anywhere(tmp_path, offset):
    """The section is read in pieces of 64 KiB."""
    (tmp_path / "far.c").write_text(f'const struct {{ char before[{offset}], text[32]; }} '
                                    'far = {"", "<jemalloc>: Error in "};'
                                    "int main(void) { return 0; }")
    run("cc", "-s", "far.c", "-o", "far", cwd=tmp_path)
    assert doctor(tmp_path / "far")["allocator"]["status"] == "limit"


def test_wick_does_not_take_its_own_table_for_an_allocator():
    assert doctor(WICK)["allocator"]["status"] == "ok"


@needs_root
def test_setuid(build, tmp_path):
    program = shutil.copy(build("doctor_patient.c"), tmp_path)
    os.chown(program, 65534, -1)
    os.chmod(program, 0o4755)
    if os.statvfs(program).f_flag & os.ST_NOSUID:
        pytest.skip("the folder is mounted nosuid")
    assert troubles(doctor(program)) == {"privilege": "failure"}


def test_files_that_cannot_run(build, tmp_path):
    good = build("doctor_patient.c").read_bytes()
    path = tmp_path / "file"
    for content, mode, check in [(good[:18] + b"\xf3\0" + good[20:], 0o755, "architecture"),
                                 (good, 0o644, "file"), (good[:40], 0o755, "file"),
                                 (b"", 0o755, "file")]:
        path.write_bytes(content)
        path.chmod(mode)
        assert troubles(doctor(path)) == {check: "failure"}
    os.mkfifo(tmp_path / "fifo")
    for name in ("fifo", "absent", "."):
        assert troubles(doctor(tmp_path / name)) == {"file": "failure"}


def test_scripts(build, tmp_path):
    patient, script = build("doctor_patient.c"), tmp_path / "script"
    for line, expected in [(f" {patient} -x", {}),
                           (f"/usr/bin/env -S -u X A=b {patient.name}", {}),
                           (build("doctor_patient.c", "-static"), {"linking": "limit"}),
                           (f"{patient}\r", {"interpreter": "failure"}),
                           ("", {"interpreter": "failure"}),
                           (script, {"interpreter": "failure"})]:
        script.write_text(f"#!{line}\n")
        script.chmod(0o755)
        findings = doctor(script, variables={"PATH": str(patient.parent)})
        assert troubles(findings) == {"script": "limit", **expected}


@pytest.mark.parametrize("profiled", [False, True])
def test_process(build, tmp_path, profiled):
    program = shutil.copy(build("doctor_patient.c"), tmp_path)
    before = [WICK, "run", "-q", "-o", tmp_path / "out", "--"] if profiled else []
    with subprocess.Popen([*before, "sh", "-c", 'echo $$; exec "$0" wait', program],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        pid = int(process.stdout.readline())
        assert process.stdout.readline() == "started\n"
        os.unlink(program)
        findings = doctor(pid)
    assert findings["process"]["status"] == ("ok" if profiled else "limit")
    assert findings["symbols"]["status"] == "ok"
    assert troubles(doctor(pid)) == {"process": "failure"}


def test_text_is_escaped_and_has_the_cure():
    output = wick("doctor", "no\x1b[2Jsuch", status=1).stdout
    assert "\x1b" not in output and re.search(r"failure file +no\\x1b.*\n +Fix: ", output)
    wick("doctor", "one", "two", status=2)


def test_wick_run_as_pid_1_is_found(tmp_path):
    """As in a container, where the agent becomes its child."""
    inside = ["unshare", "--pid", "--net", "--fork", "--mount-proc"]
    if run(*inside, "true", status=None).returncode != 0:
        pytest.skip("may not make namespaces")
    findings = doctor(1, before=[*inside, WICK, "run", "-q", "-o", tmp_path, "--"])
    assert findings["process"]["status"] == "ok"
