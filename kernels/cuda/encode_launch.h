/*
 * The encoders' kernels, as the C side sees them. First each chunk's bits are counted, and then
 * they are written in place. Every pointer in a job is to device memory.
 */
#ifndef KERNELS_CUDA_ENCODE_LAUNCH_H
#define KERNELS_CUDA_ENCODE_LAUNCH_H

#include <cuda_runtime_api.h>

#include "kernels/jpeg/emit.h"
#include "kernels/png/deflate.h"
#include "kernels/png/filter.h"
#include "src/base/format.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct EncodeJob {
    imgpipe_view from;
    bool bilevel;
    uint32_t chunks;
    uint8_t *scratch;     /* what the counting leaves for the writing */
    uint64_t *chunk_bits; /* become the bits before each chunk */
    uint32_t *to;         /* zeroed, and large enough for `bits` */
    /* Set by the counting */
    uint64_t bits;
    uint32_t adler;
} EncodeJob;

typedef struct EncodeLaunch {
    EncodeJob *jobs;
    unsigned count, most_chunks;
    const void *tables; /* the encoder's own */
} EncodeLaunch;

/* A JPEG chunk is a run of blocks. It needs their coefficients, and the length of each. */
enum { CHUNK_BLOCKS = 192, JPEG_CHUNK_SCRATCH = CHUNK_BLOCKS * (BLOCK_AREA + 1) * 2 };

cudaError_t launch_jpeg_count(const EncodeLaunch *batch, cudaStream_t stream);
cudaError_t launch_jpeg_write(const EncodeLaunch *batch, cudaStream_t stream);

/* A PNG chunk is a deflate block. */
typedef struct DeflateChunk {
    uint8_t bytes[DEFLATE_BLOCK_SIZE];
    Code codes[SYMBOL_COUNT];
    BlockHeader header;
    uint32_t sum, weighted_sum; /* its share of the Adler checksum */
} __attribute__((aligned(16))) DeflateChunk;

cudaError_t launch_png_count(const EncodeLaunch *batch, cudaStream_t stream);
cudaError_t launch_png_write(const EncodeLaunch *batch, cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
