/* Turns each image's histogram into its table without a trip to the host. */
#include "kernels/cuda/launch.h"
#include "kernels/cuda/together.cuh"

enum { THREADS = 256, RUN = 16 };

/*
 * a / b, rounded as division is, in a third of the time. The first correction brings the quotient
 * within an ulp, and by Markstein's theorem the second then gives the nearest double.
 */
DEVICE double divide(double a, double b, double reciprocal)
{
    double quotient = a * reciprocal;
    UNROLL
    for (int i = 0; i < 2; i++)
        quotient = fma(fma(-quotient, b, a), reciprocal, quotient);
    return quotient;
}

/* The stores come last, or each level's loads would wait for the level before. */
DEVICE void add_levels(Dark *dark, Dark *results, int level, const double *shares,
                       const double *reciprocals)
{
    Dark run[RUN];
    UNROLL
    for (int i = 0; i < RUN; i++) {
        const double sum = otsu_add_level(dark, level + i, shares[i]);
        const double quotient = divide(sum, dark->share, reciprocals[i]);
        dark->mean = otsu_splits(*dark) ? quotient : dark->mean;
        run[i] = *dark;
    }
    UNROLL
    for (int i = 0; i < RUN; i++)
        results[i] = run[i];
}

/* otsu_level, with only the running means left to one thread. The first thread gets the result. */
DEVICE int otsu_together(const BinCount *counts, int bins)
{
    __shared__ Dark darks[THREADS];
    __shared__ double reciprocals[THREADS]; /* of the dark shares */
    __shared__ double values[THREADS];      /* the levels' shares, and then their scores */
    const int own = (int)threadIdx.x;
    BinCount total = 0, weighted = 0;
    for (int i = own; i < bins; i += THREADS) {
        total += counts[i];
        weighted += counts[i] * (BinCount)i;
    }
    const double scale = 1.0 / (double)sum_together(total).total;
    const double mean = (double)sum_together(weighted).total * scale;
    Dark dark = {0, 0};
    double best_score = 0;
    int best = 0;
    for (int first = 0; first < bins; first += THREADS) {
        values[own] = (double)counts[first + own] * scale;
        __syncthreads();
        double dark_share = first ? darks[THREADS - 1].share : 0;
#pragma unroll 8
        for (int i = 0; i <= own; i++)
            dark_share += values[i];
        reciprocals[own] = 1 / dark_share;
        __syncthreads();
        for (int i = 0; own == 0 && i < THREADS; i += RUN)
            add_levels(&dark, darks + i, first + i, values + i, reciprocals + i);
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

static __global__ void tables_kernel(Rule rule, BinCount *all_counts, int copies, uint8_t *tables)
{
    __shared__ BinCount near[THREADS];
    __shared__ Ruling ruling;
    const size_t first = (size_t)blockIdx.x * rule.bins;
    BinCount *counts = all_counts + first * copies;
    if (rule.bins == THREADS) { /* the serial part should not wait on global memory */
        BinCount sum = 0;
#pragma unroll 16
        for (int copy = 0; copy < copies; copy++)
            sum += counts[copy * THREADS + threadIdx.x];
        near[threadIdx.x] = sum;
        counts = near;
    }
    __syncthreads();
    const int level = rule.kind == RULE_OTSU ? otsu_together(counts, rule.bins) : 0;
    if (threadIdx.x == 0)
        ruling = rule.kind == RULE_OTSU ? Ruling{level, 0, 0} : rule_judge(rule, counts);
    __syncthreads();
    for (int x = (int)threadIdx.x; x < rule.bins; x += THREADS)
        sample_set(tables, first + x, rule_is_16bit(rule), rule_apply(rule, ruling, counts, x));
}

cudaError_t launch_tables(Rule rule, BinCount *counts, int copies, uint8_t *tables, unsigned count,
                          cudaStream_t stream)
{
    return launch(tables_kernel, dim3(count), THREADS, 0, stream, rule, counts, copies, tables);
}

cudaError_t kernels_usable(void)
{
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, (const void *)tables_kernel);
}
