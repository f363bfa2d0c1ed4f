/* A thread for each square. The launcher only queues its kernel: imgpipe waits where it has to. */
#include <cuda_runtime.h>

#include "pixelate.h"

enum { THREADS = 256 };

static __global__ void pixelate(imgpipe_view in, imgpipe_view out, int channels, int side,
                                unsigned across, unsigned count)
{
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        pixelate_square(&in, &out, channels, i % across * side, i / across * side, side);
}

const char *pixelate_on_gpu(const double *args, const imgpipe_view *in, const imgpipe_view *out,
                            void *stream)
{
    const int side = static_cast<int>(args[0]);
    const unsigned across = (in->shape.width + side - 1) / side;
    const unsigned count = (in->shape.height + side - 1) / side * across;
    cudaLaunchConfig_t config = {};
    config.gridDim = dim3((count + THREADS - 1) / THREADS);
    config.blockDim = dim3(THREADS);
    config.stream = static_cast<cudaStream_t>(stream);
    const cudaError_t error = cudaLaunchKernelEx(
        &config, pixelate, *in, *out, imgpipe_channels(in->shape.format), side, across, count);
    return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}
