/* A plan with one image's numbers: its sizes, boxes and angles, and where its pixels lie. */
#ifndef PLAN_BINDING_H
#define PLAN_BINDING_H

#include "src/base/view.h"
#include "src/plan/plan.h"

/* What a chain's input, or one of its ops, comes to for an image. */
typedef struct Node {
    imgpipe_shape shape;
    Numbers numbers;
    Findings findings; /* the executor sets them */
} Node;

typedef struct Binding {
    const Plan *plan;
    Node *nodes;
    const Stage *first, *end; /* of the phase to run */
    imgpipe_view *given;      /* for each slot but the scratch, in any memory */
    imgpipe_view *placed;     /* for each slot, in the executor's memory; it sets them */
} Binding;

/* What a packed image takes of a block that several share, so that each starts as a GPU likes. */
static inline size_t shape_aligned_size(imgpipe_shape shape)
{
    return round_up(shape_size(shape), 256);
}

void binding_select_phase(Binding *binding, int phase);

static inline bool binding_touches(const Binding *binding, const Slot *slot)
{
    return slot->first_phase <= binding->first->phase && binding->first->phase <= slot->last_phase;
}

/* Whether the phase fills the slot. If it touches any other, it only reads that. */
static inline bool binding_fills(const Binding *binding, const Slot *slot)
{
    return slot->kind != SLOT_SOURCE && slot->first_phase == binding->first->phase;
}

/* Whether the phase's last stage has findings. */
static inline bool binding_measures(const Binding *binding)
{
    return binding->end < binding->plan->stages + binding->plan->count;
}

imgpipe_shape binding_shape(const Binding *binding, int image);

/* Zeroed for a stage that does not resample. */
Resampling binding_resampling(const Binding *binding, const Stage *stage);

/* The bytes that the phase needs within and between stages, in the memory that it runs in. */
size_t binding_scratch_size(const Binding *binding, imgpipe_memory memory);

/* Places the scratch slots in that many bytes. Returns the part that stages use within. */
uint8_t *binding_place_scratch(const Binding *binding, uint8_t *scratch, imgpipe_memory memory);

/* A placed image, or a zeroed view for NO_IMAGE. */
imgpipe_view binding_view(const Binding *binding, int image);

#endif
