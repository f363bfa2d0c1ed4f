/* Scans by our own kernels for the CPU. What they leave undone is libjpeg's to do, or to refuse. */
#ifndef CODEC_JPEG_SIMD_H
#define CODEC_JPEG_SIMD_H

#include "src/codec/jpeg/scan.h"

/* For reports. */
#define JPEG_SIMD_NAME "cpu-jpeg"

/* The memory that decoding takes, or 0 if it won't be tried. */
size_t jpeg_simd_scratch(Isa isa, const JpegScan *scan);

/* For a reader that has just been opened, which stays as it is. */
imgpipe_status jpeg_simd_read(Isa isa, const JpegReader *reader, Portion portion,
                              const imgpipe_view *to, bool *is_done);

/* Whether the kernels write the kind of scan that an open writer is set up for. */
bool jpeg_simd_writes(Isa isa, const JpegWriter *writer);

/* Adds the scan and the end marker to a file's headers. */
imgpipe_status jpeg_simd_write(Isa isa, const JpegCoding *coding, const imgpipe_view *from,
                               Buffer *bytes);

#endif
