/* Exif, XMP and IPTC in a JPEG's application segments. */
#ifndef CODEC_JPEG_SEGMENTS_H
#define CODEC_JPEG_SEGMENTS_H

#include "src/base/image.h"

/* XMP's specification allows a little less than a segment holds. */
enum { JPEG_SEGMENT_CAPACITY = 65533, JPEG_XMP_CAPACITY = 65502 };

/* The markers that libjpeg's header does not name. */
enum {
    JPEG_MARKER_SOF0 = 0xc0,
    JPEG_MARKER_DHT = 0xc4,
    JPEG_MARKER_SOS = 0xda,
    JPEG_MARKER_DRI = 0xdd,
    JPEG_MARKER_EXIF = 0xe1,
    JPEG_MARKER_XMP = 0xe1,
    JPEG_MARKER_ICC = 0xe2,
    JPEG_MARKER_IPTC = 0xed
};

struct jpeg_marker_struct;
struct jpeg_compress_struct;

/* Takes XMP and IPTC from the segments that libjpeg has saved. */
imgpipe_status jpeg_read_segments(const struct jpeg_marker_struct *list, Metadata *metadata);

/* Writes all three. It fails as libjpeg does, by a jump. */
void jpeg_write_segments(struct jpeg_compress_struct *info, const Metadata *metadata);

#endif
