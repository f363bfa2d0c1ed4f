/*
 * From an image's histogram to its table of levels, on every device. Rounding decides ties here,
 * so the order of the floating-point operations is OpenCV's and must stay as it is.
 */
#ifndef KERNELS_LEVELS_H
#define KERNELS_LEVELS_H

#include <float.h>

#include "kernels/pixel.h"

typedef unsigned long long BinCount; /* the 64-bit type that CUDA's atomics take */

typedef enum RuleKind {
    RULE_OTSU,
    RULE_TRIANGLE,
    RULE_EQUALIZE,
    RULE_NORMALIZE,
    RULE_PAPER, /* of a page with its strokes closed: what is too dark for paper becomes 0 */
    RULE_INK    /* of a page divided by its paper */
} RuleKind;

typedef struct Rule {
    RuleKind kind;
    int bins;    /* 256 or 65536 */
    bool invert; /* for the two thresholds */
} Rule;

/* What a rule found in a histogram. */
typedef struct Ruling {
    int level;
    float gain, offset;
} Ruling;

/* Whether the rule's table holds 16-bit levels. */
HOST_DEVICE bool rule_is_16bit(Rule rule)
{
    return rule.kind == RULE_NORMALIZE && rule.bins > 256;
}

HOST_DEVICE int first_occupied(const BinCount *counts)
{
    int i = 0;
    while (!counts[i])
        i++;
    return i;
}

HOST_DEVICE int last_occupied(const BinCount *counts, int bins)
{
    int i = bins - 1;
    while (!counts[i])
        i--;
    return i;
}

/* The pixels up to some level: their share of all, and their mean. */
typedef struct Dark {
    double share, mean;
} Dark;

HOST_DEVICE bool otsu_splits(Dark dark)
{
    return dark.share >= FLT_EPSILON && dark.share <= 1.0 - FLT_EPSILON;
}

/* Returns the sum that is to be divided for the new mean, if the level splits. */
HOST_DEVICE double otsu_add_level(Dark *dark, int level, double share)
{
    dark->mean *= dark->share;
    dark->share += share;
    return dark->mean + level * share;
}

HOST_DEVICE double otsu_score(Dark dark, double mean)
{
    if (!otsu_splits(dark))
        return 0;
    const double light_share = 1.0 - dark.share;
    const double gap = dark.mean - (mean - dark.share * dark.mean) / light_share;
    return dark.share * light_share * gap * gap;
}

/* The first level with the best score. */
HOST_DEVICE int otsu_level(const BinCount *counts, int bins)
{
    BinCount total = 0, weighted = 0;
    for (int i = 0; i < bins; i++) {
        total += counts[i];
        weighted += counts[i] * (BinCount)i;
    }
    const double scale = 1.0 / (double)total, mean = (double)weighted * scale;
    Dark dark = {0, 0};
    double best_score = 0;
    int best = 0;
    for (int i = 0; i < bins; i++) {
        const double sum = otsu_add_level(&dark, i, (double)counts[i] * scale);
        dark.mean = otsu_splits(dark) ? sum / dark.share : dark.mean;
        const double score = otsu_score(dark, mean);
        if (score > best_score) {
            best_score = score;
            best = i;
        }
    }
    return best;
}

HOST_DEVICE int triangle_level(const BinCount *counts)
{
    const int left = imax(first_occupied(counts) - 1, 0);
    const int right = imin(last_occupied(counts, 256) + 1, 255);
    int peak = 0;
    for (int i = 1; i < 256; i++)
        peak = counts[i] > counts[peak] ? i : peak;

    /* The search runs up the longer slope, mirrored if that is the right one. */
    const bool mirror = peak - left < right - peak;
    const int foot = mirror ? 255 - right : left, top = mirror ? 255 - peak : peak;
    int64_t best_distance = 0;
    int best = foot;
    for (int i = foot + 1; i <= top; i++) {
        const int64_t distance =
            (int64_t)counts[peak] * i + (foot - top) * (int64_t)counts[mirror ? 255 - i : i];
        if (distance > best_distance) {
            best_distance = distance;
            best = i;
        }
    }
    return mirror ? 255 - (best - 1) : best - 1;
}

/* ---- Pages, in 256 levels ---- */

HOST_DEVICE BinCount count_between(const BinCount *counts, int first, int end)
{
    BinCount sum = 0;
    for (int i = first; i < end; i++)
        sum += counts[i];
    return sum;
}

HOST_DEVICE int median_level(const BinCount *counts)
{
    const BinCount total = count_between(counts, 0, 256);
    int level = 0;
    for (BinCount below = counts[0]; 2 * below < total; below += counts[level])
        level++;
    return level;
}

/* Rounded down. 0 if there are no such pixels. */
HOST_DEVICE int mean_between(const BinCount *counts, int first, int end)
{
    BinCount sum = 0;
    for (int i = first; i < end; i++)
        sum += counts[i] * (BinCount)i;
    return sum ? (int)(sum / count_between(counts, first, end)) : 0;
}

/*
 * Up to this level a wide area is ink or a border, and no shadow: a fifth to two fifths of the
 * paper's level. Few pixels should lie near it, or their area would break into blots.
 */
HOST_DEVICE int solid_level(const BinCount *counts)
{
    enum { NEAR = 4, ALWAYS_SOLID = 20 };
    const int paper = median_level(counts), lowest = imax(paper / 5, ALWAYS_SOLID);
    const BinCount per_level = (count_between(counts, 0, 256) >> 15) + 1; /* favours the higher */
    BinCount least = ~(BinCount)0, toll = 0;
    int best = lowest;
    for (int level = 2 * paper / 5; level >= lowest; level--, toll += per_level) {
        const BinCount cost = count_between(counts, level - NEAR, level + NEAR + 1) + toll;
        best = cost < least ? level : best;
        least = cost < least ? cost : least;
    }
    return best;
}

/*
 * Otsu's level, unless that only cuts the paper's grain in two. The paper was divided by its
 * lightest grains, so how far its median lies below white tells how coarse they are.
 */
HOST_DEVICE int ink_level(BinCount *counts)
{
    enum { LEAST_CONTRAST = 20 };
    counts[0] = 0; /* solid areas would pull the level below faint ink */
    if (!count_between(counts, 0, 256))
        return 127;
    const int level = otsu_level(counts, 256), paper = median_level(counts), grain = 255 - paper;
    const int contrast = mean_between(counts, level + 1, 256) - mean_between(counts, 0, level + 1);
    if (level && contrast >= imax(3 * grain / 2, LEAST_CONTRAST))
        return level;
    const int lightest = imax(paper - imax(3 * grain, 2 * LEAST_CONTRAST), 127);
    const int ink = mean_between(counts, 0, lightest + 1); /* too scarce for Otsu to have noticed */
    return iclamp(ink + (paper - ink) / 3, 127, lightest);
}

/* ---- Rules ---- */

/* Leaves in each bin the pixels above the darkest level and up to that bin. */
HOST_DEVICE float equalize_gain(BinCount *counts)
{
    counts[first_occupied(counts)] = 0;
    for (int i = 1; i < 256; i++)
        counts[i] += counts[i - 1];
    return counts[255] ? 255.0f / (float)counts[255] : 0.0f;
}

/* The serial part. The histogram must not be empty, and may be overwritten. */
HOST_DEVICE Ruling rule_judge(Rule rule, BinCount *counts)
{
    Ruling ruling = {0, 0.0f, 0.0f};
    switch (rule.kind) {
    case RULE_OTSU:
        ruling.level = otsu_level(counts, rule.bins);
        break;
    case RULE_TRIANGLE:
        ruling.level = triangle_level(counts);
        break;
    case RULE_PAPER:
        ruling.level = solid_level(counts);
        break;
    case RULE_INK:
        ruling.level = ink_level(counts);
        break;
    case RULE_EQUALIZE:
        ruling.gain = equalize_gain(counts);
        break;
    case RULE_NORMALIZE: {
        const int lo = first_occupied(counts), hi = last_occupied(counts, rule.bins);
        const double gain = hi > lo ? (rule.bins - 1) * (1.0 / (hi - lo)) : 0.0;
        ruling.gain = (float)gain;
        ruling.offset = (float)(0.0 - lo * gain);
        break;
    }
    }
    return ruling;
}

/* What level x becomes. `counts` is as rule_judge left it. */
HOST_DEVICE int rule_apply(Rule rule, Ruling ruling, const BinCount *counts, int x)
{
    switch (rule.kind) {
    case RULE_EQUALIZE: /* a constant image stays as it is */
        return counts[255] ? pixel_round((float)counts[x] * ruling.gain, 255) : x;
    case RULE_NORMALIZE:
        return pixel_affine(x, ruling.gain, ruling.offset, rule.bins - 1);
    case RULE_PAPER:
        return x > ruling.level ? x : 0;
    default:
        return (x > ruling.level) != rule.invert ? 255 : 0;
    }
}

#endif
