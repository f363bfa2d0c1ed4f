/* Builds directories from the entries of others, in either byte order. */
#ifndef CODEC_IFD_COPY_H
#define CODEC_IFD_COPY_H

#include "src/codec/ifd.h"

enum { IFD_MOST_COPIED = 200 }; /* of a directory's entries; Exif defines fewer */

typedef struct IfdCopy {
    IfdFile from, to;
    Buffer *bytes; /* of `to` */
    size_t budget; /* for more values; entries that exceed it are left out */
} IfdCopy;

/* Appends zeros, at an even offset. */
imgpipe_status ifd_add_space(Buffer *bytes, size_t size, uint64_t *at);

/* An empty one, with room for so many entries. */
imgpipe_status ifd_add_directory(IfdCopy *copy, size_t entries, uint64_t *directory);

/* In the order of the tags. `value` fills the last field: a LONG, or the offset of the values. */
void ifd_add_entry(const IfdFile *to, uint64_t directory, IfdEntry entry, uint64_t value);

/* With its values. One that leads to a directory, or out of the file, is left out. */
imgpipe_status ifd_copy_entry(IfdCopy *copy, IfdEntry entry, uint64_t directory);

/* Appends the directory that `tag` leads to. `offset` is where, or 0 if there is none. */
imgpipe_status ifd_copy_subdirectory(IfdCopy *copy, uint64_t parent, unsigned tag,
                                     uint64_t *offset);

/* The same, and adds an entry for it to `directory`. */
imgpipe_status ifd_copy_link(IfdCopy *copy, uint64_t parent, unsigned tag, uint64_t directory);

#endif
