/* One stage of one image, as the CPU's kernels see it. */
#ifndef KERNELS_CPU_PASS_H
#define KERNELS_CPU_PASS_H

#include "kernels/cpu/rows.h"
#include "src/base/view.h"

struct Pass {
    const RowKernels *kernels;
    const Kernel *kernel;
    const Numbers *numbers;
    Findings *findings;
    Map map; /* on its loads, with every table in place */
    const Map *after;
    Measure measure;
    imgpipe_view from, other, to;
    uint8_t *shared_scratch; /* the same for all threads */
    int margin; /* the rows of `from` above the first of `to`, which only a stencil may have */
    Resampling resampling;
    const Tensor *tensor;
};

/* Does a whole pass on this thread. Only a measure needs the histogram. */
void pass_run(const Pass *pass, uint8_t *scratch, uint32_t *histogram);

/* Of a pass that is only a map, does the pixels from `first` up to `end`, counted along the rows.
 */
void strip_run(const Pass *pass, size_t first, size_t end, uint32_t *histogram);

/* Runs a kernel outside any plan, on this thread. It must need no second image or shared scratch.
 */
imgpipe_status cpu_run_kernel(const Kernel *kernel, const Numbers *numbers,
                              const imgpipe_view *from, const imgpipe_view *to);

/* As view_copy, if one view may be RGB and the other BGR. They may be the same pixels. */
void view_reorder(const imgpipe_view *to, const imgpipe_view *from);

/* Rewrites a host view's pixels in `format`, which differs from theirs at most in that way. */
void view_set_order(imgpipe_view *view, imgpipe_format format);

/* Runs a map on `count` neighbouring pixels. `to` may be `from` if the map keeps the format. */
void map_pixels(const RowKernels *kernels, const Map *map, uint8_t *to, const uint8_t *from,
                size_t count);

/* A kernel's pixels from (x, y): where they lie, or in `buffer` if its loads have a map. */
static inline const uint8_t *pass_load(const Pass *pass, int x, int y, size_t count,
                                       uint8_t *buffer)
{
    const uint8_t *from = view_pixel(&pass->from, x, y);
    if (!pass->map.count)
        return from;
    map_pixels(pass->kernels, &pass->map, buffer, from, count);
    return buffer;
}

/* A kernel calls this for the pixels that it has just written, while they are in the cache. */
static inline void pass_stored(const Pass *pass, int x, int y, size_t count)
{
    const Map *after = pass->after;
    uint8_t *to = view_pixel(&pass->to, x, y);
    if (after->count)
        map_pixels(pass->kernels, after, to, to, count);
}

#endif
