/* A group's pixels as levels in registers, for kernels that work on each pixel by itself. */
#ifndef KERNELS_CUDA_GROUP_LEVELS_CUH
#define KERNELS_CUDA_GROUP_LEVELS_CUH

#include "kernels/cuda/groups.cuh"

template <int CHANNELS, bool IS_16BIT = false>
struct GroupLevels {
    enum { SIZE = CHANNELS << IS_16BIT };

    int of[GROUP_PIXELS][CHANNELS];

    /* With `swaps`, the first and the third channel change places on their way in and out. */
    MEMBER void load(const imgpipe_view &view, int x, int y, bool swaps = false)
    {
        VectorRun<SIZE> run;
        load_group(run, view, x, y);
        align_run(run);
        if (swaps)
            swap_outer(run.words);
        UNROLL
        for (int i = 0; i < GROUP_PIXELS * CHANNELS; i++)
            of[i / CHANNELS][i % CHANNELS] = sample_of(run.words, i, IS_16BIT);
    }

    MEMBER void pack(uint32_t (&words)[4 * SIZE], bool swaps = false) const
    {
        fill_bytes(words, [&](int i) {
            const int sample = i >> IS_16BIT;
            return Byte(of[sample / CHANNELS][sample % CHANNELS], i & IS_16BIT);
        });
        if (swaps)
            swap_outer(words);
    }

  private:
    DEVICE void swap_outer(uint32_t *words)
    {
        if constexpr (CHANNELS >= 3 && !IS_16BIT) {
            uint32_t swapped[4 * SIZE];
            fill_bytes(swapped, [&](int i) {
                return byte_of(words, i % CHANNELS == 0 ? i + 2 : i % CHANNELS == 2 ? i - 2 : i);
            });
            UNROLL
            for (int i = 0; i < 4 * SIZE; i++)
                words[i] = swapped[i];
        }
    }
};

#endif
