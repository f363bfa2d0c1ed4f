/* imgpipe_inspect, imgpipe_decode and imgpipe_encode: the caller's batch goes to the coder whole.
 */
#include <pthread.h>
#include <stdlib.h>

#include "kernels/cpu/pass.h"
#include "src/api/context.h"
#include "src/api/lone_file.h"
#include "src/base/pool.h"
#include "src/engine/coder.h"
#include "src/engine/device.h"

typedef struct Call {
    imgpipe_context *context, *own_context;
    const imgpipe_view *views;
    size_t count;
    void *stream;
    Loan *loan;
    Item **items;
    pthread_mutex_t lock; /* for the executor */
} Call;

static imgpipe_status call_open(Call *call, const char *role, int outputs)
{
    for (size_t i = 0; i < call->count; i++)
        TRY(view_check_given(&call->views[i], role, i));
    if (!call->context) {
        TRY(imgpipe_context_new(&call->own_context));
        call->context = call->own_context;
    }
    Device device = call->context->options.device;
    TRY(device_for_views(&device, call->views, call->count));
    TRY(context_borrow(call->context, device, &call->loan));
    if (!(call->items = calloc(call->count + 1, sizeof(Item *))))
        return fail_memory();
    for (size_t i = 0; i < call->count; i++)
        if (!(call->items[i] = item_new(outputs)))
            return fail_memory();
    return IMGPIPE_OK;
}

/* Tells the warnings of the files that are sound, and gives the first failure. */
static imgpipe_status call_result(const Call *call)
{
    for (size_t i = 0; i < call->count; i++)
        if (!call->items[i]->status)
            context_warn(call->context, NULL, (double)i, &call->items[i]->remarks.warnings);
    for (size_t i = 0; i < call->count; i++)
        if (call->items[i]->status)
            return fail(call->items[i]->status, "file %zu: %s", i, call->items[i]->error);
    return IMGPIPE_OK;
}

static void call_close(Call *call)
{
    for (size_t i = 0; call->items && i < call->count; i++)
        item_free(call->items[i]);
    free(call->items);
    context_give_back(call->context, call->loan);
    imgpipe_context_free(call->own_context);
}

/* Threads are started only if the GPU has left something to do. */
static imgpipe_status finish_on_cpu(Call *call, PoolTask *task)
{
    size_t done = 0;
    for (Item **item = call->items; *item; item++)
        done += (*item)->is_decoded || ((*item)->output_count && (*item)->outputs->is_encoded);
    Pool *pool;
    TRY(pool_new(done < call->count ? call->context->options.jobs : 1, &pool));
    pool_for(pool, call->count, task, call);
    pool_free(pool);
    return IMGPIPE_OK;
}

/* ---- Decoding ---- */

static imgpipe_shape in_rgb(imgpipe_shape shape)
{
    return shape_as(shape, format_as_rgb(shape.format));
}

static imgpipe_status inspect(Item *item, const Options *options, const void *bytes, size_t size)
{
    if (!bytes)
        return fail(IMGPIPE_ERROR_ARGUMENT, "the file's bytes are NULL");
    item->hints = options->codec;
    TRY(probe_bytes(bytes, size, &item->probe));
    return item_inspect(item);
}

imgpipe_status imgpipe_inspect(const imgpipe_context *context, const void *file, size_t size,
                               imgpipe_shape *shape)
{
    if (!shape)
        return fail_null();
    const Options options = context_options(context);
    Item item = {.wants_rgb = true};
    TRY(inspect(&item, &options, file, size));
    *shape = item.header.shape;
    return IMGPIPE_OK;
}

static imgpipe_status check_output(imgpipe_shape output, imgpipe_shape file)
{
    if (shape_equal(in_rgb(output), in_rgb(file)))
        return IMGPIPE_OK;
    return fail(IMGPIPE_ERROR_ARGUMENT, "its output is %dx%d %s, but it holds %dx%d %s",
                output.width, output.height, format_name(output.format), file.width, file.height,
                format_name(in_rgb(file).format));
}

static imgpipe_status decode_into(Call *call, Item *item, const imgpipe_view *to)
{
    imgpipe_view *from = &item->decoded.view;
    TRY(item_decode(item));
    TRY(check_output(to->shape, from->shape));
    if (to->memory == IMGPIPE_HOST) {
        view_reorder(to, from);
        return IMGPIPE_OK;
    }
    view_set_order(from, to->shape.format);
    pthread_mutex_lock(&call->lock);
    const imgpipe_status status = executor_copy(call->loan->executor, to, from, call->stream);
    pthread_mutex_unlock(&call->lock);
    return status;
}

static void finish_decoding(void *shared, size_t index, int thread)
{
    (void)thread;
    Call *call = shared;
    Item *item = call->items[index];
    if (!item->status && !item->is_decoded)
        item_settle(item, decode_into(call, item, &call->views[index]));
    image_release(&item->decoded);
    warn_of_further_pages(&item->header, &item->remarks.warnings);
    if (!item->status)
        item_settle(item, strict_check(&call->context->options, &item->remarks.warnings));
}

static imgpipe_status decode(Call *call, const void *const *files, const size_t *sizes)
{
    if (call->count && (!files || !sizes || !call->views))
        return fail(IMGPIPE_ERROR_ARGUMENT, "imgpipe_decode: a required argument is NULL");
    TRY(call_open(call, "output", 0));
    for (size_t i = 0; i < call->count; i++) {
        Item *item = call->items[i];
        item->decoded.view = call->views[i];
        if (item_settle(item, inspect(item, &call->context->options, files[i], sizes[i])))
            item_settle(item, check_output(call->views[i].shape, item->header.shape));
    }
    TRY(offer_decoding(call->loan->executor, call->items, call->count, call->stream));
    return finish_on_cpu(call, finish_decoding);
}

imgpipe_status imgpipe_decode(imgpipe_context *context, const void *const *files,
                              const size_t *sizes, const imgpipe_view *outputs, size_t count,
                              imgpipe_status *statuses, void *stream)
{
    Call call = {context, NULL, outputs, count, stream, .lock = PTHREAD_MUTEX_INITIALIZER};
    /* A failure of the call as a whole goes before any one file's. */
    imgpipe_status status = decode(&call, files, sizes);
    for (size_t i = 0; statuses && i < count; i++)
        statuses[i] = status ? status : call.items[i]->status;
    if (!status)
        status = call_result(&call);
    call_close(&call);
    return status;
}

/* ---- Encoding ---- */

static void finish_encoding(void *shared, size_t index, int thread)
{
    (void)thread;
    Call *call = shared;
    Item *item = call->items[index];
    Output *output = item->outputs;
    if (output->is_encoded)
        return;
    const bool needs_executor = output->image.view.memory != IMGPIPE_HOST;
    if (needs_executor)
        pthread_mutex_lock(&call->lock);
    item_settle(item, image_fetch(&output->image, call->loan->executor, call->stream));
    if (needs_executor)
        pthread_mutex_unlock(&call->lock);
    if (!item->status)
        item_settle(item, output_encode(output));
    image_release(&output->image);
}

static imgpipe_status encode(Call *call, Output **outputs)
{
    if (!call->context || !call->context->options.codec.format)
        return fail(IMGPIPE_ERROR_ARGUMENT, "imgpipe_encode needs the option \"format\"");
    TRY(call_open(call, "input", 1));
    const Options *options = &call->context->options;
    for (size_t i = 0; i < call->count; i++) {
        Item *item = call->items[i];
        outputs[i] = item->outputs;
        *outputs[i] = (Output){options->codec.format, &options->codec,
                               .shape = call->views[i].shape, .image.view = call->views[i]};
        warn_of_encoding(options, &outputs[i]->image, outputs[i]->type, &item->remarks.warnings);
        if (!item_settle(item, strict_check(options, &item->remarks.warnings)))
            return fail(item->status, "file %zu: %s", i, item->error);
    }
    TRY(offer_encoding(call->loan->executor, outputs, call->count, call->stream));
    TRY(finish_on_cpu(call, finish_encoding));
    return call_result(call);
}

imgpipe_status imgpipe_encode(imgpipe_context *context, const imgpipe_view *inputs, void **files,
                              size_t *sizes, size_t count, void *stream)
{
    for (size_t i = 0; files && i < count; i++)
        files[i] = NULL;
    if (count && (!inputs || !files || !sizes))
        return fail_null();
    Call call = {context, NULL, inputs, count, stream, .lock = PTHREAD_MUTEX_INITIALIZER};
    Output **outputs = calloc(count + 1, sizeof(Output *));
    const imgpipe_status status = outputs ? encode(&call, outputs) : fail_memory();
    for (size_t i = 0; i < count; i++) {
        files[i] = status ? NULL : outputs[i]->bytes.data;
        sizes[i] = status ? 0 : outputs[i]->bytes.size;
        if (!status)
            outputs[i]->bytes = (Buffer){0};
    }
    free(outputs);
    call_close(&call);
    return status;
}
