"""Runs contenders on one folder, measures them, and holds their outputs to the script's."""

import math
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import cv2
from corpus import Corpus, cores, file_name, on_all_cores
from jobs import DECODER, DEVICES, SCRIPT, Command, Job, command_for

# The other tools round in their own ways. This much shows that they did the same job.
PEER_MEAN_ERROR = 2.0


class Result(NamedTuple):
    seconds: float
    cpu_seconds: float  # user and system, of all its processes
    peak_bytes: float  # resident, of its largest process; 0 unless it was asked for
    output_bytes: float
    scaled_from: float = 0  # the files that were timed, if not all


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
    def check_copies(index: int) -> None:
        theirs = expected / file_name(index, job.format)
        seen = [theirs.read_bytes()]  # equal bytes are equal pixels, so most need no decoding
        for i in range(index, corpus.files, corpus.distinct):
            ours = actual / file_name(i, job.format)
            if (content := ours.read_bytes()) not in seen:
                seen.append(content)
                if mean_error(theirs, ours) > tolerance:
                    raise SystemExit(f"{job.name}: {ours} differs from the script's result")

    on_all_cores(check_copies, range(corpus.distinct))


def mean_error(expected: Path, actual: Path) -> float:
    theirs, ours = (cv2.imread(str(path), cv2.IMREAD_UNCHANGED) for path in (expected, actual))
    if theirs is None or ours is None or (ours.shape, ours.dtype) != (theirs.shape, theirs.dtype):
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
    script_share: float = 1  # of a folder's files, on which the script is timed

    @contextmanager
    def workplace(self, job: Job, corpus: Corpus) -> Iterator[Path]:
        """A folder with the job's inputs under "in"."""
        with tempfile.TemporaryDirectory(dir=self.store) as name:
            corpus.make(Path(name, "in"), job.source, self.photos, self.store)
            yield Path(name)

    def race(
        self, job: Job, corpus: Corpus, rivals: Sequence[str], weigh: bool = False
    ) -> dict[str, Result]:
        """The medians of the script and its rivals, which take turns so that drift hits all."""
        results: dict[str, list[Result]] = {who: [] for who in (SCRIPT, *rivals)}
        with self.workplace(job, corpus) as work:
            for turn in range(max(self.rounds, self.peer_rounds)):
                for who, runs in results.items():
                    if turn < (self.rounds if who in (*DEVICES, DECODER) else self.peer_rounds):
                        runs.append(self.run(who, job, corpus, work, weigh, check=not turn))
        return {
            who: Result(*map(statistics.median, zip(*runs, strict=True)))
            for who, runs in results.items()
        }

    def scale_script(self, job: Job, corpus: Corpus, work: Path) -> Result | None:
        """Extends the line through two shorter runs, so that start-up and exit count once."""
        few = 4 * cores()  # a chunk for each of its processes
        # Whole turns of the pictures cost what the rest do, and give every output to check against.
        turns = math.ceil(max(self.script_share * corpus.files, 4 * few) / corpus.distinct)
        many = turns * corpus.distinct
        if few + many >= corpus.files:
            return None

        def time_on(files: int) -> Result:
            with self.workplace(job, replace(corpus, files=files)) as part:
                command = command_for(SCRIPT, job, self.build, part / "in", work / SCRIPT)
                return measure(command, work / SCRIPT, weigh=False)[0]

        short, long = time_on(few), time_on(many)
        reach = (corpus.files - many) / (many - few)
        return Result(
            long.seconds + reach * (long.seconds - short.seconds),
            long.cpu_seconds + reach * (long.cpu_seconds - short.cpu_seconds),
            peak_bytes=0,
            output_bytes=long.output_bytes * corpus.files / many,
            scaled_from=many,
        )

    def run(
        self, who: str, job: Job, corpus: Corpus, work: Path, weigh: bool, check: bool
    ) -> Result:
        if who == SCRIPT and not weigh and (result := self.scale_script(job, corpus, work)):
            return result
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
