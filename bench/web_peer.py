"""What vipsthumbnail does, with one process for each core. Prints its seconds, without start-up.

web_peer.py IN_DIR OUT_DIR QUALITY NAME=cover|fit:SIDE...
"""

import os
import sys
import time
from multiprocessing import Pool
from pathlib import Path

os.environ["VIPS_CONCURRENCY"] = "1"  # read when libvips starts

import pyvips

source, target = map(Path, sys.argv[1:3])
quality = int(sys.argv[3])
sizes = [size.replace("=", ":").split(":") for size in sys.argv[4:]]


def process(path: Path) -> None:
    # Given an output profile, libvips would also convert a file that has none.
    has_profile = pyvips.Image.new_from_file(str(path)).get_typeof("icc-profile-data")
    colour = {"output_profile": "srgb", "intent": "perceptual"} if has_profile else {}
    for name, op, side in sizes:
        crop = "centre" if op == "cover" else "none"
        image = pyvips.Image.thumbnail(str(path), int(side), crop=crop, **colour)
        image.jpegsave(str(target / name / path.name), Q=quality, keep="none")


if __name__ == "__main__":
    for size in sizes:
        (target / size[0]).mkdir(parents=True)
    with Pool(len(os.sched_getaffinity(0)), pyvips.cache_set_max, [0]) as pool:
        start = time.perf_counter()
        pool.map(process, sorted(source.iterdir()), chunksize=1)
        print(time.perf_counter() - start)
        pool.close()
        pool.join()
