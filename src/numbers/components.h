/* A mask's connected components, with OpenCV's labels and statistics. */
#ifndef NUMBERS_COMPONENTS_H
#define NUMBERS_COMPONENTS_H

#include "src/plan/executor.h"

/* `labels` may be NULL. */
imgpipe_status components_check(const imgpipe_view *mask, int connectivity,
                                const imgpipe_view *labels);

/* For arguments that are checked. The array is to be freed. */
imgpipe_status components_find(Executor *executor, const imgpipe_view *mask, int connectivity,
                               const imgpipe_view *labels, imgpipe_component **components,
                               size_t *count, void *stream);

#endif
