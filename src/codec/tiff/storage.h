/* A page's strips or tiles, for a decoder other than libtiff. */
#ifndef CODEC_TIFF_STORAGE_H
#define CODEC_TIFF_STORAGE_H

#include "src/codec/tiff/tiff.h"

typedef struct TiffStorage {
    bool is_tiled, has_predictor;
    uint32_t count;                 /* of blocks */
    size_t pitch, block_size, size; /* of a row, a block and all, once they are decompressed */
    size_t coded_size;
} TiffStorage;

typedef struct TiffExtent {
    const uint8_t *data; /* in the file; NULL if the block is not sound */
    size_t size;
} TiffExtent;

/* False unless the page is sound, in LZW, Deflate or no compression, and has plain samples. */
bool tiff_find_storage(const TiffReader *reader, TiffStorage *storage);

TiffExtent tiff_storage_block(const TiffReader *reader, const TiffStorage *storage, uint32_t index);

/* Of such a page: whether a sample must be looked up, and the pixel for each, red lowest. */
bool tiff_needs_palette(const TiffReader *reader);
imgpipe_status tiff_list_palette(TiffReader *reader, uint32_t *palette);

#endif
