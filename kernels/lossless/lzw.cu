/*
 * TIFF's LZW, with a thread block for each strip. From one clear code to the next, each code's
 * place is known, and code 258 + n stands for the string of the nth code and the byte after it.
 */
#include "kernels/lossless/job.cuh"

enum { CLEAR_CODE = 256, FIRST_STRING = 258 };
enum { LZW_THREADS = 256, CODES_EACH = 16, MOST_CODES = LZW_THREADS * CODES_EACH };

/* Clear codes that come closer than this on average are a sign of no sound encoder. */
enum { BYTES_PER_CLEAR = 128 };

/* Codes have 9 bits, and one more from each of these on. */
DEVICE uint32_t code_place(uint32_t index)
{
    const int i = (int)index;
    return 9 * i + imax(i - 254, 0) + imax(i - 766, 0) + imax(i - 1790, 0);
}

/* The high bit comes first. Past the end there is only NOWHERE. */
DEVICE uint32_t read_code(const uint8_t *coded, uint32_t origin, uint32_t end, uint32_t index)
{
    const uint32_t bit = origin + code_place(index), after = origin + code_place(index + 1);
    if (after > end)
        return NOWHERE;
    const uint32_t *words = (const uint32_t *)coded + bit / 32;
    const uint32_t bits = __byte_perm(words[0], words[1], 0x0123 + bit / 8 % 4 * 0x1111);
    return bits << bit % 8 >> (32 - (after - bit));
}

/* A trail is a code that lies so many steps up the chain of prefixes, above that number. */
enum { ONE_STEP = 1, TRAIL_SHIFT = 16, STEPS = (1 << TRAIL_SHIFT) - 1 };

struct LzwTable {
    uint16_t codes[MOST_CODES];
    uint32_t trails[MOST_CODES];
    uint8_t last_bytes[MOST_CODES];
    uint32_t count;
};

/* Reads up to the first code that is no string. */
DEVICE void read_codes(LzwTable &table, const uint8_t *coded, uint32_t origin, uint32_t end)
{
    __syncthreads();
    if (!threadIdx.x)
        table.count = MOST_CODES;
    __syncthreads();
    uint32_t stop = MOST_CODES;
#pragma unroll 4
    for (uint32_t i = threadIdx.x; i < MOST_CODES; i += LZW_THREADS) {
        const uint32_t code = read_code(coded, origin, end, i);
        if (code >= CLEAR_CODE && code - FIRST_STRING >= i)
            stop = least(stop, i);
        table.codes[i] = (uint16_t)code;
        table.trails[i] = code < CLEAR_CODE ? code << TRAIL_SHIFT : code << TRAIL_SHIFT | ONE_STEP;
    }
    atomicMin(&table.count, stop);
    __syncthreads();
}

/* By pointer jumping, each trail comes to its string's first byte and its length less one. */
DEVICE void follow_trails(LzwTable &table)
{
    jump_together<LZW_THREADS, CODES_EACH>(
        table.trails, table.count,
        [](uint32_t trail) { return trail >> TRAIL_SHIFT >= FIRST_STRING; },
        [&](uint32_t trail) {
            return table.trails[(trail >> TRAIL_SHIFT) - FIRST_STRING] + (trail & STEPS);
        });
}

/* Writes at most `capacity` bytes, each string from its end. Returns how many there are. */
DEVICE uint32_t write_strings(LzwTable &table, uint8_t *to, uint32_t capacity)
{
    const uint32_t count = table.count;
    for (uint32_t i = threadIdx.x; i < count; i += LZW_THREADS) {
        const uint32_t code = table.codes[i];
        table.last_bytes[i] =
            code < CLEAR_CODE ? code : table.trails[code - FIRST_STRING + 1] >> TRAIL_SHIFT;
    }
    __syncthreads();
    uint32_t *offsets = table.trails;
    for (uint32_t i = threadIdx.x; i < count; i += LZW_THREADS)
        offsets[i] = (table.trails[i] & STEPS) + 1;
    __syncthreads();
    const uint32_t size = prefix_together(offsets, count);
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < count && offsets[i] < capacity; i += LZW_THREADS) {
        uint32_t at = i + 1 < count ? offsets[i + 1] : size;
        for (uint32_t link = i; link < MOST_CODES; link = table.codes[link] - FIRST_STRING)
            if (--at < capacity)
                to[at] = table.last_bytes[link];
    }
    return size;
}

/* Like libtiff, it stops once the strip is full, whatever follows. */
static __global__ __launch_bounds__(LZW_THREADS) void decode_lzw(const LosslessJob *jobs)
{
    __shared__ LzwTable table;
    const LosslessJob &job = jobs[blockIdx.y];
    if (blockIdx.x >= job.strip_count)
        return;
    const CodedStrip &strip = job.strips[blockIdx.x];
    const uint8_t *coded = job.coded;
    uint8_t *to = job.plain + (size_t)blockIdx.x * job.strip_size;
    const uint32_t size = strip_plain_size(job, blockIdx.x), end = strip.end * 8;
    uint32_t clears = 4 + (strip.end - strip.begin) / BYTES_PER_CLEAR;
    for (uint32_t origin = strip.begin * 8, count = 0, done = 0; done < size; count = table.count) {
        if (count == MOST_CODES || !clears-- ||
            read_code(coded, origin, end, count) != CLEAR_CODE) {
            *job.irregular = 1;
            return;
        }
        origin += code_place(count + 1);
        read_codes(table, coded, origin, end);
        follow_trails(table);
        done += write_strings(table, to + done, size - done);
    }
}

cudaError_t launch_lzw(const LosslessLaunch *batch)
{
    return launch_rows(decode_lzw, batch, LZW_THREADS,
                       [](const LosslessJob &job) { return job.strip_count; });
}
