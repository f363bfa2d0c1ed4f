"""The baseline: the script that a practised OpenCV user would write, one process per core.

    opencv_peer.py JOB IN_DIR OUT_DIR

folders.py has the imgpipe flags that do the same work as each job.
"""

import ctypes
import os
import sys
from multiprocessing import Pool
from pathlib import Path
from typing import Any

import cv2

Image = Any  # a NumPy array; OpenCV 4.6 has no types to offer


def gray(image: Image) -> Image:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def binarise(image: Image) -> Image:
    return cv2.threshold(gray(image), 127, 255, cv2.THRESH_BINARY)[1]


def brighten(image: Image) -> Image:
    return cv2.convertScaleAbs(image, alpha=1.25, beta=10)


def shrink(image: Image) -> Image:
    return cv2.resize(image, (480, 270), interpolation=cv2.INTER_AREA)


def clean(image: Image) -> Image:
    blurred = cv2.GaussianBlur(gray(image), (5, 5), 0)
    mask = cv2.threshold(blurred, 0, 255, cv2.THRESH_BINARY | cv2.THRESH_OTSU)[1]
    return cv2.morphologyEx(mask, cv2.MORPH_OPEN, cv2.getStructuringElement(cv2.MORPH_RECT, (3, 3)))


BILEVEL = (".png", [cv2.IMWRITE_PNG_BILEVEL, 1])
JPEG = (".jpg", [cv2.IMWRITE_JPEG_QUALITY, 95])
JOBS = {
    "binarise": (binarise, *BILEVEL),
    "brighten": (brighten, *JPEG),
    "shrink": (shrink, *JPEG),
    "clean": (clean, *BILEVEL),
    "brighten-png": (brighten, ".png", []),
}
op, suffix, options = JOBS[sys.argv[1]]
source, target = map(Path, sys.argv[2:4])


def start_worker() -> None:
    cv2.setNumThreads(1)
    # Keep freed images in the heap: otherwise a quarter of the time goes to page faults.
    m_trim_threshold, m_mmap_threshold = -1, -3
    ctypes.CDLL(None).mallopt(m_trim_threshold, 1 << 30)
    ctypes.CDLL(None).mallopt(m_mmap_threshold, 1 << 25)


def process(path: Path) -> bool:
    image = op(cv2.imread(str(path), cv2.IMREAD_ANYCOLOR))
    return bool(cv2.imwrite(str(target / (path.stem + suffix)), image, options))


if __name__ == "__main__":
    target.mkdir(parents=True, exist_ok=True)
    with Pool(len(os.sched_getaffinity(0)), start_worker) as pool:
        sys.exit(not all(pool.map(process, sorted(source.iterdir()), chunksize=4)))
