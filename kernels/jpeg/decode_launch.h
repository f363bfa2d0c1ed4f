/* The JPEG decoder's kernels, as the C side sees them. A job points to device memory. */
#ifndef KERNELS_JPEG_DECODE_LAUNCH_H
#define KERNELS_JPEG_DECODE_LAUNCH_H

#include <cuda_runtime_api.h>

#include "kernels/jpeg/colour.h"
#include "kernels/jpeg/entropy.h"
#include "src/base/box.h"
#include "src/base/format.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A span is the subsequences of one block of threads. */
enum { SPAN = 184 };

/* A reader's state between two subsequences. Readers that agree on one agree from there on. */
typedef uint32_t Handover;

typedef struct BlockStart {
    uint32_t bit; /* of the stream, where the block begins */
    uint32_t dc;  /* the sum of its plane's earlier differences in that subsequence; it may wrap */
} BlockStart;

/* Twice the bit where a block of an AC scan begins, and 1 more unless it is in an empty run. */
typedef uint32_t BandStart;

typedef struct JpegScanJob {
    ScanLayout layout;
    Bitstream stream;
    const HuffmanSpec *specs; /* all TABLE_COUNT */
    ScanTables *tables;
    uint32_t first_span; /* of all the file's scans that synchronise */
    uint32_t refined;    /* the blocks that later refinements may go on with; starts as 0 */
    /* For each subsequence. The counts and sums become those of all earlier subsequences. */
    Handover *entries, *exits;
    uint32_t *block_counts, *dc_sums[MAX_PLANES];
    /* For each block. */
    BlockStart *starts;
    BandStart *band_starts;
} JpegScanJob;

typedef struct JpegPlaneJob {
    Box blocks; /* that the region needs */
    int side;   /* of a block, in samples */
    uint32_t pitch;
    uint8_t *samples;
    CoefficientSet *nonzero; /* for each block of a progressive file */
} JpegPlaneJob;

typedef struct JpegDecodeJob {
    JpegFrame frame;
    bool is_progressive;
    JpegScanJob *scans;
    uint32_t scan_count, spans, refinements;
    uint32_t refinements_begun; /* starts as 0 */
    /* In 16-byte vectors: all the scans' streams, and all the memory that must start as 0. */
    void *streams, *marks;
    uint32_t stream_vectors, mark_vectors;
    JpegPlaneJob planes[MAX_PLANES];
    Chroma chroma;
    Box region;          /* as stored; it begins at multiples of 8 */
    uint32_t *irregular; /* starts as 0 */
    imgpipe_view to;
    int orientation;
} JpegDecodeJob;

/* The jobs come twice: the kernels read `jobs`, and the launchers size their grids by `staged`. */
typedef struct JpegDecodeLaunch {
    JpegDecodeJob *jobs;
    const JpegDecodeJob *staged;
    unsigned count;
} JpegDecodeLaunch;

/* In their order. */
cudaError_t launch_jpeg_prepare(const JpegDecodeLaunch *batch, cudaStream_t stream);
cudaError_t launch_jpeg_locate(const JpegDecodeLaunch *batch, cudaStream_t stream);
cudaError_t launch_jpeg_refine(const JpegDecodeLaunch *batch, cudaStream_t stream);
cudaError_t launch_jpeg_blocks(const JpegDecodeLaunch *batch, cudaStream_t stream);
cudaError_t launch_jpeg_paint(const JpegDecodeLaunch *batch, cudaStream_t stream);

#ifdef __cplusplus
}

/* The largest that `measure` gives for any job. */
template <typename Function>
static unsigned largest(const JpegDecodeLaunch *batch, Function measure)
{
    size_t most = 0;
    for (unsigned i = 0; i < batch->count; i++)
        most = size_max(most, measure(batch->staged[i]));
    return (unsigned)most;
}
#endif

#endif
