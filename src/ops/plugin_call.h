/* A plugin's op as it stands in one chain. */
#ifndef OPS_PLUGIN_CALL_H
#define OPS_PLUGIN_CALL_H

#include "imgpipe/plugin.h"
#include "src/ops/op.h"

/* Points a descriptor's functions at those of its `plugin`. */
void plugin_set_functions(OpType *type);

struct PluginCall {
    OpType type; /* a copy, which outlives the context */
    double args[OP_MAX_PARAMS];
    uint16_t tables[]; /* of a point op: for 8 bits, and then for 16 */
};

/* Gives a parsed op its call, which the pipeline frees. Does nothing to a built-in op. */
imgpipe_status plugin_bind(Op *op);

static inline bool plugin_runs_on_gpu(const PluginCall *call)
{
    return call->type.plugin->table || call->type.plugin->cuda;
}

/* On host views its CPU function, and on CUDA views its launcher. */
imgpipe_status plugin_run(const PluginCall *call, const imgpipe_view *in, const imgpipe_view *out,
                          void *stream);

#endif
