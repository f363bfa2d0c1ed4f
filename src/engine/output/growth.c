#include "src/engine/output/growth.h"

static const char *remedy(const Item *item, const Output *output, bool is_chosen)
{
    const bool is_lossy = filetype_traits(output->type)->lossy;
    if (item->header.has_palette && !is_lossy && !output->options->labels)
        return "its palette was expanded; --format webp loses nothing and is small, and --labels "
               "keeps the palette";
    if (!item->header.is_lossy || (is_lossy && output->options->quality))
        return NULL;
    switch (output->type) {
    case FILE_WEBP:
        return "WebP is lossless by default; --quality 80 makes it lossy";
    case FILE_JPEG:
        return "JPEG gets quality 95 by default; --quality 80 makes it smaller";
    case FILE_AVIF:
        return "AVIF gets quality 80 by default; --quality 50 makes it smaller";
    case FILE_PNG:
        return is_chosen ? NULL : "PNG is lossless; --format jpg makes it smaller";
    default:
        return NULL;
    }
}

void growth_warn(const Item *item, const Output *output, bool is_chosen, Warnings *warnings)
{
    enum { LEAST_GROWTH = 2048 }; /* less may be headers, and is no burden */
    const size_t before = item->probe.size, after = output->bytes.size;
    const char *advice = remedy(item, output, is_chosen);
    if (!advice || after < before + LEAST_GROWTH)
        return;
    /* A larger picture may well take more, and so may a usual JPEG at quality 95. */
    const size_t pixels = shape_pixels(header_full_shape(&item->header));
    const double enlargement =
        (double)size_max(shape_pixels(output->shape), pixels) / (double)pixels;
    const double growth = (double)after / (double)before;
    const bool is_recoded = output->type == FILE_JPEG || output->type == FILE_AVIF;
    if (growth >= enlargement * (is_recoded ? 2.5 : 2))
        warnings_add(warnings, "its output is %.0f times as large, since %s", growth, advice);
}
