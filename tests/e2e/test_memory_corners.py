"""Patterns that a sampling heap profiler can get badly wrong, or that can trip up wick itself."""
import os

import pytest

from pprof import only_profile
from support import wick

MIB = 1 << 20


@pytest.fixture
def record(build, tmp_path):
    def run(mode, *flags, **variables):
        program = build("memory_corners.c", "-rdynamic", *flags)
        return wick("run", "-o", tmp_path, "--", program, mode, env={**os.environ, **variables})
    return run


def held(folder, kind, function, sample_type="inuse_space"):
    return only_profile(folder, kind).cumulative(sample_type, function)


def test_a_storm_neither_hides_a_rare_size_nor_inflates_the_peak(record, tmp_path):
    record("storm")
    assert held(tmp_path, "heap", "load_index") == 200 * MIB
    assert held(tmp_path, "peak", "load_index") == 200 * MIB
    assert held(tmp_path, "peak", "scratch") == 0


def test_an_arena_that_grows_in_steps_is_one_mapping(record, tmp_path):
    record("arena")
    assert held(tmp_path, "mapped", "grow_arena") == 20000 * 65536
    assert held(tmp_path, "mapped", "grow_arena", "inuse_objects") == 1


def test_an_allocators_own_way_to_free_is_no_leak(record, tmp_path):
    record("mimalloc", LD_PRELOAD="libmimalloc.so", PLAIN_CLOCK="1")
    assert held(tmp_path, "allocs", "free_by_size", "alloc_space") == 64 * MIB
    assert held(tmp_path, "heap", "free_by_size") == 0


def test_a_clock_that_allocates_is_not_entered_again(record, tmp_path):
    record("clock")
    assert held(tmp_path, "allocs", "clock_gettime", "alloc_space") == 64 * MIB


def test_a_sanitizers_suppressions_still_match(record, tmp_path):
    (tmp_path / "known").write_text("leak:suppressed_leak\n")
    result = record("leak", "-fsanitize=leak", LSAN_OPTIONS=f"suppressions={tmp_path / 'known'}")
    assert "built with a sanitizer is not recorded" in result.stderr


def test_the_agent_survives_tcmalloc_preloaded_into_wick_itself(tmp_path):
    wick("run", "-o", tmp_path, "--heap-interval", 1, "--", "/usr/bin/python3", "-c",
         "import json, decimal; kept = bytearray(50 << 20)",
         env={**os.environ, "LD_PRELOAD": "libtcmalloc.so.4"})
    assert only_profile(tmp_path, "peak").total("inuse_space") >= 50 * MIB
