/*
 * Finds where each block of an AC refinement begins. What its bits mean depends on which of that
 * block's coefficients are 0, so readers never fall into step, and one thread must walk the whole
 * scan. The others lay out a stretch at a time, so that a symbol costs it only two lookups.
 */
#include "kernels/cuda/together.cuh"
#include "kernels/jpeg/decode_launch.h"
#include "kernels/jpeg/symbols.cuh"

/* A stretch has a block for each thread, unless its window of bits runs out first. */
enum { THREADS = 128, WINDOW = 8192 };

/* 63 codes with their signs, the end of a block with its run, and what a reader peeks at. */
enum { MAX_BLOCK_BITS = 1152 };

struct Stretch {
    alignas(16) HuffmanToken by_prefix[PREFIXES];
    /* For a symbol that would begin at each bit. A block's end advances by 64 and its run's bits.
     */
    alignas(4) uint8_t advances[WINDOW], lengths[WINDOW];
    uint32_t words[WINDOW / 32 + 1];
    /* For each block, the corrections before its z-th zero. [0] is the z that ends the block. */
    alignas(4) uint8_t corrections[THREADS][BLOCK_AREA + 4];
    BandStart starts[THREADS];
    uint32_t blocks, bit, run; /* where the walk has stopped */
};

DEVICE void lay_out_symbols(Stretch &stretch, const HuffmanCodes *codes, uint32_t count)
{
    for (uint32_t bit = 4 * threadIdx.x; bit < count; bit += 4 * THREADS) {
        const uint32_t bits = stream_peek(stretch.words, 1, bit);
        uint32_t advances = 0, lengths = 0;
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const uint32_t token = huffman_token(stretch.by_prefix, codes, bits << i);
            const uint32_t advance = token_advance(token);
            advances |= (advance < BLOCK_AREA ? advance : BLOCK_AREA + token_value_bits(token))
                        << 8 * i;
            lengths |= token_bits(token) << 8 * i;
        }
        *(uint32_t *)&stretch.advances[bit] = advances;
        *(uint32_t *)&stretch.lengths[bit] = lengths;
    }
}

DEVICE void lay_out_block(uint8_t *corrections, CoefficientSet band, CoefficientSet old)
{
    const uint32_t all = set_size(old);
#pragma unroll
    for (int z = 0; z <= BLOCK_AREA; z += 4)
        *(uint32_t *)&corrections[z] = all * 0x01010101;
    const CoefficientSet zeros = band & ~old;
    uint32_t z = 0, passed = 0;
#pragma unroll
    for (int k = 1; k < BLOCK_AREA; k++) {
        passed += (uint32_t)(old >> k & 1);
        if (zeros >> k & 1)
            corrections[++z] = (uint8_t)passed;
    }
    corrections[0] =
        (uint8_t)(z + (old > zeros)); /* unless the band ends with a zero, a symbol ends it */
}

/* Passes over `count` blocks, or those that begin no later than the bit `last`. */
DEVICE void walk(Stretch &stretch, uint32_t bit, uint32_t run, uint32_t count, uint32_t last)
{
    uint32_t block = 0, advance = stretch.advances[bit], length = stretch.lengths[bit];
    for (; block < count && bit <= last; block++) {
        const uint8_t *corrections = stretch.corrections[block];
        stretch.starts[block] = 2 * bit + !run;
        if (run) {
            run--;
            bit += corrections[BLOCK_AREA];
            advance = stretch.advances[bit];
            length = stretch.lengths[bit];
            continue;
        }
        const uint32_t end = corrections[0];
        uint32_t z = 0, symbols_end = bit, taken, value_end;
        do { /* the next symbol is fetched before the branch, since the next block wants it too */
            taken = advance;
            value_end = bit + length;
            symbols_end += length;
            z = imin(z + advance, BLOCK_AREA);
            bit = symbols_end + corrections[z];
            advance = stretch.advances[bit];
            length = stretch.lengths[bit];
        } while (z < end);
        if (taken > BLOCK_AREA) {
            const uint32_t size = taken - BLOCK_AREA;
            run =
                (1U << size) - 1 + (stream_peek(stretch.words, 1, value_end - size) >> (32 - size));
        }
    }
    stretch.blocks = block;
    stretch.bit = bit;
    stretch.run = run;
}

/* One scan's share of the work. All its threads hold the same numbers. */
struct Refiner {
    Stretch &stretch;
    JpegScanJob &scan;
    const JpegScanJob *earlier; /* the plane's last refinement before this, or NULL */
    volatile CoefficientSet *nonzero;
    uint32_t block, bit, run;

    MEMBER void wait_for(uint32_t blocks) const
    {
        if (earlier && !threadIdx.x) {
            while (*(const volatile uint32_t *)&earlier->refined < blocks)
                pause_briefly();
            __threadfence();
        }
        __syncthreads();
    }

    MEMBER void announce(uint32_t blocks) const
    {
        if (!threadIdx.x) {
            __threadfence();
            *(volatile uint32_t *)&scan.refined = blocks;
        }
    }

    /* Takes one block at least, of an interval that ends with these. Returns whether all is sound.
     */
    MEMBER bool take_stretch(uint32_t end_block, uint32_t end_bit)
    {
        const uint32_t base = bit / 32 * 32, count = imin(end_block - block, THREADS);
        const uint32_t last = imin(end_bit - base, WINDOW - MAX_BLOCK_BITS);
        for (uint32_t i = threadIdx.x; i <= (last + MAX_BLOCK_BITS + 31) / 32; i += THREADS)
            stretch.words[i] = scan.stream.words[base / 32 + i];
        wait_for(block + count);
        const HuffmanCodes *codes = &scan.tables->codes[FIRST_AC_TABLE];
        const CoefficientSet band = scan_band(&scan.layout);
        const CoefficientSet before = threadIdx.x < count ? nonzero[block + threadIdx.x] : 0;
        lay_out_symbols(stretch, codes, last + MAX_BLOCK_BITS);
        lay_out_block(stretch.corrections[threadIdx.x], band, before & band);
        __syncthreads();
        if (!threadIdx.x)
            walk(stretch, bit - base, run, count, last);
        __syncthreads();

        bool is_sound = true;
        if (threadIdx.x < stretch.blocks) {
            const BandStart start = stretch.starts[threadIdx.x];
            const Refinement refinement =
                refinement_read({stretch.words, start / 2, stretch.by_prefix, codes}, !(start & 1),
                                band, before & band);
            scan.band_starts[block + threadIdx.x] = start + 2 * base;
            nonzero[block + threadIdx.x] = before | refinement.added;
            is_sound = refinement.is_sound;
        }
        block += stretch.blocks;
        bit = base + stretch.bit;
        run = stretch.run;
        is_sound = !__syncthreads_or(!is_sound);
        announce(block);
        return is_sound && bit <= end_bit;
    }

    MEMBER bool take_scan()
    {
        for (uint32_t interval = 0; interval < scan.layout.intervals; interval++) {
            const uint32_t end_block = scan_interval_end(&scan.layout, interval);
            const uint32_t end_bit = 8 * scan.stream.ends[interval];
            bit = interval_first_subseq(&scan.stream, interval) * SUBSEQ_BITS;
            while (block < end_block)
                if (!take_stretch(end_block, end_bit))
                    return false;
            if (run || bit + 8 <= end_bit)
                return false;
        }
        return true;
    }
};

/*
 * A plane's refinements run at once, each a stretch behind the one before. Blocks of threads take
 * them in the order in which they start, so none waits for one that is not yet running.
 */
static __global__ __launch_bounds__(THREADS) void walk_refinements(JpegDecodeJob *jobs)
{
    __shared__ Stretch stretch;
    __shared__ uint32_t ticket;
    JpegDecodeJob &job = jobs[blockIdx.y];
    if (blockIdx.x >= job.refinements)
        return;
    if (!threadIdx.x)
        ticket = atomicAdd(&job.refinements_begun, 1U);
    __syncthreads();
    JpegScanJob *scan = job.scans;
    for (uint32_t left = ticket; scan->layout.kind != SCAN_AC_REFINEMENT || left--;)
        scan++;
    const int plane = scan_plane(&scan->layout);
    Refiner refiner = {stretch, *scan, nullptr, job.planes[plane].nonzero, 0, 0, 0};
    for (const JpegScanJob *other = job.scans; other < scan; other++)
        if (other->layout.kind == SCAN_AC_REFINEMENT && scan_has_plane(&other->layout, plane))
            refiner.earlier = other;
    copy_together(&stretch.by_prefix, &scan->tables->by_prefix[FIRST_AC_TABLE]);
    if (!refiner.take_scan()) {
        *job.irregular = 1;
        refiner.announce(UINT32_MAX);
    }
}

cudaError_t launch_jpeg_refine(const JpegDecodeLaunch *batch, cudaStream_t stream)
{
    const unsigned scans = largest(batch, [](auto &job) { return job.refinements; });
    return scans ? launch(walk_refinements, dim3(scans, batch->count), THREADS, 0, stream,
                          batch->jobs)
                 : cudaSuccess;
}
