#include <stdlib.h>

#include "src/base/error.h"
#include "src/ops/colour.h"
#include "src/ops/plain.h"

/* One channel of an image, with a border around it. */
typedef struct SamplePlane {
    const imgpipe_view *view;
    int channel;
    Border border;
} SamplePlane;

static int plane_get(const SamplePlane *plane, int x, int y)
{
    const imgpipe_shape shape = plane->view->shape;
    return view_get(plane->view, border_index(x, shape.width, plane->border),
                    border_index(y, shape.height, plane->border), plane->channel);
}

static Across gradient(const SamplePlane *plane, int x, int y)
{
    Across sum = {0, 0};
    for (int i = -1; i <= 1; i++) {
        sum.x += (i ? 1 : 2) * (plane_get(plane, x + 1, y + i) - plane_get(plane, x - 1, y + i));
        sum.y += (i ? 1 : 2) * (plane_get(plane, x + i, y + 1) - plane_get(plane, x + i, y - 1));
    }
    return sum;
}

/* ---- Stencils that take their whole window at once ---- */

/* The highest level that at most half of the window lies below, found bit by bit. */
static int median(const Stencil *stencil, const SamplePlane *plane, int x, int y, int *window)
{
    const int size = stencil->size, area = size * size;
    for (int i = 0; i < area; i++)
        window[i] = plane_get(plane, x + i % size - size / 2, y + i / size - size / 2);
    int level = 0;
    for (int bit = format_max(plane->view->shape.format) / 2 + 1; bit; bit /= 2) {
        int below = 0;
        for (int i = 0; i < area; i++)
            below += window[i] < level + bit;
        level += below <= area / 2 ? bit : 0;
    }
    return level;
}

static int extreme(const Stencil *stencil, int a, int b)
{
    return stencil->kind == STENCIL_MIN ? imin(a, b) : imax(a, b);
}

static int whole_window(const Stencil *stencil, const SamplePlane *plane, int x, int y, int *window)
{
    const int max = format_max(plane->view->shape.format);
    if (stencil->kind == STENCIL_MEDIAN)
        return median(stencil, plane, x, y, window);
    if (stencil->kind == STENCIL_SOBEL) {
        const Across g = gradient(plane, x, y);
        return imin(sobel_strength(g.x, g.y), max);
    }
    const int size = stencil->size, before = size / 2;
    if (stencil->kind == STENCIL_CONV) {
        int sum = 0;
        for (int i = 0; i < size * size; i++)
            sum +=
                stencil->taps[i] * plane_get(plane, x + i % size - before, y + i / size - before);
        return conv_level(stencil, sum, max);
    }
    int level = plane_get(plane, x, y);
    for (int row = 0; row < size; row++) {
        const int reach = stencil->reaches[row];
        for (int dx = -reach; dx <= imin(reach, stencil_after(stencil)); dx++)
            level = extreme(stencil, level, plane_get(plane, x + dx, y + row - before));
    }
    return level;
}

/* ---- Stencils that go along the rows and then the columns ---- */

typedef struct RowSums {
    uint64_t sum;
    uint32_t squares;
    float mean;
} RowSums;

static bool is_separable(const Stencil *stencil)
{
    return stencil->kind <= STENCIL_SAUVOLA || stencil->is_rectangle;
}

static RowSums sum_line(const Stencil *stencil, const RowSums *items)
{
    const int centre = stencil->size / 2;
    RowSums line = {0};
    if (stencil->kind == STENCIL_FLOAT_GAUSS) {
        line.mean = stencil->fractions[centre] * items[centre].mean;
        for (int i = 1; i <= centre; i++)
            line.mean = GAUSS_ADD_PAIR(line.mean, stencil->fractions[centre + i],
                                       items[centre - i].mean, items[centre + i].mean);
        return line;
    }
    for (int i = 0; i < stencil->size; i++) {
        if (stencil->is_rectangle)
            line.sum =
                (uint64_t)extreme(stencil, (int)(i ? line : items[0]).sum, (int)items[i].sum);
        else
            line.sum += items[i].sum * (stencil->kind == STENCIL_GAUSS ? stencil->weights[i] : 1);
        line.squares += items[i].squares;
    }
    return line;
}

static int finish_line(const Stencil *stencil, RowSums line, int own, int max)
{
    switch (stencil->kind) {
    case STENCIL_GAUSS:
        return stencil_finish(stencil, own, gauss_mean(line.sum, max > 255), max);
    case STENCIL_FLOAT_GAUSS:
        return stencil_finish(stencil, own, pixel_round(line.mean, max), max);
    case STENCIL_BOX:
        return stencil_finish(stencil, own, box_mean(stencil, (uint32_t)line.sum, max), max);
    case STENCIL_SAUVOLA:
        return sauvola_level(stencil, own, (uint32_t)line.sum, line.squares);
    default:
        return (int)line.sum;
    }
}

/* One column of the result. `rows` has room for a line from each row. */
static void separable_column(const Stencil *stencil, const SamplePlane *plane, int x, RowSums *rows,
                             const imgpipe_view *out)
{
    const int height = out->shape.height, before = stencil->size / 2;
    RowSums items[MAX_WINDOW] = {0};
    for (int y = 0; y < height; y++) {
        for (int i = 0; i < stencil->size; i++) {
            const uint32_t level = (uint32_t)plane_get(plane, x + i - before, y);
            items[i] = (RowSums){level, level * level, (float)level};
        }
        rows[y] = sum_line(stencil, items);
    }
    for (int y = 0; y < height; y++) {
        for (int i = 0; i < stencil->size; i++)
            items[i] = rows[border_index(y + i - before, height, stencil->border)];
        view_set(out, x, y, plane->channel,
                 finish_line(stencil, sum_line(stencil, items), plane_get(plane, x, y),
                             format_max(out->shape.format)));
    }
}

imgpipe_status plain_stencil(const Stencil *stencil, const imgpipe_view *in,
                             const imgpipe_view *out)
{
    void *scratch = is_separable(stencil)
                        ? calloc((size_t)in->shape.height, sizeof(RowSums))
                        : calloc((size_t)stencil->size * stencil->size, sizeof(int));
    if (!scratch)
        return fail_memory();
    for (int c = 0; c < format_colours(in->shape.format); c++) {
        const SamplePlane plane = {in, c, stencil->border};
        for (int x = 0; x < in->shape.width && is_separable(stencil); x++)
            separable_column(stencil, &plane, x, scratch, out);
        for (int y = 0; y < in->shape.height && !is_separable(stencil); y++)
            for (int x = 0; x < in->shape.width; x++)
                view_set(out, x, y, c, whole_window(stencil, &plane, x, y, scratch));
    }
    reference_carry_alpha(in, out);
    free(scratch);
    return IMGPIPE_OK;
}

/* ---- Canny ---- */

static int strength_at(const SamplePlane *plane, int x, int y)
{
    const Across g = gradient(plane, x, y);
    return shape_holds(plane->view->shape, x, y) ? sobel_strength(g.x, g.y) : 0;
}

imgpipe_status plain_canny(Canny canny, const imgpipe_view *in, const imgpipe_view *out)
{
    Across *edges = calloc(shape_pixels(in->shape), sizeof(*edges)), *end = edges;
    if (!edges)
        return fail_memory();
    const SamplePlane plane = {in, 0, BORDER_REPLICATE};
    for (int y = 0; y < in->shape.height; y++) {
        for (int x = 0; x < in->shape.width; x++) {
            const Across g = gradient(&plane, x, y), step = canny_across(g.x, g.y);
            view_set(out, x, y, 0,
                     canny_class(canny, step, strength_at(&plane, x - step.x, y - step.y),
                                 strength_at(&plane, x, y),
                                 strength_at(&plane, x + step.x, y + step.y)));
            if (view_get(out, x, y, 0) == EDGE_STRONG)
                *end++ = (Across){x, y};
        }
    }
    for (const Across *edge = edges; edge < end; edge++) {
        for (int i = 0; i < 9; i++) {
            const int x = edge->x + i % 3 - 1, y = edge->y + i / 3 - 1;
            if (shape_holds(in->shape, x, y) && view_get(out, x, y, 0) == EDGE_WEAK) {
                view_set(out, x, y, 0, EDGE_STRONG);
                *end++ = (Across){x, y};
            }
        }
    }
    for (int y = 0; y < in->shape.height; y++)
        for (int x = 0; x < in->shape.width; x++)
            if (view_get(out, x, y, 0) == EDGE_WEAK)
                view_set(out, x, y, 0, EDGE_NONE);
    free(edges);
    return IMGPIPE_OK;
}
