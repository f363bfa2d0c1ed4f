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
from corpus import cores

Command = Sequence[str | Path]


class Job(NamedTuple):
    name: str  # as opencv_peer.py and vips_peer.py know it
    source: str
    format: str
    ops: str
    mogrify: str | None = None  # None if libvips and ImageMagick sit this job out


# The peers write PNG at their quick settings, as OpenCV does by default.
MOGRIFY_PNG = "-define png:compression-level=1 -define png:compression-strategy=3"
MOGRIFY_JPEG = "-quality 95 -sampling-factor 2x2 -define jpeg:optimize-coding=false"
MOGRIFY_BRIGHTEN = f"-function Polynomial 1.25,{10 / 255} -type TrueColor"

BINARISE = Job(
    "binarise", "jpg", "png", "gray,thresh", f"-grayscale Rec601Luma -threshold 50% {MOGRIFY_PNG}"
)
BRIGHTEN = Job("brighten", "jpg", "jpg", "bc:1.25:10", f"{MOGRIFY_BRIGHTEN} {MOGRIFY_JPEG}")
BRIGHTEN_PNG = Job(
    "brighten-png",
    "png",
    "png",
    "bc:1.25:10",
    f"{MOGRIFY_BRIGHTEN} {MOGRIFY_PNG} -define png:color-type=2",
)
SHRINK = Job("shrink", "jpg", "jpg", "resize:480x270:area")
CLEAN = Job("clean", "jpg", "png", "gray,blur:5,otsu,open:3")
JOBS = {job.name: job for job in (BINARISE, BRIGHTEN, SHRINK, CLEAN, BRIGHTEN_PNG)}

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
        return [sys.executable, here / "opencv_peer.py", job.name, source, out]
    if who == VIPS:
        return [sys.executable, here / "vips_peer.py", job.name, source, out]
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
