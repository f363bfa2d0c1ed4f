/* The host's share of a JPEG that our kernels code: everything around the scan's bits. */
#ifndef CODEC_JPEG_SCAN_H
#define CODEC_JPEG_SCAN_H

#include "kernels/jpeg/emit.h"
#include "kernels/jpeg/entropy.h"
#include "src/codec/jpeg/jpeg.h"

/* ---- Reading ---- */

typedef struct JpegScan {
    JpegFrame frame;
    ScanLayout layout;
    HuffmanSpec specs[TABLE_COUNT];
    const uint8_t *data; /* from the first coded byte to the file's end, borrowed */
    size_t size;
} JpegScan;

/* Returns false for a file that is not one baseline scan of the plain kind that the GPU decodes. */
bool jpeg_scan_find(const JpegReader *reader, JpegScan *scan);

/* The most bytes that the scan's Bitstream takes, padding included. */
size_t jpeg_scan_bound(const JpegScan *scan);

/*
 * Makes the Bitstream's ends, and its bytes in the file's order. Returns its subsequences, or 0 if
 * the markers are irregular. Leaves the scan's data at the marker that follows.
 */
uint32_t jpeg_scan_unstuff(JpegScan *scan, uint8_t *words, uint32_t *ends);

/* Leaves the data there too, and does no more. Returns false if there is none. */
bool jpeg_scan_skip(JpegScan *scan);

/* Encoders write about ten scans. A file with more than this is left to libjpeg. */
enum { MAX_PROGRESSIVE_SCANS = 64 };

/* Keeps a stream's bit positions within 31 bits. */
enum { MAX_STREAM_SIZE = 1 << 28 };

/* A file's scans, one after the other. */
typedef struct JpegScans {
    JpegScan scan;
    int count; /* so far */
    /* The rest is only for a progressive file. */
    int ids[MAX_PLANES];
    uint32_t restart_interval;
    HuffmanSpec defined[2][NUM_HUFF_TBLS];   /* DC, then AC; without codes if not defined */
    int8_t low_bits[MAX_PLANES][BLOCK_AREA]; /* the lowest that is given so far, or -1 */
} JpegScans;

/* Finds the first scan. Returns false for a file of a kind that the GPU does not decode. */
bool jpeg_scans_start(const JpegReader *reader, JpegScans *scans);

typedef enum ScanOutcome { SCANS_GO_ON, SCANS_ARE_WHOLE, SCANS_ARE_IRREGULAR } ScanOutcome;

/* Finds the next, once the scan is unstuffed or skipped. A whole file gives every bit of all. */
ScanOutcome jpeg_scans_next(JpegScans *scans);

/* ---- For both kinds of file ---- */

bool jpeg_frame_find(const struct jpeg_decompress_struct *info, JpegFrame *frame);

/* Takes 16 counts. Returns false for more codes than a length has. */
bool jpeg_spec_read(const uint8_t *counts, const uint8_t *symbols, HuffmanSpec *spec);

/* A scan's planes, and their DC and AC tables, which are NULL where it uses none. */
typedef struct ScanPlanes {
    bool has[MAX_PLANES];
    const HuffmanSpec *specs[2][MAX_PLANES];
} ScanPlanes;

/* Completes a scan that has its frame, its kind and its band. */
bool jpeg_scan_lay_out(JpegScan *scan, const ScanPlanes *planes, uint32_t restart_interval);

/* ---- Writing ---- */

/* The tables of the files that we write at this quality, where 0 is the default. */
imgpipe_status jpeg_coding(int quality, JpegCoding *coding);

/* The same for an open writer; and the headers that it has yet to write. */
void jpeg_writer_coding(const JpegWriter *writer, JpegCoding *coding);
imgpipe_status jpeg_writer_headers(JpegWriter *writer);

/* Writes all that comes before the scan. */
imgpipe_status jpeg_file_start(Buffer *bytes, imgpipe_shape shape, const Encoding *encoding);

/* Adds a part of the scan, with stuffing. */
imgpipe_status jpeg_file_add(Buffer *bytes, const uint8_t *scan, size_t size);

/* Adds the rest of the scan, whose last byte it pads in place, and the end marker. */
imgpipe_status jpeg_file_end(Buffer *bytes, uint8_t *scan, uint64_t bits);

#endif
