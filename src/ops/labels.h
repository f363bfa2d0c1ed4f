/* Chains for images whose pixels are class ids, which may be moved but never mixed or changed. */
#ifndef OPS_LABELS_H
#define OPS_LABELS_H

#include "src/ops/pipeline.h"

/* What --labels does to a chain that has just been parsed. It refuses ops that change levels. */
imgpipe_status pipeline_take_labels(imgpipe_pipeline *pipeline);

/*
 * The pipeline for the masks of a pipeline's images, which must outlive it. It leaves out the ops
 * that change levels, and pads with id 0 whatever the images' colour. Given an image's seed and
 * size, it draws what that image does. It refuses ops that move pixels by what they measure.
 */
imgpipe_status pipeline_for_masks(const imgpipe_pipeline *images, imgpipe_pipeline **masks);

#endif
