/* A sample's label image. It is a small job beside its decoding, so the CPU does all of it. */
#include "src/engine/device.h"
#include "src/engine/worker.h"
#include "src/loader/loader.h"
#include "src/ops/labels.h"
#include "src/ops/run.h"

imgpipe_status masks_open(imgpipe_loader *self, const atomic_bool *stop)
{
    const char *folder = self->settings.masks;
    struct stat about;
    if (stat(folder, &about))
        return fail_errno("%s", folder);
    if (!S_ISDIR(about.st_mode))
        return fail(IMGPIPE_ERROR_ARGUMENT, "masks must be a folder, and %s is none", folder);
    TRY(pipeline_for_masks(self->pipeline, &self->masks.pipeline));
    return tree_walk(&self->masks.tree, folder, NULL, stop);
}

void masks_close(Masks *masks)
{
    pipeline_free(masks->pipeline);
    tree_free(&masks->tree);
}

/* Of several namesakes it takes the PNG, since the image itself may be among them. 0 is none. */
static imgpipe_status look_up(const Tree *tree, const char *key, Buffer *scratch, size_t *found)
{
    scratch->size = *found = 0;
    TRY(buffer_printf(scratch, "%.*s.png", (int)filetype_stem(key, strlen(key)), key));
    char *name = (char *)scratch->data;
    size_t folder = 0;
    bool is_there = true;
    for (char *end; is_there && (end = strchr(name, '/')); name = end + 1) {
        *end = '\0';
        if (*name && strcmp(name, ".") != 0)
            is_there = (folder = tree_find(tree, folder, name, false)) != 0;
    }
    if (is_there && !(*found = tree_find(tree, folder, name, false)))
        *found = tree_find(tree, folder, name, true);
    return IMGPIPE_OK;
}

/* A list's paths may share more than the images' folder, so their key grows until it is found. */
static imgpipe_status find(const imgpipe_loader *self, size_t index, Buffer *scratch, size_t *found)
{
    const Tree *tree = &self->masks.tree;
    const char *name = dataset_name(&self->set, index), *key = dataset_key(&self->set, index);
    TRY(look_up(tree, key, scratch, found));
    while (!*found && key > name) {
        for (key--; key > name && key[-1] != '/';)
            key--;
        TRY(look_up(tree, key, scratch, found));
    }
    return *found ? IMGPIPE_OK : fail(IMGPIPE_ERROR_IO, "it has no mask in %s", tree_name(tree, 0));
}

static imgpipe_status place(void *user, size_t image, int output, imgpipe_shape shape,
                            imgpipe_view *view)
{
    (void)image, (void)output;
    imgpipe_image *moved = user;
    TRY(image_reset(moved, shape));
    *view = moved->view;
    return IMGPIPE_OK;
}

/* Some tools store ids as three equal channels, or with an alpha that means nothing. */
static imgpipe_status widen(int64_t *to, const imgpipe_view *ids)
{
    const bool has_colour = format_colours(ids->shape.format) > 1;
    for (int y = 0; y < ids->shape.height; y++)
        for (int x = 0; x < ids->shape.width; x++) {
            const int id = view_get(ids, x, y, 0);
            if (has_colour && (view_get(ids, x, y, 1) != id || view_get(ids, x, y, 2) != id))
                return fail(IMGPIPE_ERROR_UNSUPPORTED,
                            "it holds colours, and a mask needs ids: gray levels or a palette");
            *to++ = id;
        }
    return IMGPIPE_OK;
}

static imgpipe_status decode(const imgpipe_loader *self, size_t entry, const Item *image,
                             Item *mask)
{
    struct stat about;
    TRY(tree_read(&self->masks.tree, entry, SIZE_MAX, &mask->path, &mask->bytes, &about));
    mask->hints.labels = true;
    TRY(item_inspect(mask));
    const imgpipe_shape own = mask->header.shape, wanted = header_full_shape(&image->header);
    if (own.width != wanted.width || own.height != wanted.height)
        return fail(IMGPIPE_ERROR_ARGUMENT, "it is %dx%d, but the image is %dx%d%s", own.width,
                    own.height, wanted.width, wanted.height,
                    image->header.orientation > 1 ? " once it is upright (see orient)" : "");
    if (image->header.orientation != mask->header.orientation)
        warnings_add(&mask->remarks.warnings,
                     "it lacks the image's Exif orientation, so they may not match (see orient)");
    return item_decode(mask);
}

/* Runs the chain's geometry on the mask, with its image's draws. */
static imgpipe_status move(const imgpipe_loader *self, Worker *worker, const Item *image,
                           Item *mask)
{
    imgpipe_image *moved = &mask->outputs->image;
    if (!worker->cpu)
        TRY(executor_open((Device){DEVICE_CPU, -1}, worker->threads = 1, &worker->cpu));
    const Run run = {self->masks.pipeline,  &mask->decoded.view, .count = 1,   .fuse = true,
                     .seeds = &image->seed, .place = place,      .user = moved};
    TRY(pipeline_run(worker->cpu, &run));
    return shape_equal(shape_as(moved->view.shape, IMGPIPE_RGB8), loader_shape(self))
               ? IMGPIPE_OK
               : fail(IMGPIPE_ERROR_CHAIN, "the chain does not give it the image's size");
}

/*
 * The ops pad with 0, and the fill may be no level at all, as -100 is. So a mask without zeros goes
 * the same way, and shows where the padding lies.
 */
static imgpipe_status fill_padding(const imgpipe_loader *self, Worker *worker, const Item *image,
                                   Item *mask, int64_t *ids)
{
    TRY(image_reset(&mask->decoded, shape_as(mask->decoded.view.shape, IMGPIPE_GRAY8)));
    memset(mask->decoded.view.data, 1, shape_size(mask->decoded.view.shape));
    TRY(move(self, worker, image, mask));
    const uint8_t *is_inside = mask->outputs->image.view.data;
    for (size_t i = 0, count = shape_pixels(loader_shape(self)); i < count; i++)
        if (!is_inside[i])
            ids[i] = self->settings.mask_fill;
    return IMGPIPE_OK;
}

static imgpipe_status load(const imgpipe_loader *self, Worker *worker, size_t entry,
                           const Item *image, Item *mask, int64_t *to)
{
    Output *moved = mask->outputs;
    const bool is_on_host = self->settings.memory == IMGPIPE_HOST;
    TRY(decode(self, entry, image, mask));
    TRY(move(self, worker, image, mask));
    if (!is_on_host)
        TRY(buffer_reset(&moved->bytes, loader_mask_size(self)));
    int64_t *ids = is_on_host ? to : (int64_t *)moved->bytes.data;
    TRY(widen(ids, &moved->image.view));
    if (self->settings.mask_fill)
        TRY(fill_padding(self, worker, image, mask, ids));
    return is_on_host ? IMGPIPE_OK : cuda_copy(self->gpu, to, ids, IMGPIPE_HOST, moved->bytes.size);
}

imgpipe_status masks_load(const imgpipe_loader *self, Worker *worker, size_t index, Item *image,
                          int64_t *to)
{
    Item *mask = worker_new_item(worker);
    if (!mask)
        return fail_memory();
    size_t entry;
    imgpipe_status status = find(self, index, &mask->path, &entry);
    if (!status && (status = load(self, worker, entry, image, mask, to)))
        error_set("its mask %s: %s", buffer_text(&mask->path), imgpipe_error());
    Warnings line;
    for (size_t cursor = 0; warnings_next(&mask->remarks.warnings, &cursor, &line);)
        warnings_add(&image->remarks.warnings, "its mask: %s", line.text);
    worker_recycle(worker, mask);
    return status;
}
