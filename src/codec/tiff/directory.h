/*
 * TIFF's directories, read without libtiff, which loads a whole one to tell what it is for, takes
 * a cut chain for a short one, and has no way to carry Exif across.
 */
#ifndef CODEC_TIFF_DIRECTORY_H
#define CODEC_TIFF_DIRECTORY_H

#include <stdbool.h>

#include "src/base/buffer.h"
#include "src/codec/probe.h"

enum { TIFF_PAGE_LIMIT = 65535 };

typedef struct TiffPage {
    uint64_t directory;
    int pages;       /* of the whole file */
    bool is_reduced; /* the file has nothing but thumbnails, so the first stands as its page */
} TiffPage;

/*
 * Fails if the chain of directories, or a value of this page's, is not all there, or if the file
 * asks for work out of all proportion. Pages that are taken in order cost constant time each.
 */
imgpipe_status tiff_find_page(const Probe *probe, int page, TiffPage *found);

/*
 * Adding a page without walking the chain. Between the two calls the file seems to have no pages,
 * and is given one. A file of several then ends with a word that tells where its last link lies.
 */
typedef struct TiffChain {
    uint64_t first, last_link;
} TiffChain;

TiffChain tiff_hide_pages(Buffer *file);
imgpipe_status tiff_join_pages(Buffer *file, TiffChain earlier);

/*
 * For OpenCV, which in 4.6 reads and writes only one page in memory, and always orients it. The
 * first makes `page` the file's first, with orientation 1. The second takes two files that OpenCV
 * wrote.
 */
imgpipe_status tiff_select_page(Buffer *file, int page);
imgpipe_status tiff_append_page(Buffer *file, const Buffer *page);

bool tiff_has_tag(const Buffer *file, uint64_t directory, unsigned tag);

/* Gathers a page's Exif as it would be in a JPEG, with orientation 1, into an empty Buffer. */
imgpipe_status tiff_extract_exif(const Buffer *file, uint64_t directory, Buffer *exif);

/* Appends a tag's values as they are stored, whatever type they claim. */
imgpipe_status tiff_extract_bytes(const Buffer *file, uint64_t directory, unsigned tag, Buffer *to);

/* The texts of Exif's first directory, which are a page's own tags in TIFF. Sorted. */
enum { TIFF_TEXT_TAG_COUNT = 7 };
extern const uint16_t TIFF_TEXT_TAGS[TIFF_TEXT_TAG_COUNT];

/* NULL if the Exif has no such text. */
const char *tiff_exif_text(const Buffer *exif, unsigned tag);

/* Appends the directory that Exif's `tag` leads to. `offset` is where, or 0 if there is none. */
imgpipe_status tiff_embed_exif(Buffer *file, const Buffer *exif, unsigned tag, uint64_t *offset);

#endif
