/* JPEG through libjpeg. The headers are apart from the pixels, for kernels that do only those. */
#ifndef CODEC_JPEG_JPEG_H
#define CODEC_JPEG_JPEG_H

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#include "kernels/cpu/isa.h"
#include "src/codec/codec.h"
#include "src/codec/exif.h"
#include "src/codec/icc/icc.h"

/* Each scan is a pass over the whole image. Encoders write about ten. */
enum { JPEG_SCAN_LIMIT = 256, JPEG_DEFAULT_QUALITY = 95 };

/* libjpeg fails by a jump. A function that calls it sets `escape`, and returns `status` there. */
typedef struct JpegTrap {
    struct jpeg_error_mgr manager;
    jmp_buf escape;
    imgpipe_status status;
} JpegTrap;

/* Makes libjpeg's errors jump, and keeps it from printing. */
struct jpeg_error_mgr *jpeg_trap_init(JpegTrap *trap);
_Noreturn void jpeg_escape(j_common_ptr info, imgpipe_status status);

/* ---- Reading ---- */

typedef struct JpegReader {
    struct jpeg_decompress_struct info;
    JpegTrap trap;
    Probe file; /* the part that libjpeg is given */
    Warnings warnings;
    const IccTransform *inks; /* of a CMYK file that is decoded through its profile */
    bool past_end;            /* libjpeg has asked for more than that holds */
    size_t data_end; /* once every block is read, the size of the part that holds them; else 0 */
} JpegReader;

/*
 * Reads up to the first scan's data, which leaves the tables in `info`, and refuses what can't be
 * decoded. The reader must stay where it is, and be closed even if this fails.
 */
imgpipe_status jpeg_reader_open(JpegReader *reader, const Probe *probe);
Header jpeg_reader_header(const JpegReader *reader);

/* Fills metadata that is empty. */
imgpipe_status jpeg_reader_metadata(JpegReader *reader, Metadata *metadata);
void jpeg_reader_close(JpegReader *reader);

imgpipe_status jpeg_inspect(const Probe *probe, int page, Header *header);
imgpipe_status jpeg_decode(const Probe *probe, Portion portion, imgpipe_image *image,
                           Remarks *remarks);

/* With ISA_PORTABLE, libjpeg does it all. */
imgpipe_status jpeg_decode_with(Isa isa, const Probe *probe, Portion portion, imgpipe_image *image,
                                Remarks *remarks);

/*
 * Fails and warns as jpeg_decode would, for the cost of the entropy decoding alone. The first
 * `data_end` bytes hold every pixel.
 */
imgpipe_status jpeg_check(const Probe *probe, Remarks *remarks, size_t *data_end);

/* ---- Writing ---- */

typedef struct JpegWriter {
    struct jpeg_compress_struct info;
    JpegTrap trap;
    struct jpeg_destination_mgr destination;
    Buffer *bytes;
} JpegWriter;

/*
 * Chooses the tables, which are then in `info`, and writes the metadata. libjpeg adds the tables
 * and the frame and scan headers with the first row, or on jpeg_write_scanlines of no rows. The
 * writer must stay where it is, and be closed even if this fails.
 */
imgpipe_status jpeg_writer_open(JpegWriter *writer, imgpipe_shape shape, const Encoding *encoding,
                                Buffer *bytes);

/* Leaves in the bytes all that was written so far. */
void jpeg_writer_close(JpegWriter *writer);

imgpipe_status jpeg_encode(const imgpipe_image *image, const Encoding *encoding, Buffer *bytes);

/* With ISA_PORTABLE, libjpeg does it all. */
imgpipe_status jpeg_encode_with(Isa isa, const imgpipe_view *view, const Encoding *encoding,
                                Buffer *bytes);

#endif
