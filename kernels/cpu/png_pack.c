#include "kernels/cpu/png_pack.h"

#include <endian.h>

#include "kernels/cpu/simd.h"
#include "kernels/png/filter.h"

/* A bit for each byte's high bit, the first lowest. */
HOST_DEVICE uint64_t high_bits(Vector bytes)
{
#if VECTOR_SIZE == 64
    return _mm512_movepi8_mask(bytes);
#elif VECTOR_SIZE == 32
    return (uint32_t)_mm256_movemask_epi8(bytes);
#else
    uint64_t bits = 0;
    for (int i = 0; i < 2; i++)
        bits |=
            (le64toh((uint64_t)bytes[i]) & 0x8080808080808080) * 0x0002040810204081 >> 56 << 8 * i;
    return bits;
#endif
}

static void pack_mask(uint8_t *restrict to, const uint8_t *restrict from, size_t pixels)
{
    size_t x = 0;
#ifdef SIMD
    static const uint8_t backwards[16] = {7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8};
    for (; x + VECTOR_SIZE <= pixels; x += VECTOR_SIZE) {
        const uint64_t bits =
            high_bits(SIMD(shuffle_epi8)(vector_load(from + x), vector_repeat_lane(backwards)));
        memcpy(to + x / 8, &bits, VECTOR_SIZE / 8);
    }
#endif
    for (; x < pixels; x += 8) {
        uint64_t eight = 0;
        if (pixels - x >= 8)
            memcpy(&eight, from + x, 8);
        else
            memcpy(&eight, from + x, pixels - x);
        to[x / 8] = (uint8_t)((le64toh(eight) & 0x0102040810204080) * 0x0101010101010101 >> 56);
    }
}

static void filter_up(uint8_t *restrict to, const uint8_t *row, const uint8_t *above, size_t size)
{
    for (size_t i = 0; i < size; i++)
        to[i] = row[i] - above[i];
}

static void filter_paeth(uint8_t *restrict to, const uint8_t *row, const uint8_t *above,
                         size_t size, size_t pixel_size)
{
    filter_up(to, row, above, pixel_size);
    for (size_t i = pixel_size; i < size; i++)
        to[i] = row[i] - paeth_predict(row[i - pixel_size], above[i], above[i - pixel_size]);
}

typedef struct Span {
    uint16_t start, length;
} Span;

/* A bit for each of 64 bytes that equals the one before it. */
HOST_DEVICE uint64_t repeats_at(const uint8_t *bytes)
{
    uint64_t bits = 0;
    for (int i = 0; i < 64; i += VECTOR_SIZE)
        bits |=
            high_bits((Vector)((Bytes)vector_load(bytes + i) == (Bytes)vector_load(bytes + i - 1)))
            << i;
    return bits;
}

/* Lists the block's runs, and after them an empty one at its end. */
static int find_runs(Span *runs, const uint8_t *bytes, int size)
{
    enum { WORDS = (SEGMENT_SIZE + 63) / 64 };
    int count = 0;
    for (int first = 0; first < size; first += SEGMENT_SIZE) {
        const int length = imin(size - first, SEGMENT_SIZE);
        uint64_t repeats[WORDS + 1] = {0};
        for (int i = 0; i < length; i += 64)
            repeats[i / 64] =
                repeats_at(bytes + first + i) & UINT64_MAX >> imax(i + 64 - length, 0);

        /* Where three repeats in a row begin. A run is two longer than each stretch of those. */
        uint64_t before = 0;
        int starts = count;
        for (int i = 0; i < WORDS; i++) {
            const uint64_t own = repeats[i], next = repeats[i + 1];
            const uint64_t triples = own & (own >> 1 | next << 63) & (own >> 2 | next << 62);
            const uint64_t shifted = triples << 1 | before >> 63;
            for (uint64_t bits = triples & ~shifted; bits; bits &= bits - 1)
                runs[starts++].start = (uint16_t)(first + 64 * i + __builtin_ctzll(bits));
            for (uint64_t bits = shifted & ~triples; bits; bits &= bits - 1, count++) {
                const int end = first + 64 * i + __builtin_ctzll(bits) + 2;
                /* NOLINTNEXTLINE(clang-analyzer-core.Undefined*): a run that ends has started */
                runs[count].length = (uint16_t)(end - runs[count].start);
            }
            before = triples;
        }
    }
    runs[count] = (Span){(uint16_t)size, 0};
    return count;
}

/* Where runs are short, it is quicker to count every byte and take theirs off again. */
static void count_symbols(uint32_t counts[SYMBOL_COUNT], const uint8_t *bytes, const Span *runs,
                          int run_count)
{
    enum { COPIES = 8, LONG_RUN = 32 };
    uint32_t copies[COPIES][256] = {{0}};
    int at = 0;
    for (const Span *run = runs; run <= runs + run_count; run++) {
        if (run->length)
            counts[run_symbol(run->length)]++;
        if (run->length && run->length < LONG_RUN) {
            copies[(run - runs) % COPIES][bytes[run->start]] -= run->length;
            continue;
        }
        for (; at + COPIES <= run->start; at += COPIES)
            for (int copy = 0; copy < COPIES; copy++)
                copies[copy][bytes[at + copy]]++;
        for (; at < run->start; at++)
            copies[at % COPIES][bytes[at]]++;
        at += run->length;
    }
    for (int copy = 0; copy < COPIES; copy++)
        for (int symbol = 0; symbol < 256; symbol++)
            counts[symbol] += copies[copy][symbol];
    counts[BLOCK_END] = 1;
}

static void make_codes(Code *codes, uint8_t *lengths, const uint32_t counts[SYMBOL_COUNT])
{
    uint32_t keys[SYMBOL_COUNT], sorted[SYMBOL_COUNT] = {0}, work[SYMBOL_COUNT] = {0};
    int used = 0;
    for (int symbol = 0; symbol < SYMBOL_COUNT; symbol++) {
        keys[used] = symbol_key(symbol, counts[symbol]);
        used += counts[symbol] > 0;
    }
    for (int i = 0; i < used; i++) { /* ranking vectorises, and beats a sort of so few */
        int rank = 0;
        for (int other = 0; other < used; other++)
            rank += (int32_t)keys[other] < (int32_t)keys[i];
        sorted[rank] = keys[i];
    }

    uint32_t length_counts[MAX_CODE_LENGTH + 1], earlier[MAX_CODE_LENGTH + 1] = {0};
    count_code_lengths(sorted, used, work, length_counts);
    for (int i = 0; i < used; i++)
        lengths[key_symbol(sorted[i])] =
            (uint8_t)code_length(length_counts, (uint32_t)(used - 1 - i));
    for (int i = 0; i < used; i++) {
        const int symbol = key_symbol(keys[i]), length = lengths[symbol];
        codes[symbol] = canonical_code(length_counts, length, earlier[length]++);
    }
}

/* At most 56 bits may be added between flushes. */
HOST_DEVICE void sink_add(BitSink *sink, uint64_t bits, unsigned count)
{
    sink->pending |= bits << sink->count;
    sink->count += count;
}

HOST_DEVICE void sink_flush(BitSink *sink)
{
    const uint64_t bytes = htole64(sink->pending);
    memcpy(sink->next, &bytes, sizeof(bytes));
    sink->next += sink->count / 8;
    sink->pending >>= sink->count & 56;
    sink->count %= 8;
}

HOST_DEVICE void sink_put(BitSink *sink, Code code)
{
    sink_add(sink, code >> 8, code & 0xff);
    sink_flush(sink);
}

static void deflate_block(BitSink *out, const uint8_t *bytes, int size, bool is_last)
{
    Span runs[DEFLATE_BLOCK_SIZE / MIN_RUN + 1];
    uint32_t counts[SYMBOL_COUNT] = {0};
    uint8_t lengths[SYMBOL_COUNT] = {0};
    Code codes[SYMBOL_COUNT] = {0};
    BlockHeader header;
    const int run_count = find_runs(runs, bytes, size);
    count_symbols(counts, bytes, runs, run_count);
    make_codes(codes, lengths, counts);
    header_write(&header, lengths, is_last);

    BitSink sink = *out;
    for (unsigned bit = 0; bit < header.bits; bit += 32) {
        sink_add(&sink, header.words[bit / 32], (unsigned)imin((int)(header.bits - bit), 32));
        sink_flush(&sink);
    }
    uint32_t bits[256];
    for (int symbol = 0; symbol < 256; symbol++)
        bits[symbol] = codes[symbol] >> 8;
    const uint8_t *at = bytes;
    for (const Span *run = runs; run <= runs + run_count; at += run++->length) {
        const uint8_t *end = bytes + run->start;
        for (; end - at >= 3; at += 3) {
            const unsigned first = lengths[at[0]], second = first + lengths[at[1]];
            sink_add(&sink,
                     bits[at[0]] | (uint64_t)bits[at[1]] << first | (uint64_t)bits[at[2]] << second,
                     second + lengths[at[2]]);
            sink_flush(&sink);
        }
        /* Up to two are left, and whether they are is too random to branch on. */
        for (int i = 0; i < 2; i++) {
            const Code code = codes[at[i]] & -(Code)(end - at > i);
            sink_add(&sink, code >> 8, code & 0xff);
        }
        at = end;
        sink_put(&sink, run->length ? run_code(codes, run->length) : codes[BLOCK_END]);
    }
    *out = sink;
}

const PngPackKernels PER_ISA(png_pack) = {pack_mask, filter_up, filter_paeth, deflate_block};
