"""The parts that measure time, and their targets."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from corpus import Corpus, Size
from jobs import (
    BINARISE,
    BINARISE_PNG,
    BRIGHTEN,
    BRIGHTEN_PNG,
    CLEAN,
    CLEAN_TIFF,
    DECODER,
    DEVICES,
    SCRIPT,
    SHRINK,
    SHRINK_PROGRESSIVE,
    Job,
    takes_part,
)
from race import Result, Track
from report import Target, print_heading, print_results

FULL_HD = Size(1920, 1080)
CPU_SPEED = {BINARISE: 2.4, BRIGHTEN: 1.6, SHRINK: 1.9, CLEAN: 2.3, BRIGHTEN_PNG: 4}
GPU_SPEED = {  # from so many files on
    BINARISE: (16, 10_000),
    BRIGHTEN: (14, 10_000),
    SHRINK: (14, 10_000),
    CLEAN: (18, 10_000),
    BRIGHTEN_PNG: (20, 5000),
    BINARISE_PNG: (12, 5000),
    SHRINK_PROGRESSIVE: (4, 5000),
    CLEAN_TIFF: (8, 5000),
}


def least_speed(job: Job, corpus: Corpus, device: str, script: Result) -> float | None:
    """A target holds only for the folders that it was set for."""
    if device == "cpu" and corpus.size == FULL_HD and corpus.files >= 1000:
        return CPU_SPEED.get(job)
    if device == "cuda" and job in GPU_SPEED:
        if corpus.size == FULL_HD:
            speed, files = GPU_SPEED[job]
            return speed if corpus.files >= files else None
        return 5 if script.seconds >= 10 and job in (BINARISE, BRIGHTEN) else None
    return None


def targets_of(job: Job, corpus: Corpus, results: dict[str, Result]) -> Iterator[Target]:
    script = results[SCRIPT]
    seconds = {who: result.seconds for who, result in results.items()}
    for device in (device for device in DEVICES if device in results):
        name = f"{job.name}, {corpus}, {device}"
        if least := least_speed(job, corpus, device, script):
            speed = script.seconds / seconds[device]
            scaled = ", scaled" if script.scaled_from else ""
            yield Target(f"{name}: speed over the script's{scaled}", speed, least=least)
            size = results[device].output_bytes / script.output_bytes
            yield Target(f"{name}: size over the script's", size, most=1.1)
            if device == "cpu" and DECODER in results:
                cost = seconds[device] / seconds[DECODER]
                yield Target(f"{name}: time over decoding alone", cost, most=1.35)
        if device == "auto" and "cuda" in results:
            cost = seconds[device] / min(seconds[who] for who in ("cpu", "cuda") if who in results)
            rival = "the better device" if "cpu" in results else "cuda"
            yield Target(f"{name}: time over {rival}'s", cost, most=1.15)


def folders(
    track: Track, jobs: Sequence[Job], corpora: Sequence[Corpus], rivals: Sequence[str]
) -> Iterator[Target]:
    print_heading("Folders")
    for corpus in corpora:
        for job in jobs:
            entrants = [who for who in rivals if takes_part(who, job)]
            results = track.race(job, corpus, entrants)
            print_results(job, corpus, results)
            yield from targets_of(job, corpus, results)


def startup(track: Track, rivals: Sequence[str]) -> Iterator[Target]:
    print_heading("One small JPEG, from start to exit")
    corpus = Corpus(Size(500, 375), files=1, distinct=1)
    track = replace(track, rounds=7 * track.rounds, peer_rounds=7 * track.peer_rounds)
    results = track.race(BINARISE, corpus, rivals)
    print_results(BINARISE, corpus, results)
    for device in ("cpu", "auto"):
        if device in results:
            speed = results[SCRIPT].seconds / results[device].seconds
            yield Target(f"one small JPEG, {device}: speed over the script's", speed, least=10)
