#include "src/ops/resolve.h"

#include <inttypes.h>

#include "src/base/error.h"
#include "src/base/hash.h"
#include "src/plan/cost.h"

void nodes_start(Node *nodes, const imgpipe_pipeline *pipeline, imgpipe_shape input)
{
    memset(nodes, 0, ((size_t)pipeline->count + 1) * sizeof(Node));
    nodes[0].shape = input;
}

uint64_t draw_seed(uint64_t seed, uint64_t epoch, const char *name, size_t length)
{
    return hash_bytes(hash_number(hash_number(HASH_START, seed), epoch), name, length);
}

imgpipe_shape resolve_full_shape(const Resolver *resolver, int node)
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
        resolve_full_shape(resolver, op->from), resolver->nodes[node].findings,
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
        own->shape = shape_as(resolve_full_shape(resolver, op->from), own->shape.format);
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
    nodes_start(nodes, pipeline, input);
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
    nodes_start(nodes, pipeline, input);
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
    nodes_start(nodes, pipeline, input);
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
