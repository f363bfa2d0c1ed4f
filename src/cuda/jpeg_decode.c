/* The GPU's decoder for Huffman-coded JPEGs, baseline and progressive. */
#include <string.h>

#include "kernels/jpeg/decode_launch.h"
#include "src/codec/jpeg/scan.h"
#include "src/cuda/codecs.h"

typedef struct JpegRecord {
    DecodeRecord base;
    JpegScans scans; /* at the first, until they are staged */
    int orientation;
    /* Of all the scans. */
    uint32_t scan_count, intervals;
    size_t stream_bound, marks_size;
    /* In the staging buffer. The jobs point into that until write_job. */
    JpegScanJob *jobs;
    HuffmanSpec *specs;
    uint32_t *ends;
    uint8_t *words;
} JpegRecord;

enum { SPECS_SIZE = TABLE_COUNT * sizeof(HuffmanSpec), VECTOR_SIZE = 16 };

/* Entries, exits, block counts, and each plane's DC sums. */
enum { SUBSEQ_ARRAYS = 3 + MAX_PLANES };

static bool is_progressive(const JpegRecord *self)
{
    return self->scans.scan.layout.kind != SCAN_BASELINE;
}

/* ---- Sizes ---- */

static size_t starts_size(const ScanLayout *layout)
{
    return scan_has_dc_symbols(layout) ? layout->blocks * sizeof(BlockStart) : 0;
}

static size_t band_starts_size(const ScanLayout *layout)
{
    return layout->first_k ? round_up(layout->blocks * sizeof(BandStart), VECTOR_SIZE) : 0;
}

static size_t nonzero_size(const JpegRecord *self, int plane)
{
    const JpegFrame *frame = &self->scans.scan.frame;
    const size_t blocks =
        (size_t)plane_blocks_across(frame, plane) * plane_blocks_down(frame, plane);
    return is_progressive(self) ? round_up(blocks * sizeof(CoefficientSet), VECTOR_SIZE) : 0;
}

static JpegPlaneJob plane_job(const JpegFrame *frame, int plane, int reduction)
{
    const int side = plane_block_side(frame, plane, reduction);
    return (JpegPlaneJob){
        .side = side,
        .pitch = (uint32_t)round_up((size_t)plane_blocks_across(frame, plane) * (size_t)side,
                                    BLOCK_SIDE)};
}

static size_t samples_size(const JpegFrame *frame, int plane, int reduction)
{
    const JpegPlaneJob job = plane_job(frame, plane, reduction);
    return (size_t)job.pitch * (size_t)job.side * plane_blocks_down(frame, plane);
}

/* `size` is that of its data in the file. */
static void measure_scan(JpegRecord *self, const ScanLayout *layout, size_t size)
{
    const size_t bound = size + (size_t)layout->intervals * SUBSEQ_SIZE;
    self->scan_count++;
    self->intervals += layout->intervals;
    self->stream_bound += bound;
    self->marks_size += band_starts_size(layout);
    self->base.scratch += arena_span(sizeof(ScanTables)) + arena_span(starts_size(layout)) +
                          SUBSEQ_ARRAYS * arena_span(bound / SUBSEQ_SIZE * sizeof(uint32_t));
}

static bool measure_progression(JpegRecord *self)
{
    JpegScans scans = self->scans;
    ScanOutcome outcome;
    do {
        const size_t size = scans.scan.size;
        if (!jpeg_scan_skip(&scans.scan))
            return false;
        measure_scan(self, &scans.scan.layout, size - scans.scan.size);
    } while ((outcome = jpeg_scans_next(&scans)) == SCANS_GO_ON);
    return outcome == SCANS_ARE_WHOLE && self->stream_bound < MAX_STREAM_SIZE;
}

static bool measure(JpegRecord *self)
{
    const JpegScan *scan = &self->scans.scan;
    DecodeRecord *record = &self->base;
    self->scan_count = self->intervals = 0;
    self->stream_bound = STREAM_PADDING;
    self->marks_size = 0;
    if (!is_progressive(self))
        measure_scan(self, &scan->layout, scan->size);
    else if (!measure_progression(self))
        return false;
    for (int plane = 0; plane < scan->frame.plane_count; plane++) {
        self->marks_size += nonzero_size(self, plane);
        record->scratch += arena_span(samples_size(&scan->frame, plane, record->file->reduction));
    }
    record->scratch += arena_span(self->marks_size);
    record->staged = arena_span(self->scan_count * sizeof(JpegScanJob)) +
                     arena_span((size_t)self->scan_count * SPECS_SIZE) +
                     arena_span(self->intervals * sizeof(uint32_t)) +
                     arena_span(self->stream_bound);
    return true;
}

/* ---- Staging ---- */

static bool open_file(DecodeRecord *record)
{
    JpegRecord *self = (JpegRecord *)record;
    Decode *file = record->file;
    JpegReader reader;
    const bool suits = !jpeg_reader_open(&reader, file->probe) &&
                       jpeg_scans_start(&reader, &self->scans) && measure(self) &&
                       !(file->metadata && jpeg_reader_metadata(&reader, file->metadata));
    if (suits) {
        self->orientation = jpeg_reader_header(&reader).orientation;
        warnings_merge(&file->warnings, &reader.warnings);
        if (file->metadata)
            metadata_orient(file->metadata, self->orientation, file->to.shape);
    }
    jpeg_reader_close(&reader);
    return suits;
}

static void take_staging(DecodeRecord *record, const DecodeRecord *previous, Arena *staging)
{
    (void)previous;
    JpegRecord *self = (JpegRecord *)record;
    self->jobs = arena_take(staging, self->scan_count * sizeof(JpegScanJob));
    self->specs = arena_take(staging, (size_t)self->scan_count * SPECS_SIZE);
    self->ends = arena_take(staging, self->intervals * sizeof(uint32_t));
    self->words = arena_take(staging, self->stream_bound);
}

/* Each scan's stream follows the last, and so serves as its padding. */
static bool stage(DecodeRecord *record)
{
    JpegRecord *self = (JpegRecord *)record;
    JpegScan *scan = &self->scans.scan;
    uint32_t *ends = self->ends, *words = (uint32_t *)self->words;
    for (size_t i = 0; i < self->scan_count; i++) {
        const uint32_t subseqs = jpeg_scan_unstuff(scan, (uint8_t *)words, ends);
        if (!subseqs)
            return false;
        self->jobs[i] =
            (JpegScanJob){scan->layout,
                          {words, ends, subseqs},
                          .specs = memcpy(self->specs + i * TABLE_COUNT, scan->specs, SPECS_SIZE)};
        ends += scan->layout.intervals;
        words += (size_t)subseqs * SUBSEQ_WORDS;
        jpeg_scans_next(&self->scans); /* as it was when they were measured */
    }
    return true;
}

/* ---- The job ---- */

static void *take_marks(JpegDecodeJob *job, size_t size)
{
    void *marks = (uint8_t *)job->marks + (size_t)job->mark_vectors * VECTOR_SIZE;
    job->mark_vectors += (uint32_t)(size / VECTOR_SIZE);
    return marks;
}

static void write_scan(Cuda *cuda, JpegDecodeJob *job, JpegScanJob *scan)
{
    Arena *scratch = &cuda->scratch;
    const uint32_t subseqs = scan->stream.subseqs;
    scan->stream.words = cuda_uploaded(cuda, scan->stream.words);
    scan->stream.ends = cuda_uploaded(cuda, scan->stream.ends);
    scan->specs = cuda_uploaded(cuda, scan->specs);
    scan->tables = arena_take(scratch, sizeof(ScanTables));
    scan->starts = arena_take(scratch, starts_size(&scan->layout));
    scan->band_starts = take_marks(job, band_starts_size(&scan->layout));
    scan->first_span = job->spans;
    job->stream_vectors += subseqs * (SUBSEQ_SIZE / VECTOR_SIZE);
    job->refinements += scan->layout.kind == SCAN_AC_REFINEMENT;
    if (!scan_synchronises(&scan->layout))
        return;
    job->spans += (uint32_t)ceil_div(subseqs, SPAN);
    scan->entries = arena_take(scratch, subseqs * sizeof(Handover));
    scan->exits = arena_take(scratch, subseqs * sizeof(Handover));
    scan->block_counts = arena_take(scratch, subseqs * sizeof(uint32_t));
    for (int plane = 0; plane < MAX_PLANES; plane++)
        scan->dc_sums[plane] = arena_take(scratch, subseqs * sizeof(uint32_t));
}

/* The blocks that hold these pixels' samples, and where there is upsampling, their neighbours. */
static void cover(int first, int count, int shift, int side, uint32_t blocks, int *from,
                  int *length)
{
    *from = imax((first >> shift) - shift, 0) / side;
    *length = imin((((first + count - 1) >> shift) + shift) / side + 1, (int)blocks) - *from;
}

static void write_plane(Cuda *cuda, const JpegRecord *self, JpegDecodeJob *job, int index)
{
    const JpegFrame *frame = &job->frame;
    const int reduction = self->base.file->reduction;
    JpegPlaneJob *plane = &job->planes[index];
    *plane = plane_job(frame, index, reduction);
    cover(job->region.x, job->region.width, index && job->chroma.x_shift, plane->side,
          plane_blocks_across(frame, index), &plane->blocks.x, &plane->blocks.width);
    cover(job->region.y, job->region.height, index && job->chroma.y_shift, plane->side,
          plane_blocks_down(frame, index), &plane->blocks.y, &plane->blocks.height);
    plane->samples = arena_take(&cuda->scratch, samples_size(frame, index, reduction));
    plane->nonzero = take_marks(job, nonzero_size(self, index));
}

/* Whole groups of eight pixels are stored in whole words. */
static Box region_to_paint(const JpegRecord *self)
{
    const Decode *file = self->base.file;
    const Box box = stored_region(file->region, file->to.shape, self->orientation);
    const int x = box.x & -BLOCK_SIDE, y = box.y & -BLOCK_SIDE;
    const int right = imin((box.x + box.width + BLOCK_SIDE - 1) & -BLOCK_SIDE,
                           length_halved(self->scans.scan.frame.width, file->reduction));
    return (Box){x, y, right - x, box.y + box.height - y};
}

static void write_job(Cuda *cuda, const DecodeRecord *record, void *staged)
{
    const JpegRecord *self = (const JpegRecord *)record;
    const JpegFrame *frame = &self->scans.scan.frame;
    JpegDecodeJob *job = staged;
    *job = (JpegDecodeJob){*frame,
                           is_progressive(self),
                           cuda_uploaded(cuda, self->jobs),
                           self->scan_count,
                           .streams = cuda_uploaded(cuda, self->words),
                           .marks = arena_take(&cuda->scratch, self->marks_size),
                           .chroma = frame_chroma(frame, record->file->reduction),
                           .region = region_to_paint(self),
                           .irregular = record->irregular,
                           .to = record->to,
                           .orientation = self->orientation};
    for (uint32_t i = 0; i < self->scan_count; i++)
        write_scan(cuda, job, &self->jobs[i]);
    for (int plane = 0; plane < frame->plane_count; plane++)
        write_plane(cuda, self, job, plane);
}

static cudaError_t launch(const void *jobs, const void *staged, unsigned count, cudaStream_t stream)
{
    static cudaError_t (*const steps[])(const JpegDecodeLaunch *, cudaStream_t) = {
        launch_jpeg_prepare, launch_jpeg_locate, launch_jpeg_refine, launch_jpeg_blocks,
        launch_jpeg_paint};
    const JpegDecodeLaunch batch = {(JpegDecodeJob *)jobs, staged, count};
    cudaError_t error = cudaSuccess;
    for (size_t i = 0; i < COUNT_OF(steps) && !error; i++)
        error = steps[i](&batch, stream);
    return error;
}

const CudaDecoder cuda_jpeg_decoder = {
    .type = FILE_JPEG,
    .record_size = sizeof(JpegRecord),
    .job_size = sizeof(JpegDecodeJob),
    .open = open_file,
    .take_staging = take_staging,
    .stage = stage,
    .write_job = write_job,
    .launch = launch,
};
