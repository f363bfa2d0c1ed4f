/* A deflate block's two Huffman codes, which a thread block makes and reads by. */
#ifndef KERNELS_LOSSLESS_DEFLATE_CODES_CUH
#define KERNELS_LOSSLESS_DEFLATE_CODES_CUH

#include "kernels/lossless/deflate_header.cuh"

/* What a code means. From the low end: its bits with the extra ones, flags, its bits, a value. */
typedef uint32_t Meaning;

enum : Meaning { ALL_BITS = 31, IS_MATCH = 1 << 5, IS_END = 1 << 6, IS_INVALID = 1 << 7 };

DEVICE Meaning make_meaning(uint32_t value, uint32_t length, uint32_t extra, Meaning flags)
{
    return value << 16 | length << 8 | flags | (length + extra);
}

DEVICE uint32_t meaning_value(Meaning meaning, uint32_t bits)
{
    return (meaning >> 16) + (low_bits(bits, meaning & ALL_BITS) >> (meaning >> 8 & 15));
}

DEVICE Meaning symbol_meaning(uint32_t symbol, uint32_t length)
{
    if (symbol < END_OF_BLOCK)
        return make_meaning(LITERAL_CELL | symbol, length, 0, 0);
    if (symbol == END_OF_BLOCK)
        return make_meaning(0, length, 0, IS_END);
    if (symbol == LITLEN_SYMBOLS - 1)
        return make_meaning(258, length, 0, IS_MATCH);
    if (symbol < LITLEN_SYMBOLS) {
        const uint32_t rank = symbol - END_OF_BLOCK - 1, extra = rank < 4 ? 0 : rank / 4 - 1;
        return make_meaning(3 + (rank < 4 ? rank : (4 + rank % 4) << extra), length, extra,
                            IS_MATCH);
    }
    const uint32_t rank = symbol - FIRST_DISTANCE, extra = rank < 2 ? 0 : rank / 2 - 1;
    if (rank >= DISTANCE_SYMBOLS)
        return IS_INVALID;
    return make_meaning(1 + (rank < 2 ? rank : (2 + rank % 2) << extra), length, extra, 0);
}

/* A canonical code. Each array is by length. */
struct Alphabet {
    uint32_t counts[LONGEST_CODE + 1];
    uint32_t limits[LONGEST_CODE + 1]; /* the first code that is longer, in LONGEST_CODE bits */
    uint32_t bases[LONGEST_CODE + 1];  /* from a code to its place among the sorted */
};

enum { LITLEN_TABLE_BITS = 11, DISTANCE_TABLE_BITS = 9 };

struct BlockCodes {
    uint8_t lengths[CODE_LENGTHS];
    Alphabet alphabets[2];
    Meaning sorted[CODE_LENGTHS];
    /* By the next bits. 0 where the code is longer than those. */
    Meaning litlens[1 << LITLEN_TABLE_BITS], distances[1 << DISTANCE_TABLE_BITS];
};

template <int SHORTEST, int LONGEST>
DEVICE Meaning search_code(const BlockCodes &codes, const Alphabet &alphabet, uint32_t bits,
                           Meaning otherwise)
{
    const uint32_t code = __brev(bits) >> (32 - LONGEST_CODE);
    uint32_t length = SHORTEST;
#pragma unroll
    for (int i = SHORTEST; i <= LONGEST; i++)
        length += code >= alphabet.limits[i];
    return length > LONGEST
               ? otherwise
               : codes.sorted[alphabet.bases[length] + (code >> (LONGEST_CODE - length))];
}

/* From the lengths, which no code may overfill. It begins and ends with a barrier. */
DEVICE void make_codes_together(BlockCodes &codes)
{
    enum { LENGTHS = LONGEST_CODE + 1 };
    const uint32_t own_length = threadIdx.x % LENGTHS, own_code = threadIdx.x / LENGTHS;
    __syncthreads();
    if (own_code < 2)
        codes.alphabets[own_code].counts[own_length] = 0;
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < CODE_LENGTHS; i += blockDim.x)
        atomicAdd(&codes.alphabets[i >= FIRST_DISTANCE].counts[codes.lengths[i]], 1U);
    __syncthreads();
    if (own_code < 2 && own_length) {
        Alphabet &alphabet = codes.alphabets[own_code];
        const uint32_t first = own_code ? FIRST_DISTANCE : 0;
        uint32_t code = 0, place = first;
        for (uint32_t length = 1; length < own_length; length++) {
            code = 2 * (code + alphabet.counts[length]);
            place += alphabet.counts[length];
        }
        alphabet.bases[own_length] = place - code;
        alphabet.limits[own_length] = (code + alphabet.counts[own_length])
                                      << (LONGEST_CODE - own_length);
        for (uint32_t i = first; i < (own_code ? +CODE_LENGTHS : +FIRST_DISTANCE); i++)
            if (codes.lengths[i] == own_length)
                codes.sorted[place++] = i;
    }
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < CODE_LENGTHS; i += blockDim.x) {
        const bool is_distance = i >= FIRST_DISTANCE;
        if (i + codes.alphabets[is_distance].counts[0] <
            (is_distance ? +CODE_LENGTHS : +FIRST_DISTANCE))
            codes.sorted[i] = symbol_meaning(codes.sorted[i], codes.lengths[codes.sorted[i]]);
    }
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < 1 << LITLEN_TABLE_BITS; i += blockDim.x)
        codes.litlens[i] = search_code<1, LITLEN_TABLE_BITS>(codes, codes.alphabets[0], i, 0);
    for (uint32_t i = threadIdx.x; i < 1 << DISTANCE_TABLE_BITS; i += blockDim.x)
        codes.distances[i] = search_code<1, DISTANCE_TABLE_BITS>(codes, codes.alphabets[1], i, 0);
    __syncthreads();
}

struct InflateToken {
    uint32_t size, cell;
    Meaning stop; /* IS_END, IS_INVALID or 0 */
};

enum { LONGEST_TOKEN = 48 };

/* Moves `bit` forward, unless the token is invalid. */
DEVICE InflateToken read_token(const BlockCodes &codes, const uint32_t *words, uint32_t &bit)
{
    uint32_t bits = peek(words, bit);
    Meaning litlen = codes.litlens[low_bits(bits, LITLEN_TABLE_BITS)];
    if (!litlen)
        litlen = search_code<LITLEN_TABLE_BITS + 1, LONGEST_CODE>(codes, codes.alphabets[0], bits,
                                                                  IS_INVALID);
    bit += litlen & ALL_BITS;
    if (!(litlen & IS_MATCH))
        return {1, litlen >> 16, litlen & (IS_END | IS_INVALID)};
    const uint32_t size = meaning_value(litlen, bits);
    bits = peek(words, bit);
    Meaning distance = codes.distances[low_bits(bits, DISTANCE_TABLE_BITS)];
    if (!distance)
        distance = search_code<DISTANCE_TABLE_BITS + 1, LONGEST_CODE>(codes, codes.alphabets[1],
                                                                      bits, IS_INVALID);
    bit += distance & ALL_BITS;
    return {size, meaning_value(distance, bits), distance & IS_INVALID};
}

#endif
