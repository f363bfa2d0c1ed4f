#include "src/batch/convert.h"

#include <stdio.h>
#include <stdlib.h>

#include "src/codec/codec.h"
#include "src/compare/compare.h"
#include "src/core/executor.h"

/* A way from bytes to a result. Its images are kept from file to file, to spare page faults. */
typedef struct Route {
    Executor *executor;
    imgpipe_image decoded, result;
} Route;

struct Converter {
    const Options *options;
    const imgpipe_pipeline *pipeline;
    Route chosen, reference;
};

imgpipe_status converter_new(const Options *options, const imgpipe_pipeline *pipeline, int threads,
                             Converter **converter)
{
    Converter *self = *converter = malloc(sizeof(*self));
    if (!self)
        return fail_memory();
    *self = (Converter){.options = options, .pipeline = pipeline};
    imgpipe_status status = executor_open(options->device, threads, &self->chosen.executor);
    if (!status && options->verify)
        status = executor_open((Device){DEVICE_REFERENCE, -1}, 1, &self->reference.executor);
    if (status) {
        converter_free(self);
        *converter = NULL;
    }
    return status;
}

static void route_close(Route *route)
{
    executor_close(route->executor);
    image_release(&route->decoded);
    image_release(&route->result);
}

void converter_free(Converter *converter)
{
    if (!converter)
        return;
    route_close(&converter->chosen);
    route_close(&converter->reference);
    free(converter);
}

static imgpipe_status compute(const Converter *self, Route *route, const Probe *probe,
                              Outcome *outcome)
{
    TRY(codec_decode(probe, 0, &route->decoded, &outcome->decoder));
    TRY(image_reset_as_result(&route->result, self->pipeline, &route->decoded));
    outcome->device = route->executor->name;
    const Run run = {self->pipeline, &route->decoded.view, &route->result.view, .count = 1,
                     .fuse = self->options->fuse};
    return executor_run(route->executor, &run);
}

/* Starts again from the bytes, so that nothing the chosen route did is taken on trust. */
static imgpipe_status verify(Converter *self, const Probe *probe)
{
    Outcome unreported;
    TRY(compute(self, &self->reference, probe, &unreported));
    if (compare_views(&self->reference.result.view, &self->chosen.result.view))
        return fail(IMGPIPE_ERROR_MISMATCH, "%s disagrees with the reference: %s",
                    self->chosen.executor->name, imgpipe_error());
    return IMGPIPE_OK;
}

static imgpipe_status convert(Converter *self, Item *item)
{
    Probe probe;
    TRY(probe_bytes(item->input.data, item->input.size, &probe));
    TRY(compute(self, &self->chosen, &probe, &item->outcome));
    if (self->options->verify)
        TRY(verify(self, &probe));
    if (probe.pages > 1)
        item->outcome.warning = "only the first of its pages was read";
    return codec_encode(self->options, &self->chosen.result, item->output_type, &item->output,
                        &item->outcome.encoder);
}

void converter_run(Converter *converter, Item *items, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        items[i].outcome = (Outcome){0};
        outcome_set(&items[i].outcome, convert(converter, &items[i]));
    }
}

void outcome_set(Outcome *outcome, imgpipe_status status)
{
    outcome->status = status;
    (void)snprintf(outcome->error, sizeof(outcome->error), "%s", status ? imgpipe_error() : "");
}
