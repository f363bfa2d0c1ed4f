"""Prints how well a mask's ink, which is black, agrees with the ground truth's.

f_measure.py TRUTH RESULT
"""

import sys

import cv2

truth, result = (cv2.imread(path, cv2.IMREAD_GRAYSCALE) for path in sys.argv[1:3])
if truth is None or result is None or truth.shape != result.shape:
    sys.exit("f_measure.py: give two images of one size")
wanted, found = truth < 128, result < 128
both = (wanted & found).sum()
print(
    f"precision {100 * both / max(found.sum(), 1):.1f}",
    f"recall {100 * both / max(wanted.sum(), 1):.1f}",
    f"F-measure {200 * both / max(wanted.sum() + found.sum(), 1):.1f}",
)
