/* What --keep and --dpi put into an output. */
#ifndef CODEC_METADATA_KEEP_H
#define CODEC_METADATA_KEEP_H

#include "src/codec/codec.h"

/* The kinds of metadata that lie within a file. */
enum { KEEP_EMBEDDED = KEEP_EXIF | KEEP_GPS | KEEP_XMP | KEEP_IPTC };

/* 0 if it is not known. */
void keep_resolution(const CodecOptions *options, const Metadata *metadata, double *x_dpi,
                     double *y_dpi);

/*
 * Adds to codec_encoding's `kept` the Exif, XMP and IPTC that are asked for and that the type can
 * hold, made true of the image, and warns of the rest. Release them even if this fails.
 */
imgpipe_status keep_metadata(const CodecOptions *options, const imgpipe_image *image, FileType type,
                             Metadata *kept, Warnings *warnings);
void keep_release(Metadata *kept);

/* For a reader that can't get at a file's XMP or IPTC. Only a user who keeps it hears of that. */
static inline imgpipe_status keep_mark_damaged(Buffer *block)
{
    block->size = 0;
    return buffer_append(block, "?", 1);
}

#endif
