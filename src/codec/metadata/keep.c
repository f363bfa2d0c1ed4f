#include "src/codec/metadata/keep.h"

#include "src/base/error.h"
#include "src/codec/exif.h"
#include "src/codec/jpeg/segments.h"
#include "src/codec/metadata/iptc.h"
#include "src/codec/metadata/xmp.h"

enum { HOLDS_DPI = KEEP_MTIME << 1 };

static unsigned what_holds(FileType type)
{
    switch (type) {
    case FILE_JPEG:
    case FILE_PNG:
    case FILE_TIFF:
        return KEEP_EMBEDDED | HOLDS_DPI;
    case FILE_WEBP:
    case FILE_AVIF:
        return KEEP_EXIF | KEEP_GPS | KEEP_XMP;
    case FILE_PNM:
        return 0;
    default:
        return HOLDS_DPI;
    }
}

void keep_resolution(const CodecOptions *options, const Metadata *metadata, double *x_dpi,
                     double *y_dpi)
{
    *x_dpi = options->dpi > 0 ? options->dpi : metadata->x_dpi;
    *y_dpi = options->dpi > 0 ? options->dpi : metadata->y_dpi;
    if (options->dpi != DPI_SCALE)
        return;
    if (*x_dpi <= 0)
        exif_resolution(&metadata->exif, x_dpi, y_dpi);
    if (metadata->x_zoom > 0 && metadata->y_zoom > 0) {
        *x_dpi *= metadata->x_zoom;
        *y_dpi *= metadata->y_zoom;
    }
}

typedef struct Keeping {
    const CodecOptions *options;
    const imgpipe_image *image;
    FileType type;
    unsigned holds;
    bool sets_dpi; /* so what the input's metadata says of the resolution may be false */
    Metadata *kept;
    Warnings *warnings;
} Keeping;

static const char *writer_name(const Keeping *self)
{
    return self->options->only_opencv ? "OpenCV" : filetype_traits(self->type)->name;
}

/* Metadata that can't be understood can't be made true, or free of positions, so it is left out. */
static imgpipe_status settle(const Keeping *self, imgpipe_status status, unsigned kind,
                             const char *name, Buffer *block)
{
    if (status == IMGPIPE_ERROR_MEMORY)
        return status;
    if (status)
        warnings_add(self->warnings, "its %s was left out: %s", name, imgpipe_error());
    else if (block->size && !(self->holds & kind))
        warnings_add(self->warnings, "%s can't keep %s", writer_name(self), name);
    if (status || !(self->holds & kind))
        block->size = 0;
    return IMGPIPE_OK;
}

static imgpipe_status keep_exif(const Keeping *self)
{
    const Buffer *from = &self->image->metadata.exif;
    Metadata *kept = self->kept;
    const bool photo = self->options->keep & KEEP_EXIF, gps = self->options->keep & KEEP_GPS;
    imgpipe_status status = IMGPIPE_OK;
    if (photo && gps)
        status = buffer_append(&kept->exif, from->data, from->size);
    else if (from->size && (photo || gps))
        status = exif_copy_part(from, gps ? EXIF_GPS : EXIF_ALL_BUT_GPS, &kept->exif);
    TRY(settle(self, status, KEEP_EXIF, "Exif", &kept->exif));

    const bool is_asked = self->options->dpi && kept->x_dpi > 0;
    if (is_asked && !(self->holds & (HOLDS_DPI | KEEP_EXIF)))
        warnings_add(self->warnings, "%s can't keep the resolution", writer_name(self));
    else if (is_asked && !(self->holds & HOLDS_DPI))
        TRY(exif_add_resolution(&kept->exif));
    if (self->sets_dpi)
        exif_set_resolution(&kept->exif, kept->x_dpi, kept->y_dpi);
    return IMGPIPE_OK;
}

static imgpipe_status keep_xmp(const Keeping *self)
{
    const Metadata *from = &self->image->metadata;
    Metadata *kept = self->kept;
    XmpFacts facts = {self->image->view.shape, .orientation = 1,
                      .keeps_gps = self->options->keep & KEEP_GPS};
    if (self->options->as_stored)
        facts.orientation =
            from->exif.size ? exif_orientation(from->exif.data, from->exif.size) : 0;
    if (self->sets_dpi) {
        facts.x_dpi = kept->x_dpi;
        facts.y_dpi = kept->y_dpi;
    }
    const size_t capacity = self->type == FILE_JPEG ? JPEG_XMP_CAPACITY : SIZE_MAX;
    TRY(settle(self, xmp_rewrite(from, &facts, capacity, kept), KEEP_XMP, "XMP", &kept->xmp));
    if (!kept->xmp.size)
        kept->extended_xmp.size = 0;
    return IMGPIPE_OK;
}

/* TIFF has the bare datasets, in whole words, and the others have a resource of Photoshop's. */
static imgpipe_status keep_iptc(const Keeping *self)
{
    Buffer sets = {0}, *to = &self->kept->iptc;
    imgpipe_status status =
        iptc_rewrite(&self->image->metadata.iptc, self->image->view.shape, &sets);
    if (!status && sets.size && self->type == FILE_TIFF) {
        *to = sets;
        sets = (Buffer){0};
        status = buffer_append(to, "\0\0", round_up(to->size, 4) - to->size);
    } else if (!status && sets.size) {
        status = iptc_wrap(&sets, to);
    }
    buffer_free(&sets);
    return settle(self, status, KEEP_IPTC, "IPTC", to);
}

imgpipe_status keep_metadata(const CodecOptions *options, const imgpipe_image *image, FileType type,
                             Metadata *kept, Warnings *warnings)
{
    const Metadata *from = &image->metadata;
    const Keeping self = {options,
                          image,
                          type,
                          options->only_opencv ? 0 : what_holds(type),
                          kept->x_dpi > 0 && (options->dpi || kept->x_dpi != kept->y_dpi),
                          kept,
                          warnings};
    TRY(keep_exif(&self));
    if (options->keep & KEEP_XMP && from->xmp.size)
        TRY(keep_xmp(&self));
    if (options->keep & KEEP_IPTC && from->iptc.size)
        TRY(keep_iptc(&self));
    return IMGPIPE_OK;
}

void keep_release(Metadata *kept)
{
    buffer_free(&kept->exif);
    buffer_free(&kept->xmp);
    buffer_free(&kept->extended_xmp);
    buffer_free(&kept->iptc);
}
