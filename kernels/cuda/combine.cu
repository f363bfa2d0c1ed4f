/* Arithmetic on two images. */
#include "kernels/cuda/groups.cuh"

/* Sums, differences and extremes, on all of a word's samples at once. Nothing carries. */
template <bool IS_16BIT>
DEVICE uint32_t combine_whole(uint32_t a, uint32_t b, CombineKind kind)
{
    const auto less = [](uint32_t p, uint32_t q) {
        return IS_16BIT ? __vsubus2(p, q) : __vsubus4(p, q);
    };
    const uint32_t excess = less(a, b), least = a - excess;
    return kind == COMBINE_SUBTRACT        ? excess
           : kind == COMBINE_SUBTRACT_FROM ? b - least
           : kind == COMBINE_ABSDIFF       ? excess + b - least
           : kind == COMBINE_ADD           ? ~less(~a, b)
           : kind == COMBINE_MIN           ? least
                                           : b + excess;
}

template <bool IS_16BIT>
DEVICE uint32_t combine_each(uint32_t a, uint32_t b, Combine combine)
{
    uint32_t word[1];
    fill_bytes(word, [&](int i) {
        const int own = sample_of(&a, i >> IS_16BIT, IS_16BIT);
        const int other = sample_of(&b, i >> IS_16BIT, IS_16BIT);
        return Byte(combine_level(combine, own, other, IS_16BIT ? 65535 : 255), i & IS_16BIT);
    });
    return *word;
}

/* Tries each kind in turn, so that the loop is built with a constant one. */
template <bool IS_16BIT, int KIND = 0, int N>
DEVICE void combine_words(uint32_t (&words)[N], const uint32_t *a, const uint32_t *b,
                          Combine combine)
{
    if constexpr (KIND < COMBINE_BLEND)
        if (combine.kind != KIND)
            return combine_words<IS_16BIT, KIND + 1>(words, a, b, combine);
    combine.kind = (CombineKind)KIND;
    UNROLL
    for (int i = 0; i < N; i++)
        if constexpr (KIND < COMBINE_MULTIPLY)
            words[i] = combine_whole<IS_16BIT>(a[i], b[i], combine.kind);
        else
            words[i] = combine_each<IS_16BIT>(a[i], b[i], combine);
}

template <int CHANNELS, bool IS_16BIT>
static __global__ __launch_bounds__(BLOCK_THREADS) void combine_kernel(const KernelLaunch launch,
                                                                       TileSize size)
{
    enum { SIZE = CHANNELS << IS_16BIT };
    const KernelJob job = job_of(launch);
    const Combine combine = launch.kernel.combine;
    make_groups<SIZE>(launch, job, size, WARP, [&](auto &words, int x, int y) {
        VectorRun<SIZE> a, b;
        load_group(a, job.from, x, y);
        load_group(b, job.other, x, y);
        align_run(a);
        align_run(b);
        combine_words<IS_16BIT>(words, a.words, b.words, combine);
        uint32_t colours[4 * SIZE];
        fill_bytes(colours, [](int i) {
            return CHANNELS % 2 || (i >> IS_16BIT) % CHANNELS < CHANNELS - 1 ? 255 : 0;
        });
        UNROLL
        for (int i = 0; i < 4 * SIZE; i++)
            words[i] = (words[i] & colours[i]) | (a.words[i] & ~colours[i]);
    });
}

cudaError_t launch_combine(const KernelLaunch *batch, cudaStream_t stream)
{
    static KernelFunction *const kernels[2][4] = FOR_EACH_FORMAT(combine_kernel);
    return launch_tiles(kernel_for(kernels, batch->format), batch, group_tiles(), stream);
}
