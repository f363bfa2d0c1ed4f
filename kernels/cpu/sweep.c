/* How rows enter a sweep, and how they leave it. */
#include "kernels/cpu/sweep.h"

#include "kernels/cpu/lanes.h"

/* Fills `count` pixels beyond the image's edge, which lies in `direction`. */
HOST_DEVICE void extend(uint8_t *edge, int count, int width, Border border, ptrdiff_t direction,
                        size_t pixel)
{
    const ptrdiff_t out = direction * (ptrdiff_t)pixel;
    if (border == BORDER_REPLICATE) {
        uint8_t last[8];
        memcpy(last, edge, pixel);
        for (int i = 1; i <= count; i++)
            memcpy(edge + i * out, last, pixel);
        return;
    }
    const int mirrored = imin(count, width - 1);
    for (int i = 1; i <= mirrored; i++)
        memcpy(edge + i * out, edge - i * out, pixel);
    for (int i = mirrored + 1; i <= count; i++)
        memcpy(edge + i * out, edge - border_index(i, width, border) * out, pixel);
}

HOST_DEVICE void load_row(const Sweep *sweep, uint8_t *row, int y, size_t channels, bool is_16bit)
{
    const Stencil *stencil = sweep->stencil;
    const size_t pixel = channels << is_16bit;
    const int width = sweep->pass->from.shape.width, end = sweep->band.left + sweep->band.width;
    const int before = stencil->size / 2, after = stencil_after(stencil);
    const int left = imin(before, sweep->band.left), right = imin(after, width - end);
    const size_t count = (size_t)left + sweep->band.width + right;
    uint8_t *inside = row + (before - left) * pixel;
    const uint8_t *pixels = pass_load(sweep->pass, sweep->band.left - left, y, count, inside);
    if (pixels != inside)
        memcpy(inside, pixels, count * pixel);
    extend(inside, before - left, width, stencil->border, -1, pixel);
    extend(inside + (count - 1) * pixel, after - right, width, stencil->border, 1, pixel);
}

void sweep_load(Sweep *sweep)
{
    const Pass *pass = sweep->pass;
    const int height = pass->from.shape.height, after = stencil_after(sweep->stencil);
    const int y = border_index(sweep->y + pass->margin + after, height, sweep->stencil->border);
    uint8_t *row = ring_turn(&sweep->loaded);
    FOR_ANY_FORMAT(sweep->format, load_row, sweep, row, y);
    sweep->ahead =
        (Ahead){view_pixel(&pass->from, sweep->band.left, imin(y + 1, height - 1)),
                view_pixel(&pass->to, sweep->band.left,
                           iclamp(sweep->y + 1, sweep->band.top, sweep->band.bottom - 1))};
}

HOST_DEVICE void sharpen(void *restrict means, const void *restrict own, size_t size, float amount,
                         bool is_16bit)
{
    for (size_t i = 0; i < size >> is_16bit; i++)
        sample_set(means, i, is_16bit,
                   sharpen_level(amount, sample_get(own, i, is_16bit),
                                 sample_get(means, i, is_16bit), is_16bit ? 65535 : 255));
}

/* Compares in 16 bits, which stencil_finish's ints would not let the compiler do. */
static void threshold(uint8_t *restrict means, const uint8_t *restrict own, size_t size,
                      int16_t offset)
{
    for (size_t i = 0; i < size; i++)
        means[i] = (int16_t)(means[i] - own[i]) < offset ? 255 : 0;
}

void copy_alpha(uint8_t *to, const uint8_t *from, size_t size, imgpipe_format format)
{
    const Vector alpha = alpha_mask(format);
    size_t i = 0;
    for (; i + VECTOR_SIZE <= size; i += VECTOR_SIZE)
        vector_store(to + i, vector_select(alpha, vector_load(from + i), vector_load(to + i)));
    for (; i < size; i++)
        to[i] = ((Bytes)alpha)[i % VECTOR_SIZE] ? from[i] : to[i];
}

void sweep_finish(const Sweep *sweep)
{
    const Stencil *stencil = sweep->stencil;
    uint8_t *to = sweep_target(sweep);
    if (stencil->finish == FINISH_SHARPEN)
        FOR_WIDTH(sweep->format, sharpen, to, sweep_own(sweep), sweep->size, stencil->amount);
    else if (stencil->finish == FINISH_THRESHOLD)
        threshold(to, sweep_own(sweep), sweep->size, (int16_t)stencil->offset);
    if (format_has_alpha(sweep->format)) /* and so no map rides */
        copy_alpha(to,
                   view_pixel(&sweep->pass->from, sweep->band.left, sweep->y + sweep->pass->margin),
                   sweep->size, sweep->format);
    pass_stored(sweep->pass, sweep->band.left, sweep->y, (size_t)sweep->band.width);
}
