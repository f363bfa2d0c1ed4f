/* Stands in for the driver's header. */
#ifndef CUDASIM_CUDA_H
#define CUDASIM_CUDA_H

#include <stdint.h>

typedef enum CUresult { CUDA_SUCCESS } CUresult;
typedef struct SimGpu *CUcontext;

typedef enum CUpointer_attribute {
    CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
    CU_POINTER_ATTRIBUTE_IS_MANAGED,
    CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
} CUpointer_attribute;

enum { CU_MEMORYTYPE_DEVICE = 2 };

CUresult cuCtxGetCurrent(CUcontext *context);
CUresult cuCtxSetCurrent(CUcontext context);
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **answers,
                                uintptr_t memory);

#endif
