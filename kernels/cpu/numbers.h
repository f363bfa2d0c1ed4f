/* The CPU's loops for histograms and matrices, built once for each instruction set. */
#ifndef KERNELS_CPU_NUMBERS_H
#define KERNELS_CPU_NUMBERS_H

#include "kernels/bins.h"
#include "kernels/cpu/rows.h"

/*
 * Neighbouring samples are counted in different copies of a histogram, so that equal ones don't
 * wait for each other. Copy i holds counts of channel i % channels.
 */
typedef struct HistogramCopies {
    uint32_t *counters;
    size_t copies, stride;
} HistogramCopies;

/* MANY_COPIES is a multiple of every number of channels, and with FEW_BINS they stay in cache. */
enum { MANY_COPIES = 12, FEW_BINS = 1024 };

HOST_DEVICE HistogramCopies histogram_layout(size_t bins, size_t channels)
{
    enum { GAP = HISTOGRAM_STRIDE - 256 };
    return (HistogramCopies){NULL, bins <= FEW_BINS ? MANY_COPIES : channels, bins + GAP};
}

/* Counts the levels of `count` pixels, or the bins of as many floats and one bin of outsiders. */
typedef void CountRow(HistogramCopies histogram, const void *from, size_t count,
                      imgpipe_format format, const Bins *bins);

/* A tile of a product has at most so many rows, and so many bytes in each. */
enum { TILE_ROWS = 192, TILE_ROW_SIZE = 1024, TILE_DEPTH = 256 };
enum { TILE_SCRATCH = TILE_DEPTH * TILE_ROW_SIZE };

/* Sets a tile to a times b. The scratch is aligned for any vector. */
typedef void MultiplyTile(const imgpipe_view *a, const imgpipe_view *b, const imgpipe_view *tile,
                          uint8_t *scratch);

CountRow count_row_portable, count_row_avx2, count_row_avx512;
MultiplyTile multiply_tile_portable, multiply_tile_avx2, multiply_tile_avx512;

#endif
