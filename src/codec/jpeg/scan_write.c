#include "src/codec/jpeg/scan.h"

#include <string.h>

#include "src/base/error.h"

static void list_codes(const JHUFF_TBL *table, uint32_t *codes)
{
    uint32_t code = 0, rank = 0;
    for (uint32_t length = 1; length <= LONGEST_CODE; length++, code *= 2)
        for (int i = 0; i < table->bits[length]; i++)
            codes[table->huffval[rank++]] = code++ << 8 | length;
}

void jpeg_writer_coding(const JpegWriter *writer, JpegCoding *coding)
{
    const struct jpeg_compress_struct *info = &writer->info;
    *coding = (JpegCoding){0};
    for (int i = 0; i < 2; i++) {
        for (int k = 0; k < BLOCK_AREA; k++)
            coding->quantisers[i][k] =
                quantiser_make(info->quant_tbl_ptrs[i]->quantval[zigzag_place(k)]);
        list_codes(info->dc_huff_tbl_ptrs[i], coding->codes[i].dc);
        list_codes(info->ac_huff_tbl_ptrs[i], coding->codes[i].ac);
    }
}

imgpipe_status jpeg_coding(int quality, JpegCoding *coding)
{
    const Encoding encoding = {FILE_JPEG, quality, .metadata = &(Metadata){0}};
    Buffer unwanted = {0};
    JpegWriter writer;
    const imgpipe_status status =
        jpeg_writer_open(&writer, (imgpipe_shape){1, 1, IMGPIPE_RGB8}, &encoding, &unwanted);
    if (!status)
        jpeg_writer_coding(&writer, coding);
    jpeg_writer_close(&writer);
    buffer_free(&unwanted);
    return status;
}

imgpipe_status jpeg_writer_headers(JpegWriter *writer)
{
    if (setjmp(writer->trap.escape))
        return writer->trap.status;
    jpeg_write_scanlines(&writer->info, NULL, 0);
    return IMGPIPE_OK;
}

imgpipe_status jpeg_file_start(Buffer *bytes, imgpipe_shape shape, const Encoding *encoding)
{
    JpegWriter writer;
    imgpipe_status status = jpeg_writer_open(&writer, shape, encoding, bytes);
    if (!status)
        status = jpeg_writer_headers(&writer);
    jpeg_writer_close(&writer);
    return status;
}

/* A 0 follows each 0xff, so that it can't be taken for a marker. */
static uint8_t *stuff(uint8_t *to, const uint8_t *from, const uint8_t *end)
{
    for (const uint8_t *mark; (mark = memchr(from, 0xff, (size_t)(end - from))); from = mark + 1) {
        to = mempcpy(to, from, (size_t)(mark - from) + 1);
        *to++ = 0;
    }
    return mempcpy(to, from, (size_t)(end - from));
}

imgpipe_status jpeg_file_add(Buffer *bytes, const uint8_t *scan, size_t size)
{
    enum { PART_SIZE = 1 << 16 }; /* so that room for the worst case is not twice the file */
    TRY(buffer_reserve(bytes, size + size / 64 + PART_SIZE));
    for (size_t done = 0; done < size; done += PART_SIZE) {
        const size_t part = size_min(size - done, PART_SIZE);
        TRY(buffer_reserve(bytes, 2 * part));
        bytes->size = (size_t)(stuff(bytes->data + bytes->size, scan + done, scan + done + part) -
                               bytes->data);
    }
    return IMGPIPE_OK;
}

imgpipe_status jpeg_file_end(Buffer *bytes, uint8_t *scan, uint64_t bits)
{
    const size_t size = ceil_div(bits, 8);
    if (bits % 8)
        scan[size - 1] |= 0xff >> bits % 8;
    TRY(jpeg_file_add(bytes, scan, size));
    return buffer_append(bytes, (const uint8_t[]){0xff, JPEG_EOI}, 2);
}
