/* Gaussians: each row is weighed as it enters, and then the columns of those results. */
#include "kernels/cpu/lanes.h"
#include "kernels/cpu/sweep.h"

/* ---- In whole numbers ---- */

/*
 * A lane holds two samples, and is wide enough for the weighted sum of either. So nothing is ever
 * widened or shuffled: the high halves are summed alone, and taken from the sum of whole lanes to
 * leave that of the low halves. Down the columns, the two halves are the digits of one row sum.
 */
#define PAIRS(a, op, b)                                                                            \
    (is_16bit ? (Vector)((Longs)(a)op(Longs)(b)) : (Vector)((Words)(a)op(Words)(b)))
#define SHIFT(a, op) (is_16bit ? (Vector)((Longs)(a)op(16)) : (Vector)((Words)(a)op(8)))

typedef struct Sums {
    Vector whole, low, high;
} Sums;

/* From the window's edge to its centre. The outermost may be 0, and then `reach` leaves them out.
 */
typedef struct Weights {
    const uint32_t *each; /* fills 32 bits with its copies */
    int reach;
    /* They have half a sample's bits, as those of the usual 3 and 5 do. Whole sums then fit a lane.
     */
    bool are_coarse;
} Weights;

HOST_DEVICE Sums weigh(uint8_t *const *taps, size_t at, Weights weights, bool is_16bit)
{
    const int reach = weights.reach;
    const Vector centre = vector_load(taps[reach] + at);
    Vector weight = (Vector)((Longs){0} + weights.each[reach]);
    Vector whole = PAIRS(centre, *, weight), high = PAIRS(SHIFT(centre, >>), *, weight);
    for (int i = 0; i < reach; i++) {
        const Vector a = vector_load(taps[i] + at), b = vector_load(taps[2 * reach - i] + at);
        weight = (Vector)((Longs){0} + weights.each[i]);
        whole = PAIRS(whole, +, PAIRS(PAIRS(a, +, b), *, weight));
        high = PAIRS(high, +, PAIRS(PAIRS(SHIFT(a, >>), +, SHIFT(b, >>)), *, weight));
    }
    return (Sums){whole, PAIRS(whole, -, SHIFT(high, <<)), high};
}

HOST_DEVICE void weigh_row(uint8_t *restrict to, uint8_t *const *restrict taps, size_t size,
                           Weights weights, bool is_16bit)
{
    for (size_t at = 0; at < size; at += VECTOR_SIZE) {
        const Sums sums = weigh(taps, at, weights, is_16bit);
        vector_store(to + 2 * at, sums.low);
        vector_store(to + 2 * at + VECTOR_SIZE, sums.high);
    }
}

/* Has gauss_mean in the high half of each lane. */
HOST_DEVICE Vector column_means(uint8_t *const *rows, size_t at, Weights weights, bool is_16bit)
{
    const Sums sums = weigh(rows, at, weights, is_16bit);
    const Vector half = (Vector)((Longs){0} + (is_16bit ? 0x8000 : 0x800080));
    return PAIRS(half, +,
                 weights.are_coarse ? sums.whole : PAIRS(sums.high, +, SHIFT(sums.low, >>)));
}

HOST_DEVICE void weigh_columns(uint8_t *restrict to, uint8_t *const *restrict rows, size_t size,
                               Ahead ahead, Weights weights, bool is_16bit)
{
    const Vector high_halves = SHIFT(~(Vector){0}, <<);
    for (size_t at = 0; at < size; at += VECTOR_SIZE) {
        fetch_ahead(ahead, at, VECTOR_SIZE);
        const Vector low = column_means(rows, 2 * at, weights, is_16bit);
        const Vector high = column_means(rows, 2 * at + VECTOR_SIZE, weights, is_16bit);
        vector_store_within(to, at, size, SHIFT(low, >>) | (high & high_halves));
    }
}

HOST_DEVICE uint32_t coarse_unit(bool is_16bit)
{
    return is_16bit ? 1 << 8 : 1 << 4;
}

HOST_DEVICE void gauss(Sweep *sweep, int reach, bool are_coarse, bool is_16bit)
{
    const int size = sweep->stencil->size, unused = size / 2 - reach;
    uint32_t each[MAX_WINDOW / 2 + 1];
    for (int i = 0; i <= reach; i++)
        each[i] = sweep->stencil->weights[unused + i] / (are_coarse ? coarse_unit(is_16bit) : 1) *
                  (is_16bit ? 1 : 0x10001);
    const Weights weights = {each, reach, are_coarse};
    Ring sums;
    ring_start(&sums, sweep, size, 2 * sweep->pitch);
    sweep_keep_rows(sweep, 1);
    while (sweep_next(sweep)) {
        uint8_t *taps[MAX_WINDOW];
        for (int i = 0; i <= 2 * reach; i++)
            taps[i] = ring_newest(&sweep->loaded) + (unused + i) * sweep->pixel;
        weigh_row(ring_turn(&sums), taps, sweep->size, weights, is_16bit);
        if (!sweep_is_ready(sweep))
            continue;
        memcpy(taps, ring_rows(&sums) + unused, (2 * reach + 1) * sizeof(taps[0]));
        weigh_columns(sweep_target(sweep), taps, sweep->size, sweep->ahead, weights, is_16bit);
        sweep_finish(sweep);
    }
}

/* Small windows get loops of their own, which hold the weights in registers. */
HOST_DEVICE void choose_gauss(Sweep *sweep, bool is_16bit)
{
    const uint32_t *weights = sweep->stencil->weights;
    int reach = 0;
    bool are_coarse = true;
    for (int i = 0; i < sweep->stencil->size / 2; i++) {
        reach += reach || weights[i];
        are_coarse &= weights[i] % coarse_unit(is_16bit) == 0;
    }
    if (reach == 1 && are_coarse)
        gauss(sweep, 1, true, is_16bit);
    else if (reach == 2 && are_coarse)
        gauss(sweep, 2, true, is_16bit);
    else if (reach == 1 && !is_16bit)
        gauss(sweep, 1, false, false);
    else if (reach == 2 && !is_16bit)
        gauss(sweep, 2, false, false);
    else if (reach == 3 && !is_16bit)
        gauss(sweep, 3, false, false);
    else
        gauss(sweep, reach, false, is_16bit);
}

void PER_ISA(stencil_gauss)(Sweep *sweep)
{
    FOR_WIDTH(sweep->format, choose_gauss, sweep);
}

/* ---- In floats ---- */

/* The order of GAUSS_ADD_PAIR is fixed, so only several sums at once can hide its latency. */
static void weigh_floats(void *restrict to, uint8_t *const *taps, size_t count,
                         const Stencil *stencil)
{
    enum { AT_ONCE = sizeof(float) };
    const int centre = stencil->size / 2;
    for (size_t at = 0; at < count * sizeof(float); at += AT_ONCE * sizeof(Floats)) {
        Floats sums[AT_ONCE];
        for (size_t v = 0; v < AT_ONCE; v++)
            sums[v] = stencil->fractions[centre] *
                      (Floats)vector_load(taps[centre] + at + v * VECTOR_SIZE);
        for (int i = 1; i <= centre; i++)
            for (size_t v = 0; v < AT_ONCE; v++)
                sums[v] += stencil->fractions[centre + i] *
                           ((Floats)vector_load(taps[centre - i] + at + v * VECTOR_SIZE) +
                            (Floats)vector_load(taps[centre + i] + at + v * VECTOR_SIZE));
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

void PER_ISA(stencil_float_gauss)(Sweep *sweep)
{
    const Stencil *stencil = sweep->stencil;
    Ring means;
    ring_start(&means, sweep, stencil->size, sweep->pitch * sizeof(float));
    sweep_keep_rows(sweep, 1);
    float *line = sweep_take(sweep, sweep->pitch * sizeof(float));
    uint8_t *taps[MAX_WINDOW] = {0};
    for (int i = 0; sweep->room && i < stencil->size; i++)
        taps[i] = (uint8_t *)(line + i);
    while (sweep_next(sweep)) {
        to_floats(line, ring_newest(&sweep->loaded),
                  round_up(sweep->span + VECTOR_SIZE, VECTOR_SIZE));
        weigh_floats(ring_turn(&means), taps, sweep->size, stencil);
        if (!sweep_is_ready(sweep))
            continue;
        weigh_floats(line, ring_rows(&means), sweep->size, stencil);
        to_levels(sweep_target(sweep), line, sweep->size);
        sweep_finish(sweep);
    }
}
