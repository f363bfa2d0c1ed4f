/* How rows enter a scan, and how they leave it. */
#include "kernels/cpu/stencil/scan.h"

#include "kernels/cpu/samples.h"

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

HOST_DEVICE void load_row(const StencilScan *scan, uint8_t *row, int y, size_t channels,
                          bool is_16bit)
{
    const Stencil *stencil = scan->stencil;
    const size_t pixel = channels << is_16bit;
    const int width = scan->pass->from.shape.width, end = scan->band.left + scan->band.width;
    const int before = stencil->size / 2, after = stencil_after(stencil);
    const int left = imin(before, scan->band.left), right = imin(after, width - end);
    const size_t count = (size_t)left + scan->band.width + right;
    uint8_t *inside = row + (before - left) * pixel;
    const uint8_t *pixels = pass_load(scan->pass, scan->band.left - left, y, count, inside);
    if (pixels != inside)
        memcpy(inside, pixels, count * pixel);
    extend(inside, before - left, width, stencil->border, -1, pixel);
    extend(inside + (count - 1) * pixel, after - right, width, stencil->border, 1, pixel);
}

void scan_load(StencilScan *scan)
{
    const Pass *pass = scan->pass;
    const int height = pass->from.shape.height, after = stencil_after(scan->stencil);
    const int y = border_index(scan->y + pass->margin + after, height, scan->stencil->border);
    uint8_t *row = line_buffer_push(&scan->loaded);
    FOR_ANY_FORMAT(scan->format, load_row, scan, row, y);
    scan->ahead = (Ahead){view_pixel(&pass->from, scan->band.left, imin(y + 1, height - 1)),
                          view_pixel(&pass->to, scan->band.left,
                                     iclamp(scan->y + 1, scan->band.top, scan->band.bottom - 1))};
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

void scan_finish(const StencilScan *scan)
{
    const Stencil *stencil = scan->stencil;
    uint8_t *to = scan_target(scan);
    if (stencil->finish == FINISH_SHARPEN)
        FOR_SAMPLE_SIZE(scan->format, sharpen, to, scan_own(scan), scan->size, stencil->amount);
    else if (stencil->finish == FINISH_THRESHOLD)
        threshold(to, scan_own(scan), scan->size, (int16_t)stencil->offset);
    if (format_has_alpha(scan->format)) /* and so no map rides */
        PER_ISA(row_copy_alpha)
    (to, view_pixel(&scan->pass->from, scan->band.left, scan->y + scan->pass->margin), scan->size,
     scan->format);
    pass_stored(scan->pass, scan->band.left, scan->y, (size_t)scan->band.width);
}
