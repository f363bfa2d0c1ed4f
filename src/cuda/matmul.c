/* Multiplies on the GPU, and moves host matrices up and down. */
#include "kernels/cuda/numbers_launch.h"
#include "src/cuda/executor.h"
#include "src/cuda/transfer.h"

static size_t mirrors_size(const Matmul *matmul)
{
    return cuda_mirror_size(&matmul->a) + cuda_mirror_size(&matmul->b) +
           cuda_mirror_size(&matmul->product);
}

static imgpipe_status queue(Cuda *cuda, const Matmul *matmul, cudaStream_t stream)
{
    if (mirrors_size(matmul)) {
        TRY(cuda_finish(cuda)); /* a pipeline may still be using the scratch */
        TRY(cuda_reset_scratch(cuda, mirrors_size(matmul)));
    }
    const imgpipe_view a = cuda_mirror(cuda, &matmul->a), b = cuda_mirror(cuda, &matmul->b);
    const imgpipe_view product = cuda_mirror(cuda, &matmul->product);
    if (matmul->a.memory == IMGPIPE_HOST)
        TRY(transfer(&a, &matmul->a, stream));
    if (matmul->b.memory == IMGPIPE_HOST)
        TRY(transfer(&b, &matmul->b, stream));
    TRY(CUDA(launch_matmul(&a, &b, &product, cuda->gpu.processors, stream)));
    if (matmul->product.memory == IMGPIPE_HOST)
        TRY(transfer(&matmul->product, &product, stream));
    return IMGPIPE_OK;
}

imgpipe_status cuda_matmul(Executor *executor, const Matmul *matmul, void *given_stream)
{
    Cuda *cuda = (Cuda *)executor;
    cudaStream_t stream = cuda_stream(cuda, given_stream);
    CUcontext previous;
    TRY(gpu_enter(&cuda->gpu, &previous));
    imgpipe_status status = queue(cuda, matmul, stream);
    if (status) /* the caller may now free its views */
        CUDA_RELEASE(cudaStreamSynchronize(stream));
    else if (!given_stream || mirrors_size(matmul))
        status = CUDA(cudaStreamSynchronize(stream));
    return gpu_leave(previous, status);
}
