/* Baseline JPEG scans on the CPU, with libjpeg's pixels and bytes. docs/codecs.md tells how. */
#ifndef KERNELS_CPU_JPEG_JPEG_H
#define KERNELS_CPU_JPEG_JPEG_H

#include "kernels/cpu/isa.h"
#include "kernels/jpeg/emit.h"
#include "kernels/jpeg/entropy.h"
#include "src/base/box.h"
#include "src/base/view.h"

typedef struct ScanDecoding {
    const JpegFrame *frame;
    const ScanLayout *layout;
    const HuffmanSpec *specs;
    Bitstream stream; /* with its bytes in the file's order */
    int reduction;
    imgpipe_view to; /* gray or RGB, of the reduced size */
    Box region;      /* of that; other pixels may be left unset */
} ScanDecoding;

/* Scratch must be aligned to a cache line. */
typedef struct JpegDecodeKernels {
    size_t (*scratch_size)(const JpegFrame *frame);
    /* Returns false for what a sound encoder never writes. */
    bool (*decode)(const ScanDecoding *job, void *scratch);
} JpegDecodeKernels;

extern const JpegDecodeKernels jpeg_decoder_portable, jpeg_decoder_avx2, jpeg_decoder_avx512;

/* A scan in the making, without stuffing. */
typedef struct ScanOutput {
    uint8_t *next; /* which already holds the pending bits */
    uint64_t bits; /* the lowest are pending */
    uint32_t pending;
} ScanOutput;

/* The most that a row of MCUs adds to it: 64 symbols of 27 bits a block, and a store's excess. */
static inline size_t mcu_row_bound(imgpipe_shape shape)
{
    return (size_t)emit_mcus_across(shape) * MCU_BLOCKS * (BLOCK_AREA * 27 / 8) + 16;
}

typedef struct JpegEncodeKernels {
    size_t scratch_size;
    void (*start)(void *scratch, const JpegCoding *coding);
    /* Adds the row of MCUs that begins at y, and returns where the next one does. */
    int (*encode_row)(void *scratch, const imgpipe_view *from, int y, ScanOutput *output);
} JpegEncodeKernels;

extern const JpegEncodeKernels jpeg_encoder_portable, jpeg_encoder_avx2, jpeg_encoder_avx512;

#endif
