/* Brightness, contrast, saturation and hue. The threads add up contrast's mean in their scratch. */
#include <stdatomic.h>

#include "kernels/cpu/planes.h"

typedef struct Adjuster {
    Adjustment adjustment;
    unsigned steps;
    bool is_gray;
    int mean;
    uint64_t sum;
} Adjuster;

static void adjust_planes(Planes *planes, size_t count, void *user)
{
    const Adjuster own = *(const Adjuster *)user;
    for (unsigned steps = own.steps; steps; steps /= ADJUST_RADIX) {
        const AdjustStep step = steps % ADJUST_RADIX;
        if (step == ADJUST_BRIGHTNESS || step == ADJUST_CONTRAST) {
            const int pivot = step == ADJUST_CONTRAST ? own.mean : 0;
            const float factor =
                step == ADJUST_CONTRAST ? own.adjustment.contrast : own.adjustment.brightness;
            for (int c = 0; c < (own.is_gray ? 1 : 3); c++)
                for (size_t i = 0; i < planes_padded(count); i++)
                    planes->of[c][i] = (uint8_t)adjust_level(planes->of[c][i], pivot, factor);
        } else if (step == ADJUST_SATURATION && !own.is_gray) {
            EACH_RGB(planes, count, rgb, adjust_pixel(rgb, ADJUST_SATURATION, &own.adjustment, 0))
        } else if (!own.is_gray) {
            EACH_RGB(planes, count, rgb, adjust_hue(rgb, own.adjustment.turn))
        }
    }
}

static void adjust_and_sum(Planes *planes, size_t count, void *user)
{
    Adjuster *adjuster = user;
    adjust_planes(planes, count, user);
    const uint8_t *r = planes->of[0], *g = planes->of[!adjuster->is_gray],
                  *b = planes->of[adjuster->is_gray ? 0 : 2];
    int sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += adjust_gray(r[i], g[i], b[i]);
    adjuster->sum += (uint64_t)sum;
}

static Adjuster adjuster_of(const Pass *pass, unsigned steps)
{
    return (Adjuster){pass->numbers->adjustment, steps,
                      .is_gray = format_colours(pass->to.shape.format) == 1};
}

static _Atomic uint64_t *sum_of(const Pass *pass)
{
    return (_Atomic uint64_t *)pass->shared_scratch;
}

static void clear(const Pass *pass, Share share)
{
    if (!share.index)
        atomic_init(sum_of(pass), 0);
}

static void run_early(const Pass *pass, Share share)
{
    Adjuster adjuster = adjuster_of(pass, pass->numbers->adjustment.early);
    if (!adjustment_measures(&adjuster.adjustment))
        return;
    Pass unfinished = *pass;
    unfinished.after = &(Map){0};
    PER_ISA(planes_map)(&unfinished, share, &pass->from, adjust_and_sum, &adjuster);
    atomic_fetch_add(sum_of(pass), adjuster.sum);
}

static void run_late(const Pass *pass, Share share)
{
    Adjuster adjuster = adjuster_of(pass, pass->numbers->adjustment.late);
    adjuster.mean = adjust_mean(atomic_load(sum_of(pass)), shape_pixels(pass->to.shape));
    const imgpipe_view *from = adjustment_measures(&adjuster.adjustment) ? &pass->to : &pass->from;
    PER_ISA(planes_map)(pass, share, from, adjust_planes, &adjuster);
}

const CpuKernel PER_ISA(cpu_adjust) = {.phases = {clear, run_early, run_late}};
