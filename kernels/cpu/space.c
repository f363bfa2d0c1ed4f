/* To and from HSV, Lab and YCrCb. */
#include "kernels/cpu/planes.h"

static void to_hsv(Planes *planes, size_t count, void *user)
{
    (void)user;
    EACH_RGB(planes, count, levels, pixel_to_hsv(levels))
}

static void from_hsv(Planes *planes, size_t count, void *user)
{
    (void)user;
    EACH_RGB(planes, count, levels, pixel_from_hsv(levels))
}

/* ---- Lab, whose tables have loops of their own, since those can't be vectorised ---- */

typedef struct WidePlanes {
    _Alignas(CACHE_LINE) uint16_t of[3][PLANE_PIXELS];
} WidePlanes;

static void to_lab(Planes *planes, size_t count, void *user)
{
    const ToLab *tables = &((const Space *)user)->tables->to;
    const size_t end = planes_padded(count);
    WidePlanes wide;
    for (size_t i = 0; i < end; i++)
        for (int c = 0; c < 3; c++)
            wide.of[c][i] = tables->linear[planes->of[c][i]];
    for (size_t i = 0; i < end; i++) {
        int levels[3] = {wide.of[0][i], wide.of[1][i], wide.of[2][i]};
        lab_to_xyz(levels);
        for (int c = 0; c < 3; c++)
            wide.of[c][i] = (uint16_t)levels[c];
    }
    for (size_t i = 0; i < end; i++)
        for (int c = 0; c < 3; c++)
            wide.of[c][i] = tables->root[wide.of[c][i]];
    for (size_t i = 0; i < end; i++) {
        int levels[3] = {wide.of[0][i], wide.of[1][i], wide.of[2][i]};
        lab_of_roots(levels);
        for (int c = 0; c < 3; c++)
            planes->of[c][i] = (uint8_t)levels[c];
    }
}

static void from_lab(Planes *planes, size_t count, void *user)
{
    const FromLab *tables = &((const Space *)user)->tables->from;
    const size_t end = planes_padded(count);
    WidePlanes wide;
    for (size_t i = 0; i < end; i++) {
        wide.of[0][i] = tables->y[planes->of[0][i]];
        wide.of[1][i] = tables->root[planes->of[0][i]];
    }
    for (size_t i = 0; i < end; i++) {
        int rgb[3];
        lab_to_linear(rgb, wide.of[0][i], wide.of[1][i], planes->of[1][i], planes->of[2][i]);
        for (int c = 0; c < 3; c++)
            wide.of[c][i] = (uint16_t)rgb[c];
    }
    for (size_t i = 0; i < end; i++)
        for (int c = 0; c < 3; c++)
            planes->of[c][i] = tables->encoded[wide.of[c][i]];
}

/* ---- YCrCb, in lanes of 16 bits ---- */

/* rounded_shift(a * first + b * second, CHROMA_SHIFT), where `weights` repeats those two. */
HOST_DEVICE VecI16 weigh_two(VecI16 a, VecI16 b, Vector weights)
{
    const int half = 1 << (CHROMA_SHIFT - 1);
    return (VecI16)pack_i32_to_i16(
        (dot_pairs_i16(interleave_low((Vector)a, (Vector)b, 2), weights) + half) >> CHROMA_SHIFT,
        (dot_pairs_i16(interleave_high((Vector)a, (Vector)b, 2), weights) + half) >> CHROMA_SHIFT);
}

HOST_DEVICE VecI16 weigh_one(VecI16 a, int16_t weight)
{
    return (VecI16)multiply_rounded_i16((Vector)(a + a), (Vector)((VecI16){0} + weight));
}

HOST_DEVICE void ycrcb_lanes(VecI16 levels[3], SpaceChange change)
{
    if (change == TO_YCRCB) {
        /* The three weights add up to one, so green's is not needed. */
        const VecI16 r = levels[0], g = levels[1], b = levels[2];
        levels[0] = g + weigh_two(r - g, b - g, repeat_pair_i16(LUMA_R / 2, LUMA_B / 2));
        levels[1] = weigh_one(r - levels[0], CR_OF_RED) + 128;
        levels[2] = weigh_one(b - levels[0], CB_OF_BLUE) + 128;
    } else {
        const VecI16 luma = levels[0], cr = levels[1] - 128, cb = levels[2] - 128;
        levels[0] = luma + weigh_one(cr, RED_OF_CR);
        levels[1] = luma + weigh_two(cr, cb, repeat_pair_i16(GREEN_OF_CR, GREEN_OF_CB));
        levels[2] = luma + weigh_one(cb, BLUE_OF_CB);
    }
}

HOST_DEVICE void ycrcb_planes(Planes *planes, size_t count, SpaceChange change)
{
    if (!HAS_SIMD) {
        EACH_RGB(planes, count, levels, pixel_change_space(levels, change, NULL))
        return;
    }
    for (size_t x = 0; x < count; x += VECTOR_SIZE) {
        VecI16 low[3], high[3];
        for (int c = 0; c < 3; c++) {
            low[c] = (VecI16)interleave_low(vector_load(planes->of[c] + x), (Vector){0}, 1);
            high[c] = (VecI16)interleave_high(vector_load(planes->of[c] + x), (Vector){0}, 1);
        }
        ycrcb_lanes(low, change);
        ycrcb_lanes(high, change);
        for (int c = 0; c < 3; c++)
            vector_store(planes->of[c] + x, pack_i16_to_u8((Vector)low[c], (Vector)high[c]));
    }
}

static void to_ycrcb(Planes *planes, size_t count, void *user)
{
    (void)user;
    ycrcb_planes(planes, count, TO_YCRCB);
}

static void from_ycrcb(Planes *planes, size_t count, void *user)
{
    (void)user;
    ycrcb_planes(planes, count, FROM_YCRCB);
}

static void run_share(const Pass *pass, Share share)
{
    static PlaneFunction *const changes[SPACE_CHANGES] = {
        [TO_HSV] = to_hsv,     [FROM_HSV] = from_hsv, [TO_LAB] = to_lab,
        [FROM_LAB] = from_lab, [TO_YCRCB] = to_ycrcb, [FROM_YCRCB] = from_ycrcb};
    Space space = pass->kernel->space;
    PER_ISA(planes_map)(pass, share, &pass->from, changes[space.change], &space);
}

const CpuKernel PER_ISA(cpu_space) = {.phases = {run_share}};
