#include "src/codec/png/write.h"
#include "src/cuda/codecs.h"

static size_t count_chunks(imgpipe_shape shape, bool bilevel)
{
    return ceil_div(png_line_size(shape, bilevel) * (size_t)shape.height, DEFLATE_BLOCK_SIZE);
}

static imgpipe_status write_file(Buffer *bytes, const Encoding *encoding, const EncodeJob *job,
                                 uint8_t *coded)
{
    TRY(png_file_start(bytes, job->from.shape, encoding));
    const size_t start = bytes->size;
    TRY(buffer_append(bytes, coded, ceil_div(job->bits, 8)));
    return png_file_end(bytes, start, job->adler);
}

const CudaEncoder cuda_png_encoder = {
    .type = FILE_PNG,
    .chunk_scratch = sizeof(DeflateChunk),
    .chunk_capacity = DEFLATE_BLOCK_SIZE * 9 / 8 + HEADER_WORDS * 4,
    .count_chunks = count_chunks,
    .launch_count = launch_png_count,
    .launch_write = launch_png_write,
    .write_file = write_file,
};
