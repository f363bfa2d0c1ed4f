"""imgpipe diff as a gate: what passes, what fails, and what it reports."""

import json
import os
import signal
import subprocess
import tarfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from pictures import HOSTILE_NAMES, changed, noise, png, png_chunk, put, put_pair

PIXELS = noise()


def results(lines):
    return {name: line["result"] for name, line in lines.items()}


def put_pages(path, *pages, **options):
    Path(path).parent.mkdir(exist_ok=True)
    first, *rest = map(Image.fromarray, pages)
    first.save(path, save_all=True, append_images=rest, **options)


def test_the_pairs_that_other_tools_get_wrong(diff, root):
    with tarfile.open(root / "tests/data/ordinary-files.tar.gz") as archive:
        for member in archive:
            if member.isfile() and "/in/diff/" in member.name:
                put(member.name.split("/in/diff/")[1], archive.extractfile(member).read())
    same = ["reencoded", "gray_as_rgb", "opaque_alpha", "hidden_colour"]
    different = ["one_level", "one_spot", "all_plus_one", "alpha_black", "rgba_colour"]
    assert results(diff(paths=("golden", "actual"), status=1)) == {
        **{f"{name}.png": "same" for name in same},
        **{f"{name}.png": "different" for name in different},
        "taller.png": "size",
        "missing.png": "missing",
        "extra.png": "extra",
    }


def test_the_report_is_still_version_1(command, root):
    put_pair("different.png", PIXELS, changed(PIXELS, by=8))
    put_pair("missing.png", PIXELS, None)
    put_pair("same.png", PIXELS, PIXELS)
    put_pair("size.png", PIXELS, PIXELS[1:])
    put_pair("sub/tolerated.png", PIXELS, changed(PIXELS))
    put_pair(os.fsdecode(b"extra\xff.png"), None, PIXELS)
    put_pair("unreadable.png", PIXELS, None)
    put("a/unreadable.png", b"")
    put("a/notes.txt", b"notes")
    flags = ["--tolerance=1", "--jobs=1", "--out=out", "--report=out/report.jsonl"]
    command("diff", "e", "a", *flags, status=1)

    now = Path("out/report.jsonl").read_text().splitlines()
    stored = (root / "tests/data/diff-report-v1.jsonl").read_text().splitlines()
    for old, new in zip(map(json.loads, stored), map(json.loads, now), strict=True):
        old, new = old.get("summary", old), new.get("summary", new)
        for key, value in old.items():
            if key in ("error", "seconds"):
                assert type(new[key]) is type(value)
            else:
                assert new[key] == pytest.approx(value), key


def test_prints_failures_to_stdout_and_the_summary_to_stderr(command):
    put_pair("same.png", PIXELS, PIXELS)
    put_pair("near.png", PIXELS, changed(PIXELS))
    put_pair("far.png", PIXELS, changed(PIXELS, by=8))
    result = command("diff", "e", "a", "--tolerance", "1", status=1)
    far, near = sorted(result.stdout.splitlines())
    assert far.startswith("far.png: 1 pixel differs by up to 8, first at x=4 y=3")
    assert "box 1x1:4:3, PSNR 62.62 dB, SSIM 0.9999" in far
    assert near.startswith("near.png: tolerated (0 differing, largest error 1, PSNR")
    assert "2 passed, 1 failed, 0 skipped" in result.stderr
    quiet = command("diff", "e", "a", "--tolerance", "1", "--quiet", status=1)
    assert (quiet.stdout, quiet.stderr) == (far + "\n", "")
    command("diff", "e", "a", "--allow", "1")


def test_a_failing_run_says_what_to_do_next(command):
    put("in/a.png", png(PIXELS))
    command("in", "a")
    assert "--update makes it" in command("diff", "e", "a", status=2).stderr
    assert "0 skipped, 1 updated" in command("diff", "e", "a", "--update").stderr
    put_pair("gone.png", PIXELS, None)
    said = command("diff", "e", "a", status=1).stderr
    assert "delete the expected one" in said and "--update" not in said and "html" not in said
    put_pair("gone.png", PIXELS, changed(PIXELS))
    said = command("diff", "e", "a", "--out=out/", status=1).stderr
    assert "open out/index.html" in said and "add --update" in said and "delete" not in said


def test_two_files_may_have_any_names_and_formats(diff):
    put("one.png", png(PIXELS))
    Image.fromarray(PIXELS).save("other.bmp")
    assert results(diff(paths=("one.png", "other.bmp"), status=0)) == {"other.bmp": "same"}
    assert results(diff(paths=("one.png", "no.png"), status=1)) == {"no.png": "missing"}
    assert results(diff(paths=("no.png", "one.png"), status=1)) == {"one.png": "extra"}
    with Path("other.bmp").open("rb") as piped:
        assert results(diff(paths=("one.png", "-"), status=0, stdin=piped)) == {"one.png": "same"}


def test_another_extension_is_another_file(diff):
    put_pair("x.png", PIXELS, None)
    put_pair("x.bmp", None, PIXELS)
    put_pair("y.png", PIXELS, PIXELS)
    put_pair("y.tif", PIXELS, None)
    lines = diff(status=1)
    assert lines["x.png"]["error"] == "there is no actual file of this name, only x.bmp"
    assert lines["x.bmp"]["error"] == "there is no expected file of this name, only x.png"
    assert lines["y.tif"]["error"] == "there is no actual file"
    assert lines["y.png"]["result"] == "same"


def test_whatever_is_not_a_readable_image_fails(diff):
    whole = png(PIXELS)
    for folder in "e", "a":
        put(f"{folder}/cut.png", whole[:-100])
        put(f"{folder}/pointer.png", b"version https://git-lfs")
        put(f"{folder}/notes.txt", folder.encode())
    for name in "fifo.png", "folder.png", "link.png", "unnamed":
        put(f"e/{name}", whole)
    os.mkfifo("a/fifo.png")
    put("a/folder.png/x.png", whole)
    Path("a/link.png").symlink_to("nowhere")
    put("a/unnamed", b"text")
    put("a/.hidden.png", whole)
    assert results(diff(status=1)) == {
        "cut.png": "unreadable",
        "pointer.png": "unreadable",
        "fifo.png": "missing",
        "folder.png": "missing",
        "folder.png/x.png": "extra",
        "link.png": "unreadable",
        "unnamed": "unreadable",
    }


def test_every_page_counts(diff):
    other = noise(seed=1)
    for name in "same.tif", "later.tif", "fewer.tif", "near.tif":
        put_pages(f"e/{name}", PIXELS, other, PIXELS)
    put_pages("a/same.tif", PIXELS, other, PIXELS, compression="tiff_lzw")
    put_pages("a/later.tif", changed(PIXELS), changed(other, by=4), changed(PIXELS, by=4))
    put_pages("a/fewer.tif", PIXELS, other)
    put_pages("a/near.tif", PIXELS, other, changed(PIXELS))
    lines = diff("--tolerance=1", "--max-memory=1", status=1)
    assert {name: (line["result"], line["page"]) for name, line in lines.items()} == {
        "same.tif": ("same", 1),
        "later.tif": ("different", 2),
        "fewer.tif": ("pages", 3),
        "near.tif": ("tolerated", 3),
    }
    assert lines["later.tif"]["error"].startswith("page 2: 1 pixel differs by up to 4")
    assert lines["later.tif"]["error"].endswith("2 pages differ in all")
    assert lines["fewer.tif"]["error"] == "it has 2 pages, not 3"


@pytest.mark.parametrize("extension", ["gif", "png", "webp", "ppm"])
def test_a_change_in_a_later_frame_does_not_pass(diff, extension):
    for folder, later in ("e", noise(seed=1)), ("a", noise(seed=2)):
        if extension == "ppm":
            put(
                f"{folder}/x.ppm", b"".join(b"P6 30 20 255 " + p.tobytes() for p in (PIXELS, later))
            )
        else:
            put_pages(f"{folder}/x.{extension}", PIXELS, later, lossless=True)
    assert diff(status=1)[f"x.{extension}"]["result"] == "pages"
    diff(paths=("e", "e"), status=0)


@pytest.mark.parametrize("codec", ["auto", "opencv"])
def test_another_warning_does_not_hide_later_frames(diff, codec):
    after_header = 33
    for folder, seed in ("e", 1), ("a", 2):
        put_pages(f"{folder}/x.png", PIXELS, noise(seed=seed))
        data = Path(folder, "x.png").read_bytes()
        damaged_profile = png_chunk(b"iCCP" + b"name\0\0not deflated")
        put(f"{folder}/x.png", data[:after_header] + damaged_profile + data[after_header:])
    assert diff("--codec", codec, status=1)["x.png"]["result"] == "pages"


@pytest.mark.parametrize("levels", [np.float32([1e-6, 7e-6]), np.int32([1 << 20, 1 + (1 << 20)])])
def test_bits_beyond_16_do_not_pass_unseen(diff, levels):
    for folder, level in zip("ea", levels, strict=True):
        put_pages(f"{folder}/x.tif", np.full((9, 9), level), np.zeros((9, 9), np.uint8))
    assert "only 16 bits" in diff(status=1)["x.tif"]["error"]
    diff("--tolerance=0.004", status=0)
    diff(paths=("e", "e"), status=0)


def test_further_bands_do_not_pass_unseen(diff):
    for folder, level in ("e", 0), ("a", 255):
        Path(folder).mkdir()
        Image.new("RGBX", (9, 9), (1, 2, 3, level)).save(f"{folder}/x.tif")
    assert results(diff(status=1)) == {"x.tif": "pages"}


def test_a_run_that_finds_nothing_leaves_no_earlier_pass(command):
    put_pair("x.png", PIXELS, PIXELS)
    flags = "--junit=junit.xml", "--report=report.jsonl", "--out=out"
    command("diff", "e", "a", *flags)
    command("diff", "e", "absent", *flags, status=2)
    suite = ElementTree.parse("junit.xml").find("testsuite")
    assert suite.get("errors") == "1" and "absent" in suite.find("*/error").get("message")
    assert not Path("report.jsonl").read_text() and not Path("out/index.html").exists()


def test_an_image_in_an_unknown_format_fails(diff):
    put_pair("x.png", PIXELS, PIXELS)
    for path in "e/x.tga", "a/x.tga", "e/gone.TGA":
        Image.fromarray(PIXELS).save(path)
    assert results(diff(status=1)) == {
        "x.png": "same",
        "x.tga": "unreadable",
        "gone.TGA": "unreadable",
    }


def test_one_tree_may_lie_in_the_other(diff):
    put("e/x.png", png(PIXELS))
    put("e/new/x.png", png(PIXELS, level=0))
    for paths in ("e", "e/new"), ("e/new/", "e/"):
        assert results(diff(paths=paths, status=0)) == {"x.png": "same"}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("empty texts", "no images"),
        ("empty texts --update", "no images"),
        ("e absent", "absent: no such"),
        ("e absent --update", "absent: no such"),
        ("absent a", "absent: no such"),
        ("absent gone --update", "absent: no such"),
        ("e a/x.png", "two files or two folders"),
        ("e", "two files or two folders"),
        ("- -", "stdin"),
        ("- a/x.png --update", "stdin"),
        ("e a --ignore 5x5", "WxH:x:y"),
        ("e a --report a/x.png", "is an image"),
        ("e a --junit e/x.png", "is an image"),
        ("e/x.png texts/notes.txt --junit texts/notes.txt", "to be compared"),
        ("e a --report r --junit r", "both go"),
        ("e a --report r --junit ./r", "both go"),
        ("e a --report cut.png", "is an image"),
        ("e a --update --junit absent/r.xml", "can't write"),
        ("e a --update --out texts/notes.txt", "can't make"),
    ],
)
def test_refuses_to_start(command, words, cause):
    put_pair("x.png", PIXELS, changed(PIXELS))
    put("texts/notes.txt", b"notes")
    put("cut.png", png(PIXELS)[:-100])
    Path("empty").mkdir()
    assert cause in command("diff", *words.split(), status=2).stderr
    assert Path("e/x.png").read_bytes() == png(PIXELS)


@pytest.mark.parametrize("flag", ["--report", "--junit"])
def test_a_report_that_is_not_whole_fails_the_run(command, flag):
    put_pair("x.png", PIXELS, PIXELS)
    assert "not whole" in command("diff", "e", "a", flag, "/dev/full", status=1).stderr


def test_names_stay_text(command):
    for name in HOSTILE_NAMES:
        put_pair(name, PIXELS, changed(PIXELS))
    put_pair("same.png", PIXELS, PIXELS)
    result = command("diff", "e", "a", "--junit=j.xml", "--report=r.jsonl", "--out=out", status=1)

    printed = [line.split(": 1 pixel")[0] for line in result.stdout.splitlines()]
    assert sorted(printed) == sorted(HOSTILE_NAMES.values())

    suite = ElementTree.parse("j.xml").find("testsuite")
    failed = [case.get("name") for case in suite if case.find("failure") is not None]
    assert sorted(failed) == sorted(HOSTILE_NAMES.values())
    assert (suite.get("failures"), suite.get("tests")) == (str(len(failed)), str(len(failed) + 1))

    lines = [json.loads(line) for line in Path("r.jsonl").read_bytes().splitlines()[:-1]]
    names = [os.fsdecode(bytes.fromhex(x.get("name_hex", ""))) or x["name"] for x in lines]
    assert sorted(names) == sorted([*HOSTILE_NAMES, "same.png"])
    assert len(list(Path("out").rglob("*.diff.png"))) == len(HOSTILE_NAMES)


def test_an_interrupted_run_does_not_look_like_a_pass(build):
    # Their report is more than a pipe holds, so the run can't end before the signal.
    for i in range(600):
        put_pair(f"{'long' * 40}{i}.png", PIXELS[:1], PIXELS[:1])
    words = [build / "imgpipe", "diff", "e", "a", "--report=-", "--junit=j.xml", "--out=out"]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        summary = json.loads(process.stdout.read().splitlines()[-1])["summary"]
    assert process.returncode == 130
    assert 0 < summary["ok"] < summary["total"] == 600
    assert ElementTree.parse("j.xml").find(".//error") is not None
    assert "total:600" in Path("out/index.html").read_text()
