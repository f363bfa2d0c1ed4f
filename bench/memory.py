"""The parts that measure memory, and their targets."""

import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import replace

from corpus import Corpus, Size
from jobs import BASIC_JOBS, BINARISE, CLEAN, SHRINK, Job
from race import Result, Track
from report import Target, print_heading, print_results


def weigh(track: Track, job: Job, corpus: Corpus) -> Result:
    track = replace(track, peer_rounds=1, flags=[*track.flags, "--jobs", "2"])
    results = track.race(job, corpus, ["cpu"], weigh=True)
    print_results(job, corpus, results)
    return results["cpu"]


def peak(track: Track, corpora: Sequence[Corpus]) -> Iterator[Target]:
    print_heading("Peak memory with two jobs", weighed=True)
    for corpus in corpora:
        megabytes = weigh(track, BINARISE, corpus).peak_bytes / 1e6
        if corpus.size.pixels <= 1920 * 1080:
            yield Target(f"binarise, {corpus}, two jobs: peak MB", megabytes, most=100)


def scale(track: Track) -> Iterator[Target]:
    """The pictures are tiny, so that what a file itself costs is not hidden."""
    print_heading("Many files", weighed=True)
    few, many = (Corpus(Size(64, 48), files, distinct=100) for files in (10_000, 100_000))
    before, after = (weigh(track, BINARISE, corpus) for corpus in (few, many))
    name = f"from {few.files:,} to {many.files:,} files"
    slowing = (after.seconds / many.files) / (before.seconds / few.files)
    yield Target(f"{name}: growth of the time for a file", slowing, most=1.2)
    growth = (after.peak_bytes - before.peak_bytes) / (many.files - few.files)
    yield Target(f"{name}: bytes for each further file", growth, most=200)


def huge(track: Track, jobs: Sequence[Job]) -> Iterator[Target]:
    print_heading("400 megapixels", weighed=True)
    corpus = Corpus(Size(20_000, 20_000), files=1, distinct=1)
    for job in (job for job in jobs if job in BASIC_JOBS):
        result = weigh(replace(track, rounds=1), job, corpus)
        pixel_bytes = corpus.size.pixels * (3 + {BINARISE: 1, CLEAN: 1, SHRINK: 0}.get(job, 3))
        name = f"{job.name}, 400 megapixels: peak over input plus output pixels"
        yield Target(name, result.peak_bytes / pixel_bytes, most=1.5)


def gpu_peak_bytes(track: Track, job: Job, corpus: Corpus) -> int:
    """What the first GPU, which must be otherwise idle, holds at most during a run."""
    query = "nvidia-smi --id=0 --query-gpu=memory.used --format=csv,noheader,nounits --loop-ms=20"
    with (
        track.workplace(job, corpus) as work,
        subprocess.Popen(query.split(), stdout=subprocess.PIPE, text=True) as watcher,
    ):
        assert watcher.stdout
        try:
            idle = int(watcher.stdout.readline())
            track.run("cuda", job, corpus, work, weigh=False, check=False)
        finally:
            watcher.terminate()
        most = max(map(int, watcher.stdout), default=idle)
    if most <= idle:
        raise SystemExit(f"{job.name}: nvidia-smi saw none of the run's memory")
    return (most - idle) << 20


def gpu_peak(track: Track, jobs: Sequence[Job], corpora: Sequence[Corpus]) -> Iterator[Target]:
    for corpus in corpora:
        for job in jobs:
            gigabytes = gpu_peak_bytes(track, job, corpus) / 1e9
            yield Target(f"{job.name}, {corpus}, cuda: peak GB on the GPU", gigabytes, most=4)
