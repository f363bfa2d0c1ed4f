/* From deflate's bits to cells: reads each section again, now that its place is known. */
#include "kernels/lossless/deflate_section.cuh"

static __global__ __launch_bounds__(SECTION_THREADS) void clear_cells(const LosslessJob *jobs)
{
    enum { VECTORS = CELL_TILE * sizeof(uint16_t) / sizeof(uint4) };
    const LosslessJob &job = jobs[blockIdx.y];
    if (blockIdx.x >= job.cleared_tiles)
        return;
    uint4 *tile = (uint4 *)job.plain + (size_t)blockIdx.x * VECTORS;
    for (uint32_t i = threadIdx.x; i < VECTORS; i += SECTION_THREADS)
        tile[i] = make_uint4(0, 0, 0, 0);
}

/* Scattered stores cost more than the reading, so a thread gathers eight cells for each. */
struct CellWriter {
    enum { AT_ONCE = 8, HALF = AT_ONCE / 2 };
    uint4 *vectors;
    uint32_t first, current; /* of those */
    unsigned long long low, high;

    /* A thread's first and last may hold its neighbours' cells too. */
    MEMBER void flush(bool is_shared) const
    {
        if (is_shared) {
            atomicOr((unsigned long long *)&vectors[current], low);
            atomicOr((unsigned long long *)&vectors[current] + 1, high);
        } else {
            vectors[current] = make_uint4(low, low >> 32, high, high >> 32);
        }
    }

    MEMBER void put(uint32_t at, uint32_t cell)
    {
        if (at / AT_ONCE != current) {
            flush(current == first);
            current = at / AT_ONCE;
            low = high = 0;
        }
        const uint64_t placed = (uint64_t)cell << at % HALF * 16;
        low |= at & HALF ? 0 : placed;
        high |= at & HALF ? placed : 0;
    }
};

static __global__ __launch_bounds__(SECTION_THREADS) void write_cells(const LosslessJob *jobs)
{
    __shared__ BlockCodes codes;
    __shared__ SectionWords words;
    const LosslessJob &job = jobs[blockIdx.y];
    if (blockIdx.x >= job.counters->sections || is_given_up(job))
        return;
    const Section &section = job.inflation.sections[blockIdx.x];
    const DeflateSegment segment = job.inflation.segments[section.segment];
    if (segment.place == NOWHERE || !section.size)
        return;
    const uint32_t self = threadIdx.x, first = segment.place + section.offset;
    if (section.is_stored) {
        const uint8_t *bytes = job.coded + section.begin / 8;
#pragma unroll 4
        for (uint32_t i = self; i < section.size; i += SECTION_THREADS)
            ((uint16_t *)job.plain)[first + i] = LITERAL_CELL | bytes[i];
        return;
    }

    for (uint32_t i = self; i < CODE_LENGTHS; i += SECTION_THREADS)
        codes.lengths[i] = section.lengths[i];
    load_section(words, job, section.begin, section.end);
    make_codes_together(codes);
    const uint32_t end =
        first + (self + 1 < SECTION_THREADS ? section.offsets[self + 1] : section.size);
    uint32_t at = first + section.offsets[self], bit = section.entries[self];
    if (at == end)
        return;
    CellWriter writer = {(uint4 *)job.plain, at / CellWriter::AT_ONCE, at / CellWriter::AT_ONCE, 0,
                         0};
    bool reaches_out = false;
    while (at < end) {
        const InflateToken token = read_token(codes, words, bit);
        reaches_out |= token.cell < LITERAL_CELL && token.cell > at - segment.strip_place;
        writer.put(at, token.cell);
        const uint32_t next_stretch = (at | (CELL_STRETCH - 1)) + 1;
        at += token.size;
        if (next_stretch < at)
            writer.put(next_stretch, token.cell);
    }
    writer.flush(true);
    if (reaches_out)
        *job.irregular = 1;
}

cudaError_t launch_write_cells(const LosslessLaunch *batch)
{
    TRY_ROWS(clear_cells, batch, SECTION_THREADS,
             [](const LosslessJob &job) { return job.cleared_tiles; });
    return launch_rows(write_cells, batch, SECTION_THREADS,
                       [](const LosslessJob &job) { return job.inflation.section_limit; });
}
