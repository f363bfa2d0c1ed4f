"""Benchmark folders, cut from real photographs. A picture is made once, and linked from then on."""

import os
import random
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import cv2

Image = Any  # a NumPy array; OpenCV 4.6 has no types to offer
T = TypeVar("T")
R = TypeVar("R")

OPTIONS = {"jpg": [cv2.IMWRITE_JPEG_QUALITY, 90], "png": [cv2.IMWRITE_PNG_COMPRESSION, 3]}
MAX_ENLARGEMENT = 4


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

    def make(self, folder: Path, extension: str, photo_folder: Path, store: Path) -> None:
        pictures = [store / f"{self.size}-{i}.{extension}" for i in range(self.distinct)]
        missing = [i for i, path in enumerate(pictures) if not path.exists()]
        if missing:
            photos = on_all_cores(cv2.imread, map(str, sorted(photo_folder.glob("*.jpg"))))
            if not photos:
                raise SystemExit(f"no JPEG photographs in {photo_folder}")

            def write(i: int) -> None:
                image = cut(photos[i % len(photos)], self.size, seed=i)
                draft = pictures[i].with_suffix(f".part.{extension}")
                if not cv2.imwrite(str(draft), image, OPTIONS[extension]):
                    raise SystemExit(f"could not write {draft}")
                draft.rename(pictures[i])

            on_all_cores(write, missing)

        folder.mkdir()
        for i in range(self.files):
            (folder / file_name(i, extension)).hardlink_to(pictures[i % self.distinct])


def file_name(index: int, extension: str) -> str:
    return f"{index:06}.{extension}"
