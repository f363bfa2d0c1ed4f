"""What is lost or in doubt gets a warning, and fails with strict."""

import json
import sys
import warnings
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import imgpipe
from arrays import refuses
from imgpipe import Status
from pictures import changed, noise, put, put_pair
from sets import put_shards

PIXELS = noise()
STEERING = "\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"


def put_frames(path):
    Path(path).parent.mkdir(exist_ok=True)
    first, second = (Image.fromarray(noise(seed=seed)) for seed in (0, 1))
    first.save(path, save_all=True, append_images=[second])


def put_labels(path):
    Image.fromarray(np.int32([[1, 2], [3, 1 << 20]])).save(path)


def put_bands(path):
    Image.fromarray(PIXELS).convert("RGBX").save(path)


@pytest.mark.parametrize(
    ("name", "make", "words"),
    [
        ("a.gif", put_frames, "first frame"),
        ("a.tif", put_frames, "first of its 2 pages"),
        ("a.tif", put_labels, "its samples"),
        ("a.tif", put_bands, "bands"),
    ],
)
def test_imread_warns_at_the_callers_line(name, make, words):
    make(name)
    with pytest.warns(imgpipe.Warning, match=f"^{name}: .*{words}") as caught:
        _, line = imgpipe.imread(name), sys._getframe().f_lineno
    assert [(each.filename, each.lineno) for each in caught] == [(__file__, line)]
    refuses(Status.UNSUPPORTED, f"^{name}: .*{words}", imgpipe.imread, name, strict="all")
    with pytest.warns(imgpipe.Warning):
        assert imgpipe.imread(name, strict=True) is not None
    with pytest.warns(imgpipe.Warning, match=f"^{name}: .*{words}") as caught:
        imgpipe.Pipeline(f"absdiff:@{name}")
    assert caught[0].filename == __file__


def test_decode_names_each_file_that_it_warns_of():
    put_frames("a.gif")
    put_pair("good.png", PIXELS, None)
    files = ["absent.png", Path("a.gif").read_bytes(), "e/good.png", "a.gif"]
    with pytest.warns(imgpipe.Warning) as caught:
        images = imgpipe.decode(files, strict=False)
    assert [image is None for image in images] == [True, False, False, False]
    assert [str(each.message).split(":")[0] for each in caught] == ["file 1", "a.gif"]
    assert {each.filename for each in caught} == {__file__}

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with pytest.raises(imgpipe.Warning):
            imgpipe.imread("a.gif")
        assert imgpipe.imread("e/good.png").shape == PIXELS.shape  # nothing is left over


def test_run_warns():
    put_frames("in/a.gif")
    with pytest.warns(imgpipe.Warning, match="^in/a.gif: only the first frame") as caught:
        (file,) = imgpipe.run("in", "out").files
    assert caught[0].filename == __file__
    assert file.warnings == ["only the first frame of the animation was read"]
    refuses(Status.FILES, "first frame", imgpipe.run, "in", "new", strict="all")
    with pytest.warns(imgpipe.Warning):
        assert imgpipe.run("in", "new", strict=True).passed
    refuses(Status.ARGUMENT, "strict must be", imgpipe.run, "in", "new", strict="yes")


@pytest.mark.parametrize("paths", [("e", "e/"), ("e", "link"), ("e/a.png", "link/a.png")])
def test_diff_warns_of_one_side_given_twice(command, paths):
    for name in "a.png", "b.png":
        put_pair(name, PIXELS, PIXELS)
    Path("link").symlink_to("e")
    assert command("diff", *paths, status=0).stderr.count("compared with itself") == 1
    assert "compared with itself" in command("diff", *paths, "--strict", status=1).stdout
    assert "warning" not in command("diff", "e", "a", "--strict", status=0).stderr
    with pytest.warns(imgpipe.Warning, match="itself"):
        assert imgpipe.diff(*paths).files[0].warnings == ["it is compared with itself"]
        assert not imgpipe.diff(*paths, strict=True).passed


@pytest.mark.parametrize(
    ("flags", "warns"),
    [
        ("--ignore=30x20:0:0", True),
        ("--ignore=99x99:0:0", True),
        ("--ignore=20x20:10:0 --ignore=10x5:0:0 --ignore=12x15:0:5", True),
        ("--ignore=20x20:10:0 --ignore=10x5:0:0 --ignore=12x15:0:6", False),
        ("--ignore=29x20:0:0", False),
        ("--allow=100%", True),
        ("--allow=599", False),
        ("--tolerance=255", True),
        ("--tolerance=254", False),
    ],
)
def test_diff_warns_of_rules_that_nothing_can_break(command, flags, warns):
    put_pair("a.png", PIXELS, changed(PIXELS))
    result = command("diff", "e", "a", *flags.split(), status=0)
    assert ("any 30x20 image would pass" in result.stderr) == warns
    command("diff", "e", "a", *flags.split(), "--strict", status=int(warns))


@pytest.mark.parametrize("words", [("diff", "e", "a"), ("hist", "a")])
def test_a_skipped_picture_fails_only_with_strict(command, words):
    put_pair("a.png", PIXELS, PIXELS)
    put("a/notes.txt", b"notes")
    command(*words, "--strict", status=0)
    put("a/logo.svg", b"<svg/>")
    assert "warning: a/logo.svg: " in command(*words, status=0).stderr
    command(*words, "--strict", status=1)


def test_diff_reports_its_warnings(diff):
    put_frames("e/a.gif")
    put_frames("a/a.gif")
    put_pair("b.png", PIXELS, PIXELS)
    lines, text = diff(status=0), "only the first frame of the animation was read"
    assert f"expected: {text}" in lines["a.gif"]["warnings"]
    assert lines["b.png"]["warnings"] == []


def test_run_takes_overwrite():
    put_pair("a.png", PIXELS, changed(PIXELS))
    original = Path("a/a.png").read_bytes()
    refuses(Status.FILES, "a.png", imgpipe.run, "e", "a", overwrite="no")
    assert Path("a/a.png").read_bytes() == original
    assert imgpipe.run("e", "a", overwrite="yes").passed
    assert Path("a/a.png").read_bytes() != original


def test_a_strict_run_needs_an_input():
    Path("empty").mkdir()
    with pytest.warns(imgpipe.Warning, match="^empty: "):
        assert imgpipe.run("empty", "out").passed
        refuses(Status.FILES, "^empty: ", imgpipe.run, "empty", "out", strict="all")


def test_a_strict_diff_fails_everywhere_and_updates_nothing(command):
    for name in "e/same.gif", "a/same.gif", "a/new.gif":
        put_frames(name)
    command("diff", "e", "a", "--strict", "--update", "--junit=j.xml", status=1)
    assert not Path("e/new.gif").exists()
    failures = [each.get("message") for each in ElementTree.parse("j.xml").iter("failure")]
    assert len(failures) == 2 and all("only the first frame" in each for each in failures)


def test_names_cannot_change_the_direction_of_text(command):
    name = f"\u05d0{STEERING}gnp.gif"
    put_frames(f"a/{name}")
    put(f"e/{STEERING}.png", b"no picture")
    runs = [
        command("diff", "e", "a", "--junit=-", status=1),
        command("diff", "e", "a", status=1),
        command("a", "out", "--dry-run", "--explain", status=0),
        command("hist", "a", status=0),
        command("a", "out", "--report=-", status=0),
    ]
    for run in runs:
        assert "\u05d0\\xd8\\x9c\\xe2\\x80\\x8e" in run.stdout + run.stderr
        assert not set(STEERING) & set(run.stdout + run.stderr)
    assert json.loads(runs[-1].stdout.splitlines()[0])["input"] == f"a/{name}"

    with pytest.warns(imgpipe.Warning) as caught:
        error = refuses(Status.DAMAGED, r"\\u202e", imgpipe.imread, f"e/{STEERING}.png")
        imgpipe.imread(f"a/{name}")
    assert not set(STEERING) & set(f"{error}{caught[0].message}")


@pytest.mark.parametrize(
    ("words", "why"),
    [
        ("shard-0.tar out --report ./shard-0.tar", "is the input"),
        (". out --report shard-0.tar", "is a binary file"),
        (". out --report shard-0.tar.gz", "is a binary file"),
        (". out --files-from list --report ./list", "is the list of files"),
        ("diff e a --junit shard-0.tar", "is a binary file"),
        ("diff list e/x.png --report ./list", "is to be compared"),
    ],
)
def test_a_report_never_replaces_an_input(command, words, why):
    Path("list").write_text("shard-0.tar\n")
    paths = [Path(name) for name in ("list", *put_shards([1]), *put_shards([1], "tar.gz"))]
    before = [path.read_bytes() for path in paths]
    assert why in command(*words.split(), status=2).stderr
    assert [path.read_bytes() for path in paths] == before
