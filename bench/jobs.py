"""The folder jobs, and how each contender is told to do them."""

import importlib.util
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
from corpus import JPEG, MASK, PNG, PROGRESSIVE, SCREENSHOT, TIFF, WEBP, Kind, cores

Command = Sequence[str | Path]


class Job(NamedTuple):
    name: str
    task: str  # as opencv_peer.py and vips_peer.py know it
    source: tuple[Kind, ...]
    format: str
    ops: str
    mogrify: str | None = None  # None if libvips and ImageMagick sit this job out

    def on(self, name: str, *source: Kind) -> "Job":
        """The same work on other files, against the script alone."""
        return self._replace(name=name, source=source, mogrify=None)


# The peers write PNG at their quick settings, as OpenCV does by default.
MOGRIFY_PNG = "-define png:compression-level=1 -define png:compression-strategy=3"
MOGRIFY_JPEG = "-quality 95 -sampling-factor 2x2 -define jpeg:optimize-coding=false"
MOGRIFY_BRIGHTEN = f"-function Polynomial 1.25,{10 / 255} -type TrueColor"

BINARISE = Job(
    "binarise",
    "binarise",
    (JPEG,),
    "png",
    "gray,thresh",
    f"-grayscale Rec601Luma -threshold 50% {MOGRIFY_PNG}",
)
BRIGHTEN = Job(
    "brighten", "brighten", (JPEG,), "jpg", "bc:1.25:10", f"{MOGRIFY_BRIGHTEN} {MOGRIFY_JPEG}"
)
BRIGHTEN_PNG = Job(
    "brighten-png",
    "brighten-png",
    (PNG,),
    "png",
    "bc:1.25:10",
    f"{MOGRIFY_BRIGHTEN} {MOGRIFY_PNG} -define png:color-type=2",
)
SHRINK = Job("shrink", "shrink", (JPEG,), "jpg", "resize:480x270:area")
CLEAN = Job("clean", "clean", (JPEG,), "png", "gray,blur:5,otsu,open:3")
BINARISE_PNG = BINARISE.on("binarise-png", PNG)
SHRINK_PROGRESSIVE = SHRINK.on("shrink-progressive", PROGRESSIVE)
CLEAN_TIFF = CLEAN.on("clean-tiff", TIFF)
BASIC_JOBS = (BINARISE, BRIGHTEN, SHRINK, CLEAN, BRIGHTEN_PNG)
OTHER_INPUTS = (
    BINARISE_PNG,
    SHRINK_PROGRESSIVE,
    CLEAN_TIFF,
    BRIGHTEN_PNG.on("brighten-screenshots", SCREENSHOT),
    CLEAN.on("clean-masks", MASK),
    SHRINK.on("shrink-mixed", JPEG, PROGRESSIVE, PNG, TIFF, WEBP),  # no GPU decodes WebP
)
JOBS = {job.name: job for job in (*BASIC_JOBS, *OTHER_INPUTS)}

DEVICES = ("cpu", "cuda", "auto")
SCRIPT, VIPS, MAGICK, DECODER = "script", "libvips", "imagemagick", "libjpeg"
PEERS = (VIPS, MAGICK, DECODER)


def takes_part(who: str, job: Job) -> bool:
    if who == DECODER:
        return job == BINARISE
    return who not in (VIPS, MAGICK) or job.mogrify is not None


def command_for(who: str, job: Job, build: Path, source: Path, out: Path) -> Command:
    here = Path(__file__).parent
    if who == SCRIPT:
        return [sys.executable, here / "opencv_peer.py", job.task, source, out]
    if who == VIPS:
        return [sys.executable, here / "vips_peer.py", job.task, source, out]
    if who == MAGICK:
        spread = f'find "$0" -type f -print0 | xargs -0 -P {cores()} -n 25 "$@"'
        mogrify = f"mogrify -limit thread 1 -format {job.format} {job.mogrify} -path"
        return ["sh", "-c", spread, source, *mogrify.split(), out]
    if who == DECODER:
        return [build / "jpeg-decode", source, str(cores())]
    flags = f"--ops {job.ops} --format {job.format} --device {who} --quiet"
    return [build / "imgpipe", source, out, *flags.split()]


def version_of(who: str, build: Path) -> str | None:
    """None if the peer is not installed."""
    if who == SCRIPT:
        return f"OpenCV {cv2.__version__}"
    probe: Command
    if who == VIPS and importlib.util.find_spec("pyvips"):
        probe = [sys.executable, "-c", "from pyvips import version as v; print(v(0), v(1), v(2))"]
    elif who == MAGICK and shutil.which("mogrify"):
        probe = ["mogrify", "-version"]
    elif who == DECODER and (build / "jpeg-decode").exists():
        probe = [build / "jpeg-decode", "--version"]
    else:
        return None
    text = subprocess.run(probe, capture_output=True, text=True, check=True).stdout
    return ".".join(re.findall(r"\d+", text)[:3])
