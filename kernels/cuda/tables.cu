/* Turns each image's histogram into its table without a trip to the host. */
#include "kernels/cuda/launch.h"
#include "kernels/cuda/together.cuh"

enum { THREADS = 256 };

/* otsu_level, with only the running means left to one thread. The first thread gets the result. */
DEVICE int otsu_together(const Count *counts, int bins)
{
    __shared__ Dark darks[THREADS];
    __shared__ double values[THREADS]; /* the levels' shares, and then their scores */
    const int own = (int)threadIdx.x;
    Count total = 0, weighted = 0;
    for (int i = own; i < bins; i += THREADS) {
        total += counts[i];
        weighted += counts[i] * (Count)i;
    }
    const double scale = 1.0 / (double)sum_together(total).total;
    const double mean = (double)sum_together(weighted).total * scale;
    Dark dark = {0, 0};
    double best_score = 0;
    int best = 0;
    for (int first = 0; first < bins; first += THREADS) {
        values[own] = (double)counts[first + own] * scale;
        __syncthreads();
#pragma unroll 4
        for (int i = 0; own == 0 && i < THREADS; i++)
            darks[i] = dark = otsu_add_level(dark, first + i, values[i]);
        __syncthreads();
        values[own] = otsu_score(darks[own], mean);
        __syncthreads();
#pragma unroll 8
        for (int i = 0; own == 0 && i < THREADS; i++) {
            best = values[i] > best_score ? first + i : best;
            best_score = values[i] > best_score ? values[i] : best_score;
        }
        __syncthreads();
    }
    return best;
}

static __global__ void tables_kernel(Rule rule, Count *all_counts, int copies, uint8_t *tables)
{
    __shared__ Count near[THREADS];
    __shared__ Verdict verdict;
    const size_t first = (size_t)blockIdx.x * rule.bins;
    Count *counts = all_counts + first * copies;
    if (rule.bins == THREADS) { /* the serial part should not wait on global memory */
        Count sum = 0;
#pragma unroll 8
        for (int copy = 0; copy < copies; copy++)
            sum += counts[copy * THREADS + threadIdx.x];
        near[threadIdx.x] = sum;
        counts = near;
    }
    __syncthreads();
    const int level = rule.kind == RULE_OTSU ? otsu_together(counts, rule.bins) : 0;
    if (threadIdx.x == 0)
        verdict = rule.kind == RULE_OTSU ? Verdict{level, 0, 0} : rule_judge(rule, counts);
    __syncthreads();
    for (int x = (int)threadIdx.x; x < rule.bins; x += THREADS)
        sample_set(tables, first + x, rule_is_wide(rule), rule_apply(rule, verdict, counts, x));
}

cudaError_t launch_tables(Rule rule, Count *counts, int copies, uint8_t *tables, unsigned count,
                          cudaStream_t stream)
{
    return launch(tables_kernel, dim3(count), THREADS, 0, stream, rule, counts, copies, tables);
}

cudaError_t kernels_usable(void)
{
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, (const void *)tables_kernel);
}
