/* From stored rows to upright pixels: tiles, depths, byte orders, palettes and a colour key. */
#include "kernels/lossless/job.cuh"
#include "kernels/orientation.h"

enum { PAINT_THREADS = 256, PAINT_PIXELS = 8 * PAINT_THREADS };

template <int CHANNELS, typename Sample>
DEVICE void paint_pixels(const LosslessJob &job)
{
    const Raster raster = job.raster;
    const Placing placing = orientation_placing(raster.orientation, &job.to);
    const bool is_bgr = format_is_bgr(job.to.shape.format);
    const uint32_t width = raster.width, first = blockIdx.x * PAINT_PIXELS + threadIdx.x;
    const uint32_t rows_on = PAINT_THREADS / width, columns_on = PAINT_THREADS % width;
    uint32_t x = first % width, y = first / width;
    for (int i = 0; i < PAINT_PIXELS / PAINT_THREADS && y < (uint32_t)raster.height; i++) {
        uint32_t column = x, line = y;
        if (raster.tile_width) {
            const uint32_t across = (width + raster.tile_width - 1) / raster.tile_width;
            const uint32_t tile = y / raster.tile_height * across + x / raster.tile_width;
            column = x % raster.tile_width;
            line = tile * raster.tile_height + y % raster.tile_height;
        }
        const uint8_t *row = raster.rows + (size_t)line * raster.pitch;
        uint32_t values[CHANNELS];
        if (raster.palette) {
            const size_t bit = (size_t)column * raster.bits;
            const uint32_t index = (row[bit / 8] << bit % 8 & 0xff) >> (8 - raster.bits);
            if (index >= raster.palette_size)
                *job.irregular = 1;
#pragma unroll
            for (int c = 0; c < CHANNELS; c++)
                values[c] = raster.palette[index] >> 8 * c;
        } else {
            const uint8_t *from = row + (size_t)column * raster.samples * sizeof(Sample);
            bool is_key = raster.has_key;
#pragma unroll
            for (int c = 0; c < CHANNELS; c++) {
                if (c == CHANNELS - 1 && raster.samples < CHANNELS) {
                    values[c] = is_key ? 0 : UINT16_MAX;
                    break;
                }
                const uint8_t *bytes = from + c * sizeof(Sample); /* a PNG's are not aligned */
                values[c] = sizeof(Sample) == 1
                                ? *bytes
                                : bytes[raster.is_big_endian] | bytes[!raster.is_big_endian] << 8;
                is_key &= values[c] == raster.key[c % 3];
            }
        }
        Sample *to = (Sample *)(placing.origin + x * placing.x_step + y * placing.y_step);
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            to[is_bgr && c < 3 ? 2 - c : c] = (Sample)values[c];
        x += columns_on;
        y += rows_on + (x >= width);
        x -= x >= width ? width : 0;
    }
}

template <typename Sample>
DEVICE void paint_samples(const LosslessJob &job)
{
    switch (format_channels(job.to.shape.format)) {
    case 1:
        return paint_pixels<1, Sample>(job);
    case 2:
        return paint_pixels<2, Sample>(job);
    case 3:
        return paint_pixels<3, Sample>(job);
    default:
        return paint_pixels<4, Sample>(job);
    }
}

static __global__ __launch_bounds__(PAINT_THREADS) void paint_rows(const LosslessJob *jobs)
{
    const LosslessJob &job = jobs[blockIdx.y];
    if (*job.irregular)
        return;
    if (format_is_16bit(job.to.shape.format))
        paint_samples<uint16_t>(job);
    else
        paint_samples<uint8_t>(job);
}

cudaError_t launch_paint(const LosslessLaunch *batch)
{
    return launch_rows(paint_rows, batch, PAINT_THREADS, [](const LosslessJob &job) {
        return ceil_div((size_t)job.raster.width * job.raster.height, PAINT_PIXELS);
    });
}
