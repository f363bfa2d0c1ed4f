/*
 * Boxes and Sauvola, at a cost that the window's size hardly changes. Each column's sum gains a row
 * and loses one, and a window's sum is the difference of two running totals of the columns.
 */
#include "kernels/cpu/samples.h"
#include "kernels/cpu/stencil/scan.h"

/* A column's sum is twice as wide as its samples, and a sum of squares has 32 bits. */
HOST_DEVICE void slide_columns(void *restrict columns, const uint8_t *restrict gained,
                               const uint8_t *restrict lost, size_t span, bool is_16bit)
{
    for (size_t i = 0; i < round_up(span, VECTOR_SIZE) >> is_16bit; i++) {
        const int change = sample_get(gained, i, is_16bit) - sample_get(lost, i, is_16bit);
        if (is_16bit)
            ((uint32_t *)columns)[i] += change;
        else
            ((uint16_t *)columns)[i] += change;
    }
}

static void slide_squares(uint32_t *restrict columns, const uint8_t *restrict gained,
                          const uint8_t *restrict lost, size_t span)
{
    for (size_t i = 0; i < round_up(span, VECTOR_SIZE); i++)
        columns[i] += (uint32_t)(uint16_t)(gained[i] * gained[i]) - (uint16_t)(lost[i] * lost[i]);
}

HOST_DEVICE void total_by_vectors(uint32_t *restrict totals, const void *restrict columns,
                                  size_t count, uint32_t step, bool is_16bit)
{
    enum { LANES = VECTOR_SIZE / sizeof(uint32_t) };
    const uint32_t whole = LANES - LANES % step;
    VecU32 places, carried = {0};
    for (uint32_t i = 0; i < LANES; i++)
        places[i] = i;
    const VecU32 last_pixel = whole - step + places % step;
    for (size_t i = 0; i < count; i += whole) {
        VecU32 sums = is_16bit ? (VecU32)vector_load((const uint32_t *)columns + i)
                               : load_u16_as_u32((const uint16_t *)columns + i);
#pragma GCC unroll 4
        for (uint32_t back = step; back < whole; back *= 2)
            sums += permute_u32(sums, places - back) & (VecU32)(places >= back);
        vector_store(totals + i, (Vector)(sums + carried));
        carried += permute_u32(sums, last_pixel);
    }
}

/* totals[i] becomes the sum of its channel's columns up to i. It may wrap around. */
HOST_DEVICE void run_totals(uint32_t *restrict totals, const void *restrict columns, size_t count,
                            size_t channels, bool is_16bit)
{
    if (HAS_SIMD)
        return total_by_vectors(totals, columns, count, (uint32_t)channels, is_16bit);
    uint32_t sums[4] = {0};
    for (size_t i = 0; i < count; i += channels)
        for (size_t c = 0; c < channels; c++)
            totals[i + c] = sums[c] +=
                is_16bit ? ((const uint32_t *)columns)[i + c] : ((const uint16_t *)columns)[i + c];
}

/* Returns totals that begin with a pixel of zeros. `line` is one from take_totals. */
static const uint32_t *totals_of(uint32_t *line, const void *columns, size_t count,
                                 imgpipe_format format)
{
    uint32_t *totals = line + CACHE_LINE / sizeof(*line);
    FOR_ANY_FORMAT(format, run_totals, totals, columns, count);
    return totals - format_channels(format);
}

static uint32_t *take_totals(StencilScan *scan)
{
    return scan_alloc_zeros(scan, CACHE_LINE + scan->pitch * sizeof(uint32_t));
}

/* The row that has just left the window, or zeros while none has. */
static const uint8_t *lost_row(const StencilScan *scan, const uint8_t *zeros)
{
    return scan->y > scan->band.top ? line_buffer_rows(&scan->loaded)[0] : zeros;
}

/* ---- Boxes ---- */

/* A few columns are quicker added than totalled, and box_mean can then be had in 16 bits. */
HOST_DEVICE void small_means(uint8_t *restrict to, const uint16_t *restrict columns,
                             const StencilScan *scan, size_t size)
{
    const size_t count = scan->size, step = scan->pixel;
    const uint16_t bias = (uint16_t)scan->stencil->bias;
    const uint16_t low = (uint16_t)scan->stencil->multiplier;
    const uint16_t high = (uint16_t)(scan->stencil->multiplier >> 16);
    for (size_t i = 0; i < count; i++) {
        uint16_t sum = bias;
        for (size_t x = 0; x < size; x++)
            sum += columns[i + x * step];
        to[i] = (uint8_t)((uint16_t)(sum * high + (uint16_t)((uint32_t)sum * low >> 16)) >> 7);
    }
}

HOST_DEVICE void means(void *restrict to, const uint32_t *restrict totals, size_t count,
                       size_t across, const Stencil *restrict box, bool is_16bit)
{
    for (size_t i = 0; i < count; i++)
        sample_set(to, i, is_16bit,
                   box_mean(box, totals[i + across] - totals[i], is_16bit ? 65535 : 255));
}

HOST_DEVICE void box(StencilScan *scan, bool is_16bit)
{
    const int size = scan->stencil->size;
    const uint8_t *zeros = scan_alloc_zeros(scan, scan->pitch);
    void *columns = scan_alloc_zeros(scan, 2 * scan->pitch);
    uint32_t *line = take_totals(scan);
    scan_keep_rows(scan, size + 1);
    while (scan_next(scan)) {
        slide_columns(columns, line_buffer_newest(&scan->loaded), lost_row(scan, zeros), scan->span,
                      is_16bit);
        if (!scan_is_ready(scan))
            continue;
        if (!is_16bit && size == 3)
            small_means(scan_target(scan), columns, scan, 3);
        else if (!is_16bit && size == 5)
            small_means(scan_target(scan), columns, scan, 5);
        else if (!is_16bit && size == 7)
            small_means(scan_target(scan), columns, scan, 7);
        else
            means(scan_target(scan), totals_of(line, columns, scan->span >> is_16bit, scan->format),
                  scan->size >> is_16bit, size * scan->pixel >> is_16bit, scan->stencil, is_16bit);
        scan_finish(scan);
    }
}

void PER_ISA(stencil_box)(StencilScan *scan)
{
    FOR_SAMPLE_SIZE(scan->format, box, scan);
}

/* ---- Sauvola ---- */

static void judge(uint8_t *restrict to, const uint8_t *restrict own, const uint32_t *restrict sums,
                  const uint32_t *restrict squares, size_t count, const Stencil *restrict stencil)
{
    const size_t across = (size_t)stencil->size;
    for (size_t i = 0; i < count; i++)
        to[i] = (uint8_t)sauvola_level(stencil, own[i], sums[i + across] - sums[i],
                                       squares[i + across] - squares[i]);
}

void PER_ISA(stencil_sauvola)(StencilScan *scan)
{
    const uint8_t *zeros = scan_alloc_zeros(scan, scan->pitch);
    uint16_t *sums = scan_alloc_zeros(scan, scan->pitch * sizeof(*sums));
    uint32_t *squares = scan_alloc_zeros(scan, scan->pitch * sizeof(*squares));
    uint32_t *sum_line = take_totals(scan), *square_line = take_totals(scan);
    scan_keep_rows(scan, scan->stencil->size + 1);
    while (scan_next(scan)) {
        const uint8_t *gained = line_buffer_newest(&scan->loaded), *lost = lost_row(scan, zeros);
        slide_columns(sums, gained, lost, scan->span, false);
        slide_squares(squares, gained, lost, scan->span);
        if (!scan_is_ready(scan))
            continue;
        judge(
            scan_target(scan), scan_own(scan), totals_of(sum_line, sums, scan->span, IMGPIPE_GRAY8),
            totals_of(square_line, squares, scan->span, IMGPIPE_GRAY16), scan->size, scan->stencil);
        scan_finish(scan);
    }
}
