"""Runs contenders on one folder, measures them, and holds their outputs to the script's."""

import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
from corpus import Corpus, file_name, on_all_cores
from jobs import DECODER, DEVICES, SCRIPT, Command, Job, command_for

# The other tools round in their own ways. This much shows that they did the same job.
PEER_MEAN_ERROR = 2.0


class Result(NamedTuple):
    seconds: float
    cpu_seconds: float  # user and system, of all its processes
    peak_bytes: float  # resident, of its largest process; 0 unless it was asked for
    output_bytes: float


def cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command: Command, out: Path, weigh: bool) -> tuple[Result, str]:
    """Also gives what the command printed."""
    if out.exists():
        shutil.rmtree(out)
    out.mkdir()
    peak_file = out.with_suffix(".peak")
    if weigh:  # a child of this process would start with this one's peak as its own
        if not shutil.which("time"):
            raise SystemExit("measuring memory needs GNU time")
        command = ["time", "--format=%M", f"--output={peak_file}", *command]
    cpu_start, start = cpu_seconds_of_children(), time.perf_counter()
    process = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True)
    seconds, cpu_seconds = time.perf_counter() - start, cpu_seconds_of_children() - cpu_start
    peak = 1024 * int(peak_file.read_text()) if weigh else 0
    size = sum(path.stat().st_size for path in out.glob("[!.]*"))
    return Result(seconds, cpu_seconds, peak, size), process.stdout


def check_outputs(job: Job, corpus: Corpus, expected: Path, actual: Path, tolerance: float) -> None:
    # Equal bytes are equal pixels, so most files need no decoding.
    pairs = []
    for index in range(corpus.distinct):
        theirs = expected / file_name(index, job.format)
        seen = {theirs.read_bytes()}
        for i in range(index, corpus.files, corpus.distinct):
            ours = actual / file_name(i, job.format)
            if (content := ours.read_bytes()) not in seen:
                seen.add(content)
                pairs.append((theirs, ours))

    errors = on_all_cores(lambda pair: mean_error(*pair), pairs)
    for (_, ours), error in zip(pairs, errors, strict=True):
        if error > tolerance:
            raise SystemExit(f"{job.name}: {ours} differs from the script's result")


def mean_error(expected: Path, actual: Path) -> float:
    theirs, ours = (cv2.imread(str(path), cv2.IMREAD_UNCHANGED) for path in (expected, actual))
    if ours is None or (ours.shape, ours.dtype) != (theirs.shape, theirs.dtype):
        return float("inf")
    return float(cv2.norm(theirs, ours, cv2.NORM_L1) / theirs.size)


@dataclass(frozen=True)
class Track:
    build: Path
    photos: Path
    store: Path  # holds the pictures, and each race's folders while it lasts
    rounds: int
    peer_rounds: int
    flags: Sequence[str]  # for imgpipe

    def race(
        self, job: Job, corpus: Corpus, rivals: Sequence[str], weigh: bool = False
    ) -> dict[str, Result]:
        """The medians of the script and its rivals, which take turns so that drift hits all."""
        results: dict[str, list[Result]] = {who: [] for who in (SCRIPT, *rivals)}
        with tempfile.TemporaryDirectory(dir=self.store) as name:
            work = Path(name)
            corpus.make(work / "in", job.source, self.photos, self.store)
            for turn in range(max(self.rounds, self.peer_rounds)):
                for who, runs in results.items():
                    if turn < (self.rounds if who in (*DEVICES, DECODER) else self.peer_rounds):
                        runs.append(self.run(who, job, corpus, work, weigh, check=not turn))
        return {
            who: Result(*map(statistics.median, zip(*runs, strict=True)))
            for who, runs in results.items()
        }

    def run(
        self, who: str, job: Job, corpus: Corpus, work: Path, weigh: bool, check: bool
    ) -> Result:
        command = command_for(who, job, self.build, work / "in", work / who)
        flags = self.flags if who in DEVICES else []
        result, printed = measure([*command, *flags], work / who, weigh)
        if who == DECODER:
            if int(printed) != corpus.files * corpus.size.pixels:
                raise SystemExit(f"{who} did not decode every file")
        elif who != SCRIPT:
            if check:
                tolerance = 0 if who in DEVICES else PEER_MEAN_ERROR
                check_outputs(job, corpus, work / SCRIPT, work / who, tolerance)
            shutil.rmtree(work / who)
        return result
