/* imgpipe_bench: opens the two devices that the options ask for, and times them. */
#include "src/bench/bench.h"

#include <stdio.h>

#include "src/api/context.h"
#include "src/base/c_locale.h"
#include "src/engine/device.h"
#include "src/ops/pipeline.h"

enum { BENCH_SECONDS = 5 };

/* Only a GPU that was asked for by name has to be there. */
static imgpipe_status open_gpu(const Options *options, Bench *bench, Timings *timings)
{
    const Device asked = options->device;
    if (asked.kind != DEVICE_AUTO && asked.kind != DEVICE_CUDA) {
        (void)snprintf(timings->no_gpu, ERROR_SIZE, "the device is \"%s\"",
                       device_kind_name(asked.kind));
        return IMGPIPE_OK;
    }
    const Device gpu = {DEVICE_CUDA, asked.kind == DEVICE_CUDA ? asked.index : -1};
    const double start = bench_now();
    const imgpipe_status status = executor_open(gpu, options->jobs, &bench->gpu);
    timings->start_up = bench_now() - start;
    if (status)
        (void)snprintf(timings->no_gpu, ERROR_SIZE, "%s", imgpipe_error());
    return asked.kind == DEVICE_CUDA ? status : IMGPIPE_OK;
}

static imgpipe_status put_title(const Bench *bench, int threads, Buffer *text)
{
    const imgpipe_pipeline *pipeline = bench->pipeline;
    for (int i = 0; i < pipeline->count; i++)
        if (!pipeline->ops[i].file && !pipeline->ops[i].part)
            TRY(buffer_printf(text, "%s%s", text->size ? "," : "",
                              op_as_written(&pipeline->ops[i])->type->name));
    return buffer_printf(text, "%s%s on %s (%d thread%s)%s%s\n", pipeline->count ? "" : "A copy",
                         bench->fuse ? "" : ", not fused,", bench->cpu->name, threads,
                         threads == 1 ? "" : "s", bench->gpu ? " and " : "",
                         bench->gpu ? bench->gpu->name : "");
}

static imgpipe_status run_bench(const Options *options, Bench *bench, Buffer *text)
{
    Timings timings = {0};
    const bool is_plain = options->device.kind == DEVICE_REFERENCE;
    const Device cpu = {is_plain ? DEVICE_REFERENCE : DEVICE_CPU, -1};
    TRY(executor_open(cpu, options->jobs, &bench->cpu));
    TRY(open_gpu(options, bench, &timings));
    TRY(bench_measure(bench, &timings));
    TRY(put_title(bench, is_plain ? 1 : options->jobs, text));
    return bench_report(&timings, text);
}

imgpipe_status imgpipe_bench(const imgpipe_context *context, const imgpipe_pipeline *pipeline,
                             char **text)
{
    if (text)
        *text = NULL;
    if (!pipeline || !text)
        return fail_null();
    locale_t saved;
    TRY(c_locale_enter(&saved));
    const Options options = context_options(context);
    Bench bench = {pipeline, options.fuse, .seconds = BENCH_SECONDS};
    Buffer buffer = {0};
    const imgpipe_status status = run_bench(&options, &bench, &buffer);
    executor_close(bench.gpu);
    executor_close(bench.cpu);
    c_locale_leave(saved);
    return buffer_hand_over(&buffer, status, text);
}
