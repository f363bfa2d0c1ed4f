/* The calls that must make no context, which CUDA's runtime would. They go to the driver. */
#ifndef CUDA_DRIVER_H
#define CUDA_DRIVER_H

#include <cuda.h>

typedef struct Driver {
    __typeof__(cuCtxGetCurrent) *get_context;
    __typeof__(cuCtxSetCurrent) *set_context;
    __typeof__(cuPointerGetAttributes) *get_pointer_attributes;
} Driver;

/* Only for when the runtime has found a GPU. */
const Driver *cuda_driver(void);

#endif
