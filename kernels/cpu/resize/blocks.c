/* Means of whole blocks. Sums are exact in any order, so the rows, which is cheapest, go first. */
#include "kernels/cpu/pick.h"
#include "kernels/cpu/resize/resize.h"
#include "kernels/cpu/samples.h"

/* Up to this width, it pays to sum a block at every column, and to pick those that are wanted. */
enum { NARROW_BLOCK = 12 };

/* A row of sums has 2, 4 or 8 bytes to each, and at most 4 where blocks are narrow. */
typedef struct BlockSums {
    Picker picker;
    _Alignas(CACHE_LINE) uint32_t everywhere[BAND_SAMPLES], picked[BAND_SAMPLES];
    uint64_t columns[];
} BlockSums;

HOST_DEVICE uint64_t number_get(const void *numbers, size_t i, size_t size)
{
    return size == 8   ? ((const uint64_t *)numbers)[i]
           : size == 4 ? ((const uint32_t *)numbers)[i]
                       : (uint64_t)sample_get(numbers, i, size == 2);
}

HOST_DEVICE void sum_set(void *sums, size_t i, size_t size, uint64_t sum)
{
    if (size == 8)
        ((uint64_t *)sums)[i] = sum;
    else if (size == 4)
        ((uint32_t *)sums)[i] = (uint32_t)sum;
    else
        ((uint16_t *)sums)[i] = (uint16_t)sum;
}

HOST_DEVICE void add_rows(void *restrict sums, const uint8_t *from, ptrdiff_t step, size_t count,
                          bool is_first, int rows, size_t from_size, size_t sum_size)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t sum = is_first ? 0 : number_get(sums, i, sum_size);
        for (int row = 0; row < rows; row++)
            sum += number_get(from + row * step, i, from_size);
        sum_set(sums, i, sum_size, sum);
    }
}

/* Sums `rows` rows of `count` numbers, which lie `step` bytes apart, up to four in each pass. */
HOST_DEVICE void sum_rows(void *sums, const uint8_t *from, ptrdiff_t step, size_t count, int rows,
                          size_t from_size, size_t sum_size)
{
    const int first = (rows - 1) % 4 + 1;
    if (first == 1)
        add_rows(sums, from, step, count, true, 1, from_size, sum_size);
    else if (first == 2)
        add_rows(sums, from, step, count, true, 2, from_size, sum_size);
    else if (first == 3)
        add_rows(sums, from, step, count, true, 3, from_size, sum_size);
    else
        add_rows(sums, from, step, count, true, 4, from_size, sum_size);
    for (int row = first; row < rows; row += 4)
        add_rows(sums, from + row * step, step, count, false, 4, from_size, sum_size);
}

/* Narrow blocks' sums are below 2^31, and signed numbers become floats faster. */
HOST_DEVICE void store_means(void *restrict to, const void *sums, size_t count, int width,
                             int height, bool is_16bit, size_t sum_size)
{
    const float scale = 1 / (float)(width * height);
    if (width == 2 && height == 2)
        for (size_t i = 0; i < count; i++)
            sample_set(to, i, is_16bit, block_mean(number_get(sums, i, sum_size), 2, 2, 0));
    else
        for (size_t i = 0; i < count; i++)
            sample_set(to, i, is_16bit,
                       pixel_round((float)(int)number_get(sums, i, sum_size) * scale,
                                   is_16bit ? UINT16_MAX : UINT8_MAX));
}

HOST_DEVICE void average_blocks(const Pass *pass, Band band, BlockSums *blocks, bool is_16bit,
                                size_t sum_size)
{
    const int width = shrink_factor(pass), height = pass->from.shape.height / pass->to.shape.height;
    const size_t channels = (size_t)format_channels(pass->to.shape.format);
    const size_t count = band.width * channels, pixel_size = channels * sum_size;
    const bool is_narrow = width <= NARROW_BLOCK && sum_size < 8;
    const Pattern pixel = pattern_whole(pixel_size);
    if (is_narrow)
        PER_ISA(picker_plan_evenly)(&blocks->picker, band.width, width * pixel_size, &pixel);

    for (int y = band.top; y < band.bottom; y++) {
        uint8_t *to = view_pixel(&pass->to, band.left, y);
        sum_rows(blocks->columns, view_pixel(&pass->from, band.left * width, y * height),
                 pass->from.stride, count * width, height, 1 + is_16bit, sum_size);
        if (is_narrow) {
            sum_rows(blocks->everywhere, (const uint8_t *)blocks->columns, (ptrdiff_t)pixel_size,
                     (count - channels) * width + channels, width, sum_size, sum_size);
            PER_ISA(pick)(&blocks->picker, blocks->picked, blocks->everywhere);
            store_means(to, blocks->picked, count, width, height, is_16bit, sum_size);
        }
        for (size_t x = 0; x < count && !is_narrow; x += channels)
            for (size_t c = 0; c < channels; c++) {
                uint64_t sum = 0;
                for (size_t i = 0; i < (size_t)width; i++)
                    sum += number_get(blocks->columns, x * width + i * channels + c, sum_size);
                sample_set(to, x + c, is_16bit,
                           block_mean(sum, width, height, is_16bit ? UINT16_MAX : UINT8_MAX));
            }
        pass_stored(pass, band.left, y, (size_t)band.width);
    }
}

/* The means of 2x2 pixels, from 16 bytes of each row at a time. `order` pairs the neighbours. */
HOST_DEVICE Vector quartet_means(const uint8_t *from, ptrdiff_t stride, ptrdiff_t step,
                                 Vector order)
{
    VecU16 sums = (VecU16){0} + 2;
    for (int row = 0; row < 2; row++) {
        prefetch(from + row * stride + stride);
        const Vector pairs = shuffle_blocks(load_blocks(from + row * stride, step), order);
        sums += add_pairs_u8(pairs);
    }
    return (Vector)(sums >> 2);
}

/* Halves 8-bit samples. 16 bytes of a vector give `made`, and a row fills one or more. */
HOST_DEVICE void halve(const Pass *pass, Band band, size_t made)
{
    const size_t channels = (size_t)format_channels(pass->to.shape.format);
    const size_t size = band.width * channels, step = made * (VECTOR_SIZE / BLOCK_SIZE);
    const uint8_t early = BLOCK_SIZE - made; /* the last load must end where the pixels do */
    uint8_t pairs[BLOCK_SIZE];
    for (size_t i = 0; i < BLOCK_SIZE; i++)
        pairs[i] = (uint8_t)((i / 2 / channels * 2 + i % 2) * channels + i / 2 % channels);
    const Vector first = repeat_block(pairs), second = (Vector)((VecU8)first + early);
    const ptrdiff_t stride = pass->from.stride, block_step = 2 * (ptrdiff_t)made;
    for (int y = band.top; y < band.bottom; y++) {
        const uint8_t *from = view_pixel(&pass->from, 2 * band.left, 2 * y);
        uint8_t *to = view_pixel(&pass->to, band.left, y);
        for (size_t i = 0; i < size; i += step) {
            const size_t at = size_min(i, size - step); /* the last vector overlaps */
            const Vector means = pack_i16_to_u8(
                quartet_means(from + 2 * at, stride, block_step, first),
                quartet_means(from + 2 * at + made - early, stride, block_step, second));
            store_slots(to + at, means, made / 2);
        }
        pass_stored(pass, band.left, y, (size_t)band.width);
    }
}

static void blocks_band(const Pass *pass, Band band, void *scratch)
{
    const imgpipe_format format = pass->to.shape.format;
    const uint64_t area = shape_pixels(pass->from.shape) / shape_pixels(pass->to.shape);
    const uint64_t largest = area * format_max(format);
    if (HAS_SIMD && area == 4 && shrink_factor(pass) == 2 && !format_is_16bit(format) &&
        band.width >= VECTOR_SIZE) {
        format_channels(format) == 3 ? halve(pass, band, 12) : halve(pass, band, BLOCK_SIZE);
        return;
    }
    if (format_is_16bit(format))
        largest <= INT32_MAX ? average_blocks(pass, band, scratch, true, 4)
                             : average_blocks(pass, band, scratch, true, 8);
    else
        largest <= UINT16_MAX  ? average_blocks(pass, band, scratch, false, 2)
        : largest <= INT32_MAX ? average_blocks(pass, band, scratch, false, 4)
                               : average_blocks(pass, band, scratch, false, 8);
}

/* A band has BAND_PIXELS source columns at most, unless one block is wider. */
static int band_width(const Pass *pass)
{
    return imax(BAND_PIXELS / shrink_factor(pass), 1);
}

static size_t scratch_size(const Pass *pass)
{
    return sizeof(BlockSums) + (size_t)imax(BAND_PIXELS, shrink_factor(pass)) *
                                   format_channels(pass->to.shape.format) * sizeof(uint64_t);
}

const Resizer PER_ISA(resize_blocks) = {scratch_size, band_width, blocks_band};
