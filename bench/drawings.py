"""Pictures that are not photographs. Unlike those, they deflate to long matches."""

import random
import string
from typing import Any

import cv2
import numpy as np

Image = Any  # a NumPy array; OpenCV 4.6 has no types to offer


def screenshot(photo: Image, seed: int) -> Image:
    """Windows with lines of text, and one that shows a part of the photograph."""
    rng = random.Random(seed)
    height, width = photo.shape[:2]
    screen = np.full_like(photo, rng.randrange(40, 200))
    for is_viewer in (False, False, False, False, True):
        w, h = (int(side * rng.uniform(0.3, 0.4 if is_viewer else 0.8)) for side in (width, height))
        x, y = rng.randint(0, width - w), rng.randint(0, height - h)
        paper, ink = rng.choice([(250, 20), (30, 220)])
        window = photo[y : y + h, x : x + w].copy()
        if not is_viewer:
            window[:] = paper
            for line in range(50, h, 20):
                letters = rng.choices(string.ascii_lowercase + " " * 6, k=rng.randint(0, w // 9))
                font, colour = cv2.FONT_HERSHEY_SIMPLEX, (ink, ink, ink)
                cv2.putText(window, "".join(letters), (8, line), font, 0.5, colour, 1, cv2.LINE_AA)
        window[:28] = [rng.randrange(256) for _ in range(3)]
        screen[y : y + h, x : x + w] = window
    return screen


def mask(photo: Image, seed: int) -> Image:
    """The photograph's large bright regions, as 0 and 255 in one channel."""
    size = random.Random(seed).randrange(15, 61)
    smooth = cv2.blur(cv2.cvtColor(photo, cv2.COLOR_BGR2GRAY), (size, size))
    return cv2.threshold(smooth, 0, 255, cv2.THRESH_BINARY | cv2.THRESH_OTSU)[1]
