#include "src/cuda/texture.h"

#include <limits.h>

enum { TEXEL_SIZE = 16 };

static const struct cudaChannelFormatDesc TEXEL = {32, 32, 32, 32, cudaChannelFormatKindUnsigned};

imgpipe_status texture_find_limit(Gpu *gpu)
{
    TRY(CUDA(cudaDeviceGetTexture1DLinearMaxWidth(&gpu->max_texels, &TEXEL, gpu->index)));
    gpu->max_texels = size_min(gpu->max_texels, INT_MAX); /* tex1Dfetch takes an int */
    return IMGPIPE_OK;
}

imgpipe_status texture_bind(Texture *texture, const Gpu *gpu, const uint8_t *memory, size_t size)
{
    *texture = (Texture){0};
    const size_t texels = size / TEXEL_SIZE; /* kernels read a last part-texel byte by byte */
    if ((uintptr_t)memory % (size_t)gpu->texture_alignment || !texels || texels > gpu->max_texels)
        return IMGPIPE_OK;
    struct cudaResourceDesc resource = {.resType = cudaResourceTypeLinear};
    resource.res.linear.devPtr = (void *)memory;
    resource.res.linear.desc = TEXEL;
    resource.res.linear.sizeInBytes = texels * TEXEL_SIZE;
    const struct cudaTextureDesc sampling = {.readMode = cudaReadModeElementType};
    TRY(CUDA(cudaCreateTextureObject(&texture->object, &resource, &sampling, NULL)));
    texture->base = memory;
    return IMGPIPE_OK;
}

void texture_release(Texture *texture)
{
    if (texture->base)
        CUDA_RELEASE(cudaDestroyTextureObject(texture->object));
    *texture = (Texture){0};
}
