#include "src/ops/run.h"

#include <stdlib.h>

#include "src/base/error.h"
#include "src/ops/reference.h"

Resolver run_resolver(const Run *run, size_t image, Node *nodes)
{
    return (Resolver){run->pipeline,
                      nodes,
                      run->seeds ? run->seeds[image] : 0,
                      run->max_pixels,
                      run->full_shapes ? &run->full_shapes[image] : NULL,
                      .profile = run->profiles ? &run->profiles[image] : NULL};
}

imgpipe_status run_output(const Run *run, size_t image, int output, imgpipe_shape shape,
                          imgpipe_view *view)
{
    if (!run->outputs)
        return run->place(run->user, image, output, shape, view);
    *view = run->outputs[image * (size_t)run->pipeline->output_count + (size_t)output];
    if (run->tensor)
        view->shape.format = shape.format;
    if (shape_equal(shape, view->shape))
        return IMGPIPE_OK;
    return fail(IMGPIPE_ERROR_ARGUMENT, "output %zu is %dx%d %s, but the chain makes %dx%d %s",
                image, view->shape.width, view->shape.height, format_name(view->shape.format),
                shape.width, shape.height, format_name(shape.format));
}

static unsigned style_of(const Executor *executor, const Run *run)
{
    unsigned style = plan_style(run->fuse, executor->memory) | (run->tensor ? PLAN_TO_TENSOR : 0);
    for (size_t i = 0; run->outputs && run->pipeline->output_count == 1 && i < run->count; i++)
        style |= run->inputs[i].data == run->outputs[i].data ? PLAN_IN_PLACE : 0;
    for (size_t i = 0; run->profiles && i < run->count; i++)
        if (run->profiles[i].of[0] || run->profiles[i].of[1])
            return style;
    return style | PLAN_NO_PROFILE;
}

/* Gives each binding its plan, and its share of one block that is to be freed. */
static imgpipe_status start(const Run *run, unsigned style, Binding *bindings, void **block)
{
    const size_t nodes = (size_t)run->pipeline->count + 1;
    size_t slots = 0;
    for (size_t i = 0; i < run->count; i++) {
        TRY(pipeline_plan(run->pipeline, run->inputs[i].shape.format, style, &bindings[i].plan));
        slots = size_max(slots, (size_t)bindings[i].plan->slot_count);
    }
    const size_t share =
        round_up(2 * slots * sizeof(imgpipe_view) + nodes * sizeof(Node), sizeof(max_align_t));
    if (!(*block = calloc(run->count, share)))
        return fail_memory();
    for (size_t i = 0; i < run->count; i++) {
        Binding *binding = &bindings[i];
        binding->given = (imgpipe_view *)((uint8_t *)*block + i * share);
        binding->placed = binding->given + slots;
        binding->nodes = (Node *)(binding->placed + slots);
        binding->nodes[0].shape = run->inputs[i].shape;
    }
    return IMGPIPE_OK;
}

static imgpipe_status resolve_nodes(const Run *run, size_t image, Node *nodes, int first, int end)
{
    const Resolver resolver = run_resolver(run, image, nodes);
    Op op;
    for (int node = first; node < end; node++)
        TRY(resolve_node(&resolver, node, &op));
    return IMGPIPE_OK;
}

/* Gives the slots that the phase is first to touch. */
static imgpipe_status bind(const Run *run, size_t image, Binding *binding, size_t *carried)
{
    for (int i = 0; i < binding->plan->slot_count; i++) {
        const Slot *slot = &binding->plan->slots[i];
        if (slot->first_phase != binding->first->phase)
            continue;
        const int node = binding->plan->images[slot->image].sized_as;
        const imgpipe_shape shape = binding_shape(binding, slot->image);
        if (slot->kind == SLOT_SOURCE)
            binding->given[i] =
                node ? pipeline_op(run->pipeline, node)->file->image->view : run->inputs[image];
        else if (slot->kind == SLOT_OUTPUT)
            TRY(run_output(run, image, slot->output, shape, &binding->given[i]));
        else if (slot->kind == SLOT_CARRIED)
            *carried += shape_aligned_size(shape);
    }
    return IMGPIPE_OK;
}

static void give_carried(const Binding *binding, imgpipe_memory kind, uint8_t **memory)
{
    for (int i = 0; i < binding->plan->slot_count; i++) {
        const Slot *slot = &binding->plan->slots[i];
        if (slot->kind != SLOT_CARRIED || !binding_fills(binding, slot))
            continue;
        binding->given[i] = view_packed(*memory, binding_shape(binding, slot->image), kind);
        *memory += shape_aligned_size(binding->given[i].shape);
    }
}

/* The first node from this one on that can't be resolved before it has findings. */
static int next_measure(const imgpipe_pipeline *pipeline, int node)
{
    while (node <= pipeline->count && !op_measures(pipeline_op(pipeline, node)))
        node++;
    return node;
}

static imgpipe_status run_phases(Executor *executor, const Run *run, Binding *bindings)
{
    for (int phase = 0, first = 1, end; !phase || first <= run->pipeline->count;
         phase++, first = end) {
        end = next_measure(run->pipeline, first + (phase > 0));
        /* No output is asked for until every image is known to fit. */
        for (size_t i = 0; i < run->count; i++)
            TRY(resolve_nodes(run, i, bindings[i].nodes, first, end));
        size_t carried = 0;
        for (size_t i = 0; i < run->count; i++) {
            binding_select_phase(&bindings[i], phase);
            TRY(bind(run, i, &bindings[i], &carried));
        }
        uint8_t *memory = NULL;
        if (carried)
            TRY(executor->carry(executor, phase, carried, &memory));
        for (size_t i = 0; carried && i < run->count; i++)
            give_carried(&bindings[i], executor->memory, &memory);
        TRY(executor->run(executor,
                          &(Batch){bindings, run->count, run->fuse, run->stream, run->tensor}));
    }
    for (size_t i = 0; run->traces && i < run->count; i++) {
        const Resolver resolver = run_resolver(run, i, bindings[i].nodes);
        TRY(resolve_trace(&resolver, 0, &run->traces[i]));
    }
    return IMGPIPE_OK;
}

static imgpipe_status check_tensor(const Executor *executor, const Run *run)
{
    if (!run->outputs || run->pipeline->output_count != 1)
        return fail(IMGPIPE_ERROR_ARGUMENT, "a tensor needs one given element for each image");
    for (size_t i = 0; i < run->count; i++) {
        const Plan *plan; /* which refuses the formats that a tensor can't take */
        TRY(pipeline_plan(run->pipeline, run->inputs[i].shape.format,
                          plan_style(run->fuse, executor->memory) | PLAN_TO_TENSOR, &plan));
        if (run->outputs[i].memory != executor->memory ||
            run->outputs[i].data == run->inputs[i].data)
            return fail(IMGPIPE_ERROR_ARGUMENT, "element %zu needs memory of its own on %s", i,
                        executor->name);
    }
    return IMGPIPE_OK;
}

imgpipe_status pipeline_run(Executor *executor, const Run *run)
{
    if (!run->count)
        return IMGPIPE_OK;
    if (run->tensor)
        TRY(check_tensor(executor, run));
    if (!executor->run)
        return reference_run(run);
    Binding *bindings = calloc(run->count, sizeof(*bindings));
    void *block = NULL;
    imgpipe_status status =
        bindings ? start(run, style_of(executor, run), bindings, &block) : fail_memory();
    if (!status)
        status = run_phases(executor, run, bindings);
    free(block);
    free(bindings);
    return status;
}
