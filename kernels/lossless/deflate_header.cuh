/* The header of a deflate block (RFC 1951), as one thread reads it. */
#ifndef KERNELS_LOSSLESS_DEFLATE_HEADER_CUH
#define KERNELS_LOSSLESS_DEFLATE_HEADER_CUH

#include "kernels/lossless/job.cuh"

enum { SPAN_BITS = SPAN_SIZE * 8 };
enum { BLOCK_STORED, BLOCK_FIXED, BLOCK_DYNAMIC };
enum { END_OF_BLOCK = 256, LITLEN_SYMBOLS = 286, DISTANCE_SYMBOLS = 30, LONGEST_CODE = 15 };

/* Where the distances' code lengths begin among all. The fixed code has two spare symbols of each.
 */
enum { FIRST_DISTANCE = 288 };

enum { PRECODE_SYMBOLS = 19, PRECODE_BITS = 7, PRECODE_START = 17 };

/* The 32 bits from `bit` on, the first of them lowest. */
DEVICE uint32_t peek(const uint32_t *words, uint32_t bit)
{
    return __funnelshift_r(words[bit / 32], words[bit / 32 + 1], bit);
}

DEVICE uint32_t low_bits(uint32_t bits, uint32_t count)
{
    return bits & ~(~0U << count);
}

/* The code lengths of the header's own code, in three bits each and in their stored order. */
DEVICE uint64_t precode_lengths(const uint32_t *words, uint32_t header, uint32_t *count)
{
    *count = 4 + (peek(words, header) >> 13 & 15);
    const uint32_t first = header + PRECODE_START;
    const uint64_t bits = (uint64_t)peek(words, first + 32) << 32 | peek(words, first);
    return bits & ~(~uint64_t{0} << 3 * *count);
}

/* For each value of the next bits: a symbol, above three bits for its length. */
typedef uint8_t Precode[1 << PRECODE_BITS];

DEVICE bool make_precode(uint8_t *table, uint64_t stored)
{
    constexpr int order[PRECODE_SYMBOLS] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                            11, 4,  12, 3, 13, 2, 14, 1, 15};
    uint64_t lengths = 0, counts = 0; /* by symbol in three bits, and by length in eight */
#pragma unroll
    for (int i = 0; i < PRECODE_SYMBOLS; i++) {
        const uint64_t length = stored >> 3 * i & 7;
        lengths |= length << 3 * order[i];
        counts += uint64_t{1} << 8 * length;
    }
    uint64_t next_codes = 0;
    uint32_t code = 0;
#pragma unroll
    for (int length = 1; length <= PRECODE_BITS; length++) {
        next_codes |= (uint64_t)(2 * code) << 8 * length;
        code = 2 * code + (uint32_t)(counts >> 8 * length & 0xff);
    }
    if (code != sizeof(Precode))
        return false;
    for (uint32_t symbol = 0; lengths; symbol++, lengths >>= 3) {
        const uint32_t length = lengths & 7;
        if (!length)
            continue;
        const uint32_t first = __brev((uint32_t)(next_codes >> 8 * length)) >> (32 - length);
        next_codes += uint64_t{1} << 8 * length;
        for (uint32_t i = first; i < sizeof(Precode); i += 1U << length)
            table[i] = (uint8_t)(symbol << 3 | length);
    }
    return true;
}

/*
 * Gives the bit after a dynamic block's header, or NOWHERE unless its codes are complete. As in
 * zlib, there may also be a single distance or none. `lengths` is zeroed, or NULL.
 */
DEVICE uint32_t read_dynamic_header(const uint32_t *words, uint32_t bit, uint8_t *precode,
                                    uint8_t *lengths)
{
    enum : uint32_t { REPEAT = 16, FEW_ZEROS, FULL = 1 << LONGEST_CODE };
    const uint32_t head = peek(words, bit);
    const uint32_t litlens = 257 + (head >> 3 & 31), distances = 1 + (head >> 8 & 31);
    uint32_t stored;
    if (litlens > LITLEN_SYMBOLS || distances > DISTANCE_SYMBOLS ||
        !make_precode(precode, precode_lengths(words, bit, &stored)))
        return NOWHERE;
    bit += PRECODE_START + 3 * stored;

    uint32_t length = 0, litlen_space = 0, distance_space = 0, distances_used = 0;
    bool can_end = false;
    for (uint32_t i = 0; i < litlens + distances;) {
        const uint32_t bits = peek(words, bit), entry = precode[bits % sizeof(Precode)];
        const uint32_t symbol = entry >> 3;
        uint32_t run = 1;
        bit += entry & 7;
        if (symbol < REPEAT) {
            length = symbol;
        } else {
            const uint32_t extra = symbol == REPEAT ? 2 : symbol == FEW_ZEROS ? 3 : 7;
            run = (extra == 7 ? 11 : 3) + low_bits(bits >> (entry & 7), extra);
            bit += extra;
            length = symbol == REPEAT ? length : 0;
            if ((symbol == REPEAT && !i) || i + run > litlens + distances)
                return NOWHERE;
        }
        const uint32_t space = (FULL >> length) % FULL,
                       share = imin(imax((int)(litlens - i), 0), (int)run);
        litlen_space += share * space;
        distance_space += (run - share) * space;
        distances_used += length ? run - share : 0;
        can_end |= length && END_OF_BLOCK - i < run;
#pragma unroll 1
        for (uint32_t k = i; lengths && length && k < i + run; k++)
            lengths[k < litlens ? k : k - litlens + FIRST_DISTANCE] = (uint8_t)length;
        if (litlen_space > FULL) /* which soon stops the reading of what is no header */
            return NOWHERE;
        i += run;
    }
    const bool has_distances = distance_space == FULL || !distances_used ||
                               (distances_used == 1 && distance_space == FULL / 2);
    return can_end && litlen_space == FULL && has_distances ? bit : NOWHERE;
}

DEVICE uint8_t fixed_code_length(uint32_t symbol)
{
    return symbol < 144 ? 8 : symbol < 256 ? 9 : symbol < 280 ? 7 : symbol < FIRST_DISTANCE ? 8 : 5;
}

#endif
