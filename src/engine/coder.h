/*
 * Decoding and encoding by the batch. The GPU is offered what suits it, and may decline: whatever
 * it leaves undone goes to the CPU's codec, which decides whether a file is at fault.
 */
#ifndef ENGINE_CODER_H
#define ENGINE_CODER_H

#include "src/engine/item.h"
#include "src/plan/executor.h"

bool gpu_can_decode(const Item *item);
bool gpu_can_encode(const Output *output);

/*
 * Decodes into the views that the items' `decoded` images have been given. item_decode does the
 * rest. A failure is the GPU's own, and no file's.
 */
imgpipe_status offer_decoding(Executor *executor, Item *const *items, size_t count, void *stream);

/* Likewise before output_encode. The outputs have the same options. */
imgpipe_status offer_encoding(Executor *executor, Output *const *outputs, size_t count,
                              void *stream);

/* Makes an image that borrows its view a packed one in host memory, as the CPU's codecs want it. */
imgpipe_status image_fetch(imgpipe_image *image, Executor *executor, void *stream);

#endif
