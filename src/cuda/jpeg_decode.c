/* The GPU's decoder for JPEGs that have one Huffman-coded scan. */
#include <string.h>

#include "kernels/jpeg/decode_launch.h"
#include "src/codec/jpeg/scan.h"
#include "src/cuda/codecs.h"

typedef struct JpegRecord {
    DecodeRecord base;
    JpegScan scan;
    int orientation;
    /* In the staging buffer. Neighbours with the same tables share them. */
    HuffmanTable *tables;
    uint8_t *words;
    uint32_t *ends, subseqs;
    bool makes_tables;
} JpegRecord;

enum { TABLES_SIZE = TABLE_COUNT * sizeof(HuffmanTable) };

/* Entries, exits, block counts, and each plane's DC sums. */
enum { SUBSEQ_ARRAYS = 3 + MAX_PLANES };

static size_t ends_size(const JpegFrame *frame)
{
    return frame->intervals * sizeof(uint32_t);
}

static size_t plane_size(const JpegFrame *frame, int plane)
{
    return (size_t)plane_blocks(frame, plane) * BLOCK_AREA;
}

static void measure(DecodeRecord *record, const JpegScan *scan)
{
    const JpegFrame *frame = &scan->frame;
    const size_t bound = jpeg_scan_bound(scan);
    record->staged = arena_span(TABLES_SIZE) + arena_span(ends_size(frame)) + arena_span(bound);
    record->scratch = SUBSEQ_ARRAYS * arena_span(bound / SUBSEQ_SIZE * sizeof(uint32_t)) +
                      arena_span(frame_blocks(frame) * sizeof(BlockStart));
    for (int plane = 0; plane < MAX_PLANES; plane++)
        record->scratch += arena_span(plane_size(frame, plane));
}

static bool open_file(DecodeRecord *record)
{
    JpegRecord *self = (JpegRecord *)record;
    Decode *file = record->file;
    JpegReader reader;
    const bool suits = !jpeg_reader_open(&reader, file->probe) &&
                       jpeg_scan_find(&reader, &self->scan) &&
                       !(file->metadata && jpeg_reader_metadata(&reader, file->metadata));
    if (suits) {
        self->orientation = jpeg_reader_header(&reader).orientation;
        measure(record, &self->scan);
        warnings_merge(&file->warnings, &reader.warnings);
        if (file->metadata)
            metadata_orient(file->metadata, self->orientation, file->to.shape);
    }
    jpeg_reader_close(&reader);
    return suits;
}

static void take_staging(DecodeRecord *record, const DecodeRecord *previous, Arena *staging)
{
    JpegRecord *self = (JpegRecord *)record;
    const JpegRecord *before = (const JpegRecord *)previous;
    const JpegScan *scan = &self->scan;
    self->makes_tables =
        !before || memcmp(scan->specs, before->scan.specs, sizeof(scan->specs)) != 0;
    self->tables = self->makes_tables ? arena_take(staging, TABLES_SIZE) : before->tables;
    self->ends = arena_take(staging, ends_size(&scan->frame));
    self->words = arena_take(staging, jpeg_scan_bound(scan));
}

static bool stage(DecodeRecord *record)
{
    JpegRecord *self = (JpegRecord *)record;
    if (self->makes_tables)
        jpeg_scan_tables(&self->scan, self->tables);
    self->subseqs = jpeg_scan_unstuff(&self->scan, self->words, self->ends);
    return self->subseqs;
}

static void write_job(Cuda *cuda, const DecodeRecord *record, void *staged)
{
    const JpegRecord *self = (const JpegRecord *)record;
    JpegDecodeJob *job = staged;
    *job = (JpegDecodeJob){
        self->scan.frame,
        {cuda_uploaded(cuda, self->words), cuda_uploaded(cuda, self->ends), self->subseqs},
        cuda_uploaded(cuda, self->tables),
        .irregular = record->irregular,
        .to = record->to,
        .orientation = self->orientation};
    Arena *scratch = &cuda->scratch;
    const size_t array_size = self->subseqs * sizeof(uint32_t);
    job->entries = arena_take(scratch, array_size);
    job->exits = arena_take(scratch, array_size);
    job->block_counts = arena_take(scratch, array_size);
    job->starts = arena_take(scratch, frame_blocks(&job->frame) * sizeof(BlockStart));
    for (int plane = 0; plane < MAX_PLANES; plane++) {
        job->dc_sums[plane] = arena_take(scratch, array_size);
        job->planes[plane] = arena_take(scratch, plane_size(&job->frame, plane));
    }
}

static cudaError_t launch(const void *jobs, const void *staged, unsigned count, cudaStream_t stream)
{
    const JpegDecodeLaunch batch = {jobs, staged, count};
    const cudaError_t error = launch_jpeg_locate(&batch, stream);
    return error ? error : launch_jpeg_pixels(&batch, stream);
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
