/* What a stage does between its load and its store. */
#ifndef KERNELS_KERNEL_H
#define KERNELS_KERNEL_H

#include "kernels/adjust.h"
#include "kernels/bilateral.h"
#include "kernels/bounds.h"
#include "kernels/canny.h"
#include "kernels/clahe.h"
#include "kernels/combine.h"
#include "kernels/geometry.h"
#include "kernels/overlay.h"
#include "kernels/page.h"
#include "kernels/resample.h"
#include "kernels/warp.h"

typedef enum KernelKind {
    KERNEL_NONE, /* the stage is only its map */
    KERNEL_STENCIL,
    KERNEL_COMBINE,
    KERNEL_OVERLAY,
    KERNEL_SPACE,
    KERNEL_ICC,
    KERNEL_ADJUST,
    KERNEL_BILATERAL,
    KERNEL_CANNY,
    KERNEL_CLAHE,
    KERNEL_RESIZE,
    KERNEL_RESAMPLE,
    KERNEL_MOVE,
    KERNEL_WARP,
    KERNEL_CONVERT, /* to another layout or to 16 bits. Alpha that it adds has no meaning */
    KERNEL_ALPHA,   /* multiplies the colours by alpha, or divides them */
    KERNEL_BOUNDS,  /* only measures */
    KERNEL_SKEW,    /* likewise */
    KERNEL_SIEVE,
    KERNEL_LABELS, /* only outside plans */
    KERNEL_PLUGIN,
    KERNEL_KINDS
} KernelKind;

typedef struct IccTables IccTables;
typedef struct PluginCall PluginCall;

/* What is the same for every image of a launch. */
typedef struct Kernel {
    KernelKind kind;
    union {
        Stencil stencil;
        Combine combine;
        Overlay overlay;
        Space space;
        Bilateral bilateral;
        Canny canny;
        Clahe clahe;
        Filter filter;
        Resample resample;
        Fill fill; /* of a move or a warp */
        bool divides;
        int fuzz;
        int steepest; /* of the slopes that a skew may have */
        Sieve sieve;
        const PluginCall *call;
    };
    Framing framing; /* of a move */
} Kernel;

/* What may differ from image to image, beside their sizes. */
typedef struct Numbers {
    bool is_idle; /* a resize keeps the size, so the KERNEL_ALPHA around it must only copy */
    union {
        const IccTables *icc; /* NULL if it must only copy */
        Adjustment adjustment;
        Move move;
        Warping warp;
    };
} Numbers;

/* What a measuring kernel has found. It begins zeroed, which must mean that there is nothing to do.
 */
typedef union Findings {
    Bounds bounds;
    int32_t slope;
} Findings;

/* Such a kernel may write its result over its first image. */
HOST_DEVICE bool kernel_works_in_place(KernelKind kind)
{
    return kind == KERNEL_NONE || kind == KERNEL_OVERLAY || kind == KERNEL_SPACE ||
           kind == KERNEL_ICC || kind == KERNEL_ADJUST || kind == KERNEL_SIEVE;
}

/* Such a kernel's result has the size of its op's result. Any other keeps the size. */
HOST_DEVICE bool kernel_resizes(KernelKind kind)
{
    return kind == KERNEL_RESIZE || kind == KERNEL_RESAMPLE || kind == KERNEL_MOVE ||
           kind == KERNEL_WARP || kind == KERNEL_PLUGIN;
}

#endif
