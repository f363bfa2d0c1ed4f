/* How a page is stored, if that is plain enough for the GPU's decoder. */
#include "src/codec/tiff/storage.h"

#include "src/codec/gpu.h"

static bool has_plain_samples(const TiffReader *reader)
{
    const unsigned bits = reader->bits;
    if (reader->samples == 1 && bits <= 8 && !(bits & (bits - 1)))
        return reader->sample_format == SAMPLEFORMAT_UINT &&
               reader->photometric <= PHOTOMETRIC_PALETTE;
    return tiff_is_direct(reader) && !reader->premultiplied &&
           reader->photometric != PHOTOMETRIC_MINISWHITE;
}

static bool has_plain_compression(const TiffReader *reader, TiffStorage *storage)
{
    TIFF *tiff = reader->file.tiff;
    const unsigned fill_order = tiff_tag_or(tiff, TIFFTAG_FILLORDER, FILLORDER_MSB2LSB);
    uint16_t predictor = PREDICTOR_NONE;
    if (reader->compression == COMPRESSION_LZW || tiff_is_deflate(reader))
        TIFFGetField(tiff, TIFFTAG_PREDICTOR, &predictor);
    else if (reader->compression != COMPRESSION_NONE)
        return false;
    storage->has_predictor = predictor == PREDICTOR_HORIZONTAL && reader->bits >= 8;
    return fill_order == FILLORDER_MSB2LSB &&
           (predictor == PREDICTOR_NONE || storage->has_predictor);
}

/* Tiles that reach far beyond the image, and crumbs of strips, would waste the GPU's memory. */
static bool measure_blocks(const TiffReader *reader, TiffStorage *storage)
{
    enum { SLACK = 1 << 20, SMALLEST_BLOCK = 512, FEW_BLOCKS = 256 };
    TIFF *tiff = reader->file.tiff;
    const imgpipe_shape shape = reader->header.shape;
    if (shape.width < 1 || shape.height < 1 || !reader->block_width || !reader->block_height ||
        reader->block_width > GPU_MAX_SIDE)
        return false;
    const uint64_t across = ceil_div(shape.width, reader->block_width);
    const uint64_t down = ceil_div(shape.height, reader->block_height);
    storage->is_tiled = TIFFIsTiled(tiff);
    storage->pitch = ceil_div((size_t)reader->block_width * reader->samples * reader->bits, 8);
    const uint64_t rows =
        storage->is_tiled ? across * down * reader->block_height : (uint64_t)shape.height;
    if (rows > GPU_MAX_PLAIN_SIZE / storage->pitch)
        return false;
    storage->count = (uint32_t)(across * down);
    storage->size = rows * storage->pitch;
    storage->block_size = size_min(rows, reader->block_height) * storage->pitch;
    return storage->size / 2 <= shape_size(shape) + SLACK &&
           storage->count <= FEW_BLOCKS + shape_size(shape) / SMALLEST_BLOCK &&
           storage->count == (storage->is_tiled ? TIFFNumberOfTiles : TIFFNumberOfStrips)(tiff);
}

TiffExtent tiff_storage_block(const TiffReader *reader, const TiffStorage *storage, uint32_t index)
{
    enum { SLACK = 1024 };
    TIFF *tiff = reader->file.tiff;
    const uint64_t at = TIFFGetStrileOffset(tiff, index),
                   size = TIFFGetStrileByteCount(tiff, index);
    const size_t plain = size_min(storage->block_size, storage->size - index * storage->block_size);
    const bool is_raw = reader->compression == COMPRESSION_NONE;
    /* libtiff complains of a block that is far longer than it could need to be. */
    if (!at || at > reader->bytes.size || size > reader->bytes.size - at ||
        size > 2 * storage->block_size + SLACK || size < (is_raw ? plain : 1))
        return (TiffExtent){0};
    return (TiffExtent){reader->bytes.data + at, is_raw ? plain : size};
}

bool tiff_find_storage(const TiffReader *reader, TiffStorage *storage)
{
    *storage = (TiffStorage){0};
    if (reader->is_reduced || !has_plain_samples(reader) ||
        !has_plain_compression(reader, storage) || !measure_blocks(reader, storage))
        return false;
    for (uint32_t i = 0; i < storage->count; i++) {
        const TiffExtent block = tiff_storage_block(reader, storage, i);
        if (!block.data)
            return false;
        storage->coded_size += block.size;
    }
    return storage->coded_size <= size_min(reader->bytes.size, GPU_MAX_CODED_SIZE);
}

bool tiff_needs_palette(const TiffReader *reader)
{
    return !tiff_is_direct(reader) || reader->photometric == PHOTOMETRIC_MINISWHITE;
}

/* A row that has every sample once goes the way of any other. */
imgpipe_status tiff_list_palette(TiffReader *reader, uint32_t *palette)
{
    const int bits = reader->bits, count = 1 << bits;
    uint8_t stored[PALETTE_SIZE] = {0}, pixels[PALETTE_SIZE * 3];
    for (int i = 0; i < count; i++)
        stored[i * bits / 8] |= (uint8_t)(i << (8 - bits - i * bits % 8));
    const imgpipe_shape shape = {count, 1, reader->header.shape.format};
    imgpipe_view row = view_packed(pixels, shape, IMGPIPE_HOST);
    Buffer scratch = {0};
    const imgpipe_status status = tiff_place(reader, stored, 0, &row, &scratch);
    buffer_free(&scratch);
    TRY(status);
    tiff_finish(reader, &row);
    for (int i = 0; i < count; i++) {
        palette[i] = 0;
        for (int c = 0; c < format_channels(shape.format); c++)
            palette[i] |= (uint32_t)view_get(&row, i, 0, c) << 8 * c;
    }
    return IMGPIPE_OK;
}
