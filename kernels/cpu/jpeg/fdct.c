/*
 * libjpeg rounds only at the end of each pass, so a pass is exactly a product with a matrix. A line
 * is folded first: even frequencies come from the sums of mirrored samples, and odd ones from their
 * differences.
 */
#include "kernels/cpu/jpeg/fdct.h"

/* The first pass leaves the even frequencies before the odd. */
HOST_DEVICE int column_lane(int column)
{
    return column / 2 + column % 2 * 4;
}

static void start_weights(Fdct *fdct)
{
    int16_t weights[2][2][4][2]; /* by parity, pair of samples, frequency and sample */
    for (int sample = 0; sample < 4; sample++) {
        int line[BLOCK_SIDE] = {0};
        line[sample] = 2;
        fdct_line(line, 1, 1);
        for (int frequency = 0; frequency < BLOCK_SIDE; frequency++)
            weights[frequency % 2][sample / 2][frequency / 2][sample % 2] =
                (int16_t)line[frequency];
    }
    for (int pair = 0; pair < 2; pair++)
        for (int frequency = 0; frequency < BLOCK_SIDE; frequency++) {
            const int16_t *both = weights[frequency % 2][pair][frequency / 2];
            fdct->down[frequency][pair] = repeat_pair_i16(both[0], both[1]);
            fdct->across[frequency % 2][pair] = repeat_block(weights[frequency % 2][pair]);
        }
}

/* Exact for dividends up to 2^14, and those of 8-bit samples stay below 10,000. */
static void start_quantisers(RowQuantiser rows[BLOCK_SIDE], const Quantiser by[BLOCK_AREA])
{
    uint16_t parts[BLOCK_SIDE][3][BLOCK_SIDE];
    for (int k = 0; k < BLOCK_AREA; k++) {
        const int row = zigzag_place(k) / BLOCK_SIDE,
                  lane = column_lane(zigzag_place(k) % BLOCK_SIDE);
        const uint32_t divisor = 2 * by[k].half;
        const int bits = bit_length(divisor);
        parts[row][0][lane] = (uint16_t)by[k].half;
        parts[row][1][lane] = (uint16_t)(((1U << (14 + bits)) + divisor - 1) / divisor);
        parts[row][2][lane] = (uint16_t)(1U << (18 - bits));
    }
    for (int y = 0; y < BLOCK_SIDE; y++)
        rows[y] =
            (RowQuantiser){(VecU16)repeat_block(parts[y][0]), (VecU16)repeat_block(parts[y][1]),
                           (VecU16)repeat_block(parts[y][2])};
}

void PER_ISA(fdct_start)(Fdct *fdct, const JpegCoding *coding)
{
    start_weights(fdct);
    for (int i = 0; i < 2; i++)
        start_quantisers(fdct->quantisers[i], coding->quantisers[i]);
    uint8_t orders[BLOCK_SIDE][BLOCK_SIDE][BLOCK_SIDE][2];
    memset(orders, 0x80, sizeof(orders));
    for (int k = 0; k < BLOCK_AREA; k++)
        for (int byte = 0; byte < 2; byte++)
            orders[k / 8][zigzag_place(k) / BLOCK_SIDE][k % 8][byte] =
                (uint8_t)(2 * column_lane(zigzag_place(k) % BLOCK_SIDE) + byte);
    for (int i = 0; i < BLOCK_AREA; i++)
        fdct->zigzag[i / 8][i % 8] = repeat_block(orders[i / 8][i % 8]);
}

HOST_DEVICE VecI32 weigh(Vector first, Vector second, const Vector weights[2], VecI32 bias,
                         int shift)
{
    return (dot_pairs_i16(first, weights[0]) + dot_pairs_i16(second, weights[1]) + bias) >> shift;
}

HOST_DEVICE void go_across(const Fdct *fdct, VecI16 rows[2][BLOCK_SIDE], const BlockPairs *from)
{
    enum { SHIFT = DCT_CONSTANT_BITS - DCT_EXTRA_BITS, HALF = 1 << (SHIFT - 1) };
    static const int8_t fronts[] = {0, -1, 1, -1, 2, -1, 3, -1, 8, -1, 9, -1, 10, -1, 11, -1};
    static const int8_t backs[] = {7, -1, 6, -1, 5, -1, 4, -1, 15, -1, 14, -1, 13, -1, 12, -1};
    /* Taking 128 from each sample changes only the DC. */
    static const int32_t centred[] = {HALF - (BLOCK_SIDE * 128 << DCT_CONSTANT_BITS), HALF, HALF,
                                      HALF};
    for (int y = 0; y < BLOCK_SIDE; y++) {
        const VecI16 front = (VecI16)shuffle_blocks(from->rows[y], repeat_block(fronts));
        const VecI16 back = (VecI16)shuffle_blocks(from->rows[y], repeat_block(backs));
        const Vector sums = (Vector)(front + back), differences = (Vector)(front - back);
        UNROLLED
        for (int i = 0; i < 2; i++)
            rows[i][y] = (VecI16)pack_i32_to_i16(
                weigh(spread_pair(sums, 2 * i), spread_pair(sums, 2 * i + 1), fdct->across[0],
                      (VecI32)repeat_block(centred), SHIFT),
                weigh(spread_pair(differences, 2 * i), spread_pair(differences, 2 * i + 1),
                      fdct->across[1], (VecI32){0} + HALF, SHIFT));
    }
}

HOST_DEVICE void go_down(const Fdct *fdct, VecI16 to[BLOCK_SIDE], const VecI16 x[BLOCK_SIDE])
{
    enum { SHIFT = DCT_CONSTANT_BITS + DCT_EXTRA_BITS };
    const VecI32 half = (VecI32){0} + (1 << (SHIFT - 1));
    VecI16 sums[4];
    Vector differences[4];
    UNROLLED
    for (int i = 0; i < 4; i++) {
        sums[i] = x[i] + x[7 - i];
        differences[i] = (Vector)(x[i] - x[7 - i]);
    }
    /* The sums fold once more. */
    const VecI16 outer = sums[0] + sums[3], inner = sums[1] + sums[2];
    to[0] = (outer + inner + (1 << (DCT_EXTRA_BITS - 1))) >> DCT_EXTRA_BITS;
    to[4] = (outer - inner + (1 << (DCT_EXTRA_BITS - 1))) >> DCT_EXTRA_BITS;
    const Vector a = (Vector)(sums[0] - sums[3]), b = (Vector)(sums[1] - sums[2]);
    UNROLLED
    for (int y = 2; y < BLOCK_SIDE; y += 4)
        to[y] = (VecI16)pack_i32_to_i16(
            (dot_pairs_i16(interleave_low(a, b, 2), fdct->down[y][0]) + half) >> SHIFT,
            (dot_pairs_i16(interleave_high(a, b, 2), fdct->down[y][0]) + half) >> SHIFT);
    const Vector *d = differences;
    UNROLLED
    for (int y = 1; y < BLOCK_SIDE; y += 2)
        to[y] = (VecI16)pack_i32_to_i16(
            weigh(interleave_low(d[0], d[1], 2), interleave_low(d[2], d[3], 2), fdct->down[y], half,
                  SHIFT),
            weigh(interleave_high(d[0], d[1], 2), interleave_high(d[2], d[3], 2), fdct->down[y],
                  half, SHIFT));
}

HOST_DEVICE Vector quantise_row(VecI16 x, const RowQuantiser *by)
{
    const VecI16 sign = x >> 15;
    const VecU16 dividend = (VecU16)((x ^ sign) - sign) + by->half;
    const VecU16 quotient =
        multiply_high_u16(multiply_high_u16(dividend, by->reciprocal), by->scale);
    return (Vector)(((VecI16)quotient ^ sign) - sign);
}

void PER_ISA(fdct_pairs)(const Fdct *fdct, Zigzags to[2], const BlockPairs *from, bool is_chroma)
{
    /* The rows that each eight of the zigzag passes through. */
    static const int first_rows[] = {0, 0, 1, 0, 4, 1, 3, 5},
                     last_rows[] = {2, 4, 6, 3, 7, 6, 7, 7};
    VecI16 halfway[2][BLOCK_SIDE];
    go_across(fdct, halfway, from);
    for (int i = 0; i < 2; i++) {
        VecI16 coefficients[BLOCK_SIDE];
        go_down(fdct, coefficients, halfway[i]);
        Vector rows[BLOCK_SIDE];
        UNROLLED
        for (int y = 0; y < BLOCK_SIDE; y++)
            rows[y] = quantise_row(coefficients[y], &fdct->quantisers[is_chroma][y]);
        UNROLLED
        for (int part = 0; part < BLOCK_SIDE; part++) {
            Vector eight = {0};
            UNROLLED
            for (int y = 0; y < BLOCK_SIDE; y++)
                if (y >= first_rows[part] && y <= last_rows[part])
                    eight |= shuffle_blocks(rows[y], fdct->zigzag[part][y]);
            to[i].eights[part] = eight;
        }
    }
}
