#include "kernels/cpu/rows.h"

const RowKernels PER_ISA(row_kernels) = {
    .works = {[WORK_STENCIL] = &PER_ISA(work_stencil),
              [WORK_DIFFERENCE] = &PER_ISA(work_difference),
              [WORK_CANNY] = &PER_ISA(work_canny),
              [WORK_CLAHE] = &PER_ISA(work_clahe),
              [WORK_RESIZE] = &PER_ISA(work_resize),
              [WORK_MOVE] = &PER_ISA(work_move),
              [WORK_TURN] = &PER_ISA(work_turn),
              [WORK_WIDEN] = &PER_ISA(work_widen)},
    .steps = {[STEP_CURVE] = PER_ISA(row_curve),
              [STEP_LUMA_CURVE] = PER_ISA(row_luma_curve),
              [STEP_GRAY] = PER_ISA(row_gray),
              [STEP_IN_RANGE] = PER_ISA(row_in_range),
              [STEP_FLATTEN] = PER_ISA(row_flatten),
              [STEP_ALPHA] = PER_ISA(row_alpha),
              [STEP_MIX_FIXED] = PER_ISA(row_mix_fixed),
              [STEP_MIX_FLOAT] = PER_ISA(row_mix_float)},
    .measures = {[MEASURE_LEVELS] = PER_ISA(row_count_levels),
                 [MEASURE_LUMA] = PER_ISA(row_count_luma),
                 [MEASURE_RANGE] = PER_ISA(row_find_range)},
};
