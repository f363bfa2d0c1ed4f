/* CLAHE: a clipped equalisation for each tile, blended between tiles. On colour it changes Y. */
#ifndef KERNELS_CLAHE_H
#define KERNELS_CLAHE_H

#include "kernels/stencil.h"
#include "src/base/format.h"

typedef struct Clahe {
    double clip;
    int tiles; /* along each axis */
} Clahe;

/* Tiles may reach beyond the right and bottom edges, into a reflected border. */
typedef struct Tiling {
    int width, height, bins;
    uint32_t limit; /* of a bin */
    float scale;    /* from a count to a level */
} Tiling;

HOST_DEVICE Tiling clahe_tiling(Clahe clahe, imgpipe_shape shape)
{
    /* If either side does not divide, OpenCV lengthens both. */
    const int more = shape.width % clahe.tiles || shape.height % clahe.tiles;
    Tiling tiling = {shape.width / clahe.tiles + more, shape.height / clahe.tiles + more,
                     format_max(shape.format) + 1, UINT32_MAX, 0};
    const double area = (double)tiling.width * tiling.height;
    if (clahe.clip > 0)
        tiling.limit = (uint32_t)fmin(fmax(clahe.clip * area / tiling.bins, 1.0), area);
    tiling.scale = (float)(tiling.bins - 1) / (float)area;
    return tiling;
}

/* A bin's count once all that is over the limit, `excess` in all, has been spread. */
HOST_DEVICE uint32_t clahe_bin(Tiling tiling, uint32_t bin, uint32_t count, uint32_t excess)
{
    const uint32_t bins = (uint32_t)tiling.bins, rest = excess % bins;
    const uint32_t step = rest ? bins / rest : 1;
    return (count < tiling.limit ? count : tiling.limit) + excess / bins +
           (bin % step == 0 && bin / step < rest);
}

/* `running` sums the bins up to and with the level's own. */
HOST_DEVICE int clahe_level(Tiling tiling, uint32_t running)
{
    return pixel_round((float)running * tiling.scale, tiling.bins - 1);
}

/*
 * A table of 65536 levels would dwarf a small tile. Such a tile is sparse: in place of a table it
 * has the number of its samples that are within the limit, and then those, in ascending order.
 */
enum { CLAHE_SPARSE_AREA = 2048 };

HOST_DEVICE bool clahe_is_sparse(Tiling tiling)
{
    return tiling.bins > 256 && (int64_t)tiling.width * tiling.height <= CLAHE_SPARSE_AREA;
}

/* The samples that one tile's table takes. */
HOST_DEVICE size_t clahe_table_length(Tiling tiling)
{
    return (size_t)(clahe_is_sparse(tiling) ? tiling.width * tiling.height + 1 : tiling.bins);
}

HOST_DEVICE int clahe_sparse_level(Tiling tiling, const uint16_t *table, int level)
{
    int below = 0;
    for (int end = table[0]; below < end;) {
        const int middle = (below + end) / 2;
        if (table[1 + middle] <= level)
            below = middle + 1;
        else
            end = middle;
    }
    const int excess = tiling.width * tiling.height - table[0];
    const int spread = excess ? imin(level / (tiling.bins / excess) + 1, excess) : 0;
    return clahe_level(tiling, (uint32_t)(below + spread));
}

/* The two tiles whose centres a column or row lies between, and the second's share. */
typedef struct Between {
    int first, second;
    float share;
} Between;

HOST_DEVICE Between clahe_between(int at, float per_tile_size, int tiles)
{
    const float place = (float)at * per_tile_size - 0.5F, whole = floorf(place);
    const Between between = {iclamp((int)whole, 0, tiles - 1), imin((int)whole + 1, tiles - 1),
                             place - whole};
    return between;
}

HOST_DEVICE float clahe_mix(float first, float second, float share)
{
    return first * (1 - share) + second * share;
}

#endif
