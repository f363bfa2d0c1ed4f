"""What the loader tells of bad files and of mistakes."""

from pathlib import Path

import pytest
from numpy.testing import assert_array_equal

import imgpipe
from imgpipe import Loader, Status
from sets import (
    AUGMENT,
    MEAN,
    RESIZE,
    STD,
    names_of,
    normalised,
    picture,
    put_classes,
    put_shards,
    resized,
    save,
)


def spoil(names):
    """Gives the names of the files that are now bad."""
    Path("set", names[0]).write_bytes(b"no image")
    whole = Path("set", names[5]).read_bytes()
    Path("set", names[5]).write_bytes(whole[:-150])
    return {names[0], names[5]}


def test_a_bad_file_is_named(loading):
    names = put_classes(9)
    loader = loading.load("set", AUGMENT, batch_size=2)
    Path("set", names[5]).write_bytes(Path("set", names[5]).read_bytes()[:-150])
    batches = iter(loader)
    assert next(batches).names + next(batches).names == names[:4]
    with pytest.raises(imgpipe.Error, match=f"^set/{names[5]}: .*JPEG") as raised:
        next(batches)
    assert raised.value.status == Status.DAMAGED
    Path("set", names[5]).unlink()
    with pytest.raises(imgpipe.Error, match=f"^set/{names[5]}: .*No such file"):
        list(loader)


def test_a_bad_file_can_be_left_out_and_is_reported(loading):
    names = put_classes(9)
    bad = spoil(names)
    with pytest.warns(imgpipe.Warning) as heard:
        batches = list(loading.load("set", RESIZE, 4, strict=False, mean=MEAN, std=STD))
    assert {str(each.message).split(":")[0] for each in heard} == {f"left out set/{n}" for n in bad}
    assert {each.filename for each in heard} == {__file__}
    assert {name for batch in batches for name in batch.errors} == bad
    assert [len(batch) for batch in batches] == [3, 3, 1]
    for batch in batches:
        assert loading.get(batch.labels).tolist() == ["cde".index(n[0]) for n in batch.names]
        for image, name in zip(loading.get(batch.images), batch.names, strict=True):
            assert_array_equal(image, normalised(resized(f"set/{name}")))


def test_a_files_warning_is_issued_or_raised():
    save(picture(0), "set/pages.tif", save_all=True, append_images=[picture(1)])
    with pytest.warns(imgpipe.Warning, match="set/pages.tif: only the first of its 2 pages"):
        assert names_of(Loader("set")) == ["pages.tif"]
    with pytest.raises(imgpipe.Error, match=r"set/pages\.tif"):
        list(Loader("set", strict="all"))


@pytest.mark.parametrize(
    "options, message",
    [
        ({"ops": "shorter:20"}, r"cat/003.jpg: .* a batch needs one size"),
        ({"ops": "trim"}, "need one size"),
        ({"ops": "resize:4x4,depth:16"}, "must end with depth:8"),
        ({"ops": "crop:400x400"}, "no sample can be loaded; set/cat/000.jpg: crop"),
        ({"ops": "blurr"}, "blurr"),
        ({"batch_size": 0}, "batch_size"),
        ({"batch_size": 2.5}, "batch_size"),
        ({"rank": 2, "world_size": 2}, "rank"),
        ({"std": 0}, "std"),
        ({"mean": (1, 2)}, "mean"),
        ({"dtype": "uint8", "mean": 0.5}, "uint8"),
        ({"dtype": "bfloat16"}, "torch"),
        ({"layout": "chw"}, "layout"),
        ({"quality": 3}, "no option 'quality'"),
        ({"masks": "nowhere"}, "nowhere"),
        ({"mask_fill": 255}, "mask_fill needs masks"),
        ({"mask_fill": 0.5, "masks": "set"}, "mask_fill must be a whole number"),
        ({"source": "nowhere"}, "nowhere"),
        ({"source": []}, "has no images"),
    ],
)
def test_mistakes_are_told(options, message):
    put_classes(6)
    with pytest.raises(imgpipe.Error, match=message):
        list(Loader(**{"source": "set", **options}))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mean": (123.7, 116.3, 103.5), "std": 58}, "divide them by 255"),
        ({"batch_size": 3, "world_size": 2, "drop_last": True}, "a rank has only 2 samples"),
    ],
)
def test_settings_that_would_spoil_a_training_are_told(options, message):
    put_classes(5)
    with pytest.warns(imgpipe.Warning, match=message) as heard:
        Loader("set", AUGMENT, **options)
    assert len(heard) == 1


def test_an_empty_set_tells_what_it_left_out():
    [shard] = map(Path, put_shards([1]))
    shard.write_bytes(shard.read_bytes()[:1700])
    with pytest.raises(imgpipe.Error, match=r"has no images.*the rest of it was left out"):
        Loader(shard, strict=False)


def test_what_a_folder_leaves_out_or_unlabelled_is_told():
    names = put_classes(3)
    save(picture(0), "set/loose.jpg")
    save(picture(0), "set/licence.pdf")
    with pytest.warns(imgpipe.Warning) as heard:
        [batch] = Loader("set", AUGMENT)
    assert (batch.names, batch.labels.tolist()) == (["loose.jpg", *names], [-1, 0, 1, 2])
    assert [str(each.message) for each in heard] == [
        "set: files were skipped, since a PDF among other files is not read here",
        "set: the images beside its subfolders have the label -1",
    ]
