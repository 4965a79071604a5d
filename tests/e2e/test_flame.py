"""`wick flame` as a command. tests/web checks what the page holds and shows."""
import base64
import gzip
import hashlib
import json
import re
from xml.etree import ElementTree

import pytest

from support import wick

MARKUP = "</script><img src=x onerror=alert(1)>\"'"


@pytest.fixture
def folded(tmp_path):
    path = tmp_path / "in.folded"
    path.write_text(f"main;work 3\nmain;{MARKUP} 1\n")
    return path


def parts_of(page):
    return [base64.b64decode(part, validate=True)
            for part in re.findall(r"data-part>(.*?)</script>", page, re.S)]


def test_writes_flame_html_and_says_so(folded, tmp_path):
    assert "wrote flame.html" in wick("flame", folded, cwd=tmp_path).stderr
    contents, profile = parts_of((tmp_path / "flame.html").read_text())
    assert json.loads(contents)["catalog"]["title"] == "in.folded"
    assert MARKUP.encode() in gzip.decompress(profile)


def test_the_policy_allows_only_the_pages_own_style_and_script(folded):
    page = wick("flame", "-o", "-", "-", input=folded.read_text()).stdout
    assert "onerror=alert" not in page
    policy = re.search(r'Content-Security-Policy" content="(.*?)"', page)[1]
    assert policy.startswith("default-src 'none'") and "connect-src" not in policy
    for kind, opening in ("style", "<style>"), ("script", '<script type="module">'):
        content, = re.findall(f"{opening}(.*?)</{kind}>", page, re.S)
        digest = base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()
        assert f"{kind}-src 'sha256-{digest}'" in policy.split("; ")


def test_svg_by_extension_with_a_receipt(folded, tmp_path):
    path = tmp_path / "out.SVG"
    receipt = json.loads(wick("flame", "--json", "-o", path, folded).stdout)
    assert receipt == {"output": str(path), "format": "svg", "bytes": path.stat().st_size}
    assert MARKUP in "".join(ElementTree.parse(path).getroot().itertext())
    assert ElementTree.parse(path).findtext("{*}title") == "in.folded"


def test_a_filter_that_matches_nothing_is_pointed_out(folded):
    assert "matches nothing" in wick("flame", "-o", "-", "--focus", "absent", folded).stderr


@pytest.mark.parametrize("arguments, status, message", [
    (["missing.pb.gz"], 1, "missing.pb.gz: cannot open it"),
    ([], 1, "there is no run"),
    (["."], 1, "holds no profiles"),
    (["--type", "wall", "in.folded"], 1, "wall"),
    (["--base", "gone.pb", "in.folded"], 1, "gone.pb: cannot open it"),
    (["-o", "nowhere/out.html", "in.folded"], 1, "cannot write it"),
    (["-o", "in.folded"], 2, "takes an .html or .svg file"),
])
def test_a_failure_writes_nothing(folded, tmp_path, arguments, status, message):
    assert message in wick("flame", *arguments, cwd=tmp_path, status=status).stderr
    assert list(tmp_path.iterdir()) == [folded]
