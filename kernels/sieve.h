/* What is counted of a connected component, and whether a sieve removes it. */
#ifndef KERNELS_SIEVE_H
#define KERNELS_SIEVE_H

#include "kernels/bounds.h"
#include "kernels/page.h"

/* Both begin zeroed. */
typedef struct ComponentStats {
    uint32_t area, inner; /* its pixels, and those of them beyond the page's rim */
    Bounds bounds;
} ComponentStats;

typedef struct Moments {
    unsigned long long area, x, y; /* sums over its pixels, in the type that CUDA's atomics take */
    Bounds bounds;
} Moments;

/* How deep the rim is at each end of a side. */
HOST_DEVICE int rim_of(int side)
{
    return side / 6;
}

HOST_DEVICE bool is_beyond_rim(int place, int side)
{
    return place >= rim_of(side) && place < side - rim_of(side);
}

/* Whether a box that is at an edge has the shape of a border: long, and the shorter the slimmer. */
HOST_DEVICE bool lies_along(int64_t length, int64_t depth, int64_t side)
{
    return 4 * length >= 3 * side || (4 * length >= side && length >= 2 * depth) ||
           (16 * length >= side && length >= 5 * depth);
}

/* What binarize leaves of a gray border that is askew: the tips, where it is as thin as a stroke.
 */
HOST_DEVICE bool is_sliver(int length, int depth, uint32_t area)
{
    return depth <= 12 &&
           (length >= 32 || (length >= 16 && area >= (uint32_t)(length * depth) * 3 / 4));
}

/*
 * Letters and rules that reach an edge don't lie along it. Tables and pictures that do are mostly
 * beyond the rim, where a border is only as a slab from edge to edge: glass that no page covered.
 */
HOST_DEVICE bool is_border(const ComponentStats *stats, imgpipe_shape page)
{
    const Bounds box = stats->bounds;
    const int gap = imin(page.width, page.height) / 64;
    const int width = box.from_left - (page.width - box.from_right);
    const int height = box.from_top - (page.height - box.from_bottom);
    const bool is_upright = imax(box.from_left, box.from_right) >= page.width - gap &&
                            lies_along(height, width, page.height);
    const bool is_level = imax(box.from_top, box.from_bottom) >= page.height - gap &&
                          lies_along(width, height, page.width);
    const bool is_slab = (width >= page.width - gap) != (height >= page.height - gap) &&
                         stats->area >= (int64_t)width * height * 7 / 8;
    if ((imax(box.from_left, box.from_right) == page.width &&
         is_sliver(height, width, stats->area)) ||
        (imax(box.from_top, box.from_bottom) == page.height &&
         is_sliver(width, height, stats->area)))
        return true;
    return (is_upright || is_level) && (stats->inner <= stats->area / 3 || is_slab);
}

HOST_DEVICE bool sieve_removes(Sieve sieve, const ComponentStats *stats, imgpipe_shape page)
{
    return sieve.kind == SIEVE_SPECKS ? stats->area <= sieve.area : is_border(stats, page);
}

#endif
