"""Stands in for an OTLP receiver. It holds a request to each rule and recommendation of the
schema, and to the limits that Pyroscope applies to OTLP."""
from receiver_pyroscope import (BURST, MAX_DEPTH, TOO_OLD, PyroscopeStore, Row, Stored, decode,
                                schema, unique)
from receivers import Reply

PATH = "/v1development/profiles"
CONTENT_TYPE = "application/x-protobuf"


def protobuf_reply(status, message):
    return Reply(status, message.SerializeToString(), {"Content-Type": CONTENT_TYPE})


def error_status(status, message):
    return protobuf_reply(status, schema("otlp").Status(code=3, message=message))


def partial_success(rejected, message):
    return protobuf_reply(200, schema("otlp").ExportProfilesServiceResponse(
        partial_success={"rejected_profiles": rejected, "error_message": message}))


def value_of(any_value):
    value = getattr(any_value, any_value.WhichOneof("value"))
    return [value_of(item) for item in value.values] if hasattr(value, "values") else value


class Table:
    """Reads each entry once, and notes which were never asked for."""

    def __init__(self, entries, zero, read=lambda entry: entry):
        self.entries, self.read = list(entries), read
        encoded = [entry.encode() if isinstance(entry, str) else entry.SerializeToString()
                   for entry in self.entries]
        assert encoded[0] == zero, "entry 0 is not the zero value"
        assert len(set(encoded)) == len(encoded), "an entry is there twice"
        self.seen = {}

    def __getitem__(self, index):
        if index not in self.seen:
            assert index >= 0
            self.seen[index] = self.read(self.entries[index])
        return self.seen[index]

    def unused(self):
        return set(range(1, len(self.entries))) - set(self.seen)


class Dictionary:
    def __init__(self, message):
        self.strings = Table(message.string_table, b"")
        self.attributes = Table(message.attribute_table, b"", self.read_attribute)
        self.mappings = Table(message.mapping_table, b"", self.read_mapping)
        self.functions = Table(message.function_table, b"", self.read_function)
        self.locations = Table(message.location_table, b"", self.read_location)
        self.stacks = Table(message.stack_table, b"", self.read_stack)
        self.links = Table(message.link_table, b"\x0a\x10" + bytes(16) + b"\x12\x08" + bytes(8))
        assert all(len(string.encode()) <= 65535 for string in message.string_table)

    def read_attribute(self, entry):
        assert entry.key_strindex and not entry.unit_strindex
        return self.strings[entry.key_strindex], value_of(entry.value)

    def attributes_of(self, entry):
        return unique([self.attributes[index] for index in entry.attribute_indices])

    def read_mapping(self, entry):
        return {"file": self.strings[entry.filename_strindex], **self.attributes_of(entry)}

    def read_function(self, entry):
        name, _, _ = (self.strings[index] for index in (
            entry.name_strindex, entry.system_name_strindex, entry.filename_strindex))
        assert name
        return name

    def read_location(self, entry):
        assert entry.lines
        return {"names": [self.functions[line.function_index] for line in entry.lines],
                "mapping": self.mappings[entry.mapping_index], **self.attributes_of(entry)}

    def read_stack(self, entry):
        assert len(entry.location_indices) <= MAX_DEPTH
        return tuple(name for index in entry.location_indices
                     for name in self.locations[index]["names"])

    def read_row(self, sample):
        labels = self.attributes_of(sample)
        if sample.link_index:
            link = self.links[sample.link_index]
            assert (len(link.trace_id), len(link.span_id)) == (16, 8)
            assert any(link.trace_id) and any(link.span_id)
            labels |= {"trace_id": link.trace_id.hex(), "span_id": link.span_id.hex()}
        [value] = sample.values
        return Row(self.stacks[sample.stack_index], labels, value)


def copied_bytes(dictionary, profile):
    """About what Pyroscope adds, by copying each mapping for each sample that uses it."""
    mappings = [location.mapping_index for location in dictionary.location_table]
    counts = [len({mappings[index] for index in stack.location_indices})
              for stack in dictionary.stack_table]
    return 36 * sum(counts[sample.stack_index] for sample in profile.samples)


class OtlpReceiver(PyroscopeStore):
    """As in Pyroscope, a count of CPU samples becomes time, and any other profile is named after
    its period type. The name is an arrival's kind too."""

    def __init__(self, **options):
        super().__init__(**options)
        self.schema = schema("otlp")
        self.dictionaries = []
        self.ids = set()

    def receive(self, request):
        self.check_headers(request, PATH, CONTENT_TYPE)
        content = request.content()
        message = decode(self.schema.ExportProfilesServiceRequest, content)
        dictionary = Dictionary(message.dictionary)
        [resource] = message.resource_profiles
        [scope] = resource.scope_profiles
        labels = unique([(pair.key, value_of(pair.value)) for pair in resource.resource.attributes])
        assert labels["service.name"] and scope.scope.name and scope.scope.version
        [profile] = scope.profiles  # Each is limited by itself, so a retry could count twice.
        if not self.is_timely(profile.time_unix_nano):
            return Reply(400, TOO_OLD, {"Content-Type": "text/plain"})

        assert len(profile.profile_id) == 16 and any(profile.profile_id)
        assert profile.profile_id not in self.ids
        self.ids.add(profile.profile_id)
        assert profile.time_unix_nano and profile.period and profile.samples
        dictionary.attributes_of(profile)
        identities = {(sample.stack_index, frozenset(sample.attribute_indices), sample.link_index)
                      for sample in profile.samples}
        assert len(identities) == len(profile.samples), "equal samples were not combined"
        assert len(content) + copied_bytes(message.dictionary, profile) <= BURST

        words = [dictionary.strings[index] for pair in (profile.sample_type, profile.period_type)
                 for index in (pair.type_strindex, pair.unit_strindex)]
        name, rows = words[2], [dictionary.read_row(sample) for sample in profile.samples]
        if words == ["samples", "count", "cpu", "nanoseconds"]:
            name, words[:2] = "process_cpu", words[2:]
            rows = [row._replace(value=row.value * profile.period) for row in rows]
        self.store(Stored(":".join([name, *words]), labels, profile.time_unix_nano, rows))
        for name, table in vars(dictionary).items():
            assert not table.unused(), f"some {name} are not referred to"
        self.dictionaries.append(dictionary)
        self.note_arrival(name)
        return protobuf_reply(200, self.schema.ExportProfilesServiceResponse())
