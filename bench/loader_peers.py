"""What a PyTorch user would run without imgpipe: a DataLoader with Pillow, or with the GPU."""

from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import Any, NamedTuple

from corpus import cores

torch: Any = import_module("torch")
torchvision: Any = import_module("torchvision")
v1: Any = import_module("torchvision.transforms")
v2: Any = import_module("torchvision.transforms.v2")
Image: Any = import_module("PIL.Image")

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
SIDE, BATCH_SIZE = 224, 256


class Task(NamedTuple):
    name: str
    chain: str
    draws: bool

    def steps(self, transforms: Any) -> list[Any]:
        if self.draws:
            return [transforms.RandomResizedCrop(SIDE), transforms.RandomHorizontalFlip()]
        return [transforms.Resize(256), transforms.CenterCrop(SIDE)]


TASKS = (
    Task("centre crop", f"shorter:256,centercrop:{SIDE}x{SIDE}", draws=False),
    Task("randcrop, flip", f"randcrop:{SIDE}x{SIDE},flip:h:p=0.5", draws=True),
)
NORMALISE = v1.Compose([v1.ToTensor(), v1.Normalize(MEAN, STD)])


def expected(task: Task, path: str, transform: Any) -> Any:
    """torchvision's tensor. A draw's box and flip are read from imgpipe's transform."""
    image = Image.open(path).convert("RGB")
    if not task.draws:
        return NORMALISE(v1.Compose(task.steps(v1))(image))
    (left, right), (top, bottom) = (
        sorted(round((edge - transform[axis, 2]) / transform[axis, axis]) for edge in (0, SIDE))
        for axis in (0, 1)
    )
    # Across and then down, since Pillow 13 would choose the order.
    height = bottom - top
    image = v1.functional.resized_crop(image, top, left, height, right - left, [height, SIDE])
    image = v1.functional.resize(image, [SIDE, SIDE])
    return NORMALISE(v1.functional.hflip(image) if transform[0, 0] < 0 else image)


class Files:
    def __init__(self, paths: list[str], read: Any) -> None:
        self.paths, self.read = paths, read

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> Any:
        return self.read(self.paths[index])


def with_pillow(task: Task, paths: list[str], device: str) -> Iterable[Any]:
    steps = v1.Compose([*task.steps(v1), NORMALISE])
    files = Files(paths, lambda path: steps(Image.open(path).convert("RGB")))
    batches = torch.utils.data.DataLoader(
        files,
        BATCH_SIZE,
        shuffle=True,
        num_workers=cores(),
        pin_memory=device == "cuda",
        multiprocessing_context="fork",
    )
    return (batch.to(device, non_blocking=True) for batch in batches)


def on_the_gpu(task: Task, paths: list[str]) -> Iterator[Any]:
    """nvJPEG's batches. The centre crop is batched too, since these images have one size."""
    steps = v2.Compose(task.steps(v2))
    finish = v2.Compose([v2.ToDtype(torch.float32, scale=True), v2.Normalize(MEAN, STD)])
    for start in range(0, len(paths), BATCH_SIZE):
        files = [torchvision.io.read_file(path) for path in paths[start : start + BATCH_SIZE]]
        images = torchvision.io.decode_jpeg(files, device="cuda")
        yield finish(
            torch.stack([steps(each) for each in images])
            if task.draws
            else steps(torch.stack(images))
        )
