/* Chooses a way to resize, and has the simplest. */
#include "kernels/cpu/resize/resize.h"

#include "kernels/cpu/pick.h"

static void nearest_band(const Pass *pass, Band band, void *scratch)
{
    const size_t size = (size_t)format_pixel_size(pass->to.shape.format);
    const Pattern pixel = pattern_whole(size);
    picker_start(scratch, shape_row_size(pass->from.shape));
    for (int x = band.left; x < band.left + band.width; x++)
        PER_ISA(picker_add)(scratch, column_taps(pass, METHOD_NEAREST, x).first * size, &pixel);
    PER_ISA(picker_finish)(scratch);

    for (int y = band.top, previous = -1; y < band.bottom; y++) {
        const int source = row_taps(pass, METHOD_NEAREST, y).first;
        uint8_t *to = view_pixel(&pass->to, band.left, y);
        if (source == previous) {
            memcpy(to, to - pass->to.stride, band.width * size);
        } else {
            PER_ISA(pick)(scratch, to, view_row(&pass->from, source));
            pass_stored(pass, band.left, y, (size_t)band.width);
        }
        previous = source;
    }
}

static size_t nearest_scratch_size(const Pass *pass)
{
    (void)pass;
    return sizeof(Picker);
}

static const Resizer *resizer_of(const Pass *pass)
{
    static const Resizer nearest = {nearest_scratch_size, NULL, nearest_band};
    static const Resizer *const resizers[] = {[METHOD_NEAREST] = &nearest,
                                              [METHOD_LINEAR] = &PER_ISA(resize_linear),
                                              [METHOD_LINEAR_AREA] = &PER_ISA(resize_linear),
                                              [METHOD_BLOCKS] = &PER_ISA(resize_blocks),
                                              [METHOD_AREA] = &PER_ISA(resize_area)};
    return resizers[pass_method(pass)];
}

static void resize(const Pass *pass, Share share)
{
    const Resizer *resizer = resizer_of(pass);
    each_band(pass, share, resizer->band_width ? resizer->band_width(pass) : BAND_PIXELS,
              resizer->resize);
}

static size_t scratch_size(const Pass *pass)
{
    return resizer_of(pass)->scratch_size(pass);
}

const CpuKernel PER_ISA(cpu_resize) = {scratch_size, {resize}};
