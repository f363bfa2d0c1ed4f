/* Goes back from the outputs. A stage that is not known to read less reads everything. */
#include "src/plan/regions.h"

#include <stdlib.h>

#include "src/base/error.h"

static bool is_empty(Region region)
{
    return region.x.first >= region.x.end || region.y.first >= region.y.end;
}

static void widen(Region *region, Region more)
{
    if (is_empty(*region))
        *region = more;
    else if (!is_empty(more))
        *region = (Region){{imin(region->x.first, more.x.first), imax(region->x.end, more.x.end)},
                           {imin(region->y.first, more.y.first), imax(region->y.end, more.y.end)}};
}

static Interval moved_from(Interval needed, int start, int size, bool is_mirrored)
{
    const int first = iclamp(needed.first + start, 0, size),
              end = iclamp(needed.end + start, 0, size);
    return is_mirrored ? (Interval){size - end, size - first} : (Interval){first, end};
}

static Region read_by_move(const Move *move, imgpipe_shape from, imgpipe_shape to, Region needed)
{
    const imgpipe_shape oriented = shape_upright(from, move->orientation);
    const Interval x = moved_from(needed.x, move_start(move->x, oriented.width, to.width),
                                  oriented.width, orientation_goes_left(move->orientation));
    const Interval y = moved_from(needed.y, move_start(move->y, oriented.height, to.height),
                                  oriented.height, orientation_goes_up(move->orientation));
    return orientation_swaps_axes(move->orientation) ? (Region){y, x} : (Region){x, y};
}

static Interval resampled_from(Interval needed, const PlacedAxis *placed)
{
    const Axis *axis = &placed->axis;
    const Interval results = moved_from(needed, -placed->offset, axis->count, placed->is_mirrored);
    if (results.first >= results.end)
        return results;
    const Support first = axis_support(axis, axis->start + results.first);
    const Support last = axis_support(axis, axis->start + results.end - 1);
    const int doubt = axis_accumulates(axis);
    return (Interval){placed->source_start + imax(first.first - doubt, 0),
                      placed->source_start + imin(last.first + last.count + doubt, axis->from)};
}

static Region read_by(const Binding *binding, const Stage *stage, Region needed)
{
    const imgpipe_shape from = binding_shape(binding, stage->from);
    if (stage->measure)
        return region_whole(from);
    if (is_empty(needed))
        return needed;
    switch (stage->kernel.kind) {
    case KERNEL_NONE:
    case KERNEL_CONVERT:
    case KERNEL_ALPHA:
    case KERNEL_ICC:
        return needed;
    case KERNEL_MOVE:
        return read_by_move(&binding->nodes[stage->node].numbers.move, from,
                            binding_shape(binding, stage->to), needed);
    case KERNEL_RESAMPLE: {
        const Resampling resampling = binding_resampling(binding, stage);
        return (Region){resampled_from(needed.x, &resampling.x),
                        resampled_from(needed.y, &resampling.y)};
    }
    default:
        return region_whole(from);
    }
}

imgpipe_status binding_input_region(const Binding *binding, Region *region)
{
    const Plan *plan = binding->plan;
    Region *needed = calloc((size_t)plan->image_count, sizeof(*needed));
    if (!needed)
        return fail_memory();
    for (int i = 0; i < plan->image_count; i++)
        if (plan->images[i].last_reader == plan->count)
            needed[i] = region_whole(binding_shape(binding, i));
    for (int i = plan->count - 1; i >= 0; i--) {
        const Stage *stage = &plan->stages[i];
        widen(&needed[stage->from], read_by(binding, stage, needed[stage->to]));
        if (stage->other != NO_IMAGE)
            needed[stage->other] = region_whole(binding_shape(binding, stage->other));
    }
    *region = is_empty(*needed) ? (Region){{0, 1}, {0, 1}} : *needed;
    free(needed);
    return IMGPIPE_OK;
}
