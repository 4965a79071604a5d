"""Writes small pprof files, without wick's own encoder."""
import gzip
import time


def varint(number):
    number &= (1 << 64) - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    return b"".join(varint(tag << 3) + varint(value) if isinstance(value, int)
                    else varint(tag << 3 | 2) + varint(len(value)) + value
                    for tag, value in fields)


def write_profile(path, stacks, *, measure=("cpu", "milliseconds"), start_s=0, comment=None,
                  binary="/opt/app", build_id="b1", duration_s=0, period=0, count=None,
                  libraries=None):
    """`stacks` maps "root;leaf", or ("root;leaf", "key=value"), to a value. With `count`, the name
    of a further sample type, each value is a pair that starts with that. `libraries` has the path
    for each function that is not in `binary`."""
    strings, ids = {"": 0}, {}

    def text(string):
        return strings.setdefault(string, len(strings))

    fields = [(1, message((1, text(measure[0])), (2, text(measure[1])))),
              (9, round(start_s * 1000) * 10**6), (10, round(duration_s * 10**9)),
              (3, message((1, 1), (2, 0x1000), (3, 0x9000), (5, text(binary)),
                          (6, text(build_id)), (7, 1)))]
    if count:
        fields.insert(0, (1, message((1, text(count)), (2, text("count")))))
    if period:
        of = (count, "count") if count == "contentions" else measure
        fields += [(11, message((1, text(of[0])), (2, text(of[1])))), (12, period)]
    for key, value in stacks.items():
        stack, *labels = (key,) if isinstance(key, str) else key
        frames = [(1, ids.setdefault(name, len(ids) + 1)) for name in reversed(stack.split(";"))]
        pairs = [(3, message(*enumerate(map(text, label.split("=")), 1))) for label in labels]
        values = [(2, each) for each in (value if count else [value])]
        fields.append((2, message(*frames, *values, *pairs)))
    mappings = {}
    for name, library in (libraries or {}).items():
        mappings[name] = len(mappings) + 2
        fields.append((3, message((1, mappings[name]), (5, text(library)), (7, 1))))
    for name, number in ids.items():
        fields.append((5, message((1, number), (2, text(name)), (4, text("src/app.c")))))
        fields.append((4, message((1, number), (2, mappings.get(name, 1)), (3, 0x1000 + number),
                                  (4, message((1, number), (2, 10 * number))))))
    if comment:
        fields.append((13, text(comment)))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(message(*fields, *((6, s.encode()) for s in strings))))
    return path


def write_samples(path, samples, types=(("cpu", "nanoseconds"),), age_s=0, drop_frames="",
                  default="", period=0, modules=(), time_ns=0, duration_ns=0, comment=""):
    """Each sample is (names from the leaf, values, labels). A name that is a number is a bare
    address. Each name in `modules` has a mapping of its own. A period is of the last type."""
    strings, places = {b"": 0}, {}

    def text(string):
        return strings.setdefault(string.encode(errors="surrogateescape"), len(strings))

    def label(key, value):
        return message((1, text(key)), (3, value) if isinstance(value, int) else (2, text(value)))

    fields = [(1, message((1, text(name)), (2, text(unit)))) for name, unit in types]
    fields += [(9, time_ns or time.time_ns() - age_s * 10**9), (10, duration_ns)]
    fields += [(7, text(drop_frames)), (14, text(default))] + [(13, text(comment))] * bool(comment)
    fields += [(11, fields[len(types) - 1][1]), (12, period)] if period else []
    mappings = {name: id_ for id_, name in enumerate(modules, 1)}
    fields += [(3, message((1, id_), (5, text(name)))) for name, id_ in mappings.items()]
    for stack, values, labels in samples:
        ids = b"".join(varint(places.setdefault(name, len(places) + 1)) for name in stack)
        fields.append((2, message((1, ids), (2, b"".join(map(varint, values))),
                                  *((3, label(*pair)) for pair in labels.items()))))
    for name, id_ in places.items():
        if isinstance(name, int):
            fields.append((4, message((1, id_), (3, name))))
        else:
            fields += [(5, message((1, id_), (2, text(name)))),
                       (4, message((1, id_), (2, mappings.get(name, 0)), (4, message((1, id_)))))]
    path.write_bytes(message(*fields, *((6, string) for string in strings)))
    return path
