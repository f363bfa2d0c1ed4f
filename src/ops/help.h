/* The ops' descriptors as text. Call these in the C locale. */
#ifndef OPS_HELP_H
#define OPS_HELP_H

#include "src/base/buffer.h"
#include "src/ops/plugin.h"

imgpipe_status help_list_ops(Buffer *text, const Plugins *plugins);
imgpipe_status help_describe_op(Buffer *text, const OpType *type);

/* "bc:gain=1:offset=0" */
imgpipe_status help_usage(Buffer *text, const OpType *type);

/* A line for each thing that is done before the op. */
imgpipe_status help_traits(Buffer *text, unsigned traits, const char *indent);

/* "a number from 0 to 255" */
imgpipe_status help_accepted(Buffer *text, const Param *param);

#endif
