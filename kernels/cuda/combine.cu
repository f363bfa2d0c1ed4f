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

constexpr TileSize TILE = group_tiles();

DEVICE bool is_aligned(const imgpipe_view &view)
{
    return ((uintptr_t)view.data | (uintptr_t)view.stride) % sizeof(uint4) == 0;
}

/*
 * A group of gray is one vector, so bounds and skews would take longer than memory does. Where
 * there are none, a thread does all its rows at once. Returns false if that is not so.
 */
DEVICE bool combine_aligned_gray(const KernelLaunch &launch, const KernelJob &job, TileSize size)
{
    enum { ROW_STEP = BLOCK_THREADS / WARP, ROWS = TILE.height / ROW_STEP };
    if (!is_aligned(job.from) || !is_aligned(job.other) || !is_aligned(job.to) ||
        launch.after.first)
        return false;
    const imgpipe_shape shape = job.to.shape;
    const Seat seat = seat_of(WARP, WARP);
    Corner corner;
    if (!find_tile(&corner, job, size))
        return true;
    const int x = corner.left + seat.column * GROUP_PIXELS, top = corner.top + seat.row;
    if (shape.width - x < GROUP_PIXELS)
        return x >= shape.width;
    uint32_t a[4 * ROWS], b[4 * ROWS], words[4 * ROWS];
    const auto load = [&](uint32_t *to, const imgpipe_view &view, int y) {
        const uint4 vector = __ldg((const uint4 *)(row_of(view, imin(y, shape.height - 1)) + x));
        to[0] = vector.x, to[1] = vector.y, to[2] = vector.z, to[3] = vector.w;
    };
    UNROLL
    for (int i = 0; i < ROWS; i++) {
        load(&a[4 * i], job.from, top + i * ROW_STEP);
        load(&b[4 * i], job.other, top + i * ROW_STEP);
    }
    combine_words<false>(words, a, b, launch.kernel.combine);
    UNROLL
    for (int i = 0; i < ROWS; i++)
        if (top + i * ROW_STEP < shape.height)
            __stwb((uint4 *)(row_of(job.to, top + i * ROW_STEP) + x), vector_of(&words[4 * i]));
    return true;
}

template <int CHANNELS, bool IS_16BIT>
static __global__ __launch_bounds__(BLOCK_THREADS) void combine_kernel(const KernelLaunch launch,
                                                                       TileSize size)
{
    enum { SIZE = CHANNELS << IS_16BIT };
    const KernelJob job = job_of(launch);
    const Combine combine = launch.kernel.combine;
    if (SIZE == 1 && combine_aligned_gray(launch, job, size))
        return;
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
    return launch_tiles(kernel_for(kernels, batch->format), batch, TILE, stream);
}
