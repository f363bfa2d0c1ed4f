/* The CPU's row kernels: one table of them for each instruction set, all from the same source. */
#ifndef KERNELS_CPU_ROWS_H
#define KERNELS_CPU_ROWS_H

#include "kernels/cpu/isa.h"
#include "kernels/kernel.h"
#include "kernels/map.h"

/* The most pixels that a row kernel, other than the curve's, is given at once. */
enum { ROW_MAX_PIXELS = 8192 };

/*
 * An 8-bit histogram is kept in several copies, so that equal neighbours don't wait. The
 * gaps keep a level's counts from lying 4096 bytes apart, which some CPUs take for one address.
 */
enum { HISTOGRAM_COPIES = 8, HISTOGRAM_STRIDE = 256 + 16, HISTOGRAM_SIZE = 65536 };

/* The entries that a histogram of `bins` takes. */
static inline size_t histogram_span(size_t bins)
{
    return size_max(bins, (size_t)HISTOGRAM_COPIES * HISTOGRAM_STRIDE);
}

/* Adds the other copies to the first. */
static inline void histogram_fold(uint32_t *histogram, size_t bins)
{
    for (size_t copy = 1; bins == 256 && copy < HISTOGRAM_COPIES; copy++)
        for (size_t i = 0; i < 256; i++)
            histogram[i] += histogram[copy * HISTOGRAM_STRIDE + i];
}

/* Does a step on `count` pixels. `to` may be `from` if the step keeps the format. */
typedef void RowStep(void *to, const void *from, size_t count, const Step *step);

/* Adds to HISTOGRAM_SIZE counters. Counter i counts the level i & format_max(format). */
typedef void RowMeasure(uint32_t *histogram, const void *from, size_t count, imgpipe_format format);

/* Copies colour pixels with red and blue exchanged. The two rows must lie apart. */
typedef void RowReorder(void *to, const void *from, size_t count, imgpipe_format format);

typedef struct Pass Pass;

/* Part `index` of the `count` that threads share, and the memory that is that thread's own. */
typedef struct Share {
    int index, count;
    uint8_t *scratch; /* aligned for any vector, and not cleared */
} Share;

/* Where a share of `total` things begins. It ends where the next begins. */
static inline int share_start(Share share, int index, int total)
{
    return (int)((int64_t)total * index / share.count);
}

enum { MAX_PHASES = 3 };

/* One kind of kernel. All the shares of a phase are done before the next phase begins. */
typedef struct CpuKernel {
    /* Goes by the stage and the views' shapes alone. NULL if it needs none. */
    size_t (*scratch_size)(const Pass *pass);
    void (*phases[MAX_PHASES])(const Pass *pass, Share share);
} CpuKernel;

typedef struct RowKernels {
    const CpuKernel *kernels[KERNEL_KINDS];
    RowStep *steps[STEP_KINDS];
    RowMeasure *measures[MEASURE_RANGE + 1];
    RowReorder *reorder;
} RowKernels;

extern const RowKernels row_kernels_portable, row_kernels_avx2, row_kernels_avx512;

const RowKernels *isa_row_kernels(Isa isa);

#ifdef ISA
#include "kernels/cpu/simd.h"

RowStep PER_ISA(row_curve), PER_ISA(row_luma_curve), PER_ISA(row_gray), PER_ISA(row_in_range),
    PER_ISA(row_flatten), PER_ISA(row_alpha), PER_ISA(row_mix_fixed), PER_ISA(row_mix_float);
extern const CpuKernel PER_ISA(cpu_stencil), PER_ISA(cpu_combine), PER_ISA(cpu_canny),
    PER_ISA(cpu_clahe), PER_ISA(cpu_resize), PER_ISA(cpu_resample), PER_ISA(cpu_move),
    PER_ISA(cpu_warp), PER_ISA(cpu_convert), PER_ISA(cpu_alpha), PER_ISA(cpu_bounds);
extern const CpuKernel PER_ISA(cpu_overlay), PER_ISA(cpu_space), PER_ISA(cpu_icc),
    PER_ISA(cpu_adjust), PER_ISA(cpu_bilateral), PER_ISA(cpu_skew), PER_ISA(cpu_sieve),
    PER_ISA(cpu_labels);
RowMeasure PER_ISA(row_count_levels), PER_ISA(row_count_luma), PER_ISA(row_find_range);
RowReorder PER_ISA(row_reorder);

/* The Y of colour pixels, or the levels of gray ones, at their own depth. */
void PER_ISA(row_luma)(void *luma, const void *from, size_t count, imgpipe_format format);

/* Gives pixels whose Y is `luma` a new one. `to` may be `from`. */
void PER_ISA(row_set_luma)(void *to, const void *from, size_t count, imgpipe_format format,
                           const void *luma, const void *new_luma);

/* Copies only the alpha of a row of `size` bytes. */
void PER_ISA(row_copy_alpha)(uint8_t *to, const uint8_t *from, size_t size, imgpipe_format format);

/* Calls kernel(arguments, channels, is_16bit) with constants, so each format gets its own loop. */
#define FOR_DEPTH(format, channels, kernel, ...)                                                   \
    (format_is_16bit(format) ? kernel(__VA_ARGS__, channels, true)                                 \
                             : kernel(__VA_ARGS__, channels, false))
#define FOR_FORMAT(format, fewer, more, kernel, ...)                                               \
    (format_channels(format) == (fewer) ? FOR_DEPTH(format, fewer, kernel, __VA_ARGS__)            \
                                        : FOR_DEPTH(format, more, kernel, __VA_ARGS__))
#define FOR_ANY_FORMAT(format, kernel, ...)                                                        \
    (format_colours(format) == 1 ? FOR_FORMAT(format, 1, 2, kernel, __VA_ARGS__)                   \
                                 : FOR_FORMAT(format, 3, 4, kernel, __VA_ARGS__))
#endif

#endif
