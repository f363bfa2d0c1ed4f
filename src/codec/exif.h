/* Exif, as the bytes from its TIFF header on. What can't be read counts as absent. */
#ifndef CODEC_EXIF_H
#define CODEC_EXIF_H

#include "src/base/buffer.h"

/* Begins the APP1 segment that holds Exif in a JPEG. Its size counts both NULs. */
#define JPEG_EXIF_PREFIX "Exif\0"

/* How many bytes come before the TIFF header. Some writers keep JPEG's prefix in other formats. */
size_t exif_prefix_size(const uint8_t *bytes, size_t size);

/* From 1 to 8; 1 if the Exif has none, or a wrong one. */
int exif_orientation(const uint8_t *exif, size_t size);

/* Leaves the two as they are unless the Exif gives both. */
void exif_resolution(const Buffer *exif, double *x_dpi, double *y_dpi);

/* These change only fields that are there, and move nothing, since makers' notes hold offsets. */
void exif_mark_upright(Buffer *exif);
void exif_mark_srgb(Buffer *exif);
void exif_set_size(Buffer *exif, int width, int height);
void exif_set_resolution(Buffer *exif, double x_dpi, double y_dpi);

/* Overwrites the thumbnail, and any other JPEG, such as a preview in the maker's notes. */
void exif_erase_thumbnails(Buffer *exif);

/* These three add to an empty Buffer, or let one grow. The first skips all before a TIFF header. */
imgpipe_status exif_take(const uint8_t *bytes, size_t size, Buffer *exif);

/* Makers' notes are in neither part, since some hold a position in a form of their own. */
typedef enum ExifPart { EXIF_ALL_BUT_GPS, EXIF_GPS } ExifPart;
imgpipe_status exif_copy_part(const Buffer *exif, ExifPart part, Buffer *to);

/* Adds the fields that exif_set_resolution fills, where they are missing. */
imgpipe_status exif_add_resolution(Buffer *exif);

#endif
