/* A PNG's lines are inflated into the image's own memory, and become its pixels there. */
#include "src/codec/png/read.h"

#include <string.h>

#include "kernels/png/unfilter.h"
#include "src/codec/density.h"
#include "src/codec/exif.h"
#include "src/codec/gpu.h"
#include "src/codec/metadata/iptc.h"
#include "src/codec/metadata/keep.h"

/* Into an empty buffer. */
static imgpipe_status read_exif(PngFile *file, Buffer *exif)
{
    const PngChunk text = file->raw_exif.data ? file->raw_exif : file->raw_app1;
    if (file->exif.data || !text.data) {
        TRY(buffer_append(exif, file->exif.data, file->exif.size));
    } else {
        TRY(png_read_raw_profile(text, exif));
        if (!exif->size)
            warnings_add(&file->warnings, "its Exif is damaged or too large, and was ignored");
        if (!file->raw_exif.data && !exif_prefix_size(exif->data, exif->size))
            exif->size = 0; /* APP1 may hold XMP too */
    }
    const size_t prefix = exif_prefix_size(exif->data, exif->size);
    exif->size -= prefix;
    if (prefix)
        memmove(exif->data, exif->data + prefix, exif->size);
    return IMGPIPE_OK;
}

static bool has_sound_colours(const PngFile *file)
{
    const PngChunk palette = file->palette, key = file->transparency;
    if (file->is_indexed)
        return palette.size && palette.size % 3 == 0 && palette.size / 3 <= 1U << file->depth &&
               (!key.data || (key.size && key.size <= palette.size / 3));
    if (palette.data || (key.data && key.size != 2 * (size_t)format_colours(file->shape.format)))
        return false;
    for (size_t i = 0; key.data && i < key.size; i += 2)
        if (load_be16(key.data + i) >> file->depth)
            return false;
    return true;
}

bool png_suits_gpu(const PngFile *file)
{
    if (file->is_interlaced || file->has_more_frames || file->data_size > GPU_MAX_CODED_SIZE ||
        imax(file->shape.width, file->shape.height) > GPU_MAX_SIDE ||
        png_row_size(file) >= GPU_MAX_PLAIN_SIZE / (size_t)file->shape.height)
        return false;
    return file->is_plain ||
           (!file->is_muddled && !warnings_text(&file->warnings) && has_sound_colours(file));
}

imgpipe_status png_inspect(const Probe *probe, int page, Header *header)
{
    (void)page;
    PngFile file;
    TRY(png_file_parse(probe, &file));
    header->shape = file.shape;
    header->has_palette = file.is_indexed;
    if (png_suits_gpu(&file))
        header_mark_for_gpu(header,
                            (LosslessLoad){file.data_size, png_row_size(&file) * file.shape.height,
                                           5, file.is_plain ? 0.7 : 3, true});
    Buffer exif = {0};
    const imgpipe_status status = read_exif(&file, &exif);
    if (!status)
        header->orientation = exif_orientation(exif.data, exif.size);
    buffer_free(&exif);
    return status;
}

static imgpipe_status decode_plain(const PngUnfilterKernels *kernels, PngFile *file,
                                   imgpipe_image *image)
{
    /* A row moves down over the filter bytes before it. A mask's rows grow, so they start apart. */
    const size_t offset = file->is_mask ? shape_size(file->shape) : 0;
    TRY(png_inflate_lines(file, &image->pixels, offset));
    image->pixels.size = shape_size(file->shape);
    TRY(image_adopt_pixels(image, file->shape));

    uint8_t *lines = image->pixels.data + offset;
    const size_t width = (size_t)file->shape.width;
    const size_t size = png_row_size(file);
    const int height = file->shape.height, pixel_size = imax(file->pixel_bits / 8, 1);
    for (int done = 0, moved = 0; done < height;) {
        const int count = imin(UNFILTER_BAND, height - done);
        uint8_t *band = lines + (size_t)done * (size + 1);
        if (!kernels->unfilter(band, done ? band - size : NULL, size, count, pixel_size))
            return damaged_png("a row has an unknown filter");
        done += count;
        /* The last row stays until the next band has used it. */
        for (; moved < done - (done < height); moved++) {
            uint8_t *to = view_row(&image->view, moved);
            const uint8_t *from = lines + (size_t)moved * (size + 1) + 1;
            if (file->is_mask)
                kernels->unpack_mask(to, from, width);
            else
                kernels->move_samples(to, from, size, format_is_16bit(file->shape.format));
        }
    }
    return IMGPIPE_OK;
}

static imgpipe_status decode_rare(const Probe *probe, PngFile *file, imgpipe_image *image)
{
    /* Once libpng has the last row, it may leave the end of the stream and its sum unread. */
    TRY(png_inflate_lines(file, &image->pixels, 0));
    TRY(image_reset(image, file->shape));
    return png_decode_rare(probe, &image->view);
}

static imgpipe_status read_profile(PngFile *file, Buffer *profile)
{
    const PngChunk chunk = file->profile;
    if (chunk.data) {
        /* A name, a NUL and the method, which is always 0, come before the stream. */
        const size_t start = strnlen((const char *)chunk.data, chunk.size) + 2;
        if (start < chunk.size && !chunk.data[start - 1])
            TRY(png_inflate_metadata((PngChunk){chunk.data + start, chunk.size - start}, profile));
    } else if (file->raw_profile.data) {
        TRY(png_read_raw_profile(file->raw_profile, profile));
    } else {
        return IMGPIPE_OK;
    }
    if (!profile->size)
        warnings_add(&file->warnings,
                     "the colour profile is damaged or too large, and was dropped");
    return IMGPIPE_OK;
}

static void read_palette(const PngFile *file, Palette *palette)
{
    palette->count = (int)(file->palette.size / 3);
    memcpy(palette->rgb, file->palette.data, file->palette.size);
    palette->alpha_count = (int)size_min(file->transparency.size, (size_t)palette->count);
    if (palette->alpha_count)
        memcpy(palette->alpha, file->transparency.data, (size_t)palette->alpha_count);
}

static imgpipe_status read_xmp(const PngFile *file, Buffer *xmp)
{
    if (!file->xmp.data && !file->raw_xmp.data)
        return IMGPIPE_OK;
    TRY(file->xmp.data ? png_read_text(file->xmp, xmp) : png_read_raw_profile(file->raw_xmp, xmp));
    return xmp->size ? IMGPIPE_OK : keep_mark_damaged(xmp);
}

static imgpipe_status read_iptc(const PngFile *file, Buffer *iptc)
{
    if (!file->raw_iptc.data)
        return IMGPIPE_OK;
    TRY(png_read_raw_profile(file->raw_iptc, iptc));
    if (!iptc->size)
        return keep_mark_damaged(iptc);
    iptc_unwrap(iptc);
    return IMGPIPE_OK;
}

imgpipe_status png_read_metadata(PngFile *file, Metadata *metadata)
{
    enum { UNIT = 8, METRE = 1 };
    const uint8_t *density = file->resolution.data;
    if (density && density[UNIT] == METRE && load_be32(density) && load_be32(density + 4)) {
        metadata->x_dpi = dpi_of(load_be32(density));
        metadata->y_dpi = dpi_of(load_be32(density + 4));
    }
    metadata->colour = file->colour;
    TRY(read_profile(file, &metadata->profile));
    TRY(read_xmp(file, &metadata->xmp));
    TRY(read_iptc(file, &metadata->iptc));
    return read_exif(file, &metadata->exif);
}

imgpipe_status png_decode_with(Isa isa, const Probe *probe, imgpipe_image *image, Remarks *remarks)
{
    static const PngUnfilterKernels *const kernels[ISA_COUNT] = EACH_ISA(&png_unfilter);
    PngFile file;
    TRY(png_file_parse(probe, &file));
    TRY(shape_check(file.shape));
    TRY(file.is_plain ? decode_plain(kernels[isa], &file, image)
                      : decode_rare(probe, &file, image));
    TRY(png_read_metadata(&file, &image->metadata));
    if (probe->wants_ids && file.is_indexed)
        read_palette(&file, &image->metadata.palette);
    image->is_mask = file.is_mask;
    warnings_merge(&remarks->warnings, &file.warnings);
    remarks->is_partial = file.has_more_frames;
    return IMGPIPE_OK;
}

imgpipe_status png_decode(const Probe *probe, int page, imgpipe_image *image, Remarks *remarks)
{
    (void)page;
    return png_decode_with(isa_best(), probe, image, remarks);
}
