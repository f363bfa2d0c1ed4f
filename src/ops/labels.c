#include "src/ops/labels.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/error.h"
#include "src/ops/spell.h"

/* Such an op decides where pixels lie, so a mask must have it too. A plugin's may well do that. */
static bool is_geometry(const Op *op)
{
    return op->plugin || (op->type && op->type->kernel && op->other == NO_NODE &&
                          kernel_resizes(op->type->kernel(op, IMGPIPE_GRAY8).kind));
}

/* -1 if there is none. */
static int find_choice(const Param *param, const char *name)
{
    for (int i = 0; param->choices[i].name; i++)
        if (!strcmp(param->choices[i].name, name))
            return i;
    return -1;
}

/* The filter that takes the pixel on which this one is centred. A resize's "nearest" does not. */
static int nearest_filter(const Param *param, int filter)
{
    const char *name = param->choices[filter].name;
    if (strstr(name, "nearest"))
        return filter;
    const int centred =
        find_choice(param, strncmp(name, "pil-", 4) ? "nearest-exact" : "pil-nearest");
    return centred < 0 ? find_choice(param, "nearest") : centred;
}

static bool was_given_colour(const Op *written)
{
    for (int i = 0; i < op_param_count(written->type); i++)
        if (written->type->params[i].kind == PARAM_COLOUR && written->args[i].given)
            return true;
    return false;
}

/* An op that has no filter to choose must heed the trait. */
static imgpipe_status adapt(Op *op, bool heeds_colour)
{
    const OpType *written = op_as_written(op)->type;
    if (op->plugin)
        return fail(IMGPIPE_ERROR_CHAIN, "%s is a plugin's op, which may not keep class ids",
                    written->name);
    if (written->measure)
        return fail(IMGPIPE_ERROR_CHAIN,
                    "%s measures the pixels, so a mask would not follow its image; give the mask "
                    "the chain that its image resolved to",
                    written->name);
    heeds_colour &= was_given_colour(op_as_written(op));
    for (int i = 0; i < op_param_count(op->type); i++) {
        const Param *param = &op->type->params[i];
        if (param->kind == PARAM_CHOICE && !strcmp(param->name, "filter"))
            op_set(op, i, nearest_filter(param, op_whole(op, i)), 0);
        if (param->kind == PARAM_COLOUR && !heeds_colour && op_number(op, i) != ARG_UNSET)
            op_set(op, i, 0, 0);
    }
    op->traits = (op->traits & ~OP_WEIGHTS_BY_ALPHA) | OP_ON_LABELS;
    return IMGPIPE_OK;
}

imgpipe_status pipeline_take_labels(imgpipe_pipeline *pipeline)
{
    for (int i = 0; i < pipeline->count; i++) {
        Op *op = &pipeline->ops[i];
        if (is_geometry(op))
            TRY(adapt(op, true));
        else if (!op->file) /* the op that takes the file is refused */
            return fail(IMGPIPE_ERROR_CHAIN,
                        "%s changes levels, and with --labels those are class ids; leave it out, "
                        "and the other ops still draw the same",
                        op_as_written(op)->type->name);
    }
    pipeline->takes_labels = true;
    return IMGPIPE_OK;
}

static imgpipe_status add_geometry(imgpipe_pipeline *masks, const imgpipe_pipeline *images,
                                   int node)
{
    if (!node)
        return IMGPIPE_OK;
    Op op = *pipeline_op(images, node);
    TRY(add_geometry(masks, images, op.from));
    if (!is_geometry(&op))
        return IMGPIPE_OK;
    op.from = masks->count;
    masks->ops[masks->count++] = op;
    return adapt(&masks->ops[op.from], false);
}

imgpipe_status pipeline_for_masks(const imgpipe_pipeline *images, imgpipe_pipeline **masks)
{
    imgpipe_pipeline *made = calloc(1, sizeof(*made));
    *masks = NULL;
    if (!made)
        return fail_memory();
    made->borrows_ops = made->takes_labels = true;
    made->ops = calloc((size_t)images->count + 1, sizeof(Op));
    imgpipe_status status =
        made->ops ? add_geometry(made, images, *images->outputs) : fail_memory();
    made->outputs[made->output_count++] = made->count;
    if (!status)
        status = spell_for_journal(made->texts, made, 0);
    if (status)
        pipeline_free(made);
    else
        *masks = made;
    return status;
}
