"""The folder jobs in libvips, one process per core.

vips_peer.py JOB IN_DIR OUT_DIR
"""

import os
import sys
from multiprocessing import Pool
from pathlib import Path
from typing import Any

os.environ["VIPS_CONCURRENCY"] = "1"  # read when libvips starts

import pyvips

Image = Any  # pyvips has no types to offer


def binarise(image: Image) -> Image:
    return image.recomb([[0.299, 0.587, 0.114]]) > 127.5


def brighten(image: Image) -> Image:
    return image.linear(1.25, 10.5, uchar=True)  # the cast rounds down


JOBS = {
    "binarise": (binarise, ".png[bitdepth=1,compression=1]"),
    "brighten": (brighten, ".jpg[Q=95,subsample_mode=on]"),
    "brighten-png": (brighten, ".png[compression=1,filter=sub]"),
}
op, suffix = JOBS[sys.argv[1]]
source, target = map(Path, sys.argv[2:4])


def process(path: Path) -> None:
    image = pyvips.Image.new_from_file(str(path), access="sequential")
    op(image).write_to_file(str(target / path.stem) + suffix)


if __name__ == "__main__":
    target.mkdir(parents=True, exist_ok=True)
    with Pool(len(os.sched_getaffinity(0)), pyvips.cache_set_max, [0]) as pool:
        pool.map(process, sorted(source.iterdir()), chunksize=4)
