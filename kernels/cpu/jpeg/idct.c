/* libjpeg rounds only at the end of each pass, so a pass is exactly a product with a matrix. */
#include "kernels/cpu/jpeg/idct.h"

/* That the shorter transforms' weights have. */
HOST_DEVICE int extra_bits(int side)
{
    return (side == 4) + 2 * (side == 2);
}

/* What a frequency gives a sample in the first half of a line. */
static int weight(int side, int sample, int frequency)
{
    int line[BLOCK_SIDE] = {0};
    line[frequency] = 2 << extra_bits(side);
    idct_line_to(side, line, 1, 1);
    return sample < side / 2 ? line[sample] : 0;
}

bool PER_ISA(idct_start)(Idct *idct, const JpegPlane *plane, int side)
{
    int16_t steps[BLOCK_AREA];
    for (int k = 0; k < BLOCK_AREA; k++) {
        if (plane->steps[k] >> 8 > INT16_MAX)
            return false;
        steps[idct_place(zigzag_place(k))] = (int16_t)(plane->steps[k] >> 8);
    }
    for (size_t i = 0; i < BLOCK_SIDE; i++)
        idct->steps[i] = repeat_block(steps + i * BLOCK_SIDE);

    /* Even frequencies' weights are negated, since one of them is 32768. */
    for (int pair = 0; pair < 4; pair++) {
        int16_t weights[4][2];
        for (int sample = 0; sample < 4; sample++) {
            for (int i = 0; i < 2; i++)
                weights[sample][i] =
                    (int16_t)((pair % 2 ? 1 : -1) * weight(side, sample, idct_order(2 * pair + i)));
            idct->down[sample][pair] = repeat_pair_i16(weights[sample][0], weights[sample][1]);
        }
        idct->across[pair] = repeat_block(weights);
    }

    uint8_t order[BLOCK_SIZE];
    for (int i = 0; i < BLOCK_SIZE; i++) {
        const int x = i % side;
        order[i] = (uint8_t)((i & BLOCK_SIDE) + (x < side / 2 ? x : 4 + side - 1 - x));
    }
    idct->order = repeat_block(order);
    idct->side = side;
    return true;
}

/* A sample and its mirror image. */
typedef struct Mirrored {
    VecI32 first, last;
} Mirrored;

/* `halves` is 1 if only the four low frequencies are there, and else 2. */
HOST_DEVICE Mirrored weigh(const Vector pairs[4], const Vector weights[4], int halves, int bias,
                           int shift)
{
    const uint32_t start = (uint32_t)(2 * bias + 1) << (shift - 1);
    VecU32 even = start - (VecU32)dot_pairs_i16(pairs[0], weights[0]);
    VecU32 odd = (VecU32)dot_pairs_i16(pairs[1], weights[1]);
    if (halves == 2) {
        even -= (VecU32)dot_pairs_i16(pairs[2], weights[2]);
        odd += (VecU32)dot_pairs_i16(pairs[3], weights[3]);
    }
    return (Mirrored){(VecI32)(even + odd) >> shift, (VecI32)(even - odd) >> shift};
}

/* Each block of `rows` has two rows of samples, in its two halves. */
HOST_DEVICE void store_rows(uint8_t *to, ptrdiff_t step, ptrdiff_t pitch, Vector rows, int side)
{
    UNROLLED
    for (int i = 0; i < 2 * BLOCKS_AT_ONCE; i++) {
        const long long row = rows[i];
        if (i % 2 < side)
            memcpy(to + i / 2 * step + i % 2 * pitch, &row, (size_t)side);
    }
}

/* Sets bits where a sample is 512 or more from the middle level, and libjpeg's C wraps around. */
HOST_DEVICE Vector out_of_range(Vector samples)
{
    return (Vector)(((VecU16)samples + (512 - 128)) & (uint16_t)~1023);
}

/* Returns bits that are set if a number was too large. */
HOST_DEVICE Vector transform(const Idct *idct, const Vector x[BLOCK_SIDE], uint8_t *to,
                             ptrdiff_t step, ptrdiff_t pitch, int side, int halves)
{
    const int bits = DCT_CONSTANT_BITS + extra_bits(side);
    Vector rows[BLOCK_SIDE], flaws = {0};
    UNROLLED
    for (int y = 0; y < side / 2; y++) {
        Mirrored parts[2];
        UNROLLED
        for (int i = 0; i < halves; i++)
            parts[i] = weigh((Vector[]){x[i], x[2 + i], x[4 + i], x[6 + i]}, idct->down[y], halves,
                             0, bits - DCT_EXTRA_BITS);
        rows[y] = pack_i32_to_i16(parts[0].first, parts[halves - 1].first);
        rows[side - 1 - y] = pack_i32_to_i16(parts[0].last, parts[halves - 1].last);
    }
    Vector widest = {0};
    UNROLLED
    for (int y = 0; y < side; y += 2) {
        Vector samples[2];
        UNROLLED
        for (int i = 0; i < 2; i++) {
            const Vector row = rows[y + i];
            /* As in idct_block: only the full transform's samples bound these. */
            if (side < BLOCK_SIDE)
                flaws |= (Vector)(((VecU16)row + 0x4000) & 0x8000);
            const Mirrored line = weigh((Vector[]){spread_pair(row, 0), spread_pair(row, 1),
                                                   spread_pair(row, 2), spread_pair(row, 3)},
                                        idct->across, halves, 128, bits + DCT_EXTRA_BITS + 3);
            samples[i] = pack_i32_to_i16(line.first, line.last);
            widest |= (Vector)((VecU16)samples[i] + (512 - 128));
        }
        store_rows(to + y * pitch, step, pitch,
                   shuffle_blocks(pack_i16_to_u8(samples[0], samples[1]), idct->order), side);
    }
    return flaws | (Vector)((VecU16)widest & (uint16_t)~1023);
}

/* For blocks with only a DC, which is in the first lane. */
HOST_DEVICE Vector fill(Vector dc, uint8_t *to, ptrdiff_t step, ptrdiff_t pitch, int side)
{
    const Vector level = (Vector)(((VecI16)((VecU16)dc + 4) >> 3) + 128);
    const Vector rows = shuffle_blocks(pack_i16_to_u8(level, level), (Vector){0});
    UNROLLED
    for (int y = 0; y < side; y += 2)
        store_rows(to + y * pitch, step, pitch, rows, side);
    return out_of_range(level);
}

/* Sets bits in `flaws` unless each product is within 15 bits. */
HOST_DEVICE Vector dequantise(Vector x, Vector steps, Vector *flaws)
{
    *flaws |= multiply_rounded_i16(x, steps);
    return (Vector)((VecU16)x * (VecU16)steps);
}

HOST_DEVICE bool run_at(const Idct *idct, BlockRun run, int side)
{
    const Vector only_dc = repeat_block((const int16_t[BLOCK_SIDE]){-1});
    const uint8_t *from = (const uint8_t *)run.from;
    Vector flaws = {0};
    for (size_t done = 0; done < run.count; done += BLOCKS_AT_ONCE) {
        Vector x[BLOCK_SIDE];
        UNROLLED
        for (ptrdiff_t i = 0; i < BLOCK_SIDE; i++)
            x[i] = load_blocks(from + i * BLOCK_SIZE, run.from_step);
        const Vector high = x[1] | x[3] | x[4] | x[5] | x[6] | x[7];
        if (side > 1 && any_bit_set(high)) {
            UNROLLED
            for (int i = 0; i < BLOCK_SIDE; i++)
                x[i] = dequantise(x[i], idct->steps[i], &flaws);
            flaws |= transform(idct, x, run.to, run.to_step, run.pitch, side, 2);
        } else if (side > 1 && any_bit_set((x[0] & ~only_dc) | x[2])) {
            x[0] = dequantise(x[0], idct->steps[0], &flaws);
            x[2] = dequantise(x[2], idct->steps[2], &flaws);
            flaws |= transform(idct, x, run.to, run.to_step, run.pitch, side, 1);
        } else {
            const Vector dc = dequantise(x[0] & only_dc, idct->steps[0], &flaws);
            flaws |= fill(dc, run.to, run.to_step, run.pitch, side);
        }
        from += BLOCKS_AT_ONCE * run.from_step;
        run.to += BLOCKS_AT_ONCE * run.to_step;
    }
    return !any_bit_set(flaws);
}

bool PER_ISA(idct_run)(const Idct *idct, const BlockRun *run)
{
    return idct->side == BLOCK_SIDE ? run_at(idct, *run, BLOCK_SIDE)
           : idct->side == 4        ? run_at(idct, *run, 4)
           : idct->side == 2        ? run_at(idct, *run, 2)
                                    : run_at(idct, *run, 1);
}
