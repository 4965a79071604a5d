"""The table of folders in docs/architecture.md, held against the sources."""
import re

from support import ROOT

FOLDERS = {path.name for path in (ROOT / "src").iterdir() if path.is_dir()}


def documented_uses():
    rows = re.findall(r"^\| `src/(\w+)/`.*\|(.*)\|$", (ROOT / "docs/architecture.md").read_text(),
                      re.MULTILINE)
    named = {folder: FOLDERS & set(re.findall(r"\w+", cell)) for folder, cell in rows}
    return {folder: FOLDERS - named[folder] - {folder} if "all but" in cell else named[folder]
            for folder, cell in rows}


def below(folder, uses):
    """What a folder may use: those in its row, and what they may use in turn."""
    found, waiting = set(), set(uses[folder])
    while waiting:
        found.add(used := waiting.pop())
        waiting |= uses[used] - found
    return found


def test_the_table_has_every_folder_and_no_cycle():
    uses = documented_uses()
    assert set(uses) == FOLDERS
    assert [folder for folder in uses if folder in below(folder, uses)] == []


def test_each_folder_includes_only_what_the_table_allows():
    uses = documented_uses()
    includes = [(path.relative_to(ROOT / "src"), used) for path in (ROOT / "src").rglob("*.[chS]")
                for used in re.findall(r'^\s*#\s*include\s*"(?:\.\./)*(\w+)/', path.read_text(),
                                       re.MULTILINE) if used in FOLDERS]
    assert includes
    assert [f"{path} uses {used}" for path, used in includes
            if used not in {path.parts[0]} | below(path.parts[0], uses)] == []


def test_public_headers_include_nothing_private():
    included = {name for path in (ROOT / "include/wick").iterdir()
                for name in re.findall(r'#\s*include\s*["<](\w+)/', path.read_text())}
    assert "wick" in included and not included & FOLDERS


def test_no_subfolders_include_each_other():
    """Among the rooms of one folder. The files beside them are their common core, or their host.
    Not in the probe, whose features each keep their state in `struct thread`."""
    uses = {}
    for path in (ROOT / "src").glob("*/*/**/*.[ch]"):
        folder, room = path.relative_to(ROOT / "src").parts[:2]
        uses.setdefault(f"{folder}/{room}", set()).update(
            set(re.findall(rf'#include "({folder}/\w+)/', path.read_text())) - {f"{folder}/{room}"})
    uses = {room: used for room, used in uses.items() if not room.startswith("probe/")}
    assert len(uses) > 15
    assert {room: sorted(uses[room]) for room in uses if room in below(room, uses)} == {}
