"""The loader on tar shards, and the patterns that name them."""

import re
from pathlib import Path

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import imgpipe
from imgpipe import Loader
from sets import (
    AUGMENT,
    jpeg,
    names_of,
    picture,
    put_shard,
    put_shards,
    save,
)


@pytest.mark.parametrize("ending", ["tar", "tar.gz"])
def test_shards_hand_over_classes_and_captions(loading, ending):
    loader = loading.load(put_shards([7, 1, 9], ending), AUGMENT, 4, shuffle=True, dtype="uint8")
    for i in range(17):
        Path(f"{i:03}.jpg").write_bytes(jpeg(i))
    [files] = Loader(sorted(Path().glob("*.jpg")), AUGMENT, dtype="uint8")
    order = []
    for batch in loader:
        labels = loading.get(batch.labels).tolist()
        assert batch.names == [f"{i:03}.jpg" for i in labels]
        assert batch.members == [{"cls": b"%d\n" % i, "txt": b"caption %d" % i} for i in labels]
        assert_array_equal(loading.get(batch.images), files.images[labels])
        order += labels
    assert order != sorted(order) == list(range(17))
    loader.set_epoch(1)
    assert [int(name[:3]) for name in names_of(loader)] != order


def test_a_long_stream_is_shuffled_a_window_at_a_time():
    dot = cv2.imencode(".bmp", np.zeros((1, 1), np.uint8))[1].tobytes()
    for shard in range(2):
        put_shard(f"{shard}.tgz", [(f"{shard}-{i}.bmp", dot) for i in range(2500)])
    names = names_of(Loader(".", batch_size=500, shuffle=True))
    assert len(set(names)) == len(names) == 5000
    assert {name[0] for name in names[:100]} == {"0", "1"}


def test_what_a_shard_loses_is_told():
    members = [("./a/1.seg.png", b"ids"), ("./a/1.jpg", jpeg(1)), ("a/1.cls", b"cat")]
    put_shard("odd.tar", [*members, ("2.txt", b""), ("3.jpg", b"no image")])
    with pytest.warns(imgpipe.Warning) as heard:
        [batch] = Loader("odd.tar", strict=False)
    assert (batch.names, batch.labels.tolist()) == (["a/1.jpg"], [-1])
    assert batch.members == [{"seg.png": b"ids", "cls": b"cat"}]
    texts = "no whole number", "no image beside them", "left out odd.tar: 3.jpg: "
    assert all(text in str(each.message) for text, each in zip(texts, heard, strict=True))


def test_a_shard_that_is_cut_short_is_named():
    [path] = put_shards([6])
    whole = Path(path).read_bytes()
    Path(path).write_bytes(whole[: whole.index(jpeg(4)) + 100])
    with pytest.raises(imgpipe.Error, match=f"^{path}: "):
        Loader(path)
    with pytest.warns(imgpipe.Warning, match=f"{path}: .*the rest of it was left out"):
        assert len(names_of(Loader(path, strict=False))) == 4


@pytest.mark.parametrize("root", ["", "./", "data/train/"])
def test_a_packed_folder_keeps_its_classes_and_its_draws(root):
    names = ["cat/x.v1.jpg", "cat/deep/2.jpg", "cat-b/3.jpg", "dog/y.v1.jpg"]
    for i, name in enumerate(names):
        save(picture(i), f"set/{name}")
    for shard in 0, 1:
        members = [(root + name, Path("set", name).read_bytes()) for name in names[shard::2]]
        put_shard(f"{shard}.tar", members[::-1])
    folder, shards = Loader("set", AUGMENT), Loader("{0,1}.tar", AUGMENT)
    assert shards.classes == folder.classes == ["cat", "cat-b", "dog"]

    def by_name(loader, field):
        [batch] = loader
        keys = (name.removeprefix(root) for name in batch.names)
        return dict(zip(keys, getattr(batch, field), strict=True))

    assert by_name(shards, "labels") == by_name(folder, "labels")
    if root != "data/train/":  # which is part of the path that draws
        assert by_name(shards, "resolved") == by_name(folder, "resolved")


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        (["a/1.jpg", "a/2.jpg"], [-1, -1]),
        (["a/1.jpg", "2.jpg"], [-1, -1]),
        (["a/1.jpg", "a/1.cls", "b/2.jpg"], [7, -1]),
    ],
)
def test_other_folders_in_a_shard_are_no_classes(names, labels):
    put_shard("a.tar", [(name, b"7" if name.endswith("cls") else jpeg(0)) for name in names])
    loader = Loader("a.tar")
    assert (loader.classes, next(iter(loader)).labels.tolist()) == ([], labels)


def put_named_shards(*paths):
    """Each has one sample, whose caption is the shard's path."""
    for path in paths:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        put_shard(path, [("1.jpg", jpeg(0)), ("1.txt", path.encode())])


def shards_read(source, **options):
    [batch] = Loader(source, **options)
    return " ".join(members["txt"].decode() for members in batch.members)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a/{08..10}.tar", "a/08.tar a/09.tar a/10.tar"),
        ("a/{10..9}.tar", "a/10.tar a/9.tar"),
        ("{b,a}/{09,10}.tar", "b/09.tar b/10.tar a/09.tar a/10.tar"),
        ("a/*.tar", "a/08.tar a/09.tar a/10.tar a/9.tar"),
        (Path("a/0[89].tar"), "a/08.tar a/09.tar"),
        ("**/10.tar", "a/10.tar b/10.tar"),
        (["b/*.tar", "a/9.tar", "{a,b}/1?.tar"], "b/09.tar b/10.tar a/9.tar a/10.tar b/10.tar"),
    ],
)
def test_a_pattern_names_shards(source, expected):
    put_named_shards("a/10.tar", "a/9.tar", "a/09.tar", "a/08.tar", "b/10.tar", "b/09.tar")
    assert shards_read(source) == expected


def test_a_path_that_exists_means_itself():
    put_named_shards("1.tar", "2.tar", "*.tar", "{1..2}.tar", "[1].tar", "v1/1.tar", "v[1]/1.tar")
    put_named_shards("{v1,v2}/1.tar")
    for path in "*.tar", "{1..2}.tar", "[1].tar":
        assert shards_read(path) == shards_read([path]) == path
    for folder in "v[1]", "{v1,v2}":
        assert shards_read(folder) == shards_read(f"{folder}/*.tar") == f"{folder}/1.tar"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("{1..3}.tar", "3.tar: can't be read: No such file"),
        ("*.tgz", "*.tgz: No such file"),
        ("/nowhere/*.tar", "/nowhere/*.tar: No such file"),
        (["1.tar", "[2].tar"], "[2].tar: can't be read: No such file"),
        ("{0..9999}-{0..999999999999}.tar", "more than 1,048,576 names"),
    ],
)
def test_what_a_pattern_misses_is_named(source, message):
    put_named_shards("1.tar", "2.tar")
    with pytest.raises(imgpipe.Error, match=re.escape(message)):
        Loader(source)
