/* A plugin's op as it stands in one chain. */
#ifndef OPS_PLUGIN_OP_H
#define OPS_PLUGIN_OP_H

#include "src/ops/op.h"
#include "src/plan/plugin_call.h"

/* Points a descriptor's functions at those of its `plugin`. */
void plugin_set_functions(OpType *type);

struct PluginOp {
    OpType type; /* a copy, which outlives the context */
    PluginCall call;
    uint16_t tables[]; /* of a point op: for 8 bits, and then for 16 */
};

/* Gives a parsed op its PluginOp, which the pipeline frees. Does nothing to a built-in op. */
imgpipe_status plugin_bind(Op *op);

#endif
