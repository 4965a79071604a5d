"""What every end-to-end test needs: paths, the command, and a compiler."""
import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WICK_BUILD", ROOT / "build")).resolve()
WICK = BUILD / "bin" / "wick"
PROGRAMS = ROOT / "tests" / "programs"
CORPUS = ROOT.parent / "shared" / "corpus"

# Importing readline sets it, unseen by os.environ, and wick would fit its output to that.
os.unsetenv("COLUMNS")

needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="no corpus beside the checkout")
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="changes user, which needs root")


def run(*command, status=0, timeout=120, **options):
    """Runs a command to its end, and checks its exit status unless that is None."""
    options.setdefault("text", True)
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    result = subprocess.run([str(word) for word in command], capture_output=True,
                            timeout=timeout, **options)
    assert status is None or result.returncode == status, result.stderr
    return result


def wick(*arguments, **options):
    return run(WICK, *arguments, **options)


def top_with_errors(*arguments, **options):
    """The report of `wick top --json`, with every row."""
    return json.loads(wick("top", "--json", "-n", "0", *arguments, **options).stdout)


def top(*arguments, **options):
    """The same with only the values, which is all that other tools give."""
    report = top_with_errors(*arguments, **options)
    return {**report, "rows": [{key: row[key] for key in ("name", "flat", "cum")}
                               for row in report["rows"]]}


class Compiler:
    def __init__(self, folder):
        self.folder = folder
        self.built = {}

    def __call__(self, source, *flags, compiler=None):
        source = PROGRAMS / source
        compiler = compiler or ("g++" if source.suffix == ".cpp" else "gcc")
        key = (source, flags, compiler)
        if key not in self.built:
            output = self.folder / str(len(self.built)) / source.stem
            output.parent.mkdir(exist_ok=True)
            run(compiler, "-O2", "-g", "-D_GNU_SOURCE", "-pthread", source, "-o", output, *flags)
            self.built[key] = output
        return self.built[key]
