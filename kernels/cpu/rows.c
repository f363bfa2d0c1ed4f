#include "kernels/cpu/rows.h"

const RowKernels PER_ISA(row_kernels) = {
    .steps = {[STEP_CURVE] = PER_ISA(row_curve),
              [STEP_LUMA_CURVE] = PER_ISA(row_luma_curve),
              [STEP_GRAY] = PER_ISA(row_gray),
              [STEP_IN_RANGE] = PER_ISA(row_in_range),
              [STEP_FLATTEN] = PER_ISA(row_flatten)},
    .measures = {[MEASURE_LEVELS] = PER_ISA(row_count_levels),
                 [MEASURE_LUMA] = PER_ISA(row_count_luma),
                 [MEASURE_RANGE] = PER_ISA(row_find_range)},
};
