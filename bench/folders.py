"""Times whole folder jobs on tmpfs, start-up included, beside the OpenCV script."""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import cv2
from corpus import make_corpus


class Job(NamedTuple):
    flags: str
    source: str = "jpg"
    target: float | None = None  # the least speed, as a multiple of the script's


JOBS = {
    "binarise": Job("--ops gray,thresh --format png", target=1.0),
    "brighten": Job("--ops bc:1.25:10 --format jpg"),
    "brighten-png": Job("--ops bc:1.25:10 --format png", source="png"),
}

Command = Sequence[str | Path]


def seconds(command: Command, out: Path) -> float:
    if out.exists():
        shutil.rmtree(out)
    start = time.perf_counter()
    subprocess.run([*command, out], check=True)
    return time.perf_counter() - start


def require_same_pixels(expected: Path, actual: Path) -> None:
    def compare(path: Path) -> None:
        theirs, ours = (
            cv2.imread(str(folder / path.name), cv2.IMREAD_UNCHANGED)
            for folder in (expected, actual)
        )
        if ours is None or ours.shape != theirs.shape or (ours != theirs).any():
            sys.exit(f"{actual / path.name} differs from the script's result")

    with ThreadPoolExecutor() as pool:
        list(pool.map(compare, expected.iterdir()))


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.glob("[!.]*")) / 1e6


def usable_devices(imgpipe: Path, work: Path) -> list[str]:
    empty = work / "empty"
    empty.mkdir()
    probe: Command = [imgpipe, empty, work / "probe", "--device", "cuda", "--quiet"]
    result = subprocess.run(probe, capture_output=True, text=True, check=False)
    if result.returncode:
        print(f"\nFolder jobs on the GPU: skipped: {result.stderr.strip()}")
        return ["cpu"]
    return ["cpu", "cuda"]


def run_job(name: str, args: argparse.Namespace, devices: list[str], work: Path) -> None:
    job = JOBS[name]
    corpus = work / job.source
    if not corpus.exists():
        make_corpus(args.photos, corpus, args.files, job.source)

    script = Path(__file__).with_name("opencv_peer.py")
    commands: dict[str, Command] = {"script": [sys.executable, script, name, corpus]}
    for device in devices:
        commands[device] = [args.imgpipe, *job.flags.split(), "--quiet", "--device", device, corpus]
    rounds = [
        {who: seconds(command, work / who) for who, command in commands.items()}
        for _ in range(args.rounds)
    ]
    median = {who: statistics.median(times[who] for times in rounds) for who in commands}

    for device in devices:
        require_same_pixels(work / "script", work / device)
        speed = median["script"] / median[device]
        verdict = ""
        if job.target:
            verdict = f"{job.target:.2f} {'met' if speed > job.target else 'MISSED'}"
        size = megabytes(work / device) / megabytes(work / "script")
        print(
            f"| {name:12} | {device:6} | {median[device]:9.2f} | {median['script']:8.2f} "
            f"| {size:4.2f} | {speed:5.2f} | {verdict:11} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("imgpipe", type=Path)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--files", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=["binarise"])
    args = parser.parse_args()

    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        devices = usable_devices(args.imgpipe, Path(folder))
        print(f"\nFolders of {args.files} files, beside a script on OpenCV {cv2.__version__}\n")
        print("| job          | device | imgpipe s | script s | size | speed | target      |")
        print("|---|---|--:|--:|--:|--:|---|", flush=True)
        for name in args.jobs:
            run_job(name, args, devices, Path(folder))


if __name__ == "__main__":
    main()
