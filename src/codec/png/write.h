/* Writing PNG. */
#ifndef CODEC_PNG_WRITE_H
#define CODEC_PNG_WRITE_H

#include "kernels/cpu/isa.h"
#include "src/codec/codec.h"

imgpipe_status png_encode(const imgpipe_image *image, const Encoding *encoding, Buffer *bytes);
imgpipe_status png_encode_with(Isa isa, const imgpipe_view *image, const Encoding *encoding,
                               Buffer *bytes);

/* A file is its start, a deflate stream from whichever device, and its end. */
imgpipe_status png_file_start(Buffer *bytes, imgpipe_shape shape, const Encoding *encoding);

/* `start` is the size that png_file_start left. */
imgpipe_status png_file_end(Buffer *bytes, size_t start, uint32_t adler);

#endif
