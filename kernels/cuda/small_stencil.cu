/* The stencils that fit a tile. Where it can, a word holds two samples, one in each half. */
#include "kernels/cuda/tile.cuh"

/* The place in the window of what lies `distance` after the sample, or -1 if that is outside. */
static int window_index(const Stencil &stencil, int distance)
{
    const int index = distance + stencil.size / 2;
    return index >= 0 && index < stencil.size ? index : -1;
}

/* An op is made on the host and passed to the kernel, where its weights then take no registers. */
struct WithoutWeights {
    explicit WithoutWeights(const Stencil &)
    {
    }
};

/* A Gaussian or a box. The sums down the columns fit 16 bits. */
template <int R, bool FINISHES = false>
struct Weighted {
    enum { REACH = R, ROWS = R == 1 ? 2 : 1 };

    uint32_t weights[2 * R + 1], pairs[2 * R + 2]; /* from -R on, and from -R - 1 and -R on */

    explicit Weighted(const Stencil &stencil)
    {
        const auto weight = [&](int distance) {
            const int i = window_index(stencil, distance);
            return i < 0 ? 0 : stencil.kind == STENCIL_BOX ? 1 : stencil.weights[i];
        };
        for (int d = -R; d <= R; d++)
            weights[d + R] = weight(d);
        for (int d = -R - 1; d <= R; d++)
            pairs[d + R + 1] = weight(d) | weight(d + 1) << 8;
    }

    MEMBER void operator()(GroupWords &words, Around around, const Stencil &stencil) const
    {
        uint32_t columns[12] = {}, sums[GROUP_PIXELS]; /* columns[i] is for 2i - 4 and 2i - 3 */
        UNROLL
        for (int dy = -R; dy <= R; dy++) {
            const Vicinity span = around.span(dy);
            UNROLL
            for (int i = 0; i < 12; i++)
                columns[i] +=
                    __byte_perm(span.words[i / 2], 0, i % 2 ? 0x4342 : 0x4140) * weights[dy + R];
        }
        const bool is_box = stencil.kind == STENCIL_BOX;
        UNROLL
        for (int p = 0; p < GROUP_PIXELS; p++) {
            sums[p] = is_box ? stencil.bias : 1 << 15;
            UNROLL
            for (int i = (p - R + 4) / 2; i <= (p + R + 4) / 2; i++)
                sums[p] =
                    add_products<uint16_t>(sums[p], columns[i], pairs[2 * i - 3 - p + R], false);
        }
        /* As gauss_mean and box_mean, but the mean is left in a byte that needs no shift. */
        if (is_box)
            fill_bytes(words, [&](int p) { return Byte(sums[p] * (2 * stencil.multiplier), 3); });
        else
            fill_bytes(words, [&](int p) { return Byte(sums[p], 2); });
        if (FINISHES) {
            const Vicinity own = around.span(0);
            const auto mean = [&](int p) { return byte_of(words, p).value(); };
            if (stencil.finish == FINISH_SHARPEN)
                fill_bytes(words, [&](int p) {
                    return sharpen_level(stencil.amount, own.level(p), mean(p), 255);
                });
            else
                fill_bytes(words,
                           [&](int p) { return threshold_level(&stencil, own.level(p), mean(p)); });
        }
    }
};

template <int R>
struct Convolution {
    enum { REACH = R, ROWS = 1 };

    uint32_t pairs[2 * R + 1][2 * R + 2]; /* in each row, from -R - 1 and -R on */

    explicit Convolution(const Stencil &stencil)
    {
        const auto tap = [&](int dx, int dy) -> uint32_t {
            const int column = window_index(stencil, dx), row = window_index(stencil, dy);
            return column < 0 || row < 0 ? 0 : (uint16_t)stencil.taps[row * stencil.size + column];
        };
        for (int dy = -R; dy <= R; dy++)
            for (int dx = -R - 1; dx <= R; dx++)
                pairs[dy + R][dx + R + 1] = tap(dx, dy) | tap(dx + 1, dy) << 16;
    }

    MEMBER void operator()(GroupWords &words, Around around, const Stencil &stencil) const
    {
        uint32_t sums[GROUP_PIXELS];
        EACH_PIXEL (p)
            sums[p] = stencil.offset * stencil.divisor;
#pragma unroll(R <= 2 ? 2 * R + 1 : 1)
        for (int dy = -R; dy <= R; dy++) {
            const Vicinity span = around.span(dy);
            EACH_PIXEL (p) {
                UNROLL
                for (int i = (p - R + 4) / 2; i <= (p + R + 4) / 2; i++)
                    sums[p] = add_products<int16_t>(sums[p], pairs[dy + R][2 * i - 3 - p + R],
                                                    span.words[i / 2], i % 2);
            }
        }
        if (stencil.divisor == 1)
            return fill_bytes(words, [&](int p) { return iclamp((int)sums[p], 0, 255); });
        /* As conv_level. For so small a divisor, one correction gives the quotient to the bit. */
        const float divisor = (float)stencil.divisor, inverse = 1 / divisor;
        fill_bytes(words, [&](int p) {
            const float sum = (float)(int)sums[p], rough = sum * inverse;
            const float quotient = fmaf(fmaf(-rough, divisor, sum), inverse, rough);
            return __float_as_int(fminf(fmaxf(quotient, 0), 255) + 0x1p23F);
        });
    }
};

struct Sobel : WithoutWeights {
    enum { REACH = 1, ROWS = 2 };

    using WithoutWeights::WithoutWeights;

    MEMBER void operator()(GroupWords &words, Around around, const Stencil &) const
    {
        const Vicinity above = around.span(-1), own = around.span(0), below = around.span(1);
        fill_bytes(words, [&](int p) {
            const Across g = gradient_at(above, own, below, p);
            return imin(sobel_strength(g.x, g.y), 255);
        });
    }
};

/* FULL is for a rectangle of the whole reach. The maximum is the minimum of the negative. */
template <int R, bool FULL>
struct Extreme : WithoutWeights {
    enum { REACH = R, ROWS = FULL ? 2 : 1 };

    using WithoutWeights::WithoutWeights;

    DEVICE void take_row(uint32_t (&least)[8], Vicinity span, uint32_t flip, int before, int after)
    {
        UNROLL
        for (int i = 0; i < 6; i++)
            span.words[i] ^= flip;
        uint32_t row[8];
        UNROLL
        for (int i = 0; i < 8; i++)
            row[i] = span.rough_pair(i / 2 * 4 + i % 2);
        UNROLL
        for (int dx = -R; dx <= R; dx++)
            if (dx && dx >= -before && dx <= after) {
                UNROLL
                for (int i = 0; i < 8; i++)
                    row[i] = __vminu2(row[i], span.rough_pair(i / 2 * 4 + i % 2 + dx));
            }
        UNROLL
        for (int i = 0; i < 8; i++)
            least[i] = __vminu2(least[i], row[i]);
    }

    MEMBER void operator()(GroupWords &words, Around around, const Stencil &stencil) const
    {
        const uint32_t flip = stencil.kind == STENCIL_MAX ? ~0U : 0;
        uint32_t least[8];
        UNROLL
        for (int i = 0; i < 8; i++)
            least[i] = ~0U;
        if (FULL) {
            UNROLL
            for (int dy = -R; dy <= R; dy++)
                take_row(least, around.span(dy), flip, R, R);
        } else {
#pragma unroll 1
            for (int row = 0; row < stencil.size; row++)
                take_row(least, around.span(row - stencil.size / 2), flip, stencil.reaches[row],
                         imin(stencil.reaches[row], stencil_after(&stencil)));
        }
        UNROLL
        for (int i = 0; i < 4; i++)
            words[i] = join_pairs(least[2 * i], least[2 * i + 1]) ^ flip;
    }
};

/* Batcher's merge exchange. The compiler drops whatever leads to no value that is used. */
template <int N>
struct Network {
    int count = 0, low[4 * N] = {}, high[4 * N] = {};

    constexpr Network()
    {
        for (int run = 1; run < N; run *= 2)
            for (int gap = run; gap; gap /= 2)
                for (int i = gap % run; i + gap < N; i++)
                    if ((i - gap % run) / gap % 2 == 0 && i / (2 * run) == (i + gap) / (2 * run))
                        low[count] = i, high[count++] = i + gap;
    }
};

template <int N>
static constexpr Network<N> network;

template <int N, int STEP = 0>
DEVICE void sort_pairs(uint32_t (&values)[N])
{
    if constexpr (STEP < network<N>.count) {
        enum { LOW = network<N>.low[STEP], HIGH = network<N>.high[STEP] };
        const uint32_t least = __vminu2(values[LOW], values[HIGH]);
        values[HIGH] = __vmaxu2(values[LOW], values[HIGH]);
        values[LOW] = least;
        sort_pairs<N, STEP + 1>(values);
    }
}

/* With its columns and then its rows sorted, only a window's middle diagonals can be the median. */
template <int R>
struct Median : WithoutWeights {
    enum { REACH = R, ROWS = 1, SIDE = 2 * R + 1, CANDIDATES = R == 1 ? 3 : 13 };

    using WithoutWeights::WithoutWeights;

    DEVICE uint32_t pair_at(const Vicinity (&spans)[SIDE], int at)
    {
        uint32_t ranks[SIDE][SIDE], candidates[CANDIDATES];
        UNROLL
        for (int x = 0; x < SIDE; x++) {
            uint32_t column[SIDE];
            UNROLL
            for (int y = 0; y < SIDE; y++)
                column[y] = spans[y].rough_pair(at + x - R);
            sort_pairs(column);
            UNROLL
            for (int y = 0; y < SIDE; y++)
                ranks[y][x] = column[y];
        }
        int count = 0;
        UNROLL
        for (int y = 0; y < SIDE; y++) {
            sort_pairs(ranks[y]);
            UNROLL
            for (int x = 0; x < SIDE; x++)
                if (x + y > R && x + y < 3 * R)
                    candidates[count++] = ranks[y][x];
        }
        sort_pairs(candidates);
        return candidates[CANDIDATES / 2];
    }

    MEMBER void operator()(GroupWords &words, Around around, const Stencil &) const
    {
        Vicinity spans[SIDE];
        UNROLL
        for (int y = 0; y < SIDE; y++)
            spans[y] = around.span(y - R);
        UNROLL
        for (int i = 0; i < 4; i++)
            words[i] = join_pairs(pair_at(spans, 4 * i), pair_at(spans, 4 * i + 1));
    }
};

template <typename Op>
static __global__ __launch_bounds__(BLOCK_THREADS, 4) void tile_kernel(const KernelLaunch launch,
                                                                       TileSize size, const Op op)
{
    const Stencil &stencil = launch.kernel.stencil;
    run_tile<Op>(launch, job_of(launch), size, stencil.border, launch.after.first,
                 [&](GroupWords &words, Around around) { op(words, around, stencil); });
}

template <typename Op>
static cudaError_t launch_op(const KernelLaunch *batch, cudaStream_t stream)
{
    return launch_on_tiles(tile_kernel<Op>, Op::REACH, batch, stream, Op(batch->kernel.stencil));
}

static KernelLauncher *launcher_for(const Stencil &stencil)
{
    const int reach = stencil.size / 2;
    switch (stencil.kind) {
    case STENCIL_GAUSS:
    case STENCIL_BOX:
        if (stencil.finish != FINISH_MEAN)
            return launch_op<Weighted<4, true>>;
        return reach <= 1   ? launch_op<Weighted<1>>
               : reach == 2 ? launch_op<Weighted<2>>
                            : launch_op<Weighted<4>>;
    case STENCIL_CONV:
        return reach <= 1   ? launch_op<Convolution<1>>
               : reach == 2 ? launch_op<Convolution<2>>
                            : launch_op<Convolution<4>>;
    case STENCIL_SOBEL:
        return launch_op<Sobel>;
    case STENCIL_MEDIAN:
        return reach == 1 ? launch_op<Median<1>> : launch_op<Median<2>>;
    default:
        return stencil.is_rectangle && stencil.size == 3   ? launch_op<Extreme<1, true>>
               : stencil.is_rectangle && stencil.size == 5 ? launch_op<Extreme<2, true>>
               : reach <= 1                                ? launch_op<Extreme<1, false>>
                                                           : launch_op<Extreme<4, false>>;
    }
}

cudaError_t launch_small_stencil(const KernelLaunch *batch, cudaStream_t stream)
{
    return launcher_for(batch->kernel.stencil)(batch, stream);
}
