/* Gives each of a plan's images a slot, by liveness. */
#include <stdlib.h>

#include "src/base/error.h"
#include "src/plan/plan.h"

enum { NO_SLOT = -1 };

static void find_readers(Plan *plan)
{
    for (int i = 0; i < plan->image_count; i++)
        plan->images[i].slot = plan->images[i].last_reader = -1;
    for (int i = 0; i < plan->count; i++) {
        plan->images[plan->stages[i].from].last_reader = i;
        if (plan->stages[i].other != NO_IMAGE)
            plan->images[plan->stages[i].other].last_reader = i;
    }
}

/* NULL for a source. */
static const Stage *writer_of(const Plan *plan, int image)
{
    for (const Stage *stage = plan->stages; stage < plan->stages + plan->count; stage++)
        if (stage->to == image && stage_stores(stage))
            return stage;
    return NULL;
}

static int add_slot(Plan *plan, SlotKind kind, int image)
{
    plan->slots[plan->slot_count] = (Slot){kind, image, .first_phase = PLAN_MAX_PHASES};
    return plan->images[image].slot = plan->slot_count++;
}

/* Earlier stages write into the output too, if all later ones can change it where it lies. */
static void settle_early(Plan *plan, int output)
{
    for (const Stage *stage = writer_of(plan, output), *before;; stage = before) {
        PlanImage *from = &plan->images[stage->from];
        before = writer_of(plan, stage->from);
        if (!stage_works_in_place(stage) || stage->map.in != stage->after.out || !before ||
            before->phase != stage->phase || from->last_reader != stage - plan->stages)
            return;
        from->slot = plan->images[output].slot;
    }
}

static void place_result(Plan *plan, int index)
{
    const Stage *stage = &plan->stages[index];
    PlanImage *image = &plan->images[stage->to];
    if (image->last_reader >= 0 && plan->stages[image->last_reader].phase > stage->phase) {
        add_slot(plan, SLOT_CARRIED, stage->to);
        return;
    }
    for (Slot *slot = plan->slots; slot < plan->slots + plan->slot_count; slot++)
        if (slot->kind == SLOT_SCRATCH && plan->images[slot->image].last_reader < index) {
            slot->image = stage->to;
            image->slot = (int)(slot - plan->slots);
            return;
        }
    add_slot(plan, SLOT_SCRATCH, stage->to);
}

static void touch(Plan *plan, int image, int phase)
{
    if (image == NO_IMAGE)
        return;
    const int known = plan->images[image].slot;
    Slot *slot = &plan->slots[known == NO_SLOT ? add_slot(plan, SLOT_SOURCE, image) : known];
    slot->first_phase = imin(slot->first_phase, phase);
    slot->last_phase = phase;
}

imgpipe_status plan_assign_slots(Plan *plan, const int *outputs, int count, bool early)
{
    free(plan->slots);
    plan->slot_count = 0;
    plan->slots = calloc((size_t)plan->image_count, sizeof(Slot));
    if (!plan->slots)
        return fail_memory();
    find_readers(plan);
    for (int i = 0; i < count; i++) {
        plan->images[outputs[i]].last_reader = plan->count;
        plan->slots[add_slot(plan, SLOT_OUTPUT, outputs[i])].output = i;
    }
    for (int i = 0; early && i < count; i++)
        settle_early(plan, outputs[i]);
    for (int i = 0; i < plan->count; i++) {
        const Stage *stage = &plan->stages[i];
        touch(plan, stage->from, stage->phase);
        touch(plan, stage->other, stage->phase);
        if (plan->images[stage->to].slot == NO_SLOT)
            place_result(plan, i);
        touch(plan, stage->to, stage->phase);
    }
    return IMGPIPE_OK;
}
