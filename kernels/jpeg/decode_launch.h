/* The JPEG decoder's kernels, as the C side sees them. A job points to device memory. */
#ifndef KERNELS_JPEG_DECODE_LAUNCH_H
#define KERNELS_JPEG_DECODE_LAUNCH_H

#include <cuda_runtime_api.h>

#include "kernels/jpeg/entropy.h"
#include "src/base/format.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct JpegDecodeJob {
    JpegFrame frame;
    Bitstream stream;
    const HuffmanTable *tables;
    /* For each subsequence. The counts and sums become those of all earlier subsequences. */
    Handover *entries, *exits;
    uint32_t *block_counts, *dc_sums[MAX_PLANES];
    BlockStart *starts;
    uint8_t *planes[MAX_PLANES];
    uint32_t *irregular; /* starts as 0 */
    imgpipe_view to;
    int orientation;
} JpegDecodeJob;

/* The jobs come twice: the kernels read `jobs`, and the launchers size their grids by `staged`. */
typedef struct JpegDecodeLaunch {
    const JpegDecodeJob *jobs, *staged;
    unsigned count;
} JpegDecodeLaunch;

cudaError_t launch_jpeg_locate(const JpegDecodeLaunch *batch, cudaStream_t stream);
cudaError_t launch_jpeg_pixels(const JpegDecodeLaunch *batch, cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
