/* The JPEGs that we write: gray, or 4:2:0 with four Y blocks, a Cb and a Cr in each MCU. */
#ifndef KERNELS_JPEG_EMIT_H
#define KERNELS_JPEG_EMIT_H

#include "kernels/bits.h"
#include "kernels/jpeg/dct.h"
#include "src/base/format.h"

enum { MCU_SIDE = 16, MCU_LUMA_BLOCKS = 4, MCU_BLOCKS = 6 };

/* A symbol's code above 8 bits for its length. */
typedef struct JpegCodes {
    uint32_t dc[16], ac[256];
} JpegCodes;

/* For Y, and for Cb and Cr. The quantisers are in the stream's order. */
typedef struct JpegCoding {
    Quantiser quantisers[2][BLOCK_AREA];
    JpegCodes codes[2];
} JpegCoding;

HOST_DEVICE bool emit_is_gray(imgpipe_shape shape)
{
    return format_channels(shape.format) == 1;
}

HOST_DEVICE uint32_t emit_mcus_across(imgpipe_shape shape)
{
    return (uint32_t)(emit_is_gray(shape) ? (shape.width + BLOCK_SIDE - 1) / BLOCK_SIDE
                                          : (shape.width + MCU_SIDE - 1) / MCU_SIDE);
}

HOST_DEVICE uint32_t emit_blocks(imgpipe_shape shape)
{
    return emit_mcus_across(shape) *
           (uint32_t)(emit_is_gray(shape) ? (shape.height + BLOCK_SIDE - 1) / BLOCK_SIDE
                                          : (shape.height + MCU_SIDE - 1) / MCU_SIDE * MCU_BLOCKS);
}

HOST_DEVICE bool emit_is_chroma(imgpipe_shape shape, uint32_t block)
{
    return !emit_is_gray(shape) && block % MCU_BLOCKS >= MCU_LUMA_BLOCKS;
}

/* A Y block that lies wholly outside the image only fills its MCU, by repeating the last DC. */
HOST_DEVICE bool emit_is_filler(imgpipe_shape shape, uint32_t block)
{
    if (emit_is_gray(shape) || emit_is_chroma(shape, block))
        return false;
    const uint32_t mcu = block / MCU_BLOCKS, slot = block % MCU_BLOCKS;
    const uint32_t across = emit_mcus_across(shape);
    return (int)(mcu % across * MCU_SIDE + slot % 2 * BLOCK_SIDE) >= shape.width ||
           (int)(mcu / across * MCU_SIDE + slot / 2 * BLOCK_SIDE) >= shape.height;
}

/* How many blocks before this one its plane's last one comes. */
HOST_DEVICE uint32_t emit_dc_distance(imgpipe_shape shape, uint32_t block)
{
    if (emit_is_chroma(shape, block))
        return MCU_BLOCKS;
    return emit_is_gray(shape) || block % MCU_BLOCKS ? 1 : 1 + MCU_BLOCKS - MCU_LUMA_BLOCKS;
}

typedef struct Bits {
    uint32_t bits, count;
} Bits;

/* The symbol for a value after fewer than 16 zeros, and then the value. */
HOST_DEVICE Bits emit_value(const uint32_t *codes, uint32_t zeros, int value)
{
    const uint32_t size = (uint32_t)bit_length((uint32_t)(value < 0 ? -value : value) * 2 + 1) - 1;
    const uint32_t code = codes[zeros << 4 | size];
    const uint32_t rest = (uint32_t)(value - (value < 0)) & ((1U << size) - 1);
    const Bits result = {code >> 8 << size | rest, (code & 0xff) + size};
    return result;
}

#endif
