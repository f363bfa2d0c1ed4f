#include "src/cuda/texture.h"

enum { TEXEL_SIZE = 16 };

imgpipe_status texture_bind(Texture *texture, const Gpu *gpu, const uint8_t *memory, size_t size)
{
    *texture = (Texture){0};
    const size_t texels = size / TEXEL_SIZE; /* kernels read a last part-texel byte by byte */
    if ((uintptr_t)memory % (size_t)gpu->texture_alignment || !texels ||
        texels > (size_t)gpu->max_texels)
        return IMGPIPE_OK;
    struct cudaResourceDesc resource = {.resType = cudaResourceTypeLinear};
    resource.res.linear.devPtr = (void *)memory;
    resource.res.linear.desc =
        (struct cudaChannelFormatDesc){32, 32, 32, 32, cudaChannelFormatKindUnsigned};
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
