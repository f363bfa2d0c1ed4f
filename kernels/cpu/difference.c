/* The saturated difference of two images. The result may lie where the kept one does. */
#include "kernels/cpu/lanes.h"
#include "kernels/cpu/sweep.h"

HOST_DEVICE void subtract(uint8_t *to, const uint8_t *a, const uint8_t *b, size_t size, bool wide)
{
    size_t at = 0;
    for (; at + VECTOR_SIZE <= size; at += VECTOR_SIZE) {
        const Vector x = vector_load(a + at);
        vector_store(to + at, lanes_subtract(x, lanes_min(x, vector_load(b + at), wide), wide));
    }
    for (size_t i = at >> wide; i < size >> wide; i++)
        sample_set(to, i, wide, imax(sample_get(a, i, wide) - sample_get(b, i, wide), 0));
}

static void run_share(const Pass *pass, Share share)
{
    const imgpipe_shape shape = pass->to.shape;
    const bool subtracts_kept = pass->stage->work.subtracts_kept;
    const int bottom = share_start(share, share.index + 1, shape.height);
    for (int y = share_start(share, share.index, shape.height); y < bottom; y++) {
        const uint8_t *own = view_row(&pass->from, y), *kept = view_row(&pass->kept, y);
        uint8_t *to = view_row(&pass->to, y);
        FOR_WIDTH(shape.format, subtract, to, subtracts_kept ? own : kept,
                  subtracts_kept ? kept : own, shape_row_size(shape));
        if (format_has_alpha(shape.format))
            copy_alpha(to, own, shape_row_size(shape), shape.format);
        pass_stored(pass, 0, y, (size_t)shape.width);
    }
}

const WorkKernel PER_ISA(work_difference) = {.phases = {run_share}};
