"""Measures whole folder jobs, start-up included, beside the OpenCV script and other peers."""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

import cv2
import diff
import memory
import speed
from corpus import Corpus, Size, cores
from jobs import DEVICES, JOBS, MAGICK, PEERS, SCRIPT, Command, version_of
from race import Track
from report import print_targets


def count(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def share(text: str) -> float:
    if not 0 < float(text) <= 1:
        raise ValueError(text)
    return float(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("build", type=Path, help="the folder that holds imgpipe and jpeg-decode")
    add("photos", type=Path, help="a folder of JPEG photographs")
    parts = ["folders", "startup", "memory", "gpu-memory", "scale", "huge", "diff"]
    add("parts", nargs="+", choices=parts)
    add("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    add("--files", nargs="+", type=count, default=[1000], help="the sizes of the folders")
    add("--distinct", type=count, default=1000, help="further files are links to these")
    add("--pairs", type=count, default=100, help="for the part diff; each is distinct")
    add("--size", type=Size.parse, default=speed.FULL_HD, metavar="WxH")
    add("--devices", nargs="+", choices=DEVICES, help="by default cpu, and cuda if it works")
    add("--peers", nargs="*", choices=PEERS, default=PEERS, help="besides the script")
    add("--rounds", type=count, default=5, help="of imgpipe and libjpeg")
    add("--peer-rounds", type=count, default=1, help="of the slow ones")
    add("--script-share", type=share, default=1, help="time it on this part of a folder, and scale")
    add("--cores", type=count, help="for every contender; by default all")
    add("--flags", type=str.split, default=[], help="more for imgpipe: --flags='--jobs 4'")
    add("--store", type=Path, help="a folder on tmpfs that keeps the pictures for later runs")
    return parser.parse_args()


def usable_devices(build: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as empty:
        probe: Command = [build / "imgpipe", empty, Path(empty, "out"), "--device", "cuda"]
        result = subprocess.run(probe, capture_output=True, text=True, check=False)
    if result.returncode:
        print(f"cuda: left out: {result.stderr.strip()}")
        return ["cpu"]
    return ["cpu", "cuda", "auto"]


def installed_peers(peers: list[str], build: Path) -> list[str]:
    versions = {who: version_of(who, build) for who in (SCRIPT, *peers)}
    for who, version in versions.items():
        print(f"{who}: {version or 'left out, since it is not installed'}")
    return [who for who in peers if versions[who]]


def main() -> None:
    args = parse_arguments()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: args.cores])
    cv2.setNumThreads(1)  # each core has files of its own
    print(f"\ncores: {cores()}")
    peers = installed_peers(args.peers, args.build)
    rivals = [*peers, *(args.devices or usable_devices(args.build))]
    if "gpu-memory" in args.parts and "cuda" not in rivals:
        print("gpu-memory: left out, since cuda is")
    jobs = [JOBS[name] for name in args.jobs]
    corpora = [Corpus(args.size, files, min(files, args.distinct)) for files in args.files]

    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        store = args.store or Path(scratch)
        store.mkdir(parents=True, exist_ok=True)
        track = Track(
            args.build,
            args.photos,
            store,
            args.rounds,
            args.peer_rounds,
            args.flags,
            args.script_share,
        )
        parts = {  # each runs when its targets are asked for
            "folders": speed.folders(track, jobs, corpora, rivals),
            "startup": speed.startup(track, rivals),
            "memory": memory.peak(track, corpora),
            "gpu-memory": memory.gpu_peak(track, jobs if "cuda" in rivals else [], corpora),
            "scale": memory.scale(track),
            "huge": memory.huge(track, jobs),
            "diff": diff.race(track, Corpus(args.size, args.pairs, args.pairs), MAGICK in peers),
        }
        targets = [target for part in args.parts for target in parts[part]]
    if targets:
        print_targets(targets)


if __name__ == "__main__":
    main()
