#include "kernels/weights.h"

WeightTable weights_make(void *memory, const Axis *axis)
{
    const WeightTable table = weights_at(memory, axis);
    for (int i = 0; i < axis->count; i++)
        weights_make_one(table, axis, i);
    const double step = (double)axis->from / axis->to;
    double place = step / 2;
    for (int i = -axis->start; axis_accumulates(axis) && i < axis->count; i++) {
        if (i >= 0)
            table.supports[i].first = (int)fmin(place, axis->from - 1);
        place += step;
    }
    return table;
}
