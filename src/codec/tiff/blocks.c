/* Decompressing a page's strips or tiles: into the image where they fit it, or else beside it. */
#include "src/codec/tiff/tiff.h"

#include <libdeflate.h>
#include <string.h>

/* A larger strip is converted row by row. Others are not, as some writers let runs cross rows. */
enum { LARGEST_WHOLE_STRIP = 8 << 20 };

typedef struct Blocks {
    TiffReader *reader;
    TIFF *tiff;
    struct libdeflate_decompressor *inflater; /* NULL if libtiff decompresses */
    Buffer stored, scratch;
} Blocks;

/* Of one plane of a block. 0 if it overflows. */
static uint64_t stored_size(const TiffReader *reader, uint32_t rows)
{
    TIFF *tiff = reader->file.tiff;
    return TIFFIsTiled(tiff) ? TIFFVTileSize64(tiff, rows) : TIFFVStripSize64(tiff, rows);
}

/* A tile is whole, but a strip ends with the image. */
static uint64_t block_size(const TiffReader *reader)
{
    return stored_size(reader, TIFFIsTiled(reader->file.tiff)
                                   ? reader->block_height
                                   : size_min(reader->block_height, reader->header.shape.height));
}

static bool is_in_proportion(const TiffReader *reader)
{
    enum { WIDEST_SAMPLE_RATIO = 4 };
    const uint64_t size = block_size(reader);
    return size && size <= TIFF_OVERHANG + WIDEST_SAMPLE_RATIO * shape_size(reader->header.shape);
}

imgpipe_status tiff_check_blocks(TiffReader *reader)
{
    TIFF *tiff = reader->file.tiff;
    const bool tiled = TIFFIsTiled(tiff);
    const imgpipe_shape shape = reader->header.shape;
    if (!is_in_proportion(reader))
        return tiff_refuse(IMGPIPE_ERROR_LIMIT, "its %s are out of proportion to its %dx%d pixels",
                           tiled ? "tiles" : "strips", shape.width, shape.height);
    const uint32_t count = tiled ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t at = TIFFGetStrileOffset(tiff, i), length = TIFFGetStrileByteCount(tiff, i);
        if (at > reader->bytes.size || length > reader->bytes.size - at)
            return tiff_cut_short();
        /* Old-style JPEG has another tag that may say where the data is. */
        if ((!at || !length) && reader->compression != COMPRESSION_OJPEG)
            return tiff_refuse(IMGPIPE_ERROR_DAMAGED, "%s %u is missing", tiled ? "tile" : "strip",
                               i);
    }
    return IMGPIPE_OK;
}

/* ---- Deflate, whose checksum libtiff skips when damage makes a block come out too long ---- */

static unsigned predictor_of(TIFF *tiff)
{
    return tiff_tag_or(tiff, TIFFTAG_PREDICTOR, PREDICTOR_NONE);
}

static bool can_inflate(const TiffReader *reader)
{
    TIFF *tiff = reader->file.tiff;
    if (!tiff_is_deflate(reader))
        return false;
    const unsigned fill_order = tiff_tag_or(tiff, TIFFTAG_FILLORDER, FILLORDER_MSB2LSB);
    const unsigned predictor = predictor_of(tiff);
    return fill_order == FILLORDER_MSB2LSB && reader->bits <= 16 &&
           (predictor == PREDICTOR_NONE ||
            (predictor == PREDICTOR_HORIZONTAL && reader->bits % 8 == 0 && reader->band == 1));
}

static imgpipe_status inflate(Blocks *self, uint32_t block, uint8_t *to, size_t size)
{
    const uint8_t *from = self->reader->bytes.data + TIFFGetStrileOffset(self->tiff, block);
    const size_t length = TIFFGetStrileByteCount(self->tiff, block);
    size_t got = 0;
    enum libdeflate_result result =
        libdeflate_zlib_decompress(self->inflater, from, length, to, size, &got);
    if (result == LIBDEFLATE_INSUFFICIENT_SPACE) { /* it may have rows below the image */
        Buffer *all = &self->scratch;
        TRY(buffer_reset(all, size_min(stored_size(self->reader, self->reader->block_height),
                                       size + TIFF_OVERHANG)));
        result =
            libdeflate_zlib_decompress(self->inflater, from, length, all->data, all->size, &got);
        memcpy(to, all->data, size_min(got, size));
    }
    return result == LIBDEFLATE_SUCCESS && got >= size
               ? IMGPIPE_OK
               : tiff_refuse(IMGPIPE_ERROR_DAMAGED, "its compressed data is corrupt or ends early");
}

/* With a constant step, the sums stay in registers. */
HOST_DEVICE void add_up_bytes(uint8_t *row, size_t size, size_t step)
{
    uint8_t sums[4] = {0};
    for (size_t i = 0; i < size; i += step)
#pragma GCC unroll 4
        for (size_t c = 0; c < step; c++)
            row[i + c] = sums[c] += row[i + c];
}

static void undo_predictor(uint8_t *row, size_t size, size_t step, bool is_16bit)
{
    if (is_16bit)
        for (size_t i = step; i < size / 2; i++)
            ((uint16_t *)row)[i] += ((uint16_t *)row)[i - step];
    else if (step == 1)
        add_up_bytes(row, size, 1);
    else if (step == 3)
        add_up_bytes(row, size, 3);
    else
        for (size_t i = step; i < size; i++)
            row[i] += row[i - step];
}

static imgpipe_status inflate_rows(Blocks *self, uint32_t block, uint8_t *to, int rows)
{
    const TiffReader *reader = self->reader;
    const size_t size = stored_size(reader, rows), row_size = size / rows;
    TRY(inflate(self, block, to, size));
    if (reader->bits == 16 && TIFFIsByteSwapped(self->tiff))
        TIFFSwabArrayOfShort((uint16_t *)to, (tmsize_t)size / 2);
    if (predictor_of(self->tiff) == PREDICTOR_HORIZONTAL)
        for (int y = 0; y < rows; y++)
            undo_predictor(to + y * row_size, row_size, reader->planar ? 1 : reader->samples,
                           reader->bits == 16);
    return IMGPIPE_OK;
}

/* ---- Any compression ---- */

typedef struct Block {
    uint32_t number;
    int plane, x, y, width, height; /* the part that lies within the image */
} Block;

/* Fax and JPEG decoders may stop early without saying where, which a mark in the last row shows. */
enum { MARK = 0xa7 };

static bool is_marked(const uint8_t *row, size_t size)
{
    return !size || (*row == MARK && !memcmp(row, row + 1, size - 1));
}

/* All of the block's rows, or else the one that is `row` from its top. */
static imgpipe_status decompress(Blocks *self, const Block *block, int row, int rows, uint8_t *to)
{
    if (self->inflater && rows == block->height)
        return inflate_rows(self, block->number, to, rows);
    TIFF *tiff = self->tiff;
    const tmsize_t size = (tmsize_t)stored_size(self->reader, rows);
    TiffReader *reader = self->reader;
    const size_t marked =
        tiff_is_fax(reader) || reader->compression == COMPRESSION_JPEG ? size / rows : 0;
    const uint8_t *last_row = memset(to + size - marked, MARK, marked);
    reader->file.flaws = (TiffFlaws){0};
    const bool done = TIFFIsTiled(tiff) ? TIFFReadEncodedTile(tiff, block->number, to, size) == size
                      : rows == block->height
                          ? TIFFReadEncodedStrip(tiff, block->number, to, size) == size
                          : TIFFReadScanline(tiff, to, block->y + row, block->plane) > 0;
    return tiff_judge_block(reader, block->number, rows, done, !is_marked(last_row, marked));
}

static imgpipe_status place_rows(Blocks *self, const Block *block, int row, int rows,
                                 const imgpipe_view *image)
{
    TiffReader *reader = self->reader;
    const size_t band_size = stored_size(reader, reader->band);
    uint8_t *stored = self->stored.data;
    for (int y = 0; y < rows; y += reader->band, stored += band_size) {
        imgpipe_view part = *image;
        part.data = view_row(image, block->y + row + y) +
                    (size_t)block->x * format_pixel_size(image->shape.format);
        part.shape.width = block->width;
        part.shape.height = imin(reader->band, rows - y);
        TRY(tiff_place(reader, stored, block->plane, &part, &self->scratch));
    }
    return IMGPIPE_OK;
}

static bool is_in_place(const TiffReader *reader)
{
    return tiff_is_direct(reader) && reader->block_width == (uint32_t)reader->header.shape.width;
}

static bool can_split(const TiffReader *reader)
{
    return !is_in_place(reader) && !TIFFIsTiled(reader->file.tiff) && !reader->rgba.ycbcr &&
           reader->compression != COMPRESSION_JBIG && !tiff_is_fax(reader);
}

/* The other decoders may keep a whole block: as coefficients, as a window, or as it is. */
static bool decodes_as_it_goes(const TiffReader *reader)
{
    const unsigned method = reader->compression;
    return method <= COMPRESSION_LZW || method == COMPRESSION_PACKBITS || tiff_is_deflate(reader);
}

uint64_t tiff_scratch_size(const TiffReader *reader)
{
    enum { PER_COLUMN = 20 }; /* a fax's runs, or a band on its way to the image */
    if (!is_in_proportion(reader))
        return 0; /* it will be refused */
    const uint64_t block = block_size(reader);
    uint64_t size = (uint64_t)PER_COLUMN * reader->block_width;
    if (can_split(reader))
        size += size_min(block, size_max(LARGEST_WHOLE_STRIP, stored_size(reader, 1)));
    else if (!is_in_place(reader))
        size += block;
    if (!decodes_as_it_goes(reader))
        size += 2 * block;
    if (can_inflate(reader) && reader->header.shape.height % reader->block_height)
        size += size_min(size_min(stored_size(reader, reader->block_height), block + TIFF_OVERHANG),
                         TIFF_DEFLATE_RATIO * reader->bytes.size);
    return size;
}

static imgpipe_status read_block(Blocks *self, const Block *block, const imgpipe_view *image)
{
    const TiffReader *reader = self->reader;
    const bool in_place = is_in_place(reader);
    const int rows = can_split(reader) && stored_size(reader, block->height) > LARGEST_WHOLE_STRIP
                         ? 1
                         : block->height;
    if (!in_place)
        TRY(buffer_reset(&self->stored, stored_size(reader, rows)));
    for (int row = 0; row < block->height; row += rows) {
        uint8_t *to = in_place ? view_row(image, block->y + row) : self->stored.data;
        TRY(decompress(self, block, row, rows, to));
        if (!in_place)
            TRY(place_rows(self, block, row, rows, image));
    }
    return IMGPIPE_OK;
}

static imgpipe_status read_plane(Blocks *self, int plane, const imgpipe_view *image)
{
    const size_t width = image->shape.width, height = image->shape.height;
    const size_t across = self->reader->block_width, down = self->reader->block_height;
    uint32_t number = plane * ceil_div(width, across) * ceil_div(height, down);
    for (size_t y = 0; y < height; y += down)
        for (size_t x = 0; x < width; x += across) {
            const Block block = {
                number++, plane, x, y, size_min(across, width - x), size_min(down, height - y)};
            TRY(read_block(self, &block, image));
        }
    return IMGPIPE_OK;
}

imgpipe_status tiff_read_blocks(TiffReader *reader, const imgpipe_view *image)
{
    Blocks self = {.reader = reader, .tiff = reader->file.tiff};
    if (can_inflate(reader) && !(self.inflater = libdeflate_alloc_decompressor()))
        return fail_memory();
    /* What libtiff said of tags that it then did without is no fault of the pixels. */
    *reader->file.complaint = 0;
    reader->file.strict = true;
    imgpipe_status status = IMGPIPE_OK;
    for (int plane = 0; !status && plane < (reader->planar ? reader->samples : 1); plane++)
        if (plane < reader->colours || plane == reader->alpha)
            status = read_plane(&self, plane, image);
    libdeflate_free_decompressor(self.inflater);
    buffer_free(&self.stored);
    buffer_free(&self.scratch);
    return status;
}
