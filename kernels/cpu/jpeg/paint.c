/* Even and odd pixels are worked on apart, in 16 bits. Half-wide chroma then needs no shuffle. */
#include "kernels/cpu/jpeg/paint.h"

#include "kernels/jpeg/colour.h"

enum { LANES = VECTOR_SIZE / 2, STRETCH = 2048 };

typedef struct Parities {
    VecI16 of[2];
} Parities;

HOST_DEVICE Parities load_parities(const uint8_t *from)
{
    const VecU16 both = (VecU16)vector_load(from);
    return (Parities){{(VecI16)(both & 0xff), (VecI16)(both >> 8)}};
}

/* Byte i of the `part`-th 16 of RGB takes this one of a channel's 8 even and then 8 odd samples. */
#define SOURCE(part, channel, i)                                                                   \
    ((16 * (part) + (i)) % 3 == (channel)                                                          \
         ? (16 * (part) + (i)) / 6 + (16 * (part) + (i)) / 3 % 2 * 8                               \
         : 0x80)
#define FOUR(part, channel, i)                                                                     \
    SOURCE(part, channel, i), SOURCE(part, channel, (i) + 1), SOURCE(part, channel, (i) + 2),      \
        SOURCE(part, channel, (i) + 3)
#define ORDER(part, channel)                                                                       \
    {                                                                                              \
        FOUR(part, channel, 0), FOUR(part, channel, 4), FOUR(part, channel, 8),                    \
            FOUR(part, channel, 12)                                                                \
    }

static const uint8_t rgb_orders[3][3][BLOCK_SIZE] = {{ORDER(0, 0), ORDER(0, 1), ORDER(0, 2)},
                                                     {ORDER(1, 0), ORDER(1, 1), ORDER(1, 2)},
                                                     {ORDER(2, 0), ORDER(2, 1), ORDER(2, 2)}};

/* Cb and Cr are less 128. The factors are jpeg_to_rgb's in 15 bits, which round alike. */
HOST_DEVICE void store_rgb(uint8_t *to, Parities y, Parities cb, Parities cr,
                           const Vector orders[3][3])
{
    const Vector to_green = repeat_pair_i16(-22554 / 2, -46802 / 2);
    const Vector to_red = (Vector)((VecI16){0} + (91881 - 65536) / 2);
    const Vector to_blue = (Vector)((VecI16){0} + (116130 - 65536) / 2);
    VecI16 rgb[3][2];
    UNROLLED
    for (int i = 0; i < 2; i++) {
        const Vector b = (Vector)cb.of[i], r = (Vector)cr.of[i];
        const VecI32 low = dot_pairs_i16(interleave_low(b, r, 2), to_green) + (1 << 14);
        const VecI32 high = dot_pairs_i16(interleave_high(b, r, 2), to_green) + (1 << 14);
        rgb[0][i] = y.of[i] + cr.of[i] + (VecI16)multiply_rounded_i16(r, to_red);
        rgb[1][i] = y.of[i] + (VecI16)pack_i32_to_i16(low >> 15, high >> 15);
        rgb[2][i] = y.of[i] + cb.of[i] + (VecI16)multiply_rounded_i16(b, to_blue);
    }
    UNROLLED
    for (ptrdiff_t part = 0; part < 3; part++) {
        Vector bytes = {0};
        UNROLLED
        for (int c = 0; c < 3; c++)
            bytes |= shuffle_blocks(pack_i16_to_u8((Vector)rgb[c][0], (Vector)rgb[c][1]),
                                    orders[part][c]);
        store_blocks(to + part * BLOCK_SIZE, (ptrdiff_t)3 * BLOCK_SIZE, bytes);
    }
}

/* Four times the chroma of `count` columns from `first`, and of the one on either side. */
HOST_DEVICE void blend_rows(int16_t *columns, const uint8_t *near, const uint8_t *far, int first,
                            int count, int width)
{
    for (int x = 0; x < count; x += LANES)
        vector_store(columns + x, (Vector)(3 * load_u8_as_u16(near + first + x) +
                                           load_u8_as_u16(far + first + x)));
    const int before = imax(first - 1, 0), after = imin(first + count, width - 1);
    columns[-1] = (int16_t)(3 * near[before] + far[before]);
    columns[count] = (int16_t)(3 * near[after] + far[after]);
}

HOST_DEVICE Parities blend_columns(const int16_t *columns, ptrdiff_t beside, const VecU16 bias[2])
{
    const VecU16 own = 3 * (VecU16)vector_load(columns);
    return (Parities){{(VecI16)(own + (VecU16)vector_load(columns - beside) + bias[0]) >> 4,
                       (VecI16)(own + (VecU16)vector_load(columns + beside) + bias[1]) >> 4}};
}

HOST_DEVICE Parities load_full_width(const uint8_t *near, const uint8_t *far, int16_t bias,
                                     bool is_half_high)
{
    Parities chroma = load_parities(near);
    UNROLLED
    for (int i = 0; i < 2; i++)
        chroma.of[i] = is_half_high ? (3 * chroma.of[i] + load_parities(far).of[i] + bias) >> 2
                                    : chroma.of[i] - 128;
    return chroma;
}

HOST_DEVICE void paint(PaintRow row, bool is_half_wide, bool is_half_high)
{
    Vector orders[3][3];
    for (int i = 0; i < 9; i++)
        orders[i / 3][i % 3] = repeat_block(rgb_orders[i / 3][i % 3]);
    /* Rows that are not halved are still blended, with themselves, and so come to four times. */
    VecU16 biases[2];
    for (int x = 0; x < 2; x++) {
        const int rounding =
            chroma_rounding(1, row.is_half_high, x, 0) * (row.is_half_high ? 1 : 4);
        biases[x] = (VecU16){0} + (uint16_t)(rounding - 16 * 128);
    }
    const int16_t row_bias = (int16_t)(chroma_rounding(0, 1, 0, row.is_odd) - 4 * 128);
    _Alignas(VECTOR_SIZE) int16_t columns[2][STRETCH / 2 + 2 * LANES];
    uint8_t last[3 * VECTOR_SIZE];
    for (int left = row.left; left < row.right; left += STRETCH) {
        const int count = imin(row.right - left, STRETCH);
        for (int c = 0; c < 2 && is_half_wide; c++)
            blend_rows(columns[c] + LANES, row.near[c], row.far[c], left / 2, (count + 1) / 2,
                       row.chroma_width);
        for (ptrdiff_t i = 0; i < count; i += VECTOR_SIZE) {
            const ptrdiff_t x = left + i;
            Parities chroma[2];
            UNROLLED
            for (int line = 0; line < 3 * VECTOR_SIZE; line += CACHE_LINE)
                prefetch(row.to + 3 * x + line);
            UNROLLED
            for (int c = 0; c < 2; c++)
                chroma[c] =
                    is_half_wide
                        ? blend_columns(columns[c] + LANES + i / 2, !row.repeats, biases)
                        : load_full_width(row.near[c] + x, row.far[c] + x, row_bias, is_half_high);
            store_rgb(i + VECTOR_SIZE <= count ? row.to + 3 * x : last, load_parities(row.luma + x),
                      chroma[0], chroma[1], (const Vector(*)[3])orders);
        }
    }
    const ptrdiff_t rest = (row.right - row.left) % VECTOR_SIZE;
    memcpy(row.to + 3 * (row.right - rest), last, 3 * (size_t)rest);
}

void PER_ISA(paint_row)(const PaintRow *row)
{
    if (row->is_half_wide)
        paint(*row, true, true);
    else if (row->is_half_high)
        paint(*row, false, true);
    else
        paint(*row, false, false);
}
