/* Makes a JPEG's lookup tables, turns its streams' bytes into words, and clears its marks. */
#include "kernels/cuda/together.cuh"
#include "kernels/jpeg/decode_launch.h"

enum { THREADS = 256, VECTORS_PER_THREAD = 8 };

/* A larger coefficient would not fit libjpeg's 16 bits. */
enum { MAX_COEFFICIENT_BITS = 14 };

DEVICE HuffmanToken symbol_token(const ScanLayout &scan, bool is_dc, int symbol, int length)
{
    const int size = symbol & 15, run = symbol >> 4;
    if (is_dc)
        return token_make(length, size, 1);
    if (!size && symbol != SYMBOL_16_ZEROS)
        return token_make(length, scan.kind == SCAN_BASELINE ? 0 : run, BLOCK_AREA);
    const int largest =
        scan.kind == SCAN_AC_REFINEMENT ? 1 : MAX_COEFFICIENT_BITS - (int)scan.low_bit;
    return size > largest ? (HuffmanToken)TOKEN_INVALID : token_make(length, size, run + 1);
}

/* A thread for each rank. */
DEVICE void rank_codes(HuffmanCodes &codes, const HuffmanSpec &spec, const ScanLayout &scan,
                       bool is_dc)
{
    const int own = (int)threadIdx.x;
    int code = 0, rank = 0, own_length = 1;
#pragma unroll
    for (int length = 1; length <= LONGEST_CODE; length++) {
        code = 2 * code + spec.counts[length];
        rank += spec.counts[length];
        own_length += own >= rank;
        if (own == length) {
            codes.ceilings[length - 1] = (uint32_t)code << (LONGEST_CODE - length);
            codes.ranks[length - 1] = rank - code;
        }
    }
    codes.by_rank[own] = own < rank ? symbol_token(scan, is_dc, spec.symbols[own], own_length) : 0;
}

/* The first bits that lead to an entry, and how many of them it depends on. */
DEVICE uint32_t prefix_at(int index, int *known)
{
    const uint32_t tail = (uint32_t)(index + TAIL_OFFSET) << 16;
    *known = (int)(tail >> (32 - SHORT_CODE)) < index ? LONGEST_CODE : SHORT_CODE;
    return *known == LONGEST_CODE ? tail : (uint32_t)index << (32 - SHORT_CODE);
}

/* Adds to a token the symbols after it whose codes lie within the known bits. */
DEVICE HuffmanToken group_token(const HuffmanToken *by_prefix, uint32_t token, uint32_t bits,
                                int known)
{
    int taken = (int)token_bits(token), advance = (int)token_advance(token);
    while (token && advance <= GROUP_REACH && taken < known) {
        token = by_prefix[prefix_index(bits << taken)];
        const int end = taken + (int)token_bits(token);
        if (token == TOKEN_INVALID || end - (int)token_value_bits(token) > known || end > 31)
            break;
        taken = end;
        advance += (int)token_advance(token);
    }
    return token_make(taken, 0, advance);
}

DEVICE void make_table(const JpegScanJob &scan, int table)
{
    __shared__ __align__(16) HuffmanCodes codes;
    __shared__ __align__(16) HuffmanToken by_prefix[PREFIXES];
    const bool is_dc = table < FIRST_AC_TABLE;
    const uint32_t cycle = is_dc ? scan.layout.cycle.dc : scan.layout.cycle.ac;
    const bool is_used = is_dc ? scan_has_dc_symbols(&scan.layout) : scan.layout.end_k > 1;
    if (!is_used || (table % 2 && !cycle))
        return;
    rank_codes(codes, scan.specs[table], scan.layout, is_dc);
    __syncthreads();
    int known;
    for (int i = (int)threadIdx.x; i < PREFIXES; i += THREADS) {
        const uint32_t bits = prefix_at(i, &known);
        const int length = huffman_length(&codes, bits, 0);
        by_prefix[i] = length > known ? 0 : (HuffmanToken)huffman_search(&codes, bits, length);
    }
    __syncthreads();
    copy_together(&scan.tables->codes[table], &codes);
    copy_together(&scan.tables->by_prefix[table], &by_prefix);
    if (is_dc || scan.layout.kind != SCAN_BASELINE)
        return;
    for (int i = (int)threadIdx.x; i < PREFIXES; i += THREADS) {
        const uint32_t bits = prefix_at(i, &known);
        scan.tables->by_prefix[table + 2][i] = group_token(by_prefix, by_prefix[i], bits, known);
    }
}

/* The first `tables` blocks of threads make one each, and the rest share the other work. */
static __global__ __launch_bounds__(THREADS) void prepare_scans(const JpegDecodeJob *jobs,
                                                                unsigned tables)
{
    const JpegDecodeJob &job = jobs[blockIdx.y];
    if (blockIdx.x < tables) {
        if (blockIdx.x / TABLE_COUNT < job.scan_count)
            make_table(job.scans[blockIdx.x / TABLE_COUNT], (int)(blockIdx.x % TABLE_COUNT));
        return;
    }
    const uint32_t first = (blockIdx.x - tables) * THREADS + threadIdx.x;
    const uint32_t step = (gridDim.x - tables) * THREADS;
    uint4 *streams = (uint4 *)job.streams, *marks = (uint4 *)job.marks;
    for (uint32_t i = first, end = job.stream_vectors; i < end; i += step) {
        const uint4 four = streams[i];
        streams[i] = make_uint4(swap_bytes(four.x), swap_bytes(four.y), swap_bytes(four.z),
                                swap_bytes(four.w));
    }
    for (uint32_t i = first, end = job.mark_vectors; i < end; i += step)
        marks[i] = make_uint4(0, 0, 0, 0);
}

cudaError_t launch_jpeg_prepare(const JpegDecodeLaunch *batch, cudaStream_t stream)
{
    const unsigned tables = largest(batch, [](auto &job) { return job.scan_count * TABLE_COUNT; });
    const unsigned others = largest(batch, [](auto &job) {
        return ceil_div(size_max(job.stream_vectors, job.mark_vectors),
                        THREADS * VECTORS_PER_THREAD);
    });
    return launch(prepare_scans, dim3(tables + others, batch->count), THREADS, 0, stream,
                  batch->jobs, tables);
}
