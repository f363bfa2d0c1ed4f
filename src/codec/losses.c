/* What an output can't hold of an image. */
#include "src/codec/codec.h"
#include "src/codec/icc/icc.h"
#include "src/codec/metadata/keep.h"
#include "src/codec/png/colour.h"

/* Pixels in CUDA memory are not looked at. */
static bool has_transparency(const imgpipe_view *view)
{
    const imgpipe_format format = view->shape.format;
    if (!format_has_alpha(format) || view->memory != IMGPIPE_HOST)
        return format_has_alpha(format);
    for (int y = 0; y < view->shape.height; y++)
        for (int x = 0; x < view->shape.width; x++)
            if (view_get(view, x, y, format_colours(format)) != format_max(format))
                return true;
    return false;
}

static bool is_srgb(const imgpipe_image *image)
{
    bool answer;
    return !space_is_srgb(image, &answer) && answer;
}

void codec_warn_of_losses(const CodecOptions *options, const imgpipe_image *image, FileType type,
                          Warnings *warnings)
{
    const FileTraits *traits = filetype_traits(type);
    const imgpipe_format format = image->view.shape.format;
    if (!traits->alpha && has_transparency(&image->view))
        warnings_add(warnings, "%s has no transparency, so the image was flattened onto white",
                     traits->name);
    if (!traits->is_16bit && format_is_16bit(format))
        warnings_add(warnings, "%s has no 16-bit samples, so they were rounded to 8 bits",
                     traits->name);
    if (type == FILE_AVIF && options->quality == 100 && format_is_16bit(format))
        warnings_add(warnings, "AVIF has no 16-bit samples, so they were rounded to 12 bits");

    Metadata wanted;
    codec_encoding(options, image, type, format, &wanted);
    const bool by_opencv = options->only_opencv && !(pdf_codec.writes & 1U << type);
    const char *writer = by_opencv ? "OpenCV" : traits->name;
    const bool drops_all = by_opencv || type == FILE_BMP || type == FILE_PNM;
    const bool drops_profile = drops_all || (type == FILE_WEBP && format_colours(format) == 1);
    if (image->metadata.profile.size && !wanted.profile.size && !image->metadata.palette.count)
        warnings_add(warnings, "the colour profile does not fit the pixels, and was dropped");
    if (drops_profile && wanted.profile.size && !(by_opencv && is_srgb(image)))
        warnings_add(warnings, "%s can't keep the colour profile, so colours may look different",
                     writer);
    if (keep_metadata(options, image, type, &wanted, warnings))
        warnings_add(warnings, "its metadata was not checked: %s", imgpipe_error());
    keep_release(&wanted);
    if (options->only_opencv && (type == FILE_JPEG || type == FILE_AVIF) &&
        (options->chroma || options->progressive))
        warnings_add(warnings, "--chroma and --progressive have no effect with --codec opencv");
    if (image->metadata.palette.count &&
        (!wanted.palette.count || options->only_opencv || type == FILE_PNM || traits->lossy))
        warnings_add(warnings, "%s can't keep the palette of these ids", writer);
    else if (wanted.palette.alpha_count && type != FILE_PNG)
        warnings_add(warnings, "%s can't keep the palette's transparency", writer);
    const char *chunk = png_colour_that_matters(&wanted.colour, wanted.profile.size);
    const bool is_cicp = wanted.colour.has[COLOUR_CICP];
    if (!chunk || (!drops_all && (type == FILE_PNG || (type == FILE_AVIF && is_cicp))))
        return;
    if (is_cicp)
        warnings_add(warnings, "%s can't keep the cICP colour space, so colours may look different",
                     writer);
    else
        warnings_add(warnings, "%s can't keep PNG's %s chunk, so colours may look different",
                     writer, chunk);
}
