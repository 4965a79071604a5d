"""Stands in for Pyroscope with its default limits. It also refuses whatever the real server would
drop or cut in silence."""
import collections
import functools
import gzip
import importlib.util
import json
import re
import tempfile
import time
import uuid

from receivers import Arrival, Receiver, Reply
from support import ROOT, run

PATH = "/push.v1.PusherService/Push"
MAX_SAMPLES, BURST, MAX_DEPTH, MAX_SERIES = 16000, 2 << 20, 1000, 5000
ID_DIGITS = {"trace_id": 32, "span_id": 16}
TOO_OLD = "profile is outside of ingestion window"

# One sample type of a profile. `id` is Grafana's profile type id.
Stored = collections.namedtuple("Stored", "id labels time_ns rows")
Row = collections.namedtuple("Row", "stack labels value")  # The stack is names, the leaf first.


@functools.cache
def schema(name):
    """The module that protoc makes of tests/schemas/NAME.proto."""
    with tempfile.TemporaryDirectory() as folder:
        run("protoc", "-I", ROOT / "tests" / "schemas", "--python_out", folder, f"{name}.proto")
        spec = importlib.util.spec_from_file_location(name, f"{folder}/{name}_pb2.py")
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    return module


def decode(message_type, data):
    message = message_type.FromString(data)
    size = message.ByteSize()
    message.DiscardUnknownFields()
    assert message.ByteSize() == size, "a field is unknown, or has the wrong wire type"
    return message


def unique(pairs):
    result = dict(pairs)
    assert len(result) == len(pairs), f"a key is repeated in {pairs}"
    return result


class PyroscopeStore(Receiver):
    """The checks that hold for each of the server's protocols."""

    def __init__(self, tenant=None, authorization=None, **options):
        super().__init__(**options)
        self.tenant, self.authorization = tenant, authorization
        self.stored = []
        self.series = set()

    def check_headers(self, request, path, content_type):
        assert (request.method, request.path) == ("POST", path)
        assert request.headers["Content-Type"] == content_type
        assert request.headers["X-Scope-OrgID"] == self.tenant
        assert request.headers["Authorization"] == self.authorization

    @staticmethod
    def is_timely(time_ns):
        return time_ns == 0 or -3600 < time_ns / 1e9 - time.time() < 600

    def check_series(self, stored, labels):
        for key, digits in ID_DIGITS.items():
            if re.fullmatch(f"[0-9a-f]{{{digits}}}", labels.get(key, "")):
                del labels[key]
        labels = unique([*stored.labels.items(), *labels.items()])
        assert len(labels) <= 30
        for key, value in labels.items():
            assert 0 < len(key.encode()) <= 1024 and 0 < len(value.encode()) <= 2048
        self.series.add((stored.id, frozenset(labels.items())))

    def store(self, stored):
        assert re.fullmatch(r"[^:]+:[^:-]+(:[^:]+){3}", stored.id), stored.id
        assert len(stored.rows) <= MAX_SAMPLES
        assert all(row.stack and row.value > 0 for row in stored.rows)
        for labels in {tuple(row.labels.items()) for row in stored.rows}:
            self.check_series(stored, dict(labels))
        assert len(self.series) <= MAX_SERIES
        self.stored.append(stored)

    def rows(self, type_id):
        return [row for stored in self.stored if stored.id == type_id for row in stored.rows]

    def totals(self):
        """By profile type id."""
        return {id_: sum(row.value for row in self.rows(id_))
                for id_ in {stored.id for stored in self.stored}}

    def note_arrival(self, kind):
        last = self.stored[-1]
        self.arrivals.append(Arrival(kind, last.time_ns, sum(row.value for row in last.rows)))


def connect_error(status, code, message):
    return Reply(status, json.dumps({"code": code, "message": message}),
                 {"Content-Type": "application/json"})


def read_samples(profile):
    """(stack, labels, values) for each."""
    text = list(profile.string_table)
    assert text[0] == "" and all(len(string.encode()) <= 65535 for string in text)
    assert not profile.drop_frames, "the server does not apply drop_frames"
    functions = unique([(function.id, text[function.name]) for function in profile.function])
    mappings = {0, *(mapping.id for mapping in profile.mapping)}
    places = unique([(place.id, [functions[line.function_id] for line in place.line])
                     for place in profile.location])
    assert 0 not in functions and 0 not in places and all(places.values())
    assert all(place.mapping_id in mappings for place in profile.location)
    for sample in profile.sample:
        assert len(sample.location_id) <= MAX_DEPTH
        assert len(sample.value) == len(profile.sample_type)
        assert min(sample.value) >= 0 and any(sample.value)
        yield (tuple(name for id_ in sample.location_id for name in places[id_]),
               unique([(text[label.key], text[label.str]) for label in sample.label]),
               list(sample.value))


class PyroscopeReceiver(PyroscopeStore):
    """An arrival's kind is its `__name__`."""

    def __init__(self, **options):
        super().__init__(**options)
        self.schema = schema("pyroscope")

    def receive(self, request):
        self.check_headers(request, PATH, "application/proto")
        [series] = decode(self.schema.PushRequest, request.content()).series
        [raw] = series.samples  # A retried batch could count twice.
        uuid.UUID(raw.ID)
        labels = unique([(pair.name, pair.value) for pair in series.labels])
        assert labels["__delta__"] == "false" and labels["service_name"]

        plain = gzip.decompress(raw.raw_profile)
        assert len(plain) + sum(len(k + v) for k, v in labels.items()) <= BURST
        profile = decode(self.schema.Profile, plain)
        if not self.is_timely(profile.time_nanos):
            return connect_error(400, "invalid_argument", TOO_OLD)
        assert profile.sample_type and len(profile.sample) <= MAX_SAMPLES
        samples = list(read_samples(profile))
        for key in {key for _, pairs, _ in samples for key in pairs} | set(labels):
            assert re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII), key

        for column, measure in enumerate(profile.sample_type):
            words = [profile.string_table[index] for pair in (measure, profile.period_type)
                     for index in (pair.type, pair.unit)]
            rows = [Row(stack, pairs, values[column])
                    for stack, pairs, values in samples if values[column]]
            self.store(Stored(":".join([labels["__name__"], *words]), labels, profile.time_nanos,
                              rows))
        self.note_arrival(labels["__name__"])
        return Reply(200, b"", {"Content-Type": "application/proto"})
