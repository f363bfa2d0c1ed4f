/* From pixels to blocks of samples, by the formulas of kernels/jpeg/colour.h, and on to the scan.
 */
#include "kernels/cpu/jpeg/codes.h"

/* Each 16 bytes of a vector work on one MCU, or on two gray blocks. */
enum { GROUP_WIDTH = BLOCKS_AT_ONCE * MCU_SIDE };

typedef struct ScanEncoder {
    Fdct fdct;
    SymbolWriter symbols;
} ScanEncoder;

static void start(void *scratch, const JpegCoding *coding)
{
    ScanEncoder *self = scratch;
    PER_ISA(fdct_start)(&self->fdct, coding);
    PER_ISA(codes_start)(&self->symbols, coding);
}

/* Of four pixels in 16 bytes, each one's green twice, and its red and blue, in 16 bits. */
typedef struct ColourOrders {
    Vector greens, others;
} ColourOrders;

static ColourOrders colour_orders(int first_byte, bool is_bgr)
{
    int8_t greens[4][4], others[4][4];
    for (int i = 0; i < 4; i++) {
        const int8_t green = (int8_t)(first_byte + 3 * i + 1), to_blue = is_bgr ? -1 : 1;
        memcpy(greens[i], (int8_t[]){green, -1, green, -1}, 4);
        memcpy(others[i], (int8_t[]){(int8_t)(green - to_blue), -1, (int8_t)(green + to_blue), -1},
               4);
    }
    return (ColourOrders){repeat_block(greens), repeat_block(others)};
}

/* Eight pixels of each MCU. Cb and Cr are less 128. */
typedef struct Ycc {
    VecI16 y, cb, cr;
} Ycc;

/* Each of jpeg_from_rgb's sums has weights that add up to 1 or 0, so green can be taken out. */
HOST_DEVICE Ycc convert(const uint8_t *from, const ColourOrders orders[2])
{
    VecI32 y[2], cb[2], cr[2];
    UNROLLED
    for (ptrdiff_t i = 0; i < 2; i++) {
        const Vector pixels = load_blocks(from + 8 * i, (ptrdiff_t)3 * MCU_SIDE);
        const Vector greens = shuffle_blocks(pixels, orders[i].greens);
        const Vector less =
            (Vector)((VecI16)greens - (VecI16)shuffle_blocks(pixels, orders[i].others));
        y[i] = (dot_pairs_i16(less, repeat_pair_i16(-19595, -7471)) +
                (VecI32)(((VecU32)greens & 0xffff0000) | 32768)) >>
               16;
        cb[i] = (dot_pairs_i16(less, repeat_pair_i16(11059, -32768)) + 32767) >> 16;
        cr[i] = (dot_pairs_i16(less, repeat_pair_i16(-32768, 5329)) + 32767) >> 16;
    }
    return (Ycc){(VecI16)pack_i32_to_i16(y[0], y[1]), (VecI16)pack_i32_to_i16(cb[0], cb[1]),
                 (VecI16)pack_i32_to_i16(cr[0], cr[1])};
}

/* chroma_shrink, from the sums of two rows in an MCU's left and right half. */
HOST_DEVICE Vector shrink(VecI16 left, VecI16 right)
{
    const Vector ones = repeat_pair_i16(1, 1);
    const VecI16 sums = (VecI16)pack_i32_to_i16(dot_pairs_i16((Vector)left, ones),
                                                dot_pairs_i16((Vector)right, ones));
    return (Vector)((sums + (VecI16)repeat_pair_i16(4 * 128 + 1, 4 * 128 + 2)) >> 2);
}

/* `to` gets the upper Y blocks, the lower ones, and Cb beside Cr. A processor can't follow 16 rows
 * at once, so as many bytes of the next row of MCUs are fetched in their own order, from `ahead`.
 */
static void gather_colour(BlockPairs to[3], const uint8_t *const rows[MCU_SIDE], ptrdiff_t offset,
                          const ColourOrders orders[2], const uint8_t *ahead)
{
    for (int y = 0; y < MCU_SIDE; y += 2) {
        VecI16 cb[2] = {0}, cr[2] = {0};
        UNROLLED
        for (int i = y; i < y + 2; i++) {
            const uint8_t *from = rows[i] + offset;
            UNROLLED
            for (int line = 0; line < 3 * GROUP_WIDTH; line += CACHE_LINE)
                __builtin_prefetch(ahead + (ptrdiff_t)i * 3 * GROUP_WIDTH + line, 0, 2);
            const Ycc left = convert(from, orders),
                      right = convert(from + (ptrdiff_t)3 * BLOCK_SIDE, orders);
            to[i / BLOCK_SIDE].rows[i % BLOCK_SIDE] =
                pack_i16_to_u8((Vector)left.y, (Vector)right.y);
            cb[0] += left.cb;
            cb[1] += right.cb;
            cr[0] += left.cr;
            cr[1] += right.cr;
        }
        to[2].rows[y / 2] = pack_i16_to_u8(shrink(cb[0], cb[1]), shrink(cr[0], cr[1]));
    }
}

/* Below the image, Y and chroma each repeat their own last row. */
static void repeat_last_rows(BlockPairs pairs[3], int height)
{
    for (int y = height; y < MCU_SIDE; y++)
        pairs[y / BLOCK_SIDE].rows[y % BLOCK_SIDE] =
            pairs[(height - 1) / BLOCK_SIDE].rows[(height - 1) % BLOCK_SIDE];
    for (int y = (height + 1) / 2; y < BLOCK_SIDE; y++)
        pairs[2].rows[y] = pairs[2].rows[y - 1];
}

/* Points the rows at copies of their last `width` pixels, with the very last one repeated to the
 * MCU's end. */
static void pad_rows(uint8_t copies[MCU_SIDE][3 * GROUP_WIDTH], const uint8_t *rows[MCU_SIDE],
                     size_t offset, size_t width, size_t channels)
{
    for (int y = 0; y < MCU_SIDE; y++) {
        memcpy(copies[y], rows[y] + offset, width * channels);
        const uint8_t *last = rows[y] + offset + (width - 1) * channels;
        for (size_t i = width * channels; i < round_up(width, MCU_SIDE) * channels; i += channels)
            for (size_t c = 0; c < channels; c++)
                copies[y][i + c] = last[c];
        rows[y] = copies[y];
    }
}

static int encode_row(void *scratch, const imgpipe_view *from, int top, ScanOutput *output)
{
    ScanEncoder *self = scratch;
    const imgpipe_shape shape = from->shape;
    const bool is_gray = emit_is_gray(shape), is_bgr = format_is_bgr(shape.format);
    const int channels = is_gray ? 1 : 3, side = is_gray ? BLOCK_SIDE : MCU_SIDE;
    const int height = imin(shape.height - top, side);
    const ColourOrders orders[2] = {colour_orders(0, is_bgr), colour_orders(4, is_bgr)};
    const uint8_t *rows[MCU_SIDE];
    for (int y = 0; y < MCU_SIDE; y++)
        rows[y] = view_row(from, top + imin(y, height - 1));

    const uint8_t *below = view_row(from, imin(top + side, shape.height - 1));
    uint8_t copies[MCU_SIDE][3 * GROUP_WIDTH] = {0};
    McuGroup group;
    group.slot_count = is_gray ? 2 : MCU_BLOCKS;
    uint32_t block = (uint32_t)(top / side) * emit_mcus_across(shape) * MCU_BLOCKS;
    for (int x = 0; x < shape.width; x += GROUP_WIDTH, block += BLOCKS_AT_ONCE * MCU_BLOCKS) {
        const int width = imin(shape.width - x, GROUP_WIDTH);
        ptrdiff_t offset = (ptrdiff_t)x * channels;
        if (width < GROUP_WIDTH) {
            pad_rows(copies, rows, (size_t)offset, (size_t)width, (size_t)channels);
            offset = 0;
        }
        group.block_count = (width + side - 1) / side * (is_gray ? 1 : MCU_BLOCKS);
        group.fillers = 0;
        for (int i = 0; (width < GROUP_WIDTH || height < side) && i < group.block_count; i++)
            group.fillers |= (uint32_t)emit_is_filler(shape, block + (uint32_t)i) << i;

        BlockPairs pairs[3];
        if (is_gray) {
            for (int y = 0; y < BLOCK_SIDE; y++)
                pairs->rows[y] = vector_load(rows[y] + offset);
        } else {
            gather_colour(pairs, rows, offset, orders, below + (ptrdiff_t)x * 3 * MCU_SIDE);
            repeat_last_rows(pairs, height);
        }
        for (int slot = 0; slot < group.slot_count; slot += 2)
            PER_ISA(fdct_pairs)
        (&self->fdct, &group.slots[slot], &pairs[slot / 2], slot == MCU_LUMA_BLOCKS);
        PER_ISA(codes_add)(&self->symbols, &group, output);
    }
    PER_ISA(codes_flush)(&self->symbols, output);
    return top + side;
}

const JpegEncodeKernels PER_ISA(jpeg_encoder) = {sizeof(ScanEncoder), start, encode_row};
