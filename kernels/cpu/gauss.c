/* Gaussians: each row is weighed as it enters, and then the columns of those results. */
#include "kernels/cpu/sweep.h"
#include "kernels/cpu/lanes.h"

/* ---- In whole numbers ---- */

/*
 * A lane holds two samples, and is wide enough for the weighted sum of either. So nothing is ever
 * widened or shuffled: the high halves are summed alone, and taken from the sum of whole lanes to
 * leave that of the low halves. Down the columns, the two halves are the digits of one row sum.
 */
#define PAIRS(a, op, b) (wide ? (Vector)((Longs)(a)op(Longs)(b)) : (Vector)((Words)(a)op(Words)(b)))
#define SHIFT(a, op) (wide ? (Vector)((Longs)(a)op 16) : (Vector)((Words)(a)op 8))

typedef struct Halves {
    Vector low, high;
} Halves;

/* `weights` go from the window's edge to its centre, and each fills 32 bits with its copies. */
HOST_DEVICE Halves weigh(uint8_t *const *taps, size_t at, const uint32_t *weights, int reach,
                         bool wide)
{
    const Vector centre = vector_load(taps[reach] + at);
    Vector weight = (Vector)((Longs){0} + weights[reach]);
    Vector whole = PAIRS(centre, *, weight), high = PAIRS(SHIFT(centre, >>), *, weight);
    for (int i = 0; i < reach; i++) {
        const Vector a = vector_load(taps[i] + at), b = vector_load(taps[2 * reach - i] + at);
        weight = (Vector)((Longs){0} + weights[i]);
        whole = PAIRS(whole, +, PAIRS(PAIRS(a, +, b), *, weight));
        high = PAIRS(high, +, PAIRS(PAIRS(SHIFT(a, >>), +, SHIFT(b, >>)), *, weight));
    }
    return (Halves){PAIRS(whole, -, SHIFT(high, <<)), high};
}

/* Has gauss_mean in the high half of each lane. */
HOST_DEVICE Vector mean_of(Halves digits, bool wide)
{
    const Vector half = (Vector)((Longs){0} + (wide ? 0x8000 : 0x800080));
    return PAIRS(PAIRS(digits.high, +, half), +, SHIFT(digits.low, >>));
}

HOST_DEVICE void weigh_row(uint8_t *restrict sums, uint8_t *const *restrict taps, size_t size,
                           const uint32_t *restrict weights, int reach, bool wide)
{
    for (size_t at = 0; at < size; at += VECTOR_SIZE) {
        const Halves halves = weigh(taps, at, weights, reach, wide);
        vector_store(sums + 2 * at, halves.low);
        vector_store(sums + 2 * at + VECTOR_SIZE, halves.high);
    }
}

HOST_DEVICE void weigh_columns(uint8_t *restrict to, uint8_t *const *restrict sums, size_t size,
                               const uint32_t *restrict weights, int reach, bool wide)
{
    const Vector high_halves = SHIFT(~(Vector){0}, <<);
    for (size_t at = 0; at < size; at += VECTOR_SIZE) {
        const Vector low = mean_of(weigh(sums, 2 * at, weights, reach, wide), wide);
        const Vector high = mean_of(weigh(sums, 2 * at + VECTOR_SIZE, weights, reach, wide), wide);
        vector_store_within(to, at, size, SHIFT(low, >>) | (high & high_halves));
    }
}

/* The window's outer weights may be 0, and then `reach` leaves them out. */
HOST_DEVICE void gauss(Sweep *sweep, int reach, bool wide)
{
    const int size = sweep->stencil->size, unused = size / 2 - reach;
    uint32_t weights[MAX_WINDOW / 2 + 1];
    for (int i = 0; i <= reach; i++)
        weights[i] = sweep->stencil->weights[unused + i] * (wide ? 1 : 0x10001);
    Ring sums;
    ring_start(&sums, sweep, size, 2 * sweep->pitch);
    sweep_keep_rows(sweep, 1);
    while (sweep_next(sweep)) {
        uint8_t *taps[MAX_WINDOW];
        for (int i = 0; i <= 2 * reach; i++)
            taps[i] = ring_newest(&sweep->loaded) + (unused + i) * sweep->pixel;
        weigh_row(ring_turn(&sums), taps, sweep->size, weights, reach, wide);
        if (!sweep_is_ready(sweep))
            continue;
        memcpy(taps, ring_rows(&sums) + unused, (2 * reach + 1) * sizeof(taps[0]));
        weigh_columns(sweep_target(sweep), taps, sweep->size, weights, reach, wide);
        sweep_finish(sweep);
    }
}

void PER_ISA(stencil_gauss)(Sweep *sweep)
{
    int reach = sweep->stencil->size / 2;
    for (const uint32_t *weight = sweep->stencil->weights; !*weight; weight++)
        reach--;
    if (format_is_wide(sweep->format))
        gauss(sweep, reach, true);
    else if (reach == 1)
        gauss(sweep, 1, false);
    else if (reach == 2)
        gauss(sweep, 2, false);
    else if (reach == 3)
        gauss(sweep, 3, false);
    else
        gauss(sweep, reach, false);
}

/* ---- In floats ---- */

typedef float Floats __attribute__((vector_size(VECTOR_SIZE)));

/* The order of gauss_add_pair is fixed, so only several sums at once can hide its latency. */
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
    float *line = sweep_take(sweep, sweep->pitch * sizeof(float));
    Ring means;
    ring_start(&means, sweep, stencil->size, sweep->pitch * sizeof(float));
    sweep_keep_rows(sweep, 1);
    uint8_t *taps[MAX_WINDOW] = {0};
    for (int i = 0; line && i < stencil->size; i++)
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
