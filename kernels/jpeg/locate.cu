/* Finds where each block of a scan begins, and checks its symbols, with a thread for each
 * subsequence. */
#include "kernels/cuda/together.cuh"
#include "kernels/jpeg/skim.cuh"

/* The first threads of a block read the end of the span before, so as to enter its own in step. */
enum { THREADS = 192, LEAD = THREADS - SPAN };

/* A stream that has not settled by then is being read serially, which the CPU does better. */
enum { MAX_SEAM_ROUNDS = 16 };

/* Far beyond any picture's, and well short of where libjpeg gives up. */
enum { DC_SUM_LIMIT = 1 << 29 };

struct Near {
    alignas(16) HuffmanToken by_prefix[LOOKUP_COUNT][PREFIXES];
    uint32_t words[SUBSEQ_WORDS + 1][THREADS]; /* a column for each subsequence, and so a bank */
};

/* The scan that this block of threads has a span of, and its thread's subsequence. */
DEVICE const JpegScanJob &find_span(const JpegDecodeJob &job, uint32_t *index)
{
    const JpegScanJob *scan = &job.scans[job.scan_count - 1];
    while (scan->first_span > blockIdx.x)
        scan--;
    *index = (blockIdx.x - scan->first_span) * SPAN + threadIdx.x - LEAD;
    return *scan;
}

DEVICE void fetch_span(Near &near, const JpegScanJob &scan, uint32_t index)
{
    if (scan.layout.kind == SCAN_BASELINE)
        copy_together(near.by_prefix, scan.tables->by_prefix, LOOKUP_COUNT);
    else if (scan.layout.kind == SCAN_DC)
        copy_together(near.by_prefix, scan.tables->by_prefix, FIRST_AC_TABLE);
    else
        copy_together(&near.by_prefix[FIRST_AC_TABLE], &scan.tables->by_prefix[FIRST_AC_TABLE]);
    if (index >= scan.stream.subseqs)
        return;
    const uint32_t *words = scan.stream.words + (size_t)index * SUBSEQ_WORDS;
#pragma unroll
    for (int i = 0; i < SUBSEQ_WORDS; i += 4) {
        const uint4 four = *(const uint4 *)(words + i);
        near.words[i][threadIdx.x] = four.x;
        near.words[i + 1][threadIdx.x] = four.y;
        near.words[i + 2][threadIdx.x] = four.z;
        near.words[i + 3][threadIdx.x] = four.w;
    }
    near.words[SUBSEQ_WORDS][threadIdx.x] = words[SUBSEQ_WORDS];
}

template <uint32_t STRIDE>
DEVICE Handover skim(const JpegScanJob &scan, Skimmer<STRIDE> reader, uint32_t length,
                     uint32_t *blocks)
{
    *blocks = scan.layout.kind == SCAN_AC ? reader.template count_blocks<true>(length)
                                          : reader.template count_blocks<false>(length);
    return reader.leave(length);
}

/*
 * Each subsequence's entry is guessed, and it is read again whenever its neighbour's exit says
 * otherwise. Most wrong readers fall into step within one. At worst, each round settles one more.
 * Those that are to be read queue up, so that late rounds keep only one warp busy.
 */
static __global__ __launch_bounds__(THREADS) void settle_spans(const JpegDecodeJob *jobs)
{
    struct Task {
        Handover entry;
        uint16_t column, length;
    };
    __shared__ Near near;
    __shared__ Task queue[THREADS];
    __shared__ Handover exits[THREADS];
    const JpegDecodeJob &job = jobs[blockIdx.y];
    if (blockIdx.x >= job.spans)
        return;
    uint32_t index;
    const JpegScanJob &scan = find_span(job, &index);
    fetch_span(near, scan, index);
    const Subsequence subseq = scan_subseq(scan, index);
    Task own = {0, (uint16_t)threadIdx.x, (uint16_t)subseq.bits};
    queue[threadIdx.x] = own;
    for (uint32_t count = THREADS; count;) {
        __syncthreads();
        if (threadIdx.x < count) {
            const Task task = queue[threadIdx.x];
            uint32_t blocks;
            exits[task.column] =
                skim<THREADS>(scan, {scan, near.by_prefix, &near.words[0][task.column], task.entry},
                              task.length, &blocks);
            if (task.column >= LEAD && task.length)
                scan.block_counts[index - threadIdx.x + task.column] = blocks;
        }
        __syncthreads();
        const Handover given = threadIdx.x && !subseq.is_first ? exits[threadIdx.x - 1] : 0;
        const bool is_stale = given != own.entry;
        const Sums<uint32_t> stale = sum_together<uint32_t>(is_stale);
        own.entry = given;
        if (is_stale)
            queue[stale.before] = own;
        count = stale.total;
    }
    if (threadIdx.x >= LEAD && subseq.bits) {
        scan.entries[index] = own.entry;
        scan.exits[index] = exits[threadIdx.x];
    }
}

/* Reads on into a span from the one before, until in step. Returns whether it never was. */
DEVICE bool mend_seam(const JpegScanJob &scan, uint32_t index)
{
    Handover entry = scan.exits[index - 1];
    for (const uint32_t end = imin(index + SPAN, scan.stream.subseqs); index < end; index++) {
        if (entry == scan.entries[index])
            return false;
        const Subsequence subseq = scan_subseq(scan, index);
        if (subseq.is_first)
            return false;
        const uint32_t *words = scan.stream.words + (size_t)index * SUBSEQ_WORDS;
        scan.entries[index] = entry;
        entry = scan.exits[index] = skim<1>(scan, {scan, scan.tables->by_prefix, words, entry},
                                            subseq.bits, &scan.block_counts[index]);
    }
    return true;
}

/* A thread may see the exit before its seam as it was or as it becomes. A change means a new round.
 */
static __global__ __launch_bounds__(THREADS) void settle_seams(const JpegDecodeJob *jobs)
{
    const JpegDecodeJob &job = jobs[blockIdx.y];
    if (blockIdx.x >= job.scan_count || !scan_synchronises(&job.scans[blockIdx.x].layout))
        return;
    const JpegScanJob &scan = job.scans[blockIdx.x];
    bool moved = true;
    for (int round = 0; __syncthreads_or(moved); round++) {
        if (round == MAX_SEAM_ROUNDS) {
            *job.irregular = 1;
            return;
        }
        moved = false;
        for (uint32_t seam = (threadIdx.x + 1) * SPAN; seam < scan.stream.subseqs;
             seam += THREADS * SPAN)
            moved |= mend_seam(scan, seam);
    }
    prefix_together(scan.block_counts, scan.stream.subseqs);
}

/* Records each block, and sums each plane's DC differences. Returns the next block's index. */
DEVICE uint32_t note_blocks(const JpegScanJob &scan, Skimmer<THREADS> &reader, uint32_t index,
                            uint32_t length, uint32_t block, uint32_t end)
{
    const uint32_t cb = scan.layout.slots[1], cr = scan.layout.slots[2],
                   slots = scan.layout.slots[3];
    BlockStart *starts = scan.starts;
    uint32_t slot = block % slots, y_sum = 0, cb_sum = 0, cr_sum = 0;
    while (reader.bit < length && (block < end || reader.k)) {
        const uint32_t bit = reader.bit, k = reader.k, token = reader.step();
        if (k)
            continue;
        const BlockStart start = {index * SUBSEQ_BITS + bit, slot < cb   ? y_sum
                                                             : slot < cr ? cb_sum
                                                                         : cr_sum};
        const uint32_t sum = start.dc + (uint32_t)token_value(token, reader.bits);
        *(uint2 *)&starts[block++] = make_uint2(start.bit, start.dc);
        y_sum = slot < cb ? sum : y_sum;
        cb_sum = slot >= cb && slot < cr ? sum : cb_sum;
        cr_sum = slot >= cr ? sum : cr_sum;
        slot = slot + 1 == slots ? 0 : slot + 1;
    }
    scan.dc_sums[0][index] = y_sum;
    scan.dc_sums[1][index] = cb_sum;
    scan.dc_sums[2][index] = cr_sum;
    return block;
}

/* Records each block that is not empty, and its coefficients. Returns the next block's index. */
DEVICE uint32_t note_bands(const JpegScanJob &scan, Skimmer<THREADS> &reader, uint32_t index,
                           uint32_t length, uint32_t block, uint32_t end, CoefficientSet *nonzero)
{
    BandStart *starts = scan.band_starts;
    CoefficientSet found = 0;
    while (reader.bit < length && (block < end || reader.k != reader.first_k)) {
        const uint32_t k = reader.k;
        if (k == reader.first_k)
            starts[block++] = 2 * (index * SUBSEQ_BITS + reader.bit) + 1;
        const uint32_t token = reader.step(), next = k + token_advance(token);
        if (next <= reader.end_k && token_value_bits(token))
            found |= CoefficientSet{1} << (next - 1);
        if (found && (next >= reader.end_k || reader.bit >= length) && block - 1 < end) {
            atomicOr(&nonzero[block - 1], found);
            found = 0;
        }
        if (token_advance(token) == BLOCK_AREA)
            block += token_run(token, reader.bits);
    }
    return block;
}

/* Reads each subsequence again, now that its entry and the index of its first block are known. */
static __global__ __launch_bounds__(THREADS) void locate_blocks(const JpegDecodeJob *jobs)
{
    __shared__ Near near;
    const JpegDecodeJob &job = jobs[blockIdx.y];
    if (blockIdx.x >= job.spans)
        return;
    uint32_t index;
    const JpegScanJob &scan = find_span(job, &index);
    fetch_span(near, scan, index);
    __syncthreads();
    if (threadIdx.x < LEAD || index >= scan.stream.subseqs)
        return;
    const Subsequence subseq = scan_subseq(scan, index);
    Skimmer<THREADS> reader(scan, near.by_prefix, &near.words[0][threadIdx.x], scan.entries[index]);
    /* Counted from the interval's start, since the padding of those before may read as blocks. */
    uint32_t block = subseq.interval * scan.layout.interval_blocks + scan.block_counts[index] -
                     scan.block_counts[interval_first_subseq(&scan.stream, subseq.interval)];
    const uint32_t end = scan_interval_end(&scan.layout, subseq.interval);
    if (scan.layout.kind == SCAN_AC)
        block = note_bands(scan, reader, index, subseq.bits, block, end,
                           job.planes[scan_plane(&scan.layout)].nonzero);
    else
        block = note_blocks(scan, reader, index, subseq.bits, block, end);
    if (!reader.ends_well(subseq, block, end))
        *job.irregular = 1;
}

static __global__ __launch_bounds__(THREADS) void sum_dc(const JpegDecodeJob *jobs)
{
    const JpegDecodeJob &job = jobs[blockIdx.y];
    const int plane = (int)blockIdx.x;
    const JpegScanJob *scan = job.scans;
    if (plane >= job.frame.plane_count)
        return;
    while (!scan_has_plane(&scan->layout, plane)) /* a plane's first scan gives its DC */
        scan++;
    uint32_t *sums = scan->dc_sums[plane];
    prefix_together(sums, scan->stream.subseqs);
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < scan->stream.subseqs; i += THREADS)
        if (sums[i] + DC_SUM_LIMIT >= 2 * DC_SUM_LIMIT)
            *job.irregular = 1;
}

cudaError_t launch_jpeg_locate(const JpegDecodeLaunch *batch, cudaStream_t stream)
{
    const dim3 each_span(largest(batch, [](auto &job) { return job.spans; }), batch->count);
    const dim3 each_scan(largest(batch, [](auto &job) { return job.scan_count; }), batch->count);
    TRY_LAUNCH(settle_spans, each_span, THREADS, 0, stream, batch->jobs);
    TRY_LAUNCH(settle_seams, each_scan, THREADS, 0, stream, batch->jobs);
    TRY_LAUNCH(locate_blocks, each_span, THREADS, 0, stream, batch->jobs);
    return launch(sum_dc, dim3(MAX_PLANES, batch->count), THREADS, 0, stream, batch->jobs);
}
