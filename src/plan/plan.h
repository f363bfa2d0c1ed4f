/*
 * A plan: a small graph of stages, for one input format. It knows no image and no op. Its stages
 * read one or two numbered images and write one.
 */
#ifndef PLAN_PLAN_H
#define PLAN_PLAN_H

#include "kernels/kernel.h"
#include "kernels/levels.h"
#include "kernels/map.h"

enum { NO_IMAGE = -1, STAGE_MAX_MOVES = 4 };

/*
 * One pass over an image: a map, which with a kernel rides on its loads, and a map on its stores.
 * Beside a kernel, both are for 8 bits without alpha: `map` is gray, a curve, or the two, and
 * `after` is one fixed curve. A stage with a measure counts its result, and makes the next one's
 * table.
 */
typedef struct Stage {
    Map map;
    Kernel kernel;
    Map after; /* its formats are set even without steps */
    Measure measure;
    Rule rule;
    int from, other, to;       /* images. A stage that only looks has `from` as its `to` */
    int node;                  /* whose numbers and findings the kernel has */
    int first_node, last_node; /* all that it does something for, for --explain */
    int phase;
    /* The moves that a resample has taken on: a crop before it or else 0, and those after it. */
    int crop_node, move_nodes[STAGE_MAX_MOVES], move_count;
    bool may_pad;
} Stage;

static inline bool stage_stores(const Stage *stage)
{
    return stage->to != stage->from;
}

/* Whether its result may lie where `from` does, if the two have one format. */
static inline bool stage_works_in_place(const Stage *stage)
{
    return kernel_works_in_place(stage->kernel.kind) && stage->other != stage->from;
}

typedef struct PlanImage {
    imgpipe_format format;
    int sized_as;    /* a node of the binding */
    int slot;        /* where it lies */
    int last_reader; /* a stage; for an output, one past them all */
} PlanImage;

typedef enum SlotKind {
    SLOT_SOURCE, /* the input, or an operand's file */
    SLOT_OUTPUT,
    SLOT_CARRIED, /* from one phase into a later one */
    SLOT_SCRATCH  /* images whose lives don't overlap take turns in it */
} SlotKind;

typedef struct Slot {
    SlotKind kind;
    int image;                   /* the last to lie in it */
    int output;                  /* which, for SLOT_OUTPUT */
    int first_phase, last_phase; /* in which a stage touches it */
} Slot;

/* A phase ends where a stage has findings, since the next stages' numbers depend on them. */
enum { PLAN_MAX_PHASES = 16 };

typedef struct Plan {
    Stage *stages;
    PlanImage *images;
    Slot *slots;
    int count, image_count, slot_count; /* at least one stage */
} Plan;

typedef enum PlanStyle {
    PLAN_FUSED = 1 << 0,
    PLAN_IN_PLACE = 1 << 1,   /* an output may be its input */
    PLAN_ON_GPU = 1 << 2,     /* whose tiles can count their results, and hold a mask as bits */
    PLAN_TO_TENSOR = 1 << 3,  /* its one output is stored as an element of a tensor */
    PLAN_NO_PROFILE = 1 << 4, /* no input has colours to convert, so that needs no stage */
    PLAN_STYLES = 1 << 5
} PlanStyle;

static inline unsigned plan_style(bool fuse, imgpipe_memory runs_in)
{
    return (fuse ? PLAN_FUSED : 0) | (runs_in == IMGPIPE_CUDA ? PLAN_ON_GPU : 0);
}

void plan_free(Plan *plan); /* accepts NULL */

/* The planner's last step. With `early`, stages before an output's own may write into it too. */
imgpipe_status plan_assign_slots(Plan *plan, const int *outputs, int count, bool early);

#endif
