"""What readelf and objdump say about the code at a profile's addresses."""
import functools
import re
from pathlib import Path

from support import run


def readelf(path, *options):
    return run("readelf", "--wide", *options, path, status=None).stdout


class Binary:
    def __init__(self, path):
        self.path = path
        headers = readelf(path, "--file-header", "--segments", "--notes")
        self.entry = int(re.search(r"Entry point address: +(\w+)", headers)[1], 16)
        self.build_id = re.search(r"Build ID: (\w+)", headers)[1]
        self.segments = [[int(number, 16) for number in row]
                         for row in re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+)", headers)]

    def address_of(self, location):
        """Where the file's own tables put a location of a running process."""
        offset = location.address - location.mapping.start + location.mapping.offset
        (address,) = [offset - start + loaded_at for start, loaded_at, size in self.segments
                      if start <= offset < start + size]
        return address

    @functools.cached_property
    def symbol_table(self):
        """(start, end, name) of every symbol that may be code."""
        debug_file = Path("/usr/lib/debug/.build-id", self.build_id[:2],
                          self.build_id[2:] + ".debug")
        tables = "".join(readelf(path, "--syms") for path in (self.path, debug_file))
        rows = re.findall(r": (\w+) +(\w+) (?:I?FUNC|NOTYPE) +\w+ +\w+ +\d+ ([^@\s]+)", tables)
        return [(int(start, 16), int(start, 16) + int(size, 0), name) for start, size, name in rows]

    @functools.cached_property
    def frame_ranges(self):
        table = readelf(self.path, "--debug-dump=frames,no-follow-links")
        return [(int(start, 16), int(end, 16))
                for start, end in re.findall(r"FDE cie=\w+ pc=(\w+)\.\.(\w+)", table)]

    def symbols_at(self, address):
        return {name for start, end, name in self.symbol_table if start <= address < end}

    def aliases_of(self, names):
        """Every name of the functions that have one of these names."""
        starts = {start for start, _, name in self.symbol_table if name in names}
        return {name for start, _, name in self.symbol_table if start in starts}

    @functools.cached_property
    def stubs(self):
        """(start, name) of every PLT stub."""
        stubs = run("objdump", "-d", "-j", ".plt", "-j", ".plt.got", "-j", ".plt.sec", self.path,
                    status=None).stdout
        return [(int(start, 16), name) for start, name in re.findall(r"(\w+) <(.+)>:", stubs)]

    def labels_at(self, address):
        """Stubs and assembly labels have no size: each reaches to whatever starts next."""
        starts = [*((start, name, True) for start, name in self.stubs),
                  *((start, name, start == end) for start, end, name in self.symbol_table),
                  *((start, None, False) for start, _ in self.frame_ranges)]
        nearest = max((start for start, _, _ in starts if start <= address), default=None)
        return {name for start, name, sizeless in starts if start == nearest and sizeless}

    def function_start(self, address):
        """By the unwind tables. None where they do not cover the address."""
        return next((start for start, end in self.frame_ranges if start <= address < end), None)


@functools.cache
def binary(path):
    return Binary(path)


def in_a_file(location):
    return location.mapping is not None and location.mapping.file.startswith("/")


@functools.cache
def is_thread_root(location):
    """True in a program's or the loader's entry code, and in the clone that starts a thread."""
    if not in_a_file(location):
        return False
    file = binary(location.mapping.file)
    address = file.address_of(location)
    entry_code_bytes = 80
    return (0 <= address - file.entry < entry_code_bytes
            or bool(file.symbols_at(address) & {"clone", "clone3", "__clone3"}))


def true_names(location):
    """The names that the function holding a location may go by."""
    file = binary(location.mapping.file)
    address = file.address_of(location)
    symbols = file.symbols_at(address)
    if symbols:
        # The compiler's pieces of a function, such as f.cold and f.part.0, may go by any name of f.
        wholes = {name.partition(".")[0] for name in symbols if "." in name}
        names = symbols | wholes | file.aliases_of(wholes)
        return names | {name.removeprefix("__GI_") for name in names}  # glibc's internal aliases
    unnamed = f"{Path(file.path).name}+{file.function_start(address) or address:#x}"
    return {unnamed} | file.labels_at(address)
