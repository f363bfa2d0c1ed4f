/* Measures all the segments of a deflate stream at once, and links them to find their places. */
#include "kernels/lossless/deflate_section.cuh"

/* ---- Measuring ---- */

/* Every thread has the same. */
struct SegmentReader {
    const LosslessJob &job;
    uint32_t bit, limit, size;
    int spare_rounds; /* for readers to fall into step. Some streams keep them out of it. */
};

enum { FIRST_ROUNDS = 4 * SECTION_THREADS, ROUNDS_PER_SECTION = 32 };

DEVICE bool is_found_header(const Inflation &inflation, uint32_t bit)
{
    return bit / SPAN_BITS < inflation.span_count && inflation.starts[bit / SPAN_BITS] == bit;
}

/* The block most likely ends at the next header. If that is far, the way is split evenly. */
DEVICE uint32_t guess_section_end(const SegmentReader &reader)
{
    const Inflation &inflation = reader.job.inflation;
    const uint32_t first = reader.bit / SPAN_BITS;
    const uint32_t last = least(first + 2 * SECTION_BITS / SPAN_BITS + 1, inflation.span_count);
    uint32_t end = reader.limit;
    for (uint32_t span = first; span < last; span++)
        if (inflation.starts[span] > reader.bit)
            end = least(end, inflation.starts[span]);
    const uint32_t way = end - reader.bit;
    return way <= SECTION_BITS ? end : reader.bit + least(way / 2, SECTION_BITS);
}

/* Every block takes a section, and they run out: that bounds the work that any file can cause. */
DEVICE Section *add_section(SegmentReader &reader, uint32_t end, uint32_t size, bool is_stored)
{
    __shared__ uint32_t index;
    const LosslessJob &job = reader.job;
    __syncthreads();
    if (!threadIdx.x)
        index = atomicAdd(&job.counters->sections, 1U);
    __syncthreads();
    if (index >= job.inflation.section_limit)
        return nullptr;
    Section *section = &job.inflation.sections[index];
    if (!threadIdx.x) {
        section->segment = blockIdx.x;
        section->offset = reader.size;
        section->begin = reader.bit;
        section->end = end;
        section->size = size;
        section->is_stored = is_stored;
    }
    reader.size += size;
    return reader.size <= job.strip_size ? section : nullptr;
}

DEVICE bool measure_stored_block(SegmentReader &reader)
{
    reader.bit = (reader.bit + 3 + 7) / 8 * 8 + 32;
    const uint32_t sizes = peek((const uint32_t *)reader.job.coded, reader.bit - 32);
    const uint32_t size = sizes & 0xffff, end = reader.bit + size * 8;
    if (size != ~sizes >> 16 || end > reader.limit || !add_section(reader, end, size, true))
        return false;
    reader.bit = end;
    return true;
}

struct Passage {
    uint32_t exit, size;
    Meaning stop;
};

DEVICE Passage pass_tokens(const BlockCodes &codes, const uint32_t *words, uint32_t bit,
                           uint32_t end)
{
    uint32_t size = 0;
    while (bit < end) {
        const InflateToken token = read_token(codes, words, bit);
        if (token.stop)
            return {bit, size, token.stop};
        size += token.size;
    }
    return {bit, size, 0};
}

/*
 * Each thread guesses that a token begins with its subsequence, and reads again until it enters
 * where its neighbour left. Every round makes one more right, and most often the second makes all.
 */
DEVICE Meaning measure_section(SegmentReader &reader, const BlockCodes &codes)
{
    __shared__ SectionWords words;
    __shared__ uint32_t exits[SECTION_THREADS], first_stop;
    __shared__ Passage last;
    const uint32_t self = threadIdx.x, end = guess_section_end(reader);
    const uint32_t skipped = reader.bit / 32 * 32, way = end - reader.bit;
    const uint32_t share = imax((int)ceil_div(way, SECTION_THREADS * 32) | 1, FEWEST_WORDS) * 32;
    const uint32_t own_end = reader.bit % 32 + least((self + 1) * share, way);
    const bool has_bits = self * share < way;
    load_section(words, reader.job, reader.bit, end);
    if (!self)
        first_stop = SECTION_THREADS;
    __syncthreads();

    uint32_t entry = reader.bit % 32 + self * share;
    Passage own = {};
    bool is_stale = has_bits;
    do {
        if (is_stale) {
            own = pass_tokens(codes, words, entry, own_end);
            exits[self] = own.stop ? NOWHERE : own.exit;
        }
        __syncthreads();
        const uint32_t handed = self && has_bits ? exits[self - 1] : NOWHERE;
        is_stale = handed != NOWHERE && handed != entry;
        entry = is_stale ? handed : entry;
        reader.spare_rounds--;
    } while (__syncthreads_or(is_stale));
    reader.spare_rounds += ROUNDS_PER_SECTION;
    if (reader.spare_rounds < 0)
        return IS_INVALID;

    if (own.stop || (has_bits && (self + 1) * share >= way))
        atomicMin(&first_stop, self);
    __syncthreads();
    if (self == first_stop)
        last = own;
    const Sums<uint32_t> sums = sum_together(self <= first_stop ? own.size : 0);
    Section *section = add_section(reader, end, sums.total, false);
    if (!section)
        return IS_INVALID;
    section->entries[self] = entry;
    section->offsets[self] = sums.before;
    for (uint32_t i = self; i < CODE_LENGTHS; i += SECTION_THREADS)
        section->lengths[i] = codes.lengths[i];
    reader.bit = skipped + last.exit;
    return last.stop;
}

DEVICE bool measure_coded_block(SegmentReader &reader, bool is_fixed)
{
    __shared__ BlockCodes codes;
    __shared__ Precode precode;
    __shared__ uint32_t header[CODED_PADDING / 4], after_header;
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < CODE_LENGTHS; i += SECTION_THREADS)
        codes.lengths[i] = is_fixed ? fixed_code_length(i) : 0;
    if (threadIdx.x < COUNT_OF(header))
        header[threadIdx.x] = ((const uint32_t *)reader.job.coded)[reader.bit / 32 + threadIdx.x];
    __syncthreads();
    if (!threadIdx.x)
        after_header = is_fixed
                           ? reader.bit % 32 + 3
                           : read_dynamic_header(header, reader.bit % 32, precode, codes.lengths);
    __syncthreads();
    if (after_header == NOWHERE)
        return false;
    reader.bit = reader.bit / 32 * 32 + after_header;
    make_codes_together(codes);
    Meaning stop = 0;
    while (!stop && reader.bit < reader.limit)
        stop = measure_section(reader, codes);
    return stop == IS_END;
}

static __global__ __launch_bounds__(SECTION_THREADS) void measure_segments(const LosslessJob *jobs)
{
    const LosslessJob &job = jobs[blockIdx.y];
    const Inflation &inflation = job.inflation;
    if (blockIdx.x >= inflation.span_count + job.strip_count)
        return;
    const bool is_guess = blockIdx.x < inflation.span_count;
    const CodedStrip *strip = is_guess ? nullptr : &job.strips[blockIdx.x - inflation.span_count];
    SegmentReader reader = {job, is_guess ? inflation.starts[blockIdx.x] : strip->begin * 8,
                            (is_guess ? job.coded_size : strip->end) * 8, 0, FIRST_ROUNDS};
    bool is_sound = true, is_final = false;
    for (bool goes_on = is_guess; is_sound && !is_final; goes_on = false) {
        if (!goes_on && is_found_header(inflation, reader.bit))
            break;
        if (reader.bit >= reader.limit) {
            is_sound = false;
            break;
        }
        const uint32_t head = peek((const uint32_t *)job.coded, reader.bit), type = head >> 1 & 3;
        is_final = head & 1;
        is_sound = type == BLOCK_STORED
                       ? measure_stored_block(reader)
                       : type <= BLOCK_DYNAMIC && measure_coded_block(reader, type == BLOCK_FIXED);
    }
    if (!threadIdx.x)
        inflation.segments[blockIdx.x] = {is_sound ? reader.bit : NOWHERE, reader.size, is_final,
                                          NOWHERE, 0};
}

/* ---- Linking ---- */

enum { LINK_THREADS = 64 };

/* Each segment ends after it begins, so the walk does too. */
DEVICE bool link_strip(const LosslessJob &job, uint32_t strip)
{
    const Inflation &inflation = job.inflation;
    const uint32_t first = strip * job.strip_size, end = first + strip_plain_size(job, strip);
    const uint32_t coded_end = job.strips[strip].end;
    DeflateSegment *segments = inflation.segments, *next = &segments[inflation.span_count + strip];
    for (uint32_t place = first;;) {
        const DeflateSegment segment = *next;
        if (segment.end > coded_end * 8 || segment.size > end - place)
            return false;
        next->place = place;
        next->strip_place = first;
        place += segment.size;
        if (segment.ends_strip)
            return place == end && (segment.end + 7) / 8 == coded_end;
        next = &segments[segment.end / SPAN_BITS];
    }
}

static __global__ __launch_bounds__(LINK_THREADS) void link_segments(const LosslessJob *jobs)
{
    const LosslessJob &job = jobs[blockIdx.y];
    const uint32_t strip = blockIdx.x * LINK_THREADS + threadIdx.x;
    if (strip < job.strip_count &&
        (job.counters->sections > job.inflation.section_limit || !link_strip(job, strip)))
        *job.irregular = 1;
}

cudaError_t launch_place_segments(const LosslessLaunch *batch)
{
    TRY_ROWS(measure_segments, batch, SECTION_THREADS,
             [](const LosslessJob &job) { return job.inflation.span_count + job.strip_count; });
    return launch_rows(link_segments, batch, LINK_THREADS, [](const LosslessJob &job) {
        return ceil_div(job.strip_count, LINK_THREADS);
    });
}
