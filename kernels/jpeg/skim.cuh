/* Passing over a subsequence's symbols, to find where blocks begin. */
#ifndef KERNELS_JPEG_SKIM_CUH
#define KERNELS_JPEG_SKIM_CUH

#include "kernels/cuda/device.cuh"
#include "kernels/jpeg/decode_launch.h"

struct Subsequence {
    uint32_t bits; /* that are data */
    uint32_t interval;
    bool is_first, is_last; /* of its interval */
};

/* One beyond the stream is empty. */
DEVICE Subsequence scan_subseq(const JpegScanJob &scan, uint32_t index)
{
    if (index >= scan.stream.subseqs)
        return {0, 0, true, false};
    const uint32_t start = index * SUBSEQ_SIZE;
    uint32_t interval = 0;
    for (uint32_t last = scan.layout.intervals - 1; interval < last;) {
        const uint32_t middle = (interval + last) / 2;
        if (scan.stream.ends[middle] > start)
            last = middle;
        else
            interval = middle + 1;
    }
    const uint32_t left = scan.stream.ends[interval] - start;
    return {8 * (left < SUBSEQ_SIZE ? left : (uint32_t)SUBSEQ_SIZE), interval,
            index == interval_first_subseq(&scan.stream, interval), left <= SUBSEQ_SIZE};
}

/* A reader of one subsequence, whose words and the next one's first lie STRIDE words apart. */
template <uint32_t STRIDE>
struct Skimmer {
    const uint32_t *words;
    const HuffmanToken (*by_prefix)[PREFIXES];
    const HuffmanCodes *codes;
    TableCycle cycle;
    uint32_t first_k, end_k;
    uint32_t group_end; /* below this k, no block can fill up in the middle of a group */

    uint32_t bit, k, phase; /* the next coefficient, and the block's place in the cycle */
    uint32_t bits;          /* from the last token's start */
    bool has_overrun;

    /* An interval is entered with 0. */
    MEMBER Skimmer(const JpegScanJob &scan, const HuffmanToken (*lookups)[PREFIXES],
                   const uint32_t *own_words, Handover entry)
        : words(own_words), by_prefix(lookups), codes(scan.tables->codes), cycle(scan.layout.cycle),
          first_k(scan.layout.first_k), end_k(scan.layout.end_k),
          group_end(scan.layout.kind == SCAN_BASELINE ? BLOCK_AREA - GROUP_REACH : 0),
          bit(entry & 0xff), k(first_k + (entry >> 8 & 0xff)), phase(entry >> 16), bits(0),
          has_overrun(false)
    {
    }

    MEMBER Handover leave(uint32_t length) const
    {
        return (bit - length) | (k - first_k) << 8 | phase << 16;
    }

    MEMBER uint32_t step()
    {
        const uint32_t second = (k ? cycle.ac : cycle.dc) >> phase & 1;
        const uint32_t lookup = second + (!k ? 0 : k < group_end ? TABLE_COUNT : FIRST_AC_TABLE);
        bits = stream_peek(words, STRIDE, bit);
        const uint32_t token =
            huffman_token(by_prefix[lookup], &codes[second + (k ? FIRST_AC_TABLE : 0)], bits);
        bit += token_bits(token);
        k += token_advance(token);
        if (k >= end_k) {
            has_overrun |=
                token == TOKEN_INVALID || (k > end_k && token_advance(token) < BLOCK_AREA);
            k = first_k;
            phase = phase + 1 == cycle.length ? 0 : phase + 1;
        }
        return token;
    }

    /* Reads the symbols that begin in the first `length` bits, and counts the blocks that do. */
    template <bool HAS_RUNS>
    MEMBER uint32_t count_blocks(uint32_t length)
    {
        uint32_t count = 0;
        while (bit < length) {
            count += k == first_k;
            const uint32_t token = step();
            if (HAS_RUNS && token_advance(token) == BLOCK_AREA)
                count += token_run(token, bits);
        }
        return count;
    }

    /* A reader stops after its interval's last block, where only a byte's padding may be left. */
    MEMBER bool ends_well(const Subsequence &subseq, uint32_t block, uint32_t end) const
    {
        if (has_overrun || block > end)
            return false;
        if (!subseq.is_last)
            return bit >= subseq.bits;
        return block == end && k == first_k && bit <= subseq.bits && bit + 8 > subseq.bits;
    }
};

#endif
