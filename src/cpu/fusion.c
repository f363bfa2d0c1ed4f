#include "src/cpu/fusion.h"

/* A strip has at least this many rows for each row of one margin. */
enum { ROWS_PER_MARGIN = 8 };

/* Each strip between passes begins on a cache line. */
enum { STRIP_ALIGNMENT = 64 };

static bool can_be_fused(const Stage *stage)
{
    const KernelKind kind = stage->kernel.kind;
    return !stage->measure && (!kind || kind == KERNEL_STENCIL || kind == KERNEL_COMBINE ||
                               kind == KERNEL_SPACE || kind == KERNEL_ICC);
}

static int reach_of(const Pass *pass)
{
    return pass->kernel->kind == KERNEL_STENCIL ? pass->kernel->stencil.size / 2 : 0;
}

static int total_reach(const Pass *passes, int count)
{
    int reach = 0;
    for (int i = 0; i < count; i++)
        reach += reach_of(&passes[i]);
    return reach;
}

/* The one of `count` stages that writes this image, or -1 if it comes from outside the fusion. */
static int writer_of(const Stage *stages, int count, int image)
{
    int i = count - 1;
    while (i >= 0 && stages[i].to != image)
        i--;
    return i;
}

/* Whether a finished strip would lie where the next one's margin is still to be read. */
static bool overwrites_source(const Fusion *fusion, int count)
{
    const void *result = fusion->passes[count - 1].to.data;
    for (int i = 0; i < count; i++) {
        const Stage *stage = &fusion->stages[i];
        if ((fusion->passes[i].from.data == result &&
             writer_of(fusion->stages, i, stage->from) < 0) ||
            (fusion->passes[i].other.data == result &&
             writer_of(fusion->stages, i, stage->other) < 0))
            return true;
    }
    return false;
}

/* Whether only the last stage's result is needed after them, so that the others can stay strips. */
static bool is_closed(const Plan *plan, const Stage *stages, int count)
{
    for (int i = 0; i < count - 1; i++)
        if (plan->images[stages[i].to].last_reader >= stages - plan->stages + count)
            return false;
    return true;
}

/* Returns 0 if the scratch is too small for strips that pay. */
static int strip_rows(const Pass *passes, int count)
{
    const int reach = total_reach(passes, count);
    size_t row_sizes = 0;
    for (int i = 0; i < count - 1; i++)
        row_sizes += shape_row_size(passes[i].to.shape);
    const size_t budget = FUSION_SCRATCH - FUSION_MAX_PASSES * STRIP_ALIGNMENT;
    const int rows = (int)(budget / size_max(row_sizes, 1)) - 2 * reach;
    return rows >= ROWS_PER_MARGIN * reach ? rows : 0;
}

void fusion_gather(Fusion *fusion, const RowKernels *kernels, const Binding *binding,
                   uint8_t *shared_scratch, const Stage *first, const Stage *end)
{
    fusion->stages = first;
    for (int n = 1; n <= imin((int)(end - first), FUSION_MAX_PASSES); n++) {
        const Stage *stage = &first[n - 1];
        if (n > 1 && !(can_be_fused(stage - 1) && can_be_fused(stage)))
            return;
        Node *node = &binding->nodes[stage->node];
        fusion->passes[n - 1] = (Pass){kernels,
                                       &stage->kernel,
                                       &node->numbers,
                                       &node->findings,
                                       stage->map,
                                       &stage->after,
                                       stage->measure,
                                       binding_view(binding, stage->from),
                                       binding_view(binding, stage->other),
                                       binding_view(binding, stage->to),
                                       .shared_scratch = shared_scratch,
                                       .resampling = binding_resampling(binding, stage)};
        const int rows = strip_rows(fusion->passes, n);
        if (n == 1 ||
            (rows && is_closed(binding->plan, first, n) && !overwrites_source(fusion, n))) {
            fusion->count = n;
            fusion->rows = rows;
        }
    }
}

typedef struct RowRange {
    int top, bottom;
} RowRange;

/* Some of an image's rows, of which the view's first is row `top`. */
typedef struct ImageRows {
    imgpipe_view view;
    int top;
} ImageRows;

static RowRange with_margins(RowRange rows, int reach, int height)
{
    return (RowRange){rows.top - imin(reach, rows.top),
                      rows.bottom + imin(reach, height - rows.bottom)};
}

static imgpipe_view cut(ImageRows strip, RowRange rows)
{
    strip.view.data = view_row(&strip.view, rows.top - strip.top);
    strip.view.shape.height = rows.bottom - rows.top;
    return strip.view;
}

static imgpipe_view source(const Fusion *fusion, int index, const ImageRows *made, int image,
                           imgpipe_view whole, RowRange rows)
{
    const int writer = writer_of(fusion->stages, index, image);
    return cut(writer < 0 ? (ImageRows){whole, 0} : made[writer], rows);
}

static void run_strip(const Fusion *fusion, RowRange result, uint8_t *scratch)
{
    ImageRows made[FUSION_MAX_PASSES];
    uint8_t *spare = scratch;
    int reach = total_reach(fusion->passes, fusion->count);
    for (int i = 0; i < fusion->count; i++) {
        Pass pass = fusion->passes[i];
        const RowRange read = with_margins(result, reach, pass.to.shape.height);
        reach -= reach_of(&pass);
        const RowRange written = with_margins(result, reach, pass.to.shape.height);
        const Stage *stage = &fusion->stages[i];
        pass.from = source(fusion, i, made, stage->from, pass.from, read);
        if (stage->other != NO_IMAGE)
            pass.other = source(fusion, i, made, stage->other, pass.other, read);
        pass.margin = written.top - read.top;
        pass.to = cut((ImageRows){pass.to, 0}, written);
        if (i < fusion->count - 1) {
            pass.to = view_packed(spare, pass.to.shape, IMGPIPE_HOST);
            spare += round_up(shape_size(pass.to.shape), STRIP_ALIGNMENT);
        }
        made[i] = (ImageRows){pass.to, written.top};
        pass_run(&pass, scratch + FUSION_SCRATCH, NULL);
    }
}

void fusion_run(const Fusion *fusion, Share share)
{
    const int height = fusion->passes[0].to.shape.height;
    const int bottom = share_start(share, share.index + 1, height);
    for (int top = share_start(share, share.index, height), rows; top < bottom; top += rows) {
        rows = imin(fusion->rows, bottom - top);
        run_strip(fusion, (RowRange){top, top + rows}, share.scratch);
    }
}
