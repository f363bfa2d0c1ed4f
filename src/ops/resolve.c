#include "src/ops/resolve.h"

#include <inttypes.h>
#include <math.h>

#include "src/base/error.h"
#include "src/base/hash.h"
#include "src/ops/geometry.h"
#include "src/ops/spell.h"
#include "src/plan/cost.h"

uint64_t draw_seed(uint64_t seed, uint64_t epoch, const char *name, size_t length)
{
    return hash_bytes(hash_number(hash_number(HASH_START, seed), epoch), name, length);
}

/* A node's shape, had the input not been reduced. */
static imgpipe_shape full_shape(const Resolver *resolver, int node)
{
    const imgpipe_shape shape = resolver->nodes[node].shape;
    for (const Op *op; resolver->full && node; node = op->from) {
        op = pipeline_op(resolver->pipeline, node);
        if (op->file || op->type->size)
            return shape;
    }
    return resolver->full ? shape_as(*resolver->full, shape.format) : shape;
}

Op resolve_op(const Resolver *resolver, int node)
{
    const Op *op = pipeline_op(resolver->pipeline, node), *written = op_as_written(op);
    Op plain = op->other == NO_NODE ? *op : op_beside(op, resolver->nodes[op->other].shape.format);
    if (op->file || !written->type->resolve)
        return plain;
    /* By name, so that a mask's chain draws what its image's does though it lacks some ops. */
    Facts facts = {
        full_shape(resolver, op->from), resolver->nodes[node].findings,
        hash_number(hash_text(resolver->seed, written->type->name), (uint64_t)op->earlier)};
    written->type->resolve(written, &facts, &plain);
    return plain;
}

static imgpipe_status check_size(const Resolver *resolver, const Op *op, imgpipe_shape shape)
{
    const char *name = op_as_written(op)->type->name;
    if (shape_check(shape))
        return fail(IMGPIPE_ERROR_LIMIT, "%s: a result of %dx%d is too large", name, shape.width,
                    shape.height);
    if (resolver->max_pixels && shape_pixels(shape) > resolver->max_pixels)
        return fail(IMGPIPE_ERROR_LIMIT,
                    "%s: %dx%d is more than the limit of %" PRIu64 " pixels (see --max-pixels)",
                    name, shape.width, shape.height, resolver->max_pixels);
    return IMGPIPE_OK;
}

static bool sizes_equal(imgpipe_shape a, imgpipe_shape b)
{
    return a.width == b.width && a.height == b.height;
}

/* A profile is applied once, and only while the pixels are gray or colour as the input's were. */
static const IccTables *tables_for(const Resolver *resolver, const Op *op)
{
    const imgpipe_format format = resolver->nodes[op->from].shape.format;
    if (!resolver->profile ||
        format_colours(format) != format_colours(resolver->nodes[0].shape.format))
        return NULL;
    for (int node = op->from; node; node = pipeline_op(resolver->pipeline, node)->from)
        if (pipeline_op(resolver->pipeline, node)->traits & OP_APPLIES_PROFILE)
            return NULL;
    return resolver->profile->of[format_is_16bit(format)];
}

imgpipe_status resolve_node(const Resolver *resolver, int node, Op *op)
{
    Node *own = &resolver->nodes[node];
    *op = resolve_op(resolver, node);
    if (op->file) {
        own->shape = op->file->image->view.shape;
        return IMGPIPE_OK;
    }
    const imgpipe_shape from = resolver->nodes[op->from].shape;
    own->shape = shape_as(from, op_output_format(op, from.format, resolver->nodes[0].shape.format));
    if (op->type->size) {
        own->shape = shape_as(full_shape(resolver, op->from), own->shape.format);
        TRY(op->type->size(op, &own->shape));
    }
    own->numbers = op->type->numbers ? op->type->numbers(op)
                                     : (Numbers){.is_idle = sizes_equal(from, own->shape)};
    if (op->traits & OP_APPLIES_PROFILE)
        own->numbers.icc = tables_for(resolver, op);
    if (op->other != NO_NODE && !(op->traits & OP_TAKES_PICTURE) &&
        !sizes_equal(from, resolver->nodes[op->other].shape)) {
        const imgpipe_shape other = resolver->nodes[op->other].shape;
        return fail(IMGPIPE_ERROR_CHAIN, "%s: the image is %dx%d, but its operand is %dx%d",
                    op->type->name, from.width, from.height, other.width, other.height);
    }
    return check_size(resolver, op, own->shape);
}

imgpipe_status resolve_ahead(const Resolver *resolver)
{
    const imgpipe_pipeline *pipeline = resolver->pipeline;
    NodeTraits traits[PIPELINE_MAX_NODES];
    TRY(shape_check(resolver->nodes[0].shape));
    pipeline_traits(pipeline, resolver->nodes[0].shape.format, false, traits);
    for (int node = 1; node <= pipeline->count; node++) {
        Op op;
        const imgpipe_status status = resolve_node(resolver, node, &op);
        if (status && !traits[op.from].varies_size &&
            (op.other == NO_NODE || !traits[op.other].varies_size))
            return status;
        imgpipe_shape *shape = &resolver->nodes[node].shape;
        if (status && check_size(resolver, &op, *shape))
            *shape = shape_as(resolver->nodes[op.from].shape, shape->format);
    }
    return IMGPIPE_OK;
}

imgpipe_status pipeline_forecast(const imgpipe_pipeline *pipeline, imgpipe_shape input,
                                 uint64_t max_pixels, unsigned style, Forecast *forecast)
{
    Node nodes[PIPELINE_MAX_NODES];
    memset(nodes, 0, ((size_t)pipeline->count + 1) * sizeof(Node));
    nodes[0].shape = input;
    TRY(resolve_ahead(&(Resolver){pipeline, nodes, .max_pixels = max_pixels}));
    for (int i = 0; i < pipeline->output_count; i++)
        forecast->outputs[i] = nodes[pipeline->outputs[i]].shape;

    Binding binding = {.nodes = nodes};
    TRY(pipeline_plan(pipeline, input.format, style, &binding.plan));
    const Plan *plan = binding.plan;
    forecast->cost = binding_cost(&binding);
    forecast->scratch = 0;
    for (int phase = 0; phase <= plan->stages[plan->count - 1].phase; phase++) {
        binding_select_phase(&binding, phase);
        forecast->scratch = size_max(
            forecast->scratch,
            binding_scratch_size(&binding, style & PLAN_ON_GPU ? IMGPIPE_CUDA : IMGPIPE_HOST));
    }
    for (const Slot *slot = plan->slots; slot < plan->slots + plan->slot_count; slot++)
        if (slot->kind == SLOT_CARRIED ||
            (slot->kind == SLOT_SOURCE && slot->image && (style & PLAN_ON_GPU)))
            forecast->scratch += shape_size(binding_shape(&binding, slot->image));
    return IMGPIPE_OK;
}

imgpipe_status pipeline_output_shape(const imgpipe_pipeline *pipeline, imgpipe_shape input,
                                     imgpipe_shape *output)
{
    Node nodes[PIPELINE_MAX_NODES];
    memset(nodes, 0, ((size_t)pipeline->count + 1) * sizeof(Node));
    nodes[0].shape = input;
    TRY(resolve_ahead(&(Resolver){pipeline, .nodes = nodes}));
    if (pipeline_output_traits(pipeline, 0, input.format, false).varies_size)
        return fail(IMGPIPE_ERROR_CHAIN,
                    "the size of this chain's result depends on the pixels or on a draw");
    *output = nodes[*pipeline->outputs].shape;
    return IMGPIPE_OK;
}

imgpipe_status pipeline_input_region(const imgpipe_pipeline *pipeline, imgpipe_shape input,
                                     uint64_t seed, Region *region)
{
    Node nodes[PIPELINE_MAX_NODES];
    memset(nodes, 0, ((size_t)pipeline->count + 1) * sizeof(Node));
    nodes[0].shape = input;
    TRY(shape_check(input));
    *region = region_whole(input);
    for (int node = 1; node <= pipeline->count; node++) {
        Op op;
        if (op_measures(pipeline_op(pipeline, node)))
            return IMGPIPE_OK;
        TRY(resolve_node(&(Resolver){pipeline, nodes, .seed = seed}, node, &op));
    }
    Binding binding = {.nodes = nodes};
    TRY(pipeline_plan(pipeline, input.format, PLAN_FUSED, &binding.plan));
    return binding_input_region(&binding, region);
}

/* ---- Traces ---- */

typedef struct Homography {
    double at[3][3];
} Homography;

static Homography product(Homography a, Homography b)
{
    Homography result = {0};
    for (int i = 0; i < 27; i++)
        result.at[i / 9][i / 3 % 3] += a.at[i / 9][i % 3] * b.at[i % 3][i / 3 % 3];
    return result;
}

static Homography matrix_of_move(const Move *move, imgpipe_shape from, imgpipe_shape to)
{
    const imgpipe_shape oriented = shape_upright(from, move->orientation);
    const int swaps = orientation_swaps_axes(move->orientation);
    const bool leftwards = orientation_goes_left(move->orientation),
               upwards = orientation_goes_up(move->orientation);
    Homography matrix = {
        {{0, 0, leftwards * oriented.width - move_start(move->x, oriented.width, to.width)},
         {0, 0, upwards * oriented.height - move_start(move->y, oriented.height, to.height)},
         {0, 0, 1}}};
    matrix.at[0][swaps] = leftwards ? -1 : 1;
    matrix.at[1][!swaps] = upwards ? -1 : 1;
    return matrix;
}

static Homography matrix_of_rotation(const Rotation *rotation, imgpipe_shape from, imgpipe_shape to)
{
    const double c = ldexp(rotation->cos, -ROTATION_BITS), s = ldexp(rotation->sin, -ROTATION_BITS);
    return (Homography){{{c, -s, (to.width - c * from.width + s * from.height) / 2},
                         {s, c, (to.height - s * from.width - c * from.height) / 2},
                         {0, 0, 1}}};
}

static Homography matrix_of_warp(const Op *op)
{
    const Homography to_centres = {{{1, 0, -0.5}, {0, 1, -0.5}, {0, 0, 1}}},
                     to_corners = {{{1, 0, 0.5}, {0, 1, 0.5}, {0, 0, 1}}};
    Homography given;
    warp_matrix(op, given.at);
    return product(to_corners, product(given, to_centres));
}

/* An op that neither moves nor warps is taken to scale the image to its result's size. */
static Homography matrix_of(const Resolver *resolver, int node)
{
    const Op *op = pipeline_op(resolver->pipeline, node);
    const Node *own = &resolver->nodes[node];
    const imgpipe_shape from = full_shape(resolver, op->from), to = full_shape(resolver, node);
    const KernelKind kind =
        op->type->numbers ? op->type->kernel(op, from.format).kind : KERNEL_NONE;
    if (kind == KERNEL_MOVE)
        return matrix_of_move(&own->numbers.move, from, to);
    if (kind == KERNEL_WARP)
        return own->numbers.warp.kind == WARP_ROTATION
                   ? matrix_of_rotation(&own->numbers.warp.rotation, from, to)
                   : matrix_of_warp(op);
    return (Homography){
        {{(double)to.width / from.width}, {0, (double)to.height / from.height}, {0, 0, 1}}};
}

static Homography transform_of(const Resolver *resolver, int output)
{
    Homography all = {{{1}, {0, 1}, {0, 0, 1}}};
    for (int node = resolver->pipeline->outputs[output]; node;
         node = pipeline_op(resolver->pipeline, node)->from)
        all = product(all, matrix_of(resolver, node));
    return all;
}

imgpipe_status resolve_trace(const Resolver *resolver, int output, Trace *trace)
{
    for (int i = 0; i < resolver->pipeline->output_count; i++) {
        const Homography all = transform_of(resolver, i);
        if (i == output)
            memcpy(trace->transform, &all, sizeof(all));
        for (int axis = 0; axis < 2; axis++)
            trace->scales[i][axis] = hypot(all.at[axis][0], all.at[axis][1]);
    }
    return spell_resolved(&trace->resolved, resolver, output);
}
