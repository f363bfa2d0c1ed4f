#include "src/api/overlap.h"

#include <stdlib.h>

#include "src/base/buffer.h"
#include "src/base/error.h"
#include "src/base/sorted.h"

typedef struct ByteRange {
    uintptr_t start, end;
    bool is_output;
} ByteRange;

static int by_start(const void *a, const void *b)
{
    const uintptr_t x = ((const ByteRange *)a)->start, y = ((const ByteRange *)b)->start;
    return compare_numbers(x, y);
}

static imgpipe_status add_extents(Buffer *extents, const imgpipe_view *view, bool is_output,
                                  bool by_rows)
{
    const size_t height = (size_t)view->shape.height, pitch = view_pitch(view);
    const size_t parts = by_rows && !view_is_packed(view) ? height : 1;
    const size_t size = (height - parts) * pitch + shape_row_size(view->shape);
    for (size_t i = 0; i < parts; i++) {
        const uintptr_t start = (uintptr_t)view_lowest(view) + i * pitch;
        TRY(buffer_append(extents, &(ByteRange){start, start + size, is_output},
                          sizeof(ByteRange)));
    }
    return IMGPIPE_OK;
}

static Overlap sweep(ByteRange *extents, size_t count)
{
    qsort(extents, count, sizeof(*extents), by_start);
    Overlap overlap = OVERLAP_NONE;
    uintptr_t ends[2] = {0}; /* the furthest yet of the inputs, and of the outputs */
    for (const ByteRange *extent = extents; extent < extents + count; extent++) {
        if (extent->is_output && extent->start < ends[true])
            return OVERLAP_OUTPUTS;
        if (extent->start < ends[!extent->is_output])
            overlap = OVERLAP_INPUT;
        ends[extent->is_output] = size_max(ends[extent->is_output], extent->end);
    }
    return overlap;
}

static imgpipe_status find(const imgpipe_view *inputs, const imgpipe_view *outputs, size_t count,
                           bool by_rows, Overlap *overlap)
{
    Buffer extents = {0};
    imgpipe_status status = IMGPIPE_OK;
    for (size_t i = 0; i < count && !status; i++) {
        const imgpipe_view *in = &inputs[i], *out = &outputs[i];
        const bool is_in_place = in->data == out->data && in->stride == out->stride &&
                                 shape_equal(in->shape, out->shape);
        status = add_extents(&extents, out, true, by_rows);
        if (!status && !is_in_place)
            status = add_extents(&extents, in, false, by_rows);
    }
    *overlap = status || !extents.size
                   ? OVERLAP_NONE
                   : sweep((ByteRange *)extents.data, extents.size / sizeof(ByteRange));
    buffer_free(&extents);
    return status;
}

/* Whole images are tried first, being fewer than their rows. */
imgpipe_status overlap_find(const imgpipe_view *inputs, const imgpipe_view *outputs, size_t count,
                            Overlap *overlap)
{
    TRY(find(inputs, outputs, count, false, overlap));
    return *overlap ? find(inputs, outputs, count, true, overlap) : IMGPIPE_OK;
}
