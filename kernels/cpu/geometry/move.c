/* Crop, pad, flip and right angles. */
#include "kernels/cpu/geometry/fill.h"
#include "kernels/cpu/pick.h"
#include "kernels/cpu/transpose.h"

/* The rows of the result that are transposed together, and then finished while in the cache. */
enum { BATCH_ROWS = 64 };

/* The part of a band that the source covers. It may be empty. */
static Band covered(Band band, const Window *window)
{
    const int right = band.left + band.width, left = iclamp(-window->left, band.left, right);
    return (Band){left, iclamp(window->width - window->left, left, right) - left,
                  imax(band.top, -window->top), imin(band.bottom, window->height - window->top)};
}

/* A mirror's picker must have been planned for this width. */
static void copy_part(const Pass *pass, const Window *window, Band part, const Picker *mirror)
{
    const Placing *oriented = &window->oriented;
    const ptrdiff_t size = format_pixel_size(pass->to.shape.format);
    const int rows = part.bottom - part.top;
    uint8_t *from = oriented->origin + (part.left + window->left) * oriented->x_step +
                    (part.top + window->top) * oriented->y_step;
    if (orientation_swaps_axes(pass->numbers->move.orientation)) {
        /* Where the result's rows go leftwards in the source, begin with the last. */
        const int first = oriented->y_step < 0 ? rows - 1 : 0;
        const Grid target = {view_pixel(&pass->to, part.left, part.top + first),
                             first ? -pass->to.stride : pass->to.stride};
        const Grid source = {from + first * oriented->y_step, oriented->x_step};
        PER_ISA(transpose)(target, source, (size_t)rows, (size_t)part.width, (size_t)size);
        return;
    }
    for (int i = 0; i < rows; i++) {
        uint8_t *to = view_pixel(&pass->to, part.left, part.top + i);
        if (mirror)
            PER_ISA(pick)(mirror, to, from + i * oriented->y_step - (part.width - 1) * size);
        else
            memcpy(to, from + i * oriented->y_step, (size_t)(part.width * size));
    }
}

static bool mirrors(const Move *move)
{
    return move->orientation == 2 || move->orientation == 3;
}

static void move_band(const Pass *pass, Band band, void *scratch)
{
    const Move *move = &pass->numbers->move;
    const Window window = move_window(move, &pass->from, pass->to.shape);
    const Paint paint = paint_of(pass->kernel->fill, pass->to.shape.format);
    const size_t size = (size_t)format_pixel_size(pass->to.shape.format);
    const int width = covered(band, &window).width;
    const Pattern pixel = pattern_whole(size);
    Picker *mirror = mirrors(move) && width ? scratch : NULL;
    if (mirror)
        PER_ISA(picker_plan_evenly)(mirror, width, -(ptrdiff_t)size, &pixel);

    const int batch_rows = orientation_swaps_axes(move->orientation) ? BATCH_ROWS : 1;
    for (Band batch = band; batch.top < band.bottom; batch.top = batch.bottom) {
        batch.bottom = batch.top + imin(batch_rows, band.bottom - batch.top);
        const Band part = covered(batch, &window);
        if (part.width && part.top < part.bottom)
            copy_part(pass, &window, part, mirror);
        for (int y = batch.top; y < batch.bottom; y++) {
            uint8_t *to = view_pixel(&pass->to, band.left, y);
            const size_t before = (size_t)(part.left - band.left);
            const size_t after = before + (y >= part.top && y < part.bottom ? part.width : 0);
            paint_bytes(to, before * size, &paint);
            paint_bytes(to + after * size, (band.width - after) * size, &paint);
            pass_stored(pass, band.left, y, (size_t)band.width);
        }
    }
}

static void move(const Pass *pass, Share share)
{
    each_band(pass, share, BAND_PIXELS, move_band);
}

static size_t scratch_size(const Pass *pass)
{
    return mirrors(&pass->numbers->move) ? sizeof(Picker) : 0;
}

const CpuKernel PER_ISA(cpu_move) = {scratch_size, {move}};
