/* A plugin's stage: its own launcher for each image, or else a trip to the host and back. */
#include "src/base/buffer.h"
#include "src/cuda/stage.h"
#include "src/cuda/transfer.h"
#include "src/plan/plugin_call.h"

typedef struct PluginJob {
    imgpipe_view from, to;
} PluginJob;

static imgpipe_status write_jobs(const Slice *slice, const Stage *stage, void *staged)
{
    PluginJob *job = staged;
    for (Route *route = slice->routes; route < slice->routes + slice->count; route++, job++)
        *job = (PluginJob){binding_view(route->binding, stage->from),
                           binding_view(route->binding, stage->to)};
    return IMGPIPE_OK;
}

static imgpipe_view on_host(const imgpipe_view *view, const Buffer *buffer)
{
    imgpipe_view mirror = transfer_mirror(view, buffer->data);
    mirror.memory = IMGPIPE_HOST;
    return mirror;
}

static imgpipe_status round_trip(const PluginCall *call, const PluginJob *job, Buffer buffers[2],
                                 cudaStream_t stream)
{
    TRY(buffer_reset(&buffers[0], shape_size(job->from.shape)));
    TRY(buffer_reset(&buffers[1], shape_size(job->to.shape)));
    const imgpipe_view from = on_host(&job->from, &buffers[0]), to = on_host(&job->to, &buffers[1]);
    TRY(transfer(&from, &job->from, stream));
    TRY(CUDA(cudaStreamSynchronize(stream)));
    TRY(plugin_run(call, &from, &to, NULL));
    TRY(transfer(&job->to, &to, stream));
    return CUDA(cudaStreamSynchronize(stream));
}

static imgpipe_status launch(const Slice *slice, const Stage *stage, const Staged *staged)
{
    const PluginCall *call = stage->kernel.call;
    const PluginJob *jobs = staged->host_jobs;
    Buffer buffers[2] = {0};
    imgpipe_status status = IMGPIPE_OK;
    for (const PluginJob *job = jobs; !status && job < jobs + slice->count; job++)
        status = plugin_runs_on_gpu(call) ? plugin_run(call, &job->from, &job->to, slice->stream)
                                          : round_trip(call, job, buffers, slice->stream);
    buffer_free(&buffers[0]);
    buffer_free(&buffers[1]);
    return status;
}

const StageKind plugin_stage = {sizeof(PluginJob), .write_jobs = write_jobs, .launch = launch};
