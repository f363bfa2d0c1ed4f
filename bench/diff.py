"""Races imgpipe diff against ImageMagick's compare, and holds both to the right verdicts."""

import json
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
from corpus import JPEG, PNG, Corpus, cores, file_name, on_all_cores
from drawings import Image
from jobs import MAGICK, Command
from race import Track, cpu_seconds_of_children
from report import Target, print_row

LEAST_SPEED = 5
OURS = "imgpipe"


def with_a_spot(image: Image) -> Image:
    spotted = image.copy()
    spotted[len(image) // 3, 0, 1] ^= 1
    return spotted


def through_jpeg(image: Image) -> Image:
    return cv2.imdecode(cv2.imencode(".jpg", image, JPEG.options)[1], cv2.IMREAD_COLOR)


class Case(NamedTuple):
    name: str
    change: Callable[[Image], Image] | None  # None copies the file
    draws: bool = False  # both contenders write a picture of each difference


CASES = (
    Case("same bytes", None),
    Case("re-encoded", lambda image: image),
    Case("one pixel differs", with_a_spot),
    Case("most pixels differ", through_jpeg),
    Case("most pixels differ, with pictures", through_jpeg, draws=True),
)

# With no picture to keep, compare is told to write none. Its pictures get the quick settings.
SPREAD = f'ls "$0" | xargs -P {cores()} -I NAME sh -c "$1" NAME'
COMPARE = 'echo "$0 $(compare -limit thread 1 -metric AE -precision 10 e/$0 a/$0 {} 2>&1)"'
PICTURE = "-define png:compression-level=1 -define png:compression-strategy=3 out/$0"


def make_actual(case: Case, corpus: Corpus, work: Path) -> dict[str, int]:
    """Gives the number of differing pixels for each name."""

    def write(index: int) -> int:
        source, path = (work / side / file_name(index, "png") for side in ("e", "a"))
        if not case.change:
            shutil.copyfile(source, path)
            return 0
        expected = cv2.imread(str(source))
        actual = case.change(expected)
        if not cv2.imwrite(str(path), actual, [cv2.IMWRITE_PNG_COMPRESSION, 2]):
            raise SystemExit(f"could not write {path}")
        if path.read_bytes() == source.read_bytes():
            raise SystemExit(f"{path} was meant to get other bytes")
        return int((expected != actual).any(axis=2).sum())

    shutil.rmtree(work / "a", ignore_errors=True)
    (work / "a").mkdir()
    counts = on_all_cores(write, range(corpus.files))
    return {file_name(index, "png"): count for index, count in enumerate(counts)}


def command_for(who: str, case: Case, track: Track) -> Command:
    if who == MAGICK:
        return ["sh", "-c", SPREAD, "e", COMPARE.format(PICTURE if case.draws else "null:")]
    flags = ["--report=-", "--quiet", *["--out=out"] * case.draws, *track.flags]
    return [track.build.absolute() / "imgpipe", "diff", "e", "a", *flags]


def counts_in(who: str, printed: str) -> dict[str, int]:
    lines = printed.splitlines()
    if who == MAGICK:
        return {name: int(count) for name, count, *_ in map(str.split, lines)}
    return {pair["name"]: pair["differing_pixels"] for pair in map(json.loads, lines[:-1])}


def run(who: str, case: Case, track: Track, work: Path, truth: dict[str, int]) -> list[float]:
    """Gives the seconds and the CPU seconds."""
    shutil.rmtree(work / "out", ignore_errors=True)
    (work / "out").mkdir()
    command = command_for(who, case, track)
    cpu_start, start = cpu_seconds_of_children(), time.perf_counter()
    process = subprocess.run(command, cwd=work, capture_output=True, text=True, check=False)
    times = [time.perf_counter() - start, cpu_seconds_of_children() - cpu_start]

    status = int(who == OURS and any(truth.values()))
    if process.returncode != status or counts_in(who, process.stdout) != truth:
        raise SystemExit(f"{case.name}: {who} gave a wrong verdict\n{process.stderr}")
    pictures = (work / "out").rglob("*.diff.png" if who == OURS else "*.png")
    if len(list(pictures)) != len(truth) * case.draws:
        raise SystemExit(f"{case.name}: {who} did not write a picture for each pair")
    return times


def race(track: Track, corpus: Corpus, has_peer: bool) -> Iterator[Target]:
    print(f"\nComparing folders of PNGs: {corpus}\n")
    print_row("case", "contender", "seconds", "CPU seconds", "pairs/s")
    print("|---|---|--:|--:|--:|", flush=True)
    rounds = {MAGICK: track.peer_rounds, OURS: track.rounds} if has_peer else {OURS: track.rounds}
    with tempfile.TemporaryDirectory(dir=track.store) as name:
        work = Path(name)
        corpus.make(work / "e", [PNG], track.photos, track.store)
        for case in CASES:
            truth = make_actual(case, corpus, work)
            seconds = {}
            for who, count in rounds.items():
                runs = [run(who, case, track, work, truth) for _ in range(count)]
                seconds[who], cpu_seconds = map(statistics.median, zip(*runs, strict=True))
                figures = seconds[who], cpu_seconds, corpus.files / seconds[who]
                print_row(f"{case.name:33}", f"{who:11}", *(f"{each:8.2f}" for each in figures))
            if has_peer:
                speed = seconds[MAGICK] / seconds[OURS]
                yield Target(f"diff, {case.name}: speed over compare's", speed, least=LEAST_SPEED)
