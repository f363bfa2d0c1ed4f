/* The figures are nanoseconds for a sample. */
#include "src/plan/cost.h"

static double stencil_cost(const Stencil *stencil)
{
    const double size = stencil->size;
    switch (stencil->kind) {
    case STENCIL_GAUSS:
        return 0.05 * size;
    case STENCIL_FLOAT_GAUSS:
        return 0.09 * size;
    case STENCIL_SAUVOLA:
        return 1.5;
    case STENCIL_CONV:
        return 0.03 * size * size;
    case STENCIL_MEDIAN:
        return size <= 3 ? 0.2 : size <= 5 ? 1 : 10;
    default:
        return 0.3;
    }
}

static double kernel_cost(const Kernel *kernel)
{
    switch (kernel->kind) {
    case KERNEL_STENCIL:
        return stencil_cost(&kernel->stencil);
    case KERNEL_BILATERAL:
        return 0.5 * kernel->bilateral.radius * kernel->bilateral.radius;
    case KERNEL_CANNY:
    case KERNEL_CLAHE:
    case KERNEL_SIEVE:
    case KERNEL_SPACE:
    case KERNEL_WARP:
        return 1.2;
    case KERNEL_ICC: /* which many files do without */
    case KERNEL_ADJUST:
    case KERNEL_RESAMPLE:
    case KERNEL_SKEW:
        return 0.3;
    case KERNEL_RESIZE:
        return 0.15;
    default:
        return 0.07; /* as fast as memory */
    }
}

uint64_t binding_cost(const Binding *binding)
{
    const double counting_cost = 0.3;
    const Plan *plan = binding->plan;
    double cost = 0;
    for (const Stage *stage = plan->stages; stage < plan->stages + plan->count; stage++) {
        const size_t size = size_max(shape_size(binding_shape(binding, stage->from)),
                                     shape_size(binding_shape(binding, stage->to)));
        cost += (double)size * (kernel_cost(&stage->kernel) + (stage->measure ? counting_cost : 0));
    }
    return (uint64_t)cost;
}
