/* Holds the GPU's decoders for PNG and TIFF to the CPU's. */
#ifndef TESTS_CUDA_GPU_DECODING_H
#define TESTS_CUDA_GPU_DECODING_H

#include "tests/codec/coding.h"

/*
 * Decodes each file's last page in one batch. What the GPU does must have the CPU's verdict,
 * pixels, metadata and warnings. Returns a letter for each: y, n if it was declined, or - if not
 * offered.
 */
const char *gpu_decode_all(const Buffer *files, size_t count, Rng *rng);

void assert_gpu_decodes_all(const Buffer *files, size_t count, Rng *rng);

/* The files under shared/ that match. */
const char *gpu_decode_shared(const char *pattern);

#endif
