/* A map: a few steps that take each pixel, by itself, from its load to its store. */
#ifndef KERNELS_MAP_H
#define KERNELS_MAP_H

#include "src/base/format.h"

enum { MAP_MAX_STEPS = 8 };

/* A table is always right. The other forms give the same levels with less work on a CPU. */
typedef enum CurveForm {
    CURVE_TABLE,
    CURVE_PIECE,
    CURVE_BAND,
    CURVE_AFFINE,
    CURVE_NARROW
} CurveForm;

/* (x & keep) ^ flip: a constant, x itself, or its negative. */
typedef struct CurvePiece {
    uint16_t keep, flip;
} CurvePiece;

/* Any function of one level. */
typedef struct Curve {
    /* An output sample for each input level, or NULL for the table that the reduce before made. */
    const void *table;
    CurveForm form;
    uint16_t lo, hi;            /* the band, both ends included */
    CurvePiece inside, outside; /* a CURVE_PIECE is all outside */
    float gain, offset;
} Curve;

typedef enum StepKind {
    STEP_CURVE,      /* the curve on each colour; alpha only changes depth with it */
    STEP_LUMA_CURVE, /* the curve on the Y of 8-bit colour */
    STEP_GRAY,       /* k: three weights */
    STEP_IN_RANGE,   /* k: three low bounds, then three high ones */
    STEP_FLATTEN,    /* k: the background */
    STEP_ALPHA,      /* alpha as the only channel */
    STEP_MIX_FIXED,  /* k: the rows for red, green and blue, each with columns in that order too */
    STEP_MIX_FLOAT,  /* mix: the same */
    STEP_KINDS
} StepKind;

typedef struct Step {
    StepKind kind;
    imgpipe_format in, out;
    union {
        int32_t k[12]; /* but for a mix, channels are in the order that they have in memory */
        float mix[12];
    };
    Curve curve;
} Step;

typedef struct Map {
    imgpipe_format in, out;
    int count; /* with no steps, a map copies */
    Step steps[MAP_MAX_STEPS];
} Map;

/* What a reduce counts in the pixels that leave its map. */
typedef enum Measure {
    MEASURE_NONE,
    MEASURE_LEVELS, /* the histogram of a gray image */
    MEASURE_LUMA,   /* the histogram of the Y of 8-bit colour */
    MEASURE_RANGE,  /* a histogram of all colours in which only the outermost bins need be right */
} Measure;

HOST_DEVICE bool step_has_curve(const Step *step)
{
    return step->kind == STEP_CURVE || step->kind == STEP_LUMA_CURVE;
}

HOST_DEVICE bool map_has_step(const Map *map, StepKind kind)
{
    for (int i = 0; i < map->count; i++)
        if (map->steps[i].kind == kind)
            return true;
    return false;
}

HOST_DEVICE size_t step_table_size(const Step *step)
{
    return ((size_t)format_max(step->in) + 1) * (size_t)format_sample_size(step->out);
}

/* Samples in rows and tables. With a constant `is_16bit`, these are plain loads and stores. */
HOST_DEVICE int sample_get(const void *samples, size_t i, bool is_16bit)
{
    return is_16bit ? ((const uint16_t *)samples)[i] : ((const uint8_t *)samples)[i];
}

HOST_DEVICE void sample_set(void *samples, size_t i, bool is_16bit, int level)
{
    if (is_16bit)
        ((uint16_t *)samples)[i] = (uint16_t)level;
    else
        ((uint8_t *)samples)[i] = (uint8_t)level;
}

#endif
