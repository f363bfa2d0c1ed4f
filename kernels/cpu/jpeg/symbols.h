/*
 * From a scan's bits to its blocks' coefficients.
 *
 * Each symbol must be read before the next can be found, which leaves a processor mostly idle. So
 * the stream is cut into subsequences, and several are read in step, without a branch at the ends
 * of blocks. Where a subsequence begins in mid-interval its reader guesses, and soon falls in with
 * the true symbols. The gap until then is bridged from the subsequence before.
 */
#ifndef KERNELS_CPU_JPEG_SYMBOLS_H
#define KERNELS_CPU_JPEG_SYMBOLS_H

#include "kernels/cpu/jpeg/blocks.h"

enum { SUBSEQUENCES_IN_STEP = 4, SUBSEQUENCE_SIZE = 4096, MAX_CYCLE = 10 };

/* Subsequences are read in rounds of so many symbols. The spare ones also stagger the arrays in the
 * cache. */
enum { ROUND = 32, SUBSEQUENCE_CAPACITY = 4 * SUBSEQUENCE_SIZE + 3 * ROUND };

/*
 * A state has 8 bits for how far the last symbol reached in its block, 8 for the block's phase in
 * the cycle of tables, and 16 for its number, which counts from wherever the reading began.
 */
enum { STATE_COUNT = MAX_CYCLE << 8 };

typedef struct SymbolCursor {
    uint32_t bit, state;
} SymbolCursor;

/* HuffmanTokens with their fields in whole bytes: the bits, the value's bits, and the advance. */
typedef struct WideTable {
    uint32_t by_prefix[1 << SHORT_CODE];
    HuffmanCodes codes; /* for the longer ones, where that holds 0 */
} WideTable;

/* For each symbol, the 32 bits that it begins, the state after it, and its token's first half. */
typedef struct Symbols {
    uint32_t *words, *states;
    uint16_t *sizes;
} Symbols;

typedef struct SymbolRun {
    _Alignas(CACHE_LINE) uint32_t words[SUBSEQUENCE_CAPACITY];
    uint32_t states[SUBSEQUENCE_CAPACITY];
    uint16_t sizes[SUBSEQUENCE_CAPACITY];
    uint32_t interval, end_bit;
    uint32_t first, count;   /* those before the first are known to be of no use */
    SymbolCursor start, end; /* before the first, and after the last */
} SymbolRun;

typedef struct SymbolReader {
    /* By a state's low half: the next symbol's table, and what moves on to a new block, if due. */
    const WideTable *tables[STATE_COUNT];
    uint32_t jumps[STATE_COUNT];
    WideTable wide[TABLE_COUNT];
    Vector places[BLOCK_AREA / BLOCK_SIZE]; /* in a block, by k */
    Bitstream stream;
    uint32_t intervals, interval, subsequence_bits;
    /* True symbols that are yet to be used, and the cursor after them. */
    Symbols next;
    uint32_t left;
    SymbolCursor cursor;
    uint32_t bridge_words[2 * ROUND], bridge_states[2 * ROUND];
    uint16_t bridge_sizes[2 * ROUND];
    int subsequence; /* the next that may be of use */
    SymbolRun subsequences[SUBSEQUENCES_IN_STEP];
} SymbolReader;

void PER_ISA(symbols_start)(SymbolReader *reader, const ScanDecoding *job);

/*
 * Into at most 1,024 zeroed blocks of one interval, laid out by idct_place. DCs stay differences.
 * This and the next return false for what a sound encoder never writes.
 */
bool PER_ISA(symbols_read_blocks)(SymbolReader *reader, int16_t *blocks, size_t count);

bool PER_ISA(symbols_end_interval)(SymbolReader *reader);

#endif
