"""Trains a small classifier through imgpipe.Loader, on a GPU if there is one.

The folder's subfolders are the classes. A folder of loose photographs serves too: each is then a
class of its own, and the task is to tell from which one a patch was cut.
"""

import argparse
import tempfile
from itertools import product
from pathlib import Path

import torch
from torch import nn

import imgpipe

SIDE, PATCH, GRID = 32, 64, 6


def cut_patches(photos: Path, root: Path) -> None:
    side = GRID * PATCH
    for photo in sorted(photos.glob("*.jpg")):
        square = imgpipe.apply(f"shorter:{side},centercrop:{side}x{side}", imgpipe.imread(photo))
        (root / photo.stem).mkdir()
        for y, x in product(range(0, side, PATCH), repeat=2):
            patch = square[y : y + PATCH, x : x + PATCH]
            imgpipe.imwrite(root / photo.stem / f"{x}-{y}.jpg", patch)


def small_network(classes: int) -> nn.Module:
    layers: list[nn.Module] = []
    for before, after in (3, 16), (16, 32), (32, 64):
        layers += [nn.Conv2d(before, after, 3, 2, 1), nn.BatchNorm2d(after), nn.ReLU()]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, classes))


def train(folder: Path, epochs: int) -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    common = {"mean": 0.5, "std": 0.25, "to": "torch", "device": device}
    augment = f"randcrop:{SIDE}x{SIDE}:scale=0.4/1,flip:h:p=0.5"
    training = imgpipe.Loader(folder, augment, 32, shuffle=True, **common)
    checking = imgpipe.Loader(folder, f"shorter:{SIDE},centercrop:{SIDE}x{SIDE}", 256, **common)

    torch.manual_seed(0)
    model = small_network(len(training.classes)).to(device)
    optimiser = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.02, epochs * len(training))
    for epoch in range(epochs):
        training.set_epoch(epoch)
        model.train()
        for batch in training:
            seen = torch.from_numpy(batch.indices % 5 != 0)  # every fifth image is held out
            loss = nn.functional.cross_entropy(model(batch.images[seen]), batch.labels[seen])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()

        model.eval()
        with torch.no_grad():
            right = torch.cat([model(batch.images).argmax(1) == batch.labels for batch in checking])
        print(f"epoch {epoch}: loss {loss:.2f}, held-out accuracy {right[::5].float().mean():.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--epochs", type=int, default=20)
    arguments = parser.parse_args()
    if any(entry.is_dir() for entry in arguments.folder.iterdir()):
        train(arguments.folder, arguments.epochs)
        return
    with tempfile.TemporaryDirectory() as patches:
        cut_patches(arguments.folder, Path(patches))
        train(Path(patches), arguments.epochs)


if __name__ == "__main__":
    main()
