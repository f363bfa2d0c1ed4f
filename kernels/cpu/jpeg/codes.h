/*
 * From coefficients to a scan's bits. Blocks' symbols are listed first, and then all are coded in
 * one loop, so that no branch depends on how many a block has.
 */
#ifndef KERNELS_CPU_JPEG_CODES_H
#define KERNELS_CPU_JPEG_CODES_H

#include "kernels/cpu/jpeg/fdct.h"

/* A key has 4 bits for the size of the value, 1 for its sign, 6 for the zeros and 1 for chroma. */
enum { KEY_COUNT = 1 << 12 };

enum { LIST_CAPACITY = 1024 + BLOCKS_AT_ONCE * MCU_BLOCKS * BLOCK_AREA };

typedef struct SymbolWriter {
    /* By key: what the value is added to, to give all the symbol's bits; and their number. */
    uint64_t codes[KEY_COUNT];
    uint8_t lengths[KEY_COUNT];
    U8x16 gathers[256]; /* each brings together the 16-bit lanes that its index has bits for */
    int dcs[MAX_PLANES];
    size_t count;
    /* A tag's low byte is twice the place in the block, and 128 more for chroma. The first is that
     * of the symbol before the list. */
    uint16_t tags[1 + LIST_CAPACITY + VECTOR_SIZE];
    int16_t values[LIST_CAPACITY + VECTOR_SIZE];
    uint32_t keys[LIST_CAPACITY + VECTOR_SIZE];
} SymbolWriter;

void PER_ISA(codes_start)(SymbolWriter *writer, const JpegCoding *coding);

/* Up to BLOCKS_AT_ONCE MCUs, or pairs of gray blocks. */
typedef struct McuGroup {
    Zigzags slots[MCU_BLOCKS];
    int slot_count, block_count;
    uint32_t fillers; /* a bit for each block, in the stream's order */
} McuGroup;

/* The bits may be held back until a flush. */
void PER_ISA(codes_add)(SymbolWriter *writer, const McuGroup *group, ScanOutput *output);
void PER_ISA(codes_flush)(SymbolWriter *writer, ScanOutput *output);

#endif
