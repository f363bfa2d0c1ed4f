/* The kernels that decode PNG and TIFF, as the C side sees them. A job points to device memory. */
#ifndef KERNELS_LOSSLESS_JOB_H
#define KERNELS_LOSSLESS_JOB_H

#include <cuda_runtime_api.h>

#include "src/base/format.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Zeros after the coded data, enough for the longest header of a deflate block. */
enum { CODED_PADDING = 512 };

/* Bytes that were compressed on their own: a TIFF's strip or tile, or all of a PNG's lines. */
typedef struct CodedStrip {
    uint32_t begin, end; /* in the coded data, without zlib's header and checksum */
    uint32_t adler;
    unsigned long long byte_sum, weighted_sum; /* start as 0 */
} CodedStrip;

/* The data of an IDAT chunk, which begins where the one before it ends. None is empty. */
typedef struct DataChunk {
    uint32_t end;
    uint32_t residue; /* starts as the complement of its CRC, and ends as 0 if that is right */
} DataChunk;

/* ---- Inflate's scratch ---- */

enum { SPAN_SIZE = 8192, SECTION_THREADS = 256, CODE_LENGTHS = 320, CELL_TILE = 8192 };

/* Deflate blocks that follow each other, from a strip's start or from a header that was found. */
typedef struct DeflateSegment {
    uint32_t end; /* a bit */
    uint32_t size, ends_strip;
    uint32_t place, strip_place; /* in the plain data, once it is known to be part of a strip */
} DeflateSegment;

/* As much of a block as a thread block reads at once. Each thread has a subsequence of it. */
typedef struct Section {
    uint32_t segment, offset; /* of its bytes among the segment's */
    uint32_t begin, end;      /* bits */
    uint32_t size, is_stored;
    uint32_t entries[SECTION_THREADS], offsets[SECTION_THREADS];
    uint8_t lengths[CODE_LENGTHS];
} Section;

typedef struct Inflation {
    uint32_t span_count, section_limit;
    uint32_t *starts;         /* the first header in each span of the coded data */
    DeflateSegment *segments; /* one for each span, and then one for each strip */
    Section *sections;
} Inflation;

/* ---- From stored rows to pixels ---- */

typedef struct Raster {
    uint8_t *rows;
    uint32_t pitch;
    uint32_t tile_width, tile_height; /* 0 unless the rows are those of one tile after another */
    int width, height, bits, samples; /* bits for each sample */
    int orientation;
    bool is_big_endian, has_key;
    bool has_filters, has_predictor; /* PNG's, and TIFF's */
    uint16_t key[3];                 /* the colour that is transparent */
    uint32_t *palette;               /* the pixel for each sample, first channel lowest; or NULL */
    uint32_t palette_size;
} Raster;

/* PNG's filters are undone for bands of rows, and for parts of a pixel that fit a word. */
enum { BAND_ROWS = 32 };

HOST_DEVICE uint32_t filter_pixel_size(const Raster *raster)
{
    return (uint32_t)imax(raster->bits * raster->samples / 8, 1);
}

HOST_DEVICE uint32_t filter_width(const Raster *raster)
{
    return (raster->pitch - 1) / filter_pixel_size(raster);
}

HOST_DEVICE uint32_t filter_parts(const Raster *raster)
{
    return (filter_pixel_size(raster) + 3) / 4;
}

HOST_DEVICE uint32_t filter_bands(const Raster *raster)
{
    return ((uint32_t)raster->height + BAND_ROWS - 1) / BAND_ROWS;
}

/* They start as 0. */
typedef struct LosslessCounters {
    uint32_t sections, bands;
} LosslessCounters;

typedef enum Compression { COMPRESSED_NOT, COMPRESSED_LZW, COMPRESSED_DEFLATE } Compression;

typedef struct LosslessJob {
    Compression compression;
    uint8_t *coded;
    uint32_t coded_size;
    CodedStrip *strips;
    uint32_t strip_count, strip_size; /* the last may be shorter */
    /* Inflate first keeps a cell of 16 bits here for each byte. The edges follow those. */
    uint8_t *plain;
    uint32_t plain_size;
    uint32_t cleared_tiles; /* of cells, and of the edges */
    Inflation inflation;
    DataChunk *chunks;
    uint32_t chunk_count;
    uint64_t *edges; /* the last row of each band and part, but for the last band's */
    LosslessCounters *counters;
    Raster raster;
    imgpipe_view to;
    uint32_t *irregular; /* starts as 0 */
} LosslessJob;

/* The jobs come twice: the kernels read `jobs`, and the launchers size their grids by `staged`. */
typedef struct LosslessLaunch {
    const LosslessJob *jobs, *staged;
    unsigned count;
    cudaStream_t stream;
} LosslessLaunch;

/* Inflate, in this order. */
cudaError_t launch_find_headers(const LosslessLaunch *batch);
cudaError_t launch_place_segments(const LosslessLaunch *batch);
cudaError_t launch_write_cells(const LosslessLaunch *batch);
cudaError_t launch_resolve_matches(const LosslessLaunch *batch);
cudaError_t launch_checksums(const LosslessLaunch *batch);

cudaError_t launch_lzw(const LosslessLaunch *batch);

cudaError_t launch_unfilter(const LosslessLaunch *batch);
cudaError_t launch_undo_predictor(const LosslessLaunch *batch);
cudaError_t launch_paint(const LosslessLaunch *batch);

#ifdef __cplusplus
}
#endif

#endif
