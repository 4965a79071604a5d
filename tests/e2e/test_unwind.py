"""The unwinder against libgcc, a shadow stack and objdump, from every instruction that runs."""
import json
import re

import pytest

from support import BUILD, PROGRAMS, ROOT, run

UNWINDER = (f"-I{ROOT / 'src'}", BUILD / "src" / "unwind" / "libwick_unwind.a")
STEPPER = (PROGRAMS / "unwind_stepper.c", *UNWINDER, "-Wl,-z,lazy")
ASSEMBLY = PROGRAMS / "unwind_bare.S"

# The fewest instructions that each scenario can take.
COMPILED_STEPS = {"sorting": 500, "lazy_binding": 300, "odd_frames": 50, "vdso": 40, "signals": 50,
                  "vfork": 25, "clone": 40, "coroutine": 500, "thread": 500}


def step_through(program):
    """The counts of each scenario, and the first stacks that were not whole. None may be wrong."""
    result = run(program)
    counts = {row["name"]: row for row in map(json.loads, result.stdout.splitlines())}
    assert [name for name in counts if counts[name]["wrong"]] == [], result.stderr
    return counts, result.stderr


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("frames", ["-fomit-frame-pointer", "-fno-omit-frame-pointer"])
def test_compiled_code_is_exact(build, compiler, level, frames):
    program = build("unwind_compiled.c", level, frames, *STEPPER, compiler=compiler)
    counts, stacks = step_through(program)
    for name, fewest in COMPILED_STEPS.items():
        assert counts[name]["whole"] == counts[name]["steps"] >= fewest, (name, stacks)
    # From sp and pc alone, only frames with no fixed size may cut a stack.
    assert counts["vdso"]["whole_from_sp"] >= 0.8 * counts["vdso"]["steps"]
    assert counts["sorting"]["whole_from_sp"] >= 0.8 * counts["sorting"]["steps"]


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_code_without_tables_is_whole_or_cut_but_never_wrong(build, linker):
    program = build("unwind_bare.c", ASSEMBLY, f"-fuse-ld={linker}", *STEPPER)
    counts, stacks = step_through(program)
    # Cut before the frame pointer is set, and wherever the only one in sight is the caller's.
    cut = {"framed_interpreter": 2, "frameless_interpreter": 11}
    assert len(counts) == 12
    for name, row in counts.items():
        assert row["steps"] >= 20
        assert row["truncated"] <= cut.get(name, 0), (name, stacks)


def test_gmp_and_openssl(build):
    counts, stacks = step_through(build("unwind_libraries.c", *STEPPER, "-lgmp", "-lcrypto"))
    for name in ("gmp", "openssl"):
        assert counts[name]["steps"] > 2000
        # Both libraries choose their code by processor, so this leaves room for code not yet seen.
        assert counts[name]["whole"] >= 0.95 * counts[name]["steps"], (name, stacks)


def test_instruction_lengths_agree_with_objdump(build):
    instructions = set()
    for library in ("libc.so.6", "libmvec.so.1", "libgmp.so"):
        path = run("gcc", f"-print-file-name={library}").stdout.strip()
        listing = run("objdump", "-d", "--insn-width=16", path).stdout
        instructions.update(re.findall(r":\t((?:\w\w )*\w\w) *\t", listing))
    # objdump joins fwait to the instruction after it.
    lines = [code + "\n" for code in instructions if not code.startswith("9b ")]
    assert len(lines) > 50_000
    assert run(build("unwind_lengths.c", *UNWINDER), input="".join(lines)).stdout == ""


def test_a_walk_uses_under_4_kib_of_stack(build):
    cost = json.loads(run(build("unwind_cost.c", ASSEMBLY, *UNWINDER, "-Wl,-z,now")).stdout)
    assert 1024 < cost["stack_bytes"] < 4096


def test_the_unwinder_calls_nothing_that_could_be_unsafe_in_a_handler():
    symbols = [line.split()[-2:] for line in run("nm", UNWINDER[1]).stdout.splitlines()
               if " " in line]
    needed = {name for kind, name in symbols if kind == "U"}
    needed -= {name for kind, name in symbols if kind == "T"}
    assert needed <= {"memcpy", "memset", "__stack_chk_fail", "_GLOBAL_OFFSET_TABLE_"}
    assert ["T", "unwind_stack"] in symbols
