#include "kernels/cpu/jpeg/symbols.h"

#include <endian.h>

#include "kernels/cpu/jpeg/idct.h"

/* One load gives 57 bits or more, which must hold two symbols. No 8-bit picture needs over 27. */
enum { MAX_SYMBOL_BITS = 28 };

enum { LANES = VECTOR_SIZE / sizeof(uint32_t), NEXT_BLOCK = 1 << 16 };

_Static_assert(ROUND *MAX_SYMBOL_BITS / 8 + 8 <= STREAM_PADDING, "a round may pass the end");

/* Bits that are no code become a value beyond the block's end, which is checked for anyway. */
HOST_DEVICE uint32_t widen(uint32_t token)
{
    const uint32_t value_bits = token == TOKEN_INVALID ? 1 : token_value_bits(token);
    return token_bits(token) | value_bits << 8 | token_advance(token) << 16;
}

static HuffmanToken baseline_token(int symbol, int length, bool is_dc)
{
    const int size = symbol & 15;
    if (length + size > MAX_SYMBOL_BITS)
        return TOKEN_INVALID;
    const bool ends_block = !is_dc && !size && symbol != SYMBOL_16_ZEROS;
    return token_make(length, size, ends_block ? BLOCK_AREA : (symbol >> 4) + 1);
}

static void make_table(WideTable *table, const HuffmanSpec *spec, bool is_dc)
{
    memset(table->by_prefix, 0, sizeof(table->by_prefix));
    HuffmanCodes *codes = &table->codes;
    for (int length = 1, code = 0, rank = 0; length <= LONGEST_CODE; length++, code *= 2) {
        const int spare = SHORT_CODE - length;
        for (int i = 0; i < spec->counts[length]; i++, code++, rank++) {
            codes->by_rank[rank] = baseline_token(spec->symbols[rank], length, is_dc);
            const uint32_t token = widen(codes->by_rank[rank]);
            for (int rest = 0; spare >= 0 && rest < 1 << spare; rest++)
                table->by_prefix[(code << spare) + rest] = token;
        }
        codes->ceilings[length - 1] = (uint32_t)code << (LONGEST_CODE - length);
        codes->ranks[length - 1] = rank - code;
    }
}

HOST_DEVICE uint32_t long_token(const HuffmanCodes *codes, uint32_t bits)
{
    return widen(huffman_search(codes, bits, huffman_length(codes, bits, SHORT_CODE)));
}

static void list_states(SymbolReader *reader, TableCycle cycle)
{
    for (uint32_t phase = 0; phase < cycle.length; phase++) {
        const uint32_t next = (phase + 1) % cycle.length, first = phase << 8;
        for (uint32_t state = first; state < first + BLOCK_AREA; state++) {
            reader->tables[state] = &reader->wide[FIRST_AC_TABLE + (cycle.ac >> phase & 1)];
            reader->jumps[state] = 0;
        }
        for (uint32_t state = first + BLOCK_AREA; state < first + 256; state++) {
            reader->tables[state] = &reader->wide[cycle.dc >> next & 1];
            reader->jumps[state] = NEXT_BLOCK + (next << 8) - state;
        }
        reader->tables[first] = &reader->wide[cycle.dc >> phase & 1];
    }
}

/* A shuffle gives 0 for a negative index, so each part is held as its difference from the last. */
static void list_places(Vector parts[BLOCK_AREA / BLOCK_SIZE])
{
    uint8_t places[BLOCK_SIZE + BLOCK_AREA] = {0};
    for (int k = 0; k < BLOCK_AREA; k++)
        places[BLOCK_SIZE + k] = (uint8_t)idct_place(zigzag_place(k));
    for (size_t k = 0; k < BLOCK_AREA; k += BLOCK_SIZE)
        parts[k / BLOCK_SIZE] = repeat_block(places + k) ^ repeat_block(places + k + BLOCK_SIZE);
}

void PER_ISA(symbols_start)(SymbolReader *reader, const ScanDecoding *job)
{
    for (int i = 0; i < TABLE_COUNT; i++)
        make_table(&reader->wide[i], &job->specs[i], i < FIRST_AC_TABLE);
    list_states(reader, job->layout->cycle);
    list_places(reader->places);
    reader->stream = job->stream;
    reader->intervals = job->layout->intervals;
    /* No subsequence is left to be read alone at the end. */
    const size_t size = job->stream.ends[reader->intervals - 1];
    const size_t subsequences = round_up(ceil_div(size, SUBSEQUENCE_SIZE), SUBSEQUENCES_IN_STEP);
    reader->subsequence_bits =
        8 * (uint32_t)size_max(ceil_div(size, subsequences), SUBSEQUENCE_SIZE / 8);
    reader->interval = reader->left = 0;
    reader->cursor = (SymbolCursor){0};
    reader->subsequence = SUBSEQUENCES_IN_STEP;
}

/* ---- Reading subsequences ---- */

static inline Symbols symbols_from(Symbols symbols, size_t first)
{
    return (Symbols){symbols.words + first, symbols.states + first, symbols.sizes + first};
}

static inline Symbols subsequence_symbols(SymbolRun *subsequence, size_t first)
{
    return symbols_from((Symbols){subsequence->words, subsequence->states, subsequence->sizes},
                        first);
}

HOST_DEVICE void read_two(const SymbolReader *reader, const uint8_t *bytes, SymbolCursor *cursor,
                          Symbols to)
{
    uint64_t window;
    memcpy(&window, bytes + cursor->bit / 8, sizeof(window));
    window = be64toh(window) << cursor->bit % 8;
    UNROLLED
    for (int i = 0; i < 2; i++) {
        const WideTable *table = reader->tables[(uint16_t)cursor->state];
        cursor->state += reader->jumps[(uint16_t)cursor->state];
        to.words[i] = (uint32_t)(window >> 32);
        uint32_t token = table->by_prefix[window >> (64 - SHORT_CODE)];
        if (__builtin_expect(!token, false))
            token = long_token(&table->codes, (uint32_t)(window >> 32));
        to.sizes[i] = (uint16_t)token;
        window <<= (uint8_t)token;
        cursor->bit += (uint8_t)token;
        to.states[i] = cursor->state += token >> 16;
    }
}

/* Apart from its caller, it has the registers to itself. */
__attribute__((noinline)) static void
read_round(SymbolReader *reader, SymbolCursor cursors[SUBSEQUENCES_IN_STEP], size_t first)
{
    const uint8_t *bytes = (const uint8_t *)reader->stream.words;
    SymbolCursor own[SUBSEQUENCES_IN_STEP];
    UNROLLED
    for (int i = 0; i < SUBSEQUENCES_IN_STEP; i++)
        own[i] = cursors[i];
    for (size_t at = first; at < first + ROUND; at += 2) {
        UNROLLED
        for (int i = 0; i < SUBSEQUENCES_IN_STEP; i++)
            read_two(reader, bytes, &own[i], subsequence_symbols(&reader->subsequences[i], at));
    }
    UNROLLED
    for (int i = 0; i < SUBSEQUENCES_IN_STEP; i++)
        cursors[i] = own[i];
}

static uint32_t interval_start(const SymbolReader *reader, uint32_t interval)
{
    return interval_first_subseq(&reader->stream, interval) * SUBSEQ_BITS;
}

/* From the cursor on. Those that the stream has no bits for are empty. */
static void cut_subsequences(SymbolReader *reader)
{
    SymbolCursor start = {reader->cursor.bit, reader->cursor.state % NEXT_BLOCK};
    uint32_t interval = reader->interval;
    for (SymbolRun *subsequence = reader->subsequences;
         subsequence < reader->subsequences + SUBSEQUENCES_IN_STEP; subsequence++) {
        if (start.bit == 8 * reader->stream.ends[interval] && interval + 1 < reader->intervals)
            start.bit = interval_start(reader, ++interval);
        const uint32_t left = 8 * reader->stream.ends[interval] - start.bit;
        const size_t parts = size_max(ceil_div(left, reader->subsequence_bits), 1);
        subsequence->interval = interval;
        subsequence->start = subsequence->end = start;
        subsequence->end_bit = start.bit + (uint32_t)(left / parts);
        subsequence->first = subsequence->count = 0;
        start = (SymbolCursor){subsequence->end_bit, 0};
    }
}

/* A subsequence that is done is read again, to no purpose but to keep in step. */
static void read_subsequences(SymbolReader *reader)
{
    cut_subsequences(reader);
    SymbolCursor cursors[SUBSEQUENCES_IN_STEP];
    for (uint32_t count = 0;; count += ROUND) {
        bool is_done = true;
        for (int i = 0; i < SUBSEQUENCES_IN_STEP; i++) {
            SymbolRun *subsequence = &reader->subsequences[i];
            if (count && subsequence->end.bit < subsequence->end_bit) {
                subsequence->end = cursors[i];
                subsequence->count = count;
            }
            cursors[i] =
                subsequence->end.bit < subsequence->end_bit ? subsequence->end : subsequence->start;
            is_done &= subsequence->end.bit >= subsequence->end_bit;
        }
        if (is_done || count + 2 * ROUND > SUBSEQUENCE_CAPACITY)
            break;
        read_round(reader, cursors, count);
    }
    reader->subsequence = 0;
}

/* ---- Joining them ---- */

/* What a state means for the symbols to come. */
static uint16_t outlook(const SymbolReader *reader, uint32_t state)
{
    return (uint16_t)(state + reader->jumps[(uint16_t)state]);
}

/* Drops a subsequence's symbols that begin before the cursor. Returns whether the rest follow from
 * it. */
static bool catch_up(const SymbolReader *reader, SymbolRun *subsequence)
{
    uint32_t bit = subsequence->start.bit, first = subsequence->first;
    while (first < subsequence->count && bit < reader->cursor.bit)
        bit += (uint8_t)subsequence->sizes[first++];
    if (first)
        subsequence->start = (SymbolCursor){bit, subsequence->states[first - 1]};
    subsequence->first = first;
    return bit == reader->cursor.bit &&
           outlook(reader, subsequence->start.state) == outlook(reader, reader->cursor.state);
}

static void bridge(SymbolReader *reader)
{
    const Symbols to = {reader->bridge_words, reader->bridge_states, reader->bridge_sizes};
    SymbolCursor cursor = {reader->cursor.bit, reader->cursor.state % NEXT_BLOCK};
    for (size_t i = 0; i < ROUND; i += 2)
        read_two(reader, (const uint8_t *)reader->stream.words, &cursor, symbols_from(to, i));
    reader->next = to;
    reader->left = ROUND;
    reader->cursor = cursor;
}

/* Returns false if the interval has no more. */
static bool find_symbols(SymbolReader *reader)
{
    if (reader->cursor.bit >= 8 * reader->stream.ends[reader->interval])
        return false;
    for (;; reader->subsequence++) {
        if (reader->subsequence == SUBSEQUENCES_IN_STEP)
            read_subsequences(reader);
        SymbolRun *subsequence = &reader->subsequences[reader->subsequence];
        if (subsequence->interval < reader->interval || subsequence->end.bit <= reader->cursor.bit)
            continue;
        if (subsequence->interval > reader->interval || !catch_up(reader, subsequence)) {
            bridge(reader);
        } else {
            reader->next = subsequence_symbols(subsequence, subsequence->first);
            reader->left = subsequence->count - subsequence->first;
            reader->cursor = subsequence->end;
            reader->subsequence++;
        }
        return true;
    }
}

/* ---- Putting their values in place ---- */

typedef struct Coefficient {
    uint16_t offset;
    int16_t value;
} Coefficient;

/*
 * Finds the first LANES symbols' coefficients, as token_value does. Returns lanes that are negative
 * where a value lies beyond its block. A symbol that ends a block early has the value 0, which does
 * no harm in the last place.
 */
HOST_DEVICE VecI32 extend(Coefficient *to, Symbols from, uint32_t first_block, const Vector *places)
{
    const VecU32 state = (VecU32)vector_load(from.states), sizes = load_u16_as_u32(from.sizes);
    const VecU32 size = sizes >> 8, reach = state & 0xff;
    const VecU32 bits = (VecU32)vector_load(from.words) << ((sizes - size) & 31);
    const VecU32 ones = (VecU32)((VecI32)bits >= 0);
    const VecU32 value = (((bits ^ ones) >> 1 >> (size ^ 31)) ^ ones) - ones;

    VecU8 k = (VecU8)min_u8((Vector)state, (Vector)((VecU32){0} + BLOCK_AREA)) - 1;
    Vector place = shuffle_blocks(places[0], (Vector)k);
    UNROLLED
    for (int i = 1; i < BLOCK_AREA / BLOCK_SIZE; i++)
        place ^= shuffle_blocks(places[i], (Vector)(k -= BLOCK_SIZE));
    const VecU32 offset = ((state >> 16) - first_block) * BLOCK_AREA | (VecU32)place;
    vector_store(to, (Vector)(value << 16 | offset));
    return (VecI32)((BLOCK_AREA - reach) & -size);
}

/* Returns false if a value lies beyond its block. */
static bool scatter(int16_t *blocks, Symbols from, size_t count, const Vector *places)
{
    enum { AT_ONCE = 256 };
    static const int32_t lanes[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const uint32_t first_block = from.states[0] / NEXT_BLOCK;
    VecI32 flaws = {0};
    for (size_t done = 0; done < count; done += AT_ONCE) {
        _Alignas(VECTOR_SIZE) Coefficient found[AT_ONCE];
        const size_t part = size_min(count - done, AT_ONCE);
        for (size_t i = 0; i < part; i += LANES)
            flaws |= extend(found + i, symbols_from(from, done + i), first_block, places) &
                     ((VecI32)vector_load(lanes) - (int32_t)(part - i));
        UNROLLED
        for (size_t i = 0; i < part; i++)
            blocks[found[i].offset] = found[i].value;
    }
    return !any_bit_set((Vector)(flaws >> 31));
}

/* How many of the symbols are of the first so many blocks. */
static uint32_t count_within(const uint32_t *states, uint32_t count, uint32_t blocks)
{
    const uint32_t limit = (states[0] / NEXT_BLOCK + blocks) * NEXT_BLOCK;
    uint32_t last = 0;
    for (; count > 1; count -= count / 2)
        last += states[last + count / 2] < limit ? count / 2 : 0;
    return last + 1;
}

bool PER_ISA(symbols_read_blocks)(SymbolReader *reader, int16_t *blocks, size_t count)
{
    while (count) {
        if (!reader->left && !find_symbols(reader))
            return false;
        const uint32_t *states = reader->next.states;
        const uint32_t used = count_within(states, reader->left, (uint32_t)count);
        if (!scatter(blocks, reader->next, used, reader->places))
            return false;
        const uint32_t last = states[used - 1];
        const size_t whole =
            (last + reader->jumps[(uint16_t)last]) / NEXT_BLOCK - states[0] / NEXT_BLOCK;
        blocks += whole * BLOCK_AREA;
        count -= whole;
        reader->next = symbols_from(reader->next, used);
        reader->left -= used;
    }
    return true;
}

/* An interval must end with its last block, but for the padding of that byte. */
bool PER_ISA(symbols_end_interval)(SymbolReader *reader)
{
    uint32_t bit = reader->cursor.bit;
    for (; reader->left; reader->left--)
        bit -= (uint8_t)*reader->next.sizes++;
    if ((bit + 7) / 8 != reader->stream.ends[reader->interval])
        return false;
    reader->cursor = (SymbolCursor){interval_start(reader, ++reader->interval), 0};
    return true;
}
