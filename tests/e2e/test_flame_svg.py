"""The static SVG of `wick flame`, read with Python's XML parser."""
from xml.etree import ElementTree

import pytest

from handmade import write_profile
from support import wick

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def draw(tmp_path):
    def draw_profile(profile, *options):
        if isinstance(profile, dict):
            profile = write_profile(tmp_path / "work.pb.gz", profile)
        wick("flame", profile, "-o", tmp_path / "out.svg", *options)
        return ElementTree.parse(tmp_path / "out.svg").getroot()
    return draw_profile


def boxes(svg):
    found = {}
    for group in svg.iter(SVG + "g"):
        name, values, *_ = group.findtext(SVG + "title").split("\n")
        box = group.find(SVG + "rect").attrib
        found[name] = {"values": values, "rgb": bytes.fromhex(box["fill"][1:]),
                       **{key: float(box[key]) for key in ("x", "y", "width")}}
    return found


def test_frames_lie_under_their_callers_by_name(draw):
    found = boxes(draw({"main;serve;parse": 500, "main;serve": 250, "main;gc": 250}))
    whole, gc, serve, parse = (found[name] for name in ("main", "gc", "serve", "parse"))
    assert parse["values"] == "500ms, 50.0%"
    assert parse["width"] == pytest.approx(whole["width"] / 2, abs=1)
    assert parse["x"] == serve["x"] == pytest.approx(gc["x"] + whole["width"] / 4, abs=1)
    assert whole["y"] < gc["y"] == serve["y"] < parse["y"]


def test_a_comparison_shows_what_vanished(draw, tmp_path):
    base = write_profile(tmp_path / "base.pb.gz", {"main;gone": 300, "main;same": 300})
    found = boxes(draw({"main;new": 100, "main;same": 300}, "--base", base))
    assert found["gone"]["values"] == "300ms → 0, -300ms"
    assert found["gone"]["width"] == pytest.approx(0.3 * found["main"]["width"], abs=1)
    redness = {name: box["rgb"][0] - box["rgb"][2] for name, box in found.items()}
    assert redness["gone"] < -100 and abs(redness["same"]) < 16 and redness["new"] > 100


def test_any_bytes_in_a_name_stay_text(draw, tmp_path):
    markup = "</title><script>alert(\"&'\")</script>]]>"
    names = [markup.encode(), "a\uffffb\ufffe".encode(), b"\xed\xa0\x80", "é".encode() * 5000]
    names += [b"a%cb" % byte for byte in range(1, 256) if byte not in b";\n\r"]
    folded = tmp_path / "names.folded"
    folded.write_bytes(b"main;first 1\n" * 500 + b"".join(b"main;%s 9\n" % name for name in names))
    svg = draw(folded)
    assert {markup, "a\ufffdb", "a&b"} <= boxes(svg).keys()
    assert {each.tag for each in svg.iter()} == {SVG + tag for tag in
                                                 ("svg", "title", "rect", "text", "g")}


def test_narrow_frames_become_a_mass(draw):
    svg = draw({"main;wide": 5000, **{f"main;f{i};leaf": 1 for i in range(5000)}})
    assert len(boxes(svg)) == 3
    assert [mass.findtext(SVG + "title") for mass in svg.iter(SVG + "path")] == [
        "5000 narrow frames\n5.00s, 50.0%"]


def test_the_size_is_bounded(draw):
    svg = draw({f"t{i};" + "f;" * 1100 + "leaf": 10 + i for i in range(30)})
    assert 5000 < len(svg.findall(SVG + "g")) <= 10000
    assert "stacks are cut at 1024 frames" in "".join(svg.itertext())
