/* Encodes JPEGs and PNGs. The GPU counts each file's bits, and then writes them side by side. */
#include "kernels/cuda/codec_launch.h"
#include "src/codec/jpeg/scan.h"
#include "src/codec/png/write.h"
#include "src/cuda/executor.h"
#include "src/cuda/transfer.h"

typedef struct Member {
    size_t scratch; /* the most that it takes of the work arena */
    Encode *file;
    EncodeJob job;
    size_t chunk_size;
    size_t room;    /* for its stream; one that turns out longer is left to the CPU */
    uint8_t *coded; /* where that arrives */
} Member;

/* What is sent up for a slice. */
typedef struct Orders {
    JpegCoding coding;
    EncodeJob jobs[];
} Orders;

/* In bytes. JPEG's has 14 bits for each sample, which noise at quality 100 stays just below. */
enum { JPEG_CHUNK_ROOM = CHUNK_BLOCKS * BLOCK_AREA * 14 / 8 };
enum { PNG_CHUNK_ROOM = DEFLATE_BLOCK_SIZE * 9 / 8 + HEADER_WORDS * 4 };

static Member measure(Encode *file)
{
    const imgpipe_view *view = &file->image->view;
    const bool is_png = file->type == FILE_PNG,
               bilevel = is_png && image_is_bilevel(file->image, view->shape.format);
    const size_t chunks =
        is_png ? ceil_div(png_line_size(view->shape, bilevel) * (size_t)view->shape.height,
                          DEFLATE_BLOCK_SIZE)
               : ceil_div(emit_blocks(view->shape), CHUNK_BLOCKS);
    Member member = {.file = file,
                     .job = {.bilevel = bilevel, .chunks = (uint32_t)chunks},
                     .chunk_size = is_png ? sizeof(PngChunk) : JPEG_CHUNK_SCRATCH,
                     .room = arena_span(chunks * (is_png ? PNG_CHUNK_ROOM : JPEG_CHUNK_ROOM))};
    member.scratch = arena_span(sizeof(EncodeJob)) + cuda_mirror_size(view) +
                     arena_span(chunks * member.chunk_size) +
                     arena_span(chunks * sizeof(uint64_t)) + member.room;
    return member;
}

/* In whole words, since that is how it is written. 0 if it has no room. */
static size_t stream_size(const Member *member)
{
    const size_t size = round_up(member->job.bits, 32) / 8;
    return size <= member->room ? size : 0;
}

static imgpipe_status make_file(const Member *member)
{
    const Encode *file = member->file;
    const imgpipe_shape shape = file->image->view.shape;
    Metadata kept;
    const Encoding encoding =
        codec_encoding(file->options, file->image, file->type, shape.format, &kept);
    file->bytes->size = 0;
    if (file->type == FILE_JPEG) {
        TRY(jpeg_file_start(file->bytes, shape, &encoding));
        return jpeg_file_end(file->bytes, member->coded, member->job.bits);
    }
    TRY(png_file_start(file->bytes, shape, &encoding));
    const size_t start = file->bytes->size;
    TRY(buffer_append(file->bytes, member->coded, ceil_div(member->job.bits, 8)));
    return png_file_end(file->bytes, start, member->job.adler);
}

static void unpack(void *members, size_t index, int worker)
{
    (void)worker;
    const Member *member = (const Member *)members + index;
    member->file->is_done = stream_size(member) && !make_file(member);
}

static imgpipe_status count_bits(Cuda *cuda, Member *members, EncodeLaunch *launch,
                                 cudaStream_t stream)
{
    const size_t jobs_size = launch->count * sizeof(EncodeJob);
    TRY(arena_reset(&cuda->staging, arena_span(sizeof(Orders) + jobs_size)));
    Orders *orders = arena_take(&cuda->staging, sizeof(Orders) + jobs_size);
    Orders *landing = arena_take(&cuda->scratch, cuda->staging.used);
    launch->jobs = landing->jobs;
    launch->coding = &landing->coding;
    const bool is_png = members->file->type == FILE_PNG;
    if (!is_png)
        TRY(jpeg_coding(members->file->options->quality, &orders->coding));

    for (unsigned i = 0; i < launch->count; i++) {
        EncodeJob *job = &members[i].job;
        const imgpipe_view *view = &members[i].file->image->view;
        job->from = cuda_mirror(cuda, view);
        job->scratch = arena_take(&cuda->scratch, job->chunks * members[i].chunk_size);
        job->chunk_bits = arena_take(&cuda->scratch, job->chunks * sizeof(uint64_t));
        if (view->memory == IMGPIPE_HOST)
            TRY(transfer(&job->from, view, stream));
        launch->most_chunks = (unsigned)size_max(launch->most_chunks, job->chunks);
        orders->jobs[i] = *job;
    }
    TRY(arena_send(landing, &cuda->staging, stream));
    TRY(is_png ? CUDA(launch_png_count(launch, stream)) : CUDA(launch_jpeg_count(launch, stream)));
    TRY(CUDA(
        cudaMemcpyAsync(orders->jobs, launch->jobs, jobs_size, cudaMemcpyDeviceToHost, stream)));
    TRY(cuda_status(cudaStreamSynchronize(stream), "a CUDA kernel"));
    for (unsigned i = 0; i < launch->count; i++)
        members[i].job = orders->jobs[i];
    return IMGPIPE_OK;
}

/* The streams lie one after another, so that one copy brings them all. */
static imgpipe_status write_bits(Cuda *cuda, Member *members, const EncodeLaunch *launch,
                                 cudaStream_t stream)
{
    const size_t jobs_size = launch->count * sizeof(EncodeJob);
    size_t size = 0;
    for (unsigned i = 0; i < launch->count; i++)
        size += stream_size(&members[i]);
    TRY(arena_reset(&cuda->staging, arena_span(jobs_size) + arena_span(size)));
    EncodeJob *jobs = arena_take(&cuda->staging, jobs_size);
    uint8_t *coded = arena_take(&cuda->staging, size), *streams = arena_take(&cuda->scratch, size);
    for (size_t i = 0, at = 0; i < launch->count; at += stream_size(&members[i++])) {
        members[i].coded = coded + at;
        jobs[i] = members[i].job;
        jobs[i].to = (uint32_t *)(streams + at);
        jobs[i].chunks = stream_size(&members[i]) ? jobs[i].chunks : 0;
    }
    TRY(CUDA(cudaMemcpyAsync(launch->jobs, jobs, jobs_size, cudaMemcpyHostToDevice, stream)));
    TRY(CUDA(cudaMemsetAsync(streams, 0, size, stream)));
    TRY(members->file->type == FILE_PNG ? CUDA(launch_png_write(launch, stream))
                                        : CUDA(launch_jpeg_write(launch, stream)));
    TRY(CUDA(cudaMemcpyAsync(coded, streams, size, cudaMemcpyDeviceToHost, stream)));
    return cuda_status(cudaStreamSynchronize(stream), "a CUDA kernel");
}

static imgpipe_status encode_slice(Cuda *cuda, void *members, unsigned count, cudaStream_t stream)
{
    EncodeLaunch launch = {.count = count};
    TRY(count_bits(cuda, members, &launch, stream));
    TRY(write_bits(cuda, members, &launch, stream));
    pool_for(cuda->pool, count, unpack, members);
    return IMGPIPE_OK;
}

imgpipe_status cuda_encode(Executor *executor, Encode *files, size_t count, void *stream)
{
    static const FileType types[] = {FILE_JPEG, FILE_PNG};
    const Chore chore = {sizeof(Member), arena_span(sizeof(Orders)), encode_slice};
    Cuda *cuda = (Cuda *)executor;
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        cuda->members.size = 0;
        for (Encode *file = files; file < files + count; file++) {
            if (file->type != types[i])
                continue;
            const Member member = measure(file);
            TRY(buffer_append(&cuda->members, &member, sizeof(member)));
        }
        TRY(cuda_do_chore(cuda, &chore, stream));
    }
    return IMGPIPE_OK;
}
