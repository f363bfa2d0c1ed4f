/* What a stage does between its load and its store. */
#ifndef KERNELS_WORK_H
#define KERNELS_WORK_H

#include "kernels/bounds.h"
#include "kernels/canny.h"
#include "kernels/clahe.h"
#include "kernels/combine.h"
#include "kernels/geometry.h"
#include "kernels/resize.h"

typedef enum WorkKind {
    WORK_NONE, /* the stage is only its map */
    WORK_STENCIL,
    WORK_COMBINE,
    WORK_CANNY,
    WORK_CLAHE,
    WORK_RESIZE,
    WORK_MOVE,
    WORK_TURN,
    WORK_CONVERT, /* to another layout or to 16 bits. Alpha that it adds has no meaning */
    WORK_ALPHA,   /* multiplies the colours by alpha, or divides them */
    WORK_BOUNDS,  /* only measures */
    WORK_PLUGIN,
    WORK_KINDS
} WorkKind;

typedef struct PluginCall PluginCall;

/* What is the same for every image of a launch. */
typedef struct Work {
    WorkKind kind;
    union {
        Stencil stencil;
        Combine combine;
        Canny canny;
        Clahe clahe;
        Filter filter;
        Fill fill; /* of a move or a turn */
        bool divides;
        int fuzz;
        const PluginCall *call;
    };
} Work;

/* What may differ from image to image, beside their sizes. */
typedef struct Numbers {
    bool is_idle; /* a resize keeps the size, so the WORK_ALPHA around it must only copy */
    union {
        Move move;
        Turn turn;
    };
} Numbers;

/* What measuring work has found. It begins zeroed, which must mean that there is nothing to do. */
typedef union Findings {
    Bounds bounds;
} Findings;

/* Such work's result has the size of its op's result. Any other keeps the size. */
HOST_DEVICE bool work_resizes(WorkKind kind)
{
    return kind == WORK_RESIZE || kind == WORK_MOVE || kind == WORK_TURN || kind == WORK_PLUGIN;
}

#endif
