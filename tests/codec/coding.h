/* Calls to the codecs on bytes in memory. What they give is released when the test ends. */
#ifndef TESTS_CODEC_CODING_H
#define TESTS_CODEC_CODING_H

#include "src/codec/codec.h"
#include "tests/harness/files.h"

/* A string's bytes, without its last NUL. */
#define LITERAL(text)                                                                              \
    {                                                                                              \
        (uint8_t *)(text), sizeof(text) - 1, 0                                                     \
    }

typedef struct Reading {
    imgpipe_status status;
    imgpipe_image image;
    Remarks remarks;
} Reading;

/* `codec` is the option's value. A direct codec's header must have foretold the shape. */
Reading *coding_read(const char *codec, Buffer file, int page);
Reading *coding_read_with(CodecOptions options, Buffer file, int page);
Reading *coding_read_well(const char *codec, Buffer file);
const imgpipe_view *coding_pixels(Buffer file);

/* Reads only the first page's header, with the default limits. */
imgpipe_status coding_inspect(Buffer file, Header *header);

/* Keeps Exif. */
Buffer coding_write(const char *codec, const imgpipe_image *image, FileType type, int quality);

/* The file's first page must be this image, in either order of colours. */
Reading *assert_reads_as(const char *codec, Buffer file, imgpipe_shape shape, const void *samples);

/* Each cut to fewer than `needed` bytes must be refused as one, once the type can be told. */
void assert_cuts_are_refused(const char *codec, Buffer file, size_t needed);

/* With a few bytes changed at random, the file must be read or be refused with a cause. */
void assert_survives_damage(Buffer file);

void assert_same_bytes(Buffer expected, Buffer actual);

/* A copy with more bytes at that place. */
Buffer with_bytes(Buffer file, size_t at, const void *bytes, size_t size);

/* A file under the public data's formats/. */
Buffer public_sample(const char *name);

/* The files under the shared folder that match, in the order of their names. */
Buffer *shared_files(const char *pattern, size_t *count);

/* 26 bytes of Exif that hold only an orientation. */
Buffer exif_with_orientation(int orientation);

#endif
