/* From a JPEG's planes to upright pixels. */
#include "kernels/jpeg/bytes.cuh"
#include "kernels/jpeg/decode_launch.h"
#include "kernels/orientation.h"

/* Pixels are made upright in a tile, so that they leave in rows whichever way they came. */
enum {
    TILE = 64,
    PATCH_WIDTH = 8,
    PATCH_HEIGHT = 4,
    THREADS = TILE * TILE / PATCH_WIDTH / PATCH_HEIGHT
};

/* Rows are aligned for vectors, or else spread over the banks for threads that write columns. */
enum { ROWS_PITCH = TILE * 3 + 16, COLUMNS_PITCH = TILE * 3 + 4 };

HOST_DEVICE unsigned tiles_along(int pixels)
{
    return (unsigned)(pixels + TILE - 1) / TILE;
}

/* A thread's pixels from (x, y), and their place in the tile. */
struct PaintedPatch {
    int x, y, width, height;
    uint8_t *to;
    int x_step, y_step;
};

template <int CHANNELS>
DEVICE void put_row(const PaintedPatch &patch, int row, const uint32_t *words)
{
    uint8_t *to = patch.to + row * patch.y_step;
    if (patch.x_step == CHANNELS) { /* what passes the image's edge stays in the tile */
#pragma unroll
        for (int i = 0; i < 2 * CHANNELS; i += 2)
            ((uint2 *)to)[i / 2] = make_uint2(words[i], words[i + 1]);
        return;
    }
#pragma unroll
    for (int i = 0; i < PATCH_WIDTH * CHANNELS; i++)
        if (i / CHANNELS < patch.width)
            to[i / CHANNELS * patch.x_step + i % CHANNELS] = (uint8_t)(words[i / 4] >> i % 4 * 8);
}

DEVICE uint2 luma_row(const JpegPlaneJob &plane, const PaintedPatch &patch, int row)
{
    return *(const uint2 *)(plane.samples + (size_t)(patch.y + row) * plane.pitch + patch.x);
}

/* Cb in the low half of a word and Cr in the high, so that both are blended at once. */
DEVICE void pair_four(uint32_t *pairs, uint32_t cb, uint32_t cr)
{
    const uint32_t first = __byte_perm(cb, cr, 0x5410), second = __byte_perm(cb, cr, 0x7632);
    pairs[0] = first & 0x00ff00ff;
    pairs[1] = __byte_perm(first, 0, 0x4341);
    pairs[2] = second & 0x00ff00ff;
    pairs[3] = __byte_perm(second, 0, 0x4341);
}

/* A row's eight pairs from pixel x; or where they are halved, four and one on either side. */
template <int X_SHIFT>
DEVICE void chroma_row(uint32_t pairs[PATCH_WIDTH], const JpegDecodeJob &job, int x, int row)
{
    const size_t offset =
        (size_t)iclamp(row, 0, job.chroma.height - 1) * job.planes[1].pitch + (x >> X_SHIFT);
    const uint8_t *cb = job.planes[1].samples + offset, *cr = job.planes[2].samples + offset;
    if (!X_SHIFT) {
        const uint2 blue = *(const uint2 *)cb, red = *(const uint2 *)cr;
        pair_four(pairs, blue.x, red.x);
        pair_four(pairs + 4, blue.y, red.y);
        return;
    }
    const int left = x ? -1 : 0, last = job.chroma.width - 1 - x / 2, right = imin(last, 4);
    pairs[0] = cb[left] | (uint32_t)cr[left] << 16;
    pair_four(pairs + 1, *(const uint32_t *)cb, *(const uint32_t *)cr);
    pairs[5] = cb[right] | (uint32_t)cr[right] << 16;
#pragma unroll
    for (int i = 1; i < 4; i++)
        pairs[i + 1] = i > last ? pairs[5] : pairs[i + 1];
}

template <int X_SHIFT, int Y_SHIFT, bool BLENDS>
DEVICE void paint_colour(const JpegDecodeJob &job, const PaintedPatch &patch)
{
    uint32_t rows[PATCH_HEIGHT][PATCH_WIDTH] = {};
#pragma unroll
    for (int i = 0; i < PATCH_HEIGHT; i++)
        chroma_row<X_SHIFT>(rows[i], job, patch.x, (patch.y >> Y_SHIFT) - Y_SHIFT + i);
    const bool is_bgr = format_is_bgr(job.to.shape.format);
#pragma unroll
    for (int y = 0; y < PATCH_HEIGHT; y++) {
        if (y >= patch.height)
            return;
        const uint32_t *near = rows[Y_SHIFT ? y / 2 + 1 : y],
                       *far = BLENDS ? rows[y / 2 + y % 2 * 2] : near;
        const auto column = [&](int i) { return Y_SHIFT ? 3 * near[i] + far[i] : near[i]; };
        const uint2 luma = luma_row(job.planes[0], patch, y);
        int levels[PATCH_WIDTH * 3];
#pragma unroll
        for (int x = 0; x < PATCH_WIDTH; x++) {
            const uint32_t sum =
                X_SHIFT ? 3 * column(x / 2 + 1) + column(x / 2 + (BLENDS ? x % 2 * 2 : 1))
                        : column(x);
            const uint32_t pair = (sum + 0x10001U * chroma_rounding(X_SHIFT, Y_SHIFT, x, y)) >>
                                  2 * (X_SHIFT + Y_SHIFT);
            int *rgb = &levels[3 * x];
            jpeg_to_rgb(rgb, (int)((x < 4 ? luma.x : luma.y) >> x % 4 * 8 & 0xff),
                        (int)(pair & 0xff), (int)(pair >> 16));
            swap_if(is_bgr, rgb[0], rgb[2]);
        }
        uint32_t words[6];
#pragma unroll
        for (int i = 0; i < 6; i++)
            words[i] = pack_clamped(&levels[4 * i]);
        put_row<3>(patch, y, words);
    }
}

template <int X_SHIFT, int Y_SHIFT>
DEVICE void paint_halved(const JpegDecodeJob &job, const PaintedPatch &patch)
{
    if (job.chroma.repeats)
        paint_colour<X_SHIFT, Y_SHIFT, false>(job, patch);
    else
        paint_colour<X_SHIFT, Y_SHIFT, true>(job, patch);
}

DEVICE void paint_patch(const JpegDecodeJob &job, const PaintedPatch &patch)
{
    if (job.frame.plane_count == 1) {
        for (int y = 0; y < patch.height; y++) {
            const uint2 luma = luma_row(job.planes[0], patch, y);
            const uint32_t words[] = {luma.x, luma.y};
            put_row<1>(patch, y, words);
        }
    } else if (job.chroma.x_shift && job.chroma.y_shift) {
        paint_halved<1, 1>(job, patch);
    } else if (job.chroma.x_shift) {
        paint_halved<1, 0>(job, patch);
    } else if (job.chroma.y_shift) {
        paint_halved<0, 1>(job, patch);
    } else {
        paint_colour<0, 0, false>(job, patch);
    }
}

template <typename Unit>
DEVICE void store_tile(uint8_t *corner, ptrdiff_t stride, const imgpipe_view &tile, int row_size)
{
    constexpr int LANES = sizeof(Unit) == sizeof(uint4) ? 4 : 16, STEP = LANES * sizeof(Unit);
    const int first = (int)(threadIdx.x % LANES * sizeof(Unit));
    for (int y = (int)threadIdx.x / LANES; y < tile.shape.height; y += THREADS / LANES) {
        const uint8_t *from = (const uint8_t *)tile.data + y * (int)tile.stride + first;
        uint8_t *to = corner + y * stride + first;
#pragma unroll
        for (int i = 0; i < TILE * 3; i += STEP)
            if (i < row_size - first)
                *(Unit *)&to[i] = *(const Unit *)&from[i];
    }
}

static __global__ __launch_bounds__(THREADS) void paint_tiles(const JpegDecodeJob *jobs)
{
    __shared__ __align__(16) uint8_t tile[TILE * ROWS_PITCH];
    const JpegDecodeJob &job = jobs[blockIdx.y];
    const Box region = job.region;
    const unsigned across = tiles_along(region.width);
    const int left = region.x + (int)(blockIdx.x % across * TILE),
              top = region.y + (int)(blockIdx.x / across * TILE);
    const imgpipe_shape stored = {imin(region.x + region.width - left, TILE),
                                  imin(region.y + region.height - top, TILE), job.to.shape.format};
    if (stored.height <= 0)
        return;
    const bool swaps = orientation_swaps_axes(job.orientation);
    const int pitch = swaps ? COLUMNS_PITCH : ROWS_PITCH;
    const imgpipe_view oriented = {0, tile, pitch, shape_upright(stored, job.orientation),
                                   IMGPIPE_CUDA};
    const Placing near = orientation_placing(job.orientation, &oriented);
    const int origin = (int)(near.origin - tile), x_step = (int)near.x_step,
              y_step = (int)near.y_step;
    const int x = (int)threadIdx.x % (TILE / PATCH_WIDTH) * PATCH_WIDTH;
    const int y = (int)threadIdx.x / (TILE / PATCH_WIDTH) * PATCH_HEIGHT;
    if (x < stored.width && y < stored.height)
        paint_patch(job,
                    {left + x, top + y, stored.width - x, imin(stored.height - y, PATCH_HEIGHT),
                     &tile[origin + x * x_step + y * y_step], x_step, y_step});
    __syncthreads();

    const Placing far = orientation_placing(job.orientation, &job.to);
    const ptrdiff_t stride = job.to.stride;
    const int origin_row = orientation_goes_up(job.orientation) ? oriented.shape.height - 1 : 0;
    uint8_t *corner = far.origin + left * far.x_step + top * far.y_step - origin_row * stride -
                      (origin - origin_row * pitch);
    const int row_size = oriented.shape.width * format_channels(stored.format);
    const unsigned odd = (unsigned)((uintptr_t)corner | stride | row_size | pitch);
    if (odd % sizeof(uint32_t))
        store_tile<uint8_t>(corner, stride, oriented, row_size);
    else if (odd % sizeof(uint4))
        store_tile<uint32_t>(corner, stride, oriented, row_size);
    else
        store_tile<uint4>(corner, stride, oriented, row_size);
}

cudaError_t launch_jpeg_paint(const JpegDecodeLaunch *batch, cudaStream_t stream)
{
    const unsigned tiles = largest(batch, [](auto &job) {
        return tiles_along(job.region.width) * tiles_along(job.region.height);
    });
    return launch(paint_tiles, dim3(tiles, batch->count), THREADS, 0, stream, batch->jobs);
}
