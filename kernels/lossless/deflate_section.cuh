/* A section: as much of a deflate block as a block of threads holds in shared memory. */
#ifndef KERNELS_LOSSLESS_DEFLATE_SECTION_CUH
#define KERNELS_LOSSLESS_DEFLATE_SECTION_CUH

#include "kernels/lossless/deflate_codes.cuh"

/* A subsequence has an odd number of words, so that the threads begin in different banks. */
enum { FEWEST_WORDS = 5, MOST_WORDS = 31, SECTION_BITS = SECTION_THREADS * MOST_WORDS * 32 };

/* A section's bits, from the word that it begins in to the one that its last token may look at. */
enum { SPARE_WORDS = 5 };
typedef uint32_t SectionWords[SECTION_BITS / 32 + SPARE_WORDS];

DEVICE void load_section(uint32_t *words, const LosslessJob &job, uint32_t begin, uint32_t end)
{
    const uint32_t *from = (const uint32_t *)job.coded + begin / 32;
#pragma unroll 4
    for (uint32_t i = threadIdx.x; i < (end - begin) / 32 + SPARE_WORDS; i += SECTION_THREADS)
        words[i] = from[i];
}

#endif
