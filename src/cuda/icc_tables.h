/* The tables of a stage that converts to sRGB. Images with the same profile share them. */
#ifndef CUDA_ICC_TABLES_H
#define CUDA_ICC_TABLES_H

#include "kernels/cuda/kernel_launch.h"
#include "src/cuda/stages.h"

/* What a slice's phase takes for them from its memory, and again from its staging buffer. */
size_t icc_tables_size(const Route *routes, unsigned count);

/* Gives the jobs their tables, and queues the copies. */
imgpipe_status icc_tables_provide(const Slice *slice, const Stage *stage, KernelJob *jobs);

#endif
