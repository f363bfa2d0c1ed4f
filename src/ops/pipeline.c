#include "src/ops/pipeline.h"

#include <assert.h>
#include <stdlib.h>

#include "src/base/error.h"
#include "src/ops/plugin_op.h"
#include "src/ops/spell.h"

const char *pipeline_text(const imgpipe_pipeline *pipeline, int output)
{
    return pipeline->texts[output].size ? buffer_text(&pipeline->texts[output]) : "";
}

static void release_own(const Op *op)
{
    for (int i = 0; i < OP_MAX_PARAMS; i++)
        free(op->args[i].list);
    free(op->plugin);
    if (op->file)
        image_free(op->file->image);
    free(op->file);
}

void op_release(Op *op)
{
    release_own(op);
    if (op->written && !op->part) {
        release_own(op->written);
        free((void *)op->written);
    }
    *op = (Op){0};
}

void pipeline_free(imgpipe_pipeline *pipeline)
{
    if (!pipeline)
        return;
    for (int format = 0; format < FORMAT_LIMIT; format++)
        for (int style = 0; style < PLAN_STYLES; style++)
            plan_free(pipeline->plans[format][style]);
    for (int i = 0; i < pipeline->count && !pipeline->borrows_ops; i++)
        op_release(&pipeline->ops[i]);
    for (int i = 0; i < PIPELINE_MAX_OUTPUTS; i++)
        buffer_free(&pipeline->texts[i]);
    free(pipeline->ops);
    free(pipeline);
}

static bool begins(const Op *op, const OpType *type)
{
    return op_as_written(op)->type == type && !op->part;
}

static imgpipe_status append(imgpipe_pipeline *pipeline, const Op *op)
{
    if (pipeline->count == PIPELINE_MAX_OPS)
        return fail(IMGPIPE_ERROR_LIMIT, "the chain is too long: the limit is %d ops",
                    PIPELINE_MAX_OPS);
    Op *ops = reallocarray(pipeline->ops, (size_t)pipeline->count + 1, sizeof(*ops));
    if (!ops)
        return fail_memory();
    pipeline->ops = ops;
    ops[pipeline->count++] = *op;
    return IMGPIPE_OK;
}

/* Of the ops that are written as this one is. */
static int count_namesakes(const imgpipe_pipeline *pipeline, const Op *op)
{
    int count = 0;
    for (int i = 0; i < pipeline->count; i++)
        count += begins(&pipeline->ops[i], op_as_written(op)->type);
    return count;
}

imgpipe_status pipeline_add(imgpipe_pipeline *pipeline, Op *op, int *node)
{
    op->earlier = count_namesakes(pipeline, op);
    TRY(append(pipeline, op));
    *op = (Op){0};
    *node = pipeline->count;
    return IMGPIPE_OK;
}

imgpipe_status pipeline_adopt(imgpipe_pipeline *pipeline, Op *written, int last_part)
{
    Op *kept = malloc(sizeof(*kept));
    if (!kept)
        return fail_memory();
    *kept = *written;
    *written = (Op){0};
    const int earlier = count_namesakes(pipeline, kept);
    int parts = 0;
    for (int node = last_part; node != kept->from; node = pipeline_op(pipeline, node)->from)
        parts++;
    assert(parts); /* and the first of them owns it */
    for (int node = last_part; parts--; node = pipeline_op(pipeline, node)->from) {
        Op *op = &pipeline->ops[node - 1];
        assert(!op->written); /* an expansion has only ops that don't expand */
        op->written = kept;
        op->part = parts;
        op->earlier = earlier;
    }
    return IMGPIPE_OK;
}

imgpipe_status pipeline_check(const imgpipe_pipeline *pipeline)
{
    int phases = 1;
    for (int i = 0; i < pipeline->count; i++)
        phases += op_measures(&pipeline->ops[i]);
    return phases > PLAN_MAX_PHASES
               ? fail(IMGPIPE_ERROR_LIMIT, "at most %d ops of a chain may measure",
                      PLAN_MAX_PHASES - 1)
               : IMGPIPE_OK;
}

/* The branch's ops draw what they would at the end of the trunk's chain. */
static imgpipe_status add_branch(imgpipe_pipeline *fork, const imgpipe_pipeline *trunk,
                                 const imgpipe_pipeline *branch)
{
    const int root = *trunk->outputs, shift = fork->count;
    for (int i = 0; i < branch->count; i++) {
        Op op = branch->ops[i];
        op.from = op.from > 0 ? op.from + shift : op.from ? NO_NODE : root;
        op.other = op.other > 0 ? op.other + shift : op.other ? NO_NODE : root;
        op.earlier += count_namesakes(trunk, &op);
        TRY(append(fork, &op));
    }
    const int output = fork->output_count++;
    fork->outputs[output] = branch->count ? fork->count : root;
    TRY(pipeline_check(fork));
    return spell_for_journal(&fork->texts[output], fork, output);
}

imgpipe_status pipeline_fork(const imgpipe_pipeline *trunk, const imgpipe_pipeline *const *branches,
                             int count, imgpipe_pipeline **pipeline)
{
    *pipeline = NULL;
    if (count > PIPELINE_MAX_OUTPUTS)
        return fail(IMGPIPE_ERROR_LIMIT, "there can be at most %d variants", PIPELINE_MAX_OUTPUTS);
    imgpipe_pipeline *fork = calloc(1, sizeof(*fork));
    if (!fork)
        return fail_memory();
    fork->borrows_ops = true;
    imgpipe_status status = IMGPIPE_OK;
    for (int i = 0; i < trunk->count && !status; i++)
        status = append(fork, &trunk->ops[i]);
    for (int i = 0; i < count && !status; i++)
        status = add_branch(fork, trunk, branches[i]);
    if (status)
        pipeline_free(fork);
    else
        *pipeline = fork;
    return status;
}

static NodeTraits traits_after(const Op *op, const NodeTraits *nodes)
{
    if (op->file)
        return (NodeTraits){.format = op->file->image->view.shape.format};
    const NodeTraits from = nodes[op->from], other = op->other == NO_NODE ? from : nodes[op->other];
    const Op beside = op->other == NO_NODE ? *op : op_beside(op, other.format);
    const unsigned traits = op->traits | (op->written ? op->written->traits : 0);
    return (NodeTraits){op_output_format(&beside, from.format, nodes[0].format),
                        op_leaves_mask(op, from.format, from.is_mask && other.is_mask),
                        from.swaps_axes != ((traits & OP_SWAPS_AXES) != 0),
                        from.draws || other.draws || (traits & OP_DRAWS),
                        (traits & OP_VARIES_SIZE) ||
                            (from.varies_size && !(op->traits & OP_FIXES_SIZE)),
                        .is_srgb = from.is_srgb || (traits & OP_APPLIES_PROFILE)};
}

void pipeline_traits(const imgpipe_pipeline *pipeline, imgpipe_format input, bool from_mask,
                     NodeTraits *nodes)
{
    nodes[0] = (NodeTraits){input, .is_mask = from_mask};
    for (int node = 1; node <= pipeline->count; node++)
        nodes[node] = traits_after(pipeline_op(pipeline, node), nodes);
}

NodeTraits pipeline_output_traits(const imgpipe_pipeline *pipeline, int output,
                                  imgpipe_format input, bool from_mask)
{
    NodeTraits nodes[PIPELINE_MAX_NODES];
    pipeline_traits(pipeline, input, from_mask, nodes);
    return nodes[pipeline->outputs[output]];
}

bool pipeline_stays_on_gpu(const imgpipe_pipeline *pipeline)
{
    for (int i = 0; i < pipeline->count; i++)
        if (pipeline->ops[i].plugin && !plugin_runs_on_gpu(&pipeline->ops[i].plugin->call))
            return false;
    return true;
}
