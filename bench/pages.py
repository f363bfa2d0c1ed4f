"""Draws A4 pages at 300 dpi whose words and angle are known, and spoils them as a scanner would."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

Gray = NDArray[np.uint8]

WIDTH, HEIGHT, MARGIN, GUTTER = 2480, 3508, 330, 90
PROSE = Path("/usr/share/common-licenses/GPL-3")
FONTS = ("LiberationSerif-Regular.ttf", "LiberationSans-Regular.ttf")


class Page(NamedTuple):
    pixels: Gray
    words: list[str]


def draw_page(number: int, photo: Path) -> Page:
    """Odd pages have two columns whose lines don't align, and every third has a picture."""
    prose = [word for word in PROSE.read_text().split() if len(word) < 18]
    pending = iter((2 * prose)[number * 397 % len(prose) :])
    size = (42, 46, 50)[number % 3]  # 10 to 12 points
    font = ImageFont.truetype(FONTS[number // 2 % 2], size)
    page = Image.new("L", (WIDTH, HEIGHT), 255)
    columns = 1 + number % 2
    width = (WIDTH - 2 * MARGIN - (columns - 1) * GUTTER) // columns
    words, word = [], next(pending)
    for column in range(columns):
        left, top = MARGIN + column * (width + GUTTER), MARGIN + column * (7 + 5 * number % 30)
        if number % 3 == 2 and column == columns - 1:
            page.paste(Image.open(photo).convert("L").resize((width, 700)), (left, top))
            top += 780
        for y in range(top, HEIGHT - MARGIN - size, size * 13 // 10):
            line: list[str] = []
            while font.getlength(" ".join([*line, word])) <= width:
                line.append(word)
                word = next(pending)
            ImageDraw.Draw(page).text((left, y), " ".join(line), 0, font)
            words += line
    return Page(np.array(page), words)


def turn(pixels: Gray, degrees: float, grow: bool = False) -> Gray:
    """Clockwise, on white."""
    size = np.array(pixels.shape[::-1])
    matrix = cv2.getRotationMatrix2D(((size[0] - 1) / 2, (size[1] - 1) / 2), -degrees, 1)
    canvas = np.ceil(np.abs(matrix[:, :2]) @ size).astype(int) if grow else size
    matrix[:, 2] += (canvas - size) / 2
    turned = cv2.warpAffine(
        pixels, matrix, canvas.tolist(), flags=cv2.INTER_CUBIC, borderValue=(255,)
    )
    return np.asarray(turned, np.uint8)


def spoil(pixels: Gray, degrees: float, seed: int) -> Gray:
    """Skewed, shaded, specked, grainy and bordered. Odd seeds also show the lid around the page."""
    random = np.random.default_rng(seed)
    ink = 1 - turn(pixels, degrees).astype(np.float32) / 255
    for x, y in random.integers((WIDTH, HEIGHT), size=(2000, 2)):
        ink[y : y + 1 + x % 2, x : x + 1 + y % 3] = 1
    x, y = np.linspace(0, 1, WIDTH, dtype=np.float32), np.linspace(0, 1, HEIGHT, dtype=np.float32)
    light = 235 - 70 * (x if seed % 4 < 2 else 1 - x) ** 2 - 40 * y[:, None]
    levels = light * (1 - 0.8 * ink)
    dark = np.ones(levels.shape, bool)
    top, left, bottom, right = random.integers(8, 110, 4)
    dark[top:-bottom, left:-right] = False
    if seed % 2:
        dark |= turn(np.zeros_like(pixels), degrees) > 127
    levels[dark] = random.integers(10, 50)
    grain = 5 * random.standard_normal(levels.shape, np.float32)
    return np.asarray(np.clip(cv2.GaussianBlur(levels, (0, 0), 0.7) + grain, 0, 255), np.uint8)
