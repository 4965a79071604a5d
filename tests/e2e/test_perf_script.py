"""What the real `perf script` prints for many choices of fields, against `perf report`."""
import os
import re
import shutil
from collections import Counter

import pytest

from pprof import Profile
from support import run, top, wick

NAMES = ["worker 1", "dead", "face 12", "1234", "#1", "", "a 1 2.0: x:", "[001]", "x [001]", "U",
         "\t1f main (a)", " lead", "12/34", "1.5:", "pool:", "cafe 10 ev:", "|1 a",
         "fifteen letters", "fourteen.c:123", "caf\u00e9", "two\nlines"]
FIELDS = ["-dso", "-event", "-time", "-period", "-comm", "-tid", "+pid", "-time,-event",
          "+srcline", "+addr,+data_src,+weight", "+misc,+flags,+tod", "+insn,+insnlen,+uregs",
          "+srccode", "ip,sym", "comm,ip,sym", "comm,pid,tid,ip,sym", "comm,period,ip,sym,dso",
          "comm,event,ip,sym", "tid,ip,sym,srcline", "comm,time,ip,sym,insn",
          "tid,time,addr,ip,sym", "weight,ip,sym", "data_src,ip,sym"]


class Recording:
    def __init__(self, folder, program, options):
        self.folder, self.data = folder, folder / "perf.data"
        self.environment = {**os.environ, "HOME": str(folder), "DEBUGINFOD_URLS": ""}
        if not shutil.which("perf") or run(
                "perf", "record", "-N", "-e", "cpu-clock:u", "-c", "1000000", "-d", "-W", "-k",
                "monotonic", "--sample-cpu", "--user-regs=sp", "-o", self.data, *options, program,
                *NAMES, status=None, env=self.environment).returncode:
            pytest.skip("perf cannot record here")

    def perf(self, verb, *options):
        return run("perf", verb, "-i", self.data, *options, env=self.environment).stdout

    def report(self, key):
        """Samples, by one of perf's keys."""
        text = self.perf("report", "--stdio", "-q", "--no-children", "--no-inline", "-g", "none",
                         "-F", f"sample,{key}", "-t", "\x01")
        rows = Counter()
        for count, name in re.findall(r"^ *(\d+) *\x01(.*)", text, re.M):
            rows[name.strip().removeprefix("[.] ")] += int(count)
        return rows

    def read(self, fields, *options):
        output = self.folder / "read.pb.gz"
        script = self.perf("script", *["-F", fields] * bool(fields), *options)
        said = wick("convert", "-o", output, "-", input=script).stderr
        return Profile(output), said


def tally(profile, key):
    counts = Counter()
    for sample in profile.samples:
        counts[key(sample)] += sample.values["samples"]
    return counts


def comm(sample):
    return sample.labels.get("comm")


def known_names(sample):
    """Without the field dso, code that has no symbol has another name."""
    return tuple("?" if name.startswith("[") else name for name in sample.names)


@pytest.fixture(scope="module", params=[[], ["-g"], ["--call-graph", "dwarf,1024"]],
                ids=["leaves", "fp", "dwarf"])
def recording(request, build, tmp_path_factory):
    made = Recording(tmp_path_factory.mktemp("perf"),
                     build("perf_threads.c", "-fno-omit-frame-pointer"), request.param)
    made.usual = made.read("")[0]
    return made


def test_the_usual_fields_agree_with_perf_report(recording):
    profile = recording.read("", "--no-inline")[0]
    leaves = recording.report("sym")
    assert profile.total("samples") == leaves.total()
    assert tally(profile, lambda sample: tuple(sample.names[:1]))[("add",)] == leaves["add"] > 0
    ours, theirs = tally(profile, comm), recording.report("comm")
    for name in {name.strip() for name in NAMES} - {"", "two\nlines"}:
        assert ours[name] == theirs[name], name


@pytest.mark.parametrize("fields", FIELDS)
def test_other_fields_give_the_same_stacks(recording, fields):
    profile, said = recording.read(fields)
    assert tally(profile, known_names) == tally(recording.usual, known_names)
    if "-comm" not in fields and (fields[:1] in "+-" or "comm" in fields):
        assert tally(profile, comm) == tally(recording.usual, comm)
    # Only the first line of the name that has two is no data.
    skipped = sum(map(int, re.findall(r"skipped (\d+) line", said)))
    assert skipped <= recording.usual.total("samples", lambda sample: comm(sample) == "lines")


def test_names_are_demangled_and_each_library_has_its_own_unknown_code():
    frames = ["_ZN4shop3payEi+0x2c (/opt/shop)", "_ZN4shop3payEi@plt+0x0 (/opt/shop)",
              "_RNvCs1a2B3c4D5e6_4shop8checkout (/opt/shop)", "[unknown] (/lib/libz.so.1)",
              "[unknown] (/lib/libssl.so.3 (deleted))", "[unknown] ([unknown])"]
    script = "".join(f"shop 1 1.0: cycles:\n\t118c {frame}\n\n" for frame in frames)
    assert {row["name"] for row in top("-", input=script)["rows"]} == {
        "shop::pay(int)", "shop::pay(int)@plt", "shop::checkout", "[libz.so.1]", "[libssl.so.3]",
        "[unknown]"}
