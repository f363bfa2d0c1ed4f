/* A PNG's lines, filtered and deflated a block at a time while they are in the cache. */
#include "src/codec/png/write.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/png/filter.h"
#include "kernels/png/pack.h"
#include "src/base/error.h"

typedef struct PngWriter {
    const PngPackKernels *kernels;
    const imgpipe_view *image;
    bool bilevel;
    size_t row_size;
    uint8_t *rows[2]; /* packed masks take turns here; the second starts as the zeros above row 0 */
    uint8_t *lines;   /* not yet deflated, after one byte that has been */
    size_t filled;
    BitSink sink;
    uint32_t adler;
} PngWriter;

static void add_line(PngWriter *writer, int y)
{
    const imgpipe_view *image = writer->image;
    const imgpipe_format format = image->shape.format;
    uint8_t *line = writer->lines + writer->filled;
    *line++ = png_filter_for(writer->bilevel);
    writer->filled += 1 + writer->row_size;
    if (writer->bilevel) {
        uint8_t *row = writer->rows[y % 2];
        writer->kernels->pack_mask(row, view_row(image, y), (size_t)image->shape.width);
        writer->kernels->filter_up(line, row, writer->rows[(y + 1) % 2], writer->row_size);
        return;
    }
    writer->kernels->filter_paeth(line, view_row(image, y),
                                  y ? view_row(image, y - 1) : writer->rows[1], writer->row_size,
                                  (size_t)format_pixel_size(format));
    /* A filter treats the two bytes of a sample apart, so they can be put in order after it. */
    for (size_t i = 0; format_is_16bit(format) && i < writer->row_size; i += 2) {
        uint16_t sample;
        memcpy(&sample, line + i, 2);
        sample = htobe16(sample);
        memcpy(line + i, &sample, 2);
    }
}

/* Deflates the whole blocks, and after the last line the rest too. */
static imgpipe_status drain(PngWriter *writer, bool is_end, Buffer *bytes)
{
    size_t done = 0;
    while (writer->filled - done >= (is_end ? 1 : DEFLATE_BLOCK_SIZE)) {
        const uint8_t *block = writer->lines + done;
        const size_t size = size_min(writer->filled - done, DEFLATE_BLOCK_SIZE);
        done += size;
        TRY(buffer_reserve(bytes, DEFLATE_BLOCK_BOUND));
        writer->sink.next = bytes->data + bytes->size;
        writer->kernels->deflate_block(&writer->sink, block, (int)size,
                                       is_end && done == writer->filled);
        bytes->size = (size_t)(writer->sink.next - bytes->data);
        writer->adler = libdeflate_adler32(writer->adler, block, size);
    }
    writer->filled -= done;
    memmove(writer->lines - 1, writer->lines + done - 1, done ? writer->filled + 1 : 0);
    return IMGPIPE_OK;
}

static imgpipe_status write_file(PngWriter *writer, const Encoding *encoding, Buffer *bytes)
{
    TRY(png_file_start(bytes, writer->image->shape, encoding));
    const size_t start = bytes->size;
    for (int y = 0; y < writer->image->shape.height; y++) {
        add_line(writer, y);
        TRY(drain(writer, y + 1 == writer->image->shape.height, bytes));
    }
    bytes->size += writer->sink.count > 0; /* the sink has stored its part of a byte already */
    return png_file_end(bytes, start, writer->adler);
}

imgpipe_status png_encode_with(Isa isa, const imgpipe_view *image, const Encoding *encoding,
                               Buffer *bytes)
{
    static const PngPackKernels *const kernels[ISA_COUNT] = EACH_ISA(&png_pack);
    const size_t line_size = png_line_size(image->shape, encoding->bilevel);
    uint8_t *memory = calloc(3 * line_size + 1 + DEFLATE_BLOCK_SIZE + DEFLATE_OVERREAD, 1);
    if (!memory)
        return fail_memory();
    PngWriter writer = {.kernels = kernels[isa],
                        .image = image,
                        .bilevel = encoding->bilevel,
                        .row_size = line_size - 1,
                        .rows = {memory, memory + line_size},
                        .lines = memory + 2 * line_size + 1,
                        .adler = 1};
    const imgpipe_status status = write_file(&writer, encoding, bytes);
    free(memory);
    return status;
}

imgpipe_status png_encode(const imgpipe_image *image, const Encoding *encoding, Buffer *bytes)
{
    return png_encode_with(isa_best(), &image->view, encoding, bytes);
}
