"""How well and how quickly scans are cleaned. docs/scans.md tells what each part measures."""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from pages import Gray, draw_page, spoil, turn
from race import measure
from report import Target, print_row, print_targets

RECIPE = "deskew,binarize,unborder,despeckle"
BINARIZERS = ("binarize", "blur:3,divide:(close:21),otsu", "sauvola", "otsu")
PICTURES = {".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff"}
TRUTH = re.compile(r"[-_](truth|gt|estgt|target)$", re.IGNORECASE)
CORES = len(os.sched_getaffinity(0))
DRAWN_PAGES = 6
QUALITY = (cv2.IMWRITE_JPEG_QUALITY, 85)
PARTS = ("deskew", "binarize", "ocr", "speed")

# {} is the input, and {}.EXTENSION the result. ImageMagick 6 has no Otsu, so its level is fixed.
TOOLS = {
    "unpaper": "unpaper --deskew-scan-range 15 --type pbm {} {}.pbm",
    "convert": "convert -limit thread 1 {} -deskew 40% +repage -blur 3x0.8"
    " ( +clone -morphology Close Rectangle:21x1 -morphology Close Rectangle:1x21 )"
    " -compose DivideSrc -composite -threshold 70%"
    " -define connected-components:area-threshold=9"
    " -define connected-components:mean-color=true -connected-components 8 -type bilevel {}.png",
}


def read(path: Path) -> Gray:
    pixels = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    if pixels is None:
        raise SystemExit(f"could not read {path}")
    return np.asarray(pixels, np.uint8)


def pictures_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix.lower() in PICTURES)


def print_table(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    print_row(*columns)
    print("|---" + "|--:" * (len(columns) - 1) + "|")


def words_in(text: str) -> Counter[str]:
    return Counter(re.findall(r"[A-Za-z0-9]+", text))


class Bench:
    def __init__(self, options: argparse.Namespace, work: Path) -> None:
        self.options, self.work = options, work
        self.command = str(options.build / "imgpipe")
        self.random = np.random.default_rng(0)
        self.targets: list[Target] = []
        self.scans = work / "scans"
        self.scans.mkdir()
        self.angles = self.random.uniform(-7, 7, DRAWN_PAGES)
        self.words = []
        for i, angle in enumerate(self.angles):
            page = draw_page(i, pictures_in(options.data / "photos")[i])
            cv2.imwrite(str(self.scans / f"{i}.jpg"), spoil(page.pixels, angle, i), QUALITY)
            self.words.append(words_in(" ".join(page.words)))

    def run(self, source: Path, ops: str, out: str) -> Path:
        result = self.work / out
        flags = ["--quiet", "--format", "png", "--report", str(self.work / "report")]
        subprocess.run([self.command, source, result, "--ops", ops, *flags], check=True)
        return result

    def skew_of(self, pixels: Gray) -> float:
        cv2.imwrite(str(self.work / "page.pgm"), pixels)
        self.run(self.work / "page.pgm", "deskew,crop:1x1", "page.png")
        line = json.loads((self.work / "report").read_text().splitlines()[0])
        return -float(line["resolved"].split(":")[1])

    def deskew(self) -> None:
        """A real page has a skew of its own, which is taken to be the median of what is found."""
        print_table("deskew's error in degrees", "page", "own skew", "mean", "worst")
        real: list[float] = []
        for path in pictures_in(self.options.pages or self.options.data / "scans"):
            if TRUTH.search(path.stem):
                continue
            page = read(path)
            own = self.skew_of(page)
            angles = self.random.uniform(-15, 15, self.options.angles)
            found = np.array([self.skew_of(turn(page, a - own, grow=True)) for a in angles])
            bias = float(np.median(found - angles))
            errors = np.abs(found - angles - bias)
            print_row(path.name, f"{own + bias:.2f}", f"{errors.mean():.3f}", f"{errors.max():.2f}")
            real += list(errors)
        found = np.array([self.skew_of(read(path)) for path in pictures_in(self.scans)])
        errors = np.abs(found - self.angles)
        print_row("drawn and spoilt", "0", f"{errors.mean():.3f}", f"{errors.max():.2f}")
        self.targets.append(Target("deskew, real pages: mean", float(np.mean(real)), most=0.05))
        self.targets.append(Target("deskew, real pages: worst", max(real), most=0.3))

    def binarize(self) -> None:
        files = pictures_in(self.options.dibco or self.options.data / "scans")
        truths = {f.with_name(TRUTH.sub("", f.stem)): f for f in files if TRUTH.search(f.stem)}
        stems = {f: f.with_name(re.sub(r"[-_](in|source)$", "", f.stem)) for f in files}
        pairs = [(f, truths[stems[f]]) for f in files if stems[f] in truths]
        if not pairs:
            raise SystemExit("no page has a truth beside it, as NAME.png has in NAME_gt.png")
        print_table(f"F-measure, on {len(pairs)} page(s) with a truth", "chain", "mean", "worst")
        for chain in BINARIZERS:
            scores = []
            for page, truth in pairs:
                found, wanted = read(self.run(page, chain, "page.png")) < 128, read(truth) < 128
                scores.append(200 * (found & wanted).sum() / max(found.sum() + wanted.sum(), 1))
            print_row(f"`{chain}`", f"{np.mean(scores):.1f}", f"{min(scores):.1f}")
            if self.options.dibco and chain == "binarize":
                self.targets.append(Target("binarize, DIBCO", float(np.mean(scores)), least=88))
        if not self.options.dibco:
            print("\nDIBCO is not measured: name its folder with --dibco.")

    def share_of_words(self, folder: Path) -> float:
        found = 0
        for words, path in zip(self.words, pictures_in(folder), strict=True):
            command = ["tesseract", str(path), "-", "--dpi", "300"]
            alone = {**os.environ, "OMP_THREAD_LIMIT": "1"}
            text = subprocess.run(command, capture_output=True, text=True, check=True, env=alone)
            found += (words & words_in(text.stdout)).total()
        return 100 * found / sum(words.total() for words in self.words)

    def ocr(self) -> None:
        if not shutil.which("tesseract"):
            print("\nThe share of words is not measured: tesseract is not installed.")
            return
        print_table("Words that Tesseract reads", "pages", "%")
        share = self.share_of_words(self.run(self.scans, RECIPE, "clean"))
        print_row("cleaned", f"{share:.1f}")
        print_row("as scanned", f"{self.share_of_words(self.scans):.1f}")
        self.targets.append(Target("Tesseract's share of the words, %", share, least=97))

    def folder_of(self, count: int) -> Path:
        folder = self.work / f"{count} pages"
        if not folder.exists():
            folder.mkdir()
            for i in range(count):
                (folder / f"{i}.jpg").hardlink_to(self.scans / f"{i % DRAWN_PAGES}.jpg")
        return folder

    def time(self, who: str, command: Sequence[str], count: int) -> float:
        """The median's pages a second. Each page must come out, and with the ink of text."""
        out = self.work / "out"
        whole = [*command, str(self.folder_of(count)), str(out)]
        runs = sorted(measure(whole, out, False)[0] for _ in range(self.options.rounds))
        made = sorted(out.glob("[!.]*"))
        if len(made) != count or not 0.02 < (read(made[0]) < 128).mean() < 0.5:
            raise SystemExit(f"{who} did not clean every page")
        seconds, cpu_seconds, *_ = runs[len(runs) // 2]
        print_row(who, str(count), f"{count / seconds:.2f}", f"{cpu_seconds / count:.3f}")
        return count / seconds

    def speed(self) -> None:
        print_table(f"The recipe on {CORES} cores", "by", "pages", "a second", "CPU seconds each")
        count = self.options.count
        peer = [sys.executable, "-B", str(Path(__file__).with_name("scans_peer.py"))]
        script = self.time(f"OpenCV {cv2.__version__}", peer, count)
        for device, least in (("cpu", 2), ("cuda", 12)):
            flags = ["--ops", RECIPE, "--device", device, "--format", "png", "--quiet"]
            trial = [self.command, str(self.scans / "0.jpg"), str(self.work / "page.png"), *flags]
            if device == "cuda" and subprocess.run(trial, stderr=subprocess.DEVNULL).returncode:
                print_row("imgpipe cuda", "no GPU", "", "")
                continue
            speed = self.time(f"imgpipe {device}", [self.command, *flags], count)
            self.targets.append(Target(f"the recipe, {device} / OpenCV", speed / script, least))
        for tool, command in TOOLS.items():
            if not shutil.which(tool):
                print_row(tool, "not installed", "", "")
                continue
            each = shlex.join(command.split()).replace("'{}.", '"$1"/\'{}.')
            loop = f'cd "$0" && ls | xargs -P {CORES} -I {{}} {each} > /dev/null 2>&1'
            self.time("ImageMagick" if tool == "convert" else tool, ["sh", "-c", loop], CORES)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("data", type=Path, help="has the folders scans and photos")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--pages", type=Path, help="other real pages for deskew")
    parser.add_argument(
        "--dibco", type=Path, help="pages, each with its truth as NAME_gt beside it"
    )
    parser.add_argument("--angles", type=int, default=15, help="for each real page")
    parser.add_argument("--count", type=int, default=60 * CORES, help="of the pages that are timed")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        bench = Bench(options, Path(work))
        for part in options.only:
            getattr(bench, part)()
        print_targets(bench.targets)


if __name__ == "__main__":
    main()
