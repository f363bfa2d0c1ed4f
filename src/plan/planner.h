/* What an op's `lower` function can add to a plan. The planner fuses it with what is there. */
#ifndef PLAN_PLANNER_H
#define PLAN_PLANNER_H

#include "src/plan/plan.h"

imgpipe_status plan_build(const imgpipe_pipeline *pipeline, imgpipe_format input, unsigned style,
                          Plan **plan);
void plan_free(Plan *plan); /* accepts NULL */

/* The format of the pixels so far. */
imgpipe_format planner_format(const Planner *planner);

/* Adds a step that has no table. The planner sets its `in`. */
imgpipe_status planner_step(Planner *planner, Step step);

/* Adds gray, with the weights of red, green and blue, unless the pixels are gray already. */
imgpipe_status planner_gray(Planner *planner, const int32_t weights[3]);

/* Adds a function of one level. */
imgpipe_status planner_curve(Planner *planner, const Op *op, int (*level)(const Op *, int, int),
                             imgpipe_format out);

/* Measures the pixels so far, and applies the table that the rule makes of that. */
imgpipe_status planner_reduce(Planner *planner, Measure measure, Rule rule);

/* Adds a stage of work. The op's `size` and OP_MAKES_GRAY give the result's shape. */
imgpipe_status planner_work(Planner *planner, const Work *work, Keep keep);

#endif
