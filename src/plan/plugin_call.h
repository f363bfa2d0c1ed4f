/* A plugin's functions with their arguments, as a stage calls them. */
#ifndef PLAN_PLUGIN_CALL_H
#define PLAN_PLUGIN_CALL_H

#include "imgpipe/plugin.h"
#include "kernels/kernel.h"
#include "src/base/error.h"

struct PluginCall {
    const imgpipe_op *op;
    double args[IMGPIPE_MAX_PARAMS];
};

static inline imgpipe_status plugin_status(const PluginCall *call, const char *fault)
{
    return fault ? fail(IMGPIPE_ERROR_CHAIN, "%s: %s", call->op->name, fault) : IMGPIPE_OK;
}

static inline bool plugin_runs_on_gpu(const PluginCall *call)
{
    return call->op->table || call->op->cuda;
}

/* On host views its CPU function, and on CUDA views its launcher. */
static inline imgpipe_status plugin_run(const PluginCall *call, const imgpipe_view *in,
                                        const imgpipe_view *out, void *stream)
{
    return plugin_status(call, in->memory == IMGPIPE_CUDA
                                   ? call->op->cuda(call->args, in, out, stream)
                                   : call->op->cpu(call->args, in, out));
}

#endif
