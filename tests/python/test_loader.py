"""What the loader gives. Pillow's pixels are the measure."""

import pickle
import runpy
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import imgpipe
from imgpipe import Loader, Status
from sets import (
    AUGMENT,
    MEAN,
    STD,
    jpeg,
    names_of,
    normalised,
    picture,
    put_classes,
    put_shard,
    put_shards,
    save,
)

RESIZE = "resize:16x12:pil-bilinear"


def resized(path):
    return Image.open(path).convert("RGB").resize((16, 12), Image.BILINEAR)


def redrawn(image, transform, resample=Image.BILINEAR):
    """What AUGMENT does, from nothing but the transform."""
    corners = np.linalg.inv(transform) @ [[0, 16], [0, 12], [1, 1]]
    (left, right), (top, bottom) = np.sort(np.rint(corners[:2])).astype(int).tolist()
    image = image.crop((left, top, right, bottom)).resize((16, 12), resample)
    return image.transpose(Image.FLIP_LEFT_RIGHT) if transform[0, 0] < 0 else image


def test_a_folder_gives_pillows_numbers_and_its_classes(loading):
    names = put_classes(23)
    Path("set/cat/notes.txt").write_text("no image")
    loader = loading.load("set/", AUGMENT, batch_size=5, shuffle=True, mean=MEAN, std=STD)
    assert (loader.classes, loader.sample_count, len(loader)) == (["cat", "dog", "eel"], 23, 5)
    batches = list(loader)
    assert [len(batch) for batch in batches] == [5, 5, 5, 5, 3]
    assert sorted(name for batch in batches for name in batch.names) == names
    for batch in batches:
        images, labels = loading.get(batch.images), loading.get(batch.labels)
        assert (images.dtype, labels.dtype, batch.masks) == (np.float32, np.int64, None)
        assert [loader.classes[label] for label in labels] == [name[:3] for name in batch.names]
        assert [names[index] for index in batch.indices] == batch.names
        for image, name, transform in zip(images, batch.names, batch.transforms, strict=True):
            assert_array_equal(image, normalised(redrawn(Image.open(f"set/{name}"), transform)))


def test_the_centre_crop_is_torchvisions(loading):
    transforms = pytest.importorskip("torchvision.transforms")
    steps = transforms.Resize(24), transforms.CenterCrop(21), transforms.ToTensor()
    expected = transforms.Compose([*steps, transforms.Normalize(MEAN, STD)])
    put_classes(12)
    [batch] = loading.load("set", "shorter:24,centercrop:21x21", mean=MEAN, std=STD)
    for image, name in zip(loading.get(batch.images), batch.names, strict=True):
        assert_array_equal(image, expected(Image.open(f"set/{name}")).numpy())


@pytest.mark.parametrize("layout", ["nchw", "nhwc"])
def test_each_dtype_and_layout(loading, layout):
    expected = np.stack([normalised(resized(f"set/{name}")) for name in put_classes(3)])
    levels = np.stack([resized(path) for path in sorted(Path("set").glob("*/*"))])
    axes = (0, 1, 2, 3) if layout == "nchw" else (0, 3, 1, 2)

    def images(dtype, **options):
        [batch] = loading.load("set", RESIZE, dtype=dtype, layout=layout, **options)
        return batch.images

    assert_array_equal(loading.get(images("uint8")).transpose(axes), levels.transpose(0, 3, 1, 2))
    for dtype in "float32", "float16":
        actual = loading.get(images(dtype, mean=MEAN, std=STD))
        assert_array_equal(actual.transpose(axes), expected.astype(dtype), strict=True)
    if loading.to == "torch":
        actual = images("bfloat16", mean=MEAN, std=STD).permute(axes).cpu()
        assert actual.equal(loading.module.from_numpy(expected).bfloat16())


def test_every_format_becomes_rgb_as_in_pillow(loading):
    rgb = picture(0)
    rgba = Image.merge("RGBA", (*rgb.split(), picture(1).convert("L")))
    inks = Image.merge("CMYK", rgba.split())
    save(rgb.convert("L"), "set/gray.jpg")
    save(rgb, "set/progressive.jpg", progressive=True)
    save(inks, "set/cmyk.jpg")
    for mode in "1", "L", "LA", "P", "RGB", "RGBA":
        save((rgb if mode == "P" else rgba).convert(mode), f"set/{mode}.png")
    for ending in "bmp", "gif", "tif", "webp":
        save(rgb, f"set/rgb.{ending}")
    save(rgb, "set/png.jpg", format="PNG")
    wide = np.random.default_rng(0).integers(0, 1 << 16, (40, 48, 4), np.uint16)
    for channels in 1, 3, 4:
        cv2.imwrite(f"set/wide-{channels}.png", wide[..., :channels])

    [batch] = loading.load("set", RESIZE, mean=MEAN, std=STD)
    assert len(batch) == 17
    save(Image.fromarray((wide[..., 0] >> 8).astype(np.uint8)), "set/wide-1.png")  # Pillow clips
    for image, name in zip(loading.get(batch.images), batch.names, strict=True):
        assert_array_equal(image, normalised(resized(f"set/{name}")), name)


def test_a_chain_may_flatten_alpha_itself(loading):
    save(Image.new("RGBA", (4, 4), (9, 9, 9, 0)), "set/clear.png")
    [batch] = loading.load("set", "flatten:200", dtype="uint8")
    assert (loading.get(batch.images) == 200).all()


def test_a_resolved_chain_gives_the_same_pixels_and_is_the_commands():
    put_classes(6)
    [batch] = Loader("set", AUGMENT, seed=7, dtype="uint8", layout="nhwc")
    report = imgpipe.run("set", "out", AUGMENT, seed=7)
    assert batch.resolved == [file.resolved for file in report.files]
    for image, name, chain in zip(batch.images, batch.names, batch.resolved, strict=True):
        pixels = imgpipe.imread(f"set/{name}", order="rgb")
        assert_array_equal(image, imgpipe.apply(chain, pixels, order="rgb"))


def test_order_and_draws_depend_only_on_seed_and_epoch(loading):
    names = put_classes(30)

    def epoch_of(loader, epoch):
        loader.set_epoch(epoch)
        return [pair for batch in loader for pair in zip(batch.names, batch.resolved, strict=True)]

    loader = loading.load("set", AUGMENT, batch_size=4, shuffle=True, seed=1)
    first, second = epoch_of(loader, 0), epoch_of(loader, 1)
    assert epoch_of(loader, 0) == first
    Path("set").rename("moved")
    assert epoch_of(Loader("moved", AUGMENT, 7, shuffle=True, seed=1, jobs=1), 1) == second
    unshuffled = epoch_of(Loader("moved", AUGMENT, seed=1), 1)
    assert unshuffled == sorted(second)
    assert [name for name, _ in unshuffled] == names
    for other in second, epoch_of(Loader("moved", AUGMENT, shuffle=True, seed=2), 0):
        assert [name for name, _ in other] != [name for name, _ in first]
        assert len(set(other) & set(first)) < 3


def test_a_list_keeps_its_order_and_draws_as_its_folder_does():
    paths = [f"set/{name}" for name in put_classes(6)][::-1]
    [listed], [walked] = Loader(map(Path, paths), AUGMENT), Loader("set", AUGMENT)
    assert (listed.names, listed.labels.tolist()) == (paths, [-1] * 6)
    assert_array_equal(listed.images, walked.images[::-1])


@pytest.mark.parametrize("kind", ["folder", "tar", "tar.gz"])
@pytest.mark.parametrize("count, size, ranks", [(13, 2, 3), (13, 4, 3), (7, 1, 2), (3, 2, 4)])
@pytest.mark.filterwarnings("ignore:drop_last leaves no batch")
def test_ranks_get_equal_numbers_of_batches(kind, count, size, ranks):
    put_classes(count)
    source = "set" if kind == "folder" else put_shards([1, count - 3, 0, 2], kind)
    for drop_last in False, True:
        options = {"shuffle": True, "world_size": ranks, "drop_last": drop_last}
        loaders = [Loader(source, AUGMENT, size, rank=rank, **options) for rank in range(ranks)]
        sizes = [[len(batch) for batch in loader] for loader in loaders]
        expected = count // (size * ranks) if drop_last else -(-count // (size * ranks))
        assert {*map(len, sizes), *map(len, loaders)} == {expected}
        seen = Counter(name for loader in loaders for name in names_of(loader))
        if drop_last:
            assert len(seen) == seen.total() == expected * size * ranks
        else:
            assert (len(seen), seen.total()) == (count, max(count, expected * ranks))
            assert min(map(min, sizes)) > 0


@pytest.mark.filterwarnings("ignore::imgpipe.Warning")
def test_ranks_keep_in_step_whatever_is_left_out(loading):
    for name in put_classes(8)[0:4:2]:
        Path("set", name).write_bytes(b"")
    options = {"batch_size": 2, "strict": False}
    ranks = [loading.load("set", AUGMENT, rank=rank, world_size=2, **options) for rank in (0, 1)]
    assert [[len(batch.images) for batch in rank] for rank in ranks] == [[0, 2], [2, 2]]
    assert [len(batch) for batch in loading.load("set", AUGMENT, 1, strict=False)] == [1] * 6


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


def test_the_chain_may_be_a_list_or_a_pipeline():
    put_classes(4)
    [expected] = Loader("set", AUGMENT, seed=3)
    [listed] = Loader("set", AUGMENT.split(","), seed=3)
    [piped] = Loader("set", imgpipe.Pipeline(AUGMENT, seed=3))
    assert listed.resolved == piped.resolved == expected.resolved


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


def test_loaders_and_batches_pickle():
    put_classes(4)
    loader = Loader("set", AUGMENT, shuffle=True)
    loader.set_epoch(2)
    [batch], [other] = loader, pickle.loads(pickle.dumps(loader))
    copy = pickle.loads(pickle.dumps(batch))
    assert (len(copy), copy.names, copy.resolved) == (4, other.names, other.resolved)
    assert_array_equal(copy.images, other.images)


# ---- Shards ----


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


# ---- Masks ----


def test_masks_keep_their_ids_and_follow_their_images(loading):
    ids = {}
    for i, name in enumerate(put_classes(9)):
        size = Image.open(f"set/{name}").size
        ids[name] = np.random.default_rng(i).integers(0, 1000 if i % 3 == 2 else 21, size[::-1])
        mask = Image.fromarray(ids[name].astype(np.uint16 if i % 3 == 2 else np.uint8))
        if i % 3 == 1:
            mask.putpalette(range(255, 0, -1))
        save(mask, Path("masks", name).with_suffix(".png"))
    seen = []
    for batch in loading.load("set", f"invert,{AUGMENT},blur:3", 4, masks="masks", shuffle=True):
        masks = loading.get(batch.masks)
        assert masks.dtype == np.int64
        for mask, name, transform in zip(masks, batch.names, batch.transforms, strict=True):
            whole = Image.fromarray(ids[name].astype(np.int32))
            assert_array_equal(mask, redrawn(whole, transform, Image.NEAREST))
        seen += batch.names
    assert sorted(seen) == sorted(ids)


@pytest.mark.parametrize("folders", [["a/x"], ["a/x", "a/y"], ["a/x", "b/x"]])
def test_any_part_of_a_set_finds_its_masks_as_a_list(folders):
    ids = {"a/x": 1, "a/y": 2, "b/x": 3}
    for folder, id_ in ids.items():
        save(picture(0), f"set/{folder}/1.jpg")
        save(Image.new("L", (48, 40), id_), f"masks/{folder}/1.png")
    [batch] = Loader([Path("set", each, "1.jpg").absolute() for each in folders], masks="masks")
    assert batch.masks[:, 0, 0].tolist() == [ids[each] for each in folders]


def test_a_bad_mask_fails_its_sample(loading):
    for i, name in enumerate(["colours", "missing", "small", "sound"]):
        save(picture(i), f"set/{name}.jpg")
    save(picture(0), "masks/colours.png")
    save(Image.new("L", (4, 4)), "masks/small.png")
    save(Image.new("RGB", (48, 40), (7, 7, 7)), "masks/sound.bmp")
    with pytest.warns(imgpipe.Warning):
        [batch] = loading.load("set", AUGMENT, masks="masks", strict=False)
    assert_array_equal(loading.get(batch.masks), np.full((1, 12, 16), 7))
    assert "masks/colours.png: it holds colours" in batch.errors["colours.jpg"]
    assert "no mask in masks" in batch.errors["missing.jpg"]
    assert "it is 4x4, but the image is 48x40" in batch.errors["small.jpg"]


# ---- The manual and the sample ----


@pytest.mark.parametrize("ops", ["flip:h:p=0.5,letterbox:64x64", "randcrop:64x64,flip:v:p=0.5"])
def test_the_recipe_moves_a_box_with_its_pixels(root, ops):
    blocks = (root / "docs/loader.md").read_text().split("```python\n")
    [recipe] = [block.split("```")[0] for block in blocks if block.startswith("def move_boxes")]
    exec(recipe, names := {"np": np})
    box = 30, 20, 70, 50
    image = Image.new("RGB", (160, 100))
    image.paste("white", box)
    for i in range(12):
        save(image, f"set/{i}.png")
    [batch] = Loader("set", ops, dtype="uint8")
    for pixels, transform in zip(batch.images, batch.transforms, strict=True):
        [moved], [is_kept] = names["move_boxes"](np.array([box]), transform, 64, 64)
        found = Image.fromarray(pixels[0] > 127).getbbox()
        if found:
            assert is_kept
            assert np.abs(moved - found).max() < 1
        else:
            assert min(moved[2:] - moved[:2]) < 1


def test_the_sample_trains_a_classifier(root, shared, capsys, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setattr("sys.argv", ["train.py", str(shared / "photos"), "--epochs", "8"])
    # As text: it becomes __file__, which PyTorch's imports look into.
    runpy.run_path(str(root / "samples/train.py"), run_name="__main__")
    assert float(capsys.readouterr().out.split()[-1].rstrip("%")) > 50
