"""Programs take their own profiles through wick/capture.h."""
import gzip

import pytest

from pprof import Message, Profile, go_pprof_top, only_profile
from support import needs_root, BUILD, ROOT, run, wick

LINK = (f"-I{ROOT}/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-O0",
        "-lwick", "-lwick-profile", "-Wl,--no-as-needed", "-lgcc_s")
ALLOCATORS = ("before", "first", "paused", "second", "forgotten", "in_child")
FAULTS = "captures_faults.c"


@pytest.fixture
def play(build, tmp_path):
    """Runs a scenario with every allocation recorded, and gives what it printed."""
    def play(scenario, kinds="allocs", source="captures.c", **options):
        flags = ("--profiles", kinds) if kinds else ()
        return wick("run", "-o", tmp_path / "run", "--heap-interval", "1", *flags, "--",
                    build(source, *LINK), scenario, tmp_path, **options).stdout
    return play


@pytest.fixture
def taken(tmp_path):
    return lambda name: Profile(tmp_path / f"{name}.pb.gz")


def allocations(profile):
    counts = {name: profile.cumulative("alloc_objects", name) for name in ALLOCATORS}
    return {name: count for name, count in counts.items() if count}


def window(profile):
    """Its start and its length."""
    message = Message(gzip.decompress(profile.path.read_bytes()))
    return message.number(9), message.number(10)


def test_pause_and_reset_touch_one_capture_only(play, taken, tmp_path):
    pause_ns, elapsed_ns = map(int, play("controls").split())
    assert allocations(taken("paused")) == {"first": 2, "second": 8}
    assert 0 < window(taken("paused"))[1] <= elapsed_ns - pause_ns
    assert allocations(taken("reset")) == {"second": 32}

    everything = {"first": 2, "paused": 4, "second": 40, "forgotten": 16}
    assert allocations(taken("plain")) == everything
    assert window(taken("plain"))[1] > pause_ns
    assert allocations(only_profile(tmp_path / "run", "allocs")) == {"before": 1, **everything}


def test_windows_add_up_with_no_gap(play, taken, tmp_path):
    count = int(play("windows", "cpu,allocs"))
    allocs = [taken(f"allocs{i:02}").cumulative("alloc_objects", "churn") for i in range(20)]
    assert sum(allocs) == count > max(allocs)

    cpu = [taken(f"cpu{i:02}") for i in range(20)]
    whole = only_profile(tmp_path / "run").cumulative("cpu", "churn")
    assert sum(profile.cumulative("cpu", "churn") for profile in cpu) == whole > 0

    busiest = max(cpu, key=lambda profile: profile.cumulative("cpu", "churn"))
    assert go_pprof_top(busiest.path)["churn"] == busiest.cumulative("cpu", "churn")


def test_a_capture_covers_its_process_or_the_tree(play, taken):
    play("tree")
    assert allocations(taken("own")) == {"first": 2}
    assert allocations(taken("child")) == {"in_child": 3}
    assert allocations(taken("whole")) == {"first": 2, "in_child": 3}


def test_every_kind_can_be_taken_while_the_caller_waits(play, taken):
    play("every_kind", None)
    assert taken("threads").total("threads") == 2
    assert taken("wall").total("wall") > 0
    assert taken("heap").cumulative("inuse_objects", "first") == 2
    assert taken("peak").cumulative("inuse_objects", "first") >= 3
    assert allocations(taken("allocs")) == {"first": 1}


def test_a_custom_profile_is_a_kind(play, taken):
    play("custom", None)
    assert taken("pool").cumulative("inuse_amount", "custom") == 42


def test_a_program_reads_its_own_heap(play):
    assert set(play("read_self", "heap").splitlines()) >= {
        "triple captures first 4000", "triple captures second 7000",
        "call read_self first 4000", "call read_self second 7000", "holds 11000"}


def test_calls_with_no_profiling(build, tmp_path):
    run(build(FAULTS, *LINK), "off", tmp_path)


@pytest.mark.parametrize("scenario", ["misuse", "storm", "restart", "confined", "new_agent"])
def test_hard_conditions(play, scenario):
    play(scenario, "cpu", FAULTS)


def test_a_failed_take_loses_nothing(play, taken):
    play("tight_limits", source=FAULTS)
    assert taken("kept").cumulative("alloc_objects", "allocate") == 2


def test_nothing_is_sent_to_whoever_follows_a_dead_agent(play):
    assert play("dead_agent", "cpu", FAULTS, status=None) == "sent nothing\n"


@needs_root
def test_a_process_that_gave_up_root_sees_only_itself(play):
    play("dropped_root", "cpu", FAULTS)
