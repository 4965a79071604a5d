"""Spans, through tests/programs/spans_scenes.c."""
import gzip
from collections import Counter

import pytest

from pprof import Message, Profile, go_pprof_top, only_profile
from support import BUILD, ROOT, run, wick

MIB = 1 << 20
CLOCK_ERROR = 0.002  # The processor's counter is calibrated, and the system's clock is slewed.


@pytest.fixture(scope="module")
def program(build):
    # Bound at once, since the loader's lazy binding would overflow the coroutine's stack.
    return build("spans_scenes.c", f"-I{ROOT / 'include'}", f"-L{BUILD / 'lib'}", "-lwick",
                 f"-Wl,-z,now,-rpath,{BUILD / 'lib'}")


@pytest.fixture
def play(program, tmp_path):
    """play(scene) gives its spans profile, and the numbers that it printed."""
    def play(scene, **options):
        result = wick("run", "--profiles", "spans", "-o", tmp_path / "out", "--", program, scene,
                      cwd=tmp_path, **options)
        printed = {name: int(value) for name, value in map(str.split, result.stdout.splitlines())}
        return only_profile(tmp_path / "out", "spans"), printed
    return play


def path_of(sample):
    """From the root, or from below main, with only the functions that hold each address."""
    names = [location.names[-1] for location in reversed(sample.locations)]
    return ";".join(names[names.index("main") + 1:] if "main" in names else names)


def totals(profile, value="count", key=path_of):
    sums = Counter()
    for sample in profile.samples:
        sums[key(sample)] += sample.values[value]
    return sums


def leaf(sample):
    return sample.names[0]


def faults(profile):
    parts = (comment.partition(": ") for comment in profile.comments if comment.startswith("Spans"))
    return {what: int(rest.partition(".")[0]) for what, _, rest in parts}


def test_a_parent_loses_its_childrens_whole_time(play):
    profile, slept = play("nest")
    assert totals(profile) == {"nest;A": 1, "nest;A;middle;B": 1, "nest;A;middle;B;inner;C": 1}
    # Each has at least its own sleep of 40, 20 or 40 ms, and together no more than the whole.
    times = totals(profile, "time", leaf)
    for name in "ABC":
        assert times[name] >= slept[name] * (1 - CLOCK_ERROR)
    assert sum(times.values()) <= slept["whole"] * (1 + CLOCK_ERROR)
    assert go_pprof_top(profile.path)["A"] == sum(times.values())


def test_names_stand_where_their_spans_began(play):
    counts = totals(play("shapes")[0])
    switched = next(path for path in counts if path.endswith("switched"))
    assert switched.endswith("coroutine;once;switched")
    assert counts == {
        "shapes;skipped": 1, "_start;overskipped": 1,
        "shapes;left;once;fork": 100, "shapes;right;once;fork": 100,
        "shapes;" + "descend;" * 301 + "once;deep": 1,
        "[truncated];" + "descend;" * 1022 + "once;deeper": 1,
        "plain": 1, "plain;leaf": 1,
        "shapes;full": 1, "shapes;full;between": 1, "shapes;full;between;once;within": 1,
        switched: 1}


def test_frames_without_names_end_the_walk(program, tmp_path):
    run("strip", program, "-o", tmp_path / "stripped")
    wick("run", "--profiles", "spans", "-o", tmp_path / "out", "--", tmp_path / "stripped", "nest")
    assert totals(only_profile(tmp_path / "out", "spans"), key=leaf) == {"A": 1, "B": 1, "C": 1}


def test_names_are_copied_and_mended(play):
    profile, _ = play("names")
    assert totals(profile, key=leaf) == {"name 0": 10, "name 1": 10, "name 2": 10, "é" * 127: 1,
                                         "[unnamed]": 2, "bad\ufffd": 1, "old": 1}
    for text in Message(gzip.decompress(profile.path.read_bytes())).fields[6]:
        text.decode()


def test_spans_carry_labels_and_the_threads_name(play):
    counts = totals(play("labels")[0], key=lambda s: (s.labels.get("route"), s.labels["thread"]))
    assert counts == {("/a", "spans_scenes"): 20, ("/b", "spans_scenes"): 10, (None, "renamed"): 1}


def test_a_label_per_request_leaves_the_other_labels_exact(play):
    profile, _ = play("requests")
    assert totals(profile, key=lambda s: s.labels["route"]) == {"/a": 20_000, "/b": 10_000}
    assert len(profile.samples) < 1000 and not faults(profile)


def test_ten_million_spans_of_eight_threads_merge_exactly_in_flat_memory(play):
    profile, resident = play("many")
    assert [(leaf(s), s.values["count"]) for s in sorted(profile.samples, key=leaf)] == [
        ("inner", 5_000_000), ("outer", 5_000_000)]
    assert resident["after"] - resident["before"] < MIB
    assert not faults(profile)


def test_a_flood_of_names_keeps_the_total_and_is_reported(play):
    profile, resident = play("flood")
    counts = totals(profile)
    assert sum(counts.values()) == 200_002 and counts["early"] == 2
    # The last name to fit may have had no room for its thread's.
    assert faults(profile)["Spans that found no room"] - counts["[lost]"] in (0, 1)
    assert resident["after"] - resident["before"] < MIB


def test_misuse_is_counted_and_spoils_no_other_span(play):
    profile, _ = play("misuse")
    # Most spans of the tower have next to no time of their own.
    tower = {";".join(["tower"] * depth): 1 for depth in range(1, 257)}
    assert totals(profile) == {"twice": 1, "next": 1, "next;child": 1, "first": 1,
                               "first;second": 1, "last": 1, **tower}
    assert faults(profile) == {
        "Spans ended twice": 1, "Spans still open when an enclosing span ended": 1,
        "Spans ended on another thread": 300, "Spans still open when their thread ended": 1,
        "Spans begun with 256 already open": 4}


def test_the_stack_walk_is_in_no_spans_time(play):
    """The walks of 1000 frames are over 95% of the time. A try fails only if it is preempted in the
    rest, so the best of a few is taken."""
    def share(profile, printed):
        profile.path.unlink()
        return profile.total("time") / printed["whole"]
    assert any(share(*play("overhead")) < 0.5 for _ in range(5))


def test_threads_share_a_separate_profile(play, tmp_path):
    own, printed = play("separate")
    assert totals(own) == {"own": 1} and not faults(own)
    shared = Profile(tmp_path / "shared.pb.gz")
    assert totals(shared) == {"request": 1, "worker": 4,
                              **{f"worker;step {i}": 80 for i in range(500)}}
    assert totals(shared, "time")["request"] >= printed["waited"] * (1 - CLOCK_ERROR)
    assert printed["after"] - printed["before"] < MIB

    message = Message(gzip.decompress(shared.path.read_bytes()))
    for table in (4, 5):  # Locations and functions are numbered without gaps.
        ids = sorted(entry.number(1) for entry in message.messages(table))
        assert ids == list(range(1, len(ids) + 1))
    empty = Message(gzip.decompress((tmp_path / "empty.pb.gz").read_bytes()))
    assert not empty.fields[2] and len(empty.fields[1]) == 2
    assert empty.number(9) > message.number(9) > 0 and empty.fields[11]  # Time and period type.
    assert go_pprof_top(tmp_path / "empty.pb.gz") == {}


def test_a_span_open_across_a_fork_ends_in_the_parent_only(play):
    profile, _ = play("forked")
    assert totals(profile) == {"across": 1, "across;after": 1, "after": 1, "forked;once;stacked": 1}
    assert not faults(profile)


def test_each_start_has_only_its_own_spans(program, tmp_path):
    run(program, "restarted", cwd=tmp_path)
    for number in range(3):
        profile = only_profile(tmp_path / str(number), "spans")
        own = {path: count for path, count in totals(profile).items()
               if not path.endswith(("outer", "inner"))}
        assert own == {"restarted;once;within": number + 1}
        assert not faults(profile)


def test_totals_survive_a_kill(play):
    assert totals(play("killed", status=None)[0], key=leaf) == {"doomed": 1234}


def test_without_profiling_nothing_happens(program):
    assert run(program, "off").stderr == ""
