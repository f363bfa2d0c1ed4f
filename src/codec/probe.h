/* A file's bytes, with the type that they begin as. */
#ifndef CODEC_PROBE_H
#define CODEC_PROBE_H

#include "src/base/bytes.h"
#include "src/codec/filetype.h"

/* The page of a TIFF that was last asked for, from which the next is one step. Zeroed at first. */
typedef struct Bookmark {
    int page, pages;
    uint64_t directory;
} Bookmark;

/* Readers move the bookmark even through a const pointer, so each thread needs its own copy. */
typedef struct Probe {
    const uint8_t *bytes; /* the whole file, borrowed */
    size_t size;
    FileType type;
    Bookmark bookmark;
    bool wants_ids;    /* a codec is to give a palette's indices, and make no colour transparent */
    bool like_pillow;  /* a JPEG's CMYK becomes RGB by Pillow's formula, and not by OpenCV's */
    bool is_reference; /* as in CodecOptions */
} Probe;

/* Fails if the bytes are of no known type. */
imgpipe_status probe_bytes(const uint8_t *bytes, size_t size, Probe *probe);

/* An unsigned field of `width` bytes, or 0 if it lies outside the file. */
uint64_t probe_field(const Probe *probe, uint64_t at, size_t width, bool big_endian);

#endif
