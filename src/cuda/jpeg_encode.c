#include "src/codec/jpeg/scan.h"
#include "src/cuda/codecs.h"

static size_t count_chunks(imgpipe_shape shape, bool bilevel)
{
    (void)bilevel;
    return ceil_div(emit_blocks(shape), CHUNK_BLOCKS);
}

static imgpipe_status write_tables(const CodecOptions *options, void *tables)
{
    return jpeg_coding(options->quality, tables);
}

static imgpipe_status write_file(Buffer *bytes, const Encoding *encoding, const EncodeJob *job,
                                 uint8_t *coded)
{
    TRY(jpeg_file_start(bytes, job->from.shape, encoding));
    return jpeg_file_end(bytes, coded, job->bits);
}

const CudaEncoder cuda_jpeg_encoder = {
    .type = FILE_JPEG,
    .chunk_scratch = JPEG_CHUNK_SCRATCH,
    /* Noise at quality 100 stays just below 14 bits for each sample. */
    .chunk_capacity = CHUNK_BLOCKS * BLOCK_AREA * 14 / 8,
    .tables_size = sizeof(JpegCoding),
    .count_chunks = count_chunks,
    .write_tables = write_tables,
    .launch_count = launch_jpeg_count,
    .launch_write = launch_jpeg_write,
    .write_file = write_file,
};
