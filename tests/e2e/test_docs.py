"""The manual, held against its own links, the command's help and the sources."""
import re

import pytest

from support import ROOT, wick

README = ROOT / "README.md"
MANUAL = {page: page.read_text() for page in [
    README, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]}
OPTION = r"(?<![\w-])--[a-z][a-z0-9-]*"
WICK_NAME = r"\bWICK_[A-Z0-9_]*[A-Z0-9]\b"
OPTIONS_OF_OTHER_TOOLS = {
    "--as-needed", "--build", "--cap-add", "--cflags", "--feature-gates", "--gc-sections",
    "--install", "--libs", "--name", "--parallel", "--perf-basic-prof", "--prefix", "--target",
    "--wrap"}


@pytest.fixture(scope="module")
def helps():
    """Each command's help, by its name."""
    listing = wick("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return {name: wick(name, "--help").stdout for name in re.findall(r"^  (\w+)", listing, re.M)}


def options(help_text):
    return set(re.findall(rf"^  (?:-\w,|   ) ({OPTION})", help_text, re.M))


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def links(page):
    """The file and the anchor of each relative link."""
    for target in re.findall(r"\]\(([^)\s]+)\)", prose(page)):
        if "://" not in target:
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.+)", prose(page), re.M)}


def mentions(pattern):
    """Each match in the manual, with a page that has it."""
    found = {match: page.name for page, text in MANUAL.items()
             for match in re.findall(pattern, text)}
    assert found
    return found


def test_every_link_and_anchor_resolves():
    assert [f"{page.name}: {target.name}#{anchor}" for page in MANUAL
            for target, anchor in links(page)
            if not target.exists() or anchor and anchor not in anchors(target)] == []


def test_the_readme_links_to_every_page():
    assert set(MANUAL) - {target for target, _ in links(README)} == {README}


def test_every_command_and_option_is_in_the_manual(helps):
    assert "--hz" in options(helps["run"])
    assert set(helps) - set(mentions(r"\bwick (\w+)")) == set()
    assert set().union(*map(options, helps.values())) - set(mentions(OPTION)) == set()


def test_every_option_in_the_manual_exists(helps):
    known = OPTIONS_OF_OTHER_TOOLS.union({"--version"}, *map(options, helps.values()))
    assert {option: page for option, page in mentions(OPTION).items() if option not in known} == {}


def test_examples_give_a_command_only_its_own_options(helps):
    examples = mentions(rf"\bwick ({'|'.join(helps)}) ((?:\\\n|[^`|#\n])*)")
    assert [f"{page}: wick {command} {option}" for (command, words), page in examples.items()
            for option in re.findall(OPTION, words.split("-- ")[0])
            if option not in options(helps[command])] == []


def test_variables_are_named_after_their_options_as_the_manual_says(helps):
    named = {"WICK_" + option[2:].upper().replace("-", "_")
             for option in options(helps["run"]) - {"--help", "--label"}}
    assert set(re.findall(rf"\[({WICK_NAME})\]", helps["run"])) == named | {"WICK_LABELS"}


def test_every_variable_and_constant_in_the_manual_exists(helps):
    sources = [ROOT / "CMakeLists.txt", ROOT / "Makefile", ROOT / "tests/e2e/test_hazards.py",
               ROOT / "tests/e2e/test_real_pyroscope.py",
               *(ROOT / "cmake").glob("*.cmake"), *(ROOT / "include/wick").iterdir(),
               *(ROOT / "src").rglob("*.[ch]")]
    known = set(re.findall(WICK_NAME, "\n".join([*helps.values(),
                                                 *(path.read_text() for path in sources)])))
    assert {name: page for name, page in mentions(WICK_NAME).items() if name not in known} == {}


def test_every_source_file_that_the_manual_names_exists():
    files = [str(path) for folder in ["src", "web", "tests", "bench", "include", "examples"]
             for path in (ROOT / folder).rglob("*.*")]
    named = mentions(r"`((?:[a-z_0-9]+/)+\w+\.(?:[ch]|js))`")
    assert {name: page for name, page in named.items()
            if not any(file.endswith("/" + name) for file in files)} == {}
