"""Draws the pictures that the demo and the golden tests read: draw_pictures.py FOLDER"""

import sys
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Picture = NDArray[np.float64]  # gray, BGR or BGRA, from 0 to 1

WIDTH, HEIGHT = 320, 200
Y, X = np.mgrid[0:HEIGHT, 0:WIDTH].astype(np.float64)


def disc(x: float, y: float, radius: float, edge: float = 1) -> Picture:
    distance: Picture = np.hypot(X - x, Y - y)
    return np.clip((radius - distance) / edge + 0.5, 0, 1)


def paint(picture: Picture, cover: Picture, colour: tuple[float, float, float]) -> None:
    picture += cover[..., None] * (np.array(colour) - picture)


def grain(seed: int, strength: float) -> Picture:
    return np.random.RandomState(seed).normal(0, strength, (HEIGHT, WIDTH))


def landscape() -> Picture:
    picture: Picture = np.full((HEIGHT, WIDTH, 3), (0.75, 0.45, 0.25))
    paint(picture, np.clip(Y / 130, 0, 1), (0.7, 0.7, 0.9))
    paint(picture, disc(230, 62, 26, 3), (0.45, 0.9, 1.0))
    for ridge in range(4):
        crest = 100 + 24 * ridge + 14 * np.sin(X / 37 + 2 * ridge) + 5 * np.sin(X / 11 + ridge)
        light = 1 - 0.22 * ridge
        paint(picture, np.clip(Y - crest, 0, 1), (0.5 * light**2, 0.55 * light, 0.4 * light))
    return picture + grain(1, 0.015)[..., None]


def chart() -> Picture:
    """Every hue from white to black, over a gray ramp."""
    hls = np.dstack([X * 360 / WIDTH, np.clip(1 - Y / 170, 0, 1), np.ones_like(X)])
    picture = np.array(cv2.cvtColor(hls.astype(np.float32), cv2.COLOR_HLS2BGR), np.float64)
    picture[170:] = X[170:, :, None] / (WIDTH - 1)
    return picture


def badge() -> Picture:
    """Three soft discs on nothing."""
    picture: Picture = np.zeros((HEIGHT, WIDTH, 3))
    alpha: Picture = np.zeros((HEIGHT, WIDTH))
    for x, colour in ((90, (0.1, 0.1, 0.9)), (160, (0.2, 0.8, 0.2)), (230, (0.9, 0.3, 0.1))):
        paint(picture, disc(x, 100, 70), colour)
        alpha = np.maximum(alpha, disc(x, 100, 55, 30))
    return np.dstack([picture, alpha])


def page() -> Picture:
    """Faded print under uneven light."""
    ink = np.zeros((HEIGHT, WIDTH), np.uint8)
    for row, line in enumerate(("imgpipe", "The same pixels", "on every device.", "0123456789")):
        cv2.putText(ink, line, (22, 45 + 43 * row), cv2.FONT_HERSHEY_DUPLEX, 1, 255, 2, cv2.LINE_AA)
    return np.asarray(0.8 - 0.15 * X / WIDTH - 0.35 * ink / 255 + grain(2, 0.01))


def skewed() -> Picture:
    """A scan as it comes: askew, shaded, specked, and with the scanner's dark edges."""
    text = (
        "A page lies askew, with",
        "a shadow at its spine,",
        "dust, and black edges.",
        "One command cleans it,",
        "and the dots still stay.",
    )
    size = (2 * WIDTH, 2 * HEIGHT)
    drawn = np.zeros((2 * size[1], 2 * size[0]), np.uint8)
    for row, line in enumerate(text):
        place = (190, 200 + 112 * row)
        cv2.putText(drawn, line, place, cv2.FONT_HERSHEY_SIMPLEX, 2.3, 255, 5, cv2.LINE_AA)
    turned = cv2.warpAffine(drawn, cv2.getRotationMatrix2D(size, 4, 1), drawn.shape[::-1])
    ink = cv2.resize(turned, size, interpolation=cv2.INTER_AREA) / 255
    random = np.random.RandomState(5)
    for x, y in random.randint(0, size, (150, 2)):
        ink[y : y + 2, x : x + 1 + y % 2] = 0.7
    picture = np.linspace(0.6, 0.92, size[0]) * (1 - 0.8 * ink)
    picture[:12] = picture[-7:] = picture[:, :28] = picture[:, -10:] = 0.1
    return np.asarray(picture + random.normal(0, 0.01, picture.shape))


def cells() -> Picture:
    """Dim spots, as a microscope's 16-bit camera sees them."""
    picture = 0.04 + grain(3, 0.001)
    for x, y, size in np.random.RandomState(4).uniform(size=(24, 3)):
        picture += 0.1 * disc(x * WIDTH, y * HEIGHT, 5 + 9 * size, 8)
    return picture


def main() -> None:
    pictures = {
        "landscape.jpg": landscape(),
        "chart.png": chart(),
        "badge.png": badge(),
        "scans/page.png": page(),
        "scans/skewed.jpg": skewed(),
        "scans/cells16.png": cells(),
    }
    for name, picture in pictures.items():
        path = Path(sys.argv[1], name)
        path.parent.mkdir(parents=True, exist_ok=True)
        depth = np.uint16 if path.stem.endswith("16") else np.uint8
        levels: NDArray[Any] = np.rint(np.clip(picture, 0, 1) * np.iinfo(depth).max).astype(depth)
        if not cv2.imwrite(str(path), levels):
            sys.exit(f"could not write {path}")


if __name__ == "__main__":
    main()
