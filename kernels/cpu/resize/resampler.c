#include "kernels/cpu/resize/resampler.h"

#include <assert.h>
#include <float.h>

#include "kernels/cpu/geometry/fill.h"

/* A band is as wide as keeps its transposed source, and its lines, within the second cache. */
enum { BAND_SOURCE_SIZE = 128 << 10, BAND_LINES_SIZE = 256 << 10 };

/* A result's taps, a group beyond them, and room for a last group that begins before them. */
static size_t line_count(const Pass *pass)
{
    return (size_t)axis_taps(&pass->resampling.y.axis) + 2 * (size_t)GROUP_LINES;
}

static int band_width(const Resampler *resampler)
{
    const Pass *pass = resampler->pass;
    const Axis *x = &pass->resampling.x.axis;
    const size_t sources = ceil_div((size_t)x->from, (size_t)x->to);
    const size_t samples =
        size_min(BAND_SOURCE_SIZE / VECTOR_SIZE / sources,
                 BAND_LINES_SIZE / line_sample_size(resampler) / line_count(pass));
    const size_t most = resampling_picks(&pass->resampling)
                            ? BAND_PIXELS
                            : size_max(samples / resampler->channels, 1);
    const size_t count = (size_t)imax(x->count, 1);
    return (int)ceil_div(count, ceil_div(count, most));
}

/* Hands out scratch, or without any only adds up the sizes. */
typedef struct Dealer {
    uint8_t *scratch;
    size_t used;
} Dealer;

static void *deal(Dealer *dealer, size_t size)
{
    void *part = dealer->scratch ? dealer->scratch + dealer->used : NULL;
    dealer->used += round_up(size, CACHE_LINE);
    return part;
}

static Resampler lay_out(const Pass *pass, Dealer *dealer)
{
    const imgpipe_format format = pass->from.shape.format;
    const Axis *y = &pass->resampling.y.axis;
    Resampler made = {pass, .is_pillows = filter_is_pillows(y->filter),
                      .is_16bit = format_is_16bit(format),
                      .channels = (size_t)format_channels(format), .x = pass->resampling.x.axis};
    made.x.count = band_width(&made);
    const size_t width = (size_t)made.x.count;
    const size_t samples = round_up(width * made.channels, VECTOR_SIZE);
    made.columns.supports = deal(dealer, weights_size(&made.x));
    made.rows.supports = deal(dealer, weights_size(y));
    made.pixels = deal(dealer, samples);
    made.numbers = deal(dealer, sizeof(TensorTable));
    if (resampling_picks(&pass->resampling)) {
        made.picker = deal(dealer, sizeof(Picker));
        return made;
    }
    /* An odd number of cache lines spreads a column over the cache's sets. */
    made.line_size = round_up(samples * line_sample_size(&made), CACHE_LINE) | CACHE_LINE;
    (void)deal(dealer, GROUP_LINES * made.line_size);
    made.lines = deal(dealer, (line_count(pass) - GROUP_LINES) * made.line_size);
    made.column_pairs = deal(dealer, width * pairs_per_result(&made.x) * sizeof(WeightPair));
    made.row_pairs = deal(dealer, pairs_per_result(y) * sizeof(WeightPair));
    const size_t drift = (size_t)made.x.from >> (FLT_MANT_DIG - 2); /* OpenCV's places are floats */
    const size_t sources =
        size_min(ceil_div(width * made.x.from, (size_t)made.x.to) + axis_taps(&made.x) + drift,
                 (size_t)made.x.from);
    made.source = deal(dealer, (sources + 2 * (size_t)LANCZOS4_TAPS) * made.channels * VECTOR_SIZE);
    made.mixed = deal(dealer, samples * line_sample_size(&made) * GROUP_LINES);
    return made;
}

HOST_DEVICE void store_numbers(const Resampler *resampler, int x, int y, size_t count, size_t size)
{
    const Pass *pass = resampler->pass;
    const size_t step = pass->tensor->is_planar ? 1 : 3, channels = resampler->channels;
    for (int rgb = 0; rgb < 3; rgb++) {
        const uint8_t *levels = resampler->pixels + channel_of(pass->from.shape.format, rgb);
        const uint32_t *numbers = (*resampler->numbers)[rgb];
        uint8_t *to =
            (uint8_t *)pass->to.data + tensor_index(pass->tensor, pass->to.shape, x, y, rgb) * size;
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            tensor_set(to, i * step, size, numbers[levels[i * channels]]);
    }
}

/* Where to make the pixels from (x, y) on, before finish_pixels. */
static uint8_t *place_pixels(const Resampler *resampler, int x, int y)
{
    const Pass *pass = resampler->pass;
    return pass->kernel->resample.to_tensor ? resampler->pixels : view_pixel(&pass->to, x, y);
}

static void finish_pixels(const Resampler *resampler, int x, int y, int count)
{
    const Pass *pass = resampler->pass;
    if (!pass->kernel->resample.to_tensor)
        pass_stored(pass, x, y, (size_t)count);
    else if (tensor_number_size(pass->tensor) == 4)
        store_numbers(resampler, x, y, (size_t)count, 4);
    else if (tensor_number_size(pass->tensor) == 2)
        store_numbers(resampler, x, y, (size_t)count, 2);
    else
        store_numbers(resampler, x, y, (size_t)count, 1);
}

static void fill_part(const Resampler *resampler, const Paint *paint, int left, int right, int y)
{
    for (int x = left, count; x < right; x += count) {
        count = imin(right - x, resampler->x.count);
        paint_bytes(place_pixels(resampler, x, y),
                    (size_t)count * format_pixel_size(resampler->from.shape.format), paint);
        finish_pixels(resampler, x, y, count);
    }
}

static void fill_margins(const Resampler *resampler, Share share)
{
    const Pass *pass = resampler->pass;
    const PlacedAxis *x = &pass->resampling.x, *y = &pass->resampling.y;
    const imgpipe_shape shape = pass->to.shape;
    const Paint paint = paint_of(pass->kernel->resample.fill, shape.format);
    const int bottom = share_start(share, share.index + 1, shape.height);
    for (int row = share_start(share, share.index, shape.height); row < bottom; row++) {
        const bool is_covered = row >= y->offset && row < y->offset + y->axis.count;
        fill_part(resampler, &paint, 0, x->offset, row);
        fill_part(resampler, &paint, x->offset + (is_covered ? x->axis.count : 0), shape.width,
                  row);
    }
}

static void start_band(Resampler *resampler)
{
    const WeightTable columns = resampler->columns =
        weights_make(resampler->columns.supports, &resampler->x);
    resampler->samples = columns.count * resampler->channels;
    resampler->top = resampler->bottom = 0;
    if (resampler->picker) {
        const size_t size = (size_t)format_pixel_size(resampler->from.shape.format);
        const Pattern pixel = pattern_whole(size);
        picker_start(resampler->picker, shape_row_size(resampler->from.shape));
        for (int x = 0; x < resampler->x.count; x++) {
            const size_t offset = columns.supports[band_index(resampler, x)].first * size;
            PER_ISA(picker_add)(resampler->picker, offset, &pixel);
        }
        PER_ISA(picker_finish)(resampler->picker);
    } else if (!resampler->is_16bit) {
        const size_t step = pairs_per_result(&resampler->x);
        for (int i = 0; i < resampler->x.count; i++)
            pair_weights(resampler->column_pairs + i * step, columns, i, resampler->is_pillows);
    }
}

/* Brings in a result's lines. Those that are still needed move to the front of the buffer. */
static void make_lines(Resampler *resampler, Support support)
{
    const Support last = resampler->rows.supports[resampler->rows.count - 1];
    const int height = resampler->from.shape.height, first = imax(support.first, 0);
    const int end = imin(support.first + support.count, height);
    if (end <= resampler->bottom)
        return;
    if (first < resampler->bottom)
        memmove(resampler->lines, line_at(resampler, first),
                (size_t)(resampler->bottom - first) * resampler->line_size);
    resampler->top = first;
    resampler->bottom = imax(resampler->bottom, first);
    while (resampler->bottom < end) {
        /* Only a whole group is transposed quickly, so the last one overlaps the one before. */
        const int latest = imax(imin(last.first + last.count, height) - GROUP_LINES, 0);
        const int top = imin(resampler->bottom, latest), count = imin(GROUP_LINES, height - top);
        PER_ISA(resample_across)(resampler, top, count);
        resampler->bottom = top + count;
    }
}

static void resample(const Pass *pass, Share share)
{
    const PlacedAxis *x = &pass->resampling.x, *y = &pass->resampling.y;
    assert(share.scratch);
    Resampler resampler = lay_out(pass, &(Dealer){share.scratch, 0});
    resampler.from = resampling_source(&pass->resampling, pass->from);
    for (int i = 0; pass->kernel->resample.to_tensor && i < 3 * 256; i++)
        (*resampler.numbers)[i / 256][i % 256] = tensor_bits(pass->tensor, i / 256, i % 256);
    fill_margins(&resampler, share);

    const int top = share_start(share, share.index, y->axis.count), width = resampler.x.count;
    Axis rows = y->axis;
    rows.start += top;
    rows.count = share_start(share, share.index + 1, y->axis.count) - top;
    resampler.rows = weights_make(resampler.rows.supports, &rows);
    for (int first = 0, count; rows.count && first < x->axis.count; first += count) {
        resampler.x.start = x->axis.start + first;
        resampler.x.count = count = imin(width, x->axis.count - first);
        start_band(&resampler);
        const int left = imin(placed_position(x, first), placed_position(x, first + count - 1));
        for (int i = 0; i < rows.count; i++) {
            const Support support = resampler.rows.supports[i];
            const int row = placed_position(y, top + i);
            uint8_t *to = place_pixels(&resampler, left, row);
            if (resampler.picker) {
                PER_ISA(pick)(resampler.picker, to, view_row(&resampler.from, support.first));
            } else {
                make_lines(&resampler, support);
                PER_ISA(resample_down)(&resampler, to, i);
            }
            finish_pixels(&resampler, left, row, count);
        }
    }
}

static size_t scratch_size(const Pass *pass)
{
    Dealer dealer = {0};
    (void)lay_out(pass, &dealer);
    return dealer.used;
}

const CpuKernel PER_ISA(cpu_resample) = {scratch_size, {resample}};
