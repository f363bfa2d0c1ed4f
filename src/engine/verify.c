#include "src/engine/verify.h"

#include <string.h>

#include "src/compare/compare.h"
#include "src/engine/device.h"

static imgpipe_status verify_output(Sink *sink, Item *item, int index, Output *expected)
{
    const Output *actual = &item->outputs[index];
    if (compare_views(&expected->image.view, &actual->image.view)) {
        if (sink->mismatch)
            sink->mismatch(sink, item, index, &expected->image.view);
        return fail(IMGPIPE_ERROR_MISMATCH, "%s disagrees with the reference: %s", item->device,
                    imgpipe_error());
    }
    if (!actual->is_encoded)
        return IMGPIPE_OK;
    CodecOptions options = *actual->options;
    options.is_reference = true;
    expected->type = actual->type;
    expected->options = &options;
    TRY(output_encode(expected));
    if (expected->bytes.size != actual->bytes.size ||
        memcmp(expected->bytes.data, actual->bytes.data, actual->bytes.size) != 0)
        return fail(IMGPIPE_ERROR_MISMATCH, "%s wrote other bytes than %s", actual->encoder,
                    expected->encoder);
    return IMGPIPE_OK;
}

/* Starts again from the bytes, so that nothing the chosen route did is taken on trust. */
static imgpipe_status verify_with(Worker *worker, Item *item, Item *twin)
{
    twin->probe = item->probe;
    twin->page = item->page;
    twin->header = item->header;
    twin->hints = item->hints;
    twin->hints.is_reference = true;
    twin->seed = item->seed;
    TRY(item_decode(twin));
    TRY(compute(worker->engine, worker->reference, &twin, 1, NULL));
    for (int i = 0; i < item->output_count; i++)
        TRY(verify_output(worker->engine->sink, item, i, &twin->outputs[i]));
    return IMGPIPE_OK;
}

imgpipe_status verify(Worker *worker, Item *item)
{
    if (!worker->reference)
        TRY(executor_open((Device){DEVICE_REFERENCE, -1}, 1, &worker->reference));
    Item *twin = worker_new_item(worker);
    const imgpipe_status status = twin ? verify_with(worker, item, twin) : fail_memory();
    worker_recycle(worker, twin);
    return status;
}
