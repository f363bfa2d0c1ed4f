/* What the GPU's decoders for PNG and TIFF share: their memory, and the launches. */
#ifndef CUDA_LOSSLESS_H
#define CUDA_LOSSLESS_H

#include "kernels/lossless/job.h"
#include "src/cuda/codecs.h"

typedef struct LosslessRecord {
    DecodeRecord base;
    /* Its numbers come from `open`. Until write_job, its pointers are into the staging buffer. */
    LosslessJob job;
    uint32_t palette[PALETTE_SIZE];
} LosslessRecord;

/* Sets the record's two sizes, and its inflation, from the job's other numbers. */
void lossless_measure(LosslessRecord *record);

/* It is left to `stage` to fill in the coded data, the strips and the chunks. */
void lossless_take_staging(DecodeRecord *record, const DecodeRecord *previous, Arena *staging);

void lossless_write_job(Cuda *cuda, const DecodeRecord *record, void *staged);

/* From the coded data to pixels, for files of one type. */
cudaError_t lossless_launch(const void *jobs, const void *staged, unsigned count,
                            cudaStream_t stream);

/* For the zlib stream from `begin` to `end` of the staged data. False if it is not sound. */
bool strip_from_zlib(CodedStrip *strip, const uint8_t *coded, uint32_t begin, uint32_t end);

#endif
