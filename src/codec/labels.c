#include "src/codec/labels.h"

#include <string.h>

#include "src/base/error.h"

static int highest_id(const imgpipe_view *ids)
{
    const size_t count = (size_t)ids->shape.width * format_channels(ids->shape.format);
    const bool is_16bit = format_is_16bit(ids->shape.format);
    int highest = 0;
    for (int y = 0; y < ids->shape.height; y++) {
        const uint8_t *row = view_row(ids, y);
        for (size_t i = 0; i < count; i++)
            highest = imax(highest, is_16bit ? ((const uint16_t *)row)[i] : row[i]);
    }
    return highest;
}

/* Stretching gave each stored number a level of its own, so rounding finds the number again. */
static void unstretch(const imgpipe_view *view, uint32_t stored_max)
{
    const uint32_t max = (uint32_t)format_max(view->shape.format);
    for (int y = 0; y < view->shape.height; y++)
        for (int x = 0; x < view->shape.width; x++)
            for (int c = 0; c < format_colours(view->shape.format); c++)
                view_set(view, x, y, c,
                         (int)(((uint32_t)view_get(view, x, y, c) * stored_max + max / 2) / max));
}

imgpipe_status labels_restore(imgpipe_image *image, FileType type, Remarks *remarks)
{
    const int max = format_max(image->view.shape.format);
    if (remarks->is_rounded || (remarks->is_signed && highest_id(&image->view) > max / 2))
        return fail(IMGPIPE_ERROR_UNSUPPORTED,
                    "with --labels its samples must be whole numbers from 0 to 65535");
    if (type == FILE_JPEG)
        warnings_add(&remarks->warnings, "JPEG is lossy, so its pixels may not be the true ids");
    if (remarks->stored_max && remarks->stored_max < max)
        unstretch(&image->view, (uint32_t)remarks->stored_max);
    image->is_mask = false;
    return IMGPIPE_OK;
}

imgpipe_status labels_check_type(FileType type, imgpipe_format format)
{
    const FileTraits *traits = filetype_traits(type);
    const char *what = traits->lossy                                  ? "class ids"
                       : format_is_16bit(format) && !traits->is_16bit ? "16-bit ids"
                       : format_has_alpha(format) && !traits->alpha   ? "ids with alpha"
                                                                      : NULL;
    return what ? fail(IMGPIPE_ERROR_UNSUPPORTED, "%s can't hold %s exactly; use png or tif",
                       traits->name, what)
                : IMGPIPE_OK;
}

void palette_cover(Palette *palette, const imgpipe_view *ids)
{
    if (!palette->count || palette->count == PALETTE_SIZE)
        return;
    for (const int highest = highest_id(ids); palette->count <= highest;)
        palette_add(palette, 0, 0, 0);
}
