"""Makes pictures for the web of 24-megapixel JPEGs, beside libvips's thumbnail.

Every other file is tagged as Display P3. Both sides convert to sRGB, and write 4:2:0 JPEG of one
quality, with the standard Huffman tables and no metadata. PSNR is against libvips's own Lanczos
resize of the whole photograph.
"""

import argparse
import math
import os
import shutil
import statistics
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import pyvips
from corpus import JPEG, Corpus, Size, cores, file_name, on_all_cores
from folders import count, usable_devices
from jobs import VIPS, Command, version_of
from race import measure
from report import Target, print_row, print_targets

Image = Any  # pyvips has no types to offer

PHOTOGRAPH = Size(6000, 4000)
QUALITY = 85


class Variant(NamedTuple):
    name: str
    op: str
    side: int


THREE_SIZES = (Variant("s", "cover", 200), Variant("m", "fit", 600), Variant("l", "fit", 1200))
ONE_SIZE = THREE_SIZES[2:]


class Outcome(NamedTuple):
    rate: float  # files in a second
    cpu_seconds: float  # for a file
    peak_bytes: float
    sizes: list[int]  # for each variant, of the distinct files
    psnrs: list[float]


def tag_as_p3(path: Path) -> None:
    segment = b"ICC_PROFILE\0\1\1" + pyvips.Operation.call("profile_load", "p3")
    jpeg = path.read_bytes()
    at = 4 + int.from_bytes(jpeg[4:6], "big")  # after JFIF's segment
    path.write_bytes(
        jpeg[:at] + b"\xff\xe2" + (len(segment) + 2).to_bytes(2, "big") + segment + jpeg[at:]
    )


def ideal_results(path: Path) -> dict[str, Image]:
    image = pyvips.Image.new_from_file(str(path))
    if image.get_typeof("icc-profile-data"):
        image = image.icc_transform("srgb", intent="perceptual").copy_memory()
    results = {}
    for name, op, side in THREE_SIZES:
        scale = side / (min if op == "cover" else max)(image.width, image.height)
        small = image.resize(scale, kernel="lanczos3", gap=0)
        results[name] = (
            small.gravity("centre", side, side) if op == "cover" else small
        ).copy_memory()
    return results


def psnr(ideal: Image, path: Path) -> float:
    image = pyvips.Image.new_from_buffer(path.read_bytes(), "")
    if (image.width, image.height, image.bands) != (ideal.width, ideal.height, ideal.bands):
        raise SystemExit(f"{path} has the wrong size")
    error = image - ideal
    return 10 * math.log10(255**2 / (error * error).avg())


class WebRace:
    def __init__(self, build: Path, photos: Path, store: Path, distinct: int, quality: int) -> None:
        self.quality = quality
        self.build, self.photos, self.store, self.distinct = build, photos, store, distinct
        files = sorted(self.folder(distinct).iterdir())
        for path in files[::2]:
            tag_as_p3(path)  # and so every link to it
        self.ideals = on_all_cores(ideal_results, files)

    def folder(self, files: int) -> Path:
        folder = self.store / f"in-{files}"
        if not folder.exists():
            Corpus(PHOTOGRAPH, files, self.distinct).make(folder, [JPEG], self.photos, self.store)
        return folder

    def command(self, who: str, variants: Sequence[Variant], source: Path, out: Path) -> Command:
        if who == VIPS:
            sizes = [f"{name}={op}:{side}" for name, op, side in variants]
            peer = Path(__file__).with_name("web_peer.py")
            return [sys.executable, peer, source, out, str(QUALITY), *sizes]
        flags = f"--draft --ops srgb --quality {self.quality} --device {who} --quiet"
        for name, op, side in variants:
            flags += f" --variant {name}={op}:{side}x{side}:pil-lanczos"
        return [self.build / "imgpipe", source, out, *flags.split()]

    def run(self, who: str, variants: Sequence[Variant], files: int) -> Outcome:
        files = self.distinct * math.ceil(files / self.distinct)
        out = self.store / "out"
        command = self.command(who, variants, self.folder(files), out)
        result, printed = measure(command, out, weigh=bool(shutil.which("time")))
        sizes, psnrs = [], []
        for name, _, _ in variants:
            if len(list((out / name).iterdir())) != files:
                raise SystemExit(f"{who} did not write every file")
            paths = [out / name / file_name(i, "jpg") for i in range(self.distinct)]
            sizes.append(sum(path.stat().st_size for path in paths))
            pairs = zip(self.ideals, paths, strict=True)
            psnrs.append(statistics.mean(psnr(ideal[name], path) for ideal, path in pairs))
        seconds = float(printed) if who == VIPS else result.seconds
        shutil.rmtree(out)
        outcome = Outcome(
            files / seconds, result.cpu_seconds / files, result.peak_bytes, sizes, psnrs
        )
        print_row(
            f"{len(variants)}",
            f"{cores():2}",
            f"{who if who == VIPS else 'imgpipe ' + who:12}",
            f"{files:5}",
            f"{outcome.rate:8.1f}",
            f"{outcome.cpu_seconds * 1000:6.1f}",
            " ".join(f"{size / self.distinct / 1000:.1f}" for size in sizes),
            " ".join(f"{each:.2f}" for each in psnrs),
            f"{outcome.peak_bytes / 1e6:.0f}" if outcome.peak_bytes else "",
        )
        return outcome


def judge(name: str, ours: Outcome, theirs: Outcome, speed: float) -> Iterator[Target]:
    yield Target(f"{name}: speed over libvips's", ours.rate / theirs.rate, least=speed)
    loss = max(b - a for a, b in zip(ours.psnrs, theirs.psnrs, strict=True))
    yield Target(f"{name}: dB below libvips, at worst", loss, most=0.5)
    share = 100 * sum(ours.sizes) / sum(theirs.sizes)
    yield Target(f"{name}: bytes, in percent of libvips's", share, most=100)


def on_two_cores(race: WebRace, files: int) -> Iterator[Target]:
    everywhere = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(everywhere)[:2])
    for name, variants, speed in (("three sizes", THREE_SIZES, 3), ("one size", ONE_SIZE, 1.2)):
        theirs, ours = (race.run(who, variants, files) for who in (VIPS, "cpu"))
        yield from judge(f"{name}, two cores", ours, theirs, speed)
        if ours.peak_bytes:
            yield Target(f"{name}: peak MB for a thread", ours.peak_bytes / 1e6 / cores(), most=150)
    os.sched_setaffinity(0, everywhere)


def with_a_gpu(race: WebRace, files: int) -> Iterator[Target]:
    """The slower a contender, the fewer files it gets."""
    theirs = race.run(VIPS, THREE_SIZES, files // 16)
    race.run("cpu", THREE_SIZES, files // 8)
    ours = race.run("cuda", THREE_SIZES, files)
    yield from judge(f"three sizes, {cores()} cores and a GPU", ours, theirs, 20)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("build", type=Path, help="the folder that holds imgpipe")
    add("photos", type=Path, help="a folder of JPEG photographs")
    add("--files", type=count, default=56, help="on two cores")
    add("--gpu-files", type=count, default=8000)
    add("--distinct", type=count, default=14, help="further files are links to these")
    add("--quality", type=count, default=QUALITY, help=f"imgpipe's; libvips has {QUALITY}")
    args = parser.parse_args()
    cv2.setNumThreads(1)
    pyvips.cache_set_max(0)
    print(f"\n{VIPS}: {version_of(VIPS, args.build)}")
    has_gpu = "cuda" in usable_devices(args.build)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as store:
        race = WebRace(args.build, args.photos, Path(store), args.distinct, args.quality)
        print(f"\nPhotographs of {PHOTOGRAPH} for the web\n")
        figures = ("files", "files/s", "CPU ms a file", "kB", "PSNR", "peak MB")
        print_row("sizes", "cores", "contender", *figures)
        print("|---" * 3 + "|--:" * len(figures) + "|")
        targets = list(with_a_gpu(race, args.gpu_files)) if has_gpu else []
        targets += on_two_cores(race, args.files)
    print_targets(targets)


if __name__ == "__main__":
    main()
