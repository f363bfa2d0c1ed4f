/* What the kernels that resize by tables of weights share. */
#ifndef KERNELS_CUDA_RESAMPLE_CUH
#define KERNELS_CUDA_RESAMPLE_CUH

#include "kernels/cuda/kernel.cuh"

/* One result's part of a table. It has no taps where the fill lies. */
struct Mixture {
    Support support;
    const Weight *weights;
    uint32_t step;

    MEMBER Mixture(void *memory, const PlacedAxis &placed, int position)
    {
        const WeightTable table = weights_at(memory, &placed.axis);
        const int i = placed_index(&placed, position);
        const bool is_inside = (unsigned)i < (unsigned)placed.axis.count;
        support = is_inside
                      ? Support{__ldg(&table.supports[i].first), __ldg(&table.supports[i].count)}
                      : Support{0, 0};
        weights = table.weights + (is_inside ? i : 0);
        step = (uint32_t)table.count;
    }

    template <typename Number>
    MEMBER Number weight(int tap) const
    {
        return __ldg((const Number *)(weights + (size_t)tap * step));
    }
};

/* Whether each result has so few sources that sharing lines would not pay. */
bool suits_direct_resample(const KernelLaunch *batch);

/* The tables of weights must be ready. */
KernelLauncher launch_direct_resample;

#endif
