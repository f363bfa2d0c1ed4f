/* Reading one block of a scan, once it is known where that begins. */
#ifndef KERNELS_JPEG_SYMBOLS_CUH
#define KERNELS_JPEG_SYMBOLS_CUH

#include "kernels/cuda/device.cuh"
#include "kernels/jpeg/entropy.h"

/* A place in a stream, and the table for the symbols that follow. */
struct TokenReader {
    const uint32_t *words;
    uint32_t bit;
    const HuffmanToken *by_prefix;
    const HuffmanCodes *codes;
};

/* Gives the token, and the bits that begin with its code. */
DEVICE uint32_t token_read(TokenReader *reader, uint32_t *bits)
{
    *bits = stream_peek(reader->words, 1, reader->bit);
    const uint32_t token = huffman_token(reader->by_prefix, reader->codes, *bits);
    reader->bit += token_bits(token);
    return token;
}

/* Reads the band from `k` up to `end`, and calls `found` with each k and value. Some are 0. */
template <typename Function>
DEVICE void band_read(TokenReader reader, uint32_t k, uint32_t end, Function found)
{
    while (k < end) {
        uint32_t bits;
        const uint32_t token = token_read(&reader, &bits);
        k += token_advance(token);
        if (k <= end)
            found(k - 1, token_value(token, bits));
    }
}

DEVICE CoefficientSet scan_band(const ScanLayout *scan)
{
    return ~UINT64_C(0) >> (BLOCK_AREA - scan->end_k) & ~UINT64_C(0) << scan->first_k;
}

DEVICE uint32_t set_size(CoefficientSet set)
{
    return count_ones((uint32_t)set) + count_ones((uint32_t)(set >> 32));
}

/* What a refinement scan says of a block. */
struct Refinement {
    CoefficientSet added, negative; /* those that were 0 until now */
    uint64_t corrections;           /* a bit for each of the others, with the highest k's lowest */
};

DEVICE void corrections_read(TokenReader *reader, uint32_t count, uint64_t *corrections)
{
    for (uint32_t part; count; count -= part, reader->bit += part) {
        part = count < 32 ? count : 32;
        *corrections =
            *corrections << part | stream_peek(reader->words, 1, reader->bit) >> (32 - part);
    }
}

/*
 * A symbol's run counts only the zeros, and is followed by a correction for each other coefficient
 * that it passes. `old` are those within the band. In a run of empty blocks there is no symbol.
 */
DEVICE Refinement refinement_read(TokenReader reader, bool is_in_run, CoefficientSet band,
                                  CoefficientSet old)
{
    Refinement refinement = {};
    for (CoefficientSet ahead = is_in_run ? 0 : band; ahead;) {
        uint32_t bits;
        const uint32_t token = token_read(&reader, &bits);
        if (token_advance(token) >= BLOCK_AREA)
            break;
        CoefficientSet zeros = ahead & ~old;
        for (uint32_t i = 1; i < token_advance(token); i++)
            zeros &= zeros - 1;
        const CoefficientSet passed = zeros ^ (zeros - 1), place = zeros & passed;
        if (token_value_bits(token)) {
            refinement.added |= place;
            refinement.negative |= token_raw_value(token, bits) ? 0 : place;
        }
        corrections_read(&reader, set_size(old & passed), &refinement.corrections);
        old &= ~passed;
        ahead &= ~passed;
    }
    corrections_read(&reader, set_size(old), &refinement.corrections);
    return refinement;
}

#endif
