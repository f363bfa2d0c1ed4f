/*
 * The slope of a page's lines of text, in integers.
 *
 * The page is cut into upright strips, and the strokes in each row of a strip are weighed. A stroke
 * both darkens and lightens along the row, so shadows, borders and level rules weigh nothing. The
 * changes of that weight down a strip are its profile. At the right slope, the profiles of
 * neighbouring strips add up, and the squares of their sums are greatest. Only a part of the
 * page is added up at a time, so columns whose lines don't align can't pull at each other.
 */
#ifndef KERNELS_SKEW_H
#define KERNELS_SKEW_H

#include "kernels/page.h"

enum {
    STRIP_UNIT = 16, /* a strip is so many pixels wide, or a multiple */
    MAX_STRIPS = 128,
    PANEL_STRIPS = 16, /* at most. Each two neighbouring panels are added up */
    EDGE_SPAN = 2,     /* an edge is the difference of pixels so far apart, */
    EDGE_GRAIN = 12,   /* less this, */
    EDGE_LIMIT = 63,   /* and at most this */
    /* A change is from so many rows above to as many below. */
    COARSE_ROWS = 4,
    FINE_ROWS = 2,
    /* Slopes are tried in steps of 0.22 degrees, and then of 0.06 around the best. */
    COARSE_STEP = 1 << (SLOPE_BITS - 8),
    FINE_STEP = COARSE_STEP / 4,
    FINE_REACH = 24,
    FINE_COUNT = 2 * FINE_REACH + 1,
    /* A peak shows only beside other slopes, so the coarse steps go beyond the limit. */
    MORE_STEPS = 12,
    LEAST_STEPS = 48,
    MAX_SLOPES = FINE_COUNT + 2 * ((1 << SLOPE_BITS) / COARSE_STEP + MORE_STEPS) + 1
};

typedef struct Skew {
    int height, strip_width, strips;
    int limit, reach;  /* the steepest slope to be found, and the coarse steps to either side */
    uint64_t *scores;  /* of the fine slopes, and then of the coarse */
    int16_t *weights;  /* strip by strip */
    int16_t *profiles; /* the same, but each twice, so that it can be read round from any row */
    size_t size;
} Skew;

/* Lays the arrays out in `size` bytes of scratch. That may be NULL, to learn the size. */
HOST_DEVICE Skew skew_in(void *scratch, int limit, imgpipe_shape shape)
{
    const int columns = imax(shape.width - EDGE_SPAN, 0);
    Skew skew = {
        shape.height, 0, 0, limit, imax(limit / COARSE_STEP + MORE_STEPS, LEAST_STEPS), 0, 0, 0, 0};
    skew.strip_width = (columns / (STRIP_UNIT * MAX_STRIPS) + 1) * STRIP_UNIT;
    skew.strips = columns / skew.strip_width;
    const size_t count = (size_t)skew.strips * (size_t)shape.height;
    skew.size = MAX_SLOPES * sizeof(uint64_t) + 3 * count * sizeof(int16_t);
    const uintptr_t weights = (uintptr_t)scratch + MAX_SLOPES * sizeof(uint64_t);
    skew.scores = (uint64_t *)scratch;
    skew.weights = (int16_t *)weights;
    skew.profiles = (int16_t *)(weights + count * sizeof(int16_t));
    return skew;
}

/* Wide panels and many rows show the lines of large print better, and the fine search places them.
 */
HOST_DEVICE int skew_panel_strips(const Skew *skew, int index)
{
    const int panels = index < FINE_COUNT ? 8 : 4;
    return imin((skew->strips + panels - 1) / panels, PANEL_STRIPS);
}

HOST_DEVICE int skew_edge(int from, int to)
{
    return iclamp(to - from - EDGE_GRAIN, 0, EDGE_LIMIT);
}

/* From the sums of a row's edges of either kind. */
HOST_DEVICE void skew_set_weight(const Skew *skew, int strip, int y, uint32_t rises, uint32_t falls)
{
    skew->weights[(size_t)strip * skew->height + y] =
        (int16_t)((rises < falls ? rises : falls) * (STRIP_UNIT / 2) / (uint32_t)skew->strip_width);
}

HOST_DEVICE void skew_weigh(const Skew *skew, const uint8_t *row, int strip, int y, int channels,
                            bool is_16bit)
{
    const size_t left = (size_t)strip * skew->strip_width;
    int first = page_level(row, left, channels, is_16bit);
    int second = page_level(row, left + 1, channels, is_16bit);
    uint32_t rises = 0, falls = 0;
    for (int x = 0; x < skew->strip_width; x++) {
        const int third = page_level(row, left + x + EDGE_SPAN, channels, is_16bit);
        rises += (uint32_t)skew_edge(first, third);
        falls += (uint32_t)skew_edge(third, first);
        first = second;
        second = third;
    }
    skew_set_weight(skew, strip, y, rises, falls);
}

HOST_DEVICE int16_t skew_change(const int16_t *weight, int rows)
{
    int change = 0;
    for (int i = 1; i <= rows; i++)
        change += weight[i] - weight[-i];
    return (int16_t)change;
}

HOST_DEVICE void skew_set_profile(const Skew *skew, int strip, int y, int rows)
{
    const size_t first = (size_t)strip * skew->height;
    const bool is_inner = y >= rows && y < skew->height - rows;
    int16_t *profile = skew->profiles + 2 * first + y;
    profile[0] = profile[skew->height] =
        is_inner ? skew_change(skew->weights + first + y, rows) : (int16_t)0;
}

/* Where in `profiles` a line from row 0 meets a strip. Strips round differently, so that no slope
 * gains by being a whole number of rows. */
HOST_DEVICE size_t skew_start(const Skew *skew, int strip, int slope)
{
    const int64_t dither = strip * 40503 & ((1 << SLOPE_BITS) - 1); /* by the golden ratio */
    const int fall = (int)(((int64_t)strip * skew->strip_width * slope + dither) >> SLOPE_BITS);
    return 2 * (size_t)strip * skew->height + (fall % skew->height + skew->height) % skew->height;
}

/* A row's part of a slope's score, from each strip's start. */
HOST_DEVICE uint64_t skew_score_row(const Skew *skew, const size_t *starts, int panel_strips, int y)
{
    uint64_t score = 0;
    for (int first = 0, before = 0; first < skew->strips; first += panel_strips) {
        int sum = 0;
        for (int strip = first; strip < imin(first + panel_strips, skew->strips); strip++)
            sum += skew->profiles[starts[strip] + y];
        score += first ? (uint32_t)((before + sum) * (before + sum)) : 0;
        before = sum;
    }
    return score;
}

HOST_DEVICE int skew_slope_count(const Skew *skew)
{
    return FINE_COUNT + 2 * skew->reach + 1;
}

/* The first of the highest from `first` up to `end`. */
HOST_DEVICE int skew_best(const Skew *skew, int first, int end)
{
    int best = first;
    for (int i = first; i < end; i++)
        best = skew->scores[i] > skew->scores[best] ? i : best;
    return best;
}

/* The slope that a score is for. The fine ones need all the coarse scores. */
HOST_DEVICE int skew_slope(const Skew *skew, int index)
{
    const bool is_fine = index < FINE_COUNT;
    const int coarse = is_fine ? skew_best(skew, FINE_COUNT, skew_slope_count(skew)) : index;
    return (coarse - FINE_COUNT - skew->reach) * COARSE_STEP +
           (is_fine ? index - FINE_REACH : 0) * FINE_STEP;
}

/* Lines of text make a peak that stands well above most other slopes. A photograph's is lower. */
HOST_DEVICE bool skew_has_lines(const Skew *skew)
{
    const uint64_t peak = skew->scores[skew_best(skew, FINE_COUNT, skew_slope_count(skew))];
    int far_below = 0;
    for (int i = FINE_COUNT; i < skew_slope_count(skew); i++)
        far_below += skew->scores[i] < peak / 3;
    return far_below > skew->reach;
}

/* The middle of the peak's top, or 0 if the page has no lines. */
HOST_DEVICE int skew_result(const Skew *skew)
{
    const uint64_t peak = skew->scores[skew_best(skew, 0, FINE_COUNT)];
    if (!skew_has_lines(skew))
        return 0;
    const uint64_t foot = peak - peak / 5, unit = (peak >> 24) + 1;
    int64_t total = 0, moment = 0;
    for (int i = 0; i < FINE_COUNT; i++) {
        const int64_t above =
            skew->scores[i] < foot ? 0 : (int64_t)((skew->scores[i] - foot) / unit) + 1;
        total += above;
        moment += above * (i - FINE_REACH) * FINE_STEP;
    }
    const int slope = skew_slope(skew, FINE_REACH) + (int)(moment / total);
    return iclamp(slope, -skew->limit, skew->limit);
}

#endif
