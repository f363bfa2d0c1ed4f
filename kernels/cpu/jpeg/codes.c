#include "kernels/cpu/jpeg/codes.h"

#include <endian.h>

enum { KEY_NEGATIVE = 1 << 4, KEY_ZEROS_SHIFT = 5, KEY_CHROMA_SHIFT = 11 };

/* No AC has so many zeros before it, so this stands for a DC. */
enum { DC_ZEROS = BLOCK_AREA - 1 };

enum { LAST_TAG = 2 * (BLOCK_AREA - 1), CHROMA_TAG = 128, MAX_VALUE_BITS = 11 };

/* A long run's code begins with those for 16 zeros. A value of 0 among the ACs ends the block. */
static void list_keys(uint64_t *codes, uint8_t *lengths, const JpegCodes *from, uint32_t zeros)
{
    const uint32_t sixteen = from->ac[SYMBOL_16_ZEROS];
    const uint32_t *own = zeros == DC_ZEROS ? from->dc : from->ac + zeros % 16 * 16;
    uint64_t prefix = 0;
    uint32_t prefix_length = 0;
    for (uint32_t i = 0; zeros != DC_ZEROS && i < zeros / 16; i++) {
        prefix = prefix << (sixteen & 0xff) | sixteen >> 8;
        prefix_length += sixteen & 0xff;
    }
    const uint32_t nothing = zeros == DC_ZEROS ? from->dc[0] : from->ac[SYMBOL_END_OF_BLOCK];
    codes[0] = nothing >> 8;
    lengths[0] = (uint8_t)nothing;
    for (uint32_t size = 1; size <= MAX_VALUE_BITS; size++) {
        codes[size] = (prefix << (own[size] & 0xff) | own[size] >> 8) << size;
        codes[KEY_NEGATIVE + size] = codes[size] + (1U << size) - 1;
        lengths[size] = lengths[KEY_NEGATIVE + size] =
            (uint8_t)(prefix_length + (own[size] & 0xff) + size);
    }
}

void PER_ISA(codes_start)(SymbolWriter *writer, const JpegCoding *coding)
{
    for (uint32_t key = 0; key < KEY_COUNT; key += 1 << KEY_ZEROS_SHIFT)
        list_keys(writer->codes + key, writer->lengths + key,
                  &coding->codes[key >> KEY_CHROMA_SHIFT], (key >> KEY_ZEROS_SHIFT) % BLOCK_AREA);
    /* Each is its lowest lane, and then the one without that. */
    static const U8x16 one_up = {0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13};
    writer->gathers[0] = (U8x16){0};
    for (unsigned lanes = 1; lanes < COUNT_OF(writer->gathers); lanes++) {
        U8x16 gather = shuffle_x16(writer->gathers[lanes & (lanes - 1)], one_up);
        gather[0] = (uint8_t)(2 * __builtin_ctz(lanes));
        gather[1] = gather[0] + 1;
        writer->gathers[lanes] = gather;
    }
    memset(writer->dcs, 0, sizeof(writer->dcs));
    memset(writer->values, 0, sizeof(writer->values));
    memset(writer->tags, 0, sizeof(writer->tags));
    writer->count = 0;
    writer->tags[0] = LAST_TAG;
}

/* ---- Listing ---- */

/* For each block in the vectors, and each 16 of its coefficients, which of them are symbols. */
typedef struct Presence {
    uint8_t eights[4][BLOCKS_AT_ONCE][2];
} Presence;

/* The first is always one, and so is the last: if it is 0, it stands for the end of the block. */
HOST_DEVICE void find_symbols(Presence *presence, const Zigzags *blocks)
{
    const uint64_t each = 0x0001000100010001;
    UNROLLED
    for (size_t i = 0; i < 4; i++) {
        const Vector bytes = pack_i16_to_i8(blocks->eights[2 * i], blocks->eights[2 * i + 1]);
        const uint64_t forced = i == 0 ? each : i == 3 ? each << 15 : 0;
        const uint64_t bits = htole64(~high_bits_u8((Vector)((VecU8)bytes == 0)) | forced);
        memcpy(presence->eights[i], &bits, sizeof(presence->eights[i]));
    }
}

HOST_DEVICE size_t list_block(SymbolWriter *writer, size_t count, const Zigzags *blocks,
                              const Presence *presence, size_t lane, int plane)
{
    const size_t first = count;
    const U8x16 first_tags = (U8x16){0} + (uint8_t)(plane ? CHROMA_TAG : 0);
    UNROLLED
    for (int i = 0; i < BLOCK_SIDE; i++) {
        const unsigned lanes = presence->eights[i / 2][lane][i % 2];
        U8x16 values;
        memcpy(&values, (const uint8_t *)&blocks->eights[i] + lane * BLOCK_SIZE, sizeof(values));
        values = shuffle_x16(values, writer->gathers[lanes]);
        const U8x16 tags = writer->gathers[lanes] + (first_tags + (uint8_t)(i * BLOCK_SIZE));
        memcpy(writer->values + count, &values, sizeof(values));
        memcpy(writer->tags + 1 + count, &tags, sizeof(tags));
        count += count_ones(lanes);
    }
    const int dc = ((const int16_t *)blocks->eights)[lane * BLOCK_SIDE];
    writer->values[first] = (int16_t)(dc - writer->dcs[plane]);
    writer->dcs[plane] = dc;
    return count;
}

void PER_ISA(codes_add)(SymbolWriter *writer, const McuGroup *group, ScanOutput *output)
{
    if (writer->count + (size_t)group->block_count * BLOCK_AREA > LIST_CAPACITY)
        PER_ISA(codes_flush)(writer, output);
    Presence presences[MCU_BLOCKS];
    for (int slot = 0; slot < group->slot_count; slot++)
        find_symbols(&presences[slot], &group->slots[slot]);
    size_t count = writer->count;
    for (int block = 0, lane = 0; block < group->block_count; lane++)
        for (int slot = 0; slot < group->slot_count && block < group->block_count; slot++, block++)
            if (group->fillers >> block & 1) {
                memcpy(writer->tags + 1 + count, (const uint16_t[]){0, LAST_TAG},
                       2 * sizeof(uint16_t));
                memset(writer->values + count, 0, 2 * sizeof(int16_t));
                count += 2;
            } else {
                count = list_block(writer, count, &group->slots[slot], &presences[slot],
                                   (size_t)lane, imax(slot - MCU_LUMA_BLOCKS + 1, 0));
            }
    writer->count = count;
}

/* ---- Coding ---- */

static void find_keys(SymbolWriter *writer)
{
    const size_t count = writer->count;
    for (size_t i = 0; i < count; i += VECTOR_SIZE / sizeof(uint32_t)) {
        const VecU32 tag = load_u16_as_u32(writer->tags + 1 + i);
        const VecU32 gap = tag - load_u16_as_u32(writer->tags + i) - 2;
        const VecU32 zeros = (gap | (VecU32)((tag & LAST_TAG) == 0)) & LAST_TAG;
        /* As a float, 2^18 times the value has its size in the low four bits of the exponent,
         * since 127 + 18 - 1 is a multiple of 16. */
        const VecI32 value = (VecI32)(load_u16_as_u32((const uint16_t *)writer->values + i) << 18);
        const VecU32 real = (VecU32) __builtin_convertvector(value, VecF32);
        vector_store(writer->keys + i,
                     (Vector)((zeros | (tag & CHROMA_TAG)) << (KEY_ZEROS_SHIFT - 1) |
                              (real >> 27 & KEY_NEGATIVE) | (real >> 23 & 15)));
    }
}

/* From 1 to 56 bits. */
HOST_DEVICE void put_bits(ScanOutput *output, uint64_t bits, uint32_t count)
{
    output->bits = output->bits << count | bits;
    output->pending += count;
    const uint64_t bytes = htobe64(output->bits << (-output->pending & 63));
    memcpy(output->next, &bytes, sizeof(bytes));
    output->next += output->pending / 8;
    output->pending %= 8;
}

HOST_DEVICE void put_symbol(ScanOutput *output, const SymbolWriter *writer, size_t i)
{
    const uint64_t bits = writer->codes[writer->keys[i]] + (uint64_t)writer->values[i];
    const uint32_t length = writer->lengths[writer->keys[i]];
    if (length > 32)
        put_bits(output, bits >> 32, length - 32);
    put_bits(output, (uint32_t)bits, length > 32 ? 32 : length);
}

void PER_ISA(codes_flush)(SymbolWriter *writer, ScanOutput *output)
{
    enum { AT_ONCE = 4 };
    find_keys(writer);
    ScanOutput own = *output;
    const size_t count = writer->count;
    size_t i = 0;
    for (; i + AT_ONCE <= count; i += AT_ONCE) {
        uint64_t bits = 0;
        uint32_t length = 0;
        UNROLLED
        for (size_t j = i; j < i + AT_ONCE; j++) {
            const uint32_t key = writer->keys[j];
            bits =
                (bits << writer->lengths[key]) + writer->codes[key] + (uint64_t)writer->values[j];
            length += writer->lengths[key];
        }
        if (__builtin_expect(length <= 56, true))
            put_bits(&own, bits, length);
        else
            for (size_t j = i; j < i + AT_ONCE; j++)
                put_symbol(&own, writer, j);
    }
    for (; i < count; i++)
        put_symbol(&own, writer, i);
    *output = own;
    writer->count = 0;
}
