/* The bilateral filter, on tiles of floats with a plane for each colour. */
#include "kernels/cpu/band.h"

enum { TILE_WIDTH = 240, TILE_HEIGHT = 48, MARGIN = BILATERAL_MAX_RADIUS + 1 };
enum { PITCH = TILE_WIDTH + 2 * MARGIN, PLANE = PITCH * (TILE_HEIGHT + 2 * MARGIN + 1) };

/* Of one row of a tile. */
typedef struct WeightedRow {
    _Alignas(CACHE_LINE) float weight[TILE_WIDTH];
    float of[3][TILE_WIDTH];
} WeightedRow;

/* `to` is where the pixel at `left` goes. */
HOST_DEVICE void load_row(float *restrict to, const uint8_t *restrict row, int width, int left,
                          int count, int radius, int channels, bool is_16bit)
{
    const int colours = channels < 3 ? 1 : 3;
    const int first = -imin(radius, left), end = count + imin(radius, width - left - count);
    for (ptrdiff_t i = first; i < end; i++)
        for (ptrdiff_t c = 0; c < colours; c++)
            to[c * PLANE + i] =
                (float)sample_get(row, (size_t)((left + i) * channels + c), is_16bit);
    const int outside[2][2] = {{-radius, first}, {end, count + radius}};
    for (int side = 0; side < 2; side++)
        for (int i = outside[side][0]; i < outside[side][1]; i++) {
            const size_t x = (size_t)border_index(left + i, width, BORDER_REFLECT);
            for (int c = 0; c < colours; c++)
                to[c * PLANE + i] = (float)sample_get(row, x * channels + c, is_16bit);
        }
}

HOST_DEVICE void sum_row(WeightedRow *restrict row, const float *restrict own, int count,
                         Bilateral filter, int colours)
{
    for (int i = 0; i < count; i++) {
        row->weight[i] = BILATERAL_OWN_WEIGHT;
        for (int c = 0; c < colours; c++)
            row->of[c][i] = 0;
    }
    EACH_IN_QUARTER (dx, dy, filter.radius)
        for (int i = 0; i < count; i++) {
            BilateralSums sums = {.weight = row->weight[i]};
            for (int c = 0; c < colours; c++)
                sums.of[c] = row->of[c][i];
            bilateral_add_four(&sums, filter, own + i, dx, dy, PITCH, PLANE, colours);
            row->weight[i] = sums.weight;
            for (int c = 0; c < colours; c++)
                row->of[c][i] = sums.of[c];
        }
}

static void sum_gray_row(WeightedRow *restrict row, const float *restrict own, int count,
                         Bilateral filter)
{
    sum_row(row, own, count, filter, 1);
}

static void sum_colour_row(WeightedRow *restrict row, const float *restrict own, int count,
                           Bilateral filter)
{
    sum_row(row, own, count, filter, 3);
}

HOST_DEVICE void store_row(uint8_t *restrict to, const uint8_t *restrict from,
                           const WeightedRow *restrict row, const float *restrict own, size_t count,
                           size_t channels, bool is_16bit)
{
    const size_t colours = channels < 3 ? 1 : 3;
    for (size_t i = 0; i < count; i++)
        for (size_t c = 0; c < channels; c++)
            sample_set(to, i * channels + c, is_16bit,
                       c < colours ? bilateral_level(own[c * PLANE + i], row->of[c][i],
                                                     row->weight[i], is_16bit ? 65535 : 255)
                                   : sample_get(from, i * channels + c, is_16bit));
}

HOST_DEVICE void filter_tile(const Pass *pass, Band tile, float *planes, int channels,
                             bool is_16bit)
{
    const Bilateral filter = pass->kernel->bilateral;
    const imgpipe_shape shape = pass->from.shape;
    const int rows = tile.bottom - tile.top, radius = filter.radius;
    float *const corner = planes + (ptrdiff_t)MARGIN * PITCH + MARGIN;
    WeightedRow sums;
    for (int i = -2 * radius; i < rows; i++) {
        const int y = tile.top + i;
        const uint8_t *ahead =
            view_row(&pass->from, border_index(y + radius, shape.height, BORDER_REFLECT));
        load_row(corner + (ptrdiff_t)(i + radius) * PITCH, ahead, shape.width, tile.left,
                 tile.width, radius, channels, is_16bit);
        const size_t size = (size_t)channels << is_16bit, next = (size_t)tile.left + TILE_WIDTH;
        for (size_t line = 0; line < TILE_WIDTH * size; line += CACHE_LINE)
            __builtin_prefetch(ahead + next * size + line);
        if (i < 0)
            continue;
        const float *own = corner + (ptrdiff_t)i * PITCH;
        (channels < 3 ? sum_gray_row : sum_colour_row)(&sums, own, tile.width, filter);
        store_row(view_pixel(&pass->to, tile.left, y), view_pixel(&pass->from, tile.left, y), &sums,
                  own, (size_t)tile.width, (size_t)channels, is_16bit);
        pass_stored(pass, tile.left, y, (size_t)tile.width);
    }
}

static void bilateral(const Pass *pass, Share share)
{
    const imgpipe_shape shape = pass->to.shape;
    const int bottom = share_start(share, share.index + 1, shape.height);
    for (Band tile = {.top = share_start(share, share.index, shape.height)}; tile.top < bottom;
         tile.top = tile.bottom) {
        tile.bottom = tile.top + imin(TILE_HEIGHT, bottom - tile.top);
        for (tile.left = 0; tile.left < shape.width; tile.left += tile.width) {
            tile.width = imin(TILE_WIDTH, shape.width - tile.left);
            FOR_ANY_FORMAT(shape.format, filter_tile, pass, tile, (float *)share.scratch);
        }
    }
}

static size_t scratch_size(const Pass *pass)
{
    return sizeof(float) * PLANE * (size_t)format_colours(pass->to.shape.format);
}

const CpuKernel PER_ISA(cpu_bilateral) = {scratch_size, {bilateral}};
