/* Decodes files: one copy up, a decoder's launches and one copy down, for all those of a slice. */
#include <string.h>

#include "src/cuda/codecs.h"
#include "src/cuda/transfer.h"

typedef struct DecodeList {
    const CudaDecoder *decoder;
    uint8_t *records;
    size_t count;
} DecodeList;

static DecodeRecord *record_at(const DecodeList *list, size_t index)
{
    return (DecodeRecord *)(list->records + index * list->decoder->record_size);
}

/* Runs a step for each record on the thread pool, and drops those that it declines. */
static void sift(Cuda *cuda, DecodeList *list, void (*step)(void *list, size_t index, int worker))
{
    pool_for(cuda->pool, list->count, step, list);
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (!record_at(list, i)->is_declined)
            memmove(record_at(list, kept++), record_at(list, i), list->decoder->record_size);
    list->count = kept;
}

static void open_file(void *list, size_t index, int worker)
{
    (void)worker;
    const CudaDecoder *decoder = ((const DecodeList *)list)->decoder;
    DecodeRecord *record = record_at(list, index);
    record->is_declined = !decoder->open(record);
    record->staged += arena_span(decoder->job_size) + arena_span(sizeof(*record->irregular));
    record->scratch += record->staged + cuda_mirror_size(&record->file->to);
}

static void stage_file(void *list, size_t index, int worker)
{
    (void)worker;
    DecodeRecord *record = record_at(list, index);
    record->is_declined = !((const DecodeList *)list)->decoder->stage(record);
}

static imgpipe_status stage_files(Cuda *cuda, DecodeList *list)
{
    size_t size = 0;
    for (size_t i = 0; i < list->count; i++)
        size += record_at(list, i)->staged;
    TRY(arena_reset(&cuda->staging, size));
    for (size_t i = 0; i < list->count; i++)
        list->decoder->take_staging(record_at(list, i), i ? record_at(list, i - 1) : NULL,
                                    &cuda->staging);
    sift(cuda, list, stage_file);
    return IMGPIPE_OK;
}

static imgpipe_status decode_slice(Cuda *cuda, const SlicedTask *task, void *records,
                                   unsigned count)
{
    const CudaDecoder *decoder = task->user;
    DecodeList list = {decoder, records, count};
    TRY(stage_files(cuda, &list));
    count = (unsigned)list.count;
    if (!count)
        return IMGPIPE_OK;

    uint8_t *jobs = arena_take(&cuda->staging, count * decoder->job_size);
    uint32_t *irregular = arena_take(&cuda->staging, count * sizeof(*irregular));
    void *uploaded = arena_take(&cuda->scratch, cuda->staging.used);
    for (unsigned i = 0; i < count; i++) {
        DecodeRecord *record = record_at(&list, i);
        irregular[i] = 0;
        record->irregular = cuda_uploaded(cuda, &irregular[i]);
        record->to = cuda_mirror(cuda, &record->file->to);
        decoder->write_job(cuda, record, jobs + i * decoder->job_size);
    }
    TRY(arena_send(uploaded, &cuda->staging, task->stream));
    TRY(cuda_status(decoder->launch(cuda_uploaded(cuda, jobs), jobs, count, task->stream),
                    "a decoder's launch"));
    for (unsigned i = 0; i < count; i++) {
        const DecodeRecord *record = record_at(&list, i);
        if (record->file->to.memory == IMGPIPE_HOST)
            TRY(transfer(&record->file->to, &record->to, task->stream));
    }
    TRY(CUDA(cudaMemcpyAsync(irregular, cuda_uploaded(cuda, irregular), count * sizeof(*irregular),
                             cudaMemcpyDeviceToHost, task->stream)));
    TRY(cuda_status(cudaStreamSynchronize(task->stream), "a CUDA kernel"));
    for (unsigned i = 0; i < count; i++)
        record_at(&list, i)->file->is_done = !irregular[i];
    return IMGPIPE_OK;
}

static imgpipe_status decode_with(Cuda *cuda, const CudaDecoder *decoder, Decode *files,
                                  size_t count, cudaStream_t stream)
{
    TRY(buffer_reset(&cuda->records, count * decoder->record_size));
    DecodeList list = {decoder, cuda->records.data, 0};
    for (Decode *file = files; file < files + count; file++)
        if (!file->is_done && file->probe->type == decoder->type)
            *record_at(&list, list.count++) = (DecodeRecord){.file = file};
    sift(cuda, &list, open_file);
    cuda->records.size = list.count * decoder->record_size;
    return cuda_run_slices(
        cuda, &(SlicedTask){decoder->record_size, NULL, decode_slice, decoder, stream});
}

imgpipe_status cuda_decode(Executor *executor, Decode *files, size_t count, void *stream)
{
    Cuda *cuda = (Cuda *)executor;
    for (size_t i = 0; i < count; i++)
        files[i].is_done = false;
    for (const CudaDecoder *const *decoder = cuda_decoders; *decoder; decoder++)
        TRY(decode_with(cuda, *decoder, files, count, cuda_stream(cuda, stream)));
    return IMGPIPE_OK;
}
