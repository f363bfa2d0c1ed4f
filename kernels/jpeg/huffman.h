/* Reading Huffman symbols. Any bits at all give a token that moves the reader on. */
#ifndef KERNELS_JPEG_HUFFMAN_H
#define KERNELS_JPEG_HUFFMAN_H

#include "kernels/bits.h"
#include "kernels/jpeg/frame.h"

enum { SHORT_CODE = 10, LONGEST_CODE = 16, LONG_LENGTHS = LONGEST_CODE - SHORT_CODE };
enum { SYMBOL_END_OF_BLOCK = 0x00, SYMBOL_16_ZEROS = 0xf0 };

/* What a symbol does: the bits it takes in all, how many are its value, and how far it moves k. */
typedef uint16_t HuffmanToken;

HOST_DEVICE HuffmanToken token_make(int code_length, int value_bits, int advance)
{
    return (HuffmanToken)((code_length + value_bits) | value_bits << 5 | advance << 9);
}

HOST_DEVICE uint32_t token_bits(HuffmanToken token)
{
    return token & 31;
}

HOST_DEVICE uint32_t token_value_bits(HuffmanToken token)
{
    return token >> 5 & 15;
}

HOST_DEVICE uint32_t token_advance(HuffmanToken token)
{
    return token >> 9;
}

/* For bits that are no code: a value beyond the block's end, which is checked for anyway. */
HOST_DEVICE HuffmanToken token_invalid(void)
{
    return token_make(0, 1, 127);
}

/* `bits` begin with the token's code. A value that starts with 0 is negative. */
HOST_DEVICE int token_value(HuffmanToken token, uint32_t bits)
{
    const int range = 1 << token_value_bits(token);
    const int value = (int)(bits >> (32 - token_bits(token))) & (range - 1);
    return 2 * value < range ? value - range + 1 : value;
}

/* Codes are canonical: as 16-bit fractions, each length's lie above all the shorter ones. */
typedef struct HuffmanTable {
    HuffmanToken by_prefix[1 << SHORT_CODE]; /* 0 where the code is longer */
    HuffmanToken by_rank[256];
    uint32_t ceilings[8]; /* for each long length, the first 16 bits above its codes */
    int32_t ranks[8];     /* and what turns one of its codes into a rank */
} HuffmanTable;

/* Two DC tables, then two AC tables. */
enum { TABLE_COUNT = 4, FIRST_AC_TABLE = 2 };

HOST_DEVICE HuffmanToken huffman_token(const HuffmanTable *table, uint32_t bits)
{
    const HuffmanToken token = table->by_prefix[bits >> (32 - SHORT_CODE)];
    if (token)
        return token;
    int longer = 0;
    for (int i = 0; i < LONG_LENGTHS; i++)
        longer += bits >> 16 >= table->ceilings[i];
    if (longer == LONG_LENGTHS)
        return token_invalid();
    return table->by_rank[(int)(bits >> (31 - SHORT_CODE - longer)) + table->ranks[longer]];
}

/* The 32 bits from `bit` on, in a stream whose words lie `stride` words apart. */
HOST_DEVICE uint32_t stream_peek(const uint32_t *words, uint32_t stride, uint32_t bit)
{
    const uint32_t *word = words + (size_t)(bit / 32 * stride);
    const uint64_t both = (uint64_t)swap_bytes(word[0]) << 32 | swap_bytes(word[stride]);
    return (uint32_t)(both << bit % 32 >> 32);
}

#endif
