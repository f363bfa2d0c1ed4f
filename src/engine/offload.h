/* Takes a batch of pages through the GPU. Where its codecs serve, only coded bytes cross the bus.
 */
#ifndef ENGINE_OFFLOAD_H
#define ENGINE_OFFLOAD_H

#include "src/engine/page.h"

/* How many pixels the GPU's codecs would spare the CPU. */
uint64_t offload_gain(const Setup *setup, const Page *page);

/* What the page takes of a lane's pictures. */
size_t offload_size(const Setup *setup, const Page *page);

/*
 * Leaves each page encoded, or with its result on the host; or both, if it is to be verified. A
 * page that is at fault fails its own item. If the GPU fails, the pages can be tried again.
 */
imgpipe_status offload(const Setup *setup, Page *pages, size_t count);

#endif
