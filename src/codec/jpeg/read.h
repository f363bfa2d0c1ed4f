/* What the reading of a JPEG's header and that of its pixels share. */
#ifndef CODEC_JPEG_READ_H
#define CODEC_JPEG_READ_H

#include "src/base/error.h"
#include "src/codec/jpeg/jpeg.h"

#define refuse(status, ...) fail(status, "can't read this JPEG: " __VA_ARGS__)
#define CUT_SHORT "the file is cut short"
#define SPARE_DATA "stray data after the last block was ignored; damage can also cause this"

/* The status after a jump, with the cause named where libjpeg gives only a symptom. */
imgpipe_status jpeg_reader_failure(const JpegReader *reader);

#endif
