"""The Pyroscope uploader. What `service` is a parameter of holds for OTLP too, which shares the
code that fits a profile to the server's limits."""
import collections
import json
import random

import pytest

from handmade import write_samples as write
from pprof import only_profile
from receiver_otlp import OtlpReceiver
from receiver_pyroscope import PyroscopeReceiver, connect_error
from support import CORPUS, needs_corpus, wick

CPU = "process_cpu:cpu:nanoseconds:cpu:nanoseconds"
TRACE, SPAN = "0123456789abcdef" * 2, "fedcba9876543210"


class Service:
    def __init__(self, option, receiver, folder):
        self.option, self.receiver, self.folder = option, receiver, folder

    def push(self, *arguments, status=0):
        result = wick("push", self.option, self.receiver.url, *arguments, status=None)
        self.receiver.check()
        assert result.returncode == status, result.stderr
        return result

    def send(self, samples, *arguments, kind="cpu", status=0, **options):
        path = write(self.folder / "made.pb", samples, **options)
        return self.push("--kind", kind, *arguments, path, status=status)

    def rows(self, sample_type="cpu"):
        return [row for stored in self.receiver.stored if stored.id.split(":")[1] == sample_type
                for row in stored.rows]

    def total(self, sample_type="cpu"):
        return (sum(row.value for row in self.rows(sample_type))
                - sum(row.value for row in self.rows(f"{sample_type}_negative")))

    def by(self, key, sample_type="cpu"):
        totals = collections.Counter()
        for row in self.rows(sample_type):
            totals[row.labels.get(key)] += row.value
        return totals


@pytest.fixture(params=["pyroscope", "otlp"])
def service(request, tmp_path):
    with {"pyroscope": PyroscopeReceiver, "otlp": OtlpReceiver}[request.param]() as receiver:
        yield Service(f"--{request.param}", receiver, tmp_path)


@pytest.fixture
def pyroscope(tmp_path):
    with PyroscopeReceiver() as receiver:
        yield Service("--pyroscope", receiver, tmp_path)


@pytest.fixture(scope="module")
def real_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    wick("run", "-o", folder, "--", "/usr/bin/python3", "-c", """if True:
        import threading, time
        def work():
            held = [bytes(1000) * 900 for _ in range(20)]
            while time.thread_time() < 0.05: pass
        threads = [threading.Thread(target=work) for _ in range(2)]
        for thread in threads: thread.start()
        for thread in threads: thread.join()""")
    return folder


def test_a_real_run_keeps_its_totals(service, real_run):
    service.push("--service", "shop", "--label", "region=north", real_run)
    for kind, measure in [("cpu", "cpu"), ("wall", "wall"), ("allocs", "alloc_space")]:
        assert service.total(measure) == only_profile(real_run, kind).total(measure) > 0
    [peak] = [total for id_, total in service.receiver.totals().items()
              if id_.startswith("memory_peak:inuse_space:")]
    assert peak == only_profile(real_run, "peak").total("inuse_space")
    for stored in service.receiver.stored:
        assert {"shop", "north"} <= set(stored.labels.values())
        assert not any({"pid", "tid"} & set(row.labels) for row in stored.rows)


def test_kinds_get_the_usual_ids(pyroscope, real_run):
    pyroscope.push(real_run)
    assert {CPU, "wall:wall:nanoseconds:wall:nanoseconds", "memory:alloc_space:bytes:space:bytes",
            "memory_peak:inuse_space:bytes:space:bytes"} <= set(pyroscope.receiver.totals())


def test_goroutines_get_their_usual_id(pyroscope):
    pyroscope.send([(["f"], [2], {})], kind="threads", types=[("goroutine", "count")])
    assert pyroscope.receiver.totals() == {"goroutine:goroutine:count:goroutine:count": 2}


def test_kinds_with_the_same_types_do_not_collide(service):
    kinds = ["heap", "peak", "mapped", "block", "mutex", "memory", "inuse", "memory_peak",
             "resident", "faults"]
    for kind in kinds:
        service.send([(["f"], [1], {})], kind=kind, types=[("inuse_space", "bytes")])
    assert list(service.receiver.totals().values()) == [1] * len(kinds)


def test_faults_are_a_window_under_a_name_of_their_own(service):
    samples = [(stack, [1, 4096], labels) for stack, _, labels in crowd(16100)]
    types = [("faults", "count"), ("space", "bytes")]
    service.push(write(service.folder / "made.pb", samples, types))
    assert {id_.split(":")[0] for id_ in service.receiver.totals()} == {"faults"}
    assert service.total("space") == 16100 * 4096 and len(service.rows("faults")) == 16100


def crowd(count):
    return [([f"leaf{i % 150}", f"middle{i // 150}", "main"], [1 + i // (count - 1) * 10**6],
             {"route": f"/{i % 3}"}) for i in range(count)]


def test_a_large_window_is_split_and_loses_nothing(service):
    samples = crowd(16500)
    service.send(samples)
    assert [(list(row.stack), [row.value], row.labels) for row in service.rows()] == samples
    times_ms = [stored.time_ns // 10**6 for stored in service.receiver.stored]
    assert len(set(times_ms)) == len(times_ms) == 2


def test_a_large_snapshot_is_folded_into_one_profile(service):
    service.send(crowd(16500), kind="heap", types=[("inuse_space", "bytes")])
    [stored] = service.receiver.stored
    assert service.by("route", "inuse_space") == {"/0": 5500, "/1": 5500, "/2": 5500 + 10**6}
    assert max(stored.rows, key=lambda row: row.value).stack == ("leaf149", "middle109", "main")
    folded = [row.stack for row in stored.rows if row.stack[0] == "[folded]"]
    assert folded and all(stack[1].startswith("middle") for stack in folded)


@pytest.mark.parametrize("kind", ["cpu", "heap"])
def test_long_names_stay_within_the_burst(service, kind):
    names = [f"{i}" + "é" * (9000 if i else 40000) for i in range(140)]
    service.send([([name, "main"], [1], {}) for name in names] + [(names, [5], {})], kind=kind)
    assert service.total() == 145
    assert (len(service.receiver.stored) == 1) == (kind == "heap")


def test_stacks_that_the_server_would_cut_or_drop(service):
    deep = [f"f{i}" for i in range(1200)]
    service.send([(deep, [1], {}), (deep[:1000], [2], {}), ([], [3], {}), ([0, 0x1234], [4], {}),
                  (["inner", "malloc", "main"], [5], {}), (["bad\udcff"], [6], {})],
                 drop_frames="malloc")
    assert {row.value: row.stack for row in service.rows()} == {
        1: (*deep[:999], "[truncated]"), 2: tuple(deep[:1000]), 3: ("[unknown]",),
        4: ("[unknown]", "0x1234"), 5: ("main",), 6: ("bad\ufffd",)}


def test_negative_values_get_a_type_of_their_own(service):
    service.send([(["a"], [5, -2], {}), (["b"], [0, 7], {})],
                 types=[("cache-misses", "count"), ("cpu", "nanoseconds")])
    assert [[row.value for row in service.rows(name)]
            for name in ("cache_misses", "cpu", "cpu_negative")] == [[5], [7], [2]]


def test_processes_and_threads_make_no_series(service):
    service.send([(["f"], [1], {"pid": i, "tid": str(i), "thread": f"pool-{i}-io{i}",
                                "process": "python3.11" if i % 2 else f"worker {i}"})
                  for i in range(1, 301)])
    assert sorted((*sorted(row.labels.values()), row.value) for row in service.rows()) == [
        ("pool-*-io*", "python3.11", 150), ("pool-*-io*", "worker *", 150)]


def test_series_are_bounded_across_uploads(service):
    paths = [write(service.folder / f"{part}.pb",
                   [(["f"], [1], {"request": f"{part}.{i}", "route": "/"}) for i in range(50)])
             for part in range(3)]
    service.push("--kind", "cpu", *paths)
    if len({stored.time_ns // (3600 * 10**9) for stored in service.receiver.stored}) > 1:
        pytest.skip("the hour turned")
    assert service.by("route") == {"/": 150}
    assert service.by("request")["[overflow]"] == 150 - 64


def test_labels_that_are_left_out_are_told_of(service):
    path = write(service.folder / "cpu.pb", [(["f"], [1], {f"k{i:02}": "v" for i in range(30)})])
    assert service.push(path).stderr.count("the label k24 is left out") == 1


def test_sets_are_bounded_and_trace_ids_are_kept(service):
    service.send([(["f"], [1], {"a": f"{i % 30}", "b": f"{i // 30}", "trace_id": TRACE.upper(),
                                "span_id": f"{i + 1:016x}"}) for i in range(900)])
    assert len(service.receiver.series) == 201
    assert service.by("trace_id") == {TRACE: 900} and len(service.by("span_id")) == 900


@pytest.mark.parametrize("seed", range(2))
def test_random_profiles_keep_their_totals(service, seed):
    chance = random.Random(seed)
    words = ["", "a.b", "a_b", "a-b", "__name__", "service_name", "service.name", "9", "\udc80",
             "\udc81", "ü" * 3000, "trace_id", "span_id", "profile_id", "thread", "thread.name",
             "zone", "0" * 16, SPAN, TRACE, *(f"word{i}" for i in range(80))]
    samples = [(chance.choices([*words, 0, 1], k=chance.choice([0, 1, 5, 30])),
                [chance.choice([0, 1, -3, 1 << 50]) for _ in range(2)],
                {key: chance.choice([*words, 7])
                 for key in chance.sample(words[1:], chance.choice([0, 1, 2, 3, 60]))})
               for _ in range(300)]
    service.send(samples, "--label", "zone=1", types=[("a:b", ""), ("cpu", "nanoseconds")])
    for column, name in enumerate(["a_b", "cpu"]):
        assert service.total(name) == sum(values[column] for _, values, _ in samples)


@needs_corpus
@pytest.mark.parametrize("name", [
    "pprof/go126-heap.pb.gz", "pprof/go126-cpu-diff.pb.gz",
    "pprof/ebpf-partly-symbolized.pb.gz", "folded/vertx.folded"])
def test_foreign_profiles_keep_their_totals(service, name):
    service.push("--now", CORPUS / name)
    info = json.loads(wick("info", "--json", CORPUS / name).stdout)
    totals = {measure["type"]: measure["total"] for measure in info["sample_types"]}
    if service.option == "--otlp" and name.startswith(("pprof/go126-cpu", "pprof/ebpf")):
        count = totals.pop("samples")  # It is stored as time.
        totals.setdefault("cpu", count * info["period"])
    assert {type_: service.total(type_) for type_ in totals} == totals


def test_an_old_profile_is_refused_with_advice(service):
    assert "wick push --now" in service.send([(["f"], [1], {})], age_s=4000, status=1).stderr
    service.send([(["f"], [1], {})], "--now", age_s=4000)
    assert service.total() == 1


def test_labels_that_cannot_be_sent_are_refused_first(service):
    many = [word for i in range(25) for word in ("--label", f"key{i}=v")]
    for labels, complaint in [(many, "at most 24"), (["--label", "service.name=x"], "--service")]:
        path = write(service.folder / "cpu.pb", [(["f"], [1], {})])
        result = wick("push", service.option, service.receiver.url, *labels, path, status=None)
        assert result.returncode != 0 and complaint in result.stderr
    assert not service.receiver.requests


@pytest.mark.parametrize("suffix", ["", "/", "/push.v1.PusherService/Push"])
def test_the_address_and_the_tenant(tmp_path, suffix):
    with PyroscopeReceiver(tenant="team-a") as receiver:
        wick("push", "--pyroscope", receiver.url + suffix, "--pyroscope-tenant", "team-a",
             write(tmp_path / "cpu.pb", [(["f"], [3], {})]))
    assert receiver.totals() == {CPU: 3}


def test_a_refusal_is_told_in_the_servers_words(pyroscope):
    pyroscope.receiver.fail(connect_error(400, "invalid_argument", "no \x1b[31mroom"))
    said = pyroscope.send([(["f"], [1], {})], status=1).stderr
    assert "status 400: no \\x1b[31mroom" in said and len(pyroscope.receiver.requests) == 1
