/* What a stage does between its load and its store. */
#ifndef KERNELS_WORK_H
#define KERNELS_WORK_H

#include "kernels/canny.h"
#include "kernels/clahe.h"
#include "kernels/geometry.h"
#include "kernels/resize.h"

typedef enum WorkKind {
    WORK_NONE, /* the stage is only its map */
    WORK_STENCIL,
    WORK_DIFFERENCE, /* of each colour and the kept image's, saturated. Alpha is copied */
    WORK_CANNY,
    WORK_CLAHE,
    WORK_RESIZE,
    WORK_MOVE,
    WORK_TURN,
    WORK_WIDEN, /* gray to colour, or levels times 257, or both */
    WORK_PLUGIN,
    WORK_KINDS
} WorkKind;

typedef struct PluginCall PluginCall;

typedef struct Work {
    WorkKind kind;
    union {
        Stencil stencil;
        bool subtracts_kept; /* or else is subtracted from it */
        Canny canny;
        Clahe clahe;
        Filter filter;
        Move move;
        Turn turn;
        const PluginCall *call;
    };
} Work;

#endif
