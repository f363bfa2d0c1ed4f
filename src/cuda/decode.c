/* Decodes JPEGs: one copy up, six launches and one copy down, for all the files of a slice. */
#include <string.h>

#include "kernels/cuda/codec_launch.h"
#include "src/codec/jpeg_scan.h"
#include "src/cuda/executor.h"
#include "src/cuda/transfer.h"

typedef struct Member {
    size_t work, parcel; /* the most that it takes of the work arena, and of the courier */
    Decode *file;
    JpegScan scan;
    int orientation;
} Member;

enum { TABLES_SIZE = TABLE_COUNT * sizeof(HuffmanTable) };

/* Entries, exits, block counts, and each plane's DC sums. */
enum { PIECE_ARRAYS = 3 + MAX_PLANES };

static size_t ends_size(const JpegFrame *frame)
{
    return frame->intervals * sizeof(uint32_t);
}

static size_t plane_size(const JpegFrame *frame, int plane)
{
    return (size_t)plane_blocks(frame, plane) * BLOCK_AREA;
}

static void measure(Member *member)
{
    const JpegFrame *frame = &member->scan.frame;
    const size_t room = jpeg_scan_room(&member->scan);
    member->parcel = arena_span(sizeof(DecodeJob) + sizeof(uint32_t)) + arena_span(TABLES_SIZE) +
                     arena_span(ends_size(frame)) + arena_span(room);
    member->work = member->parcel + cuda_mirror_size(&member->file->to) +
                   PIECE_ARRAYS * arena_span(room / PIECE_SIZE * sizeof(uint32_t)) +
                   arena_span(frame_blocks(frame) * sizeof(BlockNote));
    for (int plane = 0; plane < MAX_PLANES; plane++)
        member->work += arena_span(plane_size(frame, plane));
}

static bool read_header(Decode *file, Member *member)
{
    JpegReader reader;
    const bool is_plain = !jpeg_reader_open(&reader, file->probe) &&
                          jpeg_scan_find(&reader, &member->scan) &&
                          !(file->metadata && jpeg_reader_metadata(&reader, file->metadata));
    if (is_plain) {
        member->file = file;
        member->orientation = jpeg_reader_header(&reader).orientation;
        measure(member);
        file->warning = reader.warning;
        if (file->metadata)
            metadata_turn_upright(file->metadata, member->orientation);
    }
    jpeg_reader_close(&reader);
    return is_plain;
}

/* What goes up is packed in the courier, and lands at the start of the work arena. */
static void *landed(const Cuda *cuda, const void *packed)
{
    return cuda->work.base + ((const uint8_t *)packed - cuda->courier.base);
}

/* Returns false if the scan's markers are irregular. */
static bool pack(Cuda *cuda, const Member *member, const HuffmanTable *same_tables, DecodeJob *job)
{
    const JpegScan *scan = &member->scan;
    *job = (DecodeJob){scan->frame, .tables = same_tables, .orientation = member->orientation};
    if (!same_tables) {
        HuffmanTable *tables = arena_take(&cuda->courier, TABLES_SIZE);
        jpeg_scan_tables(scan, tables);
        job->tables = landed(cuda, tables);
    }
    uint32_t *ends = arena_take(&cuda->courier, ends_size(&scan->frame));
    uint8_t *words = arena_take(&cuda->courier, jpeg_scan_room(scan));
    job->stream =
        (Stream){landed(cuda, words), landed(cuda, ends), jpeg_scan_unstuff(scan, words, ends)};
    return job->stream.pieces;
}

static void give_work(Cuda *cuda, const Member *member, DecodeJob *job)
{
    Arena *work = &cuda->work;
    const size_t array_size = job->stream.pieces * sizeof(uint32_t);
    job->entries = arena_take(work, array_size);
    job->exits = arena_take(work, array_size);
    job->block_counts = arena_take(work, array_size);
    job->notes = arena_take(work, frame_blocks(&job->frame) * sizeof(BlockNote));
    for (int plane = 0; plane < MAX_PLANES; plane++) {
        job->dc_sums[plane] = arena_take(work, array_size);
        job->planes[plane] = arena_take(work, plane_size(&job->frame, plane));
    }
    job->to = cuda_mirror(cuda, &member->file->to);
}

/* Moves the members that get a job to the front, and counts them. */
static unsigned pack_all(Cuda *cuda, Member *members, unsigned count, DecodeJob *jobs)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < count; i++) {
        const HuffmanSpec *specs = members[i].scan.specs;
        const bool is_alike =
            kept && !memcmp(specs, members[kept - 1].scan.specs, TABLE_COUNT * sizeof(*specs));
        if (pack(cuda, &members[i], is_alike ? jobs[kept - 1].tables : NULL, &jobs[kept]))
            members[kept++] = members[i];
    }
    return kept;
}

static imgpipe_status decode_slice(Cuda *cuda, void *records, unsigned count, cudaStream_t stream)
{
    Member *members = records;
    size_t size = 0;
    for (unsigned i = 0; i < count; i++)
        size += members[i].parcel;
    TRY(arena_reset(&cuda->courier, size));
    DecodeJob *jobs = arena_take(&cuda->courier, count * (sizeof(DecodeJob) + sizeof(uint32_t)));
    uint32_t *irregular = (uint32_t *)(jobs + count);
    count = pack_all(cuda, members, count, jobs);
    if (!count)
        return IMGPIPE_OK;

    void *landing = arena_take(&cuda->work, cuda->courier.used);
    for (unsigned i = 0; i < count; i++) {
        give_work(cuda, &members[i], &jobs[i]);
        irregular[i] = 0;
        jobs[i].irregular = landed(cuda, &irregular[i]);
    }
    TRY(arena_send(landing, &cuda->courier, stream));
    const DecodeLaunch launch = {landed(cuda, jobs), jobs, count};
    TRY(CUDA(launch_jpeg_notes(&launch, stream)));
    TRY(CUDA(launch_jpeg_pixels(&launch, stream)));
    for (unsigned i = 0; i < count; i++)
        if (members[i].file->to.memory == IMGPIPE_HOST)
            TRY(transfer(&members[i].file->to, &jobs[i].to, stream));
    TRY(CUDA(cudaMemcpyAsync(irregular, landed(cuda, irregular), count * sizeof(*irregular),
                             cudaMemcpyDeviceToHost, stream)));
    TRY(cuda_status(cudaStreamSynchronize(stream), "a CUDA kernel"));
    for (unsigned i = 0; i < count; i++)
        members[i].file->is_done = !irregular[i];
    return IMGPIPE_OK;
}

imgpipe_status cuda_decode(Executor *executor, Decode *files, size_t count, void *stream)
{
    Cuda *cuda = (Cuda *)executor;
    cuda->members.size = 0;
    for (Decode *file = files; file < files + count; file++) {
        Member member;
        file->is_done = false;
        if (read_header(file, &member))
            TRY(buffer_append(&cuda->members, &member, sizeof(member)));
    }
    return cuda_do_chore(cuda, &(Chore){sizeof(Member), 0, decode_slice}, stream);
}
