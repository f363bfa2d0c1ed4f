#include "src/cpu/relay.h"

/* A strip has at least this many rows for each row of one margin. */
enum { ROWS_PER_MARGIN = 8 };

/* Each strip between legs begins on a cache line. */
enum { STRIP_ALIGNMENT = 64 };

static bool can_be_leg(const Stage *stage)
{
    const KernelKind kind = stage->kernel.kind;
    return !stage->measure && (!kind || kind == KERNEL_STENCIL || kind == KERNEL_COMBINE);
}

static int reach_of(const Pass *leg)
{
    return leg->kernel->kind == KERNEL_STENCIL ? leg->kernel->stencil.size / 2 : 0;
}

static int total_reach(const Pass *legs, int count)
{
    int reach = 0;
    for (int i = 0; i < count; i++)
        reach += reach_of(&legs[i]);
    return reach;
}

/* The one of `count` stages that writes this image, or -1 if it comes from outside the relay. */
static int writer_of(const Stage *stages, int count, int image)
{
    int leg = count - 1;
    while (leg >= 0 && stages[leg].to != image)
        leg--;
    return leg;
}

/* Whether a finished strip would lie where the next one's margin is still to be read. */
static bool overwrites_source(const Relay *relay, int count)
{
    const void *result = relay->legs[count - 1].to.data;
    for (int i = 0; i < count; i++) {
        const Stage *stage = &relay->stages[i];
        if ((relay->legs[i].from.data == result && writer_of(relay->stages, i, stage->from) < 0) ||
            (relay->legs[i].other.data == result && writer_of(relay->stages, i, stage->other) < 0))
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

/* Returns 0 if the room is too small for strips that pay. */
static int strip_rows(const Pass *legs, int count)
{
    const int reach = total_reach(legs, count);
    size_t row_sizes = 0;
    for (int i = 0; i < count - 1; i++)
        row_sizes += shape_row_size(legs[i].to.shape);
    const size_t room = RELAY_ROOM - RELAY_MAX_LEGS * STRIP_ALIGNMENT;
    const int rows = (int)(room / size_max(row_sizes, 1)) - 2 * reach;
    return rows >= ROWS_PER_MARGIN * reach ? rows : 0;
}

void relay_gather(Relay *relay, const RowKernels *kernels, const Binding *binding, uint8_t *scratch,
                  const Stage *first, const Stage *end)
{
    relay->stages = first;
    for (int n = 1; n <= imin((int)(end - first), RELAY_MAX_LEGS); n++) {
        const Stage *stage = &first[n - 1];
        if (n > 1 && !(can_be_leg(stage - 1) && can_be_leg(stage)))
            return;
        Node *node = &binding->nodes[stage->node];
        relay->legs[n - 1] = (Pass){kernels,
                                    &stage->kernel,
                                    &node->numbers,
                                    &node->findings,
                                    stage->map,
                                    &stage->after,
                                    stage->measure,
                                    binding_view(binding, stage->from),
                                    binding_view(binding, stage->other),
                                    binding_view(binding, stage->to),
                                    .scratch = scratch};
        const int rows = strip_rows(relay->legs, n);
        if (n == 1 ||
            (rows && is_closed(binding->plan, first, n) && !overwrites_source(relay, n))) {
            relay->count = n;
            relay->rows = rows;
        }
    }
}

typedef struct Rows {
    int top, bottom;
} Rows;

/* Some of an image's rows, of which the view's first is row `top`. */
typedef struct Strip {
    imgpipe_view view;
    int top;
} Strip;

static Rows with_margins(Rows rows, int reach, int height)
{
    return (Rows){rows.top - imin(reach, rows.top),
                  rows.bottom + imin(reach, height - rows.bottom)};
}

static imgpipe_view cut(Strip strip, Rows rows)
{
    strip.view.data = view_row(&strip.view, rows.top - strip.top);
    strip.view.shape.height = rows.bottom - rows.top;
    return strip.view;
}

static imgpipe_view source(const Relay *relay, int leg, const Strip *made, int image,
                           imgpipe_view whole, Rows rows)
{
    const int writer = writer_of(relay->stages, leg, image);
    return cut(writer < 0 ? (Strip){whole, 0} : made[writer], rows);
}

static void run_strip(const Relay *relay, Rows result, uint8_t *room)
{
    Strip made[RELAY_MAX_LEGS];
    uint8_t *spare = room;
    int reach = total_reach(relay->legs, relay->count);
    for (int i = 0; i < relay->count; i++) {
        Pass pass = relay->legs[i];
        const Rows read = with_margins(result, reach, pass.to.shape.height);
        reach -= reach_of(&pass);
        const Rows written = with_margins(result, reach, pass.to.shape.height);
        const Stage *stage = &relay->stages[i];
        pass.from = source(relay, i, made, stage->from, pass.from, read);
        if (stage->other != NO_IMAGE)
            pass.other = source(relay, i, made, stage->other, pass.other, read);
        pass.margin = written.top - read.top;
        pass.to = cut((Strip){pass.to, 0}, written);
        if (i < relay->count - 1) {
            pass.to = view_packed(spare, pass.to.shape, IMGPIPE_HOST);
            spare += round_up(shape_size(pass.to.shape), STRIP_ALIGNMENT);
        }
        made[i] = (Strip){pass.to, written.top};
        pass_run(&pass, room + RELAY_ROOM, NULL);
    }
}

void relay_run(const Relay *relay, Share share)
{
    const int height = relay->legs[0].to.shape.height;
    const int bottom = share_start(share, share.index + 1, height);
    for (int top = share_start(share, share.index, height), rows; top < bottom; top += rows) {
        rows = imin(relay->rows, bottom - top);
        run_strip(relay, (Rows){top, top + rows}, share.room);
    }
}
