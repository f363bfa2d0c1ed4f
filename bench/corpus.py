"""A benchmark folder: distinct 1920x1080 crops of real photographs."""

import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2

WIDTH, HEIGHT = 1920, 1080
OPTIONS = {"jpg": [cv2.IMWRITE_JPEG_QUALITY, 90], "png": [cv2.IMWRITE_PNG_COMPRESSION, 3]}


def make_corpus(photo_folder: Path, out: Path, count: int, extension: str) -> None:
    photos = [cv2.imread(str(path)) for path in sorted(photo_folder.glob("*.jpg"))]
    if not photos:
        raise SystemExit(f"no JPEG photographs in {photo_folder}")

    def write(index: int) -> None:
        rng = random.Random(index)
        photo = photos[index % len(photos)]
        scale = min(photo.shape[1] / WIDTH, photo.shape[0] / HEIGHT) * rng.uniform(0.7, 1.0)
        w, h = int(WIDTH * scale), int(HEIGHT * scale)
        x, y = rng.randint(0, photo.shape[1] - w), rng.randint(0, photo.shape[0] - h)
        crop = photo[y : y + h, x : x + w]
        image = cv2.resize(crop, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
        path = out / f"{index:06}.{extension}"
        if not cv2.imwrite(str(path), image, OPTIONS[extension]):
            raise SystemExit(f"could not write {path}")

    out.mkdir()
    with ThreadPoolExecutor() as pool:
        list(pool.map(write, range(count)))
