/* imgpipe_inspect, imgpipe_decode and imgpipe_encode. The CPU does what the GPU leaves undone. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels/cpu/pass.h"
#include "src/api/context.h"
#include "src/api/lone_file.h"
#include "src/base/error.h"
#include "src/base/pool.h"
#include "src/codec/gpu.h"
#include "src/engine/device.h"

typedef struct File {
    Probe probe;
    Header header;
    imgpipe_image image; /* borrows the caller's view */
    Buffer bytes;
    Warnings warnings; /* none if it failed */
    bool is_settled;
} File;

typedef struct Call {
    imgpipe_context *context, *own_context;
    Loan *loan;
    void *stream;
    File *files;
    size_t count;
    imgpipe_status *statuses;
    pthread_mutex_t lock; /* for the executor, and the first failure */
    imgpipe_status status;
    size_t failed;
    char error[ERROR_SIZE];
} Call;

static void settle(Call *call, size_t index, imgpipe_status status)
{
    File *file = &call->files[index];
    if (!status) {
        warn_of_further_pages(&file->header, &file->warnings);
        status = strict_check(&call->context->options, &file->warnings);
    }
    if (status)
        file->warnings = (Warnings){0};
    file->is_settled = true;
    if (call->statuses)
        call->statuses[index] = status;
    pthread_mutex_lock(&call->lock);
    if (status && (!call->status || index < call->failed)) {
        call->status = status;
        call->failed = index;
        (void)snprintf(call->error, sizeof(call->error), "%s", imgpipe_error());
    }
    pthread_mutex_unlock(&call->lock);
}

static imgpipe_status call_open(Call *call, const imgpipe_view *views, const char *role)
{
    for (size_t i = 0; i < call->count; i++)
        TRY(view_check_given(&views[i], role, i));
    if (!call->context) {
        TRY(imgpipe_context_new(&call->own_context));
        call->context = call->own_context;
    }
    Device device = call->context->options.device;
    TRY(device_for_views(&device, views, call->count));
    TRY(context_borrow(call->context, device, &call->loan));
    call->files = calloc(call->count + 1, sizeof(File));
    if (!call->files)
        return fail_memory();
    for (size_t i = 0; i < call->count; i++)
        call->files[i].image.view = views[i];
    return IMGPIPE_OK;
}

/* `status` is that of the call as a whole, which goes before any one file's. */
static imgpipe_status call_close(Call *call, imgpipe_status status)
{
    for (size_t i = 0; status && call->statuses && i < call->count; i++)
        call->statuses[i] = status;
    for (size_t i = 0; !status && i < call->count; i++)
        context_warn(call->context, NULL, (double)i, &call->files[i].warnings);
    if (!status && call->status)
        status = fail(call->status, "file %zu: %s", call->failed, call->error);
    free(call->files);
    context_give_back(call->context, call->loan);
    imgpipe_context_free(call->own_context);
    return status;
}

static imgpipe_status finish_on_cpu(Call *call, PoolTask *task)
{
    size_t first = 0;
    while (first < call->count && call->files[first].is_settled)
        first++;
    if (first == call->count)
        return IMGPIPE_OK;
    Pool *pool;
    TRY(pool_new(call->context->options.jobs, &pool));
    pool_for(pool, call->count, task, call);
    pool_free(pool);
    return IMGPIPE_OK;
}

/* The views may differ in the order of their colours, if `from` is ours to change. */
static imgpipe_status copy(Call *call, const imgpipe_view *to, imgpipe_view *from)
{
    if (to->memory == IMGPIPE_HOST && from->memory == IMGPIPE_HOST) {
        view_reorder(to, from);
        return IMGPIPE_OK;
    }
    view_set_order(from, to->shape.format);
    pthread_mutex_lock(&call->lock);
    const imgpipe_status status = executor_copy(call->loan->executor, to, from, call->stream);
    pthread_mutex_unlock(&call->lock);
    return status;
}

/* ---- Decoding ---- */

static imgpipe_shape in_rgb(imgpipe_shape shape)
{
    return shape_as(shape,
                    format_make(format_channels(shape.format), format_is_16bit(shape.format)));
}

static imgpipe_status inspect(const Options *options, const void *bytes, size_t size, File *file)
{
    if (!bytes)
        return fail(IMGPIPE_ERROR_ARGUMENT, "the file's bytes are NULL");
    TRY(probe_bytes(bytes, size, &file->probe));
    return codec_inspect(&options->codec, &file->probe, 0, &file->header);
}

imgpipe_status imgpipe_inspect(const imgpipe_context *context, const void *file, size_t size,
                               imgpipe_shape *shape)
{
    if (!shape)
        return fail_null();
    const Options options = context_options(context);
    File inspected;
    TRY(inspect(&options, file, size, &inspected));
    *shape = in_rgb(inspected.header.shape);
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

static imgpipe_status decode_through(Call *call, File *file, imgpipe_image *image)
{
    const imgpipe_view *output = &file->image.view;
    Remarks remarks;
    TRY(codec_decode(&call->context->options.codec, &file->probe, 0, &file->header, image,
                     &remarks));
    TRY(check_output(output->shape, image->view.shape));
    file->warnings = remarks.warnings;
    return copy(call, output, &image->view);
}

static void decode_on_cpu(void *shared, size_t index, int worker)
{
    (void)worker;
    Call *call = shared;
    imgpipe_image image = {0};
    if (!call->files[index].is_settled)
        settle(call, index, decode_through(call, &call->files[index], &image));
    image_release(&image);
}

static bool gpu_decodes(const Call *call, const File *file)
{
    return !file->is_settled && gpu_suits_decoding(&call->context->options.codec, &file->header);
}

static imgpipe_status decode_on_gpu(Call *call, Executor *executor)
{
    Decode *asked = calloc(call->count + 1, sizeof(*asked)), *next = asked;
    if (!asked)
        return fail_memory();
    for (const File *file = call->files; file < call->files + call->count; file++)
        if (gpu_decodes(call, file))
            *next++ = (Decode){.probe = &file->probe, .to = file->image.view};
    const imgpipe_status status =
        executor->decode(executor, asked, (size_t)(next - asked), call->stream);
    next = asked;
    for (size_t i = 0; i < call->count; i++) {
        const Decode *answer = gpu_decodes(call, &call->files[i]) ? next++ : NULL;
        if (answer && answer->is_done) {
            call->files[i].warnings = answer->warnings;
            settle(call, i, IMGPIPE_OK);
        }
    }
    free(asked);
    return status;
}

static imgpipe_status decode(Call *call, const void *const *files, const size_t *sizes,
                             const imgpipe_view *outputs)
{
    if (call->count && (!files || !sizes || !outputs))
        return fail(IMGPIPE_ERROR_ARGUMENT, "imgpipe_decode: a required argument is NULL");
    TRY(call_open(call, outputs, "output"));
    for (size_t i = 0; i < call->count; i++) {
        imgpipe_status status =
            inspect(&call->context->options, files[i], sizes[i], &call->files[i]);
        if (!status)
            status = check_output(outputs[i].shape, call->files[i].header.shape);
        if (status)
            settle(call, i, status);
    }
    if (call->loan->executor->decode)
        TRY(decode_on_gpu(call, call->loan->executor));
    return finish_on_cpu(call, decode_on_cpu);
}

imgpipe_status imgpipe_decode(imgpipe_context *context, const void *const *files,
                              const size_t *sizes, const imgpipe_view *outputs, size_t count,
                              imgpipe_status *statuses, void *stream)
{
    Call call = {context, .stream = stream, .count = count, .lock = PTHREAD_MUTEX_INITIALIZER};
    call.statuses = statuses;
    return call_close(&call, decode(&call, files, sizes, outputs));
}

/* ---- Encoding ---- */

static imgpipe_status encode_through(Call *call, File *file, imgpipe_image *packed)
{
    imgpipe_image *image = &file->image;
    if (image->view.memory != IMGPIPE_HOST ||
        image->view.stride != (ptrdiff_t)shape_row_size(image->view.shape)) {
        TRY(image_reset(packed, image->view.shape));
        TRY(copy(call, &packed->view, &image->view));
        image = packed;
    }
    const Options *options = &call->context->options;
    const char *encoder;
    file->bytes.size = 0;
    return codec_encode(&options->codec, image, options->codec.format, &file->bytes, &encoder);
}

static void encode_on_cpu(void *shared, size_t index, int worker)
{
    (void)worker;
    Call *call = shared;
    imgpipe_image packed = {0};
    if (!call->files[index].is_settled)
        settle(call, index, encode_through(call, &call->files[index], &packed));
    image_release(&packed);
}

static imgpipe_status encode_on_gpu(Call *call, Executor *executor)
{
    const Options *options = &call->context->options;
    Encode *asked = calloc(call->count + 1, sizeof(*asked)), *next = asked;
    if (!asked)
        return fail_memory();
    for (File *file = call->files; file < call->files + call->count; file++)
        if (gpu_suits_encoding(&options->codec, file->image.view.shape, options->codec.format))
            *next++ = (Encode){&file->image, &options->codec, options->codec.format,
                               .bytes = &file->bytes};
    const imgpipe_status status =
        executor->encode(executor, asked, (size_t)(next - asked), call->stream);
    next = asked;
    for (File *file = call->files; file < call->files + call->count; file++)
        file->is_settled = next->image == &file->image && next++->is_done;
    free(asked);
    return status;
}

static imgpipe_status encode(Call *call, const imgpipe_view *inputs)
{
    if (!call->context || !call->context->options.codec.format)
        return fail(IMGPIPE_ERROR_ARGUMENT, "imgpipe_encode needs the option \"format\"");
    TRY(call_open(call, inputs, "input"));
    const Options *options = &call->context->options;
    for (size_t i = 0; i < call->count; i++) {
        warn_of_encoding(options, &call->files[i].image, options->codec.format,
                         &call->files[i].warnings);
        const imgpipe_status status = strict_check(options, &call->files[i].warnings);
        if (status)
            return fail(status, "file %zu: %s", i, imgpipe_error());
    }
    if (call->loan->executor->encode)
        TRY(encode_on_gpu(call, call->loan->executor));
    return finish_on_cpu(call, encode_on_cpu);
}

imgpipe_status imgpipe_encode(imgpipe_context *context, const imgpipe_view *inputs, void **files,
                              size_t *sizes, size_t count, void *stream)
{
    if (count && (!inputs || !files || !sizes))
        return fail_null();
    Call call = {context, .stream = stream, .count = count, .lock = PTHREAD_MUTEX_INITIALIZER};
    const imgpipe_status status = encode(&call, inputs);
    for (size_t i = 0; i < count; i++) {
        Buffer bytes = call.files ? call.files[i].bytes : (Buffer){0};
        if (status || call.status)
            buffer_free(&bytes);
        files[i] = bytes.data;
        sizes[i] = bytes.size;
    }
    return call_close(&call, status);
}
