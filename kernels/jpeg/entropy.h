/* Finding and reading the blocks of a scan, whose stream is cut into subsequences for threads to
 * share.
 */
#ifndef KERNELS_JPEG_ENTROPY_H
#define KERNELS_JPEG_ENTROPY_H

#include "kernels/jpeg/huffman.h"

enum { SUBSEQ_SIZE = 128, SUBSEQ_WORDS = SUBSEQ_SIZE / 4, SUBSEQ_BITS = SUBSEQ_SIZE * 8 };

/* A block that begins in a stream's last bit may read 64 symbols of 31 bits. */
enum { STREAM_PADDING = 256 };

/* A scan's data without stuffing or markers. Each restart interval begins a new subsequence. */
typedef struct Bitstream {
    const uint32_t *words;
    const uint32_t *ends; /* the byte after each interval */
    uint32_t subseqs;
} Bitstream;

HOST_DEVICE uint32_t interval_first_subseq(const Bitstream *stream, uint32_t interval)
{
    return interval ? (stream->ends[interval - 1] + SUBSEQ_SIZE - 1) / SUBSEQ_SIZE : 0;
}

typedef struct Subsequence {
    const uint32_t *words; /* its own, and the next subsequence's first */
    uint32_t stride;       /* from word to word */
    uint32_t bits;         /* that are data */
    uint32_t interval;
    bool is_first, is_last; /* of its interval */
} Subsequence;

HOST_DEVICE Subsequence stream_subseq(const Bitstream *stream, uint32_t intervals, uint32_t index)
{
    const uint32_t start = index * SUBSEQ_SIZE;
    uint32_t interval = 0;
    for (uint32_t last = intervals - 1; interval < last;) {
        const uint32_t middle = (interval + last) / 2;
        if (stream->ends[middle] > start)
            last = middle;
        else
            interval = middle + 1;
    }
    const uint32_t left = stream->ends[interval] - start;
    const Subsequence subseq = {stream->words + start / 4,
                                1,
                                8 * (left < SUBSEQ_SIZE ? left : (uint32_t)SUBSEQ_SIZE),
                                interval,
                                index == interval_first_subseq(stream, interval),
                                left <= SUBSEQ_SIZE};
    return subseq;
}

/* All that a reader carries from symbol to symbol. */
typedef struct ScanCursor {
    uint32_t bit;
    uint32_t k;     /* the next coefficient; 0 at the start of a block */
    uint32_t phase; /* in the cycle of tables */
} ScanCursor;

/* A cursor between two subsequences. Readers that agree on one agree from there on. Intervals open
 * at 0.
 */
typedef uint32_t Handover;

HOST_DEVICE ScanCursor cursor_enter(Handover entry)
{
    const ScanCursor cursor = {entry & 0xff, entry >> 8 & 0xff, entry >> 16};
    return cursor;
}

HOST_DEVICE Handover cursor_leave(ScanCursor cursor, const Subsequence *subseq)
{
    return (cursor.bit - subseq->bits) | cursor.k << 8 | cursor.phase << 16;
}

/* Passes over the symbol that `bits` begin with. */
HOST_DEVICE HuffmanToken cursor_step(ScanCursor *cursor, const HuffmanTable *tables,
                                     TableCycle cycle, uint32_t bits)
{
    const uint32_t table = cursor->k ? FIRST_AC_TABLE + (cycle.ac >> cursor->phase & 1)
                                     : cycle.dc >> cursor->phase & 1;
    const HuffmanToken token = huffman_token(&tables[table], bits);
    cursor->bit += token_bits(token);
    cursor->k += token_advance(token);
    if (cursor->k >= BLOCK_AREA) {
        cursor->k = 0;
        cursor->phase = cursor->phase + 1 == cycle.length ? 0 : cursor->phase + 1;
    }
    return token;
}

/* Reads the symbols that begin in a subsequence, and counts the blocks that do. */
HOST_DEVICE Handover subseq_skim(const Subsequence *subseq, const HuffmanTable *tables,
                                 TableCycle cycle, Handover entry, uint32_t *blocks)
{
    ScanCursor cursor = cursor_enter(entry);
    uint32_t count = 0;
    while (cursor.bit < subseq->bits) {
        count += !cursor.k;
        cursor_step(&cursor, tables, cycle, stream_peek(subseq->words, subseq->stride, cursor.bit));
    }
    *blocks = count;
    return cursor_leave(cursor, subseq);
}

typedef struct BlockStart {
    uint32_t bit; /* of the stream, where the block begins */
    uint32_t
        dc; /* the sum of its plane's earlier differences in that subsequence, which may wrap */
} BlockStart;

/*
 * Reads the subsequence at `first_bit` again, now that its entry and the index of its first block
 * are known. Records each block and sums each plane's DC differences. Returns false if blocks are
 * missing.
 */
HOST_DEVICE bool subseq_locate(const Subsequence *subseq, const HuffmanTable *tables,
                               const JpegFrame *frame, Handover entry, uint32_t first_bit,
                               uint32_t block, BlockStart *starts, uint32_t dc_sums[MAX_PLANES])
{
    const TableCycle cycle = frame->cycle;
    const uint32_t end = frame_interval_end(frame, subseq->interval), slots = frame->mcu_blocks;
    const uint32_t cb = frame->planes[1].first, cr = frame->planes[2].first;
    uint32_t slot = block % slots, y_sum = 0, cb_sum = 0, cr_sum = 0;
    for (ScanCursor cursor = cursor_enter(entry); cursor.bit < subseq->bits && block < end;) {
        const ScanCursor before = cursor;
        const uint32_t bits = stream_peek(subseq->words, subseq->stride, cursor.bit);
        const HuffmanToken token = cursor_step(&cursor, tables, cycle, bits);
        if (before.k)
            continue;
        const BlockStart start = {first_bit + before.bit, slot < cb   ? y_sum
                                                          : slot < cr ? cb_sum
                                                                      : cr_sum};
        const uint32_t sum = start.dc + (uint32_t)token_value(token, bits);
        starts[block++] = start;
        y_sum = slot < cb ? sum : y_sum;
        cb_sum = slot >= cb && slot < cr ? sum : cb_sum;
        cr_sum = slot >= cr ? sum : cr_sum;
        slot = slot + 1 == slots ? 0 : slot + 1;
    }
    dc_sums[0] = y_sum;
    dc_sums[1] = cb_sum;
    dc_sums[2] = cr_sum;
    return !subseq->is_last || block >= end;
}

/* A block's coefficients in pairs, each pair `stride` pairs after the one before. */
HOST_DEVICE size_t coefficient_offset(uint32_t place, uint32_t stride)
{
    return place / 2 * 2 * stride + place % 2;
}

/* No picture's block has magnitudes that add up to this, and below it the IDCT can't overflow. */
enum { MAGNITUDE_LIMIT = 1 << 15 };

/*
 * Reads the block at `*bit` into zeroed coefficients, dequantised. `dc` is the plane's last.
 * Returns false for what a sound encoder never writes.
 */
HOST_DEVICE bool block_read(int16_t *coefficients, uint32_t stride, const uint32_t *words,
                            uint32_t *bit, const HuffmanTable *dc_table,
                            const HuffmanTable *ac_table, const uint32_t steps[BLOCK_AREA],
                            uint32_t dc)
{
    uint32_t bits = stream_peek(words, 1, *bit);
    HuffmanToken token = huffman_token(dc_table, bits);
    *bit += token_bits(token);
    if (token == token_invalid())
        return false;
    int value = (int)(dc + (uint32_t)token_value(token, bits));
    value = iclamp(value, -MAGNITUDE_LIMIT, MAGNITUDE_LIMIT);

    int magnitude = 0;
    for (uint32_t k = 0;;) {
        if (value) {
            if (k >= BLOCK_AREA)
                return false;
            value *= (int)(steps[k] >> 8);
            coefficients[coefficient_offset(steps[k] & 0xff, stride)] = (int16_t)value;
            magnitude += imin(value < 0 ? -value : value, MAGNITUDE_LIMIT);
        }
        if (k >= BLOCK_AREA - 1)
            return magnitude < MAGNITUDE_LIMIT;
        bits = stream_peek(words, 1, *bit);
        token = huffman_token(ac_table, bits);
        *bit += token_bits(token);
        k += token_advance(token);
        value = token_value(token, bits);
    }
}

#endif
