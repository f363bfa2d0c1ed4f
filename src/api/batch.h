/* imgpipe_run_batch, for images that come from files. */
#ifndef API_BATCH_H
#define API_BATCH_H

#include "src/ops/resolve.h"

/* `profiles` is NULL, or has an entry for each input. */
imgpipe_status run_batch(imgpipe_context *context, const imgpipe_pipeline *pipeline,
                         const imgpipe_batch *batch, const ProfileTables *profiles);

#endif
