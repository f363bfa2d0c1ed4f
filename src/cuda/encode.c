/* Encodes files. The GPU counts each one's bits, and then writes them side by side. */
#include "src/codec/metadata/keep.h"
#include "src/cuda/codecs.h"
#include "src/cuda/transfer.h"

typedef struct EncodeRecord {
    size_t scratch;
    const CudaEncoder *encoder;
    Encode *file;
    EncodeJob job;
    size_t capacity; /* for its coded bytes */
    uint8_t *coded;  /* where they arrive */
} EncodeRecord;

static EncodeRecord measure(const CudaEncoder *encoder, Encode *file)
{
    const imgpipe_view *view = &file->image->view;
    const bool bilevel = image_is_bilevel(file->image, view->shape.format);
    const size_t chunks = encoder->count_chunks(view->shape, bilevel);
    const size_t capacity = arena_span(chunks * encoder->chunk_capacity);
    const size_t scratch = arena_span(sizeof(EncodeJob)) + cuda_mirror_size(view) +
                           arena_span(chunks * encoder->chunk_scratch) +
                           arena_span(chunks * sizeof(uint64_t)) + capacity;
    return (EncodeRecord){scratch,  encoder, file, {.bilevel = bilevel, .chunks = (uint32_t)chunks},
                          capacity, NULL};
}

/* In whole words, since that is how it is written. 0 if it does not fit. */
static size_t coded_size(const EncodeRecord *record)
{
    const size_t size = round_up(record->job.bits, 32) / 8;
    return size <= record->capacity ? size : 0;
}

static void write_file(void *records, size_t index, int worker)
{
    (void)worker;
    const EncodeRecord *record = (const EncodeRecord *)records + index;
    Encode *file = record->file;
    Metadata kept;
    const Encoding encoding = codec_encoding(file->options, file->image, file->type,
                                             file->image->view.shape.format, &kept);
    file->bytes->size = 0;
    file->is_done =
        coded_size(record) &&
        !keep_metadata(file->options, file->image, file->type, &kept, &(Warnings){0}) &&
        !record->encoder->write_file(file->bytes, &encoding, &record->job, record->coded);
    keep_release(&kept);
}

static imgpipe_status count_bits(Cuda *cuda, EncodeRecord *records, EncodeLaunch *launch,
                                 cudaStream_t stream)
{
    const CudaEncoder *encoder = records->encoder;
    const size_t jobs_size = launch->count * sizeof(EncodeJob);
    TRY(arena_reset(&cuda->staging, arena_span(encoder->tables_size) + arena_span(jobs_size)));
    void *tables = arena_take(&cuda->staging, encoder->tables_size);
    EncodeJob *jobs = arena_take(&cuda->staging, jobs_size);
    void *uploaded = arena_take(&cuda->scratch, cuda->staging.used);
    launch->jobs = cuda_uploaded(cuda, jobs);
    launch->tables = cuda_uploaded(cuda, tables);
    if (encoder->tables_size)
        TRY(encoder->write_tables(records->file->options, tables));

    for (unsigned i = 0; i < launch->count; i++) {
        EncodeJob *job = &jobs[i];
        const imgpipe_view *view = &records[i].file->image->view;
        *job = records[i].job;
        job->from = cuda_mirror(cuda, view);
        job->scratch = arena_take(&cuda->scratch, job->chunks * encoder->chunk_scratch);
        job->chunk_bits = arena_take(&cuda->scratch, job->chunks * sizeof(uint64_t));
        if (view->memory == IMGPIPE_HOST)
            TRY(transfer(&job->from, view, stream));
        launch->most_chunks = (unsigned)size_max(launch->most_chunks, job->chunks);
    }
    TRY(arena_send(uploaded, &cuda->staging, stream));
    TRY(cuda_status(encoder->launch_count(launch, stream), "an encoder's launch"));
    TRY(CUDA(cudaMemcpyAsync(jobs, launch->jobs, jobs_size, cudaMemcpyDeviceToHost, stream)));
    TRY(cuda_status(cudaStreamSynchronize(stream), "a CUDA kernel"));
    for (unsigned i = 0; i < launch->count; i++)
        records[i].job = jobs[i];
    return IMGPIPE_OK;
}

/* The files' bits lie one after another, so that one copy brings them all. */
static imgpipe_status write_bits(Cuda *cuda, EncodeRecord *records, const EncodeLaunch *launch,
                                 cudaStream_t stream)
{
    const size_t jobs_size = launch->count * sizeof(EncodeJob);
    size_t size = 0;
    for (unsigned i = 0; i < launch->count; i++)
        size += coded_size(&records[i]);
    TRY(arena_reset(&cuda->staging, arena_span(jobs_size) + arena_span(size)));
    EncodeJob *jobs = arena_take(&cuda->staging, jobs_size);
    uint8_t *coded = arena_take(&cuda->staging, size), *written = arena_take(&cuda->scratch, size);
    for (size_t i = 0, at = 0; i < launch->count; at += coded_size(&records[i++])) {
        records[i].coded = coded + at;
        jobs[i] = records[i].job;
        jobs[i].to = (uint32_t *)(written + at);
        jobs[i].chunks = coded_size(&records[i]) ? jobs[i].chunks : 0;
    }
    TRY(CUDA(cudaMemcpyAsync(launch->jobs, jobs, jobs_size, cudaMemcpyHostToDevice, stream)));
    TRY(CUDA(cudaMemsetAsync(written, 0, size, stream)));
    TRY(cuda_status(records->encoder->launch_write(launch, stream), "an encoder's launch"));
    TRY(CUDA(cudaMemcpyAsync(coded, written, size, cudaMemcpyDeviceToHost, stream)));
    return cuda_status(cudaStreamSynchronize(stream), "a CUDA kernel");
}

static size_t tables_size(const SlicedTask *task, const void *records, unsigned count)
{
    (void)task, (void)count;
    return arena_span(((const EncodeRecord *)records)->encoder->tables_size);
}

static imgpipe_status encode_slice(Cuda *cuda, const SlicedTask *task, void *records,
                                   unsigned count)
{
    EncodeLaunch launch = {.count = count};
    TRY(count_bits(cuda, records, &launch, task->stream));
    TRY(write_bits(cuda, records, &launch, task->stream));
    pool_for(cuda->pool, count, write_file, records);
    return IMGPIPE_OK;
}

imgpipe_status cuda_encode(Executor *executor, Encode *files, size_t count, void *stream)
{
    Cuda *cuda = (Cuda *)executor;
    const SlicedTask task = {sizeof(EncodeRecord), tables_size, encode_slice, NULL,
                             cuda_stream(cuda, stream)};
    for (const CudaEncoder *const *encoder = cuda_encoders; *encoder; encoder++) {
        cuda->records.size = 0;
        for (Encode *file = files; file < files + count; file++) {
            if (file->type != (*encoder)->type)
                continue;
            const EncodeRecord record = measure(*encoder, file);
            TRY(buffer_append(&cuda->records, &record, sizeof(record)));
        }
        TRY(cuda_run_slices(cuda, &task));
    }
    return IMGPIPE_OK;
}
