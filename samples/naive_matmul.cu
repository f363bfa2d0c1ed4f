/* A thread for each element of the product. It reads a whole row and column from global memory. */
#include <cuda_runtime.h>

#include "naive.h"

enum { THREADS = 256 };

template <typename T>
static __global__ void multiply(const T *a, const T *b, T *product, int inner, int columns)
{
    const int row = blockIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
    if (column >= columns)
        return;
    T sum = 0;
    for (int k = 0; k < inner; k++)
        sum += a[row * inner + k] * b[k * columns + column];
    product[row * columns + column] = sum;
}

template <typename T>
static cudaError_t launch(const imgpipe_view *a, const imgpipe_view *b, const imgpipe_view *product)
{
    const int rows = a->shape.height, inner = a->shape.width, columns = b->shape.width;
    cudaLaunchConfig_t config = {};
    config.gridDim = dim3((columns + THREADS - 1) / THREADS, rows);
    config.blockDim = dim3(THREADS);
    return cudaLaunchKernelEx(&config, multiply<T>, static_cast<const T *>(a->data),
                              static_cast<const T *>(b->data), static_cast<T *>(product->data),
                              inner, columns);
}

cudaError_t naive_matmul(const imgpipe_view *a, const imgpipe_view *b, const imgpipe_view *product)
{
    return (a->shape.format == IMGPIPE_INT32 ? launch<int32_t> : launch<double>)(a, b, product);
}
