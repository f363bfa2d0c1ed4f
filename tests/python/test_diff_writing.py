"""What --update and --out write, and above all what they leave alone."""

import resource
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pictures import changed, contents, noise, png, put, put_pair

PIXELS = noise()
OTHER = changed(PIXELS, by=8)


def statuses(lines):
    return {name: line["status"] for name, line in lines.items()}


def test_update_renews_what_fails_and_nothing_else(diff):
    put_pair("changed.png", PIXELS, OTHER)
    put_pair("resized.png", PIXELS, PIXELS[1:])
    put_pair("new/deep/x.png", None, PIXELS)
    put_pair("damaged.png", None, PIXELS)
    put("e/damaged.png", png(PIXELS)[:-100])
    put_pair("near.png", PIXELS, changed(PIXELS))
    put_pair("reencoded.png", PIXELS, None)
    put("a/reencoded.png", png(PIXELS, level=0))
    put("a/log.txt", b"log")
    Path("e/changed.png").chmod(0o640)
    before, actual = contents("e"), contents("a")

    lines = diff("--update", "--tolerance=1", "--out=out", status=0)
    renewed = {name for name, status in statuses(lines).items() if status == "updated"}
    assert renewed == {"changed.png", "resized.png", "new/deep/x.png", "damaged.png"}
    assert contents("e") == before | {name: actual[name] for name in renewed}
    assert contents("a") == actual
    assert Path("e/changed.png").stat().st_mode & 0o777 == 0o640
    old = lines["changed.png"]["picture"].replace(".diff.", ".expected.")
    assert np.array_equal(Image.open(old), PIXELS)
    diff("--tolerance=1", status=0)


def test_update_loses_nothing(diff):
    put_pair("missing.png", PIXELS, None)
    put_pair("cut.png", PIXELS, None)
    put("a/cut.png", png(OTHER)[:-100])
    put("a/new-and-cut.png", png(OTHER)[:-100])
    put_pair("too-large.png", noise(50, 50), PIXELS)
    put_pair("link.png", None, OTHER)
    put("elsewhere.png", png(PIXELS))
    Path("e/link.png").symlink_to("../elsewhere.png")
    put_pair("folder.png", None, OTHER)
    put("e/folder.png/notes.txt", b"notes")
    put_pair("shared.png", PIXELS, OTHER)
    Path("a/missing.png.txt").symlink_to("../e/shared.png")
    put_pair("pages.tif", PIXELS, None)
    Image.fromarray(OTHER).save(
        "a/pages.tif", save_all=True, append_images=[Image.new("L", (50, 50))]
    )
    put("e/missing.png.txt", png(PIXELS))
    before = contents(".")

    lines = diff("--update", "--max-pixels=1000", status=1)
    del lines["missing.png.txt"]
    assert len(lines) == 8 and all("not updated" in line["error"] for line in lines.values())
    assert contents(".") == before


def test_update_spares_a_file_of_an_unknown_kind(command):
    put("x.png", png(PIXELS))
    put("drawing.psd", b"8BPS")
    assert "not updated" in command("diff", "drawing.psd", "x.png", "--update", status=1).stdout
    assert Path("drawing.psd").read_bytes() == b"8BPS"


def test_the_page_does_not_replace_a_report(command):
    put_pair("x.png", PIXELS, PIXELS)
    command("diff", "e", "a", "--out=out", "--report=out/index.html", status=1)
    assert '"summary"' in Path("out/index.html").read_text()


def test_update_keeps_the_old_file_if_the_new_one_does_not_fit(diff):
    put_pair("x.png", PIXELS, OTHER)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    assert "File too large" in diff("--update", status=1, preexec_fn=limit)["x.png"]["error"]
    lines = diff("--update", "--out=out", status=1, preexec_fn=limit)
    assert "there are no pictures" in lines["x.png"]["error"]
    assert contents("e") == {"x.png": png(PIXELS)}


def test_update_makes_the_first_expected_files(diff):
    put_pair("sub/x.png", None, PIXELS)
    diff("--update", status=0)
    assert contents("e") == contents("a")
    diff("--update", paths=("new/y.png", "a/sub/x.png"), status=0)
    assert contents("new") == {"y.png": png(PIXELS)}
    line = diff("--update", paths=("new/y.jpg", "a/sub/x.png"), status=1)["x.png"]
    assert "not named as a PNG" in line["error"]


def test_out_holds_the_pixels_that_were_compared(diff):
    put_pair("x.png", PIXELS, changed(OTHER, 20, 10))
    put_pair("same.png", PIXELS, PIXELS)
    picture = diff("--out=out/", "--tolerance=1", status=1)["x.png"]["picture"]
    assert len(contents("out")) == 4
    assert np.array_equal(Image.open(picture.replace(".diff.", ".expected.")), PIXELS)
    assert np.array_equal(Image.open(picture.replace(".diff.", ".actual.")), changed(OTHER, 20, 10))
    marked = Image.open(picture)
    assert (marked.getpixel((4, 3)), marked.getpixel((20, 10))) == ((255, 0, 0), (255, 200, 0))


def test_out_keeps_apart_names_that_look_alike(diff):
    for name in "a/b.png", "a_b.png", "a b.png":
        put_pair(name, PIXELS, OTHER)
    assert len({line["picture"] for line in diff("--out=out", status=1).values()}) == 3


def test_a_flat_and_a_tall_image_get_a_picture_of_a_sane_size(diff):
    put_pair("x.png", noise(1, 9000, 1), noise(9000, 1, 1))
    assert Image.open(diff("--out=out", status=1)["x.png"]["picture"]).size == (9000, 1)


def test_out_drops_an_older_runs_files_and_no_others(diff):
    put_pair("x.png", PIXELS, OTHER)
    diff("--out=out", status=1)
    own = {"mine.diff.png": b"1", "imgpipe-pictures/mine.diff.png": b"2"}
    for name, data in own.items():
        put(f"out/{name}", data)
    put_pair("x.png", PIXELS, PIXELS)
    diff("--out=out", status=0)
    left = contents("out")
    assert b"different" not in left.pop("index.html").split(b"pairs:[")[1].split(b"]")[0]
    assert left == own


def test_out_spares_another_index(command):
    put_pair("x.png", PIXELS, OTHER)
    put("site/index.html", b"<h1>Home</h1>")
    assert "never replaced" in command("diff", "e", "a", "--out=site", status=2).stderr
    assert contents("site") == {"index.html": b"<h1>Home</h1>"}


def test_out_spares_its_own_pictures_while_they_are_compared(diff):
    put_pair("x.png", PIXELS, OTHER)
    picture = diff("--out=out", status=1)["x.png"]["picture"]
    paths = [picture.replace(".diff.", f".{side}.") for side in ("expected", "actual")]
    (line,) = diff("--out=out", paths=paths, status=1).values()
    assert line["result"] == "different" and all(Path(path).exists() for path in paths)


@pytest.mark.parametrize("out", ["e", "a/report", "e/sub", "."])
def test_out_inside_a_tree_hides_no_file_and_adds_none(diff, out):
    put_pair("sub/x.png", PIXELS, OTHER)
    for flags in [f"--out={out}"], [f"--out={out}"], []:
        assert statuses(diff(*flags, status=1)) == {"sub/x.png": "failed"}
    assert statuses(diff("--update", status=0)) == {"sub/x.png": "updated"}
