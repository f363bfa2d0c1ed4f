"""imgpipe diff on PDFs in folders: scans are compared, and the rest is plainly skipped."""

from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image

from pictures import changed, noise, png, put, put_pair

PIXELS = noise()


@pytest.fixture
def put_scan(command):
    def run(path, *pages):
        for number, pixels in enumerate(pages):
            put(f"pages/{path}/{number}.png", png(pixels))
        Path(path).parent.mkdir(exist_ok=True)
        command(f"pages/{path}", path)

    return run


def put_other(path):
    """Its page draws nothing."""
    Path(path).parent.mkdir(exist_ok=True)
    Image.fromarray(PIXELS).save(path, "PDF")
    put(path, Path(path).read_bytes().replace(b"/image Do", b"         "))


def test_scans_are_compared_page_by_page(diff, put_scan):
    for name in "same", "later", "fewer", "gone", "spoilt":
        put_scan(f"e/{name}.pdf", PIXELS, PIXELS)
    put_scan("a/same.pdf", PIXELS, PIXELS)
    put_scan("a/later.pdf", PIXELS, changed(PIXELS))
    put_scan("a/fewer.pdf", PIXELS)
    put_scan("a/new.pdf", PIXELS)
    put_other("a/spoilt.pdf")
    lines = diff("--out=out", status=1)
    assert {name: line["result"] for name, line in lines.items()} == {
        "same.pdf": "same",
        "later.pdf": "different",
        "fewer.pdf": "pages",
        "gone.pdf": "missing",
        "new.pdf": "extra",
        "spoilt.pdf": "unreadable",
    }
    assert lines["later.pdf"]["error"].startswith("page 2: 1 pixel differs")
    lines = diff("--update", "--rules=-", input="later.pdf --page 2 --allow 1", status=1)
    assert lines["later.pdf"]["result"] == "tolerated"
    for name in "fewer.pdf", "new.pdf":
        assert Path("e", name).read_bytes() == Path("a", name).read_bytes()


def test_a_long_scan_is_read_to_its_end(diff, put_scan):
    page = PIXELS[:5, :5]
    put_scan("e/a.pdf", *[page] * 501)
    put_scan("a/a.pdf", *[page] * 500, changed(page))
    assert diff(status=1)["a.pdf"]["error"].startswith("page 501: 1 pixel differs")


def test_annotations_do_not_change_unseen(diff):
    for folder in "e", "a":
        Path(folder).mkdir()
        Image.fromarray(PIXELS).save(f"{folder}/a.pdf")
    data = Path("a/a.pdf").read_bytes()
    old = b"/Resources <<\n/ProcSet [ /PDF /ImageC ]"
    put("a/a.pdf", data.replace(old, b"/Annots [<<>>] /Resources <<".ljust(len(old))))
    assert "only the pages' images" in diff("--strict", status=1)["a.pdf"]["error"]
    diff(status=0)
    put("e/a.pdf", Path("a/a.pdf").read_bytes())
    diff("--strict", status=0)


@pytest.mark.parametrize(("name", "cause"), [("b.pdf", "has no image"), ("b.tar", "a tar file")])
def test_what_is_skipped_shows_in_every_report(command, name, cause):
    put_pair("a.png", PIXELS, PIXELS)
    put_other(f"a/{name}")
    assert cause in command("diff", "e", "a", "--junit=j.xml", "--out=out").stderr
    suite = ElementTree.parse("j.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("skipped")) == ("2", "1")
    assert cause in suite.find(f"testcase[@name='{name}']/skipped").get("message")
    assert cause in Path("out/index.html").read_text()
    command("diff", "e", "a", "--strict", status=1)
