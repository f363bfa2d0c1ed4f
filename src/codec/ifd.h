/* Image file directories, which TIFF files and Exif are both made of. No read strays outside. */
#ifndef CODEC_IFD_H
#define CODEC_IFD_H

#include "src/base/buffer.h"
#include "src/base/bytes.h"

enum { IFD_UTF8 = 129 }; /* a type of text that only Exif has */

/* Directories and entries are known by their offsets, and 0 stands for none. */
typedef struct IfdFile {
    const Buffer *bytes;
    bool big_endian;
    size_t word;       /* the size of an offset */
    size_t count_size; /* that of the number which begins a directory */
    size_t entry_size;
} IfdFile;

typedef struct IfdEntry {
    unsigned tag, type;
    uint64_t count, at, size; /* of its values */
} IfdEntry;

/* With offsets of 32 bits, whatever the header's version says. */
static inline IfdFile ifd_classic_file(const Buffer *bytes)
{
    return (IfdFile){bytes, bytes->size && *bytes->data == 'M', 4, 2, 12};
}

/* Classic, or BigTIFF. */
IfdFile ifd_file(const Buffer *bytes);

static inline bool ifd_holds(const IfdFile *in, uint64_t at, uint64_t size)
{
    return at <= in->bytes->size && size <= in->bytes->size - at;
}

/* 0 if it lies outside. */
HOST_DEVICE uint64_t ifd_get(const IfdFile *in, uint64_t at, size_t size)
{
    return ifd_holds(in, at, size) ? load_number(in->bytes->data + at, size, in->big_endian) : 0;
}

/* It must lie inside. */
void ifd_put(const IfdFile *in, uint64_t at, size_t size, uint64_t value);

static inline uint64_t ifd_first(const IfdFile *in)
{
    return ifd_get(in, in->word, in->word);
}

static inline uint64_t ifd_entry_offset(const IfdFile *in, uint64_t directory, size_t index)
{
    return directory + in->count_size + index * in->entry_size;
}

size_t ifd_count(const IfdFile *in, uint64_t directory);

/* Where the offset of the next directory lies. */
uint64_t ifd_link(const IfdFile *in, uint64_t directory);

IfdEntry ifd_entry(const IfdFile *in, uint64_t directory, size_t index);

/* The offset of the tag's entry, which lies wholly inside; or 0. */
uint64_t ifd_seek(const IfdFile *in, uint64_t directory, unsigned tag);

/* All 0 if there is none, or its values lie outside. */
IfdEntry ifd_find(const IfdFile *in, uint64_t directory, unsigned tag);

/* 0 unless it has exactly one value. */
uint64_t ifd_number(const IfdFile *in, IfdEntry entry);

#endif
