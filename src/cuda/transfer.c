#include "src/cuda/transfer.h"

imgpipe_view transfer_mirror(const imgpipe_view *host, uint8_t *memory)
{
    imgpipe_view mirror = view_packed(memory, host->shape, IMGPIPE_CUDA);
    if (host->stride < 0) {
        mirror.data = view_row(&mirror, mirror.shape.height - 1);
        mirror.stride = -mirror.stride;
    }
    return mirror;
}

imgpipe_status transfer(const imgpipe_view *to, const imgpipe_view *from, cudaStream_t stream)
{
    const enum cudaMemcpyKind kind =
        to->memory == IMGPIPE_CUDA ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
    if (view_is_packed(to) && view_is_packed(from))
        return CUDA(cudaMemcpyAsync(to->data, from->data, shape_size(to->shape), kind, stream));
    return CUDA(cudaMemcpy2DAsync(view_lowest(to), view_pitch(to), view_lowest(from),
                                  view_pitch(from), shape_row_size(to->shape),
                                  (size_t)to->shape.height, kind, stream));
}
