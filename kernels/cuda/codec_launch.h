/* The codecs' kernels, as the C side sees them. Every pointer in a job is to device memory. */
#ifndef KERNELS_CUDA_CODEC_LAUNCH_H
#define KERNELS_CUDA_CODEC_LAUNCH_H

#include <cuda_runtime_api.h>

#include "kernels/jpeg/emit.h"
#include "kernels/jpeg/entropy.h"
#include "kernels/png/deflate.h"
#include "kernels/png/filter.h"
#include "src/base/format.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Decoding JPEG ---- */

typedef struct DecodeJob {
    JpegFrame frame;
    Stream stream;
    const HuffmanTable *tables;
    /* For each piece. The counts and sums become those of all earlier pieces. */
    Handover *entries, *exits;
    uint32_t *block_counts, *dc_sums[MAX_PLANES];
    BlockNote *notes;
    uint8_t *planes[MAX_PLANES];
    uint32_t *irregular; /* starts as 0 */
    imgpipe_view to;
    int orientation;
} DecodeJob;

/* The jobs come twice: the kernels read `jobs`, and the launchers size their grids by `staged`. */
typedef struct DecodeLaunch {
    const DecodeJob *jobs, *staged;
    unsigned count;
} DecodeLaunch;

cudaError_t launch_jpeg_notes(const DecodeLaunch *batch, cudaStream_t stream);
cudaError_t launch_jpeg_pixels(const DecodeLaunch *batch, cudaStream_t stream);

/* ---- Encoding: first each chunk's bits are counted, and then they are written in place ---- */

typedef struct EncodeJob {
    imgpipe_view from;
    bool bilevel;
    uint32_t chunks;
    uint8_t *scratch;     /* what the counting leaves for the writing */
    uint64_t *chunk_bits; /* become the bits before each chunk */
    uint32_t *to;         /* zeroed, with room for `bits` */
    /* Set by the counting */
    uint64_t bits;
    uint32_t adler;
} EncodeJob;

typedef struct EncodeLaunch {
    EncodeJob *jobs;
    unsigned count, most_chunks;
    const JpegCoding *coding;
} EncodeLaunch;

/* A JPEG chunk is a run of blocks. It needs their coefficients, and the length of each. */
enum { CHUNK_BLOCKS = 192, JPEG_CHUNK_SCRATCH = CHUNK_BLOCKS * (BLOCK_AREA + 1) * 2 };

cudaError_t launch_jpeg_count(const EncodeLaunch *batch, cudaStream_t stream);
cudaError_t launch_jpeg_write(const EncodeLaunch *batch, cudaStream_t stream);

/* A PNG chunk is a deflate block. */
typedef struct PngChunk {
    uint8_t bytes[DEFLATE_BLOCK_SIZE];
    Code codes[SYMBOL_COUNT];
    BlockHeader header;
    uint32_t sum, weighted_sum; /* its share of the Adler checksum */
} __attribute__((aligned(16))) PngChunk;

cudaError_t launch_png_count(const EncodeLaunch *batch, cudaStream_t stream);
cudaError_t launch_png_write(const EncodeLaunch *batch, cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
