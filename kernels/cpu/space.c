/* To and from HSV, Lab and YCrCb, in lanes of 16 bits where the compiler would take 32. */
#include <stdatomic.h>

#include "kernels/cpu/planes.h"

enum { LANES = VECTOR_SIZE / 2 };

HOST_DEVICE VecI16 repeat_i16(int number)
{
    return (VecI16){0} + (int16_t)number;
}

/* The low or the high half of each block, in lanes of 32 bits. */
HOST_DEVICE Vector pairs_of(VecI16 a, VecI16 b, bool high)
{
    return high ? interleave_high((Vector)a, (Vector)b, 2)
                : interleave_low((Vector)a, (Vector)b, 2);
}

/* rounded_shift(a * first + b * second, bits) */
HOST_DEVICE VecI16 weigh_two(VecI16 a, int first, VecI16 b, int second, int bits)
{
    VecI32 sums[2];
    for (int i = 0; i < 2; i++)
        sums[i] =
            dot_pairs_i16(pairs_of(a, b, i), repeat_pair_i16(first, second)) + (1 << (bits - 1));
    return (VecI16)pack_i32_to_i16(sums[0] >> bits, sums[1] >> bits);
}

/* The same for three weights that add up to one, so that the middle one need not be told. */
HOST_DEVICE VecI16 weigh_three(const VecI16 levels[3], int first, int last, int bits)
{
    return levels[1] + weigh_two(levels[0] - levels[1], first, levels[2] - levels[1], last, bits);
}

/* rounded_shift(a * weight, 15) */
HOST_DEVICE VecI16 weigh_one(VecI16 a, int weight)
{
    return (VecI16)multiply_rounded_i16((Vector)a, (Vector)repeat_i16(weight));
}

/* ---- HSV and YCrCb ---- */

/* hsv_share */
HOST_DEVICE VecI16 share_lanes(VecI16 n, int scale, VecI16 level)
{
    const VecI16 divisor = (VecI16)max_u16((Vector)level, (Vector)repeat_i16(1));
    VecI32 shares[2];
    for (int i = 0; i < 2; i++) {
        const VecI32 reciprocal = round_to_i32(
            (float)(scale << HSV_SHIFT) /
            __builtin_convertvector((VecI32)pairs_of(divisor, divisor, i) >> 16, VecF32));
        shares[i] = ((VecI32)pairs_of(n, n, i) >> 16) * reciprocal + (1 << (HSV_SHIFT - 1));
    }
    return (VecI16)pack_i32_to_i16(shares[0] >> HSV_SHIFT, shares[1] >> HSV_SHIFT);
}

HOST_DEVICE void change_lanes(VecI16 levels[3], SpaceChange change)
{
    const VecI16 r = levels[0], g = levels[1], b = levels[2];
    if (change == TO_HSV) {
        const VecI16 value = (VecI16)max_u16(max_u16((Vector)r, (Vector)g), (Vector)b);
        const VecI16 chroma = value - (VecI16)min_u16(min_u16((Vector)r, (Vector)g), (Vector)b);
        const Vector unless_red = vector_select((Vector)(value == g), (Vector)(2 * chroma + b - r),
                                                (Vector)(4 * chroma + r - g));
        const VecI16 hue =
            share_lanes((VecI16)vector_select((Vector)(value == r), (Vector)(g - b), unless_red),
                        HSV_SIXTH, chroma);
        levels[0] = hue + ((hue < 0) & repeat_i16(6 * HSV_SIXTH));
        levels[1] = share_lanes(chroma, 255, value);
        levels[2] = value;
    } else if (change == TO_YCRCB) {
        const VecI16 luma = weigh_three(levels, LUMA_R, LUMA_B, GRAY_SHIFT);
        levels[0] = luma;
        levels[1] = weigh_one(2 * (r - luma), CR_OF_RED) + 128;
        levels[2] = weigh_one(2 * (b - luma), CB_OF_BLUE) + 128;
    } else {
        const VecI16 luma = r, cr = g - 128, cb = b - 128;
        levels[0] = luma + weigh_one(2 * cr, RED_OF_CR);
        levels[1] = luma + weigh_two(cr, GREEN_OF_CR, cb, GREEN_OF_CB, CHROMA_SHIFT);
        levels[2] = luma + weigh_one(2 * cb, BLUE_OF_CB);
    }
}

HOST_DEVICE void change_planes(Planes *planes, size_t count, SpaceChange change)
{
    if (!HAS_SIMD || change == FROM_HSV) {
        EACH_RGB(planes, count, levels, pixel_change_space(levels, change, NULL))
        return;
    }
    for (size_t x = 0; x < count; x += VECTOR_SIZE) {
        VecI16 low[3], high[3];
        for (int c = 0; c < 3; c++) {
            low[c] = (VecI16)interleave_low(vector_load(planes->of[c] + x), (Vector){0}, 1);
            high[c] = (VecI16)interleave_high(vector_load(planes->of[c] + x), (Vector){0}, 1);
        }
        change_lanes(low, change);
        change_lanes(high, change);
        for (int c = 0; c < 3; c++)
            vector_store(planes->of[c] + x, pack_i16_to_u8((Vector)low[c], (Vector)high[c]));
    }
}

/* ---- Lab, whose tables have loops of their own, since those can't be vectorised ---- */

typedef struct WidePlanes {
    _Alignas(CACHE_LINE) uint16_t of[3][PLANE_PIXELS];
} WidePlanes;

/* The barrier keeps the compiler from packing the entries into vectors, which is slower. */
#define LOOK_UP(to, table, from, count)                                                            \
    _Pragma("GCC unroll 8") for (size_t i = 0; i < planes_padded(count); i++)                      \
    {                                                                                              \
        (to)[i] = (table)[(from)[i]];                                                              \
        atomic_signal_fence(memory_order_seq_cst);                                                 \
    }

/* lab_to_xyz, or else lab_of_roots */
HOST_DEVICE void lab_lanes(WidePlanes *wide, size_t count, bool to_xyz)
{
    for (size_t x = 0; x < planes_padded(count); x += LANES) {
        VecI16 from[3], to[3];
        for (int c = 0; c < 3; c++)
            from[c] = (VecI16)vector_load(wide->of[c] + x);
        if (to_xyz) {
            to[0] = weigh_three(from, X_OF_RED, X_OF_BLUE, LAB_MIX_BITS);
            to[1] = weigh_three(from, Y_OF_RED, Y_OF_BLUE, LAB_MIX_BITS);
            to[2] = weigh_three(from, Z_OF_RED, Z_OF_BLUE, LAB_MIX_BITS);
        } else { /* a root may be 2^15 */
            const VecU16 y = (VecU16)from[1];
            to[0] = (VecI16)multiply_high_u16(y + L_BIAS, (VecU16)repeat_i16(L_GAIN)) - L_OFFSET;
            to[1] = weigh_one((VecI16)((VecU16)from[0] - y), 500) + 128;
            to[2] = weigh_one((VecI16)(y - (VecU16)from[2]), 200) + 128;
        }
        for (int c = 0; c < 3; c++)
            vector_store(wide->of[c] + x, (Vector)to[c]);
    }
}

static void to_lab(Planes *planes, size_t count, const LabTables *tables)
{
    if (!HAS_SIMD) {
        EACH_RGB(planes, count, levels, pixel_to_lab(levels, &tables->to))
        return;
    }
    WidePlanes wide;
    for (int c = 0; c < 3; c++)
        LOOK_UP(wide.of[c], tables->to.linear, planes->of[c], count)
    lab_lanes(&wide, count, true);
    for (int c = 0; c < 3; c++)
        LOOK_UP(wide.of[c], tables->to.root, wide.of[c], count)
    lab_lanes(&wide, count, false);
    for (int c = 0; c < 3; c++)
        for (size_t i = 0; i < planes_padded(count); i++)
            planes->of[c][i] = (uint8_t)wide.of[c][i];
}

static void from_lab(Planes *planes, size_t count, const LabTables *tables)
{
    WidePlanes wide;
    LOOK_UP(wide.of[0], tables->from.y, planes->of[0], count)
    LOOK_UP(wide.of[1], tables->from.root, planes->of[0], count)
    for (size_t i = 0; i < planes_padded(count); i++) {
        int rgb[3];
        lab_to_linear(rgb, wide.of[0][i], wide.of[1][i], planes->of[1][i], planes->of[2][i]);
        for (int c = 0; c < 3; c++)
            wide.of[c][i] = (uint16_t)rgb[c];
    }
    for (int c = 0; c < 3; c++)
        LOOK_UP(planes->of[c], tables->from.encoded, wide.of[c], count)
}

static void change_space(Planes *planes, size_t count, void *user)
{
    const Space *space = user;
    if (space->change == TO_LAB)
        to_lab(planes, count, space->tables);
    else if (space->change == FROM_LAB)
        from_lab(planes, count, space->tables);
    else if (space->change == TO_HSV)
        change_planes(planes, count, TO_HSV);
    else if (space->change == FROM_HSV)
        change_planes(planes, count, FROM_HSV);
    else if (space->change == TO_YCRCB)
        change_planes(planes, count, TO_YCRCB);
    else
        change_planes(planes, count, FROM_YCRCB);
}

static void run_share(const Pass *pass, Share share)
{
    Space space = pass->kernel->space;
    PER_ISA(planes_map)(pass, share, &pass->from, change_space, &space);
}

const CpuKernel PER_ISA(cpu_space) = {.phases = {run_share}};
