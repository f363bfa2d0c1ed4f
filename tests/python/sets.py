"""Data sets for the loader's tests, and the places where its tensors can live."""

import io
import tarfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import imgpipe

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
AUGMENT = "randcrop:16x12,flip:h:p=0.5"
RESIZE = "resize:16x12:pil-bilinear"
HOMES = ["numpy cpu", "numpy cuda", "torch cpu", "torch cuda", "cupy cuda"]


def picture(seed, width=48, height=40):
    coarse = np.random.default_rng(seed).integers(0, 256, (5, 6, 3), np.uint8)
    return Image.fromarray(coarse).resize((width, height), Image.BICUBIC)


def save(image, path, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    image.save(path, **options)


def put_classes(count, root="set"):
    """Gives the names, in the set's own order."""
    names = sorted(f"{('cat', 'dog', 'eel')[i % 3]}/{i:03}.jpg" for i in range(count))
    for i, name in enumerate(names):
        save(picture(i, 40 + i % 7 * 3, 33 + i % 5 * 4), f"{root}/{name}")
    return names


def jpeg(seed):
    file = io.BytesIO()
    picture(seed).save(file, "JPEG")
    return file.getvalue()


def put_shard(path, members):
    with tarfile.open(path, "w:gz" if str(path).endswith("gz") else "w") as shard:
        for name, data in members:
            header = tarfile.TarInfo(name)
            header.size = len(data)
            shard.addfile(header, io.BytesIO(data))


def put_shards(sizes, ending="tar"):
    """Sample i has the class i and a caption, on either side of its image."""
    paths, start = [], 0
    for number, size in enumerate(sizes):
        members = []
        for i in range(start, start := start + size):
            members += [(f"{i:03}.cls", b"%d\n" % i), (f"{i:03}.jpg", jpeg(i))]
            members += [(f"{i:03}.txt", b"caption %d" % i)]
        paths.append(f"shard-{number}.{ending}")
        put_shard(paths[-1], members)
    return paths


def normalised(image):
    levels = np.asarray(image.convert("RGB"), np.float32)
    return ((levels / 255 - np.float32(MEAN)) / np.float32(STD)).transpose(2, 0, 1)


def resized(path):
    return Image.open(path).convert("RGB").resize((16, 12), Image.BILINEAR)


def redrawn(image, transform, resample=Image.BILINEAR):
    """What AUGMENT does, from nothing but the transform."""
    corners = np.linalg.inv(transform) @ [[0, 16], [0, 12], [1, 1]]
    (left, right), (top, bottom) = np.sort(np.rint(corners[:2])).astype(int).tolist()
    image = image.crop((left, top, right, bottom)).resize((16, 12), resample)
    return image.transpose(Image.FLIP_LEFT_RIGHT) if transform[0, 0] < 0 else image


def names_of(loader):
    return [name for batch in loader for name in batch.names]


def has_gpu():
    try:
        imgpipe.apply("gray", np.zeros((1, 1, 3), np.uint8), device="cuda")
    except imgpipe.Error:
        return False
    return True


def home_named(name):
    """`load` makes a loader there, and `get` takes one of its arrays to NumPy."""
    to, device = name.split()
    module = pytest.importorskip(to)
    if device == "cuda" and not (has_gpu() and (to != "torch" or module.cuda.is_available())):
        pytest.skip(f"{to} has no GPU")

    def load(*arguments, **options):
        return imgpipe.Loader(*arguments, **{"to": to, "device": device, "jobs": 3, **options})

    def get(array):
        assert isinstance(array, module.Tensor if to == "torch" else module.ndarray)
        if to == "torch":
            assert array.device.type == device
            return array.cpu().numpy()
        return array.get() if to == "cupy" else array

    return SimpleNamespace(load=load, get=get, module=module, to=to)
