/* What the kernels for PNG and TIFF share. */
#ifndef KERNELS_LOSSLESS_JOB_CUH
#define KERNELS_LOSSLESS_JOB_CUH

#include "kernels/cuda/together.cuh"
#include "kernels/lossless/job.h"

constexpr uint32_t NOWHERE = UINT32_MAX;

/*
 * A cell stands for a byte that is being inflated. It is that byte with this mark, or the distance
 * back to its like, or 0 for the same as the cell before. A stretch's first cell is never 0.
 */
enum { LITERAL_CELL = 0xff00, CELL_STRETCH = 512 };

DEVICE uint32_t least(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

DEVICE uint32_t strip_plain_size(const LosslessJob &job, uint32_t strip)
{
    return least(job.strip_size, job.plain_size - strip * job.strip_size);
}

/* The same answer for a whole block, even while another sets the flag. */
DEVICE bool is_given_up(const LosslessJob &job)
{
    return __syncthreads_or((int)*(volatile uint32_t *)job.irregular);
}

/*
 * Pointer jumping: replaces each of the first `count` links with follow(link) while it is_open.
 * Every round halves each way, and reads all links before it changes any.
 */
template <int THREADS, int EACH, typename Link, typename IsOpen, typename Follow>
DEVICE void jump_together(Link *links, uint32_t count, IsOpen is_open, Follow follow)
{
    uint32_t own[EACH];
    UNROLL
    for (uint32_t i = 0; i < EACH; i++)
        own[i] = i * THREADS + threadIdx.x < count ? links[i * THREADS + threadIdx.x] : 0;
    bool goes_on;
    do {
        uint32_t changed = 0;
        goes_on = false;
        UNROLL
        for (uint32_t i = 0; i < EACH; i++)
            if (is_open(own[i])) {
                own[i] = follow(own[i]);
                changed |= 1U << i;
                goes_on |= is_open(own[i]);
            }
        __syncthreads();
        UNROLL
        for (uint32_t i = 0; i < EACH; i++)
            if (changed >> i & 1)
                links[i * THREADS + threadIdx.x] = (Link)own[i];
    } while (__syncthreads_or(goes_on));
}

/* Runs a kernel with a row of blocks for each job, as long as the longest that `blocks` asks for.
 */
template <typename Count>
static cudaError_t launch_rows(void (*kernel)(const LosslessJob *), const LosslessLaunch *batch,
                               unsigned threads, Count blocks)
{
    size_t most = 0;
    for (unsigned i = 0; i < batch->count; i++)
        most = size_max(most, blocks(batch->staged[i]));
    return most ? launch(kernel, dim3((unsigned)most, batch->count), threads, 0, batch->stream,
                         batch->jobs)
                : cudaSuccess;
}

#define TRY_ROWS(...) TRY_CUDA(launch_rows(__VA_ARGS__))

#endif
