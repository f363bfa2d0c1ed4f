#include "src/cuda/lossless.h"

#include <string.h>

#include "src/codec/png/read.h"

/* A strip of less has few blocks, and looking for them would take longer than reading on. */
enum { SMALLEST_SEARCHED_STRIP = 4 * SPAN_SIZE };

/* Encoders make larger blocks than these, unless they flush all the time, which the CPU can have.
 */
enum { CODED_PER_SECTION = 2048, PLAIN_PER_SECTION = 32768 };
enum { SECTIONS_PER_STRIP = 2, SPARE_SECTIONS = 64 };

/* Gives a block of the arena. Without one, it only adds up the spans. */
typedef struct ArenaPlan {
    Arena *arena;
    size_t size;
} ArenaPlan;

static void *lay(ArenaPlan *plan, size_t size)
{
    plan->size += arena_span(size);
    return plan->arena && size ? arena_take(plan->arena, size) : NULL;
}

static size_t edges_size(const Raster *raster)
{
    return (size_t)(filter_bands(raster) - 1) * filter_parts(raster) * filter_width(raster) *
           sizeof(uint64_t);
}

static void lay_staging(ArenaPlan *plan, LosslessRecord *record)
{
    LosslessJob *job = &record->job;
    job->coded = lay(plan, (size_t)job->coded_size + CODED_PADDING);
    job->strips = lay(plan, job->strip_count * sizeof(CodedStrip));
    job->chunks = lay(plan, job->chunk_count * sizeof(DataChunk));
    job->counters = lay(plan, sizeof(LosslessCounters));
    job->raster.palette = lay(plan, job->raster.palette_size ? sizeof(record->palette) : 0);
}

static void lay_scratch(ArenaPlan *plan, LosslessJob *job)
{
    if (job->compression != COMPRESSED_DEFLATE) {
        job->plain = job->compression ? lay(plan, job->plain_size) : job->coded;
        job->raster.rows = job->plain;
        return;
    }
    const bool has_filters = job->raster.has_filters;
    const size_t tile_size = CELL_TILE * sizeof(uint16_t);
    const size_t cell_tiles = ceil_div(job->plain_size, CELL_TILE);
    job->cleared_tiles =
        (uint32_t)(cell_tiles + (has_filters ? ceil_div(edges_size(&job->raster), tile_size) : 0));
    job->plain = lay(plan, job->cleared_tiles * tile_size);
    if (job->plain) {
        job->raster.rows = job->plain + has_filters; /* a line begins with its filter */
        job->edges = (uint64_t *)(job->plain + cell_tiles * tile_size);
    }
    Inflation *inflation = &job->inflation;
    inflation->starts = lay(plan, inflation->span_count * sizeof(uint32_t));
    inflation->segments =
        lay(plan, ((size_t)inflation->span_count + job->strip_count) * sizeof(DeflateSegment));
    inflation->sections = lay(plan, inflation->section_limit * sizeof(Section));
}

void lossless_measure(LosslessRecord *record)
{
    LosslessJob *job = &record->job;
    if (job->coded_size / job->strip_count >= SMALLEST_SEARCHED_STRIP)
        job->inflation.span_count = (uint32_t)ceil_div(job->coded_size, SPAN_SIZE);
    job->inflation.section_limit = job->coded_size / CODED_PER_SECTION +
                                   job->plain_size / PLAIN_PER_SECTION +
                                   job->strip_count * SECTIONS_PER_STRIP + SPARE_SECTIONS;
    ArenaPlan staging = {0}, scratch = {0};
    lay_staging(&staging, record);
    lay_scratch(&scratch, job);
    record->base.staged = staging.size;
    record->base.scratch = scratch.size;
}

void lossless_take_staging(DecodeRecord *record, const DecodeRecord *previous, Arena *staging)
{
    (void)previous;
    LosslessRecord *self = (LosslessRecord *)record;
    LosslessJob *job = &self->job;
    lay_staging(&(ArenaPlan){staging, 0}, self);
    memset(job->coded + job->coded_size, 0, CODED_PADDING);
    *job->counters = (LosslessCounters){0};
    if (job->raster.palette)
        memcpy(job->raster.palette, self->palette, sizeof(self->palette));
}

static void *uploaded_if_any(const Cuda *cuda, const void *staged)
{
    return staged ? cuda_uploaded(cuda, staged) : NULL;
}

void lossless_write_job(Cuda *cuda, const DecodeRecord *record, void *staged)
{
    const LosslessRecord *self = (const LosslessRecord *)record;
    LosslessJob *job = staged;
    *job = self->job;
    job->coded = cuda_uploaded(cuda, job->coded);
    job->strips = cuda_uploaded(cuda, job->strips);
    job->counters = cuda_uploaded(cuda, job->counters);
    job->chunks = uploaded_if_any(cuda, job->chunks);
    job->raster.palette = uploaded_if_any(cuda, job->raster.palette);
    job->to = record->to;
    job->irregular = record->irregular;
    lay_scratch(&(ArenaPlan){&cuda->scratch, 0}, job);
}

static cudaError_t inflate_all(const LosslessLaunch *batch)
{
    cudaError_t error = launch_find_headers(batch);
    if (!error)
        error = launch_place_segments(batch);
    if (!error)
        error = launch_write_cells(batch);
    if (!error)
        error = launch_resolve_matches(batch);
    return error ? error : launch_checksums(batch);
}

/* Neighbours with the same compression go together. */
static cudaError_t decompress(const LosslessLaunch *batch)
{
    cudaError_t error = cudaSuccess;
    for (unsigned first = 0; first < batch->count && !error;) {
        LosslessLaunch alike = {batch->jobs + first, batch->staged + first, 0, batch->stream};
        const Compression compression = alike.staged->compression;
        for (; first < batch->count && batch->staged[first].compression == compression; first++)
            alike.count++;
        if (compression)
            error = compression == COMPRESSED_LZW ? launch_lzw(&alike) : inflate_all(&alike);
    }
    return error;
}

cudaError_t lossless_launch(const void *jobs, const void *staged, unsigned count,
                            cudaStream_t stream)
{
    const LosslessLaunch batch = {jobs, staged, count, stream};
    cudaError_t error = decompress(&batch);
    if (!error)
        error = batch.staged->raster.has_filters ? launch_unfilter(&batch)
                                                 : launch_undo_predictor(&batch);
    return error ? error : launch_paint(&batch);
}

bool strip_from_zlib(CodedStrip *strip, const uint8_t *coded, uint32_t begin, uint32_t end)
{
    if (!png_has_zlib_frame(coded + begin, end - begin))
        return false;
    *strip = (CodedStrip){begin + ZLIB_HEAD_SIZE, end - ADLER_SIZE,
                          .adler = load_be32(coded + end - ADLER_SIZE)};
    return true;
}
