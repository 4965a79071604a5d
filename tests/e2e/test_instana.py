"""--instana, against a stand-in for the host agent on loopback."""
import os

import pytest

from handmade import write_profile
from pprof import only_profile
from receiver_instana import MAX_BODY, InstanaReceiver, call_sites, total
from receivers import RESET, Reply
from support import BUILD, CORPUS, needs_corpus, run, top, wick

HANDSHAKE = ["GET", "PUT", "HEAD"]


@pytest.fixture
def receiver():
    with InstanaReceiver() as receiver:
        yield receiver


@pytest.fixture
def push(receiver, tmp_path):
    def push(*profiles, **keywords):
        files = [write_profile(tmp_path / f"cpu-{n}.pb.gz", stacks, start_s=100 + n)
                 for n, stacks in enumerate(profiles or [{"main": 1}])]
        return wick("push", *receiver.options(), *files, **keywords)
    return push


def methods(receiver):
    return [request.method for request in receiver.requests]


def self_values(profile):
    return [(";".join(path), site["measurement"]) for path, site in call_sites(profile)]


def test_a_run_is_sent_without_its_arguments(receiver, tmp_path):
    work = "import os; print(os.getpid()); sum(range(5 * 10**6))"
    result = wick("run", "-o", tmp_path, *receiver.options(), "--", "/usr/bin/python3", "-c", work,
                  "--password=hunter2")
    [cpu] = [profile for profile in receiver.profiles if profile["category"] == "cpu"]
    stored = only_profile(tmp_path)
    assert cpu["unit"] == "millisecond" and cpu["duration"] > 0
    assert round(total(cpu) * 10**6) == stored.total("cpu") > 0
    assert total(cpu, "num_samples") == stored.total("samples")
    assert [(each["pid"], each["args"]) for each in receiver.announcements] == [
        (int(result.stdout), [])]
    assert not any(b"hunter2" in request.body for request in receiver.requests)


def test_a_preloaded_process_is_announced_itself(receiver, tmp_path):
    settings = {"LD_PRELOAD": str(BUILD / "lib/libwick.so"), "WICK_INSTANA": receiver.url}
    result = run("/usr/bin/python3", "-c", "import os; print(os.getpid()); sum(range(5 * 10**6))",
                 env=os.environ | settings, cwd=tmp_path)
    receiver.wait_for(lambda: any(arrival.kind == "cpu" for arrival in receiver.arrivals))
    assert receiver.announcements[0]["pid"] == int(result.stdout)


def test_values_are_self_values_in_a_fixed_order(receiver, push):
    stacks = {"main": 1, "main;b": 2, "main;a": 2, "main;z;leaf": 5, ("main;z;leaf", "k=v"): 1}
    push(stacks, dict(reversed(stacks.items())))
    first, second = receiver.profiles
    assert self_values(first) == self_values(second) == [
        ("main", 1), ("main;z", 0), ("main;z;leaf", 6), ("main;a", 2), ("main;b", 2)]
    assert first["id"] != second["id"] and first["timestamp"] == 100_000
    assert methods(receiver) == HANDSHAKE + ["POST", "POST"]


@pytest.mark.parametrize("faults, expected", [
    ([None] * 3 + [Reply(503)], HANDSHAKE + ["POST"] * 3),
    ([None] * 4 + [Reply(404)], HANDSHAKE + ["POST"] * 2 + HANDSHAKE + ["POST"]),
    ([None, None, Reply(404)], HANDSHAKE + ["HEAD", "POST", "POST"]),
    ([None, Reply(200, "{}")], ["GET", "PUT"] + HANDSHAKE + ["POST"] * 2),
    ([Reply(403)], ["GET"] + HANDSHAKE + ["POST"] * 2),
], ids=["busy", "restarted", "not ready", "no pid", "not found"])
def test_each_profile_arrives_once_through_a_fault(receiver, push, faults, expected):
    receiver.fail(*faults)
    push({"main": 1}, {"main": 2})
    assert methods(receiver) == expected
    assert [total(profile) for profile in receiver.profiles] == [1, 2]


def test_a_transport_error_brings_a_new_handshake(receiver, push):
    # On a connection that it has used before, libcurl itself would send the request again.
    receiver.fail(None, None, Reply(200, headers={"Connection": "close"}), RESET)
    push()
    assert methods(receiver) == (HANDSHAKE + ["POST"]) * 2
    assert receiver.profiles[0]["pid"] == "4000002"


@pytest.mark.parametrize("status", [400, 404, 413])
def test_an_error_status_is_no_success(receiver, push, status):
    receiver.fail(None, None, None, Reply(status, "not today"))
    assert f"status {status}: not today" in push(status=1).stderr
    assert methods(receiver) == HANDSHAKE + ["POST"]


def test_a_large_tree_is_folded_to_fit(receiver, push):
    stacks = {f"main;{'f' * 4000}{n}": n for n in range(1, 1501)}
    push(stacks)
    [profile] = receiver.profiles
    *kept, other = profile["roots"][0]["children"]
    assert 0.99 * MAX_BODY < len(receiver.requests[-1].body) <= MAX_BODY
    assert [site["measurement"] for site in kept] == list(range(1500, 1500 - len(kept), -1))
    assert other["method_name"] == "[other]" and total(profile) == sum(stacks.values())


@pytest.mark.parametrize("depth", [256, 257, 5000])
def test_a_deep_stack_keeps_both_ends(receiver, push, depth):
    names = [f"f{n}" for n in range(depth)]
    push({";".join(names): 7})
    kept = names if depth == 256 else names[:128] + ["[omitted frames]"] + names[-127:]
    assert self_values(receiver.profiles[0])[-1] == (";".join(kept), 7)


@needs_corpus
@pytest.mark.parametrize("name, category, measure, scale", [
    ("go126-cpu.pb.gz", "cpu", "cpu", 10**6),
    ("go126-cpu-dropframes.pb.gz", "cpu", "cpu", 10**6),
    ("go126-heap.pb.gz", "memory", "inuse_space", 1),
    ("go126-block.pb.gz", "time", "delay", 10**6),
])
def test_foreign_profiles_keep_each_functions_own_value(receiver, name, category, measure, scale):
    path = CORPUS / "pprof" / name
    wick("push", *receiver.options(), *["--kind", "block"] * (category == "time"), path)
    [profile] = receiver.profiles
    rows = top("--type", measure, path)["rows"]
    flat = dict.fromkeys((row["name"] for row in rows), 0)
    for _, site in call_sites(profile):
        flat[site["method_name"]] += round(site["measurement"] * scale)
    assert profile["category"] == category
    assert flat == {row["name"]: row["flat"] for row in rows}
