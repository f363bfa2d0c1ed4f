/* What the JPEG and PNG encoders share. */
#ifndef KERNELS_CUDA_ENCODE_CUH
#define KERNELS_CUDA_ENCODE_CUH

#include "kernels/cuda/encode_launch.h"
#include "kernels/cuda/together.cuh"

/* Adds bits to a zeroed stream from any position, while other threads do so beside it. */
template <bool HIGH_BIT_FIRST>
struct BitWriter {
    uint32_t *word;
    uint64_t pending = 0;
    unsigned count;

    __device__ BitWriter(uint32_t *stream, uint64_t bit) : word(stream + bit / 32), count(bit % 32)
    {
    }

    /* At most 32 at once. */
    __device__ void put(uint32_t bits, unsigned more)
    {
        pending = HIGH_BIT_FIRST ? pending << more | bits : pending | (uint64_t)bits << count;
        count += more;
        if (count < 32)
            return;
        count -= 32;
        atomicOr(word++,
                 HIGH_BIT_FIRST ? swap_bytes((uint32_t)(pending >> count)) : (uint32_t)pending);
        pending >>= HIGH_BIT_FIRST ? 0 : 32;
    }

    __device__ void finish()
    {
        if (count)
            put(0, 32 - count);
    }
};

DEVICE uint8_t byte_of(const uint32_t *words, int i)
{
    return (uint8_t)(words[i / 4] >> i % 4 * 8);
}

/* Eight pixels of 8-bit samples from (x, y). Beyond the right edge, the last is repeated. */
template <int CHANNELS>
DEVICE void load_eight(uint32_t (&words)[2 * CHANNELS], const imgpipe_view &view, int x, int y)
{
    constexpr int WORDS = 2 * CHANNELS;
    const uint8_t *row = (const uint8_t *)view.data + y * view.stride;
    const uintptr_t address = (uintptr_t)row + (size_t)x * CHANNELS;
    const unsigned skew = address % 4;
    const int margin = skew ? 3 : 0; /* whole words may not reach outside the row */
    if (x >= margin && view.shape.width - x >= 8 + margin) {
        const uint32_t *aligned = (const uint32_t *)(address - skew);
        uint32_t loaded[WORDS + 1];
#pragma unroll
        for (int i = 0; i <= WORDS; i++)
            loaded[i] = i < WORDS || skew ? __ldg(aligned + i) : 0;
#pragma unroll
        for (int i = 0; i < WORDS; i++)
            words[i] = __funnelshift_r(loaded[i], loaded[i + 1], skew * 8);
        return;
    }
#pragma unroll
    for (int i = 0; i < 4 * WORDS; i++) {
        const size_t column = size_min((size_t)x + i / CHANNELS, view.shape.width - 1);
        words[i / 4] = (i % 4 ? words[i / 4] : 0) | (uint32_t)row[column * CHANNELS + i % CHANNELS]
                                                        << i % 4 * 8;
    }
}

DEVICE void place_chunks(EncodeJob &job)
{
    const uint64_t bits = prefix_together(job.chunk_bits, job.chunks);
    if (threadIdx.x == 0)
        job.bits = bits;
}

#endif
