/* Builds a plan. Each call goes on from the present image, and is fused with what made that. */
#ifndef PLAN_PLANNER_H
#define PLAN_PLANNER_H

#include "src/plan/curve.h"
#include "src/plan/plan.h"

typedef struct Planner {
    Plan *plan;
    unsigned style;
    int image;    /* the present one */
    bool is_open; /* the last stage writes it for no other reader, and so may do more to it */
    int phase;
    /* The caller sets these two for each op. */
    int node;
    bool on_mask; /* the present image is one */
} Planner;

/* Even after a failure, the plan is to be freed. */
imgpipe_status planner_start(Planner *planner, unsigned style);

/* Takes over the images that are the plan's outputs, in their order. */
imgpipe_status planner_finish(Planner *planner, int *outputs, int count);

/* Begins at an image that the binding gives for the present node. The first is the input. */
imgpipe_status planner_source(Planner *planner, imgpipe_format format);

/* Returns the present image's number, and fuses nothing more into it. */
int planner_keep(Planner *planner);

/* Goes on from an image that was kept. */
void planner_resume(Planner *planner, int image);

imgpipe_format planner_format(const Planner *planner);

/* Adds a step that has no table. The planner sets its `in`. */
imgpipe_status planner_step(Planner *planner, Step step);

/* Adds gray, with the weights of red, green and blue, unless the pixels are gray already. */
imgpipe_status planner_gray(Planner *planner, const int32_t weights[3]);

/* A function of one level. `line`, if not NULL, is the same function. */
typedef struct LevelFunction {
    int (*of)(const void *user, int x, int max);
    const void *user;
    const Affine *line;
} LevelFunction;

imgpipe_status planner_curve(Planner *planner, LevelFunction levels, imgpipe_format out);

/* Counts the pixels so far, and applies the table that the rule makes of that. */
imgpipe_status planner_reduce(Planner *planner, Measure measure, Rule rule);

imgpipe_status planner_kernel(Planner *planner, const Kernel *kernel, imgpipe_format out);

/* Adds KERNEL_CONVERT, unless the pixels have that format. */
imgpipe_status planner_convert(Planner *planner, imgpipe_format format);

/* Adds a kernel that also reads a kept image. */
imgpipe_status planner_combine(Planner *planner, const Kernel *kernel, int other);

/* Makes the present image an element of a tensor, which nothing may read. */
imgpipe_status planner_tensor(Planner *planner);

/* Adds a kernel that has findings and no result, and ends the phase. */
imgpipe_status planner_measure(Planner *planner, const Kernel *kernel);

#endif
