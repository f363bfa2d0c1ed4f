/* From a JPEG's noted blocks to its planes, and from those to upright pixels. */
#include "kernels/cuda/together.cuh"
#include "kernels/jpeg/colour.h"
#include "kernels/jpeg/dct.h"
#include "kernels/jpeg/decode_launch.h"
#include "kernels/orientation.h"

/* The threads of a block take neighbours in one plane, which have much the same work. */
enum { BATCH = 128 };

HOST_DEVICE uint32_t plane_batches(const JpegFrame *frame, int plane)
{
    return plane < frame->plane_count ? (plane_blocks(frame, plane) + BATCH - 1) / BATCH : 0;
}

struct PlaneCode {
    alignas(16) HuffmanTable dc, ac;
    uint32_t steps[BLOCK_AREA];
};

DEVICE bool read_block(int16_t *coefficients, const JpegDecodeJob &job, const PlaneCode &code,
                       int plane, uint32_t index)
{
    const uint32_t interval = index / job.frame.interval_blocks, *dc_sums = job.dc_sums[plane];
    const BlockStart start = job.starts[index];
    const uint32_t dc = start.dc + dc_sums[start.bit / SUBSEQ_BITS] -
                        dc_sums[interval_first_subseq(&job.stream, interval)];
    uint32_t bit = start.bit;
    if (!block_read(coefficients, BATCH, job.stream.words, &bit, &code.dc, &code.ac, code.steps,
                    dc))
        return false;
    /* An interval must end with its last block, but for the padding of that byte. */
    return index + 1 < frame_interval_end(&job.frame, interval) ||
           (bit + 7) / 8 == job.stream.ends[interval];
}

DEVICE uint32_t pack_bytes(const int *bytes)
{
    return (uint32_t)bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static __global__ __launch_bounds__(BATCH) void decode_blocks(const JpegDecodeJob *jobs)
{
    __shared__ PlaneCode code;
    __shared__ __align__(4) int16_t pairs[BLOCK_AREA / 2][BATCH][2];
    const JpegDecodeJob &job = jobs[blockIdx.y];
    const JpegFrame *frame = &job.frame;
    uint32_t batch = blockIdx.x;
    int plane = 0;
    while (plane < MAX_PLANES && batch >= plane_batches(frame, plane))
        batch -= plane_batches(frame, plane++);
    if (plane == MAX_PLANES)
        return;

    const uint32_t slot = frame->planes[plane].first;
    copy_together(&code.dc, &job.tables[frame->cycle.dc >> slot & 1]);
    copy_together(&code.ac, &job.tables[FIRST_AC_TABLE + (frame->cycle.ac >> slot & 1)]);
    if (threadIdx.x < BLOCK_AREA)
        code.steps[threadIdx.x] = frame->planes[plane].steps[threadIdx.x];
#pragma unroll
    for (auto &pair : pairs)
        *(uint32_t *)pair[threadIdx.x] = 0;
    __syncthreads();
    const uint32_t place = batch * BATCH + threadIdx.x, across = plane_blocks_across(frame, plane);
    if (place >= plane_blocks(frame, plane) || *job.irregular) /* then starts may be missing */
        return;

    const uint32_t x = place % across, y = place / across;
    const bool is_sound =
        read_block(pairs[0][threadIdx.x], job, code, plane, plane_block_index(frame, plane, x, y));
    int block[BLOCK_AREA];
#pragma unroll
    for (int i = 0; i < BLOCK_AREA; i++)
        block[i] = pairs[i / 2][threadIdx.x][i % 2];
    if (!idct_block(block) || !is_sound)
        *job.irregular = 1;
    uint2 *to = (uint2 *)job.planes[plane] + (size_t)y * BLOCK_SIDE * across + x;
#pragma unroll
    for (int i = 0; i < BLOCK_AREA; i += BLOCK_SIDE, to += across)
        *to = make_uint2(pack_bytes(block + i), pack_bytes(block + i + 4));
}

/* Pixels are made upright in a tile, so that they leave in rows whichever way they came. */
enum { TILE = 64, TILE_PITCH = TILE * 3 + 4, TILE_THREADS = 256 };

HOST_DEVICE unsigned tiles_along(int pixels)
{
    return (unsigned)(pixels + TILE - 1) / TILE;
}

/* Puts `count` of the eight pixels from (x, y) at `to`, `step` bytes apart. */
DEVICE void paint_eight(uint8_t *to, int step, int count, const JpegDecodeJob &job, int x, int y)
{
    const uint2 luma =
        ((const uint2 *)
             job.planes[0])[(size_t)y * plane_blocks_across(&job.frame, 0) + x / BLOCK_SIDE];
    const auto luma_at = [&](int i) { return (uint8_t)((i < 4 ? luma.x : luma.y) >> i % 4 * 8); };
    if (job.frame.plane_count == 1) {
        for (int i = 0; i < count; i++, to += step)
            *to = luma_at(i);
        return;
    }
    const Chroma chroma = frame_chroma(&job.frame);
    const int red = format_is_bgr(job.to.shape.format) ? 2 : 0;
    int cb[BLOCK_SIDE], cr[BLOCK_SIDE];
    chroma_grow(cb, job.planes[1], chroma, x, y);
    chroma_grow(cr, job.planes[2], chroma, x, y);
#pragma unroll
    for (int i = 0; i < BLOCK_SIDE; i++, to += step) {
        int rgb[3];
        jpeg_to_rgb(rgb, luma_at(i), cb[i], cr[i]);
        if (i < count) {
            to[red] = (uint8_t)rgb[0];
            to[1] = (uint8_t)rgb[1];
            to[2 - red] = (uint8_t)rgb[2];
        }
    }
}

template <typename Unit>
DEVICE void store_tile(uint8_t *corner, ptrdiff_t stride, const uint8_t *tile, int row_size,
                       int rows)
{
    for (int y = (int)threadIdx.x / WARP; y < rows; y += TILE_THREADS / WARP) {
        uint8_t *row = corner + y * stride;
#pragma unroll
        for (int first = 0; first < TILE * 3; first += WARP * sizeof(Unit)) {
            const int i = first + (int)(threadIdx.x % WARP * sizeof(Unit));
            if (i < row_size)
                *(Unit *)&row[i] = *(const Unit *)&tile[y * TILE_PITCH + i];
        }
    }
}

static __global__ __launch_bounds__(TILE_THREADS) void paint_tiles(const JpegDecodeJob *jobs)
{
    __shared__ __align__(4) uint8_t tile[TILE * TILE_PITCH];
    const JpegDecodeJob &job = jobs[blockIdx.y];
    const unsigned across = tiles_along(job.frame.width);
    const int left = (int)(blockIdx.x % across * TILE), top = (int)(blockIdx.x / across * TILE);
    if (top >= job.frame.height)
        return;
    const imgpipe_shape stored = {imin(job.frame.width - left, TILE),
                                  imin(job.frame.height - top, TILE), job.to.shape.format};
    const imgpipe_view oriented = {0, tile, TILE_PITCH, shape_upright(stored, job.orientation),
                                   IMGPIPE_CUDA};
    const Placing near = orientation_placing(job.orientation, &oriented);
    const int origin = (int)(near.origin - tile);
    const int x = (int)threadIdx.x % (TILE / BLOCK_SIDE) * BLOCK_SIDE;
    for (int y = (int)threadIdx.x / (TILE / BLOCK_SIDE); y < stored.height && x < stored.width;
         y += TILE_THREADS / (TILE / BLOCK_SIDE))
        paint_eight(&tile[origin + x * (int)near.x_step + y * (int)near.y_step], (int)near.x_step,
                    imin(stored.width - x, BLOCK_SIDE), job, left + x, top + y);
    __syncthreads();

    const Placing far = orientation_placing(job.orientation, &job.to);
    const ptrdiff_t stride = job.to.stride;
    uint8_t *corner = far.origin + left * far.x_step + top * far.y_step -
                      origin / TILE_PITCH * stride - origin % TILE_PITCH;
    const int row_size = oriented.shape.width * format_channels(stored.format);
    if (((uintptr_t)corner | stride | row_size) % sizeof(uint32_t))
        store_tile<uint8_t>(corner, stride, tile, row_size, oriented.shape.height);
    else
        store_tile<uint32_t>(corner, stride, tile, row_size, oriented.shape.height);
}

cudaError_t launch_jpeg_pixels(const JpegDecodeLaunch *batch, cudaStream_t stream)
{
    size_t batches = 0, tiles = 0;
    for (unsigned i = 0; i < batch->count; i++) {
        const JpegFrame *frame = &batch->staged[i].frame;
        batches = size_max(batches, plane_batches(frame, 0) + 2 * plane_batches(frame, 1));
        tiles = size_max(tiles, (size_t)tiles_along(frame->width) * tiles_along(frame->height));
    }
    TRY_LAUNCH(decode_blocks, dim3((unsigned)batches, batch->count), BATCH, 0, stream, batch->jobs);
    return launch(paint_tiles, dim3((unsigned)tiles, batch->count), TILE_THREADS, 0, stream,
                  batch->jobs);
}
