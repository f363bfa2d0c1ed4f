#include "src/ops/plugin_call.h"

#include <stdlib.h>

#include "src/core/error.h"
#include "src/plan/planner.h"

enum { NARROW_LEVELS = 256, WIDE_LEVELS = 65536 };

static imgpipe_status status_of(const PluginCall *call, const char *fault)
{
    return fault ? fail(IMGPIPE_ERROR_CHAIN, "%s: %s", call->type.name, fault) : IMGPIPE_OK;
}

static imgpipe_status fill_tables(PluginCall *call)
{
    const imgpipe_op *given = call->type.plugin;
    TRY(status_of(call, given->table(call->args, call->tables, NARROW_LEVELS - 1)));
    for (int x = 0; x < NARROW_LEVELS; x++)
        if (call->tables[x] >= NARROW_LEVELS)
            return fail(IMGPIPE_ERROR_CHAIN, "%s: its 8-bit table turns %d into %d", given->name, x,
                        call->tables[x]);
    if (given->flags & IMGPIPE_NEEDS_8BIT)
        return IMGPIPE_OK;
    return status_of(call, given->table(call->args, call->tables + NARROW_LEVELS, WIDE_LEVELS - 1));
}

imgpipe_status plugin_bind(Op *op)
{
    const imgpipe_op *given = op->type->plugin;
    if (!given)
        return IMGPIPE_OK;
    const size_t levels = given->table ? NARROW_LEVELS + WIDE_LEVELS : 0;
    PluginCall *call = op->call = calloc(1, sizeof(*call) + levels * sizeof(call->tables[0]));
    if (!call)
        return fail_memory();
    call->type = *op->type;
    op->type = &call->type;
    for (int i = 0; i < OP_MAX_PARAMS; i++)
        call->args[i] = op_number(op, i);
    return given->table ? fill_tables(call) : IMGPIPE_OK;
}

imgpipe_status plugin_run(const PluginCall *call, const imgpipe_view *in, const imgpipe_view *out,
                          void *stream)
{
    const imgpipe_op *given = call->type.plugin;
    return status_of(call, in->memory == IMGPIPE_CUDA ? given->cuda(call->args, in, out, stream)
                                                      : given->cpu(call->args, in, out));
}

static int level(const Op *op, int x, int max)
{
    return op->call->tables[(max < NARROW_LEVELS ? 0 : NARROW_LEVELS) + x];
}

static imgpipe_status size(const Op *op, imgpipe_shape *shape)
{
    const PluginCall *call = op->call;
    TRY(status_of(call, call->type.plugin->size(call->args, &shape->width, &shape->height)));
    return status_of(call, imin(shape->width, shape->height) < 1 ? "no pixels are left" : NULL);
}

static imgpipe_status reference(const Op *op, const imgpipe_view *in, const imgpipe_view *out)
{
    return plugin_run(op->call, in, out, NULL);
}

static imgpipe_status lower(const Op *op, Planner *planner)
{
    return planner_work(planner, &(Work){WORK_PLUGIN, .call = op->call}, KEEP_AS_IS);
}

void plugin_set_functions(OpType *type)
{
    const imgpipe_op *given = type->plugin;
    type->level = given->table ? level : NULL;
    type->size = given->size ? size : NULL;
    type->reference = given->cpu ? reference : NULL;
    type->lower = given->cpu ? lower : NULL;
}
