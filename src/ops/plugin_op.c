#include "src/ops/plugin_op.h"

#include <stdlib.h>

#include "src/base/error.h"

enum { LEVELS_8BIT = 256, LEVELS_16BIT = 65536 };

static imgpipe_status fill_tables(const PluginCall *call, uint16_t *tables)
{
    const imgpipe_op *given = call->op;
    TRY(plugin_status(call, given->table(call->args, tables, LEVELS_8BIT - 1)));
    for (int x = 0; x < LEVELS_8BIT; x++)
        if (tables[x] >= LEVELS_8BIT)
            return fail(IMGPIPE_ERROR_CHAIN, "%s: its 8-bit table turns %d into %d", given->name, x,
                        tables[x]);
    if (given->flags & IMGPIPE_NEEDS_8BIT)
        return IMGPIPE_OK;
    return plugin_status(call, given->table(call->args, tables + LEVELS_8BIT, LEVELS_16BIT - 1));
}

imgpipe_status plugin_bind(Op *op)
{
    const imgpipe_op *given = op->type->plugin;
    if (!given)
        return IMGPIPE_OK;
    const size_t levels = given->table ? LEVELS_8BIT + LEVELS_16BIT : 0;
    PluginOp *own = op->plugin = calloc(1, sizeof(*own) + levels * sizeof(own->tables[0]));
    if (!own)
        return fail_memory();
    own->type = *op->type;
    op->type = &own->type;
    own->call.op = given;
    for (int i = 0; i < OP_MAX_PARAMS; i++)
        own->call.args[i] = op_number(op, i);
    return given->table ? fill_tables(&own->call, own->tables) : IMGPIPE_OK;
}

static int level(const Op *op, int x, int max)
{
    return op->plugin->tables[(max < LEVELS_8BIT ? 0 : LEVELS_8BIT) + x];
}

static imgpipe_status size(const Op *op, imgpipe_shape *shape)
{
    const PluginCall *call = &op->plugin->call;
    TRY(plugin_status(call, call->op->size(call->args, &shape->width, &shape->height)));
    return plugin_status(call, imin(shape->width, shape->height) < 1 ? "no pixels are left" : NULL);
}

static imgpipe_status reference(const Op *op, const imgpipe_view *in, const imgpipe_view *out)
{
    return plugin_run(&op->plugin->call, in, out, NULL);
}

static imgpipe_status lower(const Op *op, Planner *planner)
{
    const imgpipe_format format = planner_format(planner);
    return planner_kernel(planner, &(Kernel){KERNEL_PLUGIN, .call = &op->plugin->call},
                          op->traits & OP_MAKES_GRAY ? format_gray(format) : format);
}

void plugin_set_functions(OpType *type)
{
    const imgpipe_op *given = type->plugin;
    type->level = given->table ? level : NULL;
    type->size = given->size ? size : NULL;
    type->reference = given->cpu ? reference : NULL;
    type->lower = given->cpu ? lower : NULL;
}
