/* Arithmetic on two images. */
#include "kernels/cpu/pass.h"
#include "kernels/cpu/samples.h"

HOST_DEVICE void combine_row(uint8_t *to, const uint8_t *own, const uint8_t *other, size_t size,
                             Combine combine, bool is_16bit)
{
    size_t at = 0;
    for (; at + VECTOR_SIZE <= size; at += VECTOR_SIZE) {
        const Vector a = vector_load(own + at), b = vector_load(other + at);
        const Vector larger = combine == COMBINE_SUBTRACT        ? a
                              : combine == COMBINE_SUBTRACT_FROM ? b
                                                                 : samples_max(a, b, is_16bit);
        vector_store(to + at, samples_subtract(larger, samples_min(a, b, is_16bit), is_16bit));
    }
    for (size_t i = at >> is_16bit; i < size >> is_16bit; i++)
        sample_set(
            to, i, is_16bit,
            combine_level(combine, sample_get(own, i, is_16bit), sample_get(other, i, is_16bit)));
}

static void run_share(const Pass *pass, Share share)
{
    const imgpipe_shape shape = pass->to.shape;
    const int bottom = share_start(share, share.index + 1, shape.height);
    for (int y = share_start(share, share.index, shape.height); y < bottom; y++) {
        const uint8_t *own = view_row(&pass->from, y);
        uint8_t *to = view_row(&pass->to, y);
        FOR_SAMPLE_SIZE(shape.format, combine_row, to, own, view_row(&pass->other, y),
                        shape_row_size(shape), pass->kernel->combine);
        if (format_has_alpha(shape.format))
            PER_ISA(row_copy_alpha)(to, own, shape_row_size(shape), shape.format);
        pass_stored(pass, 0, y, (size_t)shape.width);
    }
}

const CpuKernel PER_ISA(cpu_combine) = {.phases = {run_share}};
