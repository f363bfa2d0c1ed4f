/*
 * Tries every bit of the coded data as the start of a dynamic block. What is found is only a
 * guess, until a block is seen to end there; and a block that is missed is reached from the last.
 */
#include "kernels/lossless/deflate_header.cuh"

enum { FIND_THREADS = 256, SPAN_WORDS = SPAN_SIZE / 4, MOST_CANDIDATES = 96 };

/* Which of a word's bits begin "not final, dynamic" and two counts that are in range. */
DEVICE uint32_t plausible_starts(const uint32_t *word)
{
    const auto at = [&](unsigned bit) { return __funnelshift_r(word[0], word[1], bit); };
    return ~at(0) & ~at(1) & at(2) & ~(at(4) & at(5) & at(6) & at(7)) &
           ~(at(9) & at(10) & at(11) & at(12));
}

/* The share of all codes that three code lengths take. */
DEVICE uint8_t precode_space(uint32_t lengths)
{
    uint32_t space = 0;
    for (; lengths; lengths >>= 3)
        space += (sizeof(Precode) >> (lengths & 7)) % sizeof(Precode);
    return (uint8_t)space;
}

static __global__ __launch_bounds__(FIND_THREADS) void find_headers(const LosslessJob *jobs)
{
    enum { THREE_LENGTHS = 9 };
    __shared__ uint32_t words[SPAN_WORDS + CODED_PADDING / 4];
    __shared__ uint8_t spaces[1 << THREE_LENGTHS];
    __shared__ uint8_t precodes[MOST_CANDIDATES][sizeof(Precode) + 4]; /* in different banks */
    __shared__ uint32_t candidates[MOST_CANDIDATES], candidate_count;
    const LosslessJob &job = jobs[blockIdx.y];
    if (blockIdx.x >= job.inflation.span_count)
        return;
    const uint32_t *span = (const uint32_t *)job.coded + (size_t)blockIdx.x * SPAN_WORDS;
    const uint32_t word_count = least(job.coded_size / 4 - blockIdx.x * SPAN_WORDS, SPAN_WORDS);
    for (uint32_t i = threadIdx.x; i < word_count + CODED_PADDING / 4; i += FIND_THREADS)
        words[i] = span[i];
    for (uint32_t i = threadIdx.x; i < sizeof(spaces); i += FIND_THREADS)
        spaces[i] = precode_space(i);
    if (!threadIdx.x) {
        candidate_count = 0;
        job.inflation.starts[blockIdx.x] = NOWHERE;
    }
    __syncthreads();

    /* Fewer than one place in a thousand goes on to a complete precode. */
    for (uint32_t i = threadIdx.x; i < word_count; i += FIND_THREADS)
        for (uint32_t starts = plausible_starts(&words[i]); starts; starts &= starts - 1) {
            const uint32_t bit = i * 32 + __ffs((int)starts) - 1;
            uint32_t count, space = 0;
            const uint64_t lengths = precode_lengths(words, bit, &count);
#pragma unroll
            for (int shift = 0; shift < 3 * PRECODE_SYMBOLS; shift += THREE_LENGTHS)
                space += spaces[(lengths >> shift) % sizeof(spaces)];
            if (space != sizeof(Precode))
                continue;
            const uint32_t slot = atomicAdd(&candidate_count, 1U);
            if (slot < MOST_CANDIDATES)
                candidates[slot] = bit;
        }
    __syncthreads();

    if (threadIdx.x < least(candidate_count, MOST_CANDIDATES) &&
        read_dynamic_header(words, candidates[threadIdx.x], precodes[threadIdx.x], nullptr) !=
            NOWHERE)
        atomicMin(&job.inflation.starts[blockIdx.x],
                  blockIdx.x * SPAN_BITS + candidates[threadIdx.x]);
}

cudaError_t launch_find_headers(const LosslessLaunch *batch)
{
    return launch_rows(find_headers, batch, FIND_THREADS,
                       [](const LosslessJob &job) { return job.inflation.span_count; });
}
