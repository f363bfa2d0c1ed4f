#include "src/codec/jpeg/simd.h"

#include <stdlib.h>

#include "kernels/cpu/jpeg/jpeg.h"
#include "src/base/error.h"

static const JpegDecodeKernels *const decoders[ISA_COUNT] = EACH_ISA(&jpeg_decoder);
static const JpegEncodeKernels *const encoders[ISA_COUNT] = EACH_ISA(&jpeg_encoder);

/* Without our vector operations, libjpeg's own are the faster. */
static bool has_vectors(Isa isa)
{
    return isa != ISA_PORTABLE;
}

static uint8_t *line_start(uint8_t *memory)
{
    return memory + -(uintptr_t)memory % CACHE_LINE;
}

/* ---- Reading ---- */

/* Where things lie in the scratch, after the kernels' own. */
typedef struct ScratchPlan {
    size_t ends, words, size;
} ScratchPlan;

static ScratchPlan plan_scratch(Isa isa, const JpegScan *scan)
{
    ScratchPlan plan = {.ends = round_up(decoders[isa]->scratch_size(&scan->frame), CACHE_LINE)};
    plan.words = plan.ends + scan->layout.intervals * sizeof(uint32_t);
    plan.size = plan.words + jpeg_scan_bound(scan) + CACHE_LINE;
    return plan;
}

size_t jpeg_simd_scratch(Isa isa, const JpegScan *scan)
{
    return has_vectors(isa) && scan->layout.kind == SCAN_BASELINE &&
                   jpeg_scan_bound(scan) <= CODEC_MAX_COPY
               ? plan_scratch(isa, scan).size
               : 0;
}

imgpipe_status jpeg_simd_read(Isa isa, const JpegReader *reader, Portion portion,
                              const imgpipe_view *to, bool *is_done)
{
    *is_done = false;
    JpegScan scan;
    if (!jpeg_scan_find(reader, &scan) || !jpeg_simd_scratch(isa, &scan))
        return IMGPIPE_OK;
    const ScratchPlan plan = plan_scratch(isa, &scan);
    uint8_t *memory = malloc(plan.size);
    if (!memory)
        return fail_memory();
    uint8_t *scratch = line_start(memory), *words = scratch + plan.words;
    uint32_t *ends = (uint32_t *)(scratch + plan.ends);
    const Bitstream stream = {(const uint32_t *)words, ends, jpeg_scan_unstuff(&scan, words, ends)};
    const ScanDecoding job = {&scan.frame,       &scan.layout, scan.specs,    stream,
                              portion.reduction, *to,          portion.region};
    *is_done = stream.subseqs && decoders[isa]->decode(&job, scratch);
    free(memory);
    return IMGPIPE_OK;
}

/* ---- Writing ---- */

bool jpeg_simd_writes(Isa isa, const JpegWriter *writer)
{
    const struct jpeg_compress_struct *info = &writer->info;
    const int luma_blocks = info->num_components == 1 ? 1 : MCU_LUMA_BLOCKS;
    return has_vectors(isa) && !info->progressive_mode && !info->optimize_coding &&
           info->max_h_samp_factor * info->max_v_samp_factor == luma_blocks;
}

static imgpipe_status write_rows(const JpegEncodeKernels *kernels, uint8_t *scratch,
                                 const imgpipe_view *from, Buffer *bytes)
{
    uint8_t *scan = scratch + kernels->scratch_size;
    ScanOutput output = {0};
    for (int y = 0;;) {
        output.next = scan;
        y = kernels->encode_row(scratch, from, y, &output);
        const size_t size = (size_t)(output.next - scan);
        if (y >= from->shape.height)
            return jpeg_file_end(bytes, scan, 8 * size + output.pending);
        TRY(jpeg_file_add(bytes, scan, size));
    }
}

imgpipe_status jpeg_simd_write(Isa isa, const JpegCoding *coding, const imgpipe_view *from,
                               Buffer *bytes)
{
    const JpegEncodeKernels *kernels = encoders[isa];
    uint8_t *memory = malloc(CACHE_LINE + kernels->scratch_size + mcu_row_bound(from->shape));
    if (!memory)
        return fail_memory();
    kernels->start(line_start(memory), coding);
    const imgpipe_status status = write_rows(kernels, line_start(memory), from, bytes);
    free(memory);
    return status;
}
