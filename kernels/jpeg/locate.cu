/* Finds where each block of a JPEG begins, and its DC, with a thread for each subsequence of the
 * stream.
 */
#include "kernels/cuda/together.cuh"
#include "kernels/jpeg/decode_launch.h"

/* A span is the subsequences of one block of threads. */
enum { SPAN = 256 };

/* A stream that has not settled by then is being read serially, which the CPU does better. */
enum { MAX_SEAM_ROUNDS = 16 };

struct Near {
    alignas(16) HuffmanTable tables[TABLE_COUNT];
    uint32_t words[SUBSEQ_WORDS + 1]
                  [SPAN]; /* a column for each subsequence, so no two share a bank */
};

/* Brings in the tables and each thread's subsequence. A thread beyond the stream gets an empty one.
 */
DEVICE Subsequence fetch_span(Near &near, const JpegDecodeJob &job, uint32_t index)
{
    copy_together(near.tables, job.tables, TABLE_COUNT);
    Subsequence subseq = {};
    subseq.is_first = true;
    if (index < job.stream.subseqs) {
        subseq = stream_subseq(&job.stream, job.frame.intervals, index);
#pragma unroll
        for (int i = 0; i < SUBSEQ_WORDS; i += 4) {
            const uint4 four = *(const uint4 *)(subseq.words + i);
            near.words[i][threadIdx.x] = four.x;
            near.words[i + 1][threadIdx.x] = four.y;
            near.words[i + 2][threadIdx.x] = four.z;
            near.words[i + 3][threadIdx.x] = four.w;
        }
        near.words[SUBSEQ_WORDS][threadIdx.x] = subseq.words[SUBSEQ_WORDS];
    }
    subseq.words = &near.words[0][threadIdx.x];
    subseq.stride = SPAN;
    __syncthreads();
    return subseq;
}

/*
 * Each thread guesses its entry, and reads again whenever its neighbour's exit says otherwise. Most
 * wrong readers fall into step within a subsequence. At worst, each round settles one more thread.
 */
static __global__ __launch_bounds__(SPAN) void settle_spans(const JpegDecodeJob *jobs)
{
    __shared__ Near near;
    __shared__ Handover exits[SPAN];
    const JpegDecodeJob &job = jobs[blockIdx.y];
    if (blockIdx.x * SPAN >= job.stream.subseqs)
        return;
    const uint32_t index = blockIdx.x * SPAN + threadIdx.x;
    const Subsequence subseq = fetch_span(near, job, index);
    const TableCycle cycle = job.frame.cycle;
    Handover entry = 0;
    uint32_t blocks = 0;
    bool stale = true;
    do {
        if (stale)
            exits[threadIdx.x] = subseq_skim(&subseq, near.tables, cycle, entry, &blocks);
        __syncthreads();
        const Handover given = threadIdx.x && !subseq.is_first ? exits[threadIdx.x - 1] : 0;
        stale = given != entry;
        entry = given;
    } while (__syncthreads_or(stale));

    if (index < job.stream.subseqs) {
        job.entries[index] = entry;
        job.exits[index] = exits[threadIdx.x];
        job.block_counts[index] = blocks;
    }
}

/* Reads on into a span from the one before, until in step. Returns whether it never was. */
DEVICE bool mend_seam(const JpegDecodeJob &job, const HuffmanTable *tables, uint32_t index)
{
    const TableCycle cycle = job.frame.cycle;
    Handover entry = job.exits[index - 1];
    for (const uint32_t end = imin(index + SPAN, job.stream.subseqs); index < end; index++) {
        const Subsequence subseq = stream_subseq(&job.stream, job.frame.intervals, index);
        if (subseq.is_first || entry == job.entries[index])
            return false;
        job.entries[index] = entry;
        entry = job.exits[index] =
            subseq_skim(&subseq, tables, cycle, entry, &job.block_counts[index]);
    }
    return true;
}

/* A thread may see the exit before its seam as it was or as it becomes. A change means a new round.
 */
static __global__ __launch_bounds__(SPAN) void settle_seams(const JpegDecodeJob *jobs)
{
    __shared__ __align__(16) HuffmanTable tables[TABLE_COUNT];
    const JpegDecodeJob &job = jobs[blockIdx.y];
    copy_together(tables, job.tables, TABLE_COUNT);
    bool moved = true;
    for (int round = 0; __syncthreads_or(moved); round++) {
        if (round == MAX_SEAM_ROUNDS) {
            *job.irregular = 1;
            return;
        }
        moved = false;
        for (uint32_t seam = (threadIdx.x + 1) * SPAN; seam < job.stream.subseqs;
             seam += SPAN * SPAN)
            moved |= mend_seam(job, tables, seam);
    }
    prefix_together(job.block_counts, job.stream.subseqs);
}

static __global__ __launch_bounds__(SPAN) void locate_blocks(const JpegDecodeJob *jobs)
{
    __shared__ Near near;
    const JpegDecodeJob &job = jobs[blockIdx.y];
    if (blockIdx.x * SPAN >= job.stream.subseqs)
        return;
    const uint32_t index = blockIdx.x * SPAN + threadIdx.x;
    const Subsequence subseq = fetch_span(near, job, index);
    if (index >= job.stream.subseqs)
        return;
    /* Counted from the interval's start, since the padding of those before may read as blocks. */
    const uint32_t block = subseq.interval * job.frame.interval_blocks + job.block_counts[index] -
                           job.block_counts[interval_first_subseq(&job.stream, subseq.interval)];
    uint32_t sums[MAX_PLANES];
    if (!subseq_locate(&subseq, near.tables, &job.frame, job.entries[index], index * SUBSEQ_BITS,
                       block, job.starts, sums))
        *job.irregular = 1;
    for (int plane = 0; plane < MAX_PLANES; plane++)
        job.dc_sums[plane][index] = sums[plane];
}

static __global__ __launch_bounds__(SPAN) void sum_dc(const JpegDecodeJob *jobs)
{
    const JpegDecodeJob &job = jobs[blockIdx.y];
    prefix_together(job.dc_sums[blockIdx.x], job.stream.subseqs);
}

cudaError_t launch_jpeg_locate(const JpegDecodeLaunch *batch, cudaStream_t stream)
{
    size_t spans = 0;
    for (unsigned i = 0; i < batch->count; i++)
        spans = size_max(spans, ceil_div(batch->staged[i].stream.subseqs, SPAN));
    const dim3 each_span((unsigned)spans, batch->count);
    TRY_LAUNCH(settle_spans, each_span, SPAN, 0, stream, batch->jobs);
    TRY_LAUNCH(settle_seams, dim3(1, batch->count), SPAN, 0, stream, batch->jobs);
    TRY_LAUNCH(locate_blocks, each_span, SPAN, 0, stream, batch->jobs);
    return launch(sum_dc, dim3(MAX_PLANES, batch->count), SPAN, 0, stream, batch->jobs);
}
