"""imgpipe.Loader beside PyTorch's ways: its speed, its memory, and its cost to a training step."""

import argparse
import os
import resource
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from itertools import chain, count, cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

from corpus import JPEG, Corpus, Size, cores
from report import Target, print_row, print_targets

import imgpipe

if not find_spec("torchvision"):
    print("\nThe loader is left out, since this Python lacks torchvision")
    sys.exit()

import loader_peers as peers
from loader_peers import BATCH_SIZE, MEAN, STD, TASKS, Task, torch

CORPUS = Corpus(Size(500, 375), files=50_000, distinct=1000)
DEVICES = ("cuda", "cpu") if torch.cuda.is_available() else ("cpu",)
MILLION = 1_000_000


class Speed(NamedTuple):
    rate: float
    cores: float
    gpu_bytes: int


def load(task: Task, paths: list[str], device: str) -> imgpipe.Loader:
    return imgpipe.Loader(
        paths, task.chain, BATCH_SIZE, shuffle=True, mean=MEAN, std=STD, to="torch", device=device
    )


def epochs_of(loader: imgpipe.Loader) -> Iterator[imgpipe.Batch]:
    for epoch in count():
        loader.set_epoch(epoch)
        yield from loader


def check(task: Task, batch: imgpipe.Batch) -> None:
    samples = zip(batch.images.cpu(), batch.names, batch.transforms, strict=True)
    for image, path, transform in samples:
        if not image.equal(peers.expected(task, path, transform)):
            raise SystemExit(f"{task.name}: the tensor of {path} is not torchvision's")


def cpu_seconds() -> float:
    both = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in both)


def gpu_bytes_used(device: str) -> int:
    if device != "cuda":
        return 0
    torch.cuda.synchronize()
    free, total = torch.cuda.mem_get_info()
    return int(total - free)


def idle_gpu_bytes(device: str) -> int:
    """What PyTorch's context takes before any loader."""
    torch.cuda.empty_cache()
    return gpu_bytes_used(device)


def measure(batches: Iterable[Any], device: str, idle: int, warming: int, seconds: float) -> Speed:
    """Workers hand in a round of batches at a time, so whole rounds of `warming` are timed."""
    cpu_start, wall_start = cpu_seconds(), time.perf_counter()
    batches = iter(batches)
    for _ in islice(batches, warming):
        pass
    gpu_bytes_used(device)
    start, images = time.perf_counter(), 0
    for number, batch in enumerate(batches, 1):
        images += len(batch)
        if number % warming == 0 and time.perf_counter() - start > seconds:
            break
    used = gpu_bytes_used(device) - idle
    end = time.perf_counter()
    del batches  # a worker's time counts only once it has ended
    busy = (cpu_seconds() - cpu_start) / (time.perf_counter() - wall_start)
    return Speed(images / (end - start), busy, used)


def race(task: Task, paths: list[str], device: str, seconds: float) -> Iterator[Target]:
    idle = idle_gpu_bytes(device)
    loader = load(task, paths, device)
    check(task, next(iter(loader)))
    ours = measure(epochs_of(loader), device, idle, cores(), seconds)
    del loader
    speeds = {"imgpipe": ours}
    speeds["DataLoader, Pillow"] = pillow = measure(
        peers.with_pillow(task, paths, device), device, idle_gpu_bytes(device), cores(), seconds
    )
    if device == "cuda":
        idle = idle_gpu_bytes(device)
        speeds["torchvision, GPU"] = measure(
            peers.on_the_gpu(task, paths), device, idle, 2, seconds
        )
    for who, (rate, busy, used) in speeds.items():
        figures = f"{rate:8,.0f}", f"{rate / pillow.rate:5.1f}", f"{busy:4.1f}", f"{used / 1e9:.2f}"
        print_row(f"{task.name:14}", f"{device:4}", f"{who:18}", *figures)

    name = f"{task.name} on {device}"
    least = 10 if device == "cuda" else 2.5
    yield Target(f"{name}, times the DataLoader", ours.rate / pillow.rate, least)
    if device == "cuda":
        yield Target(f"{name}, thousands of images a second", ours.rate / 1000, least=45)
        yield Target(f"{name}, cores", ours.cores, most=6)
        yield Target(f"{name}, GB of GPU memory", ours.gpu_bytes / 1e9, most=2)


def speed(paths: list[str], seconds: float) -> Iterator[Target]:
    print(f"\n500x375 JPEGs to float32 batches of {BATCH_SIZE}, with {cores()} cores\n")
    print_row("task", "to", "contender", "images/s", "speed", "cores", "GPU GB")
    print("|---" * 3 + "|--:" * 4 + "|")
    for device in DEVICES:
        for task in TASKS:
            yield from race(task, paths, device, seconds)


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")


def memory(paths: list[str], _seconds: float) -> Iterator[Target]:
    device = DEVICES[0]
    print(f"\nMemory over one epoch of a million samples, on {device}\n")
    print_row("samples", "resident MB", "GPU MB")
    print("|--:" * 3 + "|")
    idle = idle_gpu_bytes(device)
    batches = iter(load(TASKS[1], list(islice(cycle(paths), MILLION)), device))
    marks, samples = [], 0
    for _ in range(5):
        samples += sum(len(batch) for batch in islice(batches, MILLION // 5 // BATCH_SIZE - 2))
        marks.append((resident_bytes() / 1e6, (gpu_bytes_used(device) - idle) / 1e6))
        print_row(f"{samples:9,}", *(f"{figure:7,.0f}" for figure in marks[-1]))
    for kind, first, last in zip(("resident", "GPU"), marks[0], marks[-1], strict=True):
        yield Target(f"growth of {kind} memory after the first fifth, MB", last - first, most=50)


def training(paths: list[str], seconds: float) -> Iterator[Target]:
    if "cuda" not in DEVICES:
        print("\nResNet-50 is left out, since PyTorch has no GPU")
        return
    model = peers.torchvision.models.resnet50().cuda().to(memory_format=torch.channels_last)
    optimiser = torch.optim.SGD(model.parameters(), lr=1e-3, momentum=0.9)

    def steps(batches: Iterable[imgpipe.Batch]) -> Iterator[imgpipe.Batch]:
        for batch in batches:
            with torch.autocast("cuda", torch.bfloat16):
                loss = torch.nn.functional.cross_entropy(model(batch.images), batch.labels + 1)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            yield batch

    batches = epochs_of(load(TASKS[1], paths, "cuda"))
    first = next(steps(batches))  # cuDNN takes seconds to start
    alone, beside = (
        measure(steps(each), "cuda", 0, 4, seconds) for each in (cycle([first]), batches)
    )
    print(f"\nA ResNet-50 training step on {BATCH_SIZE} images, in bfloat16\n")
    print_row("batches", "ms", "slower by", "cores")
    print("|---" + "|--:" * 3 + "|")
    for name, (rate, busy, _) in ("one, again and again", alone), ("the loader's", beside):
        slower = alone.rate / rate - 1
        print_row(
            f"{name:20}", f"{BATCH_SIZE * 1000 / rate:6.1f}", f"{slower:5.1%}", f"{busy:4.1f}"
        )
    yield from ()


def main() -> None:
    parts = {part.__name__: part for part in (speed, memory, training)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--folder", type=Path, help="of 500x375 JPEGs, to take instead")
    parser.add_argument("--seconds", type=float, default=5, help="for each contender")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as store:
        folder = arguments.folder or Path(store, "set")
        if not arguments.folder:
            CORPUS.make(folder, [JPEG], arguments.photos, Path(store))
        paths = sorted(entry.path for entry in os.scandir(folder))
        results = (parts[name](paths, arguments.seconds) for name in arguments.parts)
        print_targets(list(chain.from_iterable(results)))


if __name__ == "__main__":
    main()
