/* Reading Huffman symbols. Any bits at all give a token that moves the reader on. */
#ifndef KERNELS_JPEG_HUFFMAN_H
#define KERNELS_JPEG_HUFFMAN_H

#include "kernels/bits.h"
#include "kernels/jpeg/frame.h"

enum { SHORT_CODE = 10, LONGEST_CODE = 16 };
enum { SYMBOL_END_OF_BLOCK = 0x00, SYMBOL_16_ZEROS = 0xf0 };

/* A table as the file gives it: how many codes have each length, and their symbols. */
typedef struct HuffmanSpec {
    uint8_t counts[LONGEST_CODE + 1], symbols[256];
} HuffmanSpec;

/* Two DC tables, then two AC tables. */
enum { TABLE_COUNT = 4, FIRST_AC_TABLE = 2 };

/* What a symbol does: the bits it takes in all, how many are its value, and how far it moves k. */
typedef uint16_t HuffmanToken;

HOST_DEVICE HuffmanToken token_make(int code_length, int value_bits, int advance)
{
    return (HuffmanToken)((code_length + value_bits) | value_bits << 5 | advance << 9);
}

HOST_DEVICE uint32_t token_bits(uint32_t token)
{
    return token & 31;
}

HOST_DEVICE uint32_t token_value_bits(uint32_t token)
{
    return token >> 5 & 15;
}

/* BLOCK_AREA or more for a token that ends the block. */
HOST_DEVICE uint32_t token_advance(uint32_t token)
{
    return token >> 9;
}

/* For bits that are no code. */
enum { TOKEN_INVALID = 1 | 127 << 9 };

/* `bits` begin with the token's code. */
HOST_DEVICE uint32_t token_raw_value(uint32_t token, uint32_t bits)
{
    return bits >> (32 - token_bits(token)) & ((1U << token_value_bits(token)) - 1);
}

/* A value that starts with 0 is negative. */
HOST_DEVICE int token_value(uint32_t token, uint32_t bits)
{
    const int range = 1 << token_value_bits(token), value = (int)token_raw_value(token, bits);
    return 2 * value < range ? value - range + 1 : value;
}

/* In a progressive scan, the end of a block may also stand for so many empty blocks after it. */
HOST_DEVICE uint32_t token_run(uint32_t token, uint32_t bits)
{
    return (1U << token_value_bits(token)) - 1 + token_raw_value(token, bits);
}

/* Codes are canonical: as 16-bit fractions, each length's lie above all the shorter ones. */
typedef struct HuffmanCodes {
    uint32_t ceilings[LONGEST_CODE]; /* for each length less 1, the first 16 bits above its codes */
    int32_t ranks[LONGEST_CODE];     /* and what turns one of its codes into a rank */
    HuffmanToken by_rank[256];
} HuffmanCodes;

/* The length of the code that `bits` begin with, known to be over `shorter`; or one too many. */
HOST_DEVICE int huffman_length(const HuffmanCodes *codes, uint32_t bits, int shorter)
{
    int length = shorter + 1;
    UNROLL
    for (int i = shorter; i < LONGEST_CODE; i++)
        length += bits >> 16 >= codes->ceilings[i];
    return length;
}

HOST_DEVICE uint32_t huffman_search(const HuffmanCodes *codes, uint32_t bits, int length)
{
    return length > LONGEST_CODE
               ? (uint32_t)TOKEN_INVALID
               : codes->by_rank[(int)(bits >> (32 - length)) + codes->ranks[length - 1]];
}

/*
 * A lookup table has an entry for each prefix of 10 bits, but for the highest, where the long codes
 * crowd together, one for each of 16 bits. It holds 0 for the few codes that neither reaches.
 */
enum { PREFIXES = 1408, TAIL_OFFSET = (1 << LONGEST_CODE) - PREFIXES };

HOST_DEVICE int prefix_index(uint32_t bits)
{
    return imax((int)(bits >> (32 - SHORT_CODE)), (int)(bits >> 16) - TAIL_OFFSET);
}

HOST_DEVICE uint32_t huffman_token(const HuffmanToken by_prefix[PREFIXES],
                                   const HuffmanCodes *codes, uint32_t bits)
{
    const uint32_t token = by_prefix[prefix_index(bits)];
    return token ? token : huffman_search(codes, bits, huffman_length(codes, bits, SHORT_CODE));
}

/*
 * The last two lookup tables are the AC tables again, for readers that want no values. Their tokens
 * pass over a group of symbols, of which all but the last move k by at most GROUP_REACH together.
 */
enum { LOOKUP_COUNT = TABLE_COUNT + 2, GROUP_REACH = 16 };

typedef struct ScanTables {
    HuffmanToken by_prefix[LOOKUP_COUNT][PREFIXES];
    HuffmanCodes codes[TABLE_COUNT];
} ScanTables;

/* The 32 bits from `bit` on, in a stream whose words lie `stride` words apart. */
HOST_DEVICE uint32_t stream_peek(const uint32_t *words, uint32_t stride, uint32_t bit)
{
    const uint32_t *word = words + (size_t)(bit / 32 * stride);
#ifdef __CUDA_ARCH__
    return __funnelshift_l(word[stride], word[0], bit);
#else
    return (uint32_t)(((uint64_t)word[0] << 32 | word[stride]) << bit % 32 >> 32);
#endif
}

#endif
