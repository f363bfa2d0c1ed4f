/* A map's steps on a group of pixels in registers. */
#ifndef KERNELS_CUDA_STEPS_CUH
#define KERNELS_CUDA_STEPS_CUH

#include "kernels/cuda/vectors.cuh"

/* CHANNELS and IS_16BIT describe the pixels as loaded. Steps may leave fewer; alpha stays last. */
template <int CHANNELS, bool IS_16BIT>
struct Group {
    enum { COLOURS = CHANNELS < 3 ? 1 : 3, ALPHA = CHANNELS - 1 };
    enum { PIXEL_SIZE = IS_16BIT ? 2 * CHANNELS : CHANNELS };

    int samples[CHANNELS][GROUP_PIXELS];

    MEMBER void unpack(const VectorRun<PIXEL_SIZE> &run)
    {
#pragma unroll
        for (int i = 0; i < CHANNELS * GROUP_PIXELS; i++)
            samples[i % CHANNELS][i / CHANNELS] = sample_of(run.words, i, IS_16BIT);
    }

    /* Calls visit(c) for each colour channel that the format has left. */
    template <typename Visit>
    MEMBER void each_colour(imgpipe_format format, Visit visit)
    {
        visit(0);
        if (COLOURS == 3 && format_colours(format) == 3) {
            visit(1);
            visit(2);
        }
    }

    /* `near` is the table's copy in shared memory, which only 8-bit input has. */
    MEMBER void curve(const Step &step, const uint8_t *near, const void *table)
    {
        const bool from_16bit = IS_16BIT && format_is_16bit(step.in),
                   to_16bit = format_is_16bit(step.out);
        each_colour(step.in, [&](int c) {
            EACH_PIXEL (p)
                samples[c][p] = from_16bit ? sample_get(table, (size_t)samples[c][p], to_16bit)
                                           : near[samples[c][p]];
        });
        if (CHANNELS % 2 == 0 && from_16bit && !to_16bit)
            EACH_PIXEL (p)
                samples[ALPHA][p] = pixel_narrow(samples[ALPHA][p]);
    }

    /* Puts red first, or back where it was. */
    MEMBER void swap_if_bgr(imgpipe_format format)
    {
        if (format_is_bgr(format))
            EACH_PIXEL (p)
                swap_if(true, samples[0][p], samples[COLOURS - 1][p]);
    }

    MEMBER int luma(int p) const
    {
        return pixel_luma(samples[0][p], samples[COLOURS / 2][p], samples[COLOURS - 1][p]);
    }

    MEMBER void luma_curve(const Step &step, const uint8_t *near)
    {
        swap_if_bgr(step.in);
        EACH_PIXEL (p) {
            const int y = luma(p);
            pixel_set_luma(&samples[0][p], &samples[COLOURS / 2][p], &samples[COLOURS - 1][p], y,
                           near[y], 255);
        }
        swap_if_bgr(step.in);
    }

    /* Makes one channel of the three. */
    template <typename Mix>
    MEMBER void mix(Mix function)
    {
        EACH_PIXEL (p)
            samples[0][p] =
                function(samples[0][p], samples[COLOURS / 2][p], samples[COLOURS - 1][p]);
    }

    /* Makes each colour anew from all three, which it takes and gives in the order r, g, b. */
    template <typename Mix>
    MEMBER void mix_each(imgpipe_format format, Mix function)
    {
        swap_if_bgr(format);
        EACH_PIXEL (p) {
            const int r = samples[0][p], g = samples[COLOURS / 2][p], b = samples[COLOURS - 1][p];
            UNROLL
            for (int c = 0; c < COLOURS; c++)
                samples[c][p] = function(r, g, b, c);
        }
        swap_if_bgr(format);
    }

    template <int MAX, bool MIXES>
    MEMBER void apply_at_depth(const Step &step)
    {
        if (COLOURS == 3 && step.kind == STEP_GRAY)
            mix([&](int c0, int c1, int c2) { return pixel_gray(c0, c1, c2, step.k, MAX); });
        else if (MIXES && COLOURS == 3 && MAX == 255 && step.kind == STEP_MIX_FIXED)
            mix_each(step.in, [&](int r, int g, int b, int row) {
                return pixel_mix_fixed(r, g, b, &step.k[4 * row]);
            });
        else if (MIXES && COLOURS == 3 && step.kind == STEP_MIX_FLOAT)
            mix_each(step.in, [&](int r, int g, int b, int row) {
                return pixel_mix_float(r, g, b, &step.mix[4 * row], MAX);
            });
        else if (CHANNELS % 2 == 0 && step.kind == STEP_ALPHA)
            EACH_PIXEL (p)
                samples[0][p] = samples[ALPHA][p];
        else if (CHANNELS % 2 == 0 && step.kind == STEP_FLATTEN)
            each_colour(step.in, [&](int c) {
                EACH_PIXEL (p)
                    samples[c][p] = pixel_flatten(samples[c][p], samples[ALPHA][p], step.k[c], MAX);
            });
    }

    template <bool MIXES>
    MEMBER void apply(const Step &step, const uint8_t *near, const void *table)
    {
        if (step.kind == STEP_CURVE)
            curve(step, near, table);
        else if (COLOURS == 3 && step.kind == STEP_LUMA_CURVE)
            luma_curve(step, near);
        else if (COLOURS == 3 && step.kind == STEP_IN_RANGE)
            mix([&](int c0, int c1, int c2) { return pixel_in_range(c0, c1, c2, step.k); });
        else if (IS_16BIT && format_is_16bit(step.in))
            apply_at_depth<65535, MIXES>(step);
        else
            apply_at_depth<255, MIXES>(step);
    }

    template <int LEFT, int SAMPLE_SIZE>
    MEMBER void store_as(uintptr_t address, int first, int end) const
    {
        enum { SIZE = LEFT * SAMPLE_SIZE, PER_WORD = 4 / SAMPLE_SIZE };
        uint32_t words[4 * SIZE] = {};
#pragma unroll
        for (int i = 0; i < LEFT * GROUP_PIXELS; i++) {
            const int c = LEFT % 2 == 0 && i % LEFT == LEFT - 1 ? ALPHA : i % LEFT;
            words[i / PER_WORD] += (uint32_t)samples[c][i / LEFT] << i % PER_WORD * 8 * SAMPLE_SIZE;
        }
        store_run<SIZE>(address, words, first * SIZE, end * SIZE);
    }

    /* Stores pixels `first` up to `end`. Tries each number of channels that steps can leave. */
    template <int LEFT = CHANNELS>
    MEMBER void store(uintptr_t address, imgpipe_format format, int first, int end) const
    {
        if constexpr (LEFT > 1)
            if (format_channels(format) != LEFT)
                return store < LEFT == 3 && CHANNELS == 3
                           ? 1
                           : LEFT - 1 > (address, format, first, end);
        if (IS_16BIT && format_is_16bit(format))
            store_as<LEFT, 2>(address, first, end);
        else
            store_as<LEFT, 1>(address, first, end);
    }
};

#endif
