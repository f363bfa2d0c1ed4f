/* Connected components by flooding, and a page's skew. */
#include <stdlib.h>

#include "kernels/sieve.h"
#include "kernels/skew.h"
#include "src/base/error.h"
#include "src/ops/plain.h"

typedef struct Flood {
    Sieve sieve;
    const imgpipe_view *in;
    uint32_t *labels; /* for each pixel */
    uint32_t *queue;
} Flood;

static bool is_new_ink(const Flood *flood, int x, int y)
{
    const imgpipe_shape shape = flood->in->shape;
    return shape_holds(shape, x, y) && !flood->labels[(size_t)y * shape.width + x] &&
           sieve_is_ink(flood->sieve,
                        page_level(view_row(flood->in, y), (size_t)x, format_channels(shape.format),
                                   format_is_16bit(shape.format)));
}

static void flood_from(const Flood *flood, uint32_t start, uint32_t label)
{
    const uint32_t width = (uint32_t)flood->in->shape.width;
    flood->labels[flood->queue[0] = start] = label;
    for (size_t next = 0, end = 1; next < end; next++)
        for (int i = 0; i < 9; i++) {
            const int x = (int)(flood->queue[next] % width) + i % 3 - 1;
            const int y = (int)(flood->queue[next] / width) + i / 3 - 1;
            if ((i % 2 || flood->sieve.connectivity == 8) && is_new_ink(flood, x, y))
                flood->labels[flood->queue[end++] = (uint32_t)y * width + (uint32_t)x] = label;
        }
}

/* With 8 neighbours, OpenCV goes along two rows at a time. */
imgpipe_status plain_labels(Sieve sieve, const imgpipe_view *in, uint32_t **labels, size_t *count)
{
    const imgpipe_shape shape = in->shape;
    const Flood flood = {sieve, in, *labels = calloc(shape_pixels(shape), sizeof(uint32_t)),
                         calloc(shape_pixels(shape), sizeof(uint32_t))};
    const bool has_memory = flood.labels && flood.queue;
    const int rows = sieve.connectivity == 8 ? 2 : 1;
    *count = 1;
    for (int top = 0; has_memory && top < shape.height; top += imin(rows, shape.height - top))
        for (int x = 0; x < shape.width; x++)
            for (int y = top; y < top + rows; y++)
                if (is_new_ink(&flood, x, y))
                    flood_from(&flood, (uint32_t)(y * shape.width + x), (uint32_t)(*count)++);
    free(flood.queue);
    return has_memory ? IMGPIPE_OK : fail_memory();
}

static imgpipe_status sift(Sieve sieve, const uint32_t *labels, size_t count,
                           const imgpipe_view *out)
{
    const imgpipe_shape shape = out->shape;
    ComponentStats *stats = calloc(count, sizeof(*stats));
    if (!stats)
        return fail_memory();
    const uint32_t *label = labels;
    for (int y = 0; y < shape.height; y++)
        for (int x = 0; x < shape.width; x++, label++) {
            stats[*label].area++;
            stats[*label].inner += is_beyond_rim(x, shape.width) && is_beyond_rim(y, shape.height);
            bounds_add(&stats[*label].bounds, shape, x, y);
        }
    label = labels;
    for (int y = 0; y < shape.height; y++)
        for (int x = 0; x < shape.width; x++, label++)
            if (*label && sieve_removes(sieve, &stats[*label], shape))
                for (int c = 0; c < format_colours(shape.format); c++)
                    view_set(out, x, y, c, sieve_paper(sieve, format_is_16bit(shape.format)));
    free(stats);
    return IMGPIPE_OK;
}

imgpipe_status plain_sieve(Sieve sieve, const imgpipe_view *in, const imgpipe_view *out)
{
    uint32_t *labels;
    size_t count;
    view_copy(out, in);
    imgpipe_status status = plain_labels(sieve, in, &labels, &count);
    if (!status)
        status = sift(sieve, labels, count, out);
    free(labels);
    return status;
}

static void score_slopes(const Skew *skew, int first, int end, int change_rows)
{
    for (int strip = 0; strip < skew->strips; strip++)
        for (int y = 0; y < skew->height; y++)
            skew_set_profile(skew, strip, y, change_rows);
    for (int index = first; index < end; index++) {
        size_t starts[MAX_STRIPS];
        for (int strip = 0; strip < skew->strips; strip++)
            starts[strip] = skew_start(skew, strip, skew_slope(skew, index));
        for (int y = 0; y < skew->height; y++)
            skew->scores[index] += skew_score_row(skew, starts, skew_panel_strips(skew, index), y);
    }
}

imgpipe_status plain_skew(int steepest, const imgpipe_view *in, int32_t *slope)
{
    const imgpipe_shape shape = in->shape;
    void *scratch = calloc(1, skew_in(NULL, steepest, shape).size);
    if (!scratch)
        return fail_memory();
    const Skew skew = skew_in(scratch, steepest, shape);
    for (int strip = 0; strip < skew.strips; strip++)
        for (int y = 0; y < shape.height; y++)
            skew_weigh(&skew, view_row(in, y), strip, y, format_channels(shape.format),
                       format_is_16bit(shape.format));
    score_slopes(&skew, FINE_COUNT, skew_slope_count(&skew), COARSE_ROWS);
    score_slopes(&skew, 0, FINE_COUNT, FINE_ROWS);
    *slope = skew_result(&skew);
    free(scratch);
    return IMGPIPE_OK;
}
