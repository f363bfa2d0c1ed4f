/* Users' own ops. Each gets a descriptor, and is from then on an op like any other. */
#ifndef OPS_PLUGIN_H
#define OPS_PLUGIN_H

#include "imgpipe/plugin.h"
#include "src/base/buffer.h"
#include "src/ops/op.h"

/* The ops that a context has loaded. Zeroed, it has none. */
typedef struct Plugins {
    Buffer types; /* of OpType */
} Plugins;

/* All of the file's ops or none. It is never unloaded, since pipelines outlive their contexts. */
imgpipe_status plugins_load(Plugins *plugins, const char *path);

/* `fingerprint` changes when the plugin does, and so tells --resume that outputs are stale. */
imgpipe_status plugins_add(Plugins *plugins, const imgpipe_plugin *plugin, uint64_t fingerprint);

void plugins_free(Plugins *plugins);

/* The built-in ops, and then the plugins'; NULL past the last. `plugins` may be NULL. */
const OpType *known_op_at(const Plugins *plugins, size_t index);

#endif
