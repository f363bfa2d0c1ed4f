/*
 * Warps. A slanted row of threads would read many lines of the cache at once, so a block first
 * copies its tile's source to shared memory. At the edge, or if that is too large, it does without.
 */
#include "kernels/cuda/pixels.cuh"

/* A squarer warp of threads crosses fewer of the source's rows. */
enum { LANES_ACROSS = 16 };

/* For most formats, this holds a tile's source at any angle. */
enum { PATCH_SIZE = 32 * 1024 };

/* The part of the source that is in shared memory. */
struct WarpPatch {
    int left, top, width, height;
    int pitch, start; /* in bytes. They keep each row's alignment */
};

/* Whether the horizon is so far off that the tile lies within its corners, for all the rounding. */
DEVICE bool is_before_horizon(const Warping &warp, Corner corner, TileSize size)
{
    const double *m = warp.inverse[2];
    const double x = m[0] * corner.left, y = m[1] * corner.top;
    return fabs(x + y + m[2]) > fabs(m[0]) * size.width + fabs(m[1]) * size.height +
                                    1e-6 * (fabs(x) + fabs(y) + fabs(m[2]));
}

enum WarpSource { SOURCE_PATCH, SOURCE_ANYWHERE, SOURCE_FILL };

/* All the block's threads get the same answer. */
template <WarpKind KIND, int SIZE>
DEVICE WarpSource find_source(WarpPatch *patch, const KernelJob &job, Corner corner, TileSize size)
{
    const Warping &warp = job.numbers.warp;
    const unsigned lane = threadIdx.x % WARP;
    if (KIND == WARP_PERSPECTIVE && !is_before_horizon(warp, corner, size))
        return SOURCE_ANYWHERE;
    const Spot spot = warp_spot(&warp, KIND, job.from.shape, job.to.shape,
                                corner.left + (lane & 1 ? size.width - 1 : 0),
                                corner.top + (lane & 2 ? size.height - 1 : 0));
    int left = spot.x, right = spot.x, top = spot.y, bottom = spot.y;
    UNROLL
    for (unsigned other = 1; other < 4; other++) {
        const int x = __shfl_sync(~0U, spot.x, lane ^ other);
        const int y = __shfl_sync(~0U, spot.y, lane ^ other);
        left = imin(left, x), right = imax(right, x), top = imin(top, y), bottom = imax(bottom, y);
    }
    /*
     * Rounding may take a spot a pixel beyond the corners', and vectors reach further still. A
     * corner that strays is at (-2, -2), which rules out both the fill and a patch.
     */
    if (imin(right, bottom) < -2 || left > job.from.shape.width || top > job.from.shape.height)
        return SOURCE_FILL;
    enum { SPARE = 2 + (15 + SIZE) / SIZE };
    if (left < SPARE || top < 1 || right >= job.from.shape.width - SPARE ||
        bottom >= job.from.shape.height - 2 || imax(right - left, bottom - top) > PATCH_SIZE / 16)
        return SOURCE_ANYWHERE;
    *patch = {left - 1, top - 1, right - left + 4, bottom - top + 4, 0, 0};
    /* An odd number of vectors spreads the rows over the banks. */
    patch->pitch = 16 * ((patch->width * SIZE + 30) / 16 | 1) + (int)(job.from.stride & 15);
    patch->start =
        (int)((uintptr_t)(row_of(job.from, patch->top) + (size_t)patch->left * SIZE) % 16);
    return patch->pitch * patch->height + 32 <= PATCH_SIZE ? SOURCE_PATCH : SOURCE_ANYWHERE;
}

/* A thread starts several loads before it stores any. Past the last row, it repeats one. */
template <int SIZE>
DEVICE void load_patch(const WarpPatch &patch, const imgpipe_view &from)
{
    enum { ACROSS = 16, ROW_STEP = BLOCK_THREADS / ACROSS, IN_FLIGHT = 3 };
    const uint8_t *first = row_of(from, patch.top) + (size_t)patch.left * SIZE;
    const int length = patch.width * SIZE, top = (int)(threadIdx.x / ACROSS);
    /* Rows that are 16 apart are aligned alike. */
    const int skew = (patch.start + top * patch.pitch) & 15;
#pragma unroll 1
    for (int at = (int)(threadIdx.x % ACROSS) * 16 - skew; at < length; at += ACROSS * 16)
#pragma unroll 1
        for (int y = top; y < patch.height; y += IN_FLIGHT * ROW_STEP) {
            uint4 vectors[IN_FLIGHT];
            int rows[IN_FLIGHT];
            UNROLL
            for (int i = 0; i < IN_FLIGHT; i++) {
                rows[i] = y + i * ROW_STEP < patch.height ? y + i * ROW_STEP : y;
                vectors[i] = __ldg((const uint4 *)(first + rows[i] * from.stride + at));
            }
            UNROLL
            for (int i = 0; i < IN_FLIGHT; i++)
                dynamic_shared[(unsigned)(patch.start + rows[i] * patch.pitch + at) / 16] =
                    vectors[i];
        }
    __syncthreads();
}

/* `at` is the spot's offset in shared memory. */
template <WarpKind KIND, int CHANNELS, bool IS_16BIT>
DEVICE void blend_in_patch(int (&levels)[CHANNELS], unsigned at, int pitch, Spot spot)
{
    const uint8_t *const bytes = (const uint8_t *)dynamic_shared;
    if constexpr (IS_16BIT || CHANNELS == 1) {
        const auto sample = [&](int down, int i) -> int {
            const uint8_t *row = bytes + (at + down * pitch);
            return IS_16BIT ? ((const uint16_t *)row)[i] : row[i];
        };
        UNROLL
        for (int c = 0; c < CHANNELS; c++) {
            const int corners[2][2] = {{sample(0, c), sample(0, CHANNELS + c)},
                                       {sample(1, c), sample(1, CHANNELS + c)}};
            levels[c] =
                warp_level(corners, spot.right, spot.down, warp_blends_floats(KIND, IS_16BIT));
        }
    } else {
        const uint32_t shares = (1 << SHARE_BITS) + spot.right * UINT16_MAX; /* left, and right */
        uint32_t across[2][CHANNELS];
        UNROLL
        for (int down = 0; down < 2; down++, at += pitch) {
            const uint32_t *words = (const uint32_t *)(bytes + at / 4 * 4);
            const uint32_t low = __funnelshift_r(words[0], words[1], at % 4 * 8),
                           high = __funnelshift_r(words[1], words[2], at % 4 * 8);
            UNROLL
            for (int c = 0; c < CHANNELS; c++) {
                const uint32_t pairs =
                    __byte_perm(low, high, 0x1100 + 0x1010 * CHANNELS + 0x2222 * (c / 2));
                across[down][c] = add_products<uint16_t>(0, shares, pairs, c % 2);
            }
        }
        UNROLL
        for (int c = 0; c < CHANNELS; c++)
            levels[c] = warp_level_down(across[0][c], across[1][c], spot.down);
    }
}

template <WarpKind KIND, int CHANNELS, bool IS_16BIT>
DEVICE void blend_anywhere(int (&levels)[CHANNELS], const imgpipe_view &from, const Fill &fill,
                           Spot spot)
{
    enum { SIZE = CHANNELS << IS_16BIT };
    const imgpipe_shape shape = from.shape;
    int corners[CHANNELS][2][2];
    UNROLL
    for (int i = 0; i < 4; i++) {
        /* What lies outside is loaded from the edge, so that no load has to wait for a branch. */
        const int x = spot.x + i % 2, y = spot.y + i / 2;
        const uint8_t *pixel = row_of(from, iclamp(y, 0, shape.height - 1)) +
                               (size_t)(unsigned)iclamp(x, 0, shape.width - 1) * SIZE;
        UNROLL
        for (int c = 0; c < CHANNELS; c++) {
            const int level = load_sample(pixel, c, IS_16BIT);
            corners[c][i / 2][i % 2] = shape_holds(shape, x, y) ? level : fill.samples[c];
        }
    }
    UNROLL
    for (int c = 0; c < CHANNELS; c++)
        levels[c] =
            warp_level(corners[c], spot.right, spot.down, warp_blends_floats(KIND, IS_16BIT));
}

/* Calls make(levels, spot). Within a patch, no spot strays. */
template <WarpKind KIND, int CHANNELS, bool IS_16BIT, bool IN_PATCH, typename Make>
DEVICE void each_spot(const KernelLaunch &launch, const KernelJob &job, TileSize size,
                      bool is_nearest, Make make)
{
    const Warping &warp = job.numbers.warp;
    const auto walk = [&](auto column_at, auto row_at, int bits, auto place_of) {
        make_pixels<CHANNELS, IS_16BIT>(
            launch, job, size, LANES_ACROSS, column_at, row_at,
            [&](int(&levels)[CHANNELS], auto column, auto row) {
                make(levels, spot_at(place_of(column, row), bits, share_mask(KIND, is_nearest)));
            });
    };
    if constexpr (KIND == WARP_ROTATION) {
        walk([&](int x) { return rotation_place(&warp, job.from.shape, job.to.shape, x, 0); },
             [&](int64_t y) {
                 return FixedPoint{y * warp.rotation.sin, y * warp.rotation.cos};
             },
             ROTATION_BITS,
             [](FixedPoint top, FixedPoint down) {
                 return FixedPoint{top.x + down.x, top.y + down.y};
             });
    } else if constexpr (KIND == WARP_AFFINE) {
        walk([&](int x) { return affine_column(&warp, x); },
             [&](int y) { return affine_row(&warp, y); }, AFFINE_BITS,
             [](AffineTerm column, AffineTerm row) { return affine_place(column, row); });
    } else {
        struct Column {
            double left, steps;
        };
        const int block = perspective_block_width(job.to.shape);
        walk(
            [&](int x) {
                return Column{(double)(x - x % block), (double)(x % block)};
            },
            [](int y) { return (double)y; }, SHARE_BITS,
            [&](Column column, double y) {
                const Ray ray = perspective_ray(&warp, column.left, column.steps, y);
                uint64_t strays = 0;
                return IN_PATCH ? perspective_divide(ray, is_nearest, &strays)
                                : perspective_place(ray, is_nearest);
            });
    }
}

template <WarpKind KIND, int CHANNELS, bool IS_16BIT>
static __global__
__launch_bounds__(BLOCK_THREADS, KIND == WARP_PERSPECTIVE
                                     ? 3
                                     : 4) void warp_kernel(const KernelLaunch launch, TileSize size)
{
    enum { SIZE = CHANNELS << IS_16BIT };
    const KernelJob job = job_of(launch);
    const bool is_nearest = job.numbers.warp.is_nearest;
    Corner corner;
    WarpPatch patch = {};
    if (!find_tile(&corner, job, size))
        return;
    const WarpSource source = find_source<KIND, SIZE>(&patch, job, corner, size);
    if (source == SOURCE_FILL)
        return make_pixels<CHANNELS, IS_16BIT>(
            launch, job, size, WARP, [](int x) { return x; }, [](int y) { return y; },
            [&](int(&levels)[CHANNELS], int, int) {
                UNROLL
                for (int c = 0; c < CHANNELS; c++)
                    levels[c] = launch.kernel.fill.samples[c];
            });
    if (source == SOURCE_ANYWHERE)
        return each_spot<KIND, CHANNELS, IS_16BIT, false>(
            launch, job, size, is_nearest, [&](int(&levels)[CHANNELS], Spot spot) {
                blend_anywhere<KIND, CHANNELS, IS_16BIT>(levels, job.from, launch.kernel.fill,
                                                         spot);
            });
    load_patch<SIZE>(patch, job.from);
    const auto offset_of = [&](unsigned x, unsigned y) { return y * patch.pitch + x * SIZE; };
    const unsigned origin = patch.start - offset_of(patch.left, patch.top);
    if (!is_nearest)
        return each_spot<KIND, CHANNELS, IS_16BIT, true>(
            launch, job, size, false, [&](int(&levels)[CHANNELS], Spot spot) {
                blend_in_patch<KIND, CHANNELS, IS_16BIT>(levels, origin + offset_of(spot.x, spot.y),
                                                         patch.pitch, spot);
            });
    each_spot<KIND, CHANNELS, IS_16BIT, true>(
        launch, job, size, true, [&](int(&levels)[CHANNELS], Spot spot) {
            const uint8_t *pixel =
                (const uint8_t *)dynamic_shared + (origin + offset_of(spot.x, spot.y));
            UNROLL
            for (int c = 0; c < CHANNELS; c++)
                levels[c] = IS_16BIT ? ((const uint16_t *)pixel)[c] : pixel[c];
        });
}

template <WarpKind KIND>
static cudaError_t launch_kind(const KernelLaunch *batch, cudaStream_t stream)
{
    static KernelFunction *const kernels[2][4] = {
        {warp_kernel<KIND, 1, false>, warp_kernel<KIND, 2, false>, warp_kernel<KIND, 3, false>,
         warp_kernel<KIND, 4, false>},
        {warp_kernel<KIND, 1, true>, warp_kernel<KIND, 2, true>, warp_kernel<KIND, 3, true>,
         warp_kernel<KIND, 4, true>}};
    const int rows_per_thread = format_is_16bit(batch->format) ? 4 : 8;
    return launch_tiles(kernel_for(kernels, batch->format), batch,
                        pixel_tiles(batch->format, rows_per_thread), stream, PATCH_SIZE);
}

/* A launch's images have matrices of their own, but all of one kind. */
cudaError_t launch_warp(const KernelLaunch *batch, cudaStream_t stream)
{
    static KernelLauncher *const kinds[WARP_KINDS] = {
        launch_kind<WARP_ROTATION>, launch_kind<WARP_AFFINE>, launch_kind<WARP_PERSPECTIVE>};
    return kinds[batch->only_job.numbers.warp.kind](batch, stream);
}
