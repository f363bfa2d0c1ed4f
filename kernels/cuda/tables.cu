/* Turns each image's histogram into its table without a trip to the host. */
#include "kernels/cuda/device.cuh"
#include "kernels/cuda/launch.h"

enum { THREADS = 256 };

static __global__ void tables_kernel(Rule rule, Count *all_counts, uint8_t *tables)
{
    __shared__ Count near[THREADS];
    __shared__ Verdict verdict;
    const size_t first = (size_t)blockIdx.x * rule.bins;
    Count *counts = all_counts + first;
    if (rule.bins == THREADS) { /* the serial part should not wait on global memory */
        near[threadIdx.x] = counts[threadIdx.x];
        counts = near;
    }
    __syncthreads();
    if (threadIdx.x == 0)
        verdict = rule_judge(rule, counts);
    __syncthreads();
    for (int x = (int)threadIdx.x; x < rule.bins; x += THREADS)
        sample_set(tables, first + x, rule_is_wide(rule), rule_apply(rule, verdict, counts, x));
}

cudaError_t launch_tables(Rule rule, Count *counts, uint8_t *tables, unsigned count,
                          cudaStream_t stream)
{
    return launch(tables_kernel, dim3(count), THREADS, 0, stream, rule, counts, tables);
}

cudaError_t kernels_usable(void)
{
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, (const void *)tables_kernel);
}
