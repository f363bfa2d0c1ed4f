/* Gaussians: each row is weighed as it enters, and then the columns of those results. */
#include "kernels/cpu/samples.h"
#include "kernels/cpu/stencil/scan.h"

/* ---- In whole numbers ---- */

/*
 * A lane holds two samples, and is wide enough for the weighted sum of either. So nothing is ever
 * widened or shuffled: the high halves are summed alone, and taken from the sum of whole lanes to
 * leave that of the low halves. Down the columns, the two halves are the digits of one row sum.
 */
#define PAIRS(a, op, b)                                                                            \
    (is_16bit ? (Vector)((VecU32)(a)op(VecU32)(b)) : (Vector)((VecU16)(a)op(VecU16)(b)))
#define SHIFT(a, op) (is_16bit ? (Vector)((VecU32)(a)op(16)) : (Vector)((VecU16)(a)op(8)))

typedef struct GaussSums {
    Vector whole, low, high;
} GaussSums;

/* From the window's edge to its centre. The outermost may be 0, and then `reach` leaves them out.
 */
typedef struct GaussWeights {
    const uint32_t *each; /* fills 32 bits with its copies */
    int reach;
    /* They have half a sample's bits, as those of the usual 3 and 5 do. Whole sums then fit a lane.
     */
    bool are_coarse;
} GaussWeights;

HOST_DEVICE GaussSums weigh(uint8_t *const *taps, size_t at, GaussWeights weights, bool is_16bit)
{
    const int reach = weights.reach;
    const Vector centre = vector_load(taps[reach] + at);
    Vector weight = (Vector)((VecU32){0} + weights.each[reach]);
    Vector whole = PAIRS(centre, *, weight), high = PAIRS(SHIFT(centre, >>), *, weight);
    for (int i = 0; i < reach; i++) {
        const Vector a = vector_load(taps[i] + at), b = vector_load(taps[2 * reach - i] + at);
        weight = (Vector)((VecU32){0} + weights.each[i]);
        whole = PAIRS(whole, +, PAIRS(PAIRS(a, +, b), *, weight));
        high = PAIRS(high, +, PAIRS(PAIRS(SHIFT(a, >>), +, SHIFT(b, >>)), *, weight));
    }
    return (GaussSums){whole, PAIRS(whole, -, SHIFT(high, <<)), high};
}

HOST_DEVICE void weigh_row(uint8_t *restrict to, uint8_t *const *restrict taps, size_t size,
                           GaussWeights weights, bool is_16bit)
{
    for (size_t at = 0; at < size; at += VECTOR_SIZE) {
        const GaussSums sums = weigh(taps, at, weights, is_16bit);
        vector_store(to + 2 * at, sums.low);
        vector_store(to + 2 * at + VECTOR_SIZE, sums.high);
    }
}

/* Has gauss_mean in the high half of each lane. */
HOST_DEVICE Vector column_means(uint8_t *const *rows, size_t at, GaussWeights weights,
                                bool is_16bit)
{
    const GaussSums sums = weigh(rows, at, weights, is_16bit);
    const Vector half = (Vector)((VecU32){0} + (is_16bit ? 0x8000 : 0x800080));
    return PAIRS(half, +,
                 weights.are_coarse ? sums.whole : PAIRS(sums.high, +, SHIFT(sums.low, >>)));
}

HOST_DEVICE void weigh_columns(uint8_t *restrict to, uint8_t *const *restrict rows, size_t size,
                               Ahead ahead, GaussWeights weights, bool is_16bit)
{
    const Vector high_halves = SHIFT(~(Vector){0}, <<);
    for (size_t at = 0; at < size; at += VECTOR_SIZE) {
        fetch_ahead(ahead, at, VECTOR_SIZE);
        const Vector low = column_means(rows, 2 * at, weights, is_16bit);
        const Vector high = column_means(rows, 2 * at + VECTOR_SIZE, weights, is_16bit);
        store_within(to, at, size, SHIFT(low, >>) | (high & high_halves));
    }
}

HOST_DEVICE uint32_t coarse_unit(bool is_16bit)
{
    return is_16bit ? 1 << 8 : 1 << 4;
}

HOST_DEVICE void gauss(StencilScan *scan, int reach, bool are_coarse, bool is_16bit)
{
    const int size = scan->stencil->size, unused = size / 2 - reach;
    uint32_t each[MAX_WINDOW / 2 + 1];
    for (int i = 0; i <= reach; i++)
        each[i] = scan->stencil->weights[unused + i] / (are_coarse ? coarse_unit(is_16bit) : 1) *
                  (is_16bit ? 1 : 0x10001);
    const GaussWeights weights = {each, reach, are_coarse};
    LineBuffer sums;
    line_buffer_init(&sums, scan, size, 2 * scan->pitch);
    scan_keep_rows(scan, 1);
    while (scan_next(scan)) {
        uint8_t *taps[MAX_WINDOW];
        for (int i = 0; i <= 2 * reach; i++)
            taps[i] = line_buffer_newest(&scan->loaded) + (unused + i) * scan->pixel;
        weigh_row(line_buffer_push(&sums), taps, scan->size, weights, is_16bit);
        if (!scan_is_ready(scan))
            continue;
        memcpy(taps, line_buffer_rows(&sums) + unused, (2 * reach + 1) * sizeof(taps[0]));
        weigh_columns(scan_target(scan), taps, scan->size, scan->ahead, weights, is_16bit);
        scan_finish(scan);
    }
}

/* Small windows get loops of their own, which hold the weights in registers. */
HOST_DEVICE void choose_gauss(StencilScan *scan, bool is_16bit)
{
    const uint32_t *weights = scan->stencil->weights;
    int reach = 0;
    bool are_coarse = true;
    for (int i = 0; i < scan->stencil->size / 2; i++) {
        reach += reach || weights[i];
        are_coarse &= weights[i] % coarse_unit(is_16bit) == 0;
    }
    if (reach == 1 && are_coarse)
        gauss(scan, 1, true, is_16bit);
    else if (reach == 2 && are_coarse)
        gauss(scan, 2, true, is_16bit);
    else if (reach == 1 && !is_16bit)
        gauss(scan, 1, false, false);
    else if (reach == 2 && !is_16bit)
        gauss(scan, 2, false, false);
    else if (reach == 3 && !is_16bit)
        gauss(scan, 3, false, false);
    else
        gauss(scan, reach, false, is_16bit);
}

void PER_ISA(stencil_gauss)(StencilScan *scan)
{
    FOR_SAMPLE_SIZE(scan->format, choose_gauss, scan);
}

/* ---- In floats ---- */

/* The order of GAUSS_ADD_PAIR is fixed, so only several sums at once can hide its latency. */
static void weigh_floats(void *restrict to, uint8_t *const *taps, size_t count,
                         const Stencil *stencil)
{
    enum { AT_ONCE = sizeof(float) };
    const int centre = stencil->size / 2;
    for (size_t at = 0; at < count * sizeof(float); at += AT_ONCE * sizeof(VecF32)) {
        VecF32 sums[AT_ONCE];
        for (size_t v = 0; v < AT_ONCE; v++)
            sums[v] = stencil->fractions[centre] *
                      (VecF32)vector_load(taps[centre] + at + v * VECTOR_SIZE);
        for (int i = 1; i <= centre; i++)
            for (size_t v = 0; v < AT_ONCE; v++)
                sums[v] += stencil->fractions[centre + i] *
                           ((VecF32)vector_load(taps[centre - i] + at + v * VECTOR_SIZE) +
                            (VecF32)vector_load(taps[centre + i] + at + v * VECTOR_SIZE));
        for (size_t v = 0; v < AT_ONCE; v++)
            vector_store((uint8_t *)to + at + v * VECTOR_SIZE, (Vector)sums[v]);
    }
}

static void to_floats(float *restrict to, const uint8_t *restrict from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = from[i];
}

static void to_levels(uint8_t *restrict to, const float *restrict from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = (uint8_t)pixel_round(from[i], 255);
}

void PER_ISA(stencil_float_gauss)(StencilScan *scan)
{
    const Stencil *stencil = scan->stencil;
    LineBuffer means;
    line_buffer_init(&means, scan, stencil->size, scan->pitch * sizeof(float));
    scan_keep_rows(scan, 1);
    float *line = scan_alloc(scan, scan->pitch * sizeof(float));
    uint8_t *taps[MAX_WINDOW] = {0};
    for (int i = 0; scan->scratch && i < stencil->size; i++)
        taps[i] = (uint8_t *)(line + i);
    while (scan_next(scan)) {
        to_floats(line, line_buffer_newest(&scan->loaded),
                  round_up(scan->span + VECTOR_SIZE, VECTOR_SIZE));
        weigh_floats(line_buffer_push(&means), taps, scan->size, stencil);
        if (!scan_is_ready(scan))
            continue;
        weigh_floats(line, line_buffer_rows(&means), scan->size, stencil);
        to_levels(scan_target(scan), line, scan->size);
        scan_finish(scan);
    }
}
