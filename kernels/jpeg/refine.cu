/*
 * Finds where each block of an AC refinement begins. What its bits mean depends on which of that
 * block's coefficients are 0, so readers never fall into step, and one thread must walk the whole
 * scan. The others lay out a stretch at a time, so that a symbol costs it only two lookups.
 */
#include "kernels/cuda/together.cuh"
#include "kernels/jpeg/decode_launch.h"
#include "kernels/jpeg/symbols.cuh"

/* The walker takes several steps between branches, and may so run over into the spare blocks. */
enum { THREADS = 128, STEPS = 4, STRETCH_BLOCKS = THREADS - STEPS };

/* The most bits of a stretch, and of a symbol with its corrections, even if it overruns. */
enum { WINDOW = 8192, MAX_STEP = 192 };

/* Symbols advance from zero to zero, and the end of a block lands beyond any other. */
enum { END = BLOCK_AREA + 15 };

/* Above any count of corrections. */
enum { IN_RUN = 0x40, OVERRUN = 0x80 };

struct alignas(4) BlockMap {
    uint8_t corrections[END + 1]; /* before its z-th zero; past the last, OVERRUN */
    uint8_t end;                  /* the z that ends it */
    /* The walker's notes: the last corrections or IN_RUN, and the low bits of its first address. */
    uint8_t closing;
    uint16_t start;
};

/* What the walker looks up. It stands still at zeros, which are for all that is rare. */
struct Maps {
    uint8_t advances[WINDOW], lengths[WINDOW]; /* of a symbol that would begin at each bit */
    BlockMap blocks[THREADS + 1];
};

struct RefinementWalk {
    alignas(16) HuffmanToken by_prefix[PREFIXES];
    Maps maps;
    uint32_t words[WINDOW / 32 + 1];
    uint32_t blocks, run; /* where the walk has stopped */
};

DEVICE void lay_out_symbols(RefinementWalk &stretch, const HuffmanCodes *codes, uint32_t last)
{
    for (uint32_t bit = 4 * threadIdx.x; bit < last + MAX_STEP; bit += 4 * THREADS) {
        const uint32_t bits = stream_peek(stretch.words, 1, bit);
        uint32_t tokens[4], advances = 0, lengths = 0;
#pragma unroll
        for (int i = 0; i < 4; i++)
            tokens[i] = stretch.by_prefix[prefix_index(bits << i)];
        if (!tokens[0] || !tokens[1] || !tokens[2] || !tokens[3]) {
#pragma unroll
            for (int i = 0; i < 4; i++)
                tokens[i] = huffman_token(stretch.by_prefix, codes, bits << i);
        }
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const uint32_t advance = token_advance(tokens[i]);
            const bool is_plain =
                advance < BLOCK_AREA || (advance == BLOCK_AREA && !token_value_bits(tokens[i]));
            if (is_plain && bit < last) {
                advances |= (advance < BLOCK_AREA ? advance : (uint32_t)END) << 8 * i;
                lengths |= token_bits(tokens[i]) << 8 * i;
            }
        }
        *(uint32_t *)&stretch.maps.advances[bit] = advances;
        *(uint32_t *)&stretch.maps.lengths[bit] = lengths;
    }
}

DEVICE void lay_out_block(BlockMap &map, CoefficientSet band, CoefficientSet old)
{
#pragma unroll
    for (int z = 0; z < END; z += 4)
        *(uint32_t *)&map.corrections[z] = OVERRUN * (z ? 0x01010101U : 0x01010100U);
    const CoefficientSet zeros = band & ~old;
    uint32_t z = 0, passed = 0;
#pragma unroll
    for (int k = 1; k < BLOCK_AREA; k++) {
        passed += (uint32_t)(old >> k & 1);
        if (zeros >> k & 1)
            map.corrections[++z] = (uint8_t)passed;
    }
    map.corrections[END] = (uint8_t)passed;
    /* Unless the band's last coefficient is a zero, only a symbol can end it. */
    map.end = (uint8_t)(z + (old > zeros));
    map.closing = 0;
}

/* The maps by their addresses in shared memory, which spares each lookup an addition. */
struct MapBytes {
    uint8_t *memory;
    uint32_t origin;

#ifdef __CUDA_ARCH__
    MEMBER explicit MapBytes(Maps &maps)
        : memory(nullptr), origin((uint32_t)__cvta_generic_to_shared(&maps))
    {
    }

    MEMBER uint32_t operator[](uint32_t address) const
    {
        uint32_t byte; /* which the compiler would otherwise keep in 16 bits, and mask */
        asm volatile("ld.shared.u8 %0, [%1];" : "=r"(byte) : "r"(address) : "memory");
        return byte;
    }

    MEMBER BlockMap &block(uint32_t address) const
    {
        return *(BlockMap *)__cvta_shared_to_generic(address);
    }
#else
    MEMBER explicit MapBytes(Maps &maps) : memory((uint8_t *)&maps), origin(0)
    {
    }

    MEMBER uint32_t operator[](uint32_t address) const
    {
        return memory[address];
    }

    MEMBER BlockMap &block(uint32_t address) const
    {
        return *(BlockMap *)&memory[address];
    }
#endif

    MEMBER uint32_t start_of(const BlockMap &map) const
    {
        return (uint16_t)(map.start - origin);
    }
};

/* The one thread that reads a stretch. Its places are addresses in the maps. */
struct Walker {
    enum : uint32_t { NEXT = sizeof(BlockMap), OWN_END = offsetof(BlockMap, end) };
    MapBytes maps;
    uint32_t at, block;

    MEMBER void close_block(uint32_t closing)
    {
        maps.block(block).closing = (uint8_t)closing;
        block += NEXT;
        maps.block(block).start = (uint16_t)at;
    }

    /*
     * Goes from block to block with no branch between its two lookups, until it stands still or has
     * reached `blocks_end`. Returns the corrections that it has passed in the block.
     */
    MEMBER uint32_t take_plain_symbols(uint32_t blocks_end)
    {
        uint32_t advance = maps[at], length = maps[at + WINDOW];
        uint32_t z = block, end = block + maps[block + OWN_END], symbols_end = at;
        do {
#pragma unroll
            for (int step = 0; step < STEPS; step++) {
                z = imin(z + advance, block + END);
                const uint32_t corrections = maps[z], next_end = maps[block + NEXT + OWN_END];
                symbols_end += length;
                at = symbols_end + corrections;
                advance = maps[at];
                length = maps[at + WINDOW];
                if (z >= end) {
                    close_block(corrections);
                    z = block;
                    end = block + next_end;
                    symbols_end = at;
                }
            }
        } while (advance && block < blocks_end);
        return at - symbols_end;
    }
};

/* Passes over `count` blocks, or until the bit `last`. Returns false at bits that are no code. */
DEVICE bool walk(RefinementWalk &stretch, const HuffmanCodes *codes, uint32_t first, uint32_t run,
                 uint32_t count, uint32_t last)
{
    const MapBytes maps(stretch.maps);
    const uint32_t blocks = maps.origin + offsetof(Maps, blocks),
                   blocks_end = blocks + count * Walker::NEXT;
    Walker walker = {maps, maps.origin + first, blocks};
    maps.block(blocks).start = (uint16_t)walker.at;
    while (walker.block < blocks_end && walker.at - maps.origin < last) {
        if (run) {
            run--;
            walker.at += maps[walker.block + END];
            walker.close_block(IN_RUN);
            continue;
        }
        const uint32_t passed = walker.take_plain_symbols(blocks_end);
        if (walker.block >= blocks_end || walker.at - maps.origin >= last)
            break;
        const uint32_t bits = stream_peek(stretch.words, 1, walker.at - maps.origin);
        const uint32_t token = huffman_token(stretch.by_prefix, codes, bits);
        if (token == TOKEN_INVALID)
            return false;
        run = token_run(token, bits);
        walker.at += token_bits(token) + maps[walker.block + END] - passed;
        walker.close_block(0);
    }
    stretch.blocks = imin((walker.block - blocks) / Walker::NEXT, count);
    stretch.run = run;
    return true;
}

/* One scan's share of the work. All its threads hold the same numbers. */
struct Refiner {
    RefinementWalk &stretch;
    JpegScanJob &scan;
    const JpegScanJob *earlier; /* the plane's last refinement before this, or NULL */
    bool has_later;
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
        if (has_later && !threadIdx.x) {
            __threadfence();
            *(volatile uint32_t *)&scan.refined = blocks;
        }
    }

    /* Takes a block or more, of an interval with these ends. Returns whether all is sound. */
    MEMBER bool take_stretch(uint32_t end_block, uint32_t end_bit)
    {
        const uint32_t base = bit / 32 * 32, count = imin(end_block - block, STRETCH_BLOCKS);
        const uint32_t last = imin(end_bit + 1 - base, WINDOW - MAX_STEP);
        for (uint32_t i = threadIdx.x; i <= (last + MAX_STEP + 31) / 32; i += THREADS)
            stretch.words[i] = scan.stream.words[base / 32 + i];
        wait_for(block + count);
        const HuffmanCodes *codes = &scan.tables->codes[FIRST_AC_TABLE];
        const CoefficientSet band = scan_band(&scan.layout);
        const CoefficientSet before = threadIdx.x < count ? nonzero[block + threadIdx.x] : 0;
        lay_out_symbols(stretch, codes, last);
        lay_out_block(stretch.maps.blocks[threadIdx.x], band, before & band);
        __syncthreads();
        const bool is_flawed = !threadIdx.x && !walk(stretch, codes, bit - base, run, count, last);
        if (__syncthreads_or(is_flawed) || !stretch.blocks)
            return false;

        const MapBytes maps(stretch.maps);
        const BlockMap &own = stretch.maps.blocks[threadIdx.x];
        const bool has_overrun = threadIdx.x < stretch.blocks && own.closing == OVERRUN;
        if (threadIdx.x < stretch.blocks) {
            const bool is_in_run = own.closing == IN_RUN;
            const TokenReader reader = {stretch.words, maps.start_of(own), stretch.by_prefix,
                                        codes};
            scan.band_starts[block + threadIdx.x] = 2 * (base + reader.bit) + !is_in_run;
            if (has_later)
                nonzero[block + threadIdx.x] =
                    before | refinement_read(reader, is_in_run, band, before & band).added;
        }
        block += stretch.blocks;
        bit = base + maps.start_of(stretch.maps.blocks[stretch.blocks]);
        run = stretch.run;
        if (__syncthreads_or(has_overrun))
            return false;
        announce(block);
        return bit <= end_bit;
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
    __shared__ RefinementWalk stretch;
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
    Refiner refiner = {stretch, *scan, nullptr, false, job.planes[plane].nonzero, 0, 0, 0};
    for (const JpegScanJob *other = job.scans; other < job.scans + job.scan_count; other++)
        if (other->layout.kind == SCAN_AC_REFINEMENT && scan_has_plane(&other->layout, plane)) {
            refiner.earlier = other < scan ? other : refiner.earlier;
            refiner.has_later = other > scan;
        }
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
