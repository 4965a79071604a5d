"""--fail-growth, on profiles with a sample for each millisecond."""
import json

import pytest

from handmade import write_profile
from support import wick

BASE = {"main;parse(char const*)": 1170, "main;rest": 20000}
VERDICTS = {0: "passed", 1: "regressed", 3: "undecided"}


@pytest.fixture
def gate(tmp_path):
    def judge(command, before, after, status):
        base, new = (write_profile(tmp_path / name, stacks, count="samples", period=1)
                     for name, stacks in [("base", paired(before)), ("new", paired(after))])
        result = wick(*command.split(), "--json", "--base", base, "--fail-growth", "20%", new,
                      status=status)
        report = json.loads(result.stdout)
        assert report["verdict"] == VERDICTS[status]
        assert report["reason"] in result.stderr
        return report
    return judge


def paired(stacks):
    return {stack: (value, value) for stack, value in stacks.items()}


def with_parse(value):
    return {**BASE, "main;parse(char const*)": value}


@pytest.mark.parametrize("command", ["top", "top --cum", "tree", "usage parse"])
def test_a_function_is_judged_against_its_own_base(gate, command):
    [row] = gate(command, BASE, with_parse(1780), 1)["judged"]
    assert (row["name"], row["before"], row["after"], row["verdict"]) == (
        "parse(char const*)", 1170, 1780, "regressed")
    for value in (1170, 1300, 600):
        gate(command, BASE, with_parse(value), 0)


def test_only_the_named_function_is_judged(gate):
    gate("usage rest", BASE, with_parse(9000), 0)


def test_a_new_function_and_the_total_are_judged(gate):
    rows = gate("top", BASE, {**BASE, "main;log": 5000}, 1)["judged"]
    assert {row["name"] for row in rows} == {"log", None}


def test_small_rows_fail_only_if_named(gate):
    before, after = {**BASE, "main;rare": 100}, {**BASE, "main;rare": 300}
    assert "too small to judge" in gate("top", before, after, 0)["reason"]
    gate("usage rare", before, after, 1)


@pytest.mark.parametrize("command, before, after, reason", [
    ("usage parse", with_parse(12), with_parse(18), "too few samples"),
    ("usage parse", with_parse(12), with_parse(12), "too few samples"),
    ("top", {"main": 12}, {"main": 18}, "too few samples"),
    ("usage prase", BASE, BASE, "no function is called 'prase'"),
    ("usage parse", BASE, {"main;rest": 20000}, "was it renamed?"),
    ("top", {}, BASE, "the base is empty"),
    ("top", BASE, {}, "the new profile is empty"),
    ("top --focus nobody", BASE, BASE, "the filters leave nothing")])
def test_a_gate_that_cannot_judge_says_why(gate, command, before, after, reason):
    assert reason in gate(command, before, after, 3)["reason"]


def test_a_missing_base_and_bad_usage(tmp_path):
    top = ["top", write_profile(tmp_path / "new", BASE), "--fail-growth", "20%"]
    missing = ["--base", tmp_path / "none"]
    assert f"cannot judge: {tmp_path}/none" in wick(*top, *missing, status=3).stderr
    assert "needs --base" in wick(*top, status=2).stderr
    assert "either" in wick(*top, *missing, "--fail-above", "5%", status=2).stderr
