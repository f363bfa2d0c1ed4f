/* A scan's bits, cut into subsequences for threads to share. */
#ifndef KERNELS_JPEG_ENTROPY_H
#define KERNELS_JPEG_ENTROPY_H

#include "kernels/jpeg/huffman.h"

enum { SUBSEQ_SIZE = 128, SUBSEQ_WORDS = SUBSEQ_SIZE / 4, SUBSEQ_BITS = SUBSEQ_SIZE * 8 };

/* A block that begins in a stream's last bit may read 64 symbols of 31 bits. */
enum { STREAM_PADDING = 256 };

/* A scan's data without stuffing or markers. Each restart interval begins a new subsequence. */
typedef struct Bitstream {
    const uint32_t *words; /* each with its first bit highest */
    const uint32_t *ends;  /* the byte after each interval */
    uint32_t subseqs;
} Bitstream;

HOST_DEVICE uint32_t interval_first_subseq(const Bitstream *stream, uint32_t interval)
{
    return interval ? (stream->ends[interval - 1] + SUBSEQ_SIZE - 1) / SUBSEQ_SIZE : 0;
}

/* A set of a block's coefficients, with a bit for each k. CUDA's atomics know it by this type. */
typedef unsigned long long CoefficientSet;

/* No picture's block has magnitudes that add up to this, and below it the IDCT can't overflow. */
enum { MAGNITUDE_LIMIT = 1 << 15 };

#endif
