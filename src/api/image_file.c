/* imgpipe_read and imgpipe_write. */
#include <math.h>
#include <stdlib.h>

#include "src/api/context.h"
#include "src/api/lone_file.h"
#include "src/base/error.h"
#include "src/base/file.h"
#include "src/engine/item.h"

static imgpipe_status read_item(Item *item, const Options *options, const char *path)
{
    TRY(file_read(path, SIZE_MAX, &item->bytes));
    TRY(item_inspect(item));
    TRY(item_decode(item));
    warn_of_further_pages(&item->header, &item->remarks.warnings);
    return strict_check(options, &item->remarks.warnings);
}

imgpipe_status imgpipe_read(imgpipe_context *context, const char *path, imgpipe_image **image)
{
    if (image)
        *image = NULL;
    if (!path || !image)
        return fail_null();
    const Options options = context_options(context);
    Item item = {.hints = options.codec, .wants_rgb = true};
    imgpipe_status status = read_item(&item, &options, path);
    if (!status && !(*image = malloc(sizeof(**image))))
        status = fail_memory();
    if (!status) {
        **image = item.decoded;
        item.decoded = (imgpipe_image){0};
        context_warn(context, path, NAN, &item.remarks.warnings);
    }
    item_release(&item);
    return status ? fail(status, "%s: %s", path, imgpipe_error()) : IMGPIPE_OK;
}

static bool is_all_black_or_white(const Buffer *pixels)
{
    for (size_t i = 0; i < pixels->size; i++)
        if (pixels->data[i] != 0 && pixels->data[i] != 255)
            return false;
    return true;
}

imgpipe_status imgpipe_write(imgpipe_context *context, const imgpipe_image *image, const char *path)
{
    if (!image || !path)
        return fail_null();
    const Options options = context_options(context);
    FileType type;
    TRY(filetype_to_write(options.codec.format, path, &type));

    /* The caller may have drawn on a mask since it was made. */
    imgpipe_image checked = *image;
    checked.is_mask = image->is_mask && is_all_black_or_white(&image->pixels);

    Warnings warnings = {0};
    const FileType named = filetype_of_path(path);
    if (named && named != type)
        warnings_add(&warnings, "--format makes it a %s, in spite of its extension",
                     filetype_traits(type)->name);
    warn_of_encoding(&options, image, type, &warnings);

    Buffer bytes = {0};
    const char *encoder;
    imgpipe_status status = strict_check(&options, &warnings);
    if (!status)
        status = codec_encode(&options.codec, &checked, type, &bytes, &encoder);
    status = status ? fail(status, "%s: %s", path, imgpipe_error())
                    : file_write(path, &bytes, (Writing){.sync = options.sync});
    buffer_free(&bytes);
    if (!status)
        context_warn(context, path, NAN, &warnings);
    return status;
}
