/* imgpipe_read and imgpipe_write. */
#include <stdlib.h>

#include "src/codec/codec.h"
#include "src/core/context.h"
#include "src/core/error.h"
#include "src/core/file.h"

static imgpipe_status read_into(imgpipe_image *image, const Options *options, const char *path,
                                Buffer *bytes)
{
    Probe probe;
    Header header;
    Remarks remarks;
    TRY(file_read(path, SIZE_MAX, bytes));
    TRY(probe_bytes(bytes->data, bytes->size, &probe));
    TRY(codec_inspect(options, &probe, 0, &header));
    TRY(codec_decode(options, &probe, 0, &header, image, &remarks));
    const imgpipe_format format = image->view.shape.format;
    return image_set_format(image, format_make(format_channels(format), format_is_wide(format)));
}

imgpipe_status imgpipe_read(imgpipe_context *context, const char *path, imgpipe_image **image)
{
    if (image)
        *image = NULL;
    if (!path || !image)
        return fail_null();
    imgpipe_image *read = calloc(1, sizeof(*read));
    if (!read)
        return fail_memory();
    Buffer bytes = {0};
    const Options options = context_options(context);
    const imgpipe_status status = read_into(read, &options, path, &bytes);
    buffer_free(&bytes);
    if (status) {
        imgpipe_image_free(read);
        return fail(status, "%s: %s", path, imgpipe_error());
    }
    *image = read;
    return IMGPIPE_OK;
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
    TRY(filetype_to_write(options.format, path, &type));

    /* The caller may have drawn on a mask since it was made. */
    imgpipe_image checked = *image;
    checked.is_mask = image->is_mask && is_all_black_or_white(&image->pixels);

    Buffer bytes = {0};
    const char *encoder;
    imgpipe_status status = codec_encode(&options, &checked, type, &bytes, &encoder);
    status = status ? fail(status, "%s: %s", path, imgpipe_error())
                    : file_write(path, &bytes, (Writing){.sync = options.sync});
    buffer_free(&bytes);
    return status;
}
