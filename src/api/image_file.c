/* imgpipe_read and imgpipe_write. */
#include <math.h>
#include <stdlib.h>

#include "kernels/cpu/pass.h"
#include "src/api/context.h"
#include "src/api/lone_file.h"
#include "src/base/error.h"
#include "src/base/file.h"

static imgpipe_status read_into(imgpipe_image *image, const Options *options, const char *path,
                                Buffer *bytes, Remarks *remarks)
{
    Probe probe;
    Header header;
    TRY(file_read(path, SIZE_MAX, bytes));
    TRY(probe_bytes(bytes->data, bytes->size, &probe));
    TRY(codec_inspect(&options->codec, &probe, 0, &header));
    TRY(codec_decode(&options->codec, &probe, 0, &header, image, remarks));
    warn_of_further_pages(&header, &remarks->warnings);
    TRY(strict_check(options, &remarks->warnings));
    const imgpipe_format format = image->view.shape.format;
    view_set_order(&image->view, format_make(format_channels(format), format_is_16bit(format)));
    return IMGPIPE_OK;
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
    Remarks remarks;
    const imgpipe_status status = read_into(read, &options, path, &bytes, &remarks);
    buffer_free(&bytes);
    if (status) {
        imgpipe_image_free(read);
        return fail(status, "%s: %s", path, imgpipe_error());
    }
    context_warn(context, path, NAN, &remarks.warnings);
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
