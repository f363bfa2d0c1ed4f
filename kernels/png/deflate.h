/*
 * The deflate stream in a PNG. Every device makes the same bits, so that a file does not depend on
 * which of them got to it. Its only matches are runs, as with OpenCV's Z_RLE, and no run
 * crosses a segment, so every segment can have a thread. Each block has its own Huffman code.
 */
#ifndef KERNELS_PNG_DEFLATE_H
#define KERNELS_PNG_DEFLATE_H

#include "kernels/bits.h"

enum {
    MIN_RUN = 3,
    SEGMENT_SIZE = 258, /* the longest match, which has the cheapest code */
    BLOCK_SEGMENTS = 128,
    DEFLATE_BLOCK_SIZE = SEGMENT_SIZE * BLOCK_SEGMENTS,
    BLOCK_END = 256,
    SYMBOL_COUNT = 286,
    MAX_CODE_LENGTH = 15,
    HEADER_WORDS = 64, /* a block's header is at most 74 + 5 * 288 bits */
};

/* Bits to write, low first, above 8 bits for their number. */
typedef uint32_t Code;

HOST_DEVICE Code code_make(uint32_t bits, int count)
{
    return bits << 8 | (uint32_t)count;
}

HOST_DEVICE int run_extra_bits(int length)
{
    return length < 11 || length == SEGMENT_SIZE ? 0 : bit_length((uint32_t)length - MIN_RUN) - 3;
}

HOST_DEVICE int run_symbol(int length)
{
    const int extra = run_extra_bits(length);
    return length == SEGMENT_SIZE ? 285 : 257 + 4 * extra + ((length - MIN_RUN) >> extra);
}

/* The symbol's code, its extra bits, and a 0 for the distance 1. */
HOST_DEVICE Code run_code(const Code *codes, int length)
{
    const Code code = codes[run_symbol(length)];
    const int count = (int)(code & 0xff), extra = run_extra_bits(length);
    const uint32_t rest = (uint32_t)(length - MIN_RUN) & ((1U << extra) - 1);
    return code_make(code >> 8 | rest << count, count + extra + 1);
}

/* Keys sort by count and then by symbol, so any way of sorting gives one order. */
HOST_DEVICE uint32_t symbol_key(int symbol, uint32_t count)
{
    return count << 9 | (uint32_t)symbol;
}

HOST_DEVICE int key_symbol(uint32_t key)
{
    return (int)(key & 0x1ff);
}

/*
 * How many codes there are of each length, for `n` sorted keys, n >= 2. This is Huffman's method
 * with two queues: the inner nodes come out in order too. `scratch` holds first their weights, then
 * their parents, then their depths.
 */
HOST_DEVICE void count_code_lengths(const uint32_t *keys, int n, uint32_t *scratch,
                                    uint32_t counts[MAX_CODE_LENGTH + 1])
{
    for (int node = 0, leaf = 0, inner = 0; node < n - 1; node++) {
        uint32_t weight = 0;
        for (int child = 0; child < 2; child++) {
            if (leaf < n && (inner == node || keys[leaf] >> 9 <= scratch[inner])) {
                weight += keys[leaf++] >> 9;
            } else {
                weight += scratch[inner];
                scratch[inner++] = (uint32_t)node;
            }
        }
        scratch[node] = weight;
    }

    /* From the root down, each inner node splits a leaf: a shallower one if it would go too deep.
     */
    for (int length = 0; length <= MAX_CODE_LENGTH; length++)
        counts[length] = length == 1 ? 2 : 0;
    scratch[n - 2] = 0;
    for (int node = n - 3; node >= 0; node--) {
        scratch[node] = scratch[scratch[node]] + 1;
        int length = imin((int)scratch[node], MAX_CODE_LENGTH - 1);
        while (!counts[length])
            length--;
        counts[length]--;
        counts[length + 1] += 2;
    }
}

/* The code length of the symbol that `commoner` others come before. */
HOST_DEVICE int code_length(const uint32_t counts[MAX_CODE_LENGTH + 1], uint32_t commoner)
{
    int length = 1;
    while (commoner >= counts[length])
        commoner -= counts[length++];
    return length;
}

/* The canonical code of the symbol that `earlier` others of its length come before. */
HOST_DEVICE Code canonical_code(const uint32_t counts[MAX_CODE_LENGTH + 1], int length,
                                uint32_t earlier)
{
    uint32_t first = 0;
    for (int shorter = 1; shorter < length; shorter++)
        first = 2 * (first + counts[shorter]);
    return code_make(reverse_bits(first + earlier) >> (32 - length), length);
}

typedef struct BlockHeader {
    uint32_t words[HEADER_WORDS];
    uint32_t bits;
} BlockHeader;

HOST_DEVICE void header_put(BlockHeader *header, uint32_t bits, unsigned count)
{
    uint32_t *word = &header->words[header->bits / 32];
    const uint64_t shifted = (uint64_t)bits << header->bits % 32;
    word[0] |= (uint32_t)shifted;
    word[1] = (uint32_t)(shifted >> 32);
    header->bits += count;
}

/*
 * The code lengths are themselves written in a code, which here is always the same: 4 bits for the
 * lengths 0 and 4 to 13 and for the two runs of zeros, and 5 bits for the other six symbols.
 */
HOST_DEVICE void header_put_symbol(BlockHeader *header, int symbol)
{
    const uint32_t shorts = 0x63ff1, below = (1U << symbol) - 1;
    const bool is_short = shorts >> symbol & 1;
    const uint32_t code = is_short ? count_ones(shorts & below) : 26 + count_ones(~shorts & below);
    header_put(header, reverse_bits(code) >> (is_short ? 28 : 27), is_short ? 4 : 5);
}

HOST_DEVICE void header_write(BlockHeader *header, const uint8_t lengths[SYMBOL_COUNT],
                              bool is_last)
{
    header->words[0] = header->bits = 0;
    /* A dynamic block, with all 286 symbols, two distances, and all 19 symbols for lengths. */
    header_put(header, (uint32_t)is_last | 2 << 1 | (SYMBOL_COUNT - 257) << 3 | 1 << 8 | 15 << 13,
               17);
    /* In deflate's order, 16 17 18 0 8 7 9 6 10 5 11 4 12 3 13 2 14 1 15, an octal digit each. */
    header_put(header, 04444444445, 30);
    header_put(header, 0555545444, 27);
    for (int symbol = 0; symbol < SYMBOL_COUNT;) {
        int zeros = 0;
        while (symbol + zeros < SYMBOL_COUNT && zeros < 138 && !lengths[symbol + zeros])
            zeros++;
        header_put_symbol(header, zeros < 3 ? lengths[symbol] : zeros < 11 ? 17 : 18);
        if (zeros >= 3)
            header_put(header, (uint32_t)(zeros - (zeros < 11 ? 3 : 11)), zeros < 11 ? 3 : 7);
        symbol += zeros < 3 ? 1 : zeros;
    }
    for (int distance = 0; distance < 2; distance++) /* some readers want a complete code */
        header_put_symbol(header, 1);
}

#endif
