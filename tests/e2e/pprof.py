"""Reads pprof files for the tests, sharing no code with wick. Field numbers are profile.proto's."""
import gzip
from collections import defaultdict, namedtuple

from support import run

Mapping = namedtuple("Mapping", "start limit offset file build_id")
# `names` begins with the innermost inlined function, and ends with the one that holds the address.
Location = namedtuple("Location", "address mapping names")
VARINT, BYTES = 0, 2


class Sample(namedtuple("Sample", "locations values labels")):
    """`locations` begins with the leaf; `values` is keyed by sample type."""

    @property
    def names(self):
        return [name for location in self.locations for name in location.names]


def read_varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at


class Message:
    def __init__(self, data):
        self.fields = defaultdict(list)
        at = 0
        while at < len(data):
            key, at = read_varint(data, at)
            assert key & 7 in (VARINT, BYTES), f"wire type {key & 7} is not used by pprof"
            value, at = read_varint(data, at)
            if key & 7 == BYTES:
                value, at = data[at:at + value], at + value
            self.fields[key >> 3].append(value)
        assert at == len(data), "a field runs past the end of its message"

    def number(self, field):
        return self.fields[field][-1] if self.fields[field] else 0

    def numbers(self, field):
        """A repeated integer field, packed or not."""
        for value in self.fields[field]:
            if isinstance(value, int):
                yield value
                continue
            at = 0
            while at < len(value):
                number, at = read_varint(value, at)
                yield number

    def messages(self, field):
        return [Message(data) for data in self.fields[field]]


class Profile:
    def __init__(self, path, system_names=False):
        self.path = path
        message = Message(gzip.decompress(path.read_bytes()))
        text = [string.decode(errors="replace") for string in message.fields[6]]
        types = [text[kind.number(1)] for kind in message.messages(1)]
        functions = {f.number(1): system_names and text[f.number(3)] or text[f.number(2)]
                     for f in message.messages(5)}
        mappings = {m.number(1): Mapping(m.number(2), m.number(3), m.number(4),
                                         text[m.number(5)], text[m.number(6)])
                    for m in message.messages(3)}
        locations = {
            place.number(1): Location(place.number(3), mappings.get(place.number(2)), tuple(
                functions[line.number(1)] for line in place.messages(4)))
            for place in message.messages(4)}
        self.period = message.number(12)
        self.all_comments = [text[number] for number in message.numbers(13)]
        self.comments = [comment for comment in self.all_comments
                         if not comment.startswith(("Run: ", "Threshold: "))]
        self.samples = [
            Sample([locations[id_] for id_ in sample.numbers(1)],
                   dict(zip(types, sample.numbers(2))),
                   {text[label.number(1)]: text[label.number(2)] or label.number(3)
                    for label in sample.messages(3)})
            for sample in message.messages(2)]

    def total(self, sample_type, where=lambda sample: True):
        return sum(sample.values[sample_type] for sample in self.samples if where(sample))

    def cumulative(self, sample_type, function):
        return self.total(sample_type, lambda sample: function in sample.names)


def only_profile(folder, kind="cpu"):
    """The one profile of a kind that a run left in `folder`."""
    paths = list(folder.rglob(f"{kind}-*.pb.gz"))
    assert len(paths) == 1, f"{folder} holds {len(paths)} {kind} profiles"
    return Profile(paths[0])


def go_pprof_top(path):
    """{function: cumulative nanoseconds} by `go tool pprof`, from the names in the file alone."""
    report = run("go", "tool", "pprof", "-top", "-symbolize=none", "-unit=ns", "-nodefraction=0",
                 "-nodecount=1000000", path).stdout
    rows = [line.split(None, 5) for line in report.partition("cum%\n")[2].splitlines()]
    return {row[5].removesuffix(" (inline)"): float(row[3].removesuffix("ns")) for row in rows}
