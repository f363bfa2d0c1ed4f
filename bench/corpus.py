"""Benchmark folders, cut from real photographs. A picture is made once, and linked from then on."""

import os
import random
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

import cv2
from drawings import Image, mask, screenshot

T = TypeVar("T")
R = TypeVar("R")

MAX_ENLARGEMENT = 4


class Kind(NamedTuple):
    """Of input file."""

    name: str
    extension: str
    options: Sequence[int]  # for cv2.imwrite
    draw: Callable[[Image, int], Image] = lambda photo, _: photo


JPEG = Kind("baseline", "jpg", (cv2.IMWRITE_JPEG_QUALITY, 90))
PROGRESSIVE = Kind("progressive", "jpg", (*JPEG.options, cv2.IMWRITE_JPEG_PROGRESSIVE, 1))
PNG = Kind("photo", "png", (cv2.IMWRITE_PNG_COMPRESSION, 6))
TIFF = Kind("lzw", "tif", (cv2.IMWRITE_TIFF_COMPRESSION, 5))
WEBP = Kind("lossy", "webp", (cv2.IMWRITE_WEBP_QUALITY, 85))
SCREENSHOT = PNG._replace(name="screenshot", draw=screenshot)
MASK = PNG._replace(name="mask", draw=mask)


def cores() -> int:
    return len(os.sched_getaffinity(0))


def on_all_cores(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    with ThreadPoolExecutor(cores()) as pool:  # OpenCV lets go of the interpreter's lock
        return list(pool.map(function, items))


class Size(NamedTuple):
    width: int
    height: int

    @classmethod
    def parse(cls, text: str) -> "Size":
        width, height = map(int, text.split("x"))
        return cls(width, height)

    @property
    def pixels(self) -> int:
        return self.width * self.height

    def __str__(self) -> str:
        return f"{self.width}x{self.height}"


def cut(photo: Image, size: Size, seed: int) -> Image:
    height, width = photo.shape[:2]
    rng = random.Random(seed)
    scale = min(width / size.width, height / size.height)
    if scale < 1 / MAX_ENLARGEMENT:  # a blur would compress too well, so the photograph repeats
        below, beside = max(size.height - height, 0), max(size.width - width, 0)
        tiled = cv2.copyMakeBorder(photo, 0, below, 0, beside, cv2.BORDER_REFLECT)
        return tiled[: size.height, : size.width]
    scale *= rng.uniform(0.7, 1.0)
    w, h = int(size.width * scale), int(size.height * scale)
    x, y = rng.randint(0, width - w), rng.randint(0, height - h)
    return cv2.resize(photo[y : y + h, x : x + w], size, interpolation=cv2.INTER_AREA)


@dataclass(frozen=True)
class Corpus:
    """Files numbered from 0, of which the first `distinct` come round again and again."""

    size: Size
    files: int
    distinct: int

    def __str__(self) -> str:
        return f"{self.files:,} of {self.size}"

    def make(self, folder: Path, kinds: Sequence[Kind], photo_folder: Path, store: Path) -> None:
        """The kinds take turns."""
        kind_of = [kinds[i % len(kinds)] for i in range(self.distinct)]
        pictures = [
            store / f"{kind.name}-{self.size}-{i}.{kind.extension}"
            for i, kind in enumerate(kind_of)
        ]
        missing = [i for i, path in enumerate(pictures) if not path.exists()]
        if missing:
            paths = sorted(photo_folder.glob("*.jpg"))[: self.distinct]
            photos = on_all_cores(cv2.imread, map(str, paths))
            if not photos:
                raise SystemExit(f"no JPEG photographs in {photo_folder}")

            def write(i: int) -> None:
                kind = kind_of[i]
                image = kind.draw(cut(photos[i % len(photos)], self.size, seed=i), i)
                draft = pictures[i].with_suffix(f".part.{kind.extension}")
                if not cv2.imwrite(str(draft), image, kind.options):
                    raise SystemExit(f"could not write {draft}")
                draft.rename(pictures[i])

            on_all_cores(write, missing)

        folder.mkdir()
        for i in range(self.files):
            picture = pictures[i % self.distinct]
            (folder / file_name(i, picture.suffix[1:])).hardlink_to(picture)


def file_name(index: int, extension: str) -> str:
    return f"{index:06}.{extension}"
