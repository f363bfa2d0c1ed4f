#include "kernels/png/pack.h"

#include <endian.h>

#include "kernels/cpu/simd.h"
#include "kernels/png/filter.h"

static void pack_mask(uint8_t *restrict to, const uint8_t *restrict from, size_t pixels)
{
    size_t x = 0;
    static const uint8_t backwards[16] = {7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8};
    for (; HAS_SIMD && x + VECTOR_SIZE <= pixels; x += VECTOR_SIZE) {
        const uint64_t bits =
            high_bits_u8(shuffle_blocks(vector_load(from + x), repeat_block(backwards)));
        memcpy(to + x / 8, &bits, VECTOR_SIZE / 8);
    }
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

/*
 * A photograph has a short run every few bytes, at places too random to branch on. So a block first
 * becomes tokens, which are counted and coded all alike: a byte, or RUN_TOKEN plus a run's length.
 */
typedef uint16_t DeflateToken;
enum { RUN_TOKEN = 256 - MIN_RUN, TOKEN_COUNT = RUN_TOKEN + SEGMENT_SIZE + 1 };

/* Short lists are made this many items at a time, and what is too much is overwritten later. */
enum { EDGE_STEP = 8, LITERAL_STEP = 32 };

/* A bit for each of 64 bytes that equals the one before it and the two after it. */
HOST_DEVICE uint64_t triples_at(const uint8_t *bytes)
{
    uint64_t bits = 0;
    for (int i = 0; i < 64; i += VECTOR_SIZE) {
        const Vector before = vector_load(bytes + i - 1);
        Vector differences = {0};
        for (int j = 0; j < MIN_RUN; j++)
            differences |= before ^ vector_load(bytes + i + j);
        bits |= high_bits_u8((Vector)((VecU8)differences == 0)) << i;
    }
    return bits;
}

/* Lists where each stretch of triples starts and ends, and gives the number of stretches. */
HOST_DEVICE int find_edges(int *edges, const uint8_t *segment, int size)
{
    const int limit = size - (MIN_RUN - 1);
    int count = 0;
    uint64_t carry = 0;
    for (int at = 0; at < limit; at += 64) {
        const uint64_t triples = triples_at(segment + at) & UINT64_MAX >> imax(at + 64 - limit, 0);
        uint64_t bits = triples ^ (triples << 1 | carry);
        carry = triples >> 63;
        int *next = edges + count;
        count += __builtin_popcountll(bits);
        do {
            for (int i = 0; i < EDGE_STEP; i++, bits &= bits - 1)
                *next++ = at + __builtin_ctzll(bits | 1ULL << 63);
        } while (bits);
    }
    edges[count] = limit;
    return (count + 1) / 2;
}

HOST_DEVICE DeflateToken *add_literals(DeflateToken *restrict tokens, const uint8_t *restrict bytes,
                                       int count)
{
    int at = 0;
    do {
        for (int i = 0; i < LITERAL_STEP; i++)
            (tokens + at)[i] = (bytes + at)[i];
    } while ((at += LITERAL_STEP) < count);
    return tokens + count;
}

/* Gives the end of the tokens. */
static DeflateToken *add_segment(DeflateToken *tokens, const uint8_t *segment, int size)
{
    int edges[SEGMENT_SIZE + EDGE_STEP], at = 0;
    const int runs = find_edges(edges, segment, size);
    for (const int *edge = edges; edge < edges + 2 * (ptrdiff_t)runs; edge += 2) {
        tokens = add_literals(tokens, segment + at, edge[0] - at);
        at = edge[1] + MIN_RUN - 1;
        *tokens++ = (DeflateToken)(RUN_TOKEN + at - edge[0]);
    }
    return add_literals(tokens, segment + at, size - at);
}

/* Equal tokens follow each other closely, and with one counter each would wait for the last. */
static void count_tokens(uint32_t counts[TOKEN_COUNT], const DeflateToken *tokens,
                         const DeflateToken *end)
{
    enum { COPIES = 8, STAGGER = 16 }; /* addresses 4 KB apart would wait for each other too */
    uint32_t copies[COPIES][TOKEN_COUNT + STAGGER] = {{0}};
    for (; end - tokens >= COPIES; tokens += COPIES)
        for (int copy = 0; copy < COPIES; copy++)
            copies[copy][tokens[copy]]++;
    for (; tokens < end; tokens++)
        counts[*tokens]++;
    for (int copy = 0; copy < COPIES; copy++)
        for (int token = 0; token < TOKEN_COUNT; token++)
            counts[token] += copies[copy][token];
}

static void make_codes(Code *codes, uint8_t *lengths, const uint32_t counts[SYMBOL_COUNT])
{
    uint32_t keys[SYMBOL_COUNT], sorted[SYMBOL_COUNT] = {0}, scratch[SYMBOL_COUNT] = {0};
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
    count_code_lengths(sorted, used, scratch, length_counts);
    for (int i = 0; i < used; i++)
        lengths[key_symbol(sorted[i])] =
            (uint8_t)code_length(length_counts, (uint32_t)(used - 1 - i));
    for (int i = 0; i < used; i++) {
        const int symbol = key_symbol(keys[i]), length = lengths[symbol];
        codes[symbol] = canonical_code(length_counts, length, earlier[length]++);
    }
}

enum { SINK_CAPACITY = 56 }; /* the most bits that may be added between flushes */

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

HOST_DEVICE void sink_put(BitSink *sink, uint64_t bits, unsigned count)
{
    sink_add(sink, bits, count);
    sink_flush(sink);
}

typedef struct TokenCodes {
    uint32_t bits[TOKEN_COUNT], lengths[TOKEN_COUNT];
} TokenCodes;

/* A group of codes nearly always fits in the sink. Where it does not, one token goes alone. */
static void put_tokens(BitSink *out, const TokenCodes *codes, const DeflateToken *tokens,
                       const DeflateToken *end)
{
    enum { GROUP = 6 };
    BitSink sink = *out;
    while (tokens < end) {
        for (; end - tokens >= GROUP; tokens += GROUP) {
            uint64_t bits = 0;
            unsigned count = 0;
            for (int i = GROUP - 1; i >= 0; i--) {
                bits = bits << codes->lengths[tokens[i]] | codes->bits[tokens[i]];
                count += codes->lengths[tokens[i]];
            }
            if (count > SINK_CAPACITY)
                break;
            sink_put(&sink, bits, count);
        }
        if (tokens < end) {
            sink_put(&sink, codes->bits[*tokens], codes->lengths[*tokens]);
            tokens++;
        }
    }
    *out = sink;
}

static void deflate_block(BitSink *sink, const uint8_t *bytes, int size, bool is_last)
{
    _Static_assert(LITERAL_STEP < (int)DEFLATE_OVERREAD,
                   "the tokens' scratch has that much to spare");
    uint8_t *scratch = sink->next + DEFLATE_OUTPUT_BOUND;
    DeflateToken *tokens = (DeflateToken *)(scratch + (uintptr_t)scratch % sizeof(DeflateToken)),
                 *end = tokens;
    for (int at = 0; at < size; at += SEGMENT_SIZE)
        end = add_segment(end, bytes + at, imin(size - at, SEGMENT_SIZE));

    uint32_t token_counts[TOKEN_COUNT] = {0}, counts[SYMBOL_COUNT] = {[BLOCK_END] = 1};
    count_tokens(token_counts, tokens, end);
    memcpy(counts, token_counts, 256 * sizeof(*counts));
    for (int length = MIN_RUN; length <= SEGMENT_SIZE; length++)
        counts[run_symbol(length)] += token_counts[RUN_TOKEN + length];

    uint8_t lengths[SYMBOL_COUNT] = {0};
    Code codes[SYMBOL_COUNT] = {0};
    make_codes(codes, lengths, counts);
    TokenCodes token_codes;
    for (int token = 0; token < TOKEN_COUNT; token++) {
        const Code code = token < 256 ? codes[token] : run_code(codes, token - RUN_TOKEN);
        token_codes.bits[token] = code >> 8;
        token_codes.lengths[token] = code & 0xff;
    }

    BlockHeader header;
    header_write(&header, lengths, is_last);
    for (unsigned bit = 0; bit < header.bits; bit += 32)
        sink_put(sink, header.words[bit / 32], (unsigned)imin((int)(header.bits - bit), 32));
    put_tokens(sink, &token_codes, tokens, end);
    sink_put(sink, codes[BLOCK_END] >> 8, lengths[BLOCK_END]);
}

const PngPackKernels PER_ISA(png_pack) = {pack_mask, filter_up, filter_paeth, deflate_block};
