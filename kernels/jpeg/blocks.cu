/* From where a JPEG's blocks begin to its planes' samples, with no coefficients stored between. */
#include "kernels/cuda/together.cuh"
#include "kernels/jpeg/bytes.cuh"
#include "kernels/jpeg/dct.h"
#include "kernels/jpeg/decode_launch.h"
#include "kernels/jpeg/symbols.cuh"

/* The threads of a block take neighbours in one plane, which have much the same work. */
enum { BATCH = 128 };

HOST_DEVICE uint32_t plane_batches(const JpegPlaneJob &plane)
{
    return ((uint32_t)plane.blocks.width * (uint32_t)plane.blocks.height + BATCH - 1) / BATCH;
}

/* A thread's coefficients lie in pairs in shared memory, so that all are in a bank of its own. */
DEVICE uint32_t pair_offset(uint32_t place)
{
    return place / 2 * 2 * BATCH + place % 2;
}

DEVICE TokenReader scan_reader(const JpegScanJob &scan, int plane, bool is_dc, uint32_t bit)
{
    const uint32_t cycle = is_dc ? scan.layout.cycle.dc : scan.layout.cycle.ac;
    const uint32_t table = (is_dc ? 0 : FIRST_AC_TABLE) + (cycle >> scan.layout.slots[plane] & 1);
    return {scan.stream.words, bit, scan.tables->by_prefix[table], &scan.tables->codes[table]};
}

DEVICE uint32_t block_interval(const JpegScanJob &scan, uint32_t index)
{
    return scan.layout.intervals > 1 ? index / scan.layout.interval_blocks : 0;
}

/* Also gives the bit after it. */
DEVICE int read_dc(const JpegScanJob &scan, int plane, uint32_t index, uint32_t *bit)
{
    const BlockStart start = scan.starts[index];
    const uint32_t *sums = scan.dc_sums[plane];
    const uint32_t before = start.dc + sums[start.bit / SUBSEQ_BITS] -
                            sums[interval_first_subseq(&scan.stream, block_interval(scan, index))];
    TokenReader reader = scan_reader(scan, plane, true, start.bit);
    uint32_t bits;
    const uint32_t token = token_read(&reader, &bits);
    *bit = reader.bit;
    return iclamp((int)(before + (uint32_t)token_value(token, bits)), -MAGNITUDE_LIMIT,
                  MAGNITUDE_LIMIT);
}

DEVICE int magnitude_of(int value)
{
    return imin(value < 0 ? -value : value, MAGNITUDE_LIMIT);
}

/* Each kind of file has a reader, which gives a block dequantised, and the sum of its magnitudes.
 */
struct BaselineReader {
    enum { IS_PROGRESSIVE = false };
    alignas(16) HuffmanToken by_prefix[PREFIXES];
    uint32_t steps[BLOCK_AREA]; /* above 16 bits for the offset */

    MEMBER void fetch(const JpegDecodeJob &job, int plane)
    {
        copy_together(
            &by_prefix,
            (const HuffmanToken(*)[PREFIXES])scan_reader(*job.scans, plane, false, 0).by_prefix);
        if (threadIdx.x < BLOCK_AREA) {
            const uint32_t step = job.frame.planes[plane].steps[threadIdx.x];
            steps[threadIdx.x] = step >> 8 << 16 | pair_offset(step & 0xff);
        }
    }

    MEMBER int read(int block[BLOCK_AREA], int16_t *pairs, const JpegDecodeJob &job, int plane,
                    uint32_t x, uint32_t y) const
    {
        const JpegScanJob &scan = *job.scans;
        TokenReader reader = scan_reader(scan, plane, false, 0);
        reader.by_prefix = by_prefix;
        const uint32_t index = scan_block_index(&scan.layout, &job.frame, plane, x, y);
        const int dc = read_dc(scan, plane, index, &reader.bit) * (int)(steps[0] >> 16);
        int magnitude = magnitude_of(dc);
        pairs[0] = (int16_t)dc;
        if (job.planes[plane].side > 1)
            band_read(reader, 1, BLOCK_AREA, [&](uint32_t k, int value) {
                const uint32_t step = steps[k];
                value *= (int)(step >> 16);
                pairs[step & 0xffff] = (int16_t)value;
                magnitude += magnitude_of(value);
            });
#pragma unroll
        for (int i = 0; i < BLOCK_AREA; i++)
            block[i] = pairs[pair_offset(i)];
        return magnitude;
    }
};

/* Its coefficients stay in the stream's order until every scan has had its say. */
struct ProgressiveReader {
    enum { IS_PROGRESSIVE = true };
    int steps[BLOCK_AREA];

    MEMBER void fetch(const JpegDecodeJob &job, int plane)
    {
        if (threadIdx.x < BLOCK_AREA)
            steps[threadIdx.x] = (int)(job.frame.planes[plane].steps[threadIdx.x] >> 8);
    }

    DEVICE int dc_bit(const JpegScanJob &scan, uint32_t index)
    {
        const uint32_t interval = block_interval(scan, index);
        const uint32_t bit = interval_first_subseq(&scan.stream, interval) * SUBSEQ_BITS + index -
                             interval * scan.layout.interval_blocks;
        return (int)(stream_peek(scan.stream.words, 1, bit) >> 31);
    }

    DEVICE uint32_t take_highest(CoefficientSet &set)
    {
        const uint32_t high = (uint32_t)(set >> 32);
        const uint32_t k = (uint32_t)bit_length(high ? high : (uint32_t)set) + (high ? 31 : -1);
        set ^= CoefficientSet{1} << k;
        return k;
    }

    DEVICE void read_ac(int16_t *pairs, CoefficientSet &nonzero, const JpegScanJob &scan, int plane,
                        uint32_t index)
    {
        const BandStart start = scan.band_starts[index];
        const TokenReader reader = scan_reader(scan, plane, false, start / 2);
        const int unit = 1 << scan.layout.low_bit;
        if (scan.layout.kind == SCAN_AC) {
            if (start)
                band_read(reader, scan.layout.first_k, scan.layout.end_k,
                          [&](uint32_t k, int value) {
                              pairs[pair_offset(k)] = (int16_t)(value * unit);
                              nonzero |= CoefficientSet{value != 0} << k;
                          });
            return;
        }
        const CoefficientSet band = scan_band(&scan.layout);
        Refinement news = refinement_read(reader, !(start & 1), band, nonzero & band);
        nonzero |= news.added;
        for (CoefficientSet left = nonzero & band; left;) {
            const uint32_t k = take_highest(left);
            int16_t &coefficient = pairs[pair_offset(k)];
            const int old = coefficient, change = !old || news.corrections & 1 ? unit : 0;
            coefficient =
                (int16_t)(old < 0 || news.negative >> k & 1 ? old - change : old + change);
            news.corrections >>= old != 0;
        }
    }

    MEMBER int read(int block[BLOCK_AREA], int16_t *pairs, const JpegDecodeJob &job, int plane,
                    uint32_t x, uint32_t y) const
    {
        CoefficientSet nonzero = 0;
        int dc = 0;
        for (const JpegScanJob *scan = job.scans; scan < job.scans + job.scan_count; scan++) {
            if (!scan_has_plane(&scan->layout, plane))
                continue;
            const uint32_t index = scan_block_index(&scan->layout, &job.frame, plane, x, y);
            uint32_t bit;
            if (scan->layout.kind == SCAN_DC)
                dc = read_dc(*scan, plane, index, &bit) * (1 << scan->layout.low_bit);
            else if (scan->layout.kind == SCAN_DC_REFINEMENT)
                dc += dc_bit(*scan, index) << scan->layout.low_bit;
            else if (job.planes[plane].side > 1)
                read_ac(pairs, nonzero, *scan, plane, index);
        }
        dc = iclamp(dc, -MAGNITUDE_LIMIT, MAGNITUDE_LIMIT);
        int magnitude = 0;
#pragma unroll
        for (int k = 0; k < BLOCK_AREA; k++) {
            const int value = (k ? pairs[pair_offset(k)] : dc) * steps[k];
            block[zigzag_place(k)] = (int16_t)value;
            magnitude += magnitude_of(value);
        }
        return magnitude;
    }
};

template <int SIDE>
DEVICE bool store_samples(int block[BLOCK_AREA], const JpegPlaneJob &plane, uint32_t x, uint32_t y)
{
    const bool is_in_range = idct_block(block, SIDE);
    const uint32_t pitch = plane.pitch;
    uint8_t *to = plane.samples + ((size_t)y * pitch + x) * SIDE;
#pragma unroll
    for (int i = 0; i < SIDE * BLOCK_SIDE; i += BLOCK_SIDE, to += pitch) {
        const uint32_t four = pack_clamped(block + i);
        if (SIDE == BLOCK_SIDE)
            *(uint2 *)to = make_uint2(four, pack_clamped(block + i + 4));
        else if (SIDE == 4)
            *(uint32_t *)to = four;
        else if (SIDE == 2)
            *(uint16_t *)to = (uint16_t)four;
        else
            *to = (uint8_t)four;
    }
    return is_in_range;
}

template <typename Reader>
static __global__ __launch_bounds__(BATCH) void decode_blocks(const JpegDecodeJob *jobs)
{
    __shared__ Reader reader;
    __shared__ __align__(16) int16_t pairs[BLOCK_AREA * BATCH];
    const JpegDecodeJob &job = jobs[blockIdx.y];
    uint32_t batch = blockIdx.x;
    int index = 0;
    while (index < MAX_PLANES && batch >= plane_batches(job.planes[index]))
        batch -= plane_batches(job.planes[index++]);
    if (index == MAX_PLANES || job.is_progressive != (bool)Reader::IS_PROGRESSIVE)
        return;

    reader.fetch(job, index);
#pragma unroll
    for (unsigned i = 0; i < BLOCK_AREA / 8 * BATCH; i += BATCH)
        ((uint4 *)pairs)[i + threadIdx.x] = make_uint4(0, 0, 0, 0);
    __syncthreads();
    const JpegPlaneJob &plane = job.planes[index];
    const uint32_t place = batch * BATCH + threadIdx.x, across = (uint32_t)plane.blocks.width;
    if (place / across >= (uint32_t)plane.blocks.height ||
        *job.irregular) /* then starts may be missing */
        return;

    const uint32_t x = plane.blocks.x + place % across, y = plane.blocks.y + place / across;
    int block[BLOCK_AREA];
    const int magnitude = reader.read(block, &pairs[2 * threadIdx.x], job, index, x, y);
    const bool is_in_range = plane.side == BLOCK_SIDE
                                 ? store_samples<BLOCK_SIDE>(block, plane, x, y)
                             : plane.side == 4 ? store_samples<4>(block, plane, x, y)
                             : plane.side == 2 ? store_samples<2>(block, plane, x, y)
                                               : store_samples<1>(block, plane, x, y);
    if (!is_in_range || magnitude >= MAGNITUDE_LIMIT)
        *job.irregular = 1;
}

template <typename Reader>
static cudaError_t launch_for(const JpegDecodeLaunch *batch, cudaStream_t stream)
{
    const unsigned batches = largest(batch, [](auto &job) {
        const uint32_t count = plane_batches(job.planes[0]) + 2 * plane_batches(job.planes[1]);
        return job.is_progressive == (bool)Reader::IS_PROGRESSIVE ? count : 0;
    });
    return batches ? launch(decode_blocks<Reader>, dim3(batches, batch->count), BATCH, 0, stream,
                            batch->jobs)
                   : cudaSuccess;
}

cudaError_t launch_jpeg_blocks(const JpegDecodeLaunch *batch, cudaStream_t stream)
{
    const cudaError_t error = launch_for<BaselineReader>(batch, stream);
    return error ? error : launch_for<ProgressiveReader>(batch, stream);
}
