/* Decodes JPEGs: one copy up, six launches and one copy down, for all the files of a slice. */
#include <string.h>

#include "kernels/cuda/codec_launch.h"
#include "src/codec/jpeg/scan.h"
#include "src/cuda/executor.h"
#include "src/cuda/transfer.h"

typedef struct Member {
    size_t scratch, parcel; /* the most that it takes of the work arena, and of the staging */
    Decode *file;
    JpegScan scan;
    int orientation;
    /* In the staging. Neighbours with the same tables share them. */
    HuffmanTable *tables;
    uint8_t *words;
    uint32_t *ends, pieces;
    bool makes_tables;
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
    member->scratch = member->parcel + cuda_mirror_size(&member->file->to) +
                      PIECE_ARRAYS * arena_span(room / PIECE_SIZE * sizeof(uint32_t)) +
                      arena_span(frame_blocks(frame) * sizeof(BlockNote));
    for (int plane = 0; plane < MAX_PLANES; plane++)
        member->scratch += arena_span(plane_size(frame, plane));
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
        warnings_merge(&file->warnings, &reader.warnings);
        if (file->metadata)
            metadata_orient(file->metadata, member->orientation, file->to.shape);
    }
    jpeg_reader_close(&reader);
    return is_plain;
}

/* What goes up is packed in the staging, and lands at the start of the work arena. */
static void *landed(const Cuda *cuda, const void *packed)
{
    return cuda->scratch.base + ((const uint8_t *)packed - cuda->staging.base);
}

static void give_parcels(Arena *staging, Member *members, unsigned count)
{
    for (Member *member = members; member < members + count; member++) {
        const JpegScan *scan = &member->scan;
        member->makes_tables = member == members ||
                               memcmp(scan->specs, member[-1].scan.specs, sizeof(scan->specs)) != 0;
        member->tables =
            member->makes_tables ? arena_take(staging, TABLES_SIZE) : member[-1].tables;
        member->ends = arena_take(staging, ends_size(&scan->frame));
        member->words = arena_take(staging, jpeg_scan_room(scan));
    }
}

static void pack(void *members, size_t index, int worker)
{
    (void)worker;
    Member *member = (Member *)members + index;
    if (member->makes_tables)
        jpeg_scan_tables(&member->scan, member->tables);
    member->pieces = jpeg_scan_unstuff(&member->scan, member->words, member->ends);
}

static void write_job(Cuda *cuda, const Member *member, DecodeJob *job)
{
    *job = (DecodeJob){member->scan.frame,
                       {landed(cuda, member->words), landed(cuda, member->ends), member->pieces},
                       landed(cuda, member->tables),
                       .orientation = member->orientation};
    Arena *scratch = &cuda->scratch;
    const size_t array_size = job->stream.pieces * sizeof(uint32_t);
    job->entries = arena_take(scratch, array_size);
    job->exits = arena_take(scratch, array_size);
    job->block_counts = arena_take(scratch, array_size);
    job->notes = arena_take(scratch, frame_blocks(&job->frame) * sizeof(BlockNote));
    for (int plane = 0; plane < MAX_PLANES; plane++) {
        job->dc_sums[plane] = arena_take(scratch, array_size);
        job->planes[plane] = arena_take(scratch, plane_size(&job->frame, plane));
    }
    job->to = cuda_mirror(cuda, &member->file->to);
}

static unsigned drop_irregular(Member *members, unsigned count)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < count; i++)
        if (members[i].pieces)
            members[kept++] = members[i];
    return kept;
}

static imgpipe_status decode_slice(Cuda *cuda, void *records, unsigned count, cudaStream_t stream)
{
    Member *members = records;
    size_t size = 0;
    for (unsigned i = 0; i < count; i++)
        size += members[i].parcel;
    TRY(arena_reset(&cuda->staging, size));
    DecodeJob *jobs = arena_take(&cuda->staging, count * (sizeof(DecodeJob) + sizeof(uint32_t)));
    uint32_t *irregular = (uint32_t *)(jobs + count);
    give_parcels(&cuda->staging, members, count);
    pool_for(cuda->pool, count, pack, members);
    count = drop_irregular(members, count);
    if (!count)
        return IMGPIPE_OK;

    void *landing = arena_take(&cuda->scratch, cuda->staging.used);
    for (unsigned i = 0; i < count; i++) {
        write_job(cuda, &members[i], &jobs[i]);
        irregular[i] = 0;
        jobs[i].irregular = landed(cuda, &irregular[i]);
    }
    TRY(arena_send(landing, &cuda->staging, stream));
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
