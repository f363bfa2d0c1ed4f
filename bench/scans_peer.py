"""deskew,binarize,unborder,despeckle as an OpenCV script on all cores: scans_peer.py IN OUT"""

import os
import sys
from multiprocessing import Pool
from pathlib import Path

import cv2
import numpy as np
from cv2.typing import MatLike


def skew_of(page: MatLike) -> float:
    """The angle at which the rows' sums differ most, on a small copy of the page."""
    small = cv2.resize(page, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    strokes = cv2.morphologyEx(small, cv2.MORPH_BLACKHAT, np.ones((1, 5), np.uint8))
    ink = cv2.findNonZero(cv2.threshold(strokes, 0, 255, cv2.THRESH_OTSU)[1])
    if ink is None:
        return 0
    x, y = np.ascontiguousarray(ink.reshape(-1, 2).T, np.float32)

    def score(degrees: float) -> float:
        rows = y + small.shape[1] - x * np.float32(np.tan(np.radians(degrees)))
        return float(np.square(np.diff(np.bincount(rows.astype(np.intp)))).sum())

    coarse = max(map(float, np.arange(-15, 15.1, 0.5)), key=score)
    return max(map(float, coarse + np.arange(-0.4, 0.41, 0.05)), key=score)


def clean(source: Path) -> None:
    page = cv2.imread(str(source), cv2.IMREAD_GRAYSCALE)
    assert page is not None
    height, width = page.shape
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), skew_of(page), 1)
    page = cv2.warpAffine(page, matrix, (width, height), borderValue=(255,))
    page = cv2.GaussianBlur(page, (3, 3), 0.5)
    paper = cv2.morphologyEx(page, cv2.MORPH_CLOSE, np.ones((21, 21), np.uint8))
    paper = cv2.threshold(paper, 70, 0, cv2.THRESH_TOZERO)[1]
    even = cv2.divide(page, paper, scale=255)
    ink = cv2.threshold(even, 0, 255, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
    # One labelling serves for both borders and specks.
    _, labels, stats, _ = cv2.connectedComponentsWithStats(ink)
    left, top, across, down, area = stats.T
    is_border = ((left == 0) | (left + across == width)) & (down > height // 8)
    is_border |= ((top == 0) | (top + down == height)) & (across > width // 8)
    levels = np.where(is_border | (area <= 8), 255, 0).astype(np.uint8)
    levels[0] = 255
    mask = levels.take(np.asarray(labels, np.int32))
    result = Path(sys.argv[2], source.stem + ".png")
    if not cv2.imwrite(str(result), mask, [cv2.IMWRITE_PNG_BILEVEL, 1]):
        raise OSError(f"could not write {result}")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with Pool(len(os.sched_getaffinity(0))) as pool:
        pool.map(clean, sorted(Path(sys.argv[1]).iterdir()), chunksize=1)
