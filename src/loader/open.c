/* Checks a loader's settings, lists its set, and finds the size of its tensors. */
#include <math.h>
#include <stdlib.h>

#include "src/loader/loader.h"

enum { MAX_BATCH_SIZE = 1 << 20, MAX_WORLD_SIZE = 1 << 20, MAX_SIDE = 1 << 14 };

/* So many samples ahead keep the workers busy, unless their tensors would take more than this. */
enum { AHEAD_ON_GPU = 768, AHEAD_PER_CORE = 8, MAX_AHEAD_SIZE = 512 << 20 };

_Static_assert((int)IMGPIPE_DTYPE_FLOAT32 == TENSOR_FLOAT32 &&
                   (int)IMGPIPE_DTYPE_FLOAT16 == TENSOR_FLOAT16 &&
                   (int)IMGPIPE_DTYPE_BFLOAT16 == TENSOR_BFLOAT16 &&
                   (int)IMGPIPE_DTYPE_UINT8 == TENSOR_UINT8,
               "one is cast to the other");

#define refuse(...) fail(IMGPIPE_ERROR_ARGUMENT, __VA_ARGS__)

static imgpipe_status check_settings(const imgpipe_loader_settings *settings)
{
    if (!settings->batch_size || settings->batch_size > MAX_BATCH_SIZE)
        return refuse("batch_size must be from 1 to %d", MAX_BATCH_SIZE);
    if (settings->world_size > MAX_WORLD_SIZE || settings->rank >= settings->world_size)
        return refuse("world_size must be from 1 to %d, and rank below it", MAX_WORLD_SIZE);
    if ((unsigned)settings->dtype > IMGPIPE_DTYPE_UINT8 ||
        (unsigned)settings->memory > IMGPIPE_CUDA || settings->flags >= 2 * IMGPIPE_NHWC)
        return refuse("there is no such dtype, memory or flag");
    if (settings->mask_fill && !settings->masks)
        return refuse("mask_fill needs masks; an image's padding is its op's colour");
    for (int c = 0; c < 3; c++) {
        const float mean = settings->mean[c], std = settings->std[c];
        if (!isfinite(mean) || !isfinite(std) || std <= 0)
            return refuse("mean and std must be finite, and std above 0");
        if (settings->dtype == IMGPIPE_DTYPE_UINT8 && (mean != 0 || std != 1))
            return refuse("uint8 holds the levels themselves, so it takes no mean or std");
    }
    return IMGPIPE_OK;
}

static imgpipe_status forecast_sample(imgpipe_loader *self, size_t index, Item *item,
                                      imgpipe_shape *shape)
{
    item_reset(item);
    item->hints = self->options.codec;
    Buffer others = {0};
    const imgpipe_status status =
        dataset_read(&self->set, &self->buffered.cursor, index, &item->bytes, &others);
    buffer_free(&others);
    TRY(status);
    TRY(item_inspect(item));
    const imgpipe_shape input = header_full_shape(&item->header);
    return pipeline_output_shape(self->pipeline, shape_as(input, feed_format(self, input.format)),
                                 shape);
}

/* That which the chain makes of the first image that it fits. */
static imgpipe_status find_shape(imgpipe_loader *self, const atomic_bool *stop,
                                 imgpipe_shape *shape)
{
    Item item = {0};
    imgpipe_status status = IMGPIPE_OK;
    size_t index = 0;
    for (; index < self->set.count; index++) {
        status = *stop ? fail(IMGPIPE_ERROR_INTERRUPTED, "interrupted")
                       : forecast_sample(self, index, &item, shape);
        if (!status || status == IMGPIPE_ERROR_MEMORY || status == IMGPIPE_ERROR_INTERRUPTED)
            break;
    }
    if (index == self->set.count && (status = forecast_sample(self, 0, &item, shape)) &&
        !dataset_locate(&self->set, 0, &item.path))
        error_set("no sample can be loaded; %s: %s", buffer_text(&item.path), imgpipe_error());
    item_release(&item);
    shuffle_buffer_free(&self->buffered);
    return status;
}

static imgpipe_status check_chain(imgpipe_loader *self)
{
    const NodeTraits made = pipeline_output_traits(self->pipeline, 0, IMGPIPE_RGB8, false);
    if (made.varies_size)
        return fail(IMGPIPE_ERROR_CHAIN, "the images of a batch need one size, so the chain must "
                                         "end with an op such as resize:224x224");
    if (format_has_alpha(made.format) || format_is_16bit(made.format))
        return fail(IMGPIPE_ERROR_CHAIN,
                    "a tensor takes 8 bits without alpha, so the chain must "
                    "end with %s",
                    format_has_alpha(made.format) ? "flatten" : "depth:8");
    self->keeps_alpha =
        !format_has_alpha(pipeline_output_traits(self->pipeline, 0, IMGPIPE_RGBA8, false).format);
    return IMGPIPE_OK;
}

static size_t batches_ahead(const imgpipe_loader *self)
{
    const size_t wanted = self->options.device.kind == DEVICE_CUDA
                              ? AHEAD_ON_GPU
                              : AHEAD_PER_CORE * (size_t)self->options.jobs;
    const size_t fit = MAX_AHEAD_SIZE / (loader_element_size(self) + loader_mask_size(self));
    return size_max(size_min(wanted, fit) / self->settings.batch_size, 2);
}

static imgpipe_status open_engine(imgpipe_loader *self)
{
    Options *options = &self->options;
    TRY(device_for_memory(&options->device, self->settings.memory));
    options->is_background = true;
    options->verify = options->codec.labels = false;
    options->codec.draft &= !self->settings.masks; /* which have the whole image's size */
    self->engine =
        (Engine){options, self->pipeline, &self->is_stopping, &self->source, .sink = &self->sink};
    TRY(engine_open(&self->engine));
    if (options->device.kind == DEVICE_CUDA)
        self->gpu = self->engine.streams.all->executor->gpu;
    return IMGPIPE_OK;
}

/* Settings that are valid, and yet spoil a training without any sign. */
static void warn_of_slips(imgpipe_loader *self)
{
    const imgpipe_loader_settings *settings = &self->settings;
    if (!self->order.batch_count)
        warnings_add(&self->set.warnings,
                     "drop_last leaves no batch, since a rank has only %zu samples",
                     self->set.count / settings->world_size);
    for (int c = 0; c < 3; c++)
        if (settings->mean[c] > 1)
            warnings_add(&self->set.warnings,
                         "mean and std apply to levels from 0 to 1, so divide them by 255");
}

imgpipe_status loader_open(imgpipe_loader *self, const atomic_bool *stop)
{
    const imgpipe_loader_settings *settings = &self->settings;
    self->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    self->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    TRY(check_settings(settings));
    TRY(check_chain(self));
    self->tensor =
        (Tensor){(TensorType)settings->dtype, .is_planar = !(settings->flags & IMGPIPE_NHWC)};
    memcpy(self->tensor.mean, settings->mean, sizeof(settings->mean));
    memcpy(self->tensor.std, settings->std, sizeof(settings->std));
    TRY(open_engine(self));

    self->set =
        (Dataset){settings->flags & IMGPIPE_LEAVE_OUT, .max_sample_size = self->options.max_memory};
    TRY(dataset_open(&self->set, settings->sources, settings->source_count, settings->masks, stop));
    if (settings->masks)
        TRY(masks_open(self, stop));
    imgpipe_shape shape = {0};
    TRY(find_shape(self, stop, &shape));
    if (imax(shape.width, shape.height) > MAX_SIDE)
        return fail(IMGPIPE_ERROR_LIMIT, "the chain makes %dx%d, and a tensor's limit is %d a side",
                    shape.width, shape.height, MAX_SIDE);
    self->order = order_of(&self->set, settings);
    warn_of_slips(self);
    self->info = (imgpipe_loader_info){self->set.count,
                                       self->order.batch_count,
                                       .class_count = self->set.classes.size / sizeof(char *),
                                       .classes = (const char *const *)self->set.classes.data,
                                       .width = shape.width,
                                       .height = shape.height};
    self->info.ahead = batches_ahead(self);
    self->batches = calloc(self->order.batch_count + 1, sizeof(QueuedBatch *));
    return self->batches ? IMGPIPE_OK : fail_memory();
}

void loader_close(imgpipe_loader *self)
{
    loader_stop(self);
    engine_close(&self->engine);
    masks_close(&self->masks);
    dataset_free(&self->set);
    buffer_free(&self->order.shuffled);
    free(self->batches);
}
