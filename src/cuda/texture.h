/* Texture objects over linear memory. */
#ifndef CUDA_TEXTURE_H
#define CUDA_TEXTURE_H

#include "kernels/cuda/launch.h"
#include "src/cuda/device.h"

/* Sets max_texels. The GPU must be current. */
imgpipe_status texture_find_limit(Gpu *gpu);

/* Leaves the texture empty, which is no error, if the memory is misaligned or too large for one. */
imgpipe_status texture_bind(Texture *texture, const Gpu *gpu, const uint8_t *memory, size_t size);

/* No kernel may still be using it. Accepts an empty one. */
void texture_release(Texture *texture);

#endif
