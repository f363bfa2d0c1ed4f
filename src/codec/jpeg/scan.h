/* The host's share of a JPEG that the GPU codes: everything around the scan's bits. */
#ifndef CODEC_JPEG_SCAN_H
#define CODEC_JPEG_SCAN_H

#include "kernels/jpeg/emit.h"
#include "kernels/jpeg/entropy.h"
#include "src/codec/jpeg/jpeg.h"

/* ---- Reading ---- */

/* A Huffman table as the file gives it: how many codes have each length, and their symbols. */
typedef struct HuffmanSpec {
    uint8_t counts[LONGEST_CODE + 1], symbols[256];
} HuffmanSpec;

typedef struct JpegScan {
    JpegFrame frame;
    HuffmanSpec specs[TABLE_COUNT];
    const uint8_t *data; /* from the first coded byte to the file's end, borrowed */
    size_t size;
} JpegScan;

/* Returns false for a file that is not of the plain kind that the GPU decodes. */
bool jpeg_scan_find(const JpegReader *reader, JpegScan *scan);

void jpeg_scan_tables(const JpegScan *scan, HuffmanTable tables[TABLE_COUNT]);

/* The most bytes that the scan's Bitstream takes, padding included. */
size_t jpeg_scan_bound(const JpegScan *scan);

/* Makes the Bitstream's words and ends. Returns its subsequences, or 0 if the markers are
 * irregular. */
uint32_t jpeg_scan_unstuff(const JpegScan *scan, uint8_t *words, uint32_t *ends);

/* ---- Writing ---- */

/* The tables of the files that we write at this quality, where 0 is the default. */
imgpipe_status jpeg_coding(int quality, JpegCoding *coding);

/* Writes all that comes before the scan. */
imgpipe_status jpeg_file_start(Buffer *bytes, imgpipe_shape shape, const Encoding *encoding);

/* Adds the scan, whose last byte it pads in place, and the end marker. */
imgpipe_status jpeg_file_end(Buffer *bytes, uint8_t *scan, uint64_t bits);

#endif
